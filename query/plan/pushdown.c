/* Moves filters towards the scans. It works down from the roots, carrying the conditions that each node's rows must
 * meet. */
#include "codec/base/map.h"
#include "query/plan/infer.h"
#include "query/plan/passes_internal.h"
#include "query/plan/predicate.h"

/* How many nodes a condition may gain from one PROJECT, so that a chain of them cannot double it again and again. */
enum { GROWTH_MAX = 500 };
/* How deep a condition may grow, so that in a chain of views each is rewritten only a few times. */
enum { GROWN_DEPTH_MAX = 16 };
/* Far above the scans, growing would only make it repeat the work of the views that it passes. */
enum { FAR_PLAN_DEPTH = 4 * GROWN_DEPTH_MAX, FAR_GROWN_DEPTH_MAX = 1 };

struct pushing {
    const struct planner *planner;
    struct map wanted; /* from a shared input to an expr_list: the condition of each of its readers */
};

static struct plan *push(struct pushing *pushing, struct plan *plan, struct expr_list conditions);

static struct plan *hold(const struct planner *planner, struct plan *plan, struct expr_list conditions) {
    return plan_filter(planner, plan_refresh(planner, plan), make_and(planner, conditions));
}

/* `below` goes on into the node's only input, and `above` stays over the node. */
static struct plan *divide(struct pushing *pushing, struct plan *plan, struct expr_list below, struct expr_list above) {
    plan->inputs.items[0] = push(pushing, plan_input(plan), below);
    return hold(pushing->planner, plan, above);
}

static struct plan *push_filter(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    const struct planner *planner = pushing->planner;
    struct expr_list own = {0}, below = {0}, above = {0};
    predicate_split(planner, plan->filter, &own);
    LIST_EACH (condition, &own)
        LIST_PUSH(planner->arena, expr_is_volatile(*condition) ? &above : &below, *condition);
    LIST_EACH (condition, &conditions)
        expr_list_add(planner, &below, *condition);
    return plan_filter(planner, push(pushing, plan_input(plan), below), make_and(planner, above));
}

static size_t expr_depth(const struct expr *expr) {
    size_t depth = 0;
    LIST_EACH (arg, &expr->args) {
        size_t below = expr_depth(*arg);
        depth = MAX(depth, below + 1);
    }
    return depth;
}

static bool grew_too_deep(const struct plan *plan, const struct expr *moved, const struct expr *condition) {
    size_t depth = expr_depth(moved);
    return depth > (plan->depth > FAR_PLAN_DEPTH ? FAR_GROWN_DEPTH_MAX : GROWN_DEPTH_MAX) &&
           depth > expr_depth(condition);
}

/* For a PROJECT, or the keys of an AGGREGATE. */
static struct plan *push_assignments(struct pushing *pushing, struct plan *plan,
                                     const struct assignment_list *assignments, struct expr_list conditions) {
    const struct planner *planner = pushing->planner;
    struct expr_list below = {0}, above = {0};
    LIST_EACH (condition, &conditions) {
        const struct expr *moved = expr_substitute(planner, *condition, assignments);
        size_t limit = expr_size(*condition, SIZE_MAX) + GROWTH_MAX;
        if ((assignments->count > 0 || plan->kind == PLAN_PROJECT) && expr_size(moved, limit) <= limit &&
            !grew_too_deep(plan, moved, *condition) && !expr_is_volatile(moved) &&
            expr_reads_only(moved, &plan_input(plan)->outputs))
            predicate_split(planner, moved, &below);
        else
            LIST_PUSH(planner->arena, &above, *condition);
    }
    /* An OR that also reads aggregates may still say something of the keys alone. */
    struct variable_list keys = {0};
    LIST_EACH (key, assignments)
        if (plan->kind == PLAN_AGGREGATE && key->expr->kind == EXPR_VARIABLE)
            LIST_PUSH(planner->arena, &keys, key->variable);
    LIST_EACH (condition, &above)
        if (keys.count > 0 && (*condition)->kind == EXPR_OR)
            predicate_split(
                planner, expr_substitute(planner, predicate_implied(planner, *condition, &keys), assignments), &below);
    return divide(pushing, plan, below, above);
}

