/* Counts the memory that operators hold, and recycles their blocks. */
#include "query/exec/rows/budget.h"

#include "codec/base/memory.h"
#include "codec/base/threads.h"

enum { SMALL_QUERY_BLOCKS = 32 }; /* these come from malloc, which costs only the pages that are touched */
static const size_t SLABS_AT_ONCE = 8;

struct free_block {
    struct free_block *next;
};

static void *free_slabs(void *slabs) {
    arena_free(slabs);
    free(slabs);
    return NULL;
}

/* Giving back a gigabyte takes a tenth of a second, which the statement's commit need not wait for. */
static void free_budget(void *resource) {
    struct budget *budget = resource;
    struct arena *slabs = memcpy(memory_resize(NULL, sizeof *slabs), &budget->slabs, sizeof *slabs);
    pthread_t thread;
    if (budget->blocks_made > SMALL_QUERY_BLOCKS + SLABS_AT_ONCE &&
        thread_start_beside(&thread, free_slabs, slabs) == 0)
        pthread_detach(thread);
    else
        free_slabs(slabs);
}

struct budget *budget_new(struct arena *arena, size_t limit) {
    struct budget *budget = ARENA_NEW(arena, struct budget);
    *budget = (struct budget){.limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(arena, free_budget, budget);
    return budget;
}

static void release_reservation(void *resource) {
    struct reservation *reservation = resource;
    reservation_add(reservation, -(ptrdiff_t)reservation->bytes);
}

struct reservation *reservation_new(struct arena *arena, struct budget *budget) {
    struct reservation *reservation = ARENA_NEW(arena, struct reservation);
    reservation->budget = budget;
    arena_defer(arena, release_reservation, reservation);
    return reservation;
}

void reservation_add(struct reservation *reservation, ptrdiff_t bytes) {
    reservation->bytes += (size_t)bytes;
    reservation->budget->used += (size_t)bytes;
}

size_t reservation_share(const struct reservation *reservation) {
    size_t limit = reservation->budget->limit, own = reservation->bytes, used = reservation->budget->used;
    size_t others = MIN(used - MIN(own, used), limit);
    return MAX((limit - others) / 2, MAX(limit / 16, MIB));
}

static void unmap_slabs(void *first) {
    pages_unmap(first, SLABS_AT_ONCE * HUGE_PAGE);
}

static char *take_slab(struct budget *budget) {
    pthread_mutex_lock(&budget->lock);
    if (budget->untouched.next == budget->untouched.end) {
        budget->untouched = pages_reserve(SLABS_AT_ONCE * HUGE_PAGE);
        arena_defer(&budget->slabs, unmap_slabs, budget->untouched.next);
    }
    struct page_range slab = pages_take(&budget->untouched);
    pthread_mutex_unlock(&budget->lock);
    pages_touch(slab);
    return slab.next;
}

static void push_free_block(struct budget *budget, char *bytes) {
    struct free_block *block = (struct free_block *)bytes;
    UNPOISON(block, sizeof *block);
    block->next = budget->free_blocks;
    POISON(block + 1, BLOCK_BYTES - sizeof *block);
    budget->free_blocks = block;
}

/* Returns NULL if there is none free and it is time to map a slab. */
static char *take_ready_block(struct budget *budget, bool may_stay_empty) {
    pthread_mutex_lock(&budget->lock);
    char *block = (char *)budget->free_blocks;
    if (block) {
        budget->free_blocks = budget->free_blocks->next;
    } else if (may_stay_empty || budget->blocks_made++ < SMALL_QUERY_BLOCKS) {
        block = memory_resize(NULL, BLOCK_BYTES);
        arena_defer(&budget->slabs, free, block);
    }
    pthread_mutex_unlock(&budget->lock);
    return block;
}

char *reservation_take_block(struct reservation *reservation, size_t size, bool may_stay_empty) {
    reservation_add(reservation, (ptrdiff_t)MAX(size, BLOCK_BYTES));
    if (size > BLOCK_BYTES)
        return memory_resize(NULL, size);
    struct budget *budget = reservation->budget;
    char *block = take_ready_block(budget, may_stay_empty);
    if (block) {
        UNPOISON(block, BLOCK_BYTES);
        return block;
    }
    char *slab = take_slab(budget);
    pthread_mutex_lock(&budget->lock);
    for (size_t i = HUGE_PAGE / BLOCK_BYTES - 1; i > 0; i--)
        push_free_block(budget, slab + i * BLOCK_BYTES);
    pthread_mutex_unlock(&budget->lock);
    return slab;
}

void reservation_return_block(struct reservation *reservation, char *block, size_t size) {
    reservation_add(reservation, -(ptrdiff_t)MAX(size, BLOCK_BYTES));
    if (size > BLOCK_BYTES) {
        free(block);
        return;
    }
    pthread_mutex_lock(&reservation->budget->lock);
    push_free_block(reservation->budget, block);
    pthread_mutex_unlock(&reservation->budget->lock);
}

void *reservation_take_array(struct reservation *reservation, size_t size, bool may_stay_empty) {
    reservation_add(reservation, (ptrdiff_t)size);
    if (size >= HUGE_PAGE)
        return may_stay_empty ? pages_reserve(size).next : pages_map(size);
    void *array = memory_zeroed(size);
    if (!may_stay_empty && size >= BLOCK_BYTES)
        pages_fill(array, size);
    return array;
}

void reservation_return_array(struct reservation *reservation, void *array, size_t size) {
    reservation_add(reservation, -(ptrdiff_t)size);
    if (size < HUGE_PAGE)
        free(array);
    else
        pages_unmap(array, size);
}
