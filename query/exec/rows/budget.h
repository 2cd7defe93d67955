/* The memory that a statement's operators hold rows in, and how they share it. */
#pragma once

#include "codec/base/arena.h"
#include "codec/base/pages.h"

#include <pthread.h>
#include <stdatomic.h>

/* Just short of a power of two, so that the first rows of many blocks do not fight for the same cache sets. */
enum { BLOCK_BYTES = 128 * KIB - 192 };

struct budget {
    size_t limit;
    atomic_size_t used;
    pthread_mutex_t lock;
    struct arena slabs;             /* guarded by lock */
    struct free_block *free_blocks; /* guarded by lock */
    struct page_range untouched;    /* guarded by lock */
    size_t blocks_made;             /* guarded by lock; not counting those that may stay empty */
};

/* What one operator holds, over all its threads. */
struct reservation {
    struct budget *budget;
    atomic_size_t bytes;
};

struct budget *budget_new(struct arena *arena, size_t limit);
/* Whatever it still counts is given back with the arena. */
struct reservation *reservation_new(struct arena *arena, struct budget *budget);
void reservation_add(struct reservation *reservation, ptrdiff_t bytes);
/* What the operator may hold: half of what the others leave, so that all of them together stay within the limit. */
size_t reservation_share(const struct reservation *reservation);

static inline bool reservation_exceeded(const struct reservation *reservation) {
    return reservation->bytes > reservation_share(reservation);
}

/* Uninitialised. Blocks of up to BLOCK_BYTES are recycled. One that `may_stay_empty` costs only the pages that are
 * touched. */
char *reservation_take_block(struct reservation *reservation, size_t size, bool may_stay_empty);
void reservation_return_block(struct reservation *reservation, char *block, size_t size);
/* Zeroed, and on huge pages when large: for hash tables. One that `may_stay_empty` costs only the pages that are
 * touched. */
void *reservation_take_array(struct reservation *reservation, size_t size, bool may_stay_empty);
void reservation_return_array(struct reservation *reservation, void *array, size_t size);
