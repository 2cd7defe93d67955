/* Reasons about conditions, for which NULL is as good as false. */
#pragma once

#include "query/plan/build.h"

/* Simplifies a condition, which may be NULL for true, and adds the parts that must all hold to the list. */
void predicate_split(const struct planner *planner, const struct expr *predicate, struct expr_list *conjuncts);
/* Whether it cannot hold while all of these variables are NULL. */
bool predicate_rejects_nulls(const struct planner *planner, const struct expr *predicate,
                             const struct variable_list *variables);
/* A condition on these variables alone that follows from it; true if there is none. */
const struct expr *predicate_implied(const struct planner *planner, const struct expr *predicate,
                                     const struct variable_list *variables);
/* Whether it is = or <=> between something of `left`'s alone and something that reads other variables alone. */
bool predicate_as_key(const struct expr *predicate, const struct variable_list *left, struct join_key *key);
/* Narrows inclusive bounds, which start as NULL, by what the condition says of a variable. */
void predicate_narrow(const struct expr *predicate, const struct variable *variable, struct value *low,
                      struct value *high);
/* Whether some values make it an error, so that a condition written before it may be guarding it. */
bool expr_can_fail(const struct expr *expr);
