/* Collects rows under their sort keys, spills sorted runs, and sorts one range of keys at a time. */
#include "query/exec/sort/sorter.h"

#include "codec/base/map.h"
#include "query/exec/operators_internal.h"
#include "query/exec/sort/key.h"
#include "query/exec/sort/sorted_file.h"
#include "query/exec/sort/splitters.h"

enum {
    BLOCKS_PER_PIECE = 8,
    PREFETCH_ROWS = 8,
    DISTRIBUTED_ROWS = 32, /* at a time */
    READ_AHEAD = 6 * KIB,
    LEAST_TRIM = 2 * BATCH_ROWS, /* rows that are worth sorting to drop those past keep_first */
    LEAST_PARTITIONED_TRIM = 32 * KIB,
};

struct saved_key {
    struct slice whole;
    size_t cut_size; /* of the part that the request's cut goes by */
};

/* A block, with the least and the greatest key in it if it is on disk. */
struct run_block {
    struct row_block *block;
    struct saved_key first_key, last_key;
    size_t first_piece, last_piece;
};

struct run_block_list {
    LIST_OF(struct run_block);
};

enum pace { PACE_UNDECIDED, PACE_BY_MORSEL, PACE_AT_END };

struct sorter {
    struct consumer consumer;
    const struct step *step;
    const struct sort_request *request;
    enum cut cut;             /* the request's, unless there is a file */
    struct sorted_file *file; /* NULL unless a piece would be too large for memory */
    _Atomic enum pace pace;
    struct projection *keys, *columns;
    struct row_store *store;
    struct lanes *lanes;
    struct splitters splitters;
    size_t rows, *piece_starts;
    struct block_list loaded;      /* the blocks that hold rows of the pieces... */
    size_t first_piece, end_piece; /* ...that are now being sorted */
};

struct sorter_lane {
    struct arena *arena;
    struct buffer *keys, *entries, *scratch;
    struct vector *vectors;
    struct row_counter counter;
    size_t trim_at;           /* rows held; SIZE_MAX once trimming has stopped paying */
    struct buffer *threshold; /* empty, or a key that keep_first rows already precede */
    struct run_block_list spilled;
    size_t spilled_rows;
    struct buffer *pieces; /* the addresses of rows, for each piece */
    size_t piece_count;
};

static void free_pieces(void *resource) {
    struct sorter_lane *lane = resource;
    for (size_t i = 0; i < lane->piece_count; i++)
        buffer_free(&lane->pieces[i]);
}

static void *make_lane(void *owner, struct arena *arena) {
    const struct sorter *sorter = owner;
    const struct sort_request *request = sorter->request;
    struct sorter_lane *lane = ARENA_NEW(arena, struct sorter_lane);
    *lane = (struct sorter_lane){.arena = arena,
                                 .keys = buffer_in(arena),
                                 .entries = buffer_in(arena),
                                 .scratch = buffer_in(arena),
                                 .vectors = ARENA_ARRAY(arena, struct vector, sorter->store->shape->field_count),
                                 .trim_at = SIZE_MAX,
                                 .threshold = buffer_in(arena)};
    lane->vectors[0] = vector_new(arena, type_of(TYPE_BINARY));
    if (request->keep_first < UINT32_MAX)
        lane->trim_at = 2 * request->keep_first + (request->partition_by.count ? LEAST_PARTITIONED_TRIM : LEAST_TRIM);
    arena_defer(arena, free_pieces, lane);
    return lane;
}

static void add_entries(struct sorter_lane *lane, char *const *rows, size_t count) {
    struct sort_entry *entries = (struct sort_entry *)buffer_reserve(lane->entries, count * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i].row = rows[i];
    lane->entries->size += count * sizeof *entries;
}

/* Makes entries of the rows that a lane holds. The caller releases their blocks. */
static struct block_list take_entries(struct sorter_lane *lane, struct store_lane *store) {
    struct block_list blocks = store_detach(store, 0);
    char *listed[BATCH_ROWS];
    LIST_EACH (block, &blocks) {
        struct block_cursor cursor = block_cursor(*block);
        for (size_t count; (count = block_next_rows(&cursor, store->store->shape, listed, BATCH_ROWS));)
            add_entries(lane, listed, count);
    }
    return blocks;
}

