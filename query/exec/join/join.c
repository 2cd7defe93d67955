/* A hash join. If its right input outgrows memory, both inputs go to disk by hash and are joined a part at a time. */
#include "query/exec/join/probe.h"
#include "query/exec/join/runtime_filter.h"

/* Stores one input's rows under the hash of their keys. */
struct collector {
    struct consumer consumer;
    struct projection *columns;
    struct projection *keys; /* NULL if they are the first columns */
    struct row_store *store;
    bool clears_mark;
    struct key_range *ranges; /* of the keys; NULL for the left input */
};

/* A row with a NULL key matches nothing, so it may go to any partition. Otherwise they would all go to one. */
static void spread_null_keys(const struct join_plan *join, const struct batch *keys, size_t rows_before,
                             uint64_t *hashes) {
    for (size_t key = 0; key < keys->column_count; key++)
        for (size_t i = 0; keys->columns[key].has_nulls && !join->keys.items[key].null_safe && i < keys->rows; i++)
            if (keys->columns[key].nulls[i])
                hashes[i] = hash_word(0, rows_before + i);
}

static int collect(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                   struct error *err) {
    struct collector *collector = (struct collector *)consumer;
    struct batch columns = *batch, keys;
    if (collector->keys) {
        TRY(project_or_split(collector->keys, worker, batch, &keys, err));
    } else {
        TRY(project_or_split(collector->columns, worker, batch, &columns, err));
        keys = (struct batch){
            .columns = columns.columns, .column_count = collector->store->shape->key_count, .rows = batch->rows};
    }
    uint64_t hashes[BATCH_ROWS];
    char *rows[BATCH_ROWS];
    hash_keys(keys.columns, keys.column_count, keys.rows, hashes);
    struct store_lane *lane = store_lane_of(collector->store, worker);
    for (size_t i = 0; collector->ranges && i < keys.column_count; i++)
        key_range_add(&collector->ranges[i], &keys.columns[i], keys.rows);
    spread_null_keys(&collector->store->step->plan->join, &keys, lane->rows, hashes);
    TRY(store_append(lane, &columns, NULL, columns.rows, hashes, rows, err));
    if (collector->clears_mark)
        for (size_t i = 0; i < columns.rows; i++)
            atomic_init(&((struct join_row *)rows[i])->matched, false);
    return store_spill_if_needed(lane, worker, err);
}

/* The keys, then what else is read later. A key serves as its variable too, unless storing it may change its bytes. */
static struct expr_list list_right_columns(const struct step *step) {
    const struct join_plan *join = &step->plan->join;
    struct expr_list columns = {0};
    struct variable_list as_keys = {0}, needed = {0};
    LIST_EACH (key, &join->keys) {
        LIST_PUSH(step->arena, &columns, key->right);
        enum layout layout = key->right->type->layout;
        if (key->right->kind == EXPR_VARIABLE && layout != LAYOUT_REAL && layout != LAYOUT_NESTED)
            LIST_PUSH(step->arena, &as_keys, key->right->variable);
    }
    LIST_EACH (output, &step->plan->outputs)
        LIST_PUSH(step->arena, &needed, *output);
    if (join->residual)
        expr_collect_variables(step->arena, join->residual, &needed);
    LIST_EACH (variable, &step->plan->inputs.items[1]->outputs)
        if (variable_list_find(&needed, *variable) != SIZE_MAX && variable_list_find(&as_keys, *variable) == SIZE_MAX)
            LIST_PUSH(step->arena, &columns, expr_variable(step->arena, *variable));
    return columns;
}

static size_t count_rows(const struct row_shape *shape, struct block_list blocks) {
    size_t rows = 0;
    LIST_EACH (block, &blocks)
        for (struct block_cursor cursor = block_cursor(*block); cursor.next < cursor.end; rows++)
            cursor.next += row_size(shape, cursor.next);
    return rows;
}

/* The memory that rows take, with the indexes that may be built over them. */
static size_t loaded_size(const struct row_store *right, size_t bytes) {
    size_t searches = right->step->plan->join.searches.count;
    return bytes + bytes / right->shape->fixed_size * searches * INDEX_BYTES_PER_ROW;
}

