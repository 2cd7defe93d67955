/* Calls each aggregate's kernels to update, merge and finish its states. */
#include "query/exec/aggregate/states.h"

#include "query/exec/rows/row.h"

struct call_state {
    const struct aggregate_call *plan;
    const struct aggregate_kernels *kernels;
    size_t offset;
    void *kernel_state;
    struct vector *chosen; /* the arguments of the rows that count, when not all do */
};

void states_list_inputs(struct arena *arena, const struct aggregate_plan *plan, struct expr_list *inputs) {
    LIST_EACH (call, &plan->calls) {
        LIST_EACH (arg, &call->args)
            LIST_PUSH(arena, inputs, *arg);
        if (call->filter)
            LIST_PUSH(arena, inputs, call->filter);
    }
}

size_t states_size(const struct aggregate_plan *plan) {
    size_t size = 0;
    LIST_EACH (call, &plan->calls)
        size += row_aligned(call->function->aggregate->state_size);
    return size;
}

bool states_need_order(const struct aggregate_plan *plan) {
    LIST_EACH (call, &plan->calls)
        if (call->function->aggregate->order_matters)
            return true;
    return false;
}

struct states *states_new(struct arena *arena, const struct aggregate_plan *plan) {
    struct states states = {.plan = plan,
                            .arena = arena,
                            .contents = arena_child(arena),
                            .calls = ARENA_ARRAY(arena, struct call_state, plan->calls.count)};
    states.contents->is_filled = true;
    size_t offset = STATES_OFFSET;
    for (size_t i = 0; i < plan->calls.count; i++) {
        const struct aggregate_call *call = &plan->calls.items[i];
        states.calls[i] = (struct call_state){.plan = call, .kernels = call->function->aggregate, .offset = offset};
        offset += row_aligned(call->function->aggregate->state_size);
    }
    return arena_copy(arena, &states, sizeof states);
}

static struct call call_of(struct states *states, struct call_state *state, size_t rows, struct error *err) {
    return (struct call){.function = state->plan->function,
                         .arg_count = state->plan->args.count,
                         .rows = rows,
                         .arena = states->contents,
                         .thread_arena = states->arena,
                         .state = &state->kernel_state,
                         .err = err};
}

/* Narrows a call to the rows that have a group and pass its filter. */
static void choose_rows(struct states *states, struct call_state *state, struct call *call, char *const *groups,
                        char **chosen_groups) {
    const uint8_t *passes = state->plan->filter ? call->args[call->arg_count].booleans : NULL;
    row_index rows[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < call->rows; i++) {
        rows[count] = (row_index)i;
        chosen_groups[count] = groups[i];
        count += (groups[i] != NULL) & (!passes || passes[i]);
    }
    if (!state->chosen) {
        state->chosen = ARENA_ARRAY(states->arena, struct vector, call->arg_count);
        for (size_t i = 0; i < call->arg_count; i++)
            state->chosen[i] = vector_new(states->arena, call->args[i].type);
    }
    for (size_t i = 0; i < call->arg_count; i++)
        vector_gather(&state->chosen[i], &call->args[i], rows, count);
    call->args = state->chosen;
    call->rows = count;
}

int states_update(struct states *states, const struct vector *inputs, size_t rows, char **groups, bool gaps,
                  struct error *err) {
    bool one_group = !states->plan->keys.count;
    if (one_group)
        for (size_t i = 1; i < rows; i++)
            groups[i] = groups[0];
    char *chosen_groups[BATCH_ROWS];
    for (struct call_state *state = states->calls; state < states->calls + states->plan->calls.count; state++) {
        struct call call = call_of(states, state, rows, err);
        call.args = inputs;
        inputs += call.arg_count + (state->plan->filter != NULL);
        bool narrowed = gaps || state->plan->filter;
        if (narrowed)
            choose_rows(states, state, &call, groups, chosen_groups);
        if (!call.rows)
            continue;
        if (one_group && state->kernels->update_one)
            TRY(state->kernels->update_one(&call, groups[0] + state->offset));
        else
            TRY(state->kernels->update(&call, narrowed ? chosen_groups : groups, state->offset));
    }
    return 0;
}

int states_merge(struct states *states, char *const *groups, char *const *from, size_t count, struct error *err) {
    for (size_t i = 0; count && i < states->plan->calls.count; i++) {
        struct call_state *state = &states->calls[i];
        struct call call = call_of(states, state, count, err);
        TRY(state->kernels->merge(&call, groups, from, state->offset));
    }
    return 0;
}

int states_finish(struct states *states, char *const *groups, size_t count, struct vector *results, struct error *err) {
    for (size_t i = 0; i < states->plan->calls.count; i++) {
        struct call_state *state = &states->calls[i];
        struct call call = call_of(states, state, count, err);
        call.result = &results[i];
        results[i].has_nulls = results[i].constant = false;
        TRY(state->kernels->finish(&call, groups, state->offset));
    }
    return 0;
}
