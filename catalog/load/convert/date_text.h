/* Dates and times as people write them: 31.01.2024, 1/31/24 1:05 PM, 31-Jan-24, 2024-01-31T13:05:00+01:00. */
#pragma once

#include "catalog/load/options_internal.h"
#include "codec/value/calendar.h"

struct written_time {
    int128 local;   /* nanoseconds since 1970, as the text's own clock reads */
    int32_t offset; /* seconds east of UTC */
    struct civil_date date;
    bool has_clock, has_offset, has_short_year;
    bool needs_order;   /* it is three numbers, and does not start with a year of four digits */
    bool may_be_a_code; /* such as 20240131 or 1.2.10, which only a column's type can make a date */
};

/* Reads trimmed text. With DATES_UNKNOWN, a date that needs an order is not read. A year of two digits is put between
 * 1969 and 2068, until date_choose_century. */
bool date_read(struct slice text, enum date_order order, struct written_time *out);
/* Moves a year of two digits into the century that starts with `first_year`. False if that year has no such day; or,
 * with 0, if the century is in doubt. */
bool date_choose_century(struct written_time *time, int32_t first_year);
/* The same doubt, for text that hivefs.load.date.formats has read as `local`. */
bool date_pattern_doubts_century(const struct load_options *options, struct slice text, int128 local);

/* The ways to read a date that needs an order. */
struct date_readings {
    unsigned orders; /* a bit for each enum date_order that gives a real date */
    int128 local[DATE_ORDER_COUNT];
    struct written_time any;
};

struct date_readings date_read_every_way(struct slice text);
