#include "catalog/load/crew.h"

#include "codec/base/threads.h"

#include <pthread.h>
#include <semaphore.h>

enum { MAX_HANDS = 12 };

struct hand {
    pthread_t thread;
    sem_t given, done;
    atomic_bool unclaimed, dismissed;
    struct buffer *text;
    struct piece_worker *worker;
    struct piece_result result;
};

struct crew {
    struct hand hands[MAX_HANDS];
    size_t count;
    uint64_t given, collected; /* piece n goes to hand n % count */
};

static void await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue; /* a signal */
}

/* Whoever comes first does the piece: its hand, or on a busy machine the thread that wants its result. */
static bool claim_and_do(struct hand *hand) {
    if (!atomic_exchange(&hand->unclaimed, false))
        return false;
    piece_from_text(hand->worker, buffer_slice(hand->text), &hand->result);
    return true;
}

static void *work(void *argument) {
    struct hand *hand = argument;
    for (await(&hand->given); !hand->dismissed; await(&hand->given))
        if (claim_and_do(hand))
            sem_post(&hand->done);
    return NULL;
}

static void disband(void *resource) {
    struct crew *crew = resource;
    for (struct hand *hand = crew->hands; hand < crew->hands + crew->count; hand++) {
        hand->dismissed = true;
        sem_post(&hand->given);
        pthread_join(hand->thread, NULL);
    }
}

struct crew *crew_start(struct arena *arena, const struct recipe *recipe) {
    size_t cores = threads_available();
    if (cores < 2)
        return NULL;
    struct crew *crew = ARENA_NEW(arena, struct crew);
    /* With more hands than cores, none idles while the oldest result waits to be collected. */
    for (; crew->count < MIN(cores + 2, MAX_HANDS); crew->count++) {
        struct hand *hand = &crew->hands[crew->count];
        hand->text = buffer_in(arena);
        hand->worker = piece_worker_new(arena_child(arena), recipe);
        sem_init(&hand->given, 0, 0);
        sem_init(&hand->done, 0, 0);
        if (pthread_create(&hand->thread, NULL, work, hand) != 0)
            break;
    }
    arena_defer(arena, disband, crew);
    return crew->count ? crew : NULL;
}

bool crew_is_busy(const struct crew *crew) {
    return crew->given - crew->collected == crew->count;
}

void crew_give(struct crew *crew, struct buffer *text, size_t size) {
    struct hand *hand = &crew->hands[crew->given++ % crew->count];
    struct buffer spare = *hand->text;
    spare.size = 0;
    buffer_append(&spare, slice_skip(buffer_slice(text), size));
    *hand->text = *text;
    hand->text->size = size;
    *text = spare;
    hand->unclaimed = true;
    sem_post(&hand->given);
}

const struct piece_result *crew_collect(struct crew *crew) {
    if (crew->collected == crew->given)
        return NULL;
    struct hand *hand = &crew->hands[crew->collected++ % crew->count];
    if (!claim_and_do(hand))
        await(&hand->done);
    return &hand->result;
}
