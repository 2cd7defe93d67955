/* Reading text by a date pattern: first into fields, and then from those into an instant. */
#include "codec/base/text.h"
#include "codec/value/decimal.h"
#include "codec/value/time/date_pattern.h"

#include <ctype.h>

enum field {
    YEAR,
    MONTH,
    DAY,
    DAY_OF_YEAR,
    WEEK_YEAR,
    WEEK,
    WEEKDAY,
    BEFORE_CHRIST,
    HOUR,
    HALF_DAY_HOUR,
    AFTERNOON,
    MINUTE,
    SECOND,
    SECOND_OF_DAY,
    NANOS,
    OFFSET,
    SUMMER_TIME,
    IGNORED,
    FIELD_COUNT
};

enum { MOST_DIGITS = 9, MOST_SECTIONS = 8, LATEST_YEAR = 99999 };

struct date_reader {
    struct slice rest;
    uint32_t present; /* a bit for each field */
    int32_t fields[FIELD_COUNT];
    const struct zone *zone;
};

static bool has(const struct date_reader *reader, enum field field) {
    return reader->present >> field & 1;
}

static ALWAYS_INLINE bool set(struct date_reader *reader, enum field field, int32_t value) {
    reader->present |= 1u << field;
    reader->fields[field] = value;
    return true;
}

static ALWAYS_INLINE bool take_text(struct date_reader *reader, struct slice text) {
    if (reader->rest.size < text.size)
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (reader->rest.data[i] != text.data[i] &&
            tolower((uint8_t)reader->rest.data[i]) != tolower((uint8_t)text.data[i]))
            return false;
    reader->rest = slice_skip(reader->rest, text.size);
    return true;
}

static bool take_name(struct date_reader *reader, enum field field, const char *const *names, int32_t count,
                      const struct date_token *token, enum date_dialect dialect) {
    bool either = dialect == DIALECT_SIMPLE || dialect == DIALECT_FILE, full = token->count == 4;
    for (int32_t i = 0; i < count; i++)
        if (((either || full) && take_text(reader, slice_of(names[i]))) ||
            ((either || !full) && take_text(reader, (struct slice){names[i], 3})))
            return set(reader, field, i + 1);
    return false;
}

static bool take_offset(struct date_reader *reader) {
    int32_t offset = 0;
    bool named = take_text(reader, SLICE("GMT")) || take_text(reader, SLICE("UTC")) || take_text(reader, SLICE("Z"));
    struct slice rest = reader->rest;
    if (zone_take_offset(&rest, &offset))
        reader->rest = rest;
    else if (!named)
        return false;
    return set(reader, OFFSET, offset);
}

/* A name such as PDT stands for a place. SimpleDateFormat also takes it to say which of the place's offsets holds. */
static bool take_zone(struct date_reader *reader, enum date_dialect dialect) {
    struct slice id = {reader->rest.data, 0};
    while (id.size < reader->rest.size &&
           (isalpha((uint8_t)id.data[id.size]) || id.data[id.size] == '/' || id.data[id.size] == '_' ||
            (id.data[id.size] == '-' && memchr(id.data, '/', id.size))))
        id.size++;
    if (take_text(reader, SLICE("Coordinated Universal Time")) || take_text(reader, SLICE("Greenwich Mean Time")))
        return set(reader, OFFSET, 0);
    if (!id.size || slice_is_word(id, "GMT") || slice_is_word(id, "UTC") || slice_is_word(id, "Z"))
        return take_offset(reader);
    bool is_summer;
    reader->zone = memchr(id.data, '/', id.size) ? NULL : zone_names_take(&reader->rest, &is_summer);
    if (reader->zone)
        return dialect == DIALECT_DATETIME || set(reader, SUMMER_TIME, is_summer);
    reader->rest = slice_skip(reader->rest, id.size);
    reader->zone = zone_find(id);
    return reader->zone;
}

static bool take_separators(struct date_reader *reader, const struct date_token *token) {
    if (token->exact)
        return take_text(reader, token->text);
    const char *start = reader->rest.data;
    while (reader->rest.size && reader->rest.data[0] && strchr("-./,';: ", reader->rest.data[0]))
        reader->rest = slice_skip(reader->rest, 1);
    return reader->rest.data > start;
}

