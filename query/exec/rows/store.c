/* Appends rows to blocks, spills the blocks to disk, and reads them back. */
#include "query/exec/rows/store.h"

#include "codec/base/io.h"
#include "query/exec/rows/spill_sweeper.h"

enum { MOST_PARTITION_BITS = 12 };

static size_t partition_count(const struct row_store *store) {
    return (size_t)1 << store->partition_bits;
}

/* A block larger than usual holds one row, so its size tells its capacity. */
static size_t block_capacity(size_t size) {
    return MAX(size + ROW_SLACK, BLOCK_BYTES);
}

static void release_block(struct row_store *store, struct row_block *block) {
    if (block->bytes)
        reservation_return_block(store->reservation, block->bytes, block_capacity(block->size));
    block->bytes = NULL;
}

void store_release(struct row_store *store, struct block_list blocks) {
    LIST_EACH (block, &blocks)
        release_block(store, *block);
}

void store_discard(struct row_store *store, struct block_list blocks) {
    struct buffer ranges = {0};
    store_release(store, blocks);
    LIST_EACH (block, &blocks) {
        struct spill_range range = {.fd = (*block)->fd, .offset = (*block)->offset, .size = (*block)->size};
        if (range.fd >= 0)
            buffer_append(&ranges, (struct slice){.data = (const char *)&range, .size = sizeof range});
        (*block)->fd = -1;
    }
    spill_sweeper_free_ranges(store->step->execution->sweeper, &ranges);
}

static void seal(struct partition_tail *tail) {
    if (tail->next) {
        struct row_block *last = tail->blocks.items[tail->blocks.count - 1];
        last->size = (size_t)(tail->next - last->bytes);
    }
    tail->next = tail->end = NULL;
}

struct block_list store_detach(struct store_lane *lane, size_t partition) {
    struct partition_tail *tail = &lane->partitions[partition];
    seal(tail);
    struct block_list blocks = tail->blocks;
    *tail = (struct partition_tail){0};
    return blocks;
}

static void release_lane(void *resource) {
    struct store_lane *lane = resource;
    for (size_t i = 0; i < partition_count(lane->store); i++)
        store_release(lane->store, store_detach(lane, i));
}

static void *make_lane(void *owner, struct arena *arena) {
    struct row_store *store = owner;
    struct store_lane *lane = ARENA_NEW(arena, struct store_lane);
    *lane = (struct store_lane){.store = store,
                                .arena = arena,
                                .source = row_source_new(arena, store->shape),
                                .partitions = ARENA_ARRAY(arena, struct partition_tail, partition_count(store)),
                                .read_buffer = buffer_in(arena)};
    arena_defer(arena, release_lane, lane);
    return lane;
}

struct row_store *store_new(const struct step *step, struct row_shape *shape, struct reservation *reservation,
                            unsigned partition_bits) {
    struct row_store *store = ARENA_NEW(step->arena, struct row_store);
    *store = (struct row_store){.step = step,
                                .shape = shape,
                                .reservation = reservation,
                                .partition_bits = partition_bits,
                                .spilled = false,
                                .lanes = lanes_new(step, make_lane, store)};
    return store;
}

void store_start_block(struct store_lane *lane, struct partition_tail *tail, size_t row_size) {
    seal(tail);
    size_t capacity = block_capacity(row_size);
    struct row_block *block = ARENA_NEW(lane->arena, struct row_block);
    *block = (struct row_block){
        .bytes = reservation_take_block(lane->store->reservation, capacity, !tail->blocks.count), .fd = -1};
    LIST_PUSH(lane->arena, &tail->blocks, block);
    POISON(block->bytes, capacity);
    tail->next = block->bytes;
    tail->end = block->bytes + capacity - ROW_SLACK;
}

