/* Plans DISTINCT aggregates and grouping sets as plain aggregations. */
#include "query/plan/grouping.h"
#include "query/plan/pivot.h"

enum { LEAST_PIVOTED_CALLS = 12 };

/* Such as 0 for count(), or an empty array. */
static const struct expr *result_of_no_rows(const struct planner *planner, const struct bound_function *function) {
    struct arena *arena = planner->arena;
    struct vector result = vector_new(arena, function->type);
    char *state = arena_alloc(arena, function->aggregate->state_size + 1);
    void *thread_state = NULL;
    struct error err;
    struct call call = {.function = function,
                        .rows = 1,
                        .result = &result,
                        .arena = arena,
                        .thread_arena = arena,
                        .state = &thread_state,
                        .err = &err};
    int rc = function->aggregate->finish(&call, &state, 0);
    return expr_constant(arena, function->type, rc ? NULL_VALUE : vector_get(&result, 0));
}

static const struct expr *either(const struct planner *planner, const struct expr *first, const struct expr *second) {
    return make_node(planner, (struct expr){.kind = EXPR_COALESCE, .type = first->type, .args = EXPRS(first, second)});
}

void defer_empty_result(const struct planner *planner, struct aggregate_call *call, struct assignment_list *results) {
    const struct expr *empty = result_of_no_rows(planner, call->function);
    if (expr_is_null(empty))
        return;
    const struct variable *result = call->variable;
    call->variable = variable_new(planner->arena, result->name, result->type);
    LIST_PUSH(planner->arena, results,
              {.variable = result, .expr = either(planner, make_variable(planner, call->variable), empty)});
}

/* An EXPAND of `count` rows, with no columns yet. */
static struct plan *start_expand(const struct planner *planner, struct plan *input, size_t count) {
    struct plan *expand = plan_new(planner, PLAN_EXPAND, input, NULL);
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(planner->arena, &expand->expand.rows, {0});
    return expand;
}

/* Adds a column that is the expression in one row and NULL in the others, or in every row if that is SIZE_MAX. */
static const struct expr *expand_column(const struct planner *planner, struct plan *expand, const struct expr *expr,
                                        size_t only_row) {
    struct rows_plan *rows = &expand->expand;
    const struct variable *variable =
        variable_new(planner->arena, expr->kind == EXPR_VARIABLE ? expr->variable->name : "_value", expr->type);
    LIST_PUSH(planner->arena, &rows->variables, variable);
    const struct expr *null = make_null(planner, expr->type);
    for (size_t i = 0; i < rows->rows.count; i++)
        LIST_PUSH(planner->arena, &rows->rows.items[i], only_row == SIZE_MAX || only_row == i ? expr : null);
    return make_variable(planner, variable);
}

static struct expr_list expand_columns(const struct planner *planner, struct plan *expand, struct expr_list exprs,
                                       size_t only_row) {
    struct expr_list columns = {0};
    LIST_EACH (expr, &exprs)
        LIST_PUSH(planner->arena, &columns,
                  (*expr)->kind == EXPR_CONSTANT ? *expr : expand_column(planner, expand, *expr, only_row));
    return columns;
}

static void set_last_column(struct plan *expand, size_t row, const struct expr *expr) {
    expand->expand.rows.items[row].items[expand->expand.variables.count - 1] = expr;
}

/* Gives the calls and keys lists of their own, with the keys and arguments computed once, below an EXPAND. */
static struct plan *compute_inputs(const struct planner *planner, struct plan *input, struct grouping *grouping) {
    struct assignment_list computed = {0};
    struct grouping copy = {.sets = grouping->sets, .id = grouping->id};
    LIST_EACH (key, &grouping->keys) {
        const struct variable *variable = assignments_intern(planner, &computed, key->expr, key->variable->name);
        LIST_PUSH(planner->arena, &copy.keys, {.variable = key->variable, .expr = make_variable(planner, variable)});
    }
    LIST_EACH (entry, &grouping->calls) {
        struct grouping_call call = {.call = {.variable = entry->call.variable, .function = entry->call.function},
                                     .distinct = entry->distinct};
        LIST_EACH (arg, &entry->call.args)
            LIST_PUSH(planner->arena, &call.call.args,
                      (*arg)->kind == EXPR_CONSTANT
                          ? *arg
                          : make_variable(planner, assignments_intern(planner, &computed, *arg, "_value")));
        LIST_PUSH(planner->arena, &copy.calls, call);
    }
    *grouping = copy;
    return plan_project(planner, input, computed);
}

