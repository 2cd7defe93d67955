/* A window of which only each partition's first row is wanted, as in `row_number() OVER (...) = 1`. That needs no sort:
 * it is an aggregation by the partition's keys. */
#include "query/exec/aggregate/aggregate.h"
#include "query/exec/operators_internal.h"
#include "query/exec/sort/key.h"
#include "query/exec/window/least_row.h"

struct first_rows {
    struct consumer before, after; /* the consumers on either side of the aggregation */
    struct consumer *aggregation;
    const struct step *step;
    const struct window_plan *plan;
    struct projection *inputs; /* the order's keys, the partition's, and the columns that are passed on */
    size_t grouped_count;      /* of the aggregation's input columns */
    const struct row_shape *shape;
    struct projection *outputs;
    struct lanes *lanes;
};

struct first_rows_lane {
    struct row_counter counter;
    struct buffer *key_bytes;
    struct vector *grouped; /* the sort key, and then the inputs after the order's keys */
    struct row_reader *reader;
    struct vector *results; /* the row number, and then the passed columns */
};

static void *make_lane(void *owner, struct arena *arena) {
    const struct first_rows *first = owner;
    struct first_rows_lane lane = {.key_bytes = buffer_in(arena),
                                   .grouped = ARENA_ARRAY(arena, struct vector, first->grouped_count),
                                   .reader = row_reader_new(arena, first->shape, 1, first->shape->field_count - 1),
                                   .results = ARENA_ARRAY(arena, struct vector, first->shape->field_count)};
    lane.grouped[0] = vector_new(arena, type_of(TYPE_BINARY));
    lane.results[0] = vector_new(arena, first->plan->calls.items[0].variable->type);
    vector_fill(&lane.results[0], (struct value){.integer = 1}, BATCH_ROWS);
    return arena_copy(arena, &lane, sizeof lane);
}

static int add_sort_keys(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                         struct error *err) {
    struct first_rows *first = (struct first_rows *)consumer;
    struct first_rows_lane *lane = lane_of(first->lanes, worker);
    const struct sort_key_list *order = &first->plan->order_by;
    struct batch inputs;
    TRY(project_or_split(first->inputs, worker, batch, &inputs, err));

    size_t rows = batch->rows;
    char *starts[BATCH_ROWS], *ends[BATCH_ROWS];
    keys_make_room(lane->key_bytes,
                   &(struct batch){.columns = inputs.columns, .column_count = order->count, .rows = rows}, starts);
    memcpy(ends, starts, rows * sizeof *ends);
    for (size_t i = 0; i < order->count; i++)
        keys_append(ends, &inputs.columns[i], rows, order->items[i].descending, order->items[i].nulls_first);
    keys_append_places(ends, rows, worker->morsel, &lane->counter);
    for (size_t row = 0; row < rows; row++)
        lane->grouped[0].texts[row] = slice_between(starts[row], ends[row]);
    memcpy(lane->grouped + 1, inputs.columns + order->count, (first->grouped_count - 1) * sizeof *lane->grouped);
    return consumer_push(first->aggregation, worker,
                         &(struct batch){.columns = lane->grouped, .column_count = first->grouped_count, .rows = rows},
                         err);
}

static int put_out(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                   struct error *err) {
    struct first_rows *first = (struct first_rows *)((char *)consumer - offsetof(struct first_rows, after));
    struct first_rows_lane *lane = lane_of(first->lanes, worker);
    char *rows[BATCH_ROWS];
    for (size_t i = 0; i < batch->rows; i++)
        rows[i] = (char *)batch->columns[0].texts[i].data;
    const struct batch *passed = row_reader_read(lane->reader, rows, batch->rows);
    memcpy(lane->results + 1, passed->columns, passed->column_count * sizeof *lane->results);
    struct batch out;
    TRY(project(first->outputs, worker, lane->results, NULL, batch->rows, &out, err));
    return consumer_push(first->step->next, worker, &out, err);
}

/* Makes the expression an input of the aggregation, and returns it as that reads it. */
static const struct expr *add_input(struct arena *arena, struct plan *input, struct expr_list *inputs,
                                    const struct expr *expr) {
    /* The lists end alike. They start with the order's keys in one, and with the sort key that they make in the other.
     */
    size_t order_count = inputs->count + 1 - input->outputs.count;
    for (size_t i = order_count; i < inputs->count; i++)
        if (expr->kind == EXPR_VARIABLE && expr_equal(inputs->items[i], expr))
            return expr_variable(arena, input->outputs.items[i - order_count + 1]);
    const struct variable *variable = variable_new(arena, "_value", expr->type);
    LIST_PUSH(arena, inputs, expr);
    LIST_PUSH(arena, &input->outputs, variable);
    return expr_variable(arena, variable);
}

int produce_first_rows(const struct step *step, struct error *err) {
    struct arena *arena = step->arena;
    const struct window_plan *window = &step->plan->window;
    struct plan input = {.kind = PLAN_VALUES}, plan = {.kind = PLAN_AGGREGATE};
    struct aggregate_call call = {.variable = variable_new(arena, "_row", type_of(TYPE_BINARY))};
    struct expr_list inputs = {0};
    struct variable_list results = {0};
    LIST_PUSH(arena, &input.outputs, variable_new(arena, "_key", type_of(TYPE_BINARY)));
    exprs_add_variables(arena, &call.args, &input.outputs);
    LIST_PUSH(arena, &results, window->calls.items[0].variable);
    LIST_EACH (key, &window->order_by)
        LIST_PUSH(arena, &inputs, key->expr);
    LIST_EACH (key, &window->partition_by)
        LIST_PUSH(
            arena, &plan.aggregate.keys,
            {.variable = variable_new(arena, "_key", (*key)->type), .expr = add_input(arena, &input, &inputs, *key)});
    LIST_EACH (output, &step->plan->outputs) {
        if (*output == results.items[0])
            continue;
        LIST_PUSH(arena, &results, *output);
        LIST_PUSH(arena, &call.args, add_input(arena, &input, &inputs, expr_variable(arena, *output)));
    }
    struct first_rows first = {.before = {.push = add_sort_keys},
                               .after = {.push = put_out, .next = step->next},
                               .step = step,
                               .plan = window,
                               .inputs = projection_new(step, inputs, &step_input(step)->outputs),
                               .grouped_count = input.outputs.count,
                               .outputs = projection_of_variables(step, &step->plan->outputs, &results),
                               .lanes = lanes_new(step, make_lane, &first)};
    call.function = least_row_function(arena, &call.args, &first.shape);
    LIST_PUSH(arena, &plan.aggregate.calls, call);
    LIST_PUSH(arena, &plan.outputs, call.variable);
    LIST_PUSH(arena, &plan.inputs, &input);
    struct step grouping = {.execution = step->execution, .plan = &plan, .next = &first.after, .arena = arena};
    bool rows_are_narrow = call.args.count <= 2; /* a key and one column, as in the first of two passes */
    first.aggregation = aggregation_new(&grouping, rows_are_narrow);
    TRY(produce(step->execution, step_input(step), &first.before, err));
    return aggregation_finish(first.aggregation, err);
}
