/* The table that an import fills, and which of its columns each imported column goes to. */
#pragma once

#include "tools/import/source.h"

struct target {
    const struct table *table;
    bool is_new;
    struct value *static_values; /* one for each of the transfer's partition values */
    struct column_list columns;  /* as a writer takes them: the data columns, then the keys that have no value */
    size_t *places;              /* in `columns`, for each imported column */
    bool *may_round;             /* for each imported column: its type was the user's choice */
};

/* Finds the table, or creates it in the transaction, which has it locked. */
MUST_CHECK int target_open(struct transfer *transfer, struct txn *txn, const struct source *source,
                           struct target *target, struct error *err);
/* Delimited text that holds any value, in a form that Hive reads. */
struct storage lossless_storage(struct arena *arena);
