/* Rows kept in blocks, in memory or on disk. Each worker appends to its own part; afterwards anyone reads. */
#pragma once

#include "codec/base/buffer.h"
#include "query/exec/execution_internal.h"
#include "query/exec/rows/row.h"

/* How far ahead rows are fetched, as the processor follows neither many partitions nor rows of varying size. */
enum { WRITE_AHEAD = 192, READ_AHEAD_ROWS = 12 };

struct row_block {
    char *bytes; /* NULL while it is only on disk */
    size_t size;
    int fd; /* -1 while it is only in memory */
    uint64_t offset;
};

struct block_list {
    LIST_OF(struct row_block *);
};

struct partition_tail {
    char *next, *end; /* the room in the last block */
    struct block_list blocks;
    size_t spilled; /* the first blocks, that are on disk */
};

/* One worker's part of a store. */
struct store_lane {
    struct row_store *store;
    struct arena *arena;
    struct row_source *source;
    struct partition_tail *partitions;
    struct buffer *read_buffer;
    size_t rows;
};

/* With partition_bits, a row's header starts with its hash, whose top bits choose its partition. */
struct row_store {
    const struct step *step;
    struct row_shape *shape;
    struct reservation *reservation;
    unsigned partition_bits;
    atomic_bool spilled;
    struct lanes *lanes;
};

struct row_store *store_new(const struct step *step, struct row_shape *shape, struct reservation *reservation,
                            unsigned partition_bits);

static inline struct store_lane *store_lane_of(struct row_store *store, const struct worker_thread *worker) {
    return lane_of(store->lanes, worker);
}

static inline size_t partition_of(uint64_t hash, unsigned bits) {
    return (hash >> 1) >> (63 - bits);
}

static inline uint64_t row_hash(const char *row) {
    return *(const uint64_t *)row;
}

void store_start_block(struct store_lane *lane, struct partition_tail *tail, size_t row_size);

/* Room for one row, which stays where it is until its block is spilled or released. */
static ALWAYS_INLINE char *store_reserve(struct store_lane *lane, uint64_t hash, size_t size) {
    struct partition_tail *tail = &lane->partitions[partition_of(hash, lane->store->partition_bits)];
    if (UNLIKELY(size > (size_t)(tail->end - tail->next)))
        store_start_block(lane, tail, size);
    char *row = tail->next;
    UNPOISON(row, size + ROW_SLACK);
    __builtin_prefetch(row + size + WRITE_AHEAD, true);
    tail->next += size;
    lane->rows++;
    return row;
}

/* Appends the selected rows of a batch. `hashes`, if given, start their headers. `added`, if given, gets the rows. */
MUST_CHECK int store_append(struct store_lane *lane, const struct batch *batch, const row_index *rows, size_t count,
                            const uint64_t *hashes, char **added, struct error *err);
/* Once the store has outgrown its share of memory, writes the lane's full blocks to disk. */
MUST_CHECK int store_spill_if_needed(struct store_lane *lane, struct worker_thread *worker, struct error *err);
/* Writes the lane's full blocks to disk, and with `everything` the others too. */
MUST_CHECK int store_spill(struct store_lane *lane, struct worker_thread *worker, bool everything, struct error *err);
/* Takes a partition's blocks out of the lane, to be released by the caller. */
struct block_list store_detach(struct store_lane *lane, size_t partition);

/* These are for when appending is over. */
size_t store_rows(const struct row_store *store);
struct block_list store_blocks(struct arena *arena, struct row_store *store, size_t partition);
size_t store_bytes(struct row_store *store);
/* The fewest partition bits with which each partition would fit in `room`, within what memory allows. */
unsigned store_bits_to_fit(struct row_store *store, size_t room);
/* Moves the rows to disk in a new store with more partitions; if `in_order`, on one thread, so that each keeps it. */
MUST_CHECK int store_repartition(struct row_store *store, unsigned bits, bool in_order, struct row_store **out,
                                 struct error *err);
/* Writes all that is still in memory to disk. */
MUST_CHECK int store_spill_all(struct row_store *store, struct error *err);
/* Reads blocks back into memory. */
MUST_CHECK int store_load(struct row_store *store, struct block_list blocks, struct error *err);
/* Frees the blocks' memory; those on disk can be loaded again. */
void store_release(struct row_store *store, struct block_list blocks);
/* Frees their space on disk as well. Not for workers. */
void store_discard(struct row_store *store, struct block_list blocks);
void store_discard_all(struct row_store *store);

struct block_cursor {
    char *next, *end;
};

/* A block on disk is read into the worker's buffer, where it stays until the next one is. */
MUST_CHECK int store_read_block(struct row_store *store, struct worker_thread *worker, const struct row_block *block,
                                struct block_cursor *cursor, struct error *err);

static inline struct block_cursor block_cursor(const struct row_block *block) {
    return (struct block_cursor){.next = block->bytes, .end = block->bytes + block->size};
}

/* Returns how many rows it listed: 0 at the end. */
static inline size_t block_next_rows(struct block_cursor *cursor, const struct row_shape *shape, char **rows,
                                     size_t most) {
    size_t count = 0;
    char *next = cursor->next;
    for (size_t size; count < most && next < cursor->end; next += size) {
        size = row_size(shape, next);
        __builtin_prefetch(next + READ_AHEAD_ROWS * size);
        __builtin_prefetch(next + READ_AHEAD_ROWS * size + size / 2);
        rows[count++] = next;
    }
    cursor->next = next;
    return count;
}

/* Pushes the blocks' rows, with all their columns, to a consumer. */
MUST_CHECK int store_replay(const struct step *step, struct row_store *store, struct block_list blocks,
                            struct consumer *consumer, struct error *err);