static uint64_t next_rank(const struct sorter *sorter, const char *before, const char *row, uint64_t rank) {
    const struct row_shape *shape = sorter->store->shape;
    if (!text_equal(sorted_partition(shape, row), sorted_partition(shape, before)))
        return 0;
    return rank + !(sorter->request->keeps_peers && text_equal(sorted_order(shape, row), sorted_order(shape, before)));
}

/* Sorts and empties the lane's entries. Returns the rows that keep_first spares, which stay in its scratch space. */
static char **sort_entries(const struct sorter *sorter, struct sorter_lane *lane, size_t shared, size_t *kept) {
    const struct row_shape *shape = sorter->store->shape;
    struct sort_entry *entries = (struct sort_entry *)lane->entries->data;
    size_t count = lane->entries->size / sizeof *entries;
    lane->entries->size = 0;
    radix_sort(entries, count, shape->fields[0].offset, shared, lane->scratch);
    char **rows = (char **)lane->scratch->data;
    uint64_t keep_first = sorter->request->keep_first, rank = 0;
    *kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (keep_first != NO_LIMIT && i + PREFETCH_ROWS < count)
            row_prefetch(entries[i + PREFETCH_ROWS].row);
        if (keep_first != NO_LIMIT && i)
            rank = next_rank(sorter, entries[i - 1].row, entries[i].row, rank);
        rows[*kept] = entries[i].row;
        *kept += rank < keep_first;
    }
    return rows;
}

static struct slice cut_key(const struct sorter *sorter, const char *row) {
    return sorted_cut_key(sorter->store->shape, row, sorter->cut);
}

static struct saved_key save_key(const struct sorter *sorter, struct arena *arena, const char *row) {
    struct slice key = sorted_key(sorter->store->shape, row);
    char *copy = memcpy(arena_alloc(arena, key.size + sizeof(uint64_t)), key.data, key.size);
    return (struct saved_key){.whole = {copy, key.size}, .cut_size = cut_key(sorter, row).size};
}

static struct slice saved_cut_key(const struct sorter *sorter, struct saved_key key) {
    return sorter->cut == CUT_ANYWHERE ? key.whole : (struct slice){key.whole.data, key.cut_size};
}

static int spill_last_block(const struct sorter *sorter, struct sorter_lane *lane, struct store_lane *store,
                            struct worker_thread *worker, const char *last_row, struct error *err) {
    struct row_block *block = store->partitions[0].blocks.items[store->partitions[0].blocks.count - 1];
    LIST_PUSH(lane->arena, &lane->spilled,
              {.block = block,
               .first_key = save_key(sorter, lane->arena, block->bytes),
               .last_key = save_key(sorter, lane->arena, last_row)});
    TRY(store_spill(store, worker, true, err));
    store_detach(store, 0);
    return 0;
}

/* Writes the rows that a lane holds anew, in order and without those past keep_first; to disk if asked. */
static int rewrite(struct sorter *sorter, size_t lane_index, struct worker_thread *worker, bool to_disk,
                   struct error *err) {
    struct sorter_lane *lane = sorter->lanes->slots[lane_index].state;
    struct store_lane *store = sorter->store->lanes->slots[lane_index].state;
    const struct row_shape *shape = sorter->store->shape;
    struct block_list old = take_entries(lane, store);
    size_t held = store->rows, kept;
    char **rows = sort_entries(sorter, lane, 0, &kept);
    if (kept && kept == sorter->request->keep_first && !sorter->request->keeps_peers &&
        !sorter->request->partition_by.count) {
        lane->threshold->size = 0;
        buffer_append(lane->threshold, sorted_key(shape, rows[kept - 1]));
    }
    int code = 0;
    for (size_t i = 0; i < kept && !code; i++) {
        row_prefetch(rows[MIN(i + PREFETCH_ROWS, kept - 1)]);
        size_t size = row_size(shape, rows[i]);
        memcpy(store_reserve(store, 0, size), rows[i], size);
        const struct partition_tail *tail = &store->partitions[0];
        if (to_disk && (i + 1 == kept || row_size(shape, rows[i + 1]) > (size_t)(tail->end - tail->next)))
            code = spill_last_block(sorter, lane, store, worker, rows[i], err);
    }
    store_release(sorter->store, old);
    store->rows = to_disk ? 0 : kept;
    lane->spilled_rows += to_disk ? kept : 0;
    if (!to_disk)
        lane->trim_at = kept * 2 > held ? SIZE_MAX : MAX(lane->trim_at, kept * 4);
    return code;
}

