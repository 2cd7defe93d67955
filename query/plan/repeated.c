/* Common subexpressions, such as split(line, ' ') under several subscripts. */
#include "codec/base/map.h"
#include "query/plan/estimate.h"
#include "query/plan/passes.h"

static const double COST_WORTH_SHARING = 2;

struct sighting {
    const struct expr *expr;
    size_t count;
    bool on_every_row; /* so that computing it early adds neither work nor errors */
};

struct census {
    const struct planner *planner;
    struct map sightings; /* by hash */
    struct assignment_list hoisted;
};

static uint64_t expr_hash(const struct expr *expr) {
    uint64_t hash = expr->kind == EXPR_CONSTANT   ? value_hash(expr->type, &expr->constant)
                    : expr->kind == EXPR_VARIABLE ? (uintptr_t)expr->variable
                    : expr->kind == EXPR_CALL     ? (uintptr_t)expr->function->kernel
                                                  : expr->kind;
    LIST_EACH (arg, &expr->args)
        hash = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15 + expr_hash(*arg);
    return hash + expr->type->kind;
}

/* NULL for what cannot be shared. */
static struct sighting *sighting_of(struct census *census, const struct expr *expr) {
    if (expr->args.count == 0)
        return NULL;
    uint64_t hash = expr_hash(expr);
    void **slot = map_put(&census->sightings, (struct slice){(const char *)&hash, sizeof hash});
    if (!*slot)
        *slot = arena_copy(census->planner->arena, &(struct sighting){expr}, sizeof(struct sighting));
    return expr_equal(((struct sighting *)*slot)->expr, expr) ? *slot : NULL;
}

static void count(struct census *census, const struct expr *expr, bool on_every_row) {
    struct sighting *sighting = sighting_of(census, expr);
    if (sighting) {
        sighting->count++;
        if (sighting->on_every_row)
            return;
        sighting->on_every_row = on_every_row;
    }
    bool is_lazy = expr->kind != EXPR_CALL && expr->kind != EXPR_CAST;
    for (size_t i = 0; i < expr->args.count; i++)
        count(census, expr->args.items[i], on_every_row && (i == 0 || !is_lazy));
}

static const struct expr *hoist(void *context, const struct expr *expr) {
    struct census *census = context;
    const struct sighting *sighting = sighting_of(census, expr);
    if (!sighting || sighting->count < 2 || !sighting->on_every_row || estimate_cost(expr) < COST_WORTH_SHARING ||
        expr_is_volatile(expr))
        return NULL;
    const char *name = arena_printf(census->planner->arena, "_common%zu", census->hoisted.count);
    return make_variable(census->planner, assignments_intern(census->planner, &census->hoisted, expr, name));
}

static void count_root(void *census, const struct expr **expr) {
    count(census, *expr, true);
}

static void hoist_from_root(void *census, const struct expr **expr) {
    *expr = expr_replace(((struct census *)census)->planner, *expr, hoist, census);
}

void hoist_repeated(const struct planner *planner, struct plan *plan) {
    struct census census = {planner};
    plan_visit_exprs(plan, count_root, &census);
    plan_visit_exprs(plan, hoist_from_root, &census);
    map_free(&census.sightings);
    if (census.hoisted.count == 0)
        return;
    plan->inputs.items[0] = plan_extend(planner, plan_input(plan), census.hoisted);
    hoist_repeated(planner, plan_input(plan));
}
