/* Incremental imports. The mark is the greatest value of the check column imported so far. It is a property of the
 * table, one for each source, and is committed with the rows. */
#pragma once

#include "tools/import/target.h"

/* Narrows the source to the rows past the mark, and notes the new mark in the transaction; *mark gets it, or NULL if it
 * stays. An import that is not incremental and replaces the table makes its marks void. */
MUST_CHECK int mark_advance(struct transfer *transfer, struct txn *txn, const struct target *target,
                            struct source *source, const char **mark, struct error *err);
