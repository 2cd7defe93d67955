/* Private to catalog/load: the table properties and settings that say what a file cannot, and what a load must refuse.
 */
#pragma once

#include "codec/base/properties.h"
#include "codec/serde/timestamp_formats.h"

#define OPTION_PREFIX "hivefs.load."
#define ENCODING_OPTION OPTION_PREFIX "encoding"
#define HEADER_OPTION OPTION_PREFIX "header"
#define NULL_TEXTS_OPTION OPTION_PREFIX "null.texts"
#define DECIMAL_MARK_OPTION OPTION_PREFIX "decimal.mark"
#define UNITS_OPTION OPTION_PREFIX "number.units"
#define DATE_ORDER_OPTION OPTION_PREFIX "date.order"
#define FIRST_YEAR_OPTION OPTION_PREFIX "date.first.year"
#define DATE_FORMATS_OPTION OPTION_PREFIX "date.formats"
#define UNKNOWN_COLUMNS_OPTION OPTION_PREFIX "unknown.columns"
#define MISSING_COLUMNS_OPTION OPTION_PREFIX "missing.columns"
#define SHORT_ROWS_OPTION OPTION_PREFIX "short.rows"
#define MAX_BAD_ROWS_OPTION OPTION_PREFIX "max.bad.rows"

/* How to read 03/04/24. */
enum date_order { DATES_UNKNOWN, DATES_YEAR_FIRST, DATES_DAY_FIRST, DATES_MONTH_FIRST, DATE_ORDER_COUNT };
extern const char *const date_order_names[DATE_ORDER_COUNT];

/* Spreadsheets, Java and POSIX disagree on the century of the two-digit years from 30 to 68. */
enum { FIRST_DOUBTFUL_YEAR = 1930, FIRST_SHORT_YEAR = 1969 };

enum header_option { HEADER_AUTO, HEADER_PRESENT, HEADER_ABSENT };

struct text_list {
    LIST_OF(struct slice);
};

/* A zeroed struct has the defaults. */
struct load_options {
    bool names_encoding;
    const char *encoding; /* iconv's name for it; NULL for UTF-8 */
    enum header_option header;
    struct text_list null_texts, units;
    char decimal_mark; /* or 0 */
    enum date_order date_order;
    int32_t first_year;                              /* that two digits can mean; or 0 */
    const struct timestamp_formats *date_formats;    /* or NULL */
    const struct timestamp_formats *earlier_formats; /* the same, from FIRST_DOUBTFUL_YEAR on; NULL with a first_year */

    bool refuses_unknown_columns, refuses_missing_columns, refuses_short_rows;
    uint64_t max_bad_rows;
};

/* A setting overrides the table's property of the same name. Either list may be NULL. EINVAL names a bad option. */
MUST_CHECK int load_options_read(struct arena *arena, const struct properties *settings,
                                 const struct properties *of_table, struct load_options *options, struct error *err);
