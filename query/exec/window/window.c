/* Window functions, over the pieces that the sorter hands out. */
#include "query/exec/late_columns.h"
#include "query/exec/operators_internal.h"
#include "query/exec/window/sliding.h"

enum { SMALL_BATCH_ROWS = 32 };

/* Where a call's inputs are in the sorted rows. */
struct call_columns {
    size_t first_arg;
    struct frame_finder finder;
};

struct windows {
    const struct step *step;
    const struct window_plan *plan;
    struct variable_list passed; /* the outputs that come from the input, which the rows hold first */
    struct call_columns *calls;
    bool needs_peers;
    size_t batch_rows;
    enum cut cut;
    struct projection *outputs;
    struct lanes *lanes;
};

struct call_lane {
    struct frame_finder finder;
    struct sliding *sliding;
    size_t searched; /* for a value that is not NULL, up to this row */
    size_t found;    /* the last such row, plus one */
};

struct window_lane {
    struct arena *scratch;
    struct vector *vectors; /* the passed columns, then the calls' results */
    struct call_lane *calls;
    struct position positions[BATCH_ROWS];
    struct span frames[BATCH_ROWS];
};

/* One call on one batch. */
struct task {
    const struct window_call *call;
    const struct piece *piece;
    const struct position *positions;
    size_t count, first_arg;
    struct vector *result;
    struct arena *scratch;
    size_t before, after; /* rows of the partition that are in other pieces */
};

static void *make_lane(void *owner, struct arena *arena) {
    const struct windows *windows = owner;
    size_t call_count = windows->plan->calls.count;
    struct window_lane *lane = ARENA_NEW(arena, struct window_lane);
    lane->scratch = arena_child(arena);
    lane->calls = ARENA_ARRAY(arena, struct call_lane, call_count);
    struct vector *vector = lane->vectors = ARENA_ARRAY(arena, struct vector, windows->passed.count + call_count);
    LIST_EACH (variable, &windows->passed)
        *vector++ = vector_new(arena, (*variable)->type);
    for (size_t i = 0; i < call_count; i++) {
        const struct window_call *call = &windows->plan->calls.items[i];
        *vector++ = vector_new(arena, call->variable->type);
        lane->calls[i].finder = windows->calls[i].finder;
        if (call->function->kind == FUNCTION_AGGREGATE)
            lane->calls[i].sliding = sliding_new(arena, call, windows->calls[i].first_arg);
    }
    return lane;
}

static struct value argument(const struct task *task, size_t index, size_t row) {
    return row_get(task->piece->shape, task->first_arg + index, task->piece->rows[row], task->scratch);
}

/* The first buckets take one more row each, when the rows do not divide evenly. */
static int64_t tile_of(size_t index, size_t rows, size_t tiles) {
    size_t size = rows / tiles, in_larger = rows % tiles * (size + 1);
    return 1 + (int64_t)(index < in_larger ? index / (size + 1) : rows % tiles + (index - in_larger) / size);
}

static void compute_ranks(const struct task *task) {
    enum window_kind kind = task->call->function->window;
    size_t tiles = kind == WINDOW_NTILE ? (size_t)MAX(argument(task, 0, 0).integer, 1) : 1;
    for (size_t i = 0; i < task->count; i++) {
        const struct position *at = &task->positions[i];
        /* This may wrap around, which the differences below undo. */
        size_t start = at->partition.start - task->before, rows = at->partition.end + task->after - start;
        if (kind == WINDOW_ROW_NUMBER)
            task->result->integers[i] = (int64_t)(at->row - start + 1);
        else if (kind == WINDOW_RANK)
            task->result->integers[i] = (int64_t)(at->peers.start - start + 1);
        else if (kind == WINDOW_DENSE_RANK)
            task->result->integers[i] = (int64_t)at->peer_groups;
        else if (kind == WINDOW_NTILE)
            task->result->integers[i] = tile_of(at->row - start, rows, tiles);
        else if (kind == WINDOW_PERCENT_RANK)
            task->result->reals[i] = (double)(at->peers.start - start) / (double)MAX(rows - 1, 1);
        else
            task->result->reals[i] = (double)(at->peers.end - start) / (double)rows;
    }
}

static void compute_neighbours(const struct task *task) {
    const struct window_call *call = task->call;
    int128 distance = call->args.count > 1 ? argument(task, 1, 0).integer : 1;
    char *sources[BATCH_ROWS] = {0};
    for (size_t i = 0; i < task->count; i++) {
        const struct position *at = &task->positions[i];
        int128 row = (int128)at->row + (call->function->window == WINDOW_LAG ? -distance : distance);
        if (row >= (int128)at->partition.start && row < (int128)at->partition.end)
            sources[i] = task->piece->rows[row];
    }
    rows_gather(task->piece->shape, task->first_arg, sources, task->count, true, task->scratch, task->result);
    for (size_t i = 0; call->args.count > 2 && i < task->count; i++)
        if (!sources[i])
            vector_set(task->result, i, argument(task, 2, task->positions[i].row));
}

