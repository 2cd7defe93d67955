/* LATERAL VIEW: repeats each input row beside the rows that a table function makes from it. */
#include "query/exec/operators_internal.h"

struct generator {
    struct consumer consumer;
    const struct step *step;
    struct projection *args;
    struct lanes *lanes;
};

struct made_output {
    struct vector *vector;
    size_t position; /* among the function's values */
};

struct generator_lane {
    struct generator *generator;
    struct worker_thread *worker;
    const struct batch *input;
    struct arena *arena, *scratch;
    void *state;
    struct vector *outputs;
    size_t *inherited; /* for each output, its position in the input, or SIZE_MAX */
    struct {
        LIST_OF(struct made_output);
    } made;
    row_index sources[BATCH_ROWS]; /* the input row of each pending row */
    size_t pending, row, emitted;
};

static void *make_lane(void *owner, struct arena *arena) {
    struct generator *generator = owner;
    const struct plan *plan = generator->step->plan;
    size_t count = plan->outputs.count;
    struct generator_lane *lane = ARENA_NEW(arena, struct generator_lane);
    *lane = (struct generator_lane){.generator = generator,
                                    .arena = arena,
                                    .scratch = arena_child(arena),
                                    .outputs = ARENA_ARRAY(arena, struct vector, count),
                                    .inherited = ARENA_ARRAY(arena, size_t, count)};
    for (size_t i = 0; i < count; i++) {
        lane->outputs[i] = vector_new(arena, plan->outputs.items[i]->type);
        size_t position = variable_list_find(&plan->generate.variables, plan->outputs.items[i]);
        if (position != SIZE_MAX)
            LIST_PUSH(arena, &lane->made, {.vector = &lane->outputs[i], .position = position});
        lane->inherited[i] = variable_list_find(&step_input(generator->step)->outputs, plan->outputs.items[i]);
    }
    return lane;
}

static int flush(struct generator_lane *lane, struct error *err) {
    const struct step *step = lane->generator->step;
    struct batch batch = {.columns = lane->outputs, .column_count = step->plan->outputs.count, .rows = lane->pending};
    for (size_t i = 0; i < batch.column_count && batch.rows; i++) {
        if (lane->inherited[i] == SIZE_MAX)
            continue;
        vector_gather(&lane->outputs[i], &lane->input->columns[lane->inherited[i]], lane->sources, batch.rows);
        lane->outputs[i].constant |= lane->sources[0] == lane->sources[batch.rows - 1];
    }
    TRY(monitor_check(step->execution->options->monitor, err));
    TRY(consumer_push(step->next, lane->worker, &batch, err));
    for (size_t i = 0; i < batch.column_count; i++)
        lane->outputs[i].has_nulls = false;
    lane->pending = 0;
    return 0;
}

/* No values means a row of NULLs. */
static int emit(void *receiver, const struct value *values, struct error *err) {
    struct generator_lane *lane = receiver;
    const struct step *step = lane->generator->step;
    LIST_EACH (output, &lane->made)
        vector_set_from(output->vector, lane->pending, values ? &values[output->position] : &NULL_VALUE);
    lane->sources[lane->pending++] = (row_index)lane->row;
    lane->emitted++;
    return lane->pending == step->execution->batch_rows ? flush(lane, err) : 0;
}

static int push(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch, struct error *err) {
    struct generator *generator = (struct generator *)consumer;
    const struct generate_plan *plan = &generator->step->plan->generate;
    struct generator_lane *lane = lane_of(generator->lanes, worker);
    struct batch args;
    TRY(project_or_split(generator->args, worker, batch, &args, err));
    arena_reset(lane->scratch);
    lane->worker = worker;
    lane->input = batch;
    struct call call = {.function = plan->function,
                        .args = args.columns,
                        .arg_count = args.column_count,
                        .rows = batch->rows,
                        .result = NULL,
                        .arena = lane->scratch,
                        .thread_arena = lane->arena,
                        .state = &lane->state,
                        .err = err};
    for (lane->row = 0; lane->row < batch->rows; lane->row++) {
        lane->emitted = 0;
        TRY(plan->function->generate(&call, lane->row, emit, lane));
        if (plan->outer && !lane->emitted)
            TRY(emit(lane, NULL, err));
    }
    return flush(lane, err);
}

int produce_generate(const struct step *step, struct error *err) {
    struct generator generator = {.consumer = {.push = push, .next = step->next},
                                  .step = step,
                                  .args = projection_new(step, step->plan->generate.args, &step_input(step)->outputs),
                                  .lanes = lanes_new(step, make_lane, &generator)};
    return produce(step->execution, step_input(step), &generator.consumer, err);
}