/* A key that no wanted row of the batch comes after, or nothing. Rows often come in the reverse of the order, as when
 * the latest of a log are wanted. All then pass the lane's threshold, but the batch's last rows give a lower one. */
static struct slice find_bound(const struct sort_request *request, const struct sorter_lane *lane, char *const *starts,
                               char *const *ends, size_t rows) {
    struct slice threshold = buffer_slice(lane->threshold), greatest = SLICE("");
    if (request->keep_first > rows / 4 || request->keeps_peers || request->partition_by.count)
        return threshold;
    for (size_t row = rows - request->keep_first; row < rows; row++)
        if (slice_compare(slice_between(starts[row], ends[row]), greatest) > 0)
            greatest = slice_between(starts[row], ends[row]);
    return threshold.size && slice_compare(threshold, greatest) < 0 ? threshold : greatest;
}

/* Sets the batch's keys, and lists the rows that may be among the first. */
static size_t encode_keys(const struct sorter *sorter, struct sorter_lane *lane, size_t morsel,
                          const struct batch *values, struct sorted_header *headers, row_index *chosen) {
    const struct sort_request *request = sorter->request;
    const struct vector *column = values->columns;
    size_t rows = values->rows, count = 0;
    char *starts[BATCH_ROWS], *ends[BATCH_ROWS];
    keys_make_room(lane->keys, values, starts);
    memcpy(ends, starts, rows * sizeof *ends);
    for (; column < values->columns + request->partition_by.count; column++)
        keys_append(ends, column, rows, false, true);
    for (size_t row = 0; row < rows; row++)
        headers[row].partition_end = (uint32_t)(ends[row] - starts[row]);
    LIST_EACH (key, &request->order_by)
        keys_append(ends, column++, rows, key->descending, key->nulls_first);
    for (size_t row = 0; row < rows; row++)
        headers[row].order_end = (uint32_t)(ends[row] - starts[row]);
    keys_append_places(ends, rows, morsel, &lane->counter);
    struct slice bound = find_bound(request, lane, starts, ends, rows);
    for (size_t row = 0; row < rows; row++) {
        struct slice key = slice_between(starts[row], ends[row]);
        if (bound.size && slice_compare(key, bound) > 0)
            continue;
        headers[count] = headers[row];
        lane->vectors[0].texts[count] = key;
        chosen[count++] = (row_index)row;
    }
    return count;
}

/* Rows that spill must wait for the input's end, and other morsels would pass them by. So morsels are sorted one by one
 * only if the operator below, which holds all the rows by now, leaves ample room for a copy. */
static enum pace choose_pace(struct sorter *sorter) {
    enum { LEAST_ROOM = 5 };
    const struct execution *execution = sorter->step->execution;
    enum pace chosen = sorter->pace;
    if (chosen != PACE_UNDECIDED)
        return chosen;
    bool has_room = execution->budget->used < execution->budget->limit / LEAST_ROOM;
    for (size_t i = 0; i < execution->threads; i++)
        has_room &= execution->workers[i].spill_fd < 0;
    atomic_compare_exchange_strong(&sorter->pace, &chosen, has_room ? PACE_BY_MORSEL : PACE_AT_END);
    return sorter->pace;
}

