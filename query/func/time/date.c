/* The calendar: parts of dates and times, and steps between dates. No zone comes into these. */
#include "codec/value/cast.h"
#include "codec/value/parse.h"
#include "codec/value/time/date_pattern.h"
#include "codec/value/time/julian.h"
#include "query/func/coercion.h"
#include "query/func/number/rounding.h"
#include "query/func/time/instant.h"

#include <ctype.h>

enum unit { YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND };

static const int64_t unit_seconds[] = {[DAY] = SECONDS_PER_DAY, [HOUR] = 3600, [MINUTE] = 60, [SECOND] = 1};

#define PART_KERNEL(name, part)                                                                                        \
    ROW_KERNEL(name) {                                                                                                 \
        int64_t days = bigint_at(call, 0, row);                                                                        \
        return give_integer(call, row, part);                                                                          \
    }

PART_KERNEL(year_of, date_to_civil(days).year)
PART_KERNEL(quarter_of, (date_to_civil(days).month + 2) / 3)
PART_KERNEL(month_of, date_to_civil(days).month)
PART_KERNEL(week_of, iso_week(days, &(int32_t){0}))
PART_KERNEL(day_of, date_to_civil(days).day)
PART_KERNEL(weekday_of, date_weekday(days) % 7 + 1)
PART_KERNEL(date_itself, days)
PART_KERNEL(part_of_months, call->function->variant == YEAR ? days / 12 : days % 12)

static ALWAYS_INLINE int64_t clock_part(int64_t seconds, enum unit unit) {
    return unit == DAY      ? seconds / SECONDS_PER_DAY
           : unit == HOUR   ? seconds / 3600 % 24
           : unit == MINUTE ? seconds / 60 % 60
                            : seconds % 60;
}

static ALWAYS_INLINE int give_time_part(const struct call *call, size_t row, int128 time) {
    return give_integer(call, row, clock_part(timestamp_second_of_day(time), call->function->variant));
}

ROW_KERNEL(part_of_time) {
    return give_time_part(call, row, exact_at(call, 0, row));
}

/* Text may also be a time of day alone. */
ROW_KERNEL(part_of_time_text) {
    struct slice text = slice_trim(text_at(call, 0, row));
    struct value time = {0};
    if (!parse_timestamp(text, &time.wide)) {
        if (text.size > 2 && text.data[2] == ':')
            text = slice_of(arena_printf(call->arena, "1970-01-01 %.*s", SLICE_ARGS(text)));
        TRY(cast_value(call->arena, call->args[0].type, text_value(text), type_of(TYPE_TIMESTAMP), CAST_LENIENT, &time,
                       call->err));
    }
    return time.null ? give_null(call, row) : give_time_part(call, row, time.wide);
}

ROW_KERNEL(part_of_duration) {
    return give_integer(call, row,
                        clock_part((int64_t)(exact_at(call, 0, row) / NANOS_PER_SECOND), call->function->variant));
}

static int bind_part(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    const struct type *type = binding->args[0].type;
    bool in_months = bound->variant == YEAR || bound->variant == MONTH;
    if (type->kind == (in_months ? TYPE_INTERVAL_YEAR_MONTH : TYPE_INTERVAL_DAY_TIME))
        bound->kernel = in_months ? part_of_months : part_of_duration;
    else if (type_is_string(type) && bound->variant > DAY)
        bound->kernel = part_of_time_text;
    else if (type->kind == TYPE_VOID || type_is_string(type) || type_is_datetime(type))
        bound->arg_types[0] = type_of(bound->variant <= DAY ? TYPE_DATE : TYPE_TIMESTAMP);
    else
        return bind_fail_argument(binding, 0, "a date, timestamp, string or suitable interval");
    return 0;
}

static int64_t start_of(int64_t days, enum unit unit) {
    if (unit == WEEK)
        return days - date_weekday(days) + 1;
    struct civil_date date = date_to_civil(days);
    return date_from_civil((struct civil_date){.year = date.year,
                                               .month = unit == YEAR      ? 1
                                                        : unit == QUARTER ? (date.month - 1) / 3 * 3 + 1
                                                                          : date.month,
                                               .day = 1});
}

ROW_KERNEL(floor_to_unit) {
    enum unit unit = call->function->variant;
    int64_t seconds = timestamp_seconds(exact_at(call, 0, row));
    if (unit < DAY)
        return give_exact(call, row, timestamp_from_date(start_of(floor_divide(seconds, SECONDS_PER_DAY), unit)));
    return give_exact(call, row, (int128)(seconds - floor_modulo(seconds, unit_seconds[unit])) * NANOS_PER_SECOND);
}

ROW_KERNEL(truncate_date) {
    static const struct {
        struct slice word;
        enum unit unit;
    } words[] = {{.word = {"MM", 2}, .unit = MONTH},  {.word = {"MONTH", 5}, .unit = MONTH},
                 {.word = {"MON", 3}, .unit = MONTH}, {.word = {"YY", 2}, .unit = YEAR},
                 {.word = {"YYYY", 4}, .unit = YEAR}, {.word = {"YEAR", 4}, .unit = YEAR},
                 {.word = {"Q", 1}, .unit = QUARTER}, {.word = {"QUARTER", 7}, .unit = QUARTER}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_equal(text_at(call, 1, row), words[i].word))
            return give_date_text(call, row, start_of(bigint_at(call, 0, row), words[i].unit));
    return give_null(call, row);
}

