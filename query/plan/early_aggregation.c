/* Aggregates rows below the joins that they pass on their way to an aggregation, where that leaves far fewer. The rows
 * that agree in all that the joins and the aggregation's keys read meet the same rows, so one can stand for them. */
#include "query/plan/estimate.h"
#include "query/plan/grouping.h"
#include "query/plan/passes_internal.h"
#include "query/plan/pivot.h"
#include "query/plan/tested_extremes.h"

enum { LEAST_ROWS = 20000, LEAST_REDUCTION = 3, LONGEST_SUMMED_DECIMAL = 28, MOST_LEVELS = 16 };

/* A place on the way down, and what is true of the nodes above it. */
struct descent {
    struct plan **slot;
    struct plan_list path;      /* the nodes above, from the top */
    struct variable_list reads; /* by them, apart from the calls' arguments */
    struct expr_list args;      /* of all the calls, in terms of the place's outputs */
    bool is_below_join;
};

struct best_place {
    struct descent descent; /* its slot is NULL if there is none */
    struct variable_list keys;
    double groups;
};

static struct variable_list copy_of(struct variable_list list) {
    list.capacity = 0;
    return list;
}

static void consider(const struct planner *planner, const struct descent *descent, struct best_place *best) {
    const struct plan *plan = *descent->slot;
    struct variable_list keys = {0};
    double groups = 1;
    LIST_EACH (output, &plan->outputs) {
        if (!variable_list_has(&descent->reads, *output))
            continue;
        /* Equal doubles, and nested values that hold them, can still be told apart. */
        if ((*output)->type->layout == LAYOUT_REAL || (*output)->type->layout == LAYOUT_NESTED)
            return;
        LIST_PUSH(planner->arena, &keys, *output);
        groups *= estimate_domain(plan, make_variable(planner, *output)).kept;
    }
    /* A lower place spares more joins, which is worth some more groups. */
    if (keys.count && groups * LEAST_REDUCTION <= plan->estimated_rows && plan->estimated_rows >= LEAST_ROWS &&
        (!best->descent.slot || groups * LEAST_REDUCTION <= best->descent.slot[0]->estimated_rows))
        *best = (struct best_place){.descent = *descent, .keys = keys, .groups = groups};
}

static bool all_read_only(const struct expr_list *exprs, const struct variable_list *variables) {
    LIST_EACH (expr, exprs)
        if (!expr_reads_only(*expr, variables))
            return false;
    return true;
}

/* Whether a join treats copies of an input's row alike, and adds no row of NULLs that the calls would count. */
static bool may_enter(const struct plan *join, size_t side, const struct descent *descent, bool counts_rows) {
    enum join_kind kind = join->join.kind;
    if (!plan_passes_on(join, side) || kind == JOIN_SINGLE ||
        !all_read_only(&descent->args, &join->inputs.items[side]->outputs))
        return false;
    if (kind != JOIN_FULL && kind != (side ? JOIN_LEFT : JOIN_RIGHT))
        return true;
    LIST_EACH (arg, &descent->args)
        if ((*arg)->kind != EXPR_VARIABLE)
            return false;
    return !counts_rows;
}

static bool is_unsafe(const struct expr *expr) {
    return expr_is_volatile(expr) || expr_can_fail(expr);
}

static void find_volatile(void *found, const struct expr **expr) {
    *(bool *)found |= expr_is_volatile(*expr);
}

/* False if the calls' arguments cannot be computed below the PROJECT. */
static bool enter_project(const struct planner *planner, const struct plan *project, struct descent *descent) {
    struct expr_list args = {0};
    LIST_EACH (arg, &descent->args) {
        const struct expr *below = expr_substitute(planner, *arg, &project->project);
        if (is_unsafe(below) || expr_size(below, 100) > 100 + expr_size(*arg, SIZE_MAX))
            return false;
        LIST_PUSH(planner->arena, &args, below);
    }
    struct variable_list reads = {0};
    LIST_EACH (assignment, &project->project)
        if (variable_list_has(&descent->reads, assignment->variable))
            expr_collect_variables(planner->arena, assignment->expr, &reads);
    descent->args = args;
    descent->reads = reads;
    return true;
}

static void descend(const struct planner *planner, struct descent descent, bool counts_rows, struct best_place *best) {
    struct plan *plan = *descent.slot;
    if (descent.is_below_join)
        consider(planner, &descent, best);
    bool has_volatile = false;
    plan_visit_exprs(plan, find_volatile, &has_volatile);
    if (has_volatile || descent.path.count == MOST_LEVELS ||
        (plan->kind != PLAN_JOIN && plan->kind != PLAN_PROJECT && plan->kind != PLAN_FILTER))
        return;
    descent.reads = copy_of(descent.reads);
    if (plan->kind != PLAN_PROJECT)
        plan_collect_reads(planner, plan, &descent.reads);
    else if (!enter_project(planner, plan, &descent))
        return;
    descent.path.capacity = 0;
    LIST_PUSH(planner->arena, &descent.path, plan);
    descent.is_below_join |= plan->kind == PLAN_JOIN;
    /* Where both sides could be aggregated, as for count(*), it is the larger. */
    size_t side = plan->kind == PLAN_JOIN && plan->inputs.items[1]->estimated_rows > plan_input(plan)->estimated_rows;
    if (plan->kind == PLAN_JOIN && !may_enter(plan, side, &descent, counts_rows))
        side = !side;
    if (plan->kind == PLAN_JOIN && !may_enter(plan, side, &descent, counts_rows))
        return;
    descent.slot = &plan->inputs.items[side];
    descend(planner, descent, counts_rows, best);
}