static int collect(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                   struct error *err) {
    struct sorter *sorter = (struct sorter *)consumer;
    struct sorter_lane *lane = lane_of(sorter->lanes, worker);
    struct store_lane *store = store_lane_of(sorter->store, worker);
    size_t sharers = choose_pace(sorter) == PACE_BY_MORSEL ? 1 : sorter->step->execution->threads;
    struct batch values;
    struct sorted_header headers[BATCH_ROWS];
    row_index chosen[BATCH_ROWS];
    TRY(project_or_split(sorter->keys, worker, batch, &values, err));
    size_t count = encode_keys(sorter, lane, worker->morsel, &values, headers, chosen);
    if (!count)
        return 0;
    TRY(project_rows_or_split(sorter->columns, worker, batch, count < batch->rows ? chosen : NULL, count, &values,
                              err));
    memcpy(lane->vectors + SORTED_FIRST_COLUMN, values.columns, values.column_count * sizeof *values.columns);
    char *rows[BATCH_ROWS];
    TRY(store_append(store,
                     &(struct batch){.columns = lane->vectors, .column_count = values.column_count + 1, .rows = count},
                     NULL, count, NULL, rows, err));
    for (size_t i = 0; i < count; i++)
        memcpy(rows[i], &headers[i], sizeof *headers);

    /* Each thread keeps to its own part of the share, so that runs are long. */
    size_t held = store->partitions[0].blocks.count * BLOCK_BYTES + store->rows * 2 * sizeof(struct sort_entry);
    size_t share = reservation_share(sorter->store->reservation);
    bool full = held > share / sharers || sorter->store->reservation->bytes > share + share / 4;
    return full || store->rows >= lane->trim_at ? rewrite(sorter, worker->index, worker, full, err) : 0;
}

/* A lane that has spilled may hold only the end of a partition, so it keeps its rows until the input ends. */
static int sort_morsel(struct consumer *consumer, struct worker_thread *worker, struct error *err) {
    struct sorter *sorter = (struct sorter *)consumer;
    struct sorter_lane *lane = lane_of(sorter->lanes, worker);
    struct store_lane *store = store_lane_of(sorter->store, worker);
    if (sorter->pace != PACE_BY_MORSEL || lane->spilled.count || !store->rows)
        return 0;
    struct block_list blocks = take_entries(lane, store);
    struct piece piece = {.shape = sorter->store->shape};
    piece.rows = sort_entries(sorter, lane, 0, &piece.count);
    store->rows = 0;
    int code = sorter->request->take_piece(sorter->request->context, worker, &piece, err);
    store_release(sorter->store, blocks);
    return code;
}

static int spill_rest(void *context, struct worker_thread *worker, size_t lane, struct error *err) {
    struct sorter *sorter = context;
    return sorter->lanes->slots[lane].state ? rewrite(sorter, lane, worker, true, err) : 0;
}

static int distribute_block(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    (void)err;
    const struct sorter *sorter = context;
    struct sorter_lane *lane = lane_of(sorter->lanes, worker);
    struct block_cursor cursor = block_cursor(sorter->loaded.items[index]);
    char *rows[DISTRIBUTED_ROWS];
    struct slice keys[DISTRIBUTED_ROWS];
    size_t pieces[DISTRIBUTED_ROWS];
    while (cursor.next < cursor.end) {
        size_t count = 0;
        for (; count < DISTRIBUTED_ROWS && cursor.next < cursor.end;
             cursor.next += row_size(sorter->store->shape, cursor.next)) {
            row_prefetch(cursor.next + READ_AHEAD);
            rows[count] = cursor.next;
            keys[count++] = cut_key(sorter, cursor.next);
        }
        splitters_find_pieces(&sorter->splitters, keys, count, pieces);
        for (size_t i = 0; i < count; i++)
            if (pieces[i] >= sorter->first_piece && pieces[i] < sorter->end_piece)
                buffer_append(&lane->pieces[pieces[i]], (struct slice){(const char *)&rows[i], sizeof *rows});
    }
    return 0;
}

