/* What control files say, or the statements whose rows they are. */
#pragma once

#include "catalog/txn/snapshot.h"

extern const char help_text[];

/* A line per version: number, time, operation and rows, between tabs. */
MUST_CHECK int print_history(struct arena *arena, struct snapshot *snapshot, const struct table *table,
                             struct buffer *out, struct error *err);
/* To be run in the table's database. */
const char *statement_for_schema(struct arena *arena, const struct table *table);
/* Selects every row at or below a branch. */
MUST_CHECK int statement_for_rows(struct arena *arena, const struct table *table, const char *branch, const char **out,
                                  struct error *err);