/* Takes as many blocks off the front of the list as fit in `room`, and at least one. */
static struct block_list take_load(const struct row_store *right, struct block_list *blocks, size_t room) {
    struct block_list load = {.items = blocks->items};
    for (size_t bytes = 0; load.count < blocks->count && loaded_size(right, bytes) <= room;)
        bytes += blocks->items[load.count++]->size;
    if (load.count)
        *blocks = (struct block_list){.items = blocks->items + load.count, .count = blocks->count - load.count};
    return load;
}

/* A partition that is still too large, as one key has most of the rows, meets the left rows in several loads. */
static int join_partition(struct arena *arena, struct probe *probe, struct row_store *left, struct row_store *right,
                          size_t partition, struct error *err) {
    struct block_list waiting = store_blocks(arena, right, partition),
                      left_blocks = store_blocks(arena, left, partition);
    struct arena *load_arena = arena_child(arena);
    size_t room = reservation_share(right->reservation);
    probe->earlier_matches = NULL;
    do {
        struct block_list load = take_load(right, &waiting, room);
        probe->more_loads = waiting.count > 0;
        if (probe->more_loads && !probe->earlier_matches) {
            probe->earlier_matches = ARENA_ARRAY(arena, struct buffer *, left_blocks.count);
            for (size_t i = 0; i < left_blocks.count; i++)
                probe->earlier_matches[i] = buffer_in(arena);
        }
        TRY(store_load(right, load, err));
        TRY(probe_load(probe, load_arena, right, load, count_rows(right->shape, load), NULL, err));
        probe->first_morsel = probe->step->execution->morsels_done;
        TRY(store_replay(probe->step, left, left_blocks, &probe->consumer, err));
        TRY(probe_finish(probe, load, err));
        store_release(right, load);
        arena_free(load_arena);
    } while (probe->more_loads);
    return 0;
}

static int join_on_disk(const struct step *step, struct probe *probe, struct row_store *right, struct error *err) {
    unsigned bits =
        step->plan->join.keys.count ? store_bits_to_fit(right, reservation_share(right->reservation) / 2) : 0;
    TRY(store_repartition(right, bits, false, &right, err));

    struct expr_list columns = {0};
    exprs_add_variables(step->arena, &columns, &step_input(step)->outputs);
    struct row_store *left =
        store_new(step, row_shape_new(step->arena, &columns, 0, sizeof(uint64_t)), right->reservation, bits);
    left->spilled = true;
    struct collector collector = {.consumer = {.push = collect}, .keys = probe->keys, .store = left};
    TRY(produce(step->execution, step_input(step), &collector.consumer, err));
    TRY(store_spill_all(left, err));

    struct arena *arena = arena_child(step->arena);
    for (size_t partition = 0; partition < (size_t)1 << bits; partition++) {
        TRY(join_partition(arena, probe, left, right, partition, err));
        arena_reset(arena);
    }
    return 0;
}

int produce_join(const struct step *step, struct error *err) {
    const struct join_rules *rules = join_rules_of(step->plan->join.kind);
    const struct plan *right_input = step->plan->inputs.items[1];
    bool marks = puts_out_right_rows(rules);
    struct expr_list columns = list_right_columns(step);
    struct row_shape *shape = row_shape_new(step->arena, &columns, step->plan->join.keys.count,
                                            marks ? sizeof(struct join_row) : offsetof(struct join_row, matched));
    struct row_store *right = store_new(step, shape, reservation_new(step->arena, step->execution->budget), 0);
    struct collector collector = {.consumer = {.push = collect},
                                  .columns = projection_new(step, columns, &right_input->outputs),
                                  .keys = NULL,
                                  .store = right,
                                  .clears_mark = marks,
                                  .ranges = key_ranges_new(step->arena, step->plan->join.keys.count)};
    TRY(produce(step->execution, right_input, &collector.consumer, err));

    size_t rows = store_rows(right);
    if (!rows && !rules->unmatched_left)
        return 0;
    struct probe *probe = probe_new(step, shape, columns);
    struct block_list blocks = store_blocks(step->arena, right, 0);
    if (!rules->unmatched_left)
        TRY(runtime_filters_add(step, right, blocks, collector.ranges, err));
    if (right->spilled || (!step->plan->join.keys.count && step->plan->join.searches.count &&
                           loaded_size(right, store_bytes(right)) > reservation_share(right->reservation)))
        return join_on_disk(step, probe, right, err);
    TRY(probe_load(probe, step->arena, right, blocks, rows, collector.ranges, err));
    TRY(produce(step->execution, step_input(step), &probe->consumer, err));
    return probe_finish(probe, blocks, err);
}
