/* Carries conditions across equalities: where a = b and a > 5, also b > 5. */
#pragma once

#include "query/plan/tree.h"

/* Adds conditions that all of the plan's rows met on their way, each on one variable or equating two. */
void facts_gather(const struct planner *planner, const struct plan *plan, struct expr_list *facts);
/* The variable, and those that the facts make equal to it. */
struct variable_list facts_equal_to(const struct planner *planner, const struct expr_list *facts,
                                    const struct variable *variable);
/* Adds to `inferred` what the facts say of a variable through others that equal it. */
void facts_infer(const struct planner *planner, const struct expr_list *facts, const struct variable *variable,
                 struct expr_list *inferred);
bool equates_variables(const struct expr *predicate);
