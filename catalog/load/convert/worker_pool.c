/* Keeps each piece in a slot until its result is delivered. Any thread does any slot's work, and there are more slots
 * than threads, so that pieces keep flowing while some slots encode a whole group of rows. */
#include "catalog/load/convert/worker_pool.h"

#include "codec/base/memory.h"
#include "codec/base/threads.h"

#include <pthread.h>

enum { MAX_THREADS = 12, MAX_SLOTS = 2 * MAX_THREADS + 2, BUDGET_PER_THREAD = 8 * MIB };

/* In the order in which a slot goes through them. It is BUSY between UNREAD and READ, and between DELIVERED and FREE.
 */
enum slot_state { SLOT_FREE, SLOT_UNREAD, SLOT_READ, SLOT_DELIVERED, SLOT_BUSY };

struct piece_slot {
    enum slot_state state;
    uint64_t number; /* of its latest piece */
    struct buffer *text;
    struct piece_worker *worker;
    struct piece_result result;
};

struct worker_pool {
    const struct piece_plan *plan;
    deliver_function *deliver;
    void *taker;
    pthread_t threads[MAX_THREADS];
    size_t thread_count, slot_count;

    pthread_mutex_t lock; /* guards the rest, but for the contents of a slot that is BUSY */
    pthread_cond_t has_work, has_progressed;
    struct piece_slot slots[MAX_SLOTS];
    uint64_t submitted, delivered;
    struct error failure; /* of encoding rows that had been delivered */
    bool stopping;
};

/* The functions from here on are called with the lock held, and let go of it while they work or wait. */

static struct piece_slot *oldest_slot(struct worker_pool *pool, enum slot_state state) {
    struct piece_slot *oldest = NULL;
    for (struct piece_slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++)
        if (slot->state == state && (!oldest || slot->number < oldest->number))
            oldest = slot;
    return oldest;
}

static bool read_a_piece(struct worker_pool *pool) {
    struct piece_slot *slot = oldest_slot(pool, SLOT_UNREAD);
    if (!slot)
        return false;
    slot->state = SLOT_BUSY;
    pthread_mutex_unlock(&pool->lock);
    piece_from_text(slot->worker, buffer_slice(slot->text), &slot->result);
    pthread_mutex_lock(&pool->lock);
    slot->state = SLOT_READ;
    return true;
}

static bool encode_for_a_slot(struct worker_pool *pool) {
    struct piece_slot *slot = oldest_slot(pool, SLOT_DELIVERED);
    struct error err;
    if (!slot)
        return false;
    slot->state = SLOT_BUSY;
    pthread_mutex_unlock(&pool->lock);
    int code = piece_worker_encode(slot->worker, &err);
    pthread_mutex_lock(&pool->lock);
    slot->state = SLOT_FREE;
    if (code && !pool->failure.code)
        pool->failure = err;
    return true;
}

static int deliver_ready(struct worker_pool *pool, struct error *err) {
    for (struct piece_slot *slot; (slot = oldest_slot(pool, SLOT_READ)) && slot->number == pool->delivered;) {
        pthread_mutex_unlock(&pool->lock);
        int code = pool->deliver(pool->taker, &slot->result, err);
        pthread_mutex_lock(&pool->lock);
        TRY(code);
        pool->delivered++;
        slot->state = pool->plan->sink ? SLOT_DELIVERED : SLOT_FREE;
    }
    if (pool->failure.code)
        *err = pool->failure;
    return pool->failure.code;
}

/* The submitter reads a piece rather than wait, since on a busy machine a thread may be slow to wake. */
static int await_free_slots(struct worker_pool *pool, size_t wanted, struct error *err) {
    for (;;) {
        TRY(deliver_ready(pool, err));
        size_t free_slots = 0;
        for (size_t i = 0; i < pool->slot_count; i++)
            free_slots += pool->slots[i].state == SLOT_FREE;
        if (free_slots >= wanted)
            return 0;
        if (oldest_slot(pool, SLOT_DELIVERED))
            pthread_cond_signal(&pool->has_work);
        if (!read_a_piece(pool))
            pthread_cond_wait(&pool->has_progressed, &pool->lock);
    }
}

/* These take the lock themselves. */

static void *work(void *argument) {
    struct worker_pool *pool = argument;
    memory_prefer_huge_pages();
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        if (encode_for_a_slot(pool) || read_a_piece(pool))
            pthread_cond_signal(&pool->has_progressed);
        else
            pthread_cond_wait(&pool->has_work, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void stop_threads(void *resource) {
    struct worker_pool *pool = resource;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
}

struct worker_pool *worker_pool_start(struct arena *arena, const struct piece_plan *plan, deliver_function *deliver,
                                      void *taker) {
    size_t threads = MIN(threads_available(), MAX_THREADS);
    if (threads < 2)
        return NULL;
    threads = MIN(threads, MAX(target_memory_budget(plan->target) / BUDGET_PER_THREAD, 1));
    struct worker_pool *pool = ARENA_NEW(arena, struct worker_pool);
    *pool = (struct worker_pool){.plan = plan,
                                 .deliver = deliver,
                                 .taker = taker,
                                 .slot_count = 2 * threads + 2,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_work = PTHREAD_COND_INITIALIZER,
                                 .has_progressed = PTHREAD_COND_INITIALIZER};
    for (size_t i = 0; i < pool->slot_count; i++)
        pool->slots[i] =
            (struct piece_slot){.text = buffer_in(arena), .worker = piece_worker_new(arena_child(arena), plan)};
    while (pool->thread_count < threads && thread_start_beside(&pool->threads[pool->thread_count], work, pool) == 0)
        pool->thread_count++;
    arena_defer(arena, stop_threads, pool);
    return pool->thread_count ? pool : NULL;
}

int worker_pool_submit(struct worker_pool *pool, struct buffer *text, size_t size, struct error *err) {
    pthread_mutex_lock(&pool->lock);
    int code = await_free_slots(pool, 1, err);
    if (code == 0) {
        struct piece_slot *slot = oldest_slot(pool, SLOT_FREE);
        struct buffer spare = *slot->text;
        spare.size = 0;
        buffer_append(&spare, slice_skip(buffer_slice(text), size));
        *slot->text = *text;
        slot->text->size = size;
        *text = spare;
        slot->number = pool->submitted++;
        slot->state = SLOT_UNREAD;
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->has_work);
    return code;
}

int worker_pool_drain(struct worker_pool *pool, struct error *err) {
    pthread_mutex_lock(&pool->lock);
    int code = await_free_slots(pool, pool->slot_count, err);
    pthread_mutex_unlock(&pool->lock);
    return code;
}