/* Repeats each row for each set, with NULL for the keys that the set leaves out, and makes the set's id a key. */
static struct plan *expand_sets(const struct planner *planner, struct plan *input, struct grouping *grouping) {
    struct plan *expand = start_expand(planner, compute_inputs(planner, input, grouping), grouping->sets.count);
    for (size_t i = 0; i < grouping->keys.count; i++) {
        struct assignment *key = &grouping->keys.items[i];
        key->expr = expand_column(planner, expand, key->expr, SIZE_MAX);
        for (size_t set = 0; set < grouping->sets.count; set++)
            if (grouping->sets.items[set] >> (grouping->keys.count - 1 - i) & 1)
                set_last_column(expand, set, make_null(planner, key->expr->type));
    }
    LIST_EACH (entry, &grouping->calls)
        entry->call.args = expand_columns(planner, expand, entry->call.args, SIZE_MAX);
    const struct expr *id = expand_column(planner, expand, make_variable(planner, grouping->id), SIZE_MAX);
    for (size_t set = 0; set < grouping->sets.count; set++)
        set_last_column(expand, set, make_integer(planner, TYPE_BIGINT, grouping->sets.items[set]));
    LIST_PUSH(planner->arena, &grouping->keys, {.variable = grouping->id, .expr = id});
    return plan_refresh(planner, expand);
}

const char *combiner_of(const struct aggregate_call *call) {
    static const char *const combiners[][2] = {{"count", "sum"}, {"sum", "sum"}, {"min", "min"}, {"max", "max"}};
    for (size_t i = 0; i < COUNT_OF(combiners); i++)
        if (strcmp(call->function->name, combiners[i][0]) == 0)
            return combiners[i][1];
    return NULL;
}

int combine_partial(const struct planner *planner, const char *name, const struct aggregate_call *partial,
                    const struct variable *result, struct aggregate_call *above, struct assignment_list *results,
                    struct error *err) {
    struct expr_list args = EXPRS(make_variable(planner, partial->variable));
    const struct bound_function *function;
    TRY(resolve_function(planner, name, &args, &function, err));
    *above = (struct aggregate_call){
        .variable = variable_new(planner->arena, result->name, function->type), .function = function, .args = args};
    enum cast_mode mode = type_is_integer(result->type) ? CAST_CHECKED : CAST_LENIENT;
    const struct expr *value = make_cast_as(planner, make_variable(planner, above->variable), result->type, mode);
    LIST_PUSH(planner->arena, results,
              {.variable = result, .expr = either(planner, value, result_of_no_rows(planner, partial->function))});
    return 0;
}

bool split_average(const struct planner *planner, const struct aggregate_call *call, struct aggregate_call parts[2],
                   struct assignment_list *results) {
    enum { EXACT_QUOTIENT_DIGITS = 12 }; /* a longer DECIMAL's quotient would be rounded twice */
    if (strcmp(call->function->name, "avg") != 0 || expr_is_volatile(call->args.items[0]))
        return false;
    const struct type *type = call->args.items[0]->type;
    if (type->kind == TYPE_BIGINT || type->kind == TYPE_FLOAT || type->precision > EXACT_QUOTIENT_DIGITS)
        return false;
    struct plan both = {0};
    const struct expr *sum =
        make_variable(planner, plan_add_aggregate(planner, &both, "sum", call->args, call->filter));
    const struct expr *count =
        make_variable(planner, plan_add_aggregate(planner, &both, "count", call->args, call->filter));
    memcpy(parts, both.aggregate.calls.items, 2 * sizeof *parts);
    LIST_PUSH(planner->arena, results,
              {.variable = call->variable,
               .expr = make_cast(planner, make_call(planner, "/", EXPRS(sum, count)), call->variable->type)});
    return true;
}

struct plan *plan_split_averages(const struct planner *planner, const struct plan *aggregate,
                                 struct assignment_list *averages) {
    struct plan *copy = plan_new(planner, PLAN_AGGREGATE, plan_input(aggregate), NULL);
    copy->aggregate.keys = aggregate->aggregate.keys;
    LIST_EACH (call, &aggregate->aggregate.calls) {
        struct aggregate_call parts[2] = {*call};
        for (size_t i = 0, count = 1 + split_average(planner, call, parts, averages); i < count; i++)
            LIST_PUSH(planner->arena, &copy->aggregate.calls, parts[i]);
    }
    return copy;
}