static bool take_words(struct date_reader *reader, const struct date_token *token, enum date_dialect dialect) {
    switch (token->letter) {
    case 'G':
        return take_text(reader, SLICE("AD")) ? set(reader, BEFORE_CHRIST, false)
                                              : take_text(reader, SLICE("BC")) && set(reader, BEFORE_CHRIST, true);
    case 'M':
        return take_name(reader, MONTH, month_names, COUNT_OF(month_names), token, dialect);
    case 'E':
    case 'e':
        return take_name(reader, WEEKDAY, weekday_names, COUNT_OF(weekday_names), token, dialect);
    case 'a':
        if (take_text(reader, SLICE("AM")) || (dialect == DIALECT_SQL && take_text(reader, SLICE("A.M."))))
            return set(reader, AFTERNOON, false);
        return (take_text(reader, SLICE("PM")) || (dialect == DIALECT_SQL && take_text(reader, SLICE("P.M.")))) &&
               set(reader, AFTERNOON, true);
    case 'V':
    case 'z':
        return take_zone(reader, dialect);
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
        return dialect != DIALECT_DATETIME && token->letter == 'Z' ? take_zone(reader, dialect) : take_offset(reader);
    default:
        return token->letter == FIELD_SEPARATOR && take_separators(reader, token);
    }
}

/* How many of the `run` digits that come next are this field's; 0 if they will not do. */
static ALWAYS_INLINE size_t digits_wanted(const struct date_pattern *pattern, const struct date_token *token,
                                          size_t run) {
    const struct date_token *next = token + 1, *end = pattern->items + pattern->count;
    if (pattern->style->dialect == DIALECT_SIMPLE)
        return next < end && next->is_number ? MIN(run, token->count) : run;
    if (pattern->style->dialect == DIALECT_FILE && !(next < end && next->is_number))
        return strchr("yuY", token->letter) && run != (token->count == 2 ? 2 : 4) ? 0 : run;
    if (pattern->style->dialect == DIALECT_SQL) {
        size_t most = token->letter == FIELD_ROUND_YEAR && !(next < end && next->is_number) ? 4
                      : token->count                                                        ? token->count
                                                                                            : MOST_DIGITS;
        return token->exact && !token->fill && run < token->count ? 0 : MIN(run, most);
    }
    if (token->count > 1 || token->letter == 'S')
        return run < token->count ? 0 : token->count;
    for (; next < end && next->is_number && next->count > 1; next++)
        run -= MIN(run, next->count);
    return run;
}

static int32_t full_year(const struct date_style *style, const struct date_token *token, int32_t year, size_t digits) {
    if (style->dialect == DIALECT_DATETIME || style->dialect == DIALECT_FILE)
        return token->count == 2 ? year_in_century(year, style->first_short_year ?: 2000) : year;
    if (style->dialect == DIALECT_SIMPLE)
        return token->count <= 2 && digits == 2 ? year_in_century(year, style->this_year - 80) : year;
    if (token->letter == FIELD_ROUND_YEAR && digits == 2)
        return (style->this_year + 50) / 100 * 100 + year - (year < 50 ? 0 : 100);
    return digits < 4 ? style->this_year - style->this_year % (int32_t)powers_of_ten[digits] + year : year;
}