static int sort_piece(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    const struct sorter *sorter = context;
    struct sorter_lane *lane = lane_of(sorter->lanes, worker);
    for (size_t i = 0; i < sorter->lanes->count; i++) {
        const struct sorter_lane *other = sorter->lanes->slots[i].state;
        struct buffer *found = &other->pieces[sorter->first_piece + index];
        add_entries(lane, (char *const *)found->data, found->size / sizeof(char *));
        buffer_free(found);
    }
    const size_t *starts = sorter->piece_starts + sorter->first_piece + index;
    struct piece piece = {.shape = sorter->store->shape, .before = starts[0], .after = sorter->rows - starts[1]};
    size_t shared = splitters_shared_by_piece(&sorter->splitters, sorter->first_piece + index);
    piece.rows = sort_entries(sorter, lane, shared, &piece.count);
    if (sorter->file)
        return sorted_file_append(sorter->file, worker, &piece, err);
    return sorter->request->take_piece(sorter->request->context, worker, &piece, err);
}

static void choose_pieces(struct sorter *sorter, struct key_list samples) {
    const struct step *step = sorter->step;
    sorter->splitters = splitters_choose(step->arena, samples, BLOCKS_PER_PIECE);
    sorter->piece_starts = ARENA_ARRAY(step->arena, size_t, sorter->splitters.keys.count + 2);
    for (size_t i = 0; i < step->execution->threads; i++) {
        struct sorter_lane *lane = lane_of(sorter->lanes, &step->execution->workers[i]);
        lane->piece_count = sorter->splitters.keys.count + 1;
        lane->pieces = ARENA_ARRAY(lane->arena, struct buffer, lane->piece_count);
    }
}

static int sort_loaded_pieces(struct sorter *sorter, struct error *err) {
    const struct step *step = sorter->step;
    TRY(run_morsels(step->execution, sorter->loaded.count, distribute_block, sorter, NULL, err));
    for (size_t piece = sorter->first_piece; piece < sorter->end_piece; piece++) {
        size_t end = sorter->piece_starts[piece];
        for (size_t i = 0; i < sorter->lanes->count; i++)
            end += ((const struct sorter_lane *)sorter->lanes->slots[i].state)->pieces[piece].size / sizeof(char *);
        sorter->piece_starts[piece + 1] = end;
    }
    return run_morsels(step->execution, sorter->end_piece - sorter->first_piece, sort_piece, sorter,
                       sorter->file ? NULL : step->next, err);
}

static int sort_in_memory(struct sorter *sorter, struct error *err) {
    struct arena *arena = sorter->step->arena;
    sorter->rows = store_rows(sorter->store);
    sorter->loaded = store_blocks(arena, sorter->store, 0);
    struct key_list samples = {0};
    LIST_EACH (block, &sorter->loaded)
        LIST_PUSH(arena, &samples, cut_key(sorter, (*block)->bytes));
    choose_pieces(sorter, samples);
    sorter->end_piece = sorter->splitters.keys.count + 1;
    return sort_loaded_pieces(sorter, err);
}

/* About how many bytes of rows have the commonest key that a piece may not be cut within. */
static size_t largest_uncut(const struct sorter *sorter, struct run_block_list blocks) {
    struct map totals = {0};
    size_t largest = 0;
    LIST_EACH (block, &blocks) {
        void **total = map_put(&totals, saved_cut_key(sorter, block->first_key));
        *total = *total ? *total : ARENA_NEW(sorter->step->arena, size_t);
        *(size_t *)*total += block->block->size;
        largest = MAX(largest, *(size_t *)*total);
    }
    map_free(&totals);
    return largest;
}

