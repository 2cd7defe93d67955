/* Plans a total over each whole partition of a large table, such as sum(x) OVER (PARTITION BY k), as a join with a
 * GROUP BY. A cheap second scan costs less than storing and sorting the rows. */
#include "query/plan/estimate.h"
#include "query/plan/passes_internal.h"
#include "query/plan/predicate.h"
#include "query/plan/rereading.h"

enum { MOST_REPEATED_COST = 16 }; /* of one expression, in the units of estimate_cost */

static bool is_unfit_to_repeat(const struct expr *expr, const void *unused) {
    (void)unused;
    return expr_is_volatile(expr) || estimate_cost(expr) > MOST_REPEATED_COST;
}

static bool suits_grouping(struct plan *plan) {
    if (plan->kind != PLAN_WINDOW)
        return false;
    LIST_EACH (call, &plan->window.calls)
        if (call->function->kind != FUNCTION_AGGREGATE || !call->function->aggregate->is_bounded || call->distinct ||
            call->start.kind != BOUND_UNBOUNDED ||
            (call->end.kind != BOUND_UNBOUNDED && !(call->by_range && call->end.kind == BOUND_CURRENT)))
            return false;
    LIST_EACH (key, &plan->window.partition_by)
        if ((*key)->type->layout == LAYOUT_NESTED)
            return false;
    return !plan->window.order_by.count && !plan_any_expr(plan, is_unfit_to_repeat, NULL) &&
           plan_suits_rereading(plan_input(plan));
}

static struct plan *group_and_join(const struct planner *planner, const struct plan *plan) {
    struct plan *copy = plan_clone(planner, plan, NULL);
    struct plan *totals = plan_new(planner, PLAN_AGGREGATE, plan_input(copy), NULL);
    struct expr_list conditions = {0};
    for (size_t i = 0; i < plan->window.partition_by.count; i++) {
        const struct variable *key =
            assignments_intern(planner, &totals->aggregate.keys, copy->window.partition_by.items[i], "_key");
        LIST_PUSH(planner->arena, &conditions,
                  make_call(planner, "<=>", EXPRS(plan->window.partition_by.items[i], make_variable(planner, key))));
    }
    for (size_t i = 0; i < plan->window.calls.count; i++)
        LIST_PUSH(planner->arena, &totals->aggregate.calls,
                  {.variable = plan->window.calls.items[i].variable,
                   .function = copy->window.calls.items[i].function,
                   .args = copy->window.calls.items[i].args});
    return plan_join(planner, JOIN_INNER, plan_input(plan), plan_refresh(planner, totals),
                     make_and(planner, conditions));
}

/* A condition on the totals alone goes below the join, whose scan can then drop the rows of the other partitions. */
static struct plan *filter_totals(const struct planner *planner, const struct plan *filter, struct plan *join) {
    struct plan **totals = &join->inputs.items[1];
    struct expr_list below = {0}, above = {0}, conditions = expr_conjuncts(&filter->filter);
    LIST_EACH (condition, &conditions) {
        bool moves = expr_reads_only(*condition, &(*totals)->outputs) && !expr_is_volatile(*condition) &&
                     !expr_can_fail(*condition);
        LIST_PUSH(planner->arena, moves ? &below : &above, *condition);
    }
    *totals = plan_filter(planner, *totals, make_and(planner, below));
    return plan_filter(planner, plan_refresh(planner, join), make_and(planner, above));
}

static struct plan *rewrite(void *context, struct plan *plan) {
    const struct planner *planner = context;
    if (suits_grouping(plan))
        return group_and_join(planner, plan);
    if (plan->kind == PLAN_FILTER && suits_grouping(plan_input(plan)))
        return filter_totals(planner, plan, group_and_join(planner, plan_input(plan)));
    return rewrite_inputs(planner, plan, rewrite, context);
}

void group_whole_partitions(const struct planner *planner, struct plan_list roots) {
    rewrite_all(planner, roots, rewrite, (void *)planner);
}