/* Conditions that read only these variables go below the node. */
static struct plan *push_reading(struct pushing *pushing, struct plan *plan, struct variable_list variables,
                                 struct expr_list conditions) {
    struct expr_list below = {0}, above = {0};
    LIST_EACH (condition, &conditions)
        LIST_PUSH(pushing->planner->arena, expr_reads_only(*condition, &variables) ? &below : &above, *condition);
    return divide(pushing, plan, below, above);
}

static struct plan *push_window(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    struct window_plan *window = &plan->window;
    const struct window_call *call = &window->calls.items[0];
    if (window->calls.count == 1 && call->function->kind == FUNCTION_WINDOW &&
        call->function->window <= WINDOW_DENSE_RANK) {
        struct value low = NULL_VALUE, high = NULL_VALUE;
        LIST_EACH (condition, &conditions)
            predicate_narrow(*condition, call->variable, &low, &high);
        window->keep_first = MAX(high.integer, 0);
    }
    struct variable_list keys = {0};
    LIST_EACH (key, &window->partition_by)
        if ((*key)->kind == EXPR_VARIABLE)
            LIST_PUSH(pushing->planner->arena, &keys, (*key)->variable);
    return push_reading(pushing, plan, keys, conditions);
}

/* The conditions, in terms of an input whose outputs the node renames by position. */
static const struct expr *renamed_for(const struct planner *planner, const struct plan *plan, const struct plan *input,
                                      struct expr_list conditions) {
    if (conditions.count == 0)
        return make_boolean(planner, true);
    struct assignment_list renames = assignments_pairing(planner, &plan->outputs, &input->outputs);
    return expr_substitute(planner, make_and(planner, conditions), &renames);
}

static struct plan *push_union(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    LIST_EACH (input, &plan->inputs) {
        struct variable_list outputs = (*input)->outputs;
        struct expr_list below = {0};
        predicate_split(pushing->planner, renamed_for(pushing->planner, plan, *input, conditions), &below);
        *input = plan_pin(pushing->planner, push(pushing, *input, below), outputs);
    }
    return plan;
}

static struct plan *push_shared(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    const struct planner *planner = pushing->planner;
    void **wanted = map_put(&pushing->wanted, ADDRESS_KEY(plan_input(plan)));
    if (!*wanted)
        *wanted = ARENA_NEW(planner->arena, struct expr_list);
    expr_list_add(planner, *wanted, renamed_for(planner, plan, plan_input(plan), conditions));
    return hold(planner, plan, conditions);
}

static bool any_rejects_nulls(const struct planner *planner, const struct expr_list *conditions,
                              const struct variable_list *variables) {
    LIST_EACH (condition, conditions)
        if (predicate_rejects_nulls(planner, *condition, variables))
            return true;
    return false;
}

/* An outer join need not add the rows that the conditions would drop. Every RIGHT join becomes a LEFT one. */
static void narrow_outer_join(const struct planner *planner, struct plan *plan, const struct expr_list *conditions) {
    enum join_kind kind = plan->join.kind;
    if (kind != JOIN_LEFT && kind != JOIN_RIGHT && kind != JOIN_FULL)
        return;
    struct plan *left = plan->inputs.items[0], *right = plan->inputs.items[1];
    bool keeps_left = kind != JOIN_RIGHT && !any_rejects_nulls(planner, conditions, &right->outputs);
    bool keeps_right = kind != JOIN_LEFT && !any_rejects_nulls(planner, conditions, &left->outputs);
    plan->join.kind = keeps_left && keeps_right ? JOIN_FULL : keeps_left || keeps_right ? JOIN_LEFT : JOIN_INNER;
    if (keeps_right && !keeps_left) {
        plan->inputs.items[0] = right;
        plan->inputs.items[1] = left;
    }
}

