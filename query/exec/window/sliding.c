/* Computes an aggregate over a moving window frame, in one of four ways.
 *
 * If the aggregate can take rows away, one state follows the frame. Otherwise the frame is cut at `middle`: each row
 * before the cut has a state for the rows from there to the cut, and one more state holds the rows after it, so any
 * frame is the merge of two. When the start passes the middle, the cut moves up. With DISTINCT, each different value
 * has a state instead, at a leaf of a tree whose nodes merge their children. Where none of these will do, each new
 * start begins afresh. */
#include "query/exec/window/sliding.h"

#include "query/exec/sort/key.h"
#include "query/func/nested/value_set.h"

enum sliding_method { BY_REMOVING, BY_SUFFIXES, BY_TREE, BY_RESTARTING };

/* How often each different set of arguments is in the frame. */
struct distinct_counts {
    struct value_set keys;
    LIST_OF(size_t);
};

struct sliding {
    const struct window_call *plan;
    const struct aggregate_kernels *kernels;
    enum sliding_method method;
    bool distinct;
    size_t state_size, first_arg;
    struct arena *thread_arena;
    struct arena *contents, *earlier_contents; /* what the states point to, and what this batch's results may borrow */
    bool restarted_in_batch;
    void *kernel_state;

    /* The arguments of some rows near the frame's end, and of some near its start. */
    struct gathered_args {
        struct span rows;
        struct vector *vectors;
        struct arena *items;
    } entering, leaving;
    struct vector *views;
    struct vector finished;

    size_t first, middle, end; /* the rows that the states cover */
    char *suffixes, *tail;
    char *tree; /* node n has the children 2n and 2n + 1, and the tail is node 1 */
    size_t leaves;
    struct distinct_counts seen;
    struct buffer *key;
    char *row_states; /* for a batch of rows; NULL unless the call is a running total */
};

static struct gathered_args new_args(struct arena *arena, const struct window_call *call) {
    struct gathered_args args = {.vectors = ARENA_ARRAY(arena, struct vector, call->args.count),
                                 .items = arena_child(arena)};
    for (size_t i = 0; i < call->args.count; i++)
        args.vectors[i] = vector_new(arena, call->args.items[i]->type);
    return args;
}

static enum sliding_method moving_method(const struct aggregate_kernels *kernels, bool distinct) {
    if (kernels->remove && !(distinct && kernels->order_matters))
        return BY_REMOVING;
    return kernels->order_matters ? BY_RESTARTING : distinct ? BY_TREE : BY_SUFFIXES;
}

static bool ignores_repeats(const struct bound_function *function) {
    return strcmp(function->name, "min") == 0 || strcmp(function->name, "max") == 0 ||
           strcmp(function->name, "collect_set") == 0;
}

/* For these, merging a row's own state gives just what adding the row does. */
static bool is_running_total(const struct window_call *call) {
    const char *name = call->function->name;
    return call->start.kind == BOUND_UNBOUNDED && call->end.kind != BOUND_OFFSET && !call->distinct &&
           (strcmp(name, "sum") == 0 || strcmp(name, "count") == 0 || strcmp(name, "avg") == 0);
}

struct sliding *sliding_new(struct arena *arena, const struct window_call *call, size_t first_arg) {
    const struct aggregate_kernels *kernels = call->function->aggregate;
    bool moves = call->start.kind != BOUND_UNBOUNDED;
    if (kernels->in_moving_frames && moves)
        kernels = kernels->in_moving_frames;
    else if (kernels->in_windows && (moves || call->end.kind != BOUND_UNBOUNDED))
        kernels = kernels->in_windows;
    bool distinct = call->distinct && call->args.count && !ignores_repeats(call->function);
    struct sliding sliding = {.plan = call,
                              .kernels = kernels,
                              .method = moves ? moving_method(kernels, distinct) : BY_RESTARTING,
                              .distinct = distinct,
                              .state_size = row_aligned(kernels->state_size),
                              .first_arg = first_arg,
                              .thread_arena = arena,
                              .contents = arena_child(arena),
                              .earlier_contents = arena_child(arena),
                              .entering = new_args(arena, call),
                              .leaving = new_args(arena, call),
                              .views = ARENA_ARRAY(arena, struct vector, call->args.count),
                              .finished = vector_new(arena, call->function->type),
                              .key = buffer_in(arena)};
    if (is_running_total(call))
        sliding.row_states = arena_alloc_raw(arena, BATCH_ROWS * sliding.state_size);
    return arena_copy(arena, &sliding, sizeof sliding);
}