static void compute_frame_ends(const struct task *task, struct call_lane *lane, const struct span *frames) {
    const struct piece *piece = task->piece;
    bool skip_nulls = task->call->args.count > 1 && argument(task, 1, 0).boolean;
    char *sources[BATCH_ROWS] = {0};
    for (size_t i = 0; i < task->count; i++) {
        struct span frame = frames[i];
        if (task->call->function->window == WINDOW_FIRST_VALUE) {
            for (lane->searched = MAX(lane->searched, frame.start);
                 skip_nulls && lane->searched < frame.end &&
                 row_is_null(piece->shape, piece->rows[lane->searched], task->first_arg);)
                lane->searched++;
            lane->found = lane->searched + 1;
        } else {
            for (; lane->searched < frame.end; lane->searched++)
                if (!skip_nulls || !row_is_null(piece->shape, piece->rows[lane->searched], task->first_arg))
                    lane->found = lane->searched + 1;
        }
        if (lane->found > frame.start && lane->found <= frame.end)
            sources[i] = piece->rows[lane->found - 1];
    }
    rows_gather(piece->shape, task->first_arg, sources, task->count, true, task->scratch, task->result);
}

static bool uses_frame(const struct bound_function *function) {
    return function->kind == FUNCTION_AGGREGATE || function->window == WINDOW_FIRST_VALUE ||
           function->window == WINDOW_LAST_VALUE;
}

static int compute(const struct task *task, struct call_lane *lane, struct span *frames, struct error *err) {
    const struct bound_function *function = task->call->function;
    bool new_piece = task->positions[0].row == 0;
    task->result->has_nulls = false;
    if (!uses_frame(function)) {
        (function->window == WINDOW_LAG || function->window == WINDOW_LEAD ? compute_neighbours : compute_ranks)(task);
        return 0;
    }
    for (size_t i = 0; i < task->count; i++)
        frames[i] = frame_find(&lane->finder, task->piece, &task->positions[i], task->scratch);
    if (lane->sliding)
        return sliding_compute(lane->sliding, task->piece, new_piece, frames, task->count, task->scratch, task->result,
                               err);
    if (new_piece)
        lane->searched = lane->found = 0;
    compute_frame_ends(task, lane, frames);
    return 0;
}

static int take_piece(void *context, struct worker_thread *worker, const struct piece *piece, struct error *err) {
    const struct windows *windows = context;
    const struct execution *execution = windows->step->execution;
    struct window_lane *lane = lane_of(windows->lanes, worker);
    char *const *rows = piece->rows;
    size_t total = piece->count, batch_rows = MIN(windows->batch_rows, piece_rows_at_once(piece));
    bool whole = windows->cut == CUT_BETWEEN_PARTITIONS;
    struct position last = {0};
    for (size_t first = 0, count; first < total; first += count) {
        TRY(monitor_check(execution->options->monitor, err));
        count = MIN(total - first, batch_rows);
        piece_note_reading(piece, count);
        arena_reset(lane->scratch);
        for (size_t i = 0; i < count; i++)
            row_prefetch(rows[first + i]);
        positions_find(last, piece, first, count, windows->needs_peers, lane->positions);
        last = lane->positions[count - 1];
        struct vector *vector = lane->vectors;
        for (size_t i = 0; i < windows->passed.count; i++)
            rows_gather(piece->shape, SORTED_FIRST_COLUMN + i, rows + first, count, false, lane->scratch, vector++);
        for (size_t i = 0; i < windows->plan->calls.count; i++) {
            struct task task = {.call = &windows->plan->calls.items[i],
                                .piece = piece,
                                .positions = lane->positions,
                                .count = count,
                                .first_arg = windows->calls[i].first_arg,
                                .result = vector++,
                                .scratch = lane->scratch,
                                .before = whole ? 0 : piece->before,
                                .after = whole ? 0 : piece->after};
            TRY(compute(&task, &lane->calls[i], lane->frames, err));
        }
        struct batch batch;
        TRY(project(windows->outputs, worker, lane->vectors, NULL, count, &batch, err));
        TRY(consumer_push(windows->step->next, worker, &batch, err));
    }
    return 0;
}

static size_t store_column(struct arena *arena, struct expr_list *columns, const struct expr *expr) {
    LIST_PUSH(arena, columns, expr);
    return SORTED_FIRST_COLUMN + columns->count - 1;
}