/* If the condition only asks whether a left row has a match, makes the join SEMI or ANTI, and says what the columns
 * that it no longer gives are then known to hold. */
static bool make_semi_join(const struct planner *planner, struct plan *plan, const struct expr *condition,
                           struct assignment_list *known) {
    struct join_plan *join = &plan->join;
    const struct variable_list *right = &plan->inputs.items[1]->outputs;
    const struct expr *tested = condition->args.count == 1 ? condition->args.items[0] : condition;
    if (tested->kind != EXPR_VARIABLE)
        return false;
    if (join->kind == JOIN_MARK && tested->variable == join->mark &&
        (tested == condition || expr_is_call(condition, "not"))) {
        LIST_PUSH(planner->arena, known, {.variable = join->mark, .expr = make_boolean(planner, tested == condition)});
        join->kind = tested == condition ? JOIN_SEMI : JOIN_ANTI;
        join->mark = NULL;
        return true;
    }
    const struct variable *variable = tested->variable;
    if (join->kind != JOIN_LEFT || !expr_is_call(condition, "isnull") || !variable_list_has(right, variable) ||
        !join->residual ||
        !predicate_rejects_nulls(planner, join->residual, &(struct variable_list){.items = &variable, .count = 1}))
        return false;
    LIST_EACH (output, right)
        LIST_PUSH(planner->arena, known, {.variable = *output, .expr = make_null(planner, (*output)->type)});
    join->kind = JOIN_ANTI;
    return true;
}

/* Where the conditions at a join go. */
struct placement {
    const struct planner *planner;
    const struct plan *plan;
    struct expr_list below[2];
};

/* Sends each condition into a side that may take it, or else returns it among the rest. */
static struct expr_list place(struct placement *placement, struct expr_list conditions, bool left, bool right) {
    const struct planner *planner = placement->planner;
    const bool takes[] = {left, right};
    struct expr_list rest = {0};
    LIST_EACH (condition, &conditions) {
        bool placed = false;
        for (size_t side = 0; side < 2 && !placed; side++) {
            const struct variable_list *outputs = &placement->plan->inputs.items[side]->outputs;
            placed = takes[side] && expr_reads_only(*condition, outputs) && !expr_is_volatile(*condition);
            if (placed)
                expr_list_add(planner, &placement->below[side], *condition);
            else if (takes[side] && (*condition)->kind == EXPR_OR)
                predicate_split(planner, predicate_implied(planner, *condition, outputs), &placement->below[side]);
        }
        if (!placed)
            LIST_PUSH(planner->arena, &rest, *condition);
    }
    return rest;
}

/* Filters a side by what the equalities among `on` let it learn of the rows that it could match. */
static void infer_across(struct placement *placement, const struct expr_list *on, bool into_left) {
    const struct planner *planner = placement->planner;
    struct variable_list keys = {0};
    LIST_EACH (condition, on)
        if (equates_variables(*condition))
            expr_collect_variables(planner->arena, *condition, &keys);
    if (keys.count == 0)
        return;
    struct expr_list facts = *on;
    facts.capacity = 0;
    for (size_t side = 0; side < 2; side++) {
        LIST_EACH (condition, &placement->below[side])
            LIST_PUSH(planner->arena, &facts, *condition);
        facts_gather(planner, placement->plan->inputs.items[side], &facts);
    }
    LIST_EACH (key, &keys) {
        bool on_left = variable_list_has(&plan_input(placement->plan)->outputs, *key);
        if (into_left || !on_left)
            facts_infer(planner, &facts, *key, &placement->below[!on_left]);
    }
}

