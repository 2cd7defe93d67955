/* How rows are asked for and taken apart, so that no driver converts a value: each loses something when it does. */
#pragma once

#include "tools/transfer/remote.h"

/* Appends a SELECT's list of expressions. */
void wire_select(struct buffer *sql, const struct dialect *dialect, const struct remote_columns *columns);
/* Gives the fetched row's fields, in the arena. */
MUST_CHECK int wire_read(struct arena *arena, struct remote_statement *statement, const struct dialect *dialect,
                         const struct remote_columns *columns, struct slice *fields, struct error *err);
