/* Reads a field that is not spelled as Hive spells it, if it can mean only one thing. */
#pragma once

#include "catalog/load/options_internal.h"
#include "codec/value/value.h"

/* What a pass over the input fails with when it meets a value that only its whole column can explain, such as 1,234 or
 * 03/04/2024. The loader then surveys the input, and starts again with a notation for each column. */
enum { NEEDS_SURVEY = EAGAIN };

/* How one column's numbers or dates are written. */
struct notation {
    char decimal_mark;  /* or 0 */
    bool doubts_points; /* as where semicolons separate the fields, and 1.234 may be over a thousand */
    enum date_order date_order;
    bool surveyed; /* what is still not known is ambiguous */
};

/* What the options say before any value has been seen. A decimal comma waits for a survey, so that a file with plain
 * decimal points, as hivefs writes them, still loads. */
static inline bool field_has_doubtful_point(struct notation notation, struct slice text) {
    return notation.doubts_points && text.size > 4 && text.data[text.size - 4] == '.';
}

static inline struct notation notation_of_options(const struct load_options *options) {
    return (struct notation){.decimal_mark = options->decimal_mark == '.' ? '.' : 0, .date_order = options->date_order};
}

/* Whether trimmed text stands for NULL in a column that is not text: NA, #N/A, null and the like. */
bool field_is_null(struct slice text);
/* Whether it stands in for a value without saying which: a dash may be zero or unknown, and #DIV/0! is an error. */
bool field_is_placeholder(struct slice text);
/* Whether it is one of hivefs.load.null.texts. */
bool field_is_listed_null(const struct load_options *options, struct slice text);
/* Reads a number, boolean, date or timestamp. Returns 0, NEEDS_SURVEY or EINVAL. *as_written, which may be NULL, says
 * whether Hive reads the trimmed text as the same value. */
int field_read(const struct load_options *options, struct notation notation, const struct type *type, struct slice text,
               struct value *out, bool *as_written);
/* Whether the text is a number, a date or a boolean, and so no name or title. */
bool field_is_value(struct slice text);