int store_append(struct store_lane *lane, const struct batch *batch, const row_index *rows, size_t count,
                 const uint64_t *hashes, char **added, struct error *err) {
    row_source_set(lane->source, batch);
    for (size_t first = 0; first < count; first += STRIP_ROWS) {
        size_t strip = MIN(count - first, STRIP_ROWS);
        row_index indexes[STRIP_ROWS];
        char *room[STRIP_ROWS], **places = added ? added + first : room;
        for (size_t i = 0; i < strip; i++)
            indexes[i] = rows ? rows[first + i] : (row_index)(first + i);
        for (size_t i = 0; i < strip; i++) {
            size_t size = row_source_size(lane->source, indexes[i]);
            TRY(row_check_size(size, err));
            places[i] = store_reserve(lane, hashes ? hashes[indexes[i]] : 0, size);
        }
        row_source_write(lane->source, indexes, strip, places);
        for (size_t i = 0; hashes && i < strip; i++)
            memcpy(places[i], &hashes[indexes[i]], sizeof *hashes);
    }
    return 0;
}

static int write_block(struct row_store *store, struct worker_thread *worker, struct row_block *block,
                       struct error *err) {
    if (worker->spill_fd < 0)
        TRY(spill_file_open(store->step->execution, &worker->spill_fd, err));
    TRY(io_write_at(worker->spill_fd, (struct slice){block->bytes, block->size}, worker->spill_size, SPILL_NAME, err));
    block->fd = worker->spill_fd;
    block->offset = worker->spill_size;
    worker->spill_size += block->size;
    release_block(store, block);
    return 0;
}

int store_spill(struct store_lane *lane, struct worker_thread *worker, bool everything, struct error *err) {
    if (!lane->store->spilled)
        lane->store->spilled = true;
    for (size_t i = 0; i < partition_count(lane->store); i++) {
        struct partition_tail *tail = &lane->partitions[i];
        if (everything)
            seal(tail);
        for (; tail->spilled + (tail->next != NULL) < tail->blocks.count; tail->spilled++)
            TRY(write_block(lane->store, worker, tail->blocks.items[tail->spilled], err));
    }
    return 0;
}

int store_spill_if_needed(struct store_lane *lane, struct worker_thread *worker, struct error *err) {
    bool needed = lane->store->spilled || reservation_exceeded(lane->store->reservation);
    return needed ? store_spill(lane, worker, false, err) : 0;
}

static int spill_lane(void *context, struct worker_thread *worker, size_t lane, struct error *err) {
    struct store_lane *state = ((struct row_store *)context)->lanes->slots[lane].state;
    return state ? store_spill(state, worker, true, err) : 0;
}

int store_spill_all(struct row_store *store, struct error *err) {
    return run_morsels(store->step->execution, store->lanes->count, spill_lane, store, NULL, err);
}

size_t store_rows(const struct row_store *store) {
    size_t rows = 0;
    for (size_t i = 0; i < store->lanes->count; i++) {
        const struct store_lane *lane = store->lanes->slots[i].state;
        rows += lane ? lane->rows : 0;
    }
    return rows;
}

static void list_blocks(struct arena *arena, struct row_store *store, size_t partition, struct block_list *blocks) {
    for (size_t i = 0; i < store->lanes->count; i++) {
        struct store_lane *lane = store->lanes->slots[i].state;
        if (!lane)
            continue;
        seal(&lane->partitions[partition]);
        LIST_EACH (block, &lane->partitions[partition].blocks)
            LIST_PUSH(arena, blocks, *block);
    }
}

struct block_list store_blocks(struct arena *arena, struct row_store *store, size_t partition) {
    struct block_list blocks = {0};
    list_blocks(arena, store, partition, &blocks);
    return blocks;
}

static struct block_list all_blocks(struct row_store *store) {
    struct block_list blocks = {0};
    for (size_t i = 0; i < partition_count(store); i++)
        list_blocks(store->step->arena, store, i, &blocks);
    return blocks;
}

void store_discard_all(struct row_store *store) {
    if (store->spilled)
        store_discard(store, all_blocks(store));
}

size_t store_bytes(struct row_store *store) {
    size_t bytes = 0;
    struct block_list blocks = all_blocks(store);
    LIST_EACH (block, &blocks)
        bytes += (*block)->size;
    return bytes;
}

unsigned store_bits_to_fit(struct row_store *store, size_t room) {
    /* Each thread holds one open block for each partition. */
    size_t affordable = MAX(store->reservation->budget->limit / 2 / BLOCK_BYTES / store->lanes->count, 16);
    size_t bytes = store_bytes(store);
    unsigned bits = store->partition_bits;
    while (bytes >> bits > room && bits < MOST_PARTITION_BITS && (size_t)2 << bits <= affordable)
        bits++;
    return bits;
}