static struct call_columns store_inputs(struct arena *arena, const struct window_plan *plan,
                                        const struct window_call *call, struct expr_list *columns) {
    struct call_columns stored = {.first_arg = SORTED_FIRST_COLUMN + columns->count, .finder = {.call = call}};
    LIST_EACH (arg, &call->args)
        store_column(arena, columns, *arg);
    if (!call->by_range || (call->start.kind != BOUND_OFFSET && call->end.kind != BOUND_OFFSET))
        return stored;
    stored.finder.key = &plan->order_by.items[0];
    stored.finder.key_column = store_column(arena, columns, stored.finder.key->expr);
    if (call->start.kind == BOUND_OFFSET)
        stored.finder.start_column = store_column(arena, columns, call->start.limit);
    if (call->end.kind == BOUND_OFFSET)
        stored.finder.end_column = store_column(arena, columns, call->end.limit);
    return stored;
}

static bool reads_peers(const struct window_call *call) {
    if (uses_frame(call->function))
        return call->by_range;
    return call->function->window >= WINDOW_RANK && call->function->window <= WINDOW_CUME_DIST;
}

/* Numbering one partition takes only the counts of the rows before and after, so it can be done in pieces. */
static enum cut choose_cut(const struct window_plan *plan, bool needs_peers) {
    LIST_EACH (call, &plan->calls) {
        const struct bound_function *function = call->function;
        if (function->kind != FUNCTION_WINDOW || function->window > WINDOW_NTILE ||
            function->window == WINDOW_DENSE_RANK)
            return CUT_BETWEEN_PARTITIONS;
    }
    return plan->partition_by.count ? CUT_BETWEEN_PARTITIONS : needs_peers ? CUT_BETWEEN_PEERS : CUT_ANYWHERE;
}

/* As where sessions are numbered: a window below has kept together the rows that share the first of these keys. */
static bool comes_in_partitions(const struct plan *input, struct expr_list keys) {
    while (input->kind == PLAN_FILTER || input->kind == PLAN_PROJECT)
        input = input->inputs.items[0];
    if (input->kind != PLAN_WINDOW)
        return false;
    const struct expr_list *below = &input->window.partition_by;
    LIST_EACH (key, below)
        if (expr_is_volatile(*key))
            return false;
    keys.count = MIN(keys.count, below->count);
    return below->count && expr_lists_equal(&keys, below);
}

/* For an input that has only one row in each partition. */
static int number_as_first(const struct step *step, struct error *err) {
    struct plan project = {.kind = PLAN_PROJECT, .inputs = step->plan->inputs, .outputs = step->plan->outputs};
    const struct variable *number = step->plan->window.calls.items[0].variable;
    LIST_EACH (output, &project.outputs)
        LIST_PUSH(step->arena, &project.project,
                  {.variable = *output,
                   .expr = *output == number ? expr_constant(step->arena, number->type, (struct value){.integer = 1})
                                             : expr_variable(step->arena, *output)});
    return produce(step->execution, &project, step->next, err);
}

int produce_window(const struct step *step, struct error *err) {
    struct arena *arena = step->arena;
    const struct window_plan *plan = &step->plan->window;
    bool marked = false;
    TRY(plan->keep_first ? mark_kept_rows(step, &marked, err) : 0);
    bool keeps_peers = plan->keep_first && reads_peers(&plan->calls.items[0]);
    if (plan->keep_first == 1 && plan->partition_by.count && !keeps_peers)
        return marked ? number_as_first(step, err) : produce_first_rows(step, err);
    struct windows windows = {.step = step,
                              .plan = plan,
                              .calls = ARENA_ARRAY(arena, struct call_columns, plan->calls.count),
                              .lanes = lanes_new(step, make_lane, &windows)};
    struct sort_request request = {.partition_by = plan->partition_by,
                                   .order_by = plan->order_by,
                                   .keep_first = plan->keep_first ? plan->keep_first : NO_LIMIT,
                                   .keeps_peers = keeps_peers,
                                   .has_whole_partitions = comes_in_partitions(step_input(step), plan->partition_by),
                                   .take_piece = take_piece,
                                   .context = &windows};
    struct variable_list results = {0};
    LIST_EACH (output, &step->plan->outputs) {
        if (variable_list_find(&step_input(step)->outputs, *output) == SIZE_MAX)
            continue;
        LIST_PUSH(arena, &windows.passed, *output);
        LIST_PUSH(arena, &results, *output);
    }
    exprs_add_variables(arena, &request.columns, &windows.passed);
    windows.batch_rows = step->execution->batch_rows;
    for (size_t i = 0; i < plan->calls.count; i++) {
        const struct window_call *call = &plan->calls.items[i];
        windows.calls[i] = store_inputs(arena, plan, call, &request.columns);
        windows.needs_peers |= reads_peers(call);
        if (call->function->kind == FUNCTION_AGGREGATE && sliding_needs_small_batches(call))
            windows.batch_rows = MIN(windows.batch_rows, SMALL_BATCH_ROWS);
        LIST_PUSH(arena, &results, call->variable);
    }
    request.cut = windows.cut = choose_cut(plan, windows.needs_peers);
    request.shape = sorted_shape(arena, &request.columns);
    windows.outputs = projection_of_variables(step, &step->plan->outputs, &results);
    return sort_input(step, &request, err);
}
