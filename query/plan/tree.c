/* Makes plan nodes, and walks and copies trees of them. */
#include "query/plan/tree.h"

#include "codec/base/map.h"

struct plan *plan_new(const struct planner *planner, enum plan_kind kind, struct plan *first, struct plan *second) {
    struct plan *plan = ARENA_NEW(planner->arena, struct plan);
    plan->kind = kind;
    if (first)
        LIST_PUSH(planner->arena, &plan->inputs, first);
    if (second)
        LIST_PUSH(planner->arena, &plan->inputs, second);
    return plan;
}

bool plan_passes_on(const struct plan *plan, size_t input) {
    if (plan->kind != PLAN_JOIN)
        return plan->kind == PLAN_FILTER || plan->kind == PLAN_WINDOW || plan->kind == PLAN_SORT ||
               plan->kind == PLAN_LIMIT || plan->kind == PLAN_GENERATE;
    enum join_kind kind = plan->join.kind;
    if (input == 0)
        return kind != JOIN_RIGHT_SEMI && kind != JOIN_RIGHT_ANTI;
    return kind != JOIN_SEMI && kind != JOIN_ANTI && kind != JOIN_MARK;
}

bool plan_is_one_row(const struct plan *plan) {
    while (plan->kind == PLAN_PROJECT || plan->kind == PLAN_SHARED)
        plan = plan_input(plan);
    return (plan->kind == PLAN_AGGREGATE && plan->aggregate.keys.count == 0) ||
           (plan->kind == PLAN_VALUES && plan->values.rows.count == 1);
}

/* Either visitor may be NULL. */
struct walk {
    expr_visitor *expr;
    void (*made)(void *context, const struct variable **variable);
    void *context;
    struct arena *copy_into; /* if not NULL, each list is replaced by a copy before its items are visited */
};

static void *list_items(const struct walk *walk, void *items, size_t bytes) {
    return walk->copy_into && bytes ? arena_copy(walk->copy_into, items, bytes) : items;
}

#define WALK_EACH(item, list)                                                                                          \
    (list)->items = list_items(walk, (list)->items, (list)->count * sizeof *(list)->items);                            \
    (list)->capacity = (list)->count;                                                                                  \
    LIST_EACH (item, list)

static void walk_expr(const struct walk *walk, const struct expr **expr) {
    if (walk->expr && *expr)
        walk->expr(walk->context, expr);
}

static void walk_made(const struct walk *walk, const struct variable **variable) {
    if (walk->made && *variable)
        walk->made(walk->context, variable);
}

static void walk_exprs(const struct walk *walk, struct expr_list *exprs) {
    WALK_EACH (expr, exprs)
        walk_expr(walk, expr);
}

static void walk_variables(const struct walk *walk, struct variable_list *variables) {
    WALK_EACH (variable, variables)
        walk_made(walk, variable);
}

static void walk_sort_keys(const struct walk *walk, struct sort_key_list *keys) {
    WALK_EACH (key, keys)
        walk_expr(walk, &key->expr);
}

static void walk_assignments(const struct walk *walk, struct assignment_list *assignments) {
    WALK_EACH (assignment, assignments) {
        walk_expr(walk, &assignment->expr);
        walk_made(walk, &assignment->variable);
    }
}

static void walk_scan(const struct walk *walk, struct scan_plan *scan) {
    WALK_EACH (column, &scan->columns)
        walk_made(walk, &column->variable);
    walk_exprs(walk, &scan->filters);
}

static void walk_rows(const struct walk *walk, struct rows_plan *rows) {
    WALK_EACH (row, &rows->rows)
        walk_exprs(walk, row);
    walk_variables(walk, &rows->variables);
}

static void walk_join(const struct walk *walk, struct join_plan *join) {
    WALK_EACH (key, &join->keys) {
        walk_expr(walk, &key->left);
        walk_expr(walk, &key->right);
    }
    walk_expr(walk, &join->residual);
    walk_made(walk, &join->mark);
}

static void walk_aggregate(const struct walk *walk, struct aggregate_plan *aggregate) {
    walk_assignments(walk, &aggregate->keys);
    WALK_EACH (call, &aggregate->calls) {
        walk_exprs(walk, &call->args);
        walk_expr(walk, &call->filter);
        walk_made(walk, &call->variable);
    }
}

static void walk_window(const struct walk *walk, struct window_plan *window) {
    walk_exprs(walk, &window->partition_by);
    walk_sort_keys(walk, &window->order_by);
    WALK_EACH (call, &window->calls) {
        walk_exprs(walk, &call->args);
        walk_expr(walk, &call->start.limit);
        walk_expr(walk, &call->end.limit);
        walk_made(walk, &call->variable);
    }
}

