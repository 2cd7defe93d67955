/* The proleptic Gregorian calendar, with no zones and no leap seconds. */
#pragma once

#include "codec/base/common.h"

#define NANOS_PER_SECOND INT64_C(1000000000)
#define SECONDS_PER_DAY INT64_C(86400)
#define NANOS_PER_DAY (SECONDS_PER_DAY * NANOS_PER_SECOND)

enum { DATE_MIN = -719528, DATE_MAX = 2932896 }; /* 0000-01-01 and 9999-12-31 */

struct civil_date {
    int32_t year;
    int32_t month, day; /* from 1 */
};

struct civil_time {
    struct civil_date date;
    int32_t hour, minute, second, nanos;
};

static inline int64_t floor_divide(int64_t a, int64_t positive) {
    return a / positive - (a % positive < 0);
}

static inline int64_t floor_modulo(int64_t a, int64_t positive) {
    return a - floor_divide(a, positive) * positive;
}

static inline bool year_is_leap(int32_t year) {
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

static inline int32_t days_in_month(int32_t year, int32_t month) {
    return month == 2 ? 28 + year_is_leap(year) : 30 + ((month + (month >> 3)) & 1);
}

static inline bool civil_date_is_valid(struct civil_date date) {
    return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

/* Neri and Schneider's method. Years start in March, so that the leap day comes last, and are counted from so many eras
 * of 400 years ago that none is negative. */
#define CALENDAR_ERAS (INT64_C(1) << 23)
#define CALENDAR_EPOCH (CALENDAR_ERAS * 146097 + 719468)

static inline int64_t date_from_civil(struct civil_date date) {
    bool early = date.month <= 2;
    uint64_t year = (uint64_t)(date.year + CALENDAR_ERAS * 400 - early), century = year / 100;
    uint32_t day_of_year = (979 * (uint32_t)(date.month + 12 * early) - 2919) / 32;
    return (int64_t)(1461 * year / 4 - century + century / 4 + day_of_year) + date.day - 1 - CALENDAR_EPOCH;
}

static inline struct civil_date date_to_civil(int64_t days) {
    uint64_t quarter_days = 4 * (uint64_t)(days + CALENDAR_EPOCH) + 3, century = quarter_days / 146097;
    uint64_t years = (quarter_days % 146097 | 3) * 2939745; /* of the century, with 32 bits of fraction */
    uint32_t day_of_year = (uint32_t)years / (4 * 2939745), months = 2141 * day_of_year + 197913;
    bool early = day_of_year >= 306;
    return (struct civil_date){.year = (int32_t)(100 * century + (years >> 32) + early - CALENDAR_ERAS * 400),
                               .month = (int32_t)(months >> 16) - 12 * early,
                               .day = (int32_t)((months & 0xFFFF) / 2141 + 1)};
}

/* The year with the same last two digits among the hundred from `first_year` on. */
static inline int32_t year_in_century(int32_t year, int32_t first_year) {
    return first_year + (int32_t)floor_modulo(year - first_year, 100);
}

/* Monday is 1 and Sunday is 7. */
static inline int date_weekday(int64_t days) {
    return (int)floor_modulo(days + 3, 7) + 1;
}

static inline int128 timestamp_from_date(int64_t days) {
    return (int128)days * NANOS_PER_DAY;
}

/* Whole seconds, rounded down. Also splits a day-time interval. */
static inline int64_t timestamp_seconds(int128 nanos) {
    if (nanos == (uint64_t)nanos) /* from 1970 to 2554 */
        return (int64_t)((uint64_t)nanos / NANOS_PER_SECOND);
    if (nanos == (int64_t)nanos)
        return floor_divide((int64_t)nanos, NANOS_PER_SECOND);
    return (int64_t)(nanos / NANOS_PER_SECOND - (nanos % NANOS_PER_SECOND < 0));
}

/* What timestamp_seconds leaves over: 0 to 999,999,999. */
static inline int32_t timestamp_nanos(int128 nanos) {
    return (int32_t)(nanos - (int128)timestamp_seconds(nanos) * NANOS_PER_SECOND);
}

static inline int64_t timestamp_to_date(int128 nanos) {
    if (nanos == (uint64_t)nanos)
        return (int64_t)((uint64_t)nanos / NANOS_PER_DAY);
    return floor_divide(timestamp_seconds(nanos), SECONDS_PER_DAY);
}

static inline uint32_t timestamp_second_of_day(int128 nanos) {
    return (uint32_t)(timestamp_seconds(nanos) - timestamp_to_date(nanos) * SECONDS_PER_DAY);
}

static inline int128 timestamp_from_civil(struct civil_time time) {
    int64_t second_of_day = ((int64_t)time.hour * 60 + time.minute) * 60 + time.second;
    return (int128)(date_from_civil(time.date) * SECONDS_PER_DAY + second_of_day) * NANOS_PER_SECOND + time.nanos;
}

static inline struct civil_time timestamp_to_civil(int128 nanos) {
    int32_t second = (int32_t)timestamp_second_of_day(nanos);
    return (struct civil_time){.date = date_to_civil(timestamp_to_date(nanos)),
                               .hour = second / 3600,
                               .minute = second / 60 % 60,
                               .second = second % 60,
                               .nanos = timestamp_nanos(nanos)};
}