static struct call call_of(struct sliding *sliding, size_t rows, struct error *err) {
    return (struct call){.function = sliding->plan->function,
                         .args = sliding->views,
                         .arg_count = sliding->plan->args.count,
                         .rows = rows,
                         .result = &sliding->finished,
                         .arena = sliding->contents,
                         .thread_arena = sliding->thread_arena,
                         .state = &sliding->kernel_state,
                         .err = err};
}

/* Points the views at the arguments of the first of the rows, and returns how many rows they cover. */
static size_t view_args(struct sliding *sliding, struct gathered_args *args, const struct piece *piece,
                        struct span rows) {
    size_t arg_count = sliding->plan->args.count;
    if (rows.start < args->rows.start || rows.start >= args->rows.end) {
        /* Rows just behind are often wanted again, when the cut moves. */
        size_t first = rows.start - MIN(rows.start, BATCH_ROWS / 8);
        args->rows = (struct span){.start = first, .end = MIN(first + BATCH_ROWS, piece->count)};
        arena_reset(args->items);
        piece_note_reading(piece, BATCH_ROWS);
        for (size_t i = 0; i < arg_count; i++)
            rows_gather(piece->shape, sliding->first_arg + i, piece->rows + first, args->rows.end - first, false,
                        args->items, &args->vectors[i]);
    }
    for (size_t i = 0; i < arg_count; i++)
        sliding->views[i] = vector_from(&args->vectors[i], rows.start - args->rows.start);
    return MIN(rows.end, args->rows.end) - rows.start;
}

/* Counts the first viewed row in or out. True if others with its arguments are in the frame. *number counts the
 * different arguments that came before its own. */
static bool is_repeat(struct sliding *sliding, bool leaves, size_t *number) {
    struct distinct_counts *seen = &sliding->seen;
    const struct type *type = sliding->views[0].type;
    struct value key = vector_get(&sliding->views[0], 0);
    bool encoded = sliding->plan->args.count > 1 || type->layout == LAYOUT_NESTED;
    if (encoded) {
        sliding->key->size = 0;
        for (const struct vector *view = sliding->views; view < sliding->views + sliding->plan->args.count; view++) {
            struct value value = vector_get(view, 0);
            key_append(sliding->key, view->type, &value, false, true);
        }
        type = type_of(TYPE_BINARY);
        key = (struct value){.text = buffer_slice(sliding->key)};
    }
    size_t position = *number = value_set_add(sliding->contents, &seen->keys, type, &key);
    if (position == seen->count) {
        if (encoded) /* other text is borrowed from the piece */
            seen->keys.values[position].text = arena_slice(sliding->contents, key.text);
        LIST_PUSH(sliding->contents, seen, 0);
    }
    return leaves ? --seen->items[position] : seen->items[position]++;
}

static char *tree_node(const struct sliding *sliding, size_t node) {
    return sliding->tree + node * sliding->state_size;
}

static int merge_children(struct sliding *sliding, size_t node, struct error *err) {
    struct call call = call_of(sliding, 2, err);
    char *parent = memset(tree_node(sliding, node), 0, sliding->state_size);
    return sliding->kernels->merge(&call, (char *[]){parent, parent},
                                   (char *[]){tree_node(sliding, 2 * node), tree_node(sliding, 2 * node + 1)}, 0);
}

static int grow_tree(struct sliding *sliding, struct error *err) {
    size_t old_leaves = sliding->leaves, size = sliding->state_size;
    const char *old = sliding->tree;
    sliding->leaves = MAX(2 * old_leaves, 1);
    sliding->tree = arena_alloc(sliding->contents, array_size(2 * sliding->leaves, size));
    sliding->tail = tree_node(sliding, 1);
    if (old_leaves)
        memcpy(tree_node(sliding, sliding->leaves), old + old_leaves * size, old_leaves * size);
    for (size_t node = sliding->leaves; --node > 0;)
        TRY(merge_children(sliding, node, err));
    return 0;
}

