#include "codec/serde/timestamp_formats.h"

#include "codec/base/list.h"
#include "codec/value/calendar.h"
#include "codec/value/decimal.h"
#include "codec/value/parse.h"

#include <ctype.h>

/* A run of one pattern letter; or, with a width of 0, a byte that stands for itself. */
struct part {
    char letter;
    size_t width;
};

struct pattern {
    LIST_OF(struct part);
};

struct timestamp_formats {
    LIST_OF(struct pattern);
    bool millis;
};

static int compile_pattern(struct arena *arena, struct slice text, struct timestamp_formats *formats,
                           struct error *err) {
    struct pattern pattern = {0};
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        struct part part = {text.data[i], !quoted && isalpha((unsigned char)text.data[i])};
        if (part.letter == '\'' && (i + 1 == text.size || text.data[i + 1] != '\'')) {
            quoted = !quoted;
            continue;
        }
        i += part.letter == '\'';
        for (; part.width && i + 1 < text.size && text.data[i + 1] == part.letter; i++)
            part.width++;
        if (!quoted && (part.width ? !strchr("yuMdHhmsSaEXxZz", part.letter) : part.letter == '['))
            return fail(err, EINVAL, "timestamp.formats: \"%c\" in \"%.*s\" is not supported", part.letter,
                        SLICE_ARGS(text));
        LIST_PUSH(arena, &pattern, part);
    }
    LIST_PUSH(arena, formats, pattern);
    return 0;
}

static int compile_format(struct arena *arena, struct slice text, struct timestamp_formats *formats,
                          struct error *err) {
    if (slice_equal(text, SLICE("millis"))) {
        formats->millis = true;
        return 0;
    }
    if (slice_equal(text, SLICE("iso8601"))) {
        TRY(compile_pattern(arena, SLICE("yyyy-MM-dd'T'HH:mm:ss.SX"), formats, err));
        text = SLICE("yyyy-MM-dd'T'HH:mm:ssX");
    }
    if (slice_equal(text, SLICE("rfc1123")))
        text = SLICE("EEE, d MMM yyyy HH:mm:ss Z");
    return compile_pattern(arena, text, formats, err);
}

int timestamp_formats_compile(struct arena *arena, struct slice list, const struct timestamp_formats **out,
                              struct error *err) {
    struct timestamp_formats *formats = ARENA_NEW(arena, struct timestamp_formats);
    char *start = arena_bytes(arena, list.size), *end = start;
    for (size_t i = 0; i <= list.size; i++) {
        if (i == list.size || list.data[i] == ',') {
            TRY(compile_format(arena, slice_between(start, end), formats, err));
            start = end;
        } else {
            i += list.data[i] == '\\' && i + 1 < list.size;
            *end++ = list.data[i];
        }
    }
    *out = formats;
    return 0;
}

static bool take_word(struct slice *rest, const char *word, size_t size) {
    bool present = rest->size >= size && strncasecmp(rest->data, word, size) == 0;
    if (present)
        *rest = slice_skip(*rest, size);
    return present;
}

/* Returns how many digits it took, or 0 for too few. */
static size_t take_number(struct slice *rest, size_t least, size_t most, int32_t *out) {
    size_t count = 0;
    for (*out = 0; count < MIN(most, rest->size) && isdigit((unsigned char)rest->data[count]); count++)
        *out = *out * 10 + rest->data[count] - '0';
    *rest = slice_skip(*rest, count);
    return count >= least ? count : 0;
}

/* Whole or in three letters; counts from 1. */
static bool take_name(struct slice *rest, const char *const *names, int32_t *out) {
    for (*out = 1; *names; names++, ++*out)
        if (take_word(rest, *names, strlen(*names)) || take_word(rest, *names, 3))
            return true;
    return false;
}

static bool take_offset(struct slice *rest, int32_t *minutes) {
    bool named = take_word(rest, "Z", 1) || take_word(rest, "UTC", 3) || take_word(rest, "GMT", 3);
    bool west = take_word(rest, "-", 1);
    int32_t hours;
    if (!west && !take_word(rest, "+", 1))
        return named;
    if (!take_number(rest, 2, 2, &hours))
        return false;
    take_word(rest, ":", 1);
    bool valid = take_number(rest, 1, 2, minutes) != 1 && hours <= 18 && *minutes < 60;
    *minutes = (hours * 60 + *minutes) * (west ? -1 : 1);
    return valid;
}

struct moment {
    struct civil_time time;
    int32_t offset_minutes, afternoon_hours;
    bool twelve_hour;
};

static bool take_part(struct slice *rest, struct part part, struct moment *moment) {
    static const char *const months[] = {"January", "February",  "March",   "April",    "May",      "June", "July",
                                         "August",  "September", "October", "November", "December", NULL};
    static const char *const days[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
    struct civil_time *time = &moment->time;
    size_t least = MIN(part.width, 2), digits;
    int32_t weekday;
    switch (part.width ? part.letter : 0) {
    case 0:
        return take_word(rest, &part.letter, 1);
    case 'y':
    case 'u':
        digits = take_number(rest, part.width == 2 ? 2 : 4, part.width == 2 ? 2 : 4, &time->date.year);
        time->date.year += digits == 2 ? 2000 : 0;
        return digits;
    case 'M':
        return part.width > 2 ? take_name(rest, months, &time->date.month)
                              : take_number(rest, least, 2, &time->date.month);
    case 'd':
        return take_number(rest, least, 2, &time->date.day);
    case 'h':
    case 'H':
        moment->twelve_hour = part.letter == 'h';
        return take_number(rest, least, 2, &time->hour) && time->hour < (moment->twelve_hour ? 13 : 24);
    case 'm':
        return take_number(rest, least, 2, &time->minute) && time->minute < 60;
    case 's':
        return take_number(rest, least, 2, &time->second) && time->second < 60;
    case 'S':
        digits = take_number(rest, 1, 9, &time->nanos);
        time->nanos *= (int32_t)powers_of_ten[9 - digits];
        return digits;
    case 'a':
        moment->afternoon_hours = take_word(rest, "PM", 2) ? 12 : 0;
        return moment->afternoon_hours || take_word(rest, "AM", 2);
    case 'E':
        return take_name(rest, days, &weekday);
    default:
        return take_offset(rest, &moment->offset_minutes);
    }
}

static bool parse_by_pattern(const struct pattern *pattern, struct slice text, int128 *out) {
    struct moment moment = {.time.date = {1970, 1, 1}};
    LIST_EACH (part, pattern)
        if (!take_part(&text, *part, &moment))
            return false;
    if (text.size || !civil_date_is_valid(moment.time.date))
        return false;
    if (moment.twelve_hour)
        moment.time.hour = moment.time.hour % 12 + moment.afternoon_hours;
    moment.time.minute -= moment.offset_minutes;
    *out = timestamp_from_civil(moment.time);
    return true;
}

bool timestamp_formats_parse(const struct timestamp_formats *formats, struct slice text, int128 *out) {
    int64_t millis;
    if (formats->millis && parse_integer_truncating(text, &millis)) {
        *out = (int128)millis * 1000000;
        return true;
    }
    LIST_EACH (pattern, formats)
        if (parse_by_pattern(pattern, text, out))
            return true;
    return false;
}
