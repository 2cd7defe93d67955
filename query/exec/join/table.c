/* Builds and searches the hash table over a join's right rows. */
#include "query/exec/join/table.h"
#include "query/exec/rows/tagged_pointer.h"

enum { MOST_ROWS_ALONE = 128 * KIB };

struct builder {
    struct join_table *table;
    struct row_store *store;
    struct block_list blocks;
    bool is_alone; /* one thread inserts all the rows, which spares it atomic operations */
};

/* From bits that choose neither the bucket nor the partition. */
static uint64_t tag_of(uint64_t hash) {
    return (uint64_t)1 << (POINTER_BITS + (hash >> 40 & 15)) | (uint64_t)1 << (POINTER_BITS + (hash >> 44 & 15));
}

bool join_row_can_match(const struct row_store *store, const char *row) {
    const struct join_plan *join = &store->step->plan->join;
    for (size_t key = 0; key < join->keys.count; key++)
        if (row_is_null(store->shape, row, key) && !join->keys.items[key].null_safe)
            return false;
    return true;
}

static _Atomic uint64_t *bucket_of(const struct join_table *table, const struct row_shape *shape, const char *row) {
    if (!table->is_direct)
        return &table->buckets[row_hash(row) & table->mask];
    return &table->buckets[key_position(*(const int64_t *)(row + shape->fields[0].offset), table->least,
                                        table->bucket_count - 1)];
}

/* Rows with one hash, chained from the first to the last. */
struct row_chain {
    struct join_row *first, *last;
    _Atomic uint64_t *bucket;
};

/* Returns the rest of the bucket's chain, unless that surely lacks their hash. */
static ALWAYS_INLINE const struct join_row *insert(struct row_chain rows, bool is_alone) {
    uint64_t old = atomic_load_explicit(rows.bucket, memory_order_relaxed), new, tag = tag_of(rows.first->hash);
    do {
        rows.last->next = tagged_pointer(old);
        new = tagged_make(tagged_tag(old) | tag, rows.first);
    } while (!is_alone && !atomic_compare_exchange_weak_explicit(rows.bucket, &old, new, memory_order_acq_rel,
                                                                 memory_order_relaxed));
    if (is_alone)
        atomic_store_explicit(rows.bucket, new, memory_order_relaxed);
    return (old & tag) == tag ? rows.last->next : NULL;
}

static void insert_block(const struct builder *builder, const struct row_block *block) {
    struct join_table *table = builder->table;
    const struct row_shape *shape = builder->store->shape;
    struct block_cursor cursor = block_cursor(block);
    bool has_nulls = false, has_repeats = table->has_repeats;
    for (size_t key = 0; key < shape->key_count; key++)
        has_nulls |= shape->fields[key].null;
    char *rows[BATCH_ROWS];
    _Atomic uint64_t *buckets[BATCH_ROWS];
    for (size_t count; (count = block_next_rows(&cursor, shape, rows, BATCH_ROWS));) {
        for (size_t i = 0; i < count; i++) {
            buckets[i] = bucket_of(table, shape, rows[i]);
            __builtin_prefetch((void *)buckets[i], true);
            ((struct join_row *)rows[i])->next = NULL; /* so that no atomic operation waits for the row */
        }
        /* Backwards, so that the matches in a small table come out in its order. */
        struct row_chain commonest = {0}; /* goes in at once, so that threads do not fight over its bucket */
        for (size_t guess = count / 2; count--;) {
            struct join_row *row = (struct join_row *)rows[count];
            if (has_nulls && !join_row_can_match(builder->store, rows[count]))
                continue;
            if (has_repeats && buckets[count] == buckets[guess] && row->hash == row_hash(rows[guess])) {
                row->next = commonest.first;
                commonest = (struct row_chain){.first = row, .last = commonest.last ?: row, .bucket = buckets[count]};
                continue;
            }
            struct row_chain one = {.first = row, .last = row, .bucket = buckets[count]};
            for (const struct join_row *other = insert(one, builder->is_alone); !has_repeats && other;
                 other = other->next)
                has_repeats = other->hash == row->hash;
        }
        if (commonest.first)
            insert(commonest, builder->is_alone);
    }
    if (has_repeats)
        table->has_repeats = true;
}

static int insert_blocks(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    (void)worker, (void)err;
    const struct builder *builder = context;
    for (size_t end = builder->is_alone ? builder->blocks.count : index + 1; index < end; index++)
        insert_block(builder, builder->blocks.items[index]);
    return 0;
}

static void free_table(void *resource) {
    struct join_table *table = resource;
    reservation_return_array(table->reservation, (void *)table->buckets, table->bucket_count * sizeof(uint64_t));
}

int join_table_build(struct arena *arena, struct row_store *store, struct block_list blocks, size_t rows,
                     const struct key_range *range, struct join_table **out, struct error *err) {
    /* A small table can afford to be sparse, which keeps its chains to one row. */
    enum { SMALL_ROWS = 16 * KIB };
    size_t capacity = 64;
    while (capacity < rows + 3 * MIN(rows, SMALL_ROWS))
        capacity *= 2;
    uint64_t values = range ? key_range_size(range) : UINT64_MAX;
    bool is_direct = values <= MAX(2 * capacity, MIN(64 * rows, 16 * SMALL_ROWS));
    capacity = is_direct ? values + 1 : capacity; /* the last stays empty, for keys outside the range */
    struct join_table *table = *out = ARENA_NEW(arena, struct join_table);
    *table = (struct join_table){
        .buckets = reservation_take_array(store->reservation, capacity * sizeof(uint64_t), capacity > 64 * rows),
        .bucket_count = capacity,
        .mask = capacity - 1,
        .is_direct = is_direct,
        .least = is_direct ? range->least : 0,
        .reservation = store->reservation};
    arena_defer(arena, free_table, table);
    struct builder builder = {.table = table,
                              .store = store,
                              .blocks = blocks,
                              .is_alone = rows <= MOST_ROWS_ALONE || store->step->execution->threads == 1};
    return run_morsels(store->step->execution, builder.is_alone ? 1 : blocks.count, insert_blocks, &builder, NULL, err);
}

