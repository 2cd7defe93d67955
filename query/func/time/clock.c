/* The date functions that involve a zone, a pattern or the present. */
#include "codec/value/parse.h"
#include "codec/value/time/date_pattern.h"
#include "query/func/coercion.h"
#include "query/func/time/instant.h"

static const struct date_style *style_of(const struct call *call) {
    return call->function->prepared;
}

static int read_choice(const struct binding *binding, const char *setting, const char *const *words, int *choice) {
    const char *value = properties_get(binding->bound->environment->settings, setting, words[0]);
    for (*choice = 0; words[*choice]; ++*choice)
        if (slice_is_word(slice_trim(slice_of(value)), words[*choice]))
            return 0;
    return fail(binding->err, EINVAL, "%s cannot be \"%s\"; its default is %s", setting, value, words[0]);
}

static int bind_style(struct binding *binding, enum date_dialect dialect, enum date_resolver resolver, bool local) {
    const struct environment *environment = binding->bound->environment;
    struct date_style *style = ARENA_NEW(binding->arena, struct date_style);
    *style = (struct date_style){
        .dialect = dialect, .resolver = resolver, .this_year = timestamp_to_civil(environment->now).date.year};
    binding->bound->prepared = style;
    style->zone = zone_utc();
    return local ? zone_load_local(environment->settings, &style->zone, binding->err) : 0;
}

static int bind_local_style(struct binding *binding) {
    int dialect, resolver;
    TRY(read_choice(binding, "hive.datetime.formatter", (const char *[]){"DATETIME", "SIMPLE", NULL}, &dialect));
    TRY(read_choice(binding, "hive.datetime.formatter.resolver.style",
                    (const char *[]){"SMART", "STRICT", "LENIENT", NULL}, &resolver));
    return bind_style(binding, dialect, dialect == DIALECT_SIMPLE ? RESOLVE_LENIENT : resolver, true);
}

/* The variant of a function that takes a pattern says what a faulty one gives, as Hive's functions differ. */
enum { FAULT_IS_ERROR, FAULT_IS_NULL };

static int compile_pattern(const struct call *call, struct arena *arena, struct slice source, void **compiled) {
    *compiled = ARENA_NEW(arena, struct date_pattern);
    int code = date_pattern_compile(arena, source, style_of(call), *compiled, call->err);
    if (code)
        *compiled = NULL;
    return call->function->variant == FAULT_IS_NULL ? 0 : code;
}

static ALWAYS_INLINE int pattern_at(const struct call *call, size_t arg, size_t row,
                                    const struct date_pattern **pattern) {
    struct compile_cache *cache = THREAD_STATE(call, struct compile_cache);
    struct slice usual =
        style_of(call)->dialect == DIALECT_SIMPLE ? SLICE("yyyy-MM-dd HH:mm:ss") : SLICE("uuuu-MM-dd HH:mm:ss");

    TRY(compile_cache_update(call, cache, arg < call->arg_count ? text_at(call, arg, row) : usual, compile_pattern));
    *pattern = cache->compiled;
    return 0;
}

static ALWAYS_INLINE int give_formatted(const struct call *call, size_t pattern_arg, size_t row, int128 utc) {
    const struct date_pattern *pattern;
    TRY(pattern_at(call, pattern_arg, row, &pattern));
    if (!pattern || !nanos_are_near(utc))
        return give_null(call, row);
    char *out = arena_bytes(call->arena, pattern->most_bytes);
    return give_written(call, row, out, date_pattern_write(pattern, utc, out));
}

static int128 instant_at(const struct call *call, size_t row) {
    int128 time = exact_at(call, 0, row);
    return call->args[0].type->kind == TYPE_TIMESTAMP_TZ ? time : zone_to_utc(style_of(call)->zone, time);
}

