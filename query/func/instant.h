/* What the date and time functions share. */
#pragma once

#include "codec/value/calendar.h"
#include "query/func/kernel.h"

/* A result far outside the years 0 to 9999 is NULL. One just outside, as the day after 9999-12-31, is kept. */
enum { FURTHEST_DAY = 100 * 1000 * 1000 };

static inline int give_date(const struct call *call, size_t row, int64_t days) {
    return days > -FURTHEST_DAY && days < FURTHEST_DAY ? give_integer(call, row, days) : give_null(call, row);
}

static inline int give_nanos(const struct call *call, size_t row, int128 nanos) {
    bool near = nanos > timestamp_from_date(-FURTHEST_DAY) && nanos < timestamp_from_date(FURTHEST_DAY);
    return near ? give_exact(call, row, nanos) : give_null(call, row);
}

/* A day that the new month lacks becomes its last. `months` lies within INT's range. */
static inline struct civil_date civil_add_months(struct civil_date date, int64_t months) {
    months += (int64_t)date.year * 12 + date.month - 1;
    date.year = (int32_t)floor_divide(months, 12);
    date.month = (int32_t)floor_modulo(months, 12) + 1;
    date.day = MIN(date.day, days_in_month(date.year, date.month));
    return date;
}
