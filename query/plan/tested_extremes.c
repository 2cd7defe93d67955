/* Groups the tested rows by the join's keys, and compares with each group's least or greatest value. */
#include "query/plan/tested_extremes.h"

#include "query/plan/estimate.h"
#include "query/plan/predicate.h"

enum { LEAST_ROWS_PER_KEY = 3 };

static bool is_safe(const struct expr *expr) {
    return !expr_is_volatile(expr) && !expr_can_fail(expr) && expr->type->layout != LAYOUT_NESTED;
}

bool join_keep_tested_extremes(const struct planner *planner, struct plan *plan) {
    struct join_plan *join = &plan->join;
    struct plan *right = plan->inputs.items[1];
    struct join_bound bound;
    if (plan_passes_on(plan, 1) || !join->residual || expr_is_volatile(join->residual) ||
        !predicate_as_bound(join->residual, &plan_input(plan)->outputs, &bound) || !is_safe(bound.right))
        return false;
    double groups = 1;
    LIST_EACH (key, &join->keys) {
        if (!is_safe(key->right))
            return false;
        groups *= estimate_domain(right, key->right).kept;
    }
    if (groups * LEAST_ROWS_PER_KEY > right->estimated_rows)
        return false;
    struct plan *extremes = plan_new(planner, PLAN_AGGREGATE, right, NULL);
    extremes->estimated_rows = groups;
    LIST_EACH (key, &join->keys)
        key->right = make_variable(planner, assignments_intern(planner, &extremes->aggregate.keys, key->right, "_key"));
    const struct variable *extreme =
        plan_add_aggregate(planner, extremes, bound.right_is_greater ? "max" : "min", EXPRS(bound.right), NULL);
    static const char *const comparisons[2][2] = {{">=", ">"}, {"<=", "<"}};
    join->residual = make_call(planner, comparisons[bound.right_is_greater][bound.strict],
                               EXPRS(bound.left, make_variable(planner, extreme)));
    join->searches = (struct join_search_list){0};
    plan->inputs.items[1] = plan_refresh(planner, extremes);
    return true;
}