/* The lower aggregation groups by the keys and the distinct arguments, and the upper by the keys alone. With several
 * lists of arguments, or plain calls that cannot be combined, each row is first repeated and tagged: once for each
 * list, and once for the plain calls. Lists share columns, so that keys stay few however many lists there are. */
struct two_levels {
    const struct planner *planner;
    struct rows_plan lists;
    struct plan *expand; /* NULL if there is no need for one */
    struct plan *lower, *upper;
    const struct expr *tag, *grouped_tag;
    struct variable_list key_columns, block_columns; /* of `expand`, for arguments that are keys or are counted */
    struct assignment_list results;
};

static size_t list_position(const struct rows_plan *lists, const struct expr_list *args) {
    size_t position = 0;
    while (position < lists->rows.count && !expr_lists_equal(&lists->rows.items[position], args))
        position++;
    return position;
}

static const struct expr *group_below(struct two_levels *levels, const struct expr *expr) {
    return make_variable(levels->planner,
                         assignments_intern(levels->planner, &levels->lower->aggregate.keys, expr, "_key"));
}

static const struct expr *has_tag(const struct planner *planner, const struct expr *tag, size_t value) {
    return tag ? make_call(planner, "=", EXPRS(tag, make_integer(planner, TYPE_INT, (int64_t)value))) : NULL;
}

static int add_plain_call(struct two_levels *levels, struct aggregate_call call, struct error *err) {
    const struct planner *planner = levels->planner;
    const struct variable *result = call.variable;
    size_t row = levels->lists.rows.count;
    if (levels->expand)
        call.args = expand_columns(planner, levels->expand, call.args, row);
    call.filter = has_tag(planner, levels->tag, row);
    call.variable = variable_new(planner->arena, result->name, result->type);
    LIST_PUSH(planner->arena, &levels->lower->aggregate.calls, call);

    struct aggregate_call above;
    TRY(combine_partial(planner, levels->expand ? "max" : combiner_of(&call), &call, result, &above, &levels->results,
                        err));
    above.filter = has_tag(planner, levels->grouped_tag, row);
    LIST_PUSH(planner->arena, &levels->upper->aggregate.calls, above);
    return 0;
}

/* Puts the expression in that row of a column of its type which is still NULL there. */
static const struct expr *share_column(struct two_levels *levels, struct variable_list *columns,
                                       const struct expr *expr, size_t row) {
    struct rows_plan *rows = &levels->expand->expand;
    if (expr->kind == EXPR_CONSTANT)
        return expr;
    LIST_EACH (column, columns) {
        const struct expr **cell = &rows->rows.items[row].items[variable_list_find(&rows->variables, *column)];
        if (type_equal((*column)->type, expr->type) && expr_is_null(*cell)) {
            *cell = expr;
            return make_variable(levels->planner, *column);
        }
    }
    const struct expr *added = expand_column(levels->planner, levels->expand, expr, row);
    LIST_PUSH(levels->planner->arena, columns, added->variable);
    return added;
}

static bool takes_list(const struct grouping_call *entry, const struct expr_list *list) {
    return entry->distinct && expr_lists_equal(&entry->call.args, list);
}

static bool only_counts_integers(const struct grouping *grouping, const struct expr_list *list) {
    LIST_EACH (entry, &grouping->calls)
        if (takes_list(entry, list) && strcmp(entry->call.function->name, "count") != 0)
            return false;
    return list->count == 1 && type_is_integer(list->items[0]->type);
}

static struct aggregate_call count_in_block(struct two_levels *levels, const struct bound_function *count,
                                            struct expr_list args) {
    struct arena *arena = levels->planner->arena;
    struct aggregate_call below = {.function = function_count_in_block(arena, count), .args = args};
    LIST_EACH (call, &levels->lower->aggregate.calls)
        if (call->function->aggregate == below.function->aggregate && expr_lists_equal(&call->args, &args))
            return *call;
    below.variable = variable_new(arena, "_count", count->type);
    LIST_PUSH(arena, &levels->lower->aggregate.calls, below);
    return below;
}

