/* Reads a table's timestamp.formats into date patterns, and tries them on a field in turn. */
#include "codec/serde/timestamp_formats.h"

#include "codec/value/parse.h"
#include "codec/value/time/date_pattern.h"

struct timestamp_formats {
    LIST_OF(struct date_pattern);
    struct date_style style;
    bool millis;
};

static int compile_pattern(struct arena *arena, struct slice text, struct timestamp_formats *formats,
                           struct error *err) {
    struct date_pattern pattern;
    if (date_pattern_compile(arena, text, &formats->style, &pattern, err))
        return fail_within(err, "timestamp.formats");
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

int timestamp_formats_compile(struct arena *arena, struct slice list, int32_t first_short_year,
                              const struct timestamp_formats **out, struct error *err) {
    struct timestamp_formats *formats = ARENA_NEW(arena, struct timestamp_formats);
    formats->style = (struct date_style){
        .dialect = DIALECT_FILE, .resolver = RESOLVE_STRICT, .zone = zone_utc(), .first_short_year = first_short_year};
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

bool timestamp_formats_parse(const struct timestamp_formats *formats, struct slice text, int128 *out) {
    int64_t millis;
    if (formats->millis && parse_integer_truncating(text, &millis)) {
        *out = (int128)millis * 1000000;
        return true;
    }
    LIST_EACH (pattern, formats)
        if (date_pattern_read(pattern, text, out))
            return true;
    return false;
}