/* Makes the nodes above the new aggregation pass its results on, and forget what it no longer gives. */
static void repair_path(const struct planner *planner, const struct best_place *place, const struct plan *early) {
    for (size_t i = place->descent.path.count; i-- > 0;) {
        struct plan *plan = place->descent.path.items[i];
        if (plan->kind == PLAN_PROJECT) {
            struct assignment_list kept = {0};
            LIST_EACH (assignment, &plan->project)
                if (expr_reads_only(assignment->expr, &plan_input(plan)->outputs))
                    LIST_PUSH(planner->arena, &kept, *assignment);
            LIST_EACH (call, &early->aggregate.calls)
                LIST_PUSH(planner->arena, &kept,
                          {.variable = call->variable, .expr = make_variable(planner, call->variable)});
            plan->project = kept;
        }
        plan_refresh(planner, plan);
    }
}

static struct plan *insert_aggregation(const struct planner *planner, const struct best_place *place,
                                       const struct aggregate_plan *partials) {
    struct plan *early = plan_new(planner, PLAN_AGGREGATE, *place->descent.slot, NULL);
    early->aggregate = *partials;
    early->aggregate.keys = assignments_pairing(planner, &place->keys, &place->keys);
    early->estimated_rows = place->groups;
    *place->descent.slot = plan_refresh(planner, early);
    repair_path(planner, place, early);
    return early;
}

/* A part of a sum must not overflow, as its rows may yet be dropped, or be made up for. */
static bool can_be_partial(const struct aggregate_call *call) {
    if (!combiner_of(call) || call->filter)
        return false;
    LIST_EACH (arg, &call->args) {
        const struct type *type = (*arg)->type;
        bool may_overflow =
            type->kind == TYPE_BIGINT || (type->kind == TYPE_DECIMAL && type->precision > LONGEST_SUMMED_DECIMAL);
        if (is_unsafe(*arg) || (may_overflow && strcmp(call->function->name, "sum") == 0))
            return false;
    }
    return true;
}

static struct plan *split_aggregation(const struct planner *planner, struct plan *plan) {
    struct assignment_list averages = {0}, results = {0};
    struct plan *upper = plan_split_averages(planner, plan, &averages);
    struct descent descent = {.slot = &upper->inputs.items[0]};
    bool counts_rows = false;
    LIST_EACH (key, &upper->aggregate.keys) {
        if (expr_is_volatile(key->expr))
            return plan;
        expr_collect_variables(planner->arena, key->expr, &descent.reads);
    }
    LIST_EACH (call, &upper->aggregate.calls) {
        if (!can_be_partial(call))
            return plan;
        counts_rows |= !call->args.count;
        LIST_EACH (arg, &call->args)
            LIST_PUSH(planner->arena, &descent.args, *arg);
    }
    struct best_place best = {0};
    descend(planner, descent, counts_rows, &best);
    if (!best.descent.slot)
        return plan;
    struct aggregate_plan partials = {0};
    const struct expr **args = best.descent.args.items;
    LIST_EACH (call, &upper->aggregate.calls) {
        struct aggregate_call partial = {.variable =
                                             variable_new(planner->arena, call->variable->name, call->variable->type),
                                         .function = call->function,
                                         .args = {.items = args, .count = call->args.count}};
        args += call->args.count;
        LIST_PUSH(planner->arena, &partials.calls, partial);
        if (combine_partial(planner, combiner_of(call), &partial, call->variable, call, &results, &(struct error){0}))
            return plan;
    }
    insert_aggregation(planner, &best, &partials);
    upper->estimated_rows = plan->estimated_rows;
    return plan_extend(planner, plan_extend(planner, plan_refresh(planner, upper), results), averages);
}

/* Totals under conditions on the other tables' columns can go early too, once the conditions are applied afterwards. */
static struct plan *split_conditional_aggregation(const struct planner *planner, struct plan *plan) {
    struct plan *pivoted;
    if (plan_pivot(planner, plan, 1, &pivoted, &(struct error){0}) || pivoted == plan)
        return plan;
    struct plan **lower = &pivoted;
    for (; plan_input(*lower) != plan_input(plan); lower = &(*lower)->inputs.items[0])
        (*lower)->estimated_rows = plan->estimated_rows;
    struct plan *whole = estimate_rows(*lower);
    *lower = split_aggregation(planner, whole);
    return *lower == whole ? plan : pivoted;
}

/* Copies of a row on the side that is only tested for a match make no difference. */
static void drop_tested_copies(const struct planner *planner, struct plan *join) {
    size_t side = plan_passes_on(join, 0);
    bool has_volatile = false;
    plan_visit_exprs(join, find_volatile, &has_volatile);
    struct descent descent = {.slot = &join->inputs.items[side], .is_below_join = side == 1};
    struct best_place best = {0};
    plan_collect_reads(planner, join, &descent.reads);
    descend(planner, descent, false, &best);
    if (best.descent.slot && !has_volatile)
        insert_aggregation(planner, &best, &(struct aggregate_plan){0});
}

static struct plan *aggregate_below(void *context, struct plan *plan) {
    const struct planner *planner = context;
    if (plan->kind == PLAN_JOIN && !(plan_passes_on(plan, 0) && plan_passes_on(plan, 1)) &&
        !join_keep_tested_extremes(planner, plan))
        drop_tested_copies(planner, plan);
    rewrite_inputs(planner, plan, aggregate_below, context);
    if (plan->kind != PLAN_AGGREGATE)
        return plan;
    struct plan *split = split_aggregation(planner, plan);
    return split != plan ? split : split_conditional_aggregation(planner, plan);
}

void aggregate_early(const struct planner *planner, struct plan_list roots) {
    rewrite_all(planner, roots, aggregate_below, (void *)planner);
}