static int bind_trunc(struct binding *binding) {
    const struct type *type = binding->args[0].type;
    if (binding->count == 1 || type_is_numeric(type) || type_is_numeric(binding->args[1].type))
        return bind_truncate_number(binding);
    if (!type_converts_implicitly(type, type_of(TYPE_STRING)))
        return bind_fail_types(binding);
    binding->bound->arg_types[0] = type_of(TYPE_DATE);
    binding->bound->arg_types[1] = type_of(TYPE_STRING);
    return 0;
}

ROW_KERNEL(move_by_days) {
    return give_date(call, row, bigint_at(call, 0, row) + call->function->variant * int_at(call, 1, row));
}

ROW_KERNEL(days_between) {
    return give_integer(call, row, bigint_at(call, 0, row) - bigint_at(call, 1, row));
}

ROW_KERNEL(last_day) {
    int64_t days = bigint_at(call, 0, row);
    struct civil_date date = date_to_civil(days);
    return give_date_text(call, row, days - date.day + days_in_month(date.year, date.month));
}

ROW_KERNEL(next_day) {
    struct slice name = text_at(call, 1, row);
    int64_t days = bigint_at(call, 0, row);
    for (int i = 0; i < 7 && name.size >= 2; i++)
        if (tolower((uint8_t)name.data[0]) == tolower(weekday_names[i][0]) &&
            (name.size <= 3 ? strncasecmp(name.data, weekday_names[i], name.size) == 0
                            : slice_is_word(name, weekday_names[i])))
            return give_date_text(call, row, days + floor_modulo(i - date_weekday(days), 7) + 1);
    return give_null(call, row);
}

ROW_KERNEL(months_between) {
    struct civil_time a = timestamp_to_civil(exact_at(call, 0, row)), b = timestamp_to_civil(exact_at(call, 1, row));
    double months = (a.date.year - b.date.year) * 12 + a.date.month - b.date.month;
    if (a.date.day == b.date.day || (civil_is_month_end(a.date) && civil_is_month_end(b.date)))
        return give_real(call, row, months);
    int seconds =
        (((a.date.day - b.date.day) * 24 + a.hour - b.hour) * 60 + a.minute - b.minute) * 60 + a.second - b.second;
    months += seconds / (31.0 * SECONDS_PER_DAY);
    return give_real(call, row,
                     call->arg_count < 3 || call->args[2].booleans[row] ? round_real(months, 8, HALF_UP) : months);
}

ROW_KERNEL(read_as_hybrid) {
    int128 time = exact_at(call, 0, row);
    return give_exact(call, row,
                      call->result->type->kind == TYPE_DATE ? date_from_hybrid((int64_t)time)
                                                            : timestamp_from_hybrid(time));
}

static int bind_hybrid(struct binding *binding) {
    if (binding->args[0].type->kind == TYPE_DATE)
        binding->bound->arg_types[0] = binding->args[0].type;
    return bind_like_first(binding);
}

#define PART(part_kernel, unit)                                                                                        \
    .returns = TYPE_INT, .kernel = (part_kernel), .variant = (unit), .nulls = NULLS_MASKED, .bind = bind_part
#define FLOOR(name, unit, result)                                                                                      \
    {                                                                                                                  \
        .names = "floor_" name, .usage = "(TIMESTAMP t)", .help = "The start of the " name ": FLOOR(t TO " #unit ").", \
        .example = "floor_" name "('2024-05-17 13:45:30.5')", .yields = (result), .returns = TYPE_TIMESTAMP,           \
        .kernel = floor_to_unit, .variant = (unit), .nulls = NULLS_MASKED                                              \
    }