/* As a local time, an instant in the hour that comes twice would be ambiguous. */
static int bind_instant(struct binding *binding) {
    if (binding->count > 0 && binding->args[0].type->kind == TYPE_TIMESTAMP_TZ)
        binding->bound->arg_types[0] = binding->args[0].type;
    return bind_local_style(binding);
}

ROW_KERNEL(format_timestamp) {
    return give_formatted(call, 1, row, instant_at(call, row));
}

ROW_KERNEL(format_date) {
    return give_formatted(call, 1, row, timestamp_from_date(bigint_at(call, 0, row)));
}

/* A pattern with no time of day takes the date alone, so that each day is written once. That holds only in UTC: where
 * clocks change, a time that was skipped can fall on the next day. */
static int bind_date_format(struct binding *binding) {
    TRY(bind_instant(binding));
    struct bound_function *bound = binding->bound;
    const struct date_style *style = bound->prepared;
    struct value source = bind_constant(binding, 1);
    struct date_pattern pattern;
    if (binding->args[0].type->kind != TYPE_TIMESTAMP || source.null || !zone_is_utc(style->zone) ||
        date_pattern_compile(binding->arena, source.text, style, &pattern, &(struct error){0}))
        return 0;
    LIST_EACH (token, &pattern)
        if (token->letter && !strchr("yuYQMwdDE", token->letter))
            return 0;
    bound->arg_types[0] = type_of(TYPE_DATE);
    bound->kernel = format_date;
    return 0;
}

ROW_KERNEL(format_seconds) {
    return give_formatted(call, 1, row, (int128)bigint_at(call, 0, row) * NANOS_PER_SECOND);
}

static int bind_format_seconds(struct binding *binding) {
    TRY(bind_local_style(binding));
    return bind_try_compile(binding, 1, compile_pattern);
}

ROW_KERNEL(add_months) {
    int128 start = exact_at(call, 0, row);
    int64_t from = timestamp_to_date(start);
    struct civil_date date = date_to_civil(from), moved = civil_add_months(date, int_at(call, 1, row));
    if (civil_is_month_end(date))
        moved.day = days_in_month(moved.year, moved.month);
    int64_t to = date_from_civil(moved);
    if (call->arg_count > 2)
        return give_formatted(call, 2, row, start + timestamp_from_date(to - from));
    return day_is_near(to) ? give_date_text(call, row, to) : give_null(call, row);
}

static int bind_add_months(struct binding *binding) {
    TRY(bind_style(binding, DIALECT_SIMPLE, RESOLVE_LENIENT, false));
    return bind_try_compile(binding, 2, compile_pattern);
}

/* As a count of seconds, a DATE or a TIMESTAMP, whichever the result is. */
static int give_instant(const struct call *call, size_t row, int128 nanos) {
    enum type_kind kind = call->result->type->kind;
    return give_exact(call, row,
                      kind == TYPE_BIGINT ? timestamp_seconds(nanos)
                      : kind == TYPE_DATE ? timestamp_to_date(nanos)
                                          : nanos);
}

ROW_KERNEL(seconds_of_timestamp) {
    return give_instant(call, row, instant_at(call, row));
}

ROW_KERNEL(epoch_millis) {
    int128 utc = instant_at(call, row);
    return give_integer(call, row, timestamp_seconds(utc) * 1000 + timestamp_nanos(utc) / 1000000);
}

/* Unlike CAST, this needs a time of day, with its seconds unless it follows a T. */
ROW_KERNEL(seconds_of_text) {
    struct slice text = slice_trim(text_at(call, 0, row));
    const char *colon = memchr(text.data, ':', text.size);
    int128 local;
    if (!colon || !parse_timestamp(text, &local) || (text_end(text) - colon <= 3 && !memchr(text.data, 'T', text.size)))
        return give_null(call, row);
    return give_instant(call, row, zone_to_utc(style_of(call)->zone, local));
}

ROW_KERNEL(read_by_pattern) {
    const struct date_pattern *pattern;
    int128 utc;
    TRY(pattern_at(call, 1, row, &pattern));
    return pattern && date_pattern_read(pattern, text_at(call, 0, row), &utc) ? give_instant(call, row, utc)
                                                                              : give_null(call, row);
}

