/* A table scan that is read twice: first to number its rows, and then for those that were marked meanwhile. */
#pragma once

#include "query/exec/execution_internal.h"

/* A row's place is its split, counted over all of a step's scans, and then its number among the split's rows. */
enum { PLACE_ROW_BITS = 36 };

struct split_marks {
    _Atomic uint64_t *bits; /* one for each row; NULL until the split has been read */
    size_t words;
    struct reservation *reservation;
};

struct marked_scan {
    const struct plan *first_pass, *second_pass; /* the first's last output is the place */
    struct table_scan *opened;                   /* both read the same splits, and so meet the same rows */
    size_t first_split;
    struct split_marks *splits;
    struct marked_scan *earlier;
};

void split_marks_make_room(struct split_marks *marks, uint64_t rows);
void split_marks_free(struct split_marks *marks);

static inline void split_marks_set(struct split_marks *marks, uint64_t row) {
    atomic_fetch_or_explicit(&marks->bits[row / 64], UINT64_C(1) << row % 64, memory_order_relaxed);
}

/* The number of rows up to and including the last that is marked. */
uint64_t split_marks_end(const struct split_marks *marks);
/* Lists the marked rows among `count` from `first` on, and returns their number. */
size_t split_marks_select(const struct split_marks *marks, uint64_t first, size_t count, row_index *selected);

/* Opens the table of a SCAN, for all the columns that it lists. */
MUST_CHECK int scan_open(const struct step *scan, struct table_scan **out, struct error *err);