static void walk_node(const struct walk *walk, struct plan *plan) {
    switch (plan->kind) {
    case PLAN_SCAN:
        walk_scan(walk, &plan->scan);
        break;
    case PLAN_VALUES:
    case PLAN_EXPAND:
        walk_rows(walk, &plan->values);
        break;
    case PLAN_FILTER:
        walk_expr(walk, &plan->filter);
        break;
    case PLAN_PROJECT:
        walk_assignments(walk, &plan->project);
        break;
    case PLAN_JOIN:
        walk_join(walk, &plan->join);
        break;
    case PLAN_AGGREGATE:
        walk_aggregate(walk, &plan->aggregate);
        break;
    case PLAN_WINDOW:
        walk_window(walk, &plan->window);
        break;
    case PLAN_SORT:
        walk_sort_keys(walk, &plan->sort.keys);
        break;
    case PLAN_GENERATE:
        walk_exprs(walk, &plan->generate.args);
        walk_variables(walk, &plan->generate.variables);
        break;
    case PLAN_SCRIPT:
        walk_exprs(walk, &plan->script.args);
        walk_variables(walk, &plan->script.variables);
        break;
    case PLAN_UNION_ALL:
    case PLAN_SHARED:
        walk_variables(walk, &plan->outputs);
        break;
    case PLAN_LIMIT:
        break;
    }
}

void plan_visit_exprs(struct plan *plan, expr_visitor *visit, void *context) {
    walk_node(&(struct walk){.expr = visit, .context = context}, plan);
}

struct collection {
    struct arena *arena;
    struct variable_list *variables;
};

static void collect_made(void *context, const struct variable **variable) {
    struct collection *collection = context;
    LIST_PUSH(collection->arena, collection->variables, *variable);
}

static void collect_read(void *context, const struct expr **expr) {
    struct collection *collection = context;
    expr_collect_variables(collection->arena, *expr, collection->variables);
}

struct plan *plan_refresh(const struct planner *planner, struct plan *plan) {
    struct variable_list outputs = {0};
    plan->depth = plan->size = 1;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        const struct plan *input = plan->inputs.items[i];
        plan->depth = MAX(plan->depth, input->depth + 1);
        plan->size += plan->kind == PLAN_SHARED ? 0 : input->size;
        for (size_t j = 0; j < input->outputs.count && plan_passes_on(plan, i); j++)
            LIST_PUSH(planner->arena, &outputs, input->outputs.items[j]);
    }
    walk_node(&(struct walk){.made = collect_made,
                             .context = &(struct collection){.arena = planner->arena, .variables = &outputs}},
              plan);
    plan->outputs = outputs;
    return plan;
}

struct plan *plan_pin(const struct planner *planner, struct plan *plan, struct variable_list outputs) {
    if (outputs.count == plan->outputs.count &&
        (outputs.count == 0 || memcmp(outputs.items, plan->outputs.items, outputs.count * sizeof *outputs.items) == 0))
        return plan;
    if (plan->kind == PLAN_UNION_ALL || plan->kind == PLAN_SHARED)
        return plan_project(planner, plan, assignments_pairing(planner, &outputs, &outputs));
    plan->outputs = outputs;
    return plan;
}

struct plan *plan_empty(const struct planner *planner, struct variable_list variables) {
    struct plan *plan = plan_new(planner, PLAN_VALUES, NULL, NULL);
    plan->values.variables = variables;
    return plan_refresh(planner, plan);
}

struct plan *plan_one_row(const struct planner *planner) {
    struct plan *plan = plan_empty(planner, (struct variable_list){0});
    LIST_PUSH(planner->arena, &plan->values.rows, {0});
    return plan;
}

struct plan *plan_limit(const struct planner *planner, struct plan *input, uint64_t offset, uint64_t count) {
    struct plan *plan = plan_new(planner, PLAN_LIMIT, input, NULL);
    plan->limit = (struct limit_plan){.offset = offset, .count = count};
    return plan_refresh(planner, plan);
}

struct plan *plan_filter(const struct planner *planner, struct plan *input, const struct expr *predicate) {
    if (expr_is_true(predicate))
        return input;
    struct plan *plan = plan_new(planner, PLAN_FILTER, input, NULL);
    plan->filter = predicate;
    return plan_refresh(planner, plan);
}

struct plan *plan_project(const struct planner *planner, struct plan *input, struct assignment_list assignments) {
    struct plan *plan = plan_new(planner, PLAN_PROJECT, input, NULL);
    plan->project = assignments;
    plan->estimated_rows = input->estimated_rows;
    return plan_refresh(planner, plan);
}