ROW_KERNEL(present) {
    int128 now = call->function->environment->now;
    now -= now % 1000000; /* Hive's clock counts milliseconds */
    return give_instant(call, row,
                        call->result->type->kind == TYPE_BIGINT ? now : zone_to_local(style_of(call)->zone, now));
}

static int bind_unix_timestamp(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    TRY(bind_instant(binding));
    if (binding->count == 0) {
        bound->kernel = present;
    } else if (type_is_string(binding->args[0].type)) {
        const struct date_style *style = bound->prepared;
        bound->arg_types[0] = binding->args[0].type;
        bound->kernel = binding->count > 1 || style->dialect == DIALECT_SIMPLE ? read_by_pattern : seconds_of_text;
    }
    return 0;
}

/* The third argument is a NULL that stands for the type, so NULLs are passed. */
ROW_KERNEL(cast_by_pattern) {
    if (null_at(call, 0, row) || null_at(call, 1, row))
        return give_null(call, row);
    if (!type_is_string(call->result->type))
        return read_by_pattern_row(call, row);
    struct value fitted;
    TRY(format_timestamp_row(call, row));
    parse_primitive(call->result->type, call->result->texts[row], &fitted);
    return give_value(call, row, fitted);
}

static int bind_cast_format(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    const struct type *from = binding->args[0].type;
    bound->type = binding->args[2].type;
    bool reads = bound->type->kind == TYPE_DATE || bound->type->kind == TYPE_TIMESTAMP;
    if (reads ? !type_is_string(from) && from->kind != TYPE_VOID : !type_is_string(bound->type) || type_is_string(from))
        return fail(binding->err, EINVAL,
                    "CAST with FORMAT goes between a string and a date or timestamp, not from %s to %s",
                    type_name(binding->arena, from), type_name(binding->arena, bound->type));
    if (reads)
        bound->arg_types[0] = type_of(TYPE_STRING);
    TRY(bind_style(binding, DIALECT_SQL, RESOLVE_STRICT, false));
    return bind_try_compile(binding, 1, compile_pattern);
}

enum { FROM_UTC, TO_UTC };

/* As in Hive, an integer counts milliseconds and any other number counts seconds. */
ROW_KERNEL(change_zone) {
    const struct zone *zone;
    TRY(zone_load(text_at(call, 1, row), &zone, call->err));
    int128 time = exact_at(call, 0, row) * (type_is_integer(call->args[0].type) ? 1000000 : 1);
    if (!nanos_are_near(time))
        return give_null(call, row);
    return give_exact(call, row,
                      call->function->variant == TO_UTC ? zone_to_utc(zone, time) : zone_to_local(zone, time));
}

static int bind_change_zone(struct binding *binding) {
    const struct type *type = binding->args[0].type;
    if (!type_converts_implicitly(type, type_of(TYPE_STRING)))
        return bind_fail_argument(binding, 0, "a timestamp, date, string or number");
    if (!type_is_integer(type))
        binding->bound->arg_types[0] =
            type_is_numeric(type) ? type_decimal(binding->arena, DECIMAL_MAX_PRECISION, 9) : type_of(TYPE_TIMESTAMP);
    return 0;
}