/* Ids lie close together, so a group for each block of them makes far fewer groups than one for each id. */
static int count_by_blocks(struct two_levels *levels, const struct grouping *grouping, size_t list,
                           struct expr_list args, struct error *err) {
    const struct planner *planner = levels->planner;
    const struct expr *bits = make_integer(planner, TYPE_INT, DISTINCT_BLOCK_BITS);
    group_below(levels, make_call(planner, "shiftright", EXPRS(args.items[0], bits)));
    LIST_EACH (entry, &grouping->calls) {
        if (!takes_list(entry, &levels->lists.rows.items[list]))
            continue;
        struct aggregate_call above, below = count_in_block(levels, entry->call.function, args);
        TRY(combine_partial(planner, "sum", &below, entry->call.variable, &above, &levels->results, err));
        above.filter = has_tag(planner, levels->grouped_tag, list);
        LIST_PUSH(planner->arena, &levels->upper->aggregate.calls, above);
    }
    return 0;
}

static int add_distinct_calls(struct two_levels *levels, const struct grouping *grouping, size_t list,
                              struct error *err) {
    const struct planner *planner = levels->planner;
    bool by_blocks = only_counts_integers(grouping, &levels->lists.rows.items[list]);
    struct variable_list *columns = by_blocks ? &levels->block_columns : &levels->key_columns;
    struct expr_list args = {0}, grouped = {0};
    LIST_EACH (arg, &levels->lists.rows.items[list])
        LIST_PUSH(planner->arena, &args, levels->expand ? share_column(levels, columns, *arg, list) : *arg);
    if (by_blocks)
        return count_by_blocks(levels, grouping, list, args, err);
    LIST_EACH (arg, &args)
        LIST_PUSH(planner->arena, &grouped, group_below(levels, *arg));
    LIST_EACH (entry, &grouping->calls)
        if (takes_list(entry, &levels->lists.rows.items[list]))
            LIST_PUSH(planner->arena, &levels->upper->aggregate.calls,
                      {.variable = entry->call.variable,
                       .function = entry->call.function,
                       .args = grouped,
                       .filter = has_tag(planner, levels->grouped_tag, list)});
    return 0;
}

static int aggregate_twice(const struct planner *planner, struct plan *input, struct grouping grouping,
                           struct plan **out, struct error *err) {
    input = compute_inputs(planner, input, &grouping);
    struct two_levels levels = {.planner = planner};
    bool any_plain = false, combines = true;
    LIST_EACH (entry, &grouping.calls) {
        any_plain |= !entry->distinct;
        combines &= entry->distinct || combiner_of(&entry->call);
        if (entry->distinct && list_position(&levels.lists, &entry->call.args) == levels.lists.rows.count)
            LIST_PUSH(planner->arena, &levels.lists.rows, entry->call.args);
    }
    if (levels.lists.rows.count > 1 || !combines)
        input = levels.expand = start_expand(planner, input, levels.lists.rows.count + any_plain);
    levels.lower = plan_new(planner, PLAN_AGGREGATE, input, NULL);
    levels.upper = plan_new(planner, PLAN_AGGREGATE, levels.lower, NULL);
    LIST_EACH (key, &grouping.keys) {
        const struct expr *value = levels.expand ? expand_column(planner, input, key->expr, SIZE_MAX) : key->expr;
        LIST_PUSH(planner->arena, &levels.upper->aggregate.keys,
                  {.variable = key->variable, .expr = group_below(&levels, value)});
    }
    if (levels.expand) {
        levels.tag = expand_column(planner, input, make_null(planner, type_of(TYPE_INT)), SIZE_MAX);
        for (size_t row = 0; row < input->expand.rows.count; row++)
            set_last_column(input, row, make_integer(planner, TYPE_INT, (int64_t)row));
        levels.grouped_tag = group_below(&levels, levels.tag);
    }
    for (size_t list = 0; list < levels.lists.rows.count; list++)
        TRY(add_distinct_calls(&levels, &grouping, list, err));
    LIST_EACH (entry, &grouping.calls)
        if (!entry->distinct)
            TRY(add_plain_call(&levels, entry->call, err));
    plan_refresh(planner, input);
    plan_refresh(planner, levels.lower);
    *out = plan_extend(planner, plan_refresh(planner, levels.upper), levels.results);
    return 0;
}