/* Makes the leaf hold the first viewed row, or nothing. */
static int set_leaf(struct sliding *sliding, size_t leaf, bool empty, struct error *err) {
    if (leaf == sliding->leaves)
        TRY(grow_tree(sliding, err));
    char *state = memset(tree_node(sliding, sliding->leaves + leaf), 0, sliding->state_size);
    struct call call = call_of(sliding, 1, err);
    if (!empty)
        TRY(sliding->kernels->update(&call, &state, 0));
    for (size_t node = (sliding->leaves + leaf) / 2; node > 0; node /= 2)
        TRY(merge_children(sliding, node, err));
    return 0;
}

/* Adds each row to, or takes it from, the state that lies `stride` bytes after that of the row before. */
static int apply_rows(struct sliding *sliding, const struct piece *piece, struct span rows, bool leaves, char *state,
                      size_t stride, struct error *err) {
    char *groups[BATCH_ROWS];
    for (size_t count; rows.start < rows.end; rows.start += count, state += count * stride) {
        count = view_args(sliding, leaves ? &sliding->leaving : &sliding->entering, piece, rows);
        count = sliding->distinct ? 1 : count;
        size_t number = 0;
        if (sliding->distinct && is_repeat(sliding, leaves, &number))
            continue;
        if (sliding->method == BY_TREE) {
            TRY(set_leaf(sliding, number, leaves, err));
            continue;
        }
        for (size_t i = 0; i < count; i++)
            groups[i] = state + i * stride;
        struct call call = call_of(sliding, count, err);
        TRY((leaves ? sliding->kernels->remove : sliding->kernels->update)(&call, groups, 0));
    }
    return 0;
}

/* Results that borrow from the states must outlive them until the batch has been consumed. */
static void drop_states(struct sliding *sliding) {
    bool borrowed = sliding->finished.type->layout == LAYOUT_NESTED;
    if (borrowed && sliding->restarted_in_batch)
        return;
    struct arena *unused = sliding->earlier_contents;
    if (borrowed) {
        sliding->earlier_contents = sliding->contents;
        sliding->contents = unused;
    }
    arena_reset(sliding->contents);
    sliding->restarted_in_batch = true;
}

static int restart(struct sliding *sliding, const struct piece *piece, struct span frame, struct error *err) {
    size_t count = sliding->method == BY_SUFFIXES ? frame.end - frame.start : 0, size = sliding->state_size;
    drop_states(sliding);
    sliding->seen = (struct distinct_counts){0};
    sliding->leaves = 0;
    sliding->first = frame.start;
    sliding->middle = sliding->end = frame.start + count;
    sliding->suffixes = arena_alloc(sliding->contents, (count + 1) * size);
    sliding->tail = sliding->suffixes + count * size;
    TRY(apply_rows(sliding, piece, (struct span){.start = frame.start, .end = sliding->middle}, false,
                   sliding->suffixes, size, err));
    struct call call = call_of(sliding, 1, err);
    for (size_t i = count; i > 1; i--) {
        char *into = sliding->suffixes + (i - 2) * size, *later = into + size;
        TRY(sliding->kernels->merge(&call, &into, &later, 0));
    }
    return 0;
}

static int move_to(struct sliding *sliding, const struct piece *piece, struct span frame, struct error *err) {
    /* Starting afresh now and then frees what the rows that left have held, at a constant cost for each. */
    bool is_stale = frame.start - sliding->first > 4 * (frame.end - frame.start) + BATCH_ROWS;
    bool removes = sliding->method == BY_REMOVING || sliding->method == BY_TREE;
    if (removes && frame.start >= sliding->middle && frame.start < sliding->end && !is_stale) {
        TRY(apply_rows(sliding, piece, (struct span){.start = sliding->middle, .end = frame.start}, true, sliding->tail,
                       0, err));
        sliding->middle = frame.start;
    }
    size_t earliest = sliding->method == BY_SUFFIXES ? sliding->first : sliding->middle;
    if (frame.start > sliding->middle || frame.start < earliest || frame.end < sliding->end)
        TRY(restart(sliding, piece, frame, err));
    TRY(apply_rows(sliding, piece, (struct span){.start = sliding->end, .end = frame.end}, false, sliding->tail, 0,
                   err));
    sliding->end = frame.end;
    return 0;
}

