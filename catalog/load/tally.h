/* What was met in some of the input. */
#pragma once

#include "codec/base/monitor.h"

struct tally {
    uint64_t lines; /* of input; after a failure, those before the line at fault */
    uint64_t rows, short_rows;
    uint64_t blank_rows, repeated_headers, trailing_separators, repaired_values, unknown_members;
    bool crlf;
    uint64_t totals_line; /* if the last row looks like a spreadsheet's totals; else 0 */
};

/* Adds the tally of the input that came next. */
void tally_add(struct tally *total, const struct tally *next);
/* Gives a notice of each kind of thing that was dropped or changed. */
void tally_report(const struct tally *tally, struct monitor *monitor, const char *file);
