/* The rows that an import reads: a table or a query of the database, narrowed by conditions. */
#pragma once

#include "tools/transfer/transfer.h"

/* Conditions joined by AND, and the values of their "?"s. A zeroed one lets every row through. */
struct filter {
    const char *sql;
    struct parameter_list parameters;
};

struct source {
    const char *from;                /* SQL */
    struct remote_columns all;       /* that it has */
    struct remote_columns imported;  /* those that --columns chose */
    struct remote_columns page_keys; /* by which it is read a page at a time; or none */
    struct filter filter;
};

MUST_CHECK int source_open(struct transfer *transfer, struct source *source, struct error *err);
/* Also takes "alias.name", as Sqoop's flags have it for a query. */
MUST_CHECK int source_column(const struct source *source, const char *name, const char *flag,
                             const struct remote_column **out, struct error *err);
/* A filter with one more condition, which has `count` parameters. */
struct filter filter_and(struct arena *arena, struct filter filter, const char *condition,
                         const struct parameter *parameters, size_t count);
/* A value of the column that came as text, to compare the column with. */
struct parameter parameter_from_text(const struct remote_column *column, struct slice text);

/* Takes a row: each field is the database's text, or a binary column's bytes; its data is NULL for NULL. The fields lie
 * in the arena given to source_each_row, which the function may reset. */
typedef int row_function(void *context, const struct slice *fields, struct error *err);
MUST_CHECK int source_each_row(const struct source *source, struct remote *remote, struct filter filter,
                               struct arena *field_arena, row_function *take, void *context, struct error *err);
/* MIN or MAX of a column. With `as_imported` false, it is spelled as the database itself would take it back. */
MUST_CHECK int source_extreme(struct transfer *transfer, const struct source *source, struct filter filter,
                              const char *function, const struct remote_column *column, bool as_imported,
                              struct slice *out, struct error *err);
