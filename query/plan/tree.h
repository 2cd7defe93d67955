/* Makes, walks and copies plan nodes. A new node outputs every column that it can. */
#pragma once

#include "query/plan/build.h"

/* Either input may be NULL. Call plan_refresh once the node's own members are set. */
struct plan *plan_new(const struct planner *planner, enum plan_kind kind, struct plan *first, struct plan *second);
/* Makes the node output all that it makes and all that it can pass on from its inputs. */
struct plan *plan_refresh(const struct planner *planner, struct plan *plan);
/* Makes the plan output exactly these of its outputs, in this order. */
struct plan *plan_pin(const struct planner *planner, struct plan *plan, struct variable_list outputs);

/* No rows. */
struct plan *plan_empty(const struct planner *planner, struct variable_list variables);
/* One row of no columns. */
struct plan *plan_one_row(const struct planner *planner);
struct plan *plan_limit(const struct planner *planner, struct plan *input, uint64_t offset, uint64_t count);
struct plan *plan_filter(const struct planner *planner, struct plan *input, const struct expr *predicate);
struct plan *plan_project(const struct planner *planner, struct plan *input, struct assignment_list assignments);
/* The input's columns, and then these. */
struct plan *plan_extend(const struct planner *planner, struct plan *input, struct assignment_list assignments);
/* One output for each expression, even where they repeat. */
struct plan *plan_select(const struct planner *planner, struct plan *input, struct expr_list exprs);
/* Until the optimiser chooses keys, the whole condition is the residual; NULL means true. */
struct plan *plan_join(const struct planner *planner, enum join_kind kind, struct plan *left, struct plan *right,
                       const struct expr *condition);
/* Groups by these, giving an output for each that differs from those before it. */
struct plan *plan_distinct(const struct planner *planner, struct plan *input, struct expr_list keys);
/* Adds a call of an aggregate that is known to take these arguments. */
const struct variable *plan_add_aggregate(const struct planner *planner, struct plan *aggregate, const char *name,
                                          struct expr_list args, const struct expr *filter);
/* Adds row_number() as the last output. */
struct plan *plan_number_rows(const struct planner *planner, struct plan *input, struct expr_list partition_by,
                              struct sort_key_list order_by);
/* The inputs' outputs have the same types. */
struct plan *plan_union(const struct planner *planner, struct plan_list inputs);
/* Another reader of the input's rows, under new variables. */
struct plan *plan_share(const struct planner *planner, struct plan *input);

static inline struct plan *plan_input(const struct plan *plan) {
    return plan->inputs.items[0];
}

static inline const struct variable *plan_last_output(const struct plan *plan) {
    return plan->outputs.items[plan->outputs.count - 1];
}

/* Whether the node's outputs may include those of one of its inputs. */
bool plan_passes_on(const struct plan *plan, size_t input);
/* Whether it gives exactly one row, whatever the tables hold. */
bool plan_is_one_row(const struct plan *plan);

typedef void expr_visitor(void *context, const struct expr **expr);
/* Visits the expressions of one node. The visitor may replace them. */
void plan_visit_exprs(struct plan *plan, expr_visitor *visit, void *context);
/* Whether any expression in the tree passes the test. It does not look below SHARED. */
bool plan_any_expr(struct plan *plan, bool (*test)(const struct expr *, const void *), const void *context);
/* Whether running the tree twice could give other rows, as with rand(). */
bool plan_is_volatile(struct plan *plan);
/* Adds the variables that one node's expressions read. */
void plan_collect_reads(const struct planner *planner, struct plan *plan, struct variable_list *reads);
/* Adds the variables that the tree reads but does not make: those of an enclosing query. */
void plan_collect_free(const struct planner *planner, struct plan *plan, struct variable_list *free_variables);
/* Applies expr_substitute to one node's expressions. */
void plan_substitute(const struct planner *planner, struct plan *plan, const struct assignment_list *assignments);
/* A copy with variables of its own. If `outputs` is not NULL, they are the copy's. What is below SHARED is not copied.
 */
struct plan *plan_clone(const struct planner *planner, const struct plan *plan, const struct variable_list *outputs);

/* The inputs of the SHARED nodes below these roots, each after all those that it reads. */
struct plan_list plan_shared_inputs(struct arena *arena, struct plan_list roots);
/* A map key for a node or another object that is known by its address. */
#define ADDRESS_KEY(pointer) ((struct slice){(const char *)&(const void *){pointer}, sizeof(void *)})