static ALWAYS_INLINE bool take_number(struct date_reader *reader, const struct date_pattern *pattern,
                                      const struct date_token *token) {
    const struct date_style *style = pattern->style;
    bool lenient = style->resolver == RESOLVE_LENIENT;
    if (style->dialect == DIALECT_SIMPLE)
        while (take_text(reader, SLICE(" ")))
            continue;
    size_t run = 0;
    while (run < reader->rest.size && (uint8_t)(reader->rest.data[run] - '0') < 10)
        run++;
    size_t digits = digits_wanted(pattern, token, run);
    if (digits == 0 || digits > MOST_DIGITS)
        return false;
    int32_t number = 0;
    for (size_t i = 0; i < digits; i++)
        number = number * 10 + reader->rest.data[i] - '0';
    reader->rest = slice_skip(reader->rest, digits);
    switch (token->letter) {
    case 'u':
        set(reader, BEFORE_CHRIST, false);
        /* fall through */
    case 'y':
    case FIELD_ROUND_YEAR:
        return set(reader, YEAR, full_year(style, token, number, digits));
    case 'Y':
    case FIELD_ISO_YEAR: /* Hive reads files with Joda-Time, to which Y is the plain year */
        return set(reader, style->dialect == DIALECT_FILE ? YEAR : WEEK_YEAR, full_year(style, token, number, digits));
    case 'M':
        return set(reader, MONTH, number);
    case 'w':
    case FIELD_ISO_WEEK:
        return set(reader, WEEK, number);
    case 'D':
        return set(reader, DAY_OF_YEAR, number);
    case 'd':
        return set(reader, DAY, number);
    case 'e':
        return number >= 1 && number <= 7 && set(reader, WEEKDAY, (number + 5) % 7 + 1);
    case FIELD_ISO_WEEKDAY:
        return number >= 1 && number <= 7 && set(reader, WEEKDAY, number);
    case 'H':
        return set(reader, HOUR, number);
    case 'k':
        return set(reader, HOUR, number == 24 ? 0 : number);
    case 'K':
        return (lenient || number < 12) && set(reader, HALF_DAY_HOUR, number);
    case 'h':
        return (lenient || number <= 12) && set(reader, HALF_DAY_HOUR, number == 12 ? 0 : number);
    case 'm':
        return (lenient || number < 60) && set(reader, MINUTE, number);
    case 's':
        return (lenient || number < 60) && set(reader, SECOND, number);
    case FIELD_SECOND_OF_DAY:
        return number < SECONDS_PER_DAY && set(reader, SECOND_OF_DAY, number);
    case 'S':
        if (style->dialect == DIALECT_SIMPLE)
            return set(reader, SECOND_OF_DAY, number / 1000) && set(reader, NANOS, number % 1000 * 1000000);
        return set(reader, NANOS, number * (int32_t)powers_of_ten[MOST_DIGITS - digits]);
    default:
        return set(reader, token->letter == 'n' ? NANOS : IGNORED, number);
    }
}

/* Reads up to the "]" that ends this section, or to the pattern's end, and leaves *at there. */
static bool take_section(struct date_reader *reader, const struct date_pattern *pattern, size_t *at, size_t depth) {
    bool good = true;
    for (size_t skipped = 0; *at < pattern->count; ++*at) {
        const struct date_token *token = &pattern->items[*at];
        if (token->letter == ']' && skipped-- == 0)
            break;
        if (!good || (token->letter == '[' && depth == MOST_SECTIONS)) {
            skipped += token->letter == '[';
            good = false;
        } else if (token->letter == '[') {
            struct date_reader attempt = *reader;
            ++*at;
            if (take_section(&attempt, pattern, at, depth + 1))
                *reader = attempt;
        } else if (!token->letter) {
            good = take_text(reader, token->text);
        } else {
            good = token->is_number ? take_number(reader, pattern, token)
                                    : take_words(reader, token, pattern->style->dialect);
        }
    }
    return good;
}

static bool resolve_week_date(const struct date_reader *reader, enum date_dialect dialect, int64_t *days) {
    const int32_t *fields = reader->fields;
    int64_t first = first_of_year(fields[WEEK_YEAR]);
    int32_t weekday = has(reader, WEEKDAY) ? fields[WEEKDAY] : 7;
    *days = dialect == DIALECT_SQL ? first + 3 - date_weekday(first + 3) + weekday
                                   : sunday_on_or_before(first) + weekday % 7;
    *days += 7 * (int64_t)(has(reader, WEEK) ? fields[WEEK] - 1 : 0);
    return dialect == DIALECT_SIMPLE || (has(reader, WEEKDAY) && fields[WEEK] >= 1 && fields[WEEK] <= 53);
}

