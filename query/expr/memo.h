/* Private to query/expr: computes a function of one column once for each value, where that is a date, or text from a
 * dictionary. Dates and codes repeat all through a table. */
#pragma once

#include "query/expr/evaluate.h"

struct memo;

/* NULL unless the expression suits one. It lives in the arena. */
struct memo *memo_new(struct arena *arena, struct arena *scratch, const struct expr *expr,
                      const struct variable_list *inputs);

typedef int evaluate_function(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                              const struct vector **out, struct error *err);

/* As evaluate. It calls `compute` for the rows whose values are new, or for all of them where it cannot help. */
MUST_CHECK int memo_evaluate(struct memo *memo, evaluate_function *compute, struct evaluator *evaluator,
                             const struct vector *columns, const row_index *rows, size_t count,
                             const struct vector **out, struct error *err);