static int read_from_disk(const struct row_block *block, char *into, struct error *err) {
    size_t got;
    TRY(io_read_at(block->fd, into, block->size, block->offset, &got, SPILL_NAME, err));
    return got == block->size ? 0 : fail(err, EIO, SPILL_NAME " was cut short");
}

int store_read_block(struct row_store *store, struct worker_thread *worker, const struct row_block *block,
                     struct block_cursor *cursor, struct error *err) {
    char *bytes = block->bytes;
    if (!bytes) {
        bytes = buffer_reserve(store_lane_of(store, worker)->read_buffer, block->size);
        TRY(read_from_disk(block, bytes, err));
    }
    *cursor = (struct block_cursor){.next = bytes, .end = bytes + block->size};
    return 0;
}

/* A pass over some blocks, one to a morsel. */
struct pass {
    struct row_store *store;
    struct block_list blocks;
    struct row_store *target;
    bool in_order;
    struct consumer *consumer;
    struct lanes *readers;
};

static int load_block(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    (void)worker;
    struct pass *pass = context;
    struct row_block *block = pass->blocks.items[index];
    if (block->bytes)
        return 0;
    block->bytes = reservation_take_block(pass->store->reservation, block_capacity(block->size), false);
    return read_from_disk(block, block->bytes, err);
}

int store_load(struct row_store *store, struct block_list blocks, struct error *err) {
    return run_morsels(store->step->execution, blocks.count, load_block,
                       &(struct pass){.store = store, .blocks = blocks}, NULL, err);
}

static int move_block(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    struct pass *pass = context;
    if (pass->in_order)
        TRY(worker_await_turn(worker, err));
    struct store_lane *lane =
        store_lane_of(pass->target, pass->in_order ? pass->store->step->execution->workers : worker);
    struct block_cursor cursor;
    TRY(store_read_block(pass->store, worker, pass->blocks.items[index], &cursor, err));
    for (size_t size; cursor.next < cursor.end; cursor.next += size) {
        size = row_size(pass->store->shape, cursor.next);
        memcpy(store_reserve(lane, row_hash(cursor.next), size), cursor.next, size);
    }
    release_block(pass->store, pass->blocks.items[index]);
    return store_spill(lane, worker, false, err);
}

int store_repartition(struct row_store *store, unsigned bits, bool in_order, struct row_store **out,
                      struct error *err) {
    struct pass pass = {.store = store,
                        .blocks = all_blocks(store),
                        .target = store_new(store->step, store->shape, store->reservation, bits),
                        .in_order = in_order};
    TRY(run_morsels(store->step->execution, pass.blocks.count, move_block, &pass, NULL, err));
    store_discard(store, pass.blocks);
    *out = pass.target;
    return store_spill_all(pass.target, err);
}

static void *make_reader(void *owner, struct arena *arena) {
    const struct row_shape *shape = owner;
    return row_reader_new(arena, shape, 0, shape->field_count);
}

static int replay_block(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    struct pass *pass = context;
    struct row_reader *reader = lane_of(pass->readers, worker);
    struct block_cursor cursor;
    TRY(store_read_block(pass->store, worker, pass->blocks.items[index], &cursor, err));
    char *rows[BATCH_ROWS];
    for (size_t count;
         (count = block_next_rows(&cursor, reader->shape, rows, pass->store->step->execution->batch_rows));)
        TRY(consumer_push(pass->consumer, worker, row_reader_read(reader, rows, count), err));
    return 0;
}

int store_replay(const struct step *step, struct row_store *store, struct block_list blocks, struct consumer *consumer,
                 struct error *err) {
    struct arena arena = {0};
    struct step replay = {.execution = step->execution, .plan = step->plan, .next = consumer, .arena = &arena};
    struct pass pass = {.store = store,
                        .blocks = blocks,
                        .consumer = consumer,
                        .readers = lanes_new(&replay, make_reader, store->shape)};
    int code = run_morsels(step->execution, blocks.count, replay_block, &pass, consumer, err);
    arena_free(&arena);
    return code;
}