static const struct function functions[] = {
    {.names = "year",
     .usage = "(PRIMITIVE date)",
     .help = "The year of a date, or the years of an interval.",
     .example = "year('2024-05-17')",
     .yields = "2024",
     PART(year_of, YEAR)},
    {.names = "quarter",
     .usage = "(DATE d)",
     .help = "The quarter, from 1 to 4.",
     .example = "quarter('2024-05-17')",
     .yields = "2",
     .returns = TYPE_INT,
     .kernel = quarter_of,
     .nulls = NULLS_MASKED},
    {.names = "month",
     .usage = "(PRIMITIVE date)",
     .help = "The month, from 1 to 12, or the months of an interval.",
     .example = "month('2024-05-17')",
     .yields = "5",
     PART(month_of, MONTH)},
    {.names = "weekofyear",
     .usage = "(DATE d)",
     .help = "The ISO week, from 1 to 53.",
     .example = "weekofyear('2024-05-17')",
     .yields = "20",
     .returns = TYPE_INT,
     .kernel = week_of,
     .nulls = NULLS_MASKED},
    {.names = "day dayofmonth",
     .usage = "(PRIMITIVE date)",
     .help = "The day of the month, or the days of an interval.",
     .example = "day('2024-05-17')",
     .yields = "17",
     PART(day_of, DAY)},
    {.names = "dayofweek",
     .usage = "(DATE d)",
     .help = "1 for Sunday, up to 7 for Saturday.",
     .example = "dayofweek('2024-05-17')",
     .yields = "6",
     .returns = TYPE_INT,
     .kernel = weekday_of,
     .nulls = NULLS_MASKED},
    {.names = "hour",
     .usage = "(PRIMITIVE time)",
     .help = "The hour of a timestamp or an interval.",
     .example = "hour('2024-05-17 13:45:30')",
     .yields = "13",
     PART(part_of_time, HOUR)},
    {.names = "minute",
     .usage = "(PRIMITIVE time)",
     .help = "The minute of a timestamp or an interval.",
     .example = "minute('2024-05-17 13:45:30')",
     .yields = "45",
     PART(part_of_time, MINUTE)},
    {.names = "second",
     .usage = "(PRIMITIVE time)",
     .help = "The second of a timestamp or an interval.",
     .example = "second('2024-05-17 13:45:30')",
     .yields = "30",
     PART(part_of_time, SECOND)},
    {.names = "to_date",
     .usage = "(DATE d)",
     .help = "The date, without any time of day.",
     .example = "to_date('2024-05-17 13:45:30')",
     .yields = "2024-05-17",
     .returns = TYPE_DATE,
     .kernel = date_itself,
     .is_trivial = true,
     .nulls = NULLS_MASKED},
    {.names = "date_add",
     .usage = "(DATE d, INT n)",
     .help = "The date n days later.",
     .example = "date_add('2024-02-28', 2)",
     .yields = "2024-03-01",
     .returns = TYPE_DATE,
     .kernel = move_by_days,
     .is_trivial = true,
     .variant = 1,
     .nulls = NULLS_MASKED},
    {.names = "date_sub",
     .usage = "(DATE d, INT n)",
     .help = "The date n days earlier.",
     .example = "date_sub('2024-03-01', 1)",
     .yields = "2024-02-29",
     .returns = TYPE_DATE,
     .kernel = move_by_days,
     .is_trivial = true,
     .variant = -1,
     .nulls = NULLS_MASKED},
    {.names = "datediff",
     .usage = "(DATE end, DATE start)",
     .help = "The days from start to end.",
     .example = "datediff('2024-03-01', '2024-02-01')",
     .yields = "29",
     .returns = TYPE_INT,
     .kernel = days_between,
     .is_trivial = true,
     .nulls = NULLS_MASKED},
    {.names = "months_between",
     .usage = "(TIMESTAMP end, TIMESTAMP start [, BOOLEAN round])",
     .help = "The months from start to end, with a day as 1/31 of one, to 8 places.",
     .example = "months_between('2024-03-16', '2024-01-01')",
     .yields = "2.48387097",
     .returns = TYPE_DOUBLE,
     .kernel = months_between},
    {.names = "last_day",
     .usage = "(DATE d)",
     .help = "The last day of the month, as text.",
     .example = "last_day('2024-02-10')",
     .yields = "2024-02-29",
     .returns = TYPE_STRING,
     .kernel = last_day},
    {.names = "next_day",
     .usage = "(DATE d, STRING weekday)",
     .help = "The first such weekday after the date, as text.",
     .example = "next_day('2024-05-17', 'Mon')",
     .yields = "2024-05-20",
     .returns = TYPE_STRING,
     .kernel = next_day},
    {.names = "trunc",
     .usage = "(PRIMITIVE x [, PRIMITIVE unit])",
     .help = "A date's first day of the 'YEAR', 'QUARTER' or 'MONTH', as text; or a number cut to so many places.",
     .example = "trunc('2024-05-17', 'Q'), trunc(17.89D, 1)",
     .yields = "2024-04-01\t17.8",
     .returns = TYPE_STRING,
     .kernel = truncate_date,
     .bind = bind_trunc},
    {.names = "datetime_legacy_hybrid_calendar",
     .usage = "(TIMESTAMP t)",
     .help = "The date or time as Hive 2, whose calendar is Julian before 1582, would show the same day.",
     .example = "datetime_legacy_hybrid_calendar(DATE '0601-03-07')",
     .yields = "0601-03-04",
     .kernel = read_as_hybrid,
     .bind = bind_hybrid},
    FLOOR("year", YEAR, "2024-01-01 00:00:00"),
    FLOOR("quarter", QUARTER, "2024-04-01 00:00:00"),
    FLOOR("month", MONTH, "2024-05-01 00:00:00"),
    FLOOR("week", WEEK, "2024-05-13 00:00:00"),
    FLOOR("day", DAY, "2024-05-17 00:00:00"),
    FLOOR("hour", HOUR, "2024-05-17 13:00:00"),
    FLOOR("minute", MINUTE, "2024-05-17 13:45:00"),
    FLOOR("second", SECOND, "2024-05-17 13:45:30"),
};

FAMILY(date, "Dates and times", FUNCTION_SCALAR, functions);