struct plan *plan_extend(const struct planner *planner, struct plan *input, struct assignment_list assignments) {
    if (assignments.count == 0)
        return input;
    struct assignment_list all = assignments_pairing(planner, &input->outputs, &input->outputs);
    LIST_EACH (assignment, &assignments)
        LIST_PUSH(planner->arena, &all, *assignment);
    return plan_project(planner, input, all);
}

struct plan *plan_select(const struct planner *planner, struct plan *input, struct expr_list exprs) {
    struct assignment_list assignments = {0};
    LIST_EACH (expr, &exprs) {
        const struct variable *variable = (*expr)->kind == EXPR_VARIABLE ? (*expr)->variable : NULL;
        if (!variable || assignments_find(&assignments, variable) || !variable_list_has(&input->outputs, variable))
            variable =
                variable_new(planner->arena, arena_printf(planner->arena, "_col%zu", assignments.count), (*expr)->type);
        LIST_PUSH(planner->arena, &assignments, {.variable = variable, .expr = *expr});
    }
    return plan_project(planner, input, assignments);
}

struct plan *plan_join(const struct planner *planner, enum join_kind kind, struct plan *left, struct plan *right,
                       const struct expr *condition) {
    struct plan *plan = plan_new(planner, PLAN_JOIN, left, right);
    plan->join.kind = kind;
    plan->join.residual = condition && !expr_is_true(condition) ? condition : NULL;
    return plan_refresh(planner, plan);
}

struct plan *plan_distinct(const struct planner *planner, struct plan *input, struct expr_list keys) {
    struct plan *plan = plan_new(planner, PLAN_AGGREGATE, input, NULL);
    LIST_EACH (key, &keys)
        assignments_intern(planner, &plan->aggregate.keys, *key, "_key");
    return plan_refresh(planner, plan);
}

static const struct bound_function *known_function(const struct planner *planner, const char *name,
                                                   struct expr_list *args) {
    const struct bound_function *function;
    struct error err;
    int rc = resolve_function(planner, name, args, &function, &err);
    assert(rc == 0);
    return function;
}

const struct variable *plan_add_aggregate(const struct planner *planner, struct plan *aggregate, const char *name,
                                          struct expr_list args, const struct expr *filter) {
    const struct bound_function *function = known_function(planner, name, &args);
    const struct variable *variable = variable_new(planner->arena, name, function->type);
    LIST_PUSH(planner->arena, &aggregate->aggregate.calls,
              {.variable = variable, .function = function, .args = args, .filter = filter});
    LIST_PUSH(planner->arena, &aggregate->outputs, variable);
    return variable;
}

struct plan *plan_number_rows(const struct planner *planner, struct plan *input, struct expr_list partition_by,
                              struct sort_key_list order_by) {
    struct plan *plan = plan_new(planner, PLAN_WINDOW, input, NULL);
    struct window_call call = {.function = known_function(planner, "row_number", &(struct expr_list){0})};
    call.variable = variable_new(planner->arena, "row_number", call.function->type);
    plan->window = (struct window_plan){.partition_by = partition_by, .order_by = order_by};
    LIST_PUSH(planner->arena, &plan->window.calls, call);
    return plan_refresh(planner, plan);
}

static struct plan *rename_by_position(const struct planner *planner, enum plan_kind kind, struct plan_list inputs) {
    struct plan *plan = plan_new(planner, kind, NULL, NULL);
    LIST_EACH (input, &inputs)
        LIST_PUSH(planner->arena, &plan->inputs, *input);
    LIST_EACH (output, &plan_input(plan)->outputs)
        LIST_PUSH(planner->arena, &plan->outputs, variable_new(planner->arena, (*output)->name, (*output)->type));
    return plan_refresh(planner, plan);
}

struct plan *plan_union(const struct planner *planner, struct plan_list inputs) {
    return rename_by_position(planner, PLAN_UNION_ALL, inputs);
}

struct plan *plan_share(const struct planner *planner, struct plan *input) {
    return rename_by_position(planner, PLAN_SHARED, (struct plan_list){.items = &input, .count = 1});
}

struct expr_search {
    bool (*test)(const struct expr *, const void *);
    const void *context;
    bool found;
};

static void test_expr(void *context, const struct expr **expr) {
    struct expr_search *search = context;
    search->found = search->found || search->test(*expr, search->context);
}

bool plan_any_expr(struct plan *plan, bool (*test)(const struct expr *, const void *), const void *context) {
    struct expr_search search = {.test = test, .context = context};
    plan_visit_exprs(plan, test_expr, &search);
    for (size_t i = 0; i < plan->inputs.count && !search.found && plan->kind != PLAN_SHARED; i++)
        search.found = plan_any_expr(plan->inputs.items[i], test, context);
    return search.found;
}

