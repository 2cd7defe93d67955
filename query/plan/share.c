/* Decides which common table expressions, views and other subplans with several readers are run only once. */
#include "codec/base/map.h"
#include "query/plan/passes_internal.h"

/* Keeps a chain of subplans that each read the last one twice from doubling at every step. */
enum { REPEATED_NODES_MAX = 64 };

struct sharing {
    const struct planner *planner;
    struct map readers; /* from a shared input to its struct readers */
};

struct readers {
    size_t count;
    bool any_untested; /* some reader is not on the side of a join that is only tested for a match */
};

static void count_readers(struct sharing *sharing, const struct plan *plan, bool is_tested) {
    if (plan->kind == PLAN_SHARED) {
        void **slot = map_put(&sharing->readers, ADDRESS_KEY(plan_input(plan)));
        struct readers *readers = *slot = *slot ? *slot : ARENA_NEW(sharing->planner->arena, struct readers);
        readers->any_untested |= !is_tested;
        if (++readers->count > 1)
            return;
    }
    for (size_t i = 0; i < plan->inputs.count; i++)
        count_readers(sharing, plan->inputs.items[i],
                      is_tested || (plan->kind == PLAN_JOIN && !plan_passes_on(plan, i)));
}

/* Reading files again costs less than keeping their rows, and lets each reader skip what it does not need. */
static bool only_streams(const struct plan *plan, size_t *nodes) {
    if (plan->kind == PLAN_SHARED)
        return true;
    LIST_EACH (input, &plan->inputs)
        if (!only_streams(*input, nodes))
            return false;
    return ++*nodes <= REPEATED_NODES_MAX &&
           (plan->kind == PLAN_SCAN || plan->kind == PLAN_VALUES || plan->kind == PLAN_FILTER ||
            plan->kind == PLAN_PROJECT || plan->kind == PLAN_UNION_ALL || plan->kind == PLAN_GENERATE);
}

/* A copy of such a join that is tested for a match need only make the rows with the keys that are looked for. */
static bool is_plain_join(const struct plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_FILTER)
        plan = plan_input(plan);
    size_t nodes = 0;
    return plan->kind == PLAN_JOIN && only_streams(plan->inputs.items[0], &nodes) &&
           only_streams(plan->inputs.items[1], &nodes);
}

static struct plan *inline_below(void *context, struct plan *plan) {
    struct sharing *sharing = context;
    if (plan->kind != PLAN_SHARED)
        return rewrite_inputs(sharing->planner, plan, inline_below, context);
    struct plan *input = plan_input(plan);
    const struct readers *found = map_get(&sharing->readers, ADDRESS_KEY(input));
    size_t readers = found->count, nodes = 0;
    /* In a long chain, copying each link with all those below it would take quadratic time. */
    if (readers == 1 && input->size > REPEATED_NODES_MAX)
        return plan_project(sharing->planner, input,
                            assignments_pairing(sharing->planner, &plan->outputs, &input->outputs));
    bool is_cheap = only_streams(input, &nodes) || (readers == 2 && !found->any_untested && is_plain_join(input));
    if (readers == 1 || (is_cheap && !plan_is_volatile(input)))
        return plan_clone(sharing->planner, input, &plan->outputs);
    return plan;
}

void inline_shared(const struct planner *planner, struct plan_list roots) {
    struct sharing sharing = {.planner = planner};
    LIST_EACH (root, &roots)
        count_readers(&sharing, *root, false);
    rewrite_all(planner, roots, inline_below, &sharing);
    map_free(&sharing.readers);
}
