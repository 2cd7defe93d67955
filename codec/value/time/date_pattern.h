/* Patterns that write and read dates and times, in English, with weeks that start on Sunday. */
#pragma once

#include "codec/value/calendar.h"
#include "codec/value/time/zone_names.h"

enum date_dialect {
    DIALECT_DATETIME, /* Java's DateTimeFormatter */
    DIALECT_SIMPLE,   /* Java's SimpleDateFormat, which reads what it can and rolls over */
    DIALECT_SQL,      /* CAST ... FORMAT */
    DIALECT_FILE,     /* timestamp.formats: DateTimeFormatter's letters, but any field may be absent or short */
};

enum date_resolver { RESOLVE_SMART, RESOLVE_STRICT, RESOLVE_LENIENT }; /* what becomes of February 30 */

struct date_style {
    enum date_dialect dialect;
    enum date_resolver resolver;
    const struct zone *zone;
    int32_t this_year;
    int32_t first_short_year; /* that yy can mean in a file; 0 for 2000 */
};

/* A field, named by its letter in DateTimeFormatter, or else literal text, a "[" or a "]". */
struct date_token {
    char letter; /* 0 for text */
    uint32_t count;
    bool is_number;
    struct slice text; /* in SQL's dialect, the field as it was spelled */
    bool fill, exact;  /* SQL's FM and FX */
};

/* Fields that only SQL's dialect or SimpleDateFormat has. */
enum {
    FIELD_ISO_WEEKDAY = '1',
    FIELD_ISO_WEEK,
    FIELD_ISO_YEAR,
    FIELD_ALIGNED_WEEK,
    FIELD_SECOND_OF_DAY,
    FIELD_ROUND_YEAR,
    FIELD_SEPARATOR
};

struct date_pattern {
    const struct date_style *style;
    LIST_OF(struct date_token);
    size_t most_bytes;                   /* that it writes */
    const struct zone_names *zone_names; /* of the style's zone, if the pattern writes them and Java has any */
};

/* It borrows the source and the style. EINVAL says what is wrong with the source. */
MUST_CHECK int date_pattern_compile(struct arena *arena, struct slice source, const struct date_style *style,
                                    struct date_pattern *pattern, struct error *err);
/* Writes the local time at an instant, in nanoseconds since 1970, and returns the end of the text. */
char *date_pattern_write(const struct date_pattern *pattern, int128 utc, char *out);
/* The reverse. False if the text does not fit. */
bool date_pattern_read(const struct date_pattern *pattern, struct slice text, int128 *utc);

extern const char *const month_names[12], *const weekday_names[7]; /* from January and Monday */

static inline int64_t first_of_year(int32_t year) {
    return date_from_civil((struct civil_date){.year = year, .month = 1, .day = 1});
}

static inline int64_t sunday_on_or_before(int64_t days) {
    return days - date_weekday(days) % 7;
}

/* A week belongs to the year that holds its Thursday. */
static inline int iso_week(int64_t days, int32_t *year) {
    int64_t thursday = days - date_weekday(days) + 4;
    *year = date_to_civil(thursday).year;
    return (int)((thursday - first_of_year(*year)) / 7) + 1;
}