static int aggregate(const struct planner *planner, struct plan *input, const struct grouping *grouping,
                     struct plan **out, struct error *err) {
    struct plan *plan = plan_new(planner, PLAN_AGGREGATE, input, NULL);
    plan->aggregate.keys = grouping->keys;
    LIST_EACH (entry, &grouping->calls) {
        if (entry->distinct)
            return aggregate_twice(planner, input, *grouping, out, err);
        LIST_PUSH(planner->arena, &plan->aggregate.calls, entry->call);
    }
    return plan_pivot(planner, plan_refresh(planner, plan), LEAST_PIVOTED_CALLS, out, err);
}

/* The set of no keys has its row even if there is no input, so the groups are joined to a row that stands for it. */
static int aggregate_with_total(const struct planner *planner, struct plan *input, struct grouping *grouping,
                                int64_t total, struct plan **out, struct error *err) {
    struct assignment_list results = {0};
    LIST_EACH (entry, &grouping->calls)
        defer_empty_result(planner, &entry->call, &results);
    const struct variable *id = variable_new(planner->arena, grouping->id->name, grouping->id->type);
    grouping->keys.items[grouping->keys.count - 1].variable = id;
    TRY(aggregate(planner, input, grouping, out, err));
    const struct expr *total_id = make_integer(planner, TYPE_BIGINT, total), *found_id = make_variable(planner, id);
    struct plan *row = plan_select(planner, plan_one_row(planner), EXPRS(total_id));
    const struct expr *is_total =
        make_call(planner, "=", EXPRS(found_id, make_variable(planner, plan_last_output(row))));
    LIST_PUSH(planner->arena, &results, {.variable = grouping->id, .expr = either(planner, found_id, total_id)});
    *out = plan_extend(planner, plan_join(planner, JOIN_FULL, *out, row, is_total), results);
    return 0;
}

static int aggregate_sets(const struct planner *planner, struct plan *input, struct grouping grouping,
                          struct plan **out, struct error *err) {
    size_t key_count = grouping.keys.count;
    input = expand_sets(planner, input, &grouping);
    LIST_EACH (set, &grouping.sets)
        if ((size_t)__builtin_popcountll(*set) == key_count)
            return aggregate_with_total(planner, input, &grouping, *set, out, err);
    return aggregate(planner, input, &grouping, out, err);
}

/* Groups by all the keys first, so that only those groups are repeated for each set. */
static int aggregate_sets_of_groups(const struct planner *planner, struct plan *input, const struct grouping *grouping,
                                    struct plan **out, struct error *err) {
    struct plan *finest = plan_new(planner, PLAN_AGGREGATE, input, NULL);
    struct grouping coarser = {.sets = grouping->sets, .id = grouping->id};
    struct assignment_list results = {0};
    LIST_EACH (key, &grouping->keys) {
        const struct variable *grouped = assignments_intern(planner, &finest->aggregate.keys, key->expr, "_key");
        LIST_PUSH(planner->arena, &coarser.keys, {.variable = key->variable, .expr = make_variable(planner, grouped)});
    }
    LIST_EACH (entry, &grouping->calls) {
        struct aggregate_call partial = entry->call, above;
        partial.variable = variable_new(planner->arena, partial.variable->name, partial.variable->type);
        LIST_PUSH(planner->arena, &finest->aggregate.calls, partial);
        TRY(combine_partial(planner, combiner_of(&partial), &partial, entry->call.variable, &above, &results, err));
        LIST_PUSH(planner->arena, &coarser.calls, {.call = above});
    }
    TRY(aggregate_sets(planner, plan_refresh(planner, finest), coarser, out, err));
    *out = plan_extend(planner, *out, results);
    return 0;
}

int plan_grouping(const struct planner *planner, struct plan *input, const struct grouping *grouping, struct plan **out,
                  struct error *err) {
    if (!grouping->id)
        return aggregate(planner, input, grouping, out, err);
    struct grouping split = {.keys = grouping->keys, .sets = grouping->sets, .id = grouping->id};
    struct assignment_list averages = {0};
    LIST_EACH (entry, &grouping->calls) {
        struct aggregate_call parts[2] = {entry->call};
        size_t count = 1 + split_average(planner, &entry->call, parts, &averages);
        if (entry->distinct || !combiner_of(&parts[0]))
            return aggregate_sets(planner, input, *grouping, out, err);
        for (size_t i = 0; i < count; i++)
            LIST_PUSH(planner->arena, &split.calls, {.call = parts[i]});
    }
    TRY(aggregate_sets_of_groups(planner, input, &split, out, err));
    *out = plan_extend(planner, *out, averages);
    return 0;
}
