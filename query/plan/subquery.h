/* Plans subqueries as joins. A subquery may read the outputs of *outer, which each function replaces by a plan with
 * the same rows and more columns. */
#pragma once

#include "query/plan/tree.h"

/* Adds `mark`: whether any of the subquery's rows meets the condition, which may read both plans. */
MUST_CHECK int plan_exists(const struct planner *planner, struct plan **outer, struct plan *subquery,
                           const struct expr *condition, const struct variable *mark, struct error *err);
/* Adds the subquery's output, which is NULL if it has no row. A second row is an error when the plan runs. */
MUST_CHECK int plan_scalar(const struct planner *planner, struct plan **outer, struct plan *subquery,
                           struct error *err);
