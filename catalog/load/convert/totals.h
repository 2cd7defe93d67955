/* Tells a spreadsheet's last row of totals from a row of data. */
#pragma once

#include "catalog/load/convert/statistics.h"
#include "catalog/load/detect/dialect.h"

/* Notes, in the statistics of a piece that has been converted, whether its last row looks like totals. */
void totals_find(const struct text_dialect *dialect, struct slice text, struct load_statistics *stats);