static struct plan *push_join(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    const struct planner *planner = pushing->planner;
    narrow_outer_join(planner, plan, &conditions);
    struct assignment_list known = {0};
    LIST_EACH (condition, &conditions)
        if (make_semi_join(planner, plan, *condition, &known))
            return push(pushing, plan_extend(planner, plan_refresh(planner, plan), known), conditions);

    enum join_kind kind = plan->join.kind;
    bool drops_left = kind == JOIN_INNER || kind == JOIN_SEMI;
    struct placement placement = {.planner = planner, .plan = plan};
    struct expr_list on = {0};
    predicate_split(planner, plan->join.residual, &on);
    on = place(&placement, on, drops_left, kind != JOIN_FULL);
    struct expr_list above = place(&placement, conditions, kind != JOIN_FULL, kind == JOIN_INNER);
    if (kind == JOIN_INNER) {
        LIST_EACH (condition, &above)
            expr_list_add(planner, &on, *condition);
        above.count = 0;
    }
    if (kind != JOIN_FULL)
        infer_across(&placement, &on, drops_left);

    /* An outer join below need not add rows that this join's condition can never match. */
    for (size_t side = !drops_left; side < 2 && kind != JOIN_FULL; side++)
        if (plan->inputs.items[side]->kind == PLAN_JOIN)
            narrow_outer_join(planner, plan->inputs.items[side], &on);
    for (size_t side = 0; side < 2; side++)
        plan->inputs.items[side] = push(pushing, plan->inputs.items[side], placement.below[side]);
    plan->join.residual = on.count ? make_and(planner, on) : NULL;
    return hold(planner, plan, above);
}

static struct plan *push(struct pushing *pushing, struct plan *plan, struct expr_list conditions) {
    const struct planner *planner = pushing->planner;
    LIST_EACH (condition, &conditions)
        if ((*condition)->kind == EXPR_CONSTANT && !expr_is_true(*condition))
            return plan_empty(planner, plan->outputs);
    switch (plan->kind) {
    case PLAN_SCAN:
        LIST_EACH (condition, &conditions)
            expr_list_add(planner, &plan->scan.filters, *condition);
        return plan;
    case PLAN_VALUES:
        return hold(planner, plan, conditions);
    case PLAN_FILTER:
        return push_filter(pushing, plan, conditions);
    case PLAN_PROJECT:
        return push_assignments(pushing, plan, &plan->project, conditions);
    case PLAN_AGGREGATE:
        return push_assignments(pushing, plan, &plan->aggregate.keys, conditions);
    case PLAN_JOIN:
        return push_join(pushing, plan, conditions);
    case PLAN_WINDOW:
        return push_window(pushing, plan, conditions);
    case PLAN_SORT:
    case PLAN_GENERATE:
        return push_reading(pushing, plan, plan_input(plan)->outputs, conditions);
    case PLAN_UNION_ALL:
        return push_union(pushing, plan, conditions);
    case PLAN_SHARED:
        return push_shared(pushing, plan, conditions);
    default:
        if (plan->kind == PLAN_LIMIT && plan->limit.count == 0)
            return plan_empty(planner, plan->outputs);
        return divide(pushing, plan, (struct expr_list){0}, conditions);
    }
}

struct start {
    struct pushing *pushing;
    struct expr_list conditions;
};

static struct plan *start_pushing(void *context, struct plan *plan) {
    const struct start *start = context;
    return push(start->pushing, plan, start->conditions);
}

void push_filters(const struct planner *planner, struct plan_list roots) {
    struct pushing pushing = {.planner = planner};
    struct plan_list shared = plan_shared_inputs(planner->arena, roots);
    LIST_EACH (root, &roots)
        rewrite_in_place(planner, *root, start_pushing, &(struct start){.pushing = &pushing});
    /* A shared input need only give the rows that one of its readers wants. */
    for (size_t i = shared.count; i-- > 0;) {
        const struct expr_list *wanted = map_get(&pushing.wanted, ADDRESS_KEY(shared.items[i]));
        const struct expr *any = wanted ? make_or(planner, *wanted) : NULL;
        struct start start = {.pushing = &pushing};
        if (any && expr_size(any, GROWTH_MAX) <= GROWTH_MAX)
            predicate_split(planner, any, &start.conditions);
        rewrite_in_place(planner, shared.items[i], start_pushing, &start);
    }
    map_free(&pushing.wanted);
}