static int sort_from_disk(struct sorter *sorter, struct error *err) {
    struct arena *arena = sorter->step->arena;
    TRY(run_morsels(sorter->step->execution, sorter->lanes->count, spill_rest, sorter, NULL, err));
    struct run_block_list blocks = {0};
    size_t total_bytes = 0, room = reservation_share(sorter->store->reservation) / 2;
    for (size_t i = 0; i < sorter->lanes->count; i++) {
        struct sorter_lane *lane = sorter->lanes->slots[i].state;
        if (!lane)
            continue;
        sorter->rows += lane->spilled_rows;
        buffer_free(lane->entries);
        buffer_free(lane->scratch);
        LIST_EACH (block, &lane->spilled) {
            LIST_PUSH(arena, &blocks, *block);
            total_bytes += block->block->size;
        }
    }
    if (sorter->cut != CUT_ANYWHERE && largest_uncut(sorter, blocks) > 2 * room) {
        sorter->cut = CUT_ANYWHERE;
        TRY(sorted_file_open(sorter->step, sorter->request, sorter->rows, total_bytes, &sorter->file, err));
    }
    struct key_list samples = {0};
    LIST_EACH (block, &blocks)
        LIST_PUSH(arena, &samples, saved_cut_key(sorter, block->first_key));
    choose_pieces(sorter, samples);
    size_t piece_count = sorter->splitters.keys.count + 1, *starting = ARENA_ARRAY(arena, size_t, piece_count);
    LIST_EACH (block, &blocks) {
        struct slice ends[] = {saved_cut_key(sorter, block->first_key), saved_cut_key(sorter, block->last_key)};
        size_t pieces[COUNT_OF(ends)];
        splitters_find_pieces(&sorter->splitters, ends, COUNT_OF(ends), pieces);
        block->first_piece = pieces[0];
        block->last_piece = pieces[1];
        starting[block->first_piece] += block->block->size;
    }
    for (struct block_list spent = {0}; sorter->end_piece < piece_count; store_release(sorter->store, sorter->loaded)) {
        sorter->first_piece = sorter->end_piece;
        for (size_t bytes = 0; bytes < room && sorter->end_piece < piece_count;)
            bytes += starting[sorter->end_piece++];
        sorter->loaded.count = 0;
        LIST_EACH (block, &blocks)
            if (block->first_piece < sorter->end_piece && block->last_piece >= sorter->first_piece)
                LIST_PUSH(arena, &sorter->loaded, block->block);
        TRY(store_load(sorter->store, sorter->loaded, err));
        TRY(sort_loaded_pieces(sorter, err));
        spent.count = 0;
        LIST_EACH (block, &blocks)
            if (block->last_piece < sorter->end_piece && block->last_piece >= sorter->first_piece)
                LIST_PUSH(arena, &spent, block->block);
        store_discard(sorter->store, spent);
    }
    return sorter->file ? sorted_file_deliver(sorter->file, err) : 0;
}

struct row_shape *sorted_shape(struct arena *arena, const struct expr_list *columns) {
    struct expr_list stored = {0};
    LIST_PUSH(arena, &stored, expr_constant(arena, type_of(TYPE_BINARY), NULL_VALUE));
    LIST_EACH (column, columns)
        LIST_PUSH(arena, &stored, *column);
    return row_shape_new(arena, &stored, 0, sizeof(struct sorted_header));
}

int sort_input(const struct step *step, const struct sort_request *request, struct error *err) {
    struct expr_list keys = {0};
    LIST_EACH (key, &request->partition_by)
        LIST_PUSH(step->arena, &keys, *key);
    LIST_EACH (key, &request->order_by)
        LIST_PUSH(step->arena, &keys, key->expr);

    const struct plan *input = step_input(step);
    struct sorter sorter = {
        .consumer = {.push = collect},
        .step = step,
        .request = request,
        .cut = request->cut,
        .pace = request->has_whole_partitions ? PACE_UNDECIDED : PACE_AT_END,
        .keys = projection_new(step, keys, &input->outputs),
        .columns = projection_new(step, request->columns, &input->outputs),
        .store = store_new(step, request->shape, reservation_new(step->arena, step->execution->budget), 0),
        .lanes = lanes_new(step, make_lane, &sorter)};
    if (request->has_whole_partitions)
        sorter.consumer = (struct consumer){.push = collect, .end_morsel = sort_morsel, .next = step->next};
    TRY(produce(step->execution, input, &sorter.consumer, err));
    if (!sorter.store->spilled)
        return sort_in_memory(&sorter, err);
    int code = sort_from_disk(&sorter, err);
    store_release(sorter.store, sorter.loaded);
    return code;
}