static const struct function functions[] = {
    {.names = "current_date",
     .usage = "()",
     .help = "The local date when the statement began.",
     .example = "current_date > DATE '2020-01-01'",
     .yields = "true",
     .returns = TYPE_DATE,
     .kernel = present,
     .bind = bind_local_style},
    {.names = "current_timestamp",
     .usage = "()",
     .help = "The local time when the statement began.",
     .example = "to_date(current_timestamp) = current_date",
     .yields = "true",
     .returns = TYPE_TIMESTAMP,
     .kernel = present,
     .bind = bind_local_style},
    {.names = "add_months",
     .usage = "(TIMESTAMP d, INT n [, constant STRING pattern])",
     .help = "The date n months later, as text. A month's last day leads to a last day.",
     .example = "add_months('2024-02-29', 1)",
     .yields = "2024-03-31",
     .returns = TYPE_STRING,
     .kernel = add_months,
     .bind = bind_add_months},
    {.names = "date_format",
     .usage = "(TIMESTAMP t, STRING pattern)",
     .help = "The time written by a Java pattern, or NULL if the pattern is faulty.",
     .example = "date_format('2024-05-17', 'EEE d MMM yyyy')",
     .yields = "Fri 17 May 2024",
     .returns = TYPE_STRING,
     .kernel = format_timestamp,
     .variant = FAULT_IS_NULL,
     .bind = bind_date_format,
     .risky_args = ARG(1)},
    {.names = "from_unixtime",
     .usage = "(INT seconds [, STRING pattern])",
     .help = "The local time at so many seconds since 1970, as text.",
     .example = "from_unixtime(1715904000 + 43200, 'yyyy/MM')",
     .yields = "2024/05",
     .returns = TYPE_STRING,
     .kernel = format_seconds,
     .bind = bind_format_seconds,
     .risky_args = ARG(1)},
    {.names = "unix_timestamp to_unix_timestamp",
     .usage = "([TIMESTAMP t [, STRING pattern]])",
     .help = "The seconds since 1970 at a local time, or now. NULL if the text does not fit the Java pattern.",
     .example = "unix_timestamp('17/05/2024 02:00 +0200', 'dd/MM/yyyy HH:mm Z')",
     .yields = "1715904000",
     .returns = TYPE_BIGINT,
     .kernel = seconds_of_timestamp,
     .variant = FAULT_IS_NULL,
     .bind = bind_unix_timestamp,
     .risky_args = ARG(1)},
    {.names = "to_epoch_milli",
     .usage = "(TIMESTAMP t)",
     .help = "The milliseconds since 1970 at an instant, or at a local time.",
     .example = "to_epoch_milli(TIMESTAMPLOCALTZ '1970-01-01 01:00:02 +01:00')",
     .yields = "2000",
     .returns = TYPE_BIGINT,
     .kernel = epoch_millis,
     .bind = bind_instant},
    {.names = "from_utc_timestamp",
     .usage = "(PRIMITIVE t, STRING zone)",
     .help = "The time in the zone when UTC shows t. An integer t is milliseconds since 1970.",
     .example = "from_utc_timestamp('2024-05-17 12:00:00', 'Europe/Oslo')",
     .yields = "2024-05-17 14:00:00",
     .returns = TYPE_TIMESTAMP,
     .kernel = change_zone,
     .variant = FROM_UTC,
     .bind = bind_change_zone,
     .risky_args = ARG(1)},
    {.names = "to_utc_timestamp",
     .usage = "(PRIMITIVE t, STRING zone)",
     .help = "The time in UTC when the zone shows t.",
     .example = "to_utc_timestamp('2024-05-17 12:00:00', 'GMT+8')",
     .yields = "2024-05-17 04:00:00",
     .returns = TYPE_TIMESTAMP,
     .kernel = change_zone,
     .variant = TO_UTC,
     .bind = bind_change_zone,
     .risky_args = ARG(1)},
    {.names = "cast_format",
     .usage = "(TIMESTAMP x, constant STRING pattern, ANY of_type)",
     .help = "CAST(x AS type FORMAT pattern): between text and a date or timestamp, by a SQL:2016 pattern.",
     .example = "CAST(DATE '2024-05-17' AS STRING FORMAT 'DD Mon YYYY')",
     .yields = "17 May 2024",
     .kernel = cast_by_pattern,
     .nulls = NULLS_PASSED,
     .bind = bind_cast_format},
};

FAMILY(clock, "Dates and times", FUNCTION_SCALAR, functions);
