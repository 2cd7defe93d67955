/* What the table of formats in format.c says of each. Private to this folder and those below it. */
#pragma once

#include "codec/format/format.h"

struct format_definition {
    const char *name, *input_class, *output_class;
    const char *other_names[4]; /* that also stand for it, such as older classes */
    const char *suffix;         /* that its files' names may have; or NULL */
    bool (*has_signature)(struct slice start);
    bool is_lines, is_columnar, lists_columns;

    /* Exactly one of these. */
    const struct record_format *records;
    const struct typed_format *typed;
    /* A typed format's SerDes: its usual one, and another or the same again. */
    enum serde_kind serde, other_serde;
};

const struct format_definition *format_definition(enum file_format format);