void plan_collect_reads(const struct planner *planner, struct plan *plan, struct variable_list *reads) {
    plan_visit_exprs(plan, collect_read, &(struct collection){.arena = planner->arena, .variables = reads});
}

void plan_collect_free(const struct planner *planner, struct plan *plan, struct variable_list *free_variables) {
    if (plan->kind == PLAN_SHARED || plan->kind == PLAN_SCAN)
        return;
    struct variable_list reads = {0};
    plan_collect_reads(planner, plan, &reads);
    LIST_EACH (read, &reads) {
        bool supplied = false;
        LIST_EACH (input, &plan->inputs)
            supplied = supplied || variable_list_has(&(*input)->outputs, *read);
        if (!supplied)
            variable_list_add(planner->arena, free_variables, *read);
    }
    LIST_EACH (input, &plan->inputs)
        plan_collect_free(planner, *input, free_variables);
}

struct substitution {
    const struct planner *planner;
    const struct assignment_list *assignments;
};

static void substitute_expr(void *context, const struct expr **expr) {
    const struct substitution *substitution = context;
    *expr = expr_substitute(substitution->planner, *expr, substitution->assignments);
}

void plan_substitute(const struct planner *planner, struct plan *plan, const struct assignment_list *assignments) {
    plan_visit_exprs(plan, substitute_expr, &(struct substitution){.planner = planner, .assignments = assignments});
}

struct cloning {
    const struct planner *planner;
    struct map renamed;
};

static void rename_made(void *context, const struct variable **variable) {
    struct cloning *cloning = context;
    void **renamed = map_put(&cloning->renamed, ADDRESS_KEY(*variable));
    if (!*renamed)
        *renamed = (void *)variable_new(cloning->planner->arena, (*variable)->name, (*variable)->type);
    *variable = *renamed;
}

static const struct expr *find_renamed(void *context, const struct expr *expr) {
    struct cloning *cloning = context;
    const struct variable *renamed =
        expr->kind == EXPR_VARIABLE ? map_get(&cloning->renamed, ADDRESS_KEY(expr->variable)) : NULL;
    return renamed ? make_variable(cloning->planner, renamed) : NULL;
}

static void rename_reads(void *context, const struct expr **expr) {
    *expr = expr_replace(((struct cloning *)context)->planner, *expr, find_renamed, context);
}

static struct plan *clone(struct cloning *cloning, const struct plan *plan) {
    const struct walk *walk = &(struct walk){
        .expr = rename_reads, .made = rename_made, .context = cloning, .copy_into = cloning->planner->arena};
    struct plan *copy = arena_copy(walk->copy_into, plan, sizeof *plan);
    WALK_EACH (input, &copy->inputs)
        *input = plan->kind == PLAN_SHARED ? *input : clone(cloning, *input);
    walk_node(walk, copy);
    copy->outputs = plan->outputs;
    walk_variables(walk, &copy->outputs);
    return copy;
}

static bool is_volatile(const struct expr *expr, const void *unused) {
    (void)unused;
    return expr_is_volatile(expr);
}

bool plan_is_volatile(struct plan *plan) {
    return plan_any_expr(plan, is_volatile, NULL);
}

struct plan *plan_clone(const struct planner *planner, const struct plan *plan, const struct variable_list *outputs) {
    struct cloning cloning = {.planner = planner};
    for (size_t i = 0; outputs && i < outputs->count; i++)
        *map_put(&cloning.renamed, ADDRESS_KEY(plan->outputs.items[i])) = (void *)outputs->items[i];
    struct plan *copy = clone(&cloning, plan);
    map_free(&cloning.renamed);
    return copy;
}

static void find_shared(struct arena *arena, struct plan *plan, struct map *seen, struct plan_list *found) {
    if (plan->kind == PLAN_SHARED && map_get(seen, ADDRESS_KEY(plan_input(plan))))
        return;
    LIST_EACH (input, &plan->inputs)
        find_shared(arena, *input, seen, found);
    if (plan->kind == PLAN_SHARED) {
        *map_put(seen, ADDRESS_KEY(plan_input(plan))) = plan;
        LIST_PUSH(arena, found, plan_input(plan));
    }
}

struct plan_list plan_shared_inputs(struct arena *arena, struct plan_list roots) {
    struct plan_list found = {0};
    struct map seen = {0};
    LIST_EACH (root, &roots)
        find_shared(arena, *root, &seen, &found);
    map_free(&seen);
    return found;
}
