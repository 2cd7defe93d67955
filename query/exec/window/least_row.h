/* An aggregate that keeps the arguments of the row whose first argument, a sort key (key.h), is the least. No two keys
 * are equal. Its result is BINARY, and points at those arguments as a stored row. */
#pragma once

#include "query/exec/rows/row.h"

/* Sets *shape to that of the results. */
const struct bound_function *least_row_function(struct arena *arena, const struct expr_list *args,
                                                const struct row_shape **shape);