static int aggregate_frame(struct sliding *sliding, const struct piece *piece, struct span frame, struct arena *scratch,
                           struct value *result, struct error *err) {
    TRY(move_to(sliding, piece, frame, err));
    char *state = sliding->tail;
    struct call call = call_of(sliding, 1, err);
    call.arena = scratch;
    if (frame.start < sliding->middle) {
        state = arena_alloc(scratch, sliding->state_size);
        char *suffix = sliding->suffixes + (frame.start - sliding->first) * sliding->state_size;
        TRY(sliding->kernels->merge(&call, &state, &suffix, 0));
        TRY(sliding->kernels->merge(&call, &state, &sliding->tail, 0));
        /* min and max overwrite a value in place, unless it has been given out. */
        if (sliding->kernels->is_bounded && sliding->finished.type->layout == LAYOUT_NESTED)
            TRY(sliding->kernels->finish(&call, &sliding->tail, 0));
    }
    sliding->finished.has_nulls = false;
    TRY(sliding->kernels->finish(&call, &state, 0));
    *result = vector_get(&sliding->finished, 0);
    if (sliding->finished.type->layout == LAYOUT_TEXT) /* drop_states spares only nested results */
        result->text = arena_slice(scratch, result->text);
    return 0;
}

/* Gives each of the next rows a state, which takes in that of the row before unless a frame starts there. */
static int chain_rows(struct sliding *sliding, const struct span *frames, size_t count, struct error *err) {
    size_t first = sliding->end, rows = frames[count - 1].end - first, size = sliding->state_size, links = 0;
    char *states[BATCH_ROWS], *earlier[BATCH_ROWS];
    bool starts_frame[BATCH_ROWS] = {0};
    memset(sliding->row_states, 0, rows * size);
    for (size_t i = 0; i < rows; i++)
        states[i] = sliding->row_states + i * size;
    struct call call = call_of(sliding, rows, err);
    TRY(sliding->kernels->update(&call, states, 0));
    for (size_t i = 0; i < count; i++)
        if (frames[i].start >= first)
            starts_frame[frames[i].start - first] = true;
    for (size_t i = 0; i < rows; i++) {
        states[links] = sliding->row_states + i * size;
        earlier[links] = i ? states[links] - size : sliding->tail;
        links += !starts_frame[i];
    }
    call.rows = links;
    return sliding->kernels->merge(&call, states, earlier, 0);
}

/* Computes as many of the frames from `done` on as end within a batch of rows, with three calls for them all. */
static int compute_running_totals(struct sliding *sliding, const struct piece *piece, const struct span *frames,
                                  size_t total, size_t *done, struct vector *results, struct error *err) {
    size_t first = sliding->end, count = 0;
    frames += *done;
    size_t viewed = view_args(sliding, &sliding->entering, piece, (struct span){.start = first, .end = piece->count});
    char *states[BATCH_ROWS];
    row_index rows[BATCH_ROWS];
    for (; *done + count < total && frames[count].end <= first + viewed; count++) {
        states[count] = sliding->row_states + (frames[count].end - 1 - first) * sliding->state_size;
        rows[count] = (row_index)(*done + count);
    }
    if (!count)
        return 0;
    TRY(chain_rows(sliding, frames, count, err));
    struct call call = call_of(sliding, count, err);
    sliding->finished.has_nulls = false;
    TRY(sliding->kernels->finish(&call, states, 0));
    vector_scatter(results, &sliding->finished, rows, count);
    memcpy(sliding->tail, states[count - 1], sliding->state_size);
    sliding->first = sliding->middle = frames[count - 1].start;
    sliding->end = frames[count - 1].end;
    *done += count;
    return 0;
}

int sliding_compute(struct sliding *sliding, const struct piece *piece, bool new_piece, const struct span *frames,
                    size_t count, struct arena *scratch, struct vector *results, struct error *err) {
    sliding->restarted_in_batch = false;
    if (new_piece) {
        sliding->entering.rows = sliding->leaving.rows = (struct span){0};
        TRY(restart(sliding, piece, frames[0], err));
    }
    for (size_t i = 0; i < count;) {
        size_t before = i;
        if (sliding->row_states && frames[i].end > sliding->end)
            TRY(compute_running_totals(sliding, piece, frames, count, &i, results, err));
        if (i > before)
            continue;
        struct span frame = frames[i];
        struct value result;
        TRY(aggregate_frame(sliding, piece, frame, scratch, &result, err));
        for (; i < count && frames[i].start == frame.start && frames[i].end == frame.end; i++)
            vector_set_from(results, i, &result);
    }
    return 0;
}

bool sliding_needs_small_batches(const struct window_call *call) {
    return call->function->type->layout == LAYOUT_NESTED && call->start.kind != BOUND_UNBOUNDED;
}