static bool resolve_date(const struct date_reader *reader, const struct date_style *style, int64_t *days) {
    const int32_t *fields = reader->fields;
    if (!has(reader, YEAR) && has(reader, WEEK_YEAR))
        return resolve_week_date(reader, style->dialect, days);
    bool simple = style->dialect == DIALECT_SIMPLE || style->dialect == DIALECT_FILE;
    if (!simple && !(has(reader, YEAR) && (has(reader, DAY_OF_YEAR) || (has(reader, MONTH) && has(reader, DAY)))))
        return false;
    if (style->dialect == DIALECT_DATETIME && style->resolver == RESOLVE_STRICT && !has(reader, BEFORE_CHRIST))
        return false;
    int32_t year = !has(reader, YEAR) ? 1970 : fields[BEFORE_CHRIST] ? 1 - fields[YEAR] : fields[YEAR];
    int32_t month = has(reader, MONTH) ? fields[MONTH] : 1, day = has(reader, DAY) ? fields[DAY] : 1;
    if (has(reader, DAY_OF_YEAR) && !has(reader, DAY)) {
        *days = first_of_year(year) + fields[DAY_OF_YEAR] - 1;
        return style->resolver == RESOLVE_LENIENT || date_to_civil(*days).year == year;
    }
    struct civil_date date = {.year = year + (int32_t)floor_divide(month - 1, 12),
                              .month = (int32_t)floor_modulo(month - 1, 12) + 1,
                              .day = day};
    if (style->resolver == RESOLVE_SMART && day <= 31)
        date.day = MIN(day, days_in_month(date.year, date.month));
    *days = date_from_civil(date);
    if (!simple && has(reader, WEEKDAY) && fields[WEEKDAY] != date_weekday(*days))
        return false;
    return style->resolver == RESOLVE_LENIENT || (date.month == month && civil_date_is_valid(date));
}

/* DateTimeFormatter makes no time of day from "hh" without "a", and Hive then takes the day's start. */
static bool has_time(const struct date_reader *reader, enum date_dialect dialect) {
    bool has_hour = has(reader, HOUR) || (has(reader, HALF_DAY_HOUR) && has(reader, AFTERNOON));
    return dialect != DIALECT_DATETIME || (has_hour && (has(reader, MINUTE) || !has(reader, SECOND)));
}

static int32_t resolve_offset(const struct date_reader *reader, int64_t local) {
    if (has(reader, OFFSET))
        return reader->fields[OFFSET];
    int32_t offset = zone_offset_of_local(reader->zone, local);
    if (!has(reader, SUMMER_TIME))
        return offset;
    return offset + 3600 * (reader->fields[SUMMER_TIME] - zone_period_at(reader->zone, local - offset).is_summer);
}

bool date_pattern_read(const struct date_pattern *pattern, struct slice text, int128 *utc) {
    const struct date_style *style = pattern->style;
    struct date_reader reader = {.rest = style->dialect == DIALECT_SQL ? slice_trim(text) : text, .zone = style->zone};
    const int32_t *fields = reader.fields;
    int64_t days;
    if (!take_section(&reader, pattern, &(size_t){0}, 0) || (reader.rest.size && style->dialect != DIALECT_SIMPLE) ||
        MAX(fields[YEAR], fields[WEEK_YEAR]) > LATEST_YEAR || !resolve_date(&reader, style, &days))
        return false;
    int64_t hour = has(&reader, HOUR) ? fields[HOUR] : fields[HALF_DAY_HOUR] + 12 * fields[AFTERNOON];
    int64_t second = (hour * 60 + fields[MINUTE]) * 60 + fields[SECOND] + fields[SECOND_OF_DAY];
    if (style->resolver != RESOLVE_LENIENT && second >= SECONDS_PER_DAY + (style->resolver == RESOLVE_SMART))
        return false;
    bool timed = has_time(&reader, style->dialect);
    int64_t local = days * SECONDS_PER_DAY + (timed ? second : 0);
    int32_t offset = timed ? resolve_offset(&reader, local) : zone_offset_of_local(style->zone, local);
    *utc = (int128)(local - offset) * NANOS_PER_SECOND + (timed ? fields[NANOS] : 0);
    return true;
}
