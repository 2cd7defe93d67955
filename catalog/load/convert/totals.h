/* Tells a spreadsheet's last row of totals from a row of data. */
#pragma once

#include "catalog/load/detect/dialect.h"

/* The line of the last row of the text, which has `lines` lines, if that row looks like totals; else 0. The text may be
 * only the end of its file. */
uint64_t totals_find(const struct text_dialect *dialect, struct slice text, uint64_t lines);