void join_table_find_direct(const struct join_table *table, const struct vector *keys, size_t count,
                            struct join_row **restrict chains) {
    const uint64_t *buckets = (const uint64_t *)table->buckets, size = table->bucket_count - 1;
    const int64_t *values = keys->integers, least = table->least;
    for (size_t i = 0; i < count; i++)
        chains[i] = tagged_pointer(buckets[key_position(values[i], least, size)]);
    for (size_t i = 0; keys->has_nulls && i < count; i++)
        chains[i] = keys->nulls[i] ? NULL : chains[i];
}

void join_table_find(const struct join_table *table, const uint64_t *hashes, size_t count, struct join_row **chains) {
    const uint64_t *buckets = (const uint64_t *)table->buckets;
    size_t mask = table->mask;
    /* In a loop of their own, where the cache misses overlap. */
    for (size_t i = 0; i < count; i++)
        chains[i] = (struct join_row *)(uintptr_t)buckets[hashes[i] & mask];
    uint8_t is_present[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        uint64_t bucket = (uintptr_t)chains[i], tag = tag_of(hashes[i]);
        is_present[i] = (bucket & tag) == tag;
        chains[i] = tagged_pointer(bucket & -(uint64_t)is_present[i]);
    }
    row_index rows[BATCH_ROWS], passing[BATCH_ROWS];
    for (size_t left = select_flagged(is_present, count, rows); left;) {
        uint8_t differs[BATCH_ROWS];
        for (size_t i = 0; i < left; i++)
            differs[i] = chains[rows[i]]->hash != hashes[rows[i]];
        size_t passed = select_flagged(differs, left, passing);
        left = 0;
        for (size_t i = 0; i < passed; i++) {
            size_t row = rows[left] = rows[passing[i]];
            chains[row] = chains[row]->next;
            left += chains[row] != NULL;
        }
    }
}

double join_table_usual_chain(const struct join_table *table, const struct row_shape *shape, struct block_list blocks) {
    enum { SAMPLED_BLOCKS = 64, SAMPLES = 1024, MOST_STEPS = 32 * SAMPLES };
    size_t step = blocks.count / SAMPLED_BLOCKS + 1, samples = 0, steps = 0;
    char *rows[BATCH_ROWS];
    for (size_t block = 0; block < blocks.count; block += step) {
        struct block_cursor cursor = block_cursor(blocks.items[block]);
        size_t count = block_next_rows(&cursor, shape, rows, BATCH_ROWS);
        for (size_t i = 0; i < count; i += MIN(blocks.count, SAMPLED_BLOCKS), samples++) {
            const struct join_row *row = tagged_pointer(*bucket_of(table, shape, rows[i]));
            for (; row && steps < MOST_STEPS; row = row->next)
                steps++;
        }
    }
    return (double)steps / (double)MAX(MIN(samples, SAMPLES), 1);
}

void join_chains_prefetch(struct join_row *const *chains, size_t count, size_t levels) {
    struct join_row *level[BATCH_ROWS];
    for (; levels && count; levels--, chains = level) {
        size_t present = 0;
        for (size_t i = 0; i < count; i++) {
            const struct join_row *row = level[present] = chains[i];
            present += row != NULL;
        }
        for (count = 0; count < present; count++) {
            level[count] = level[count]->next;
            __builtin_prefetch(level[count]);
        }
    }
}

enum { BUCKETS_PER_MORSEL = 8 * KIB, BUCKETS_AT_ONCE = 128, LEVELS_BEFORE_COPYING = 64 };

static int copy_chains(void *context, struct worker_thread *worker, size_t morsel, struct error *err) {
    (void)err;
    const struct builder *builder = context;
    struct store_lane *lane = store_lane_of(builder->store, worker);
    uint64_t *buckets = (uint64_t *)builder->table->buckets;
    size_t end = MIN((morsel + 1) * BUCKETS_PER_MORSEL, builder->table->bucket_count);
    for (size_t first = morsel * BUCKETS_PER_MORSEL; first < end; first += BUCKETS_AT_ONCE) {
        struct join_row *chains[BUCKETS_AT_ONCE];
        size_t count = MIN(end - first, BUCKETS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            chains[i] = tagged_pointer(buckets[first + i]);
        join_chains_prefetch(chains, count, LEVELS_BEFORE_COPYING);
        for (size_t i = 0; i < count; i++) {
            for (struct join_row **link = &chains[i]; *link; link = &(*link)->next) {
                size_t size = row_size(builder->store->shape, (const char *)*link);
                *link = memcpy(store_reserve(lane, 0, size), *link, size);
            }
            buckets[first + i] = tagged_make(tagged_tag(buckets[first + i]), chains[i]);
        }
    }
    return 0;
}

int join_table_cluster(struct join_table *table, struct row_store *store, struct error *err) {
    struct builder builder = {.table = table, .store = store_new(store->step, store->shape, store->reservation, 0)};
    table->is_clustered = true;
    return run_morsels(store->step->execution, (table->bucket_count - 1) / BUCKETS_PER_MORSEL + 1, copy_chains,
                       &builder, NULL, err);
}
