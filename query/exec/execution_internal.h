/* Private to query/exec: what all operators share. A morsel is a numbered part of an operator's input that one
 * thread takes. A consumer is the operator that rows are pushed to. A lane is an operator's state for one thread. */
#pragma once

#include "query/exec/execute.h"
#include "query/exec/rows/budget.h"

/* A consumer's way to say that it needs no more rows. It unwinds as an error does, up to the LIMIT that it came from.
 */
enum { ENOUGH_ROWS = -1 };

struct worker_thread {
    size_t index;
    size_t morsel; /* counted over the whole statement, so it orders rows as one thread would have met them */
    struct phase *phase;
    int spill_fd; /* -1 until it spills */
    uint64_t spill_size;
};

struct execution {
    const struct execute_options *options;
    struct arena *arena; /* lasts as long as the plan runs; not for workers */
    size_t threads, batch_rows;
    struct budget *budget;
    struct worker_thread *workers;
    struct spill_sweeper *sweeper;
    struct scan_listings *listings;
    size_t morsels_done;
    struct runtime_filter *runtime_filters; /* of the joins that are being probed */
    struct marked_scan *marked_scans;       /* of the step that reads its input twice */
    struct shared_result *shared_results;
    struct operator_profile *profile; /* of the node that is running morsels, if it is measured */
};

/* Embedded first in the operator that implements it. */
struct consumer {
    /* Called from all threads at once, never with an empty batch. */
    int (*push)(struct consumer *self, struct worker_thread *worker, const struct batch *batch, struct error *err);
    int (*end_morsel)(struct consumer *self, struct worker_thread *worker, struct error *err); /* may be NULL */
    /* For work that no other thread should have to wait for: the worker holds no morsel. May be NULL. */
    int (*between_morsels)(struct consumer *self, struct worker_thread *worker, struct error *err);
    struct consumer *next; /* where its rows go while it is being pushed to; NULL if it keeps them */
};

/* How many rows to try after so many gave BATCH_TOO_LARGE. */
static inline size_t smaller_batch(size_t rows) {
    return MAX(rows / 4, 1);
}

/* The bytes of text and items that one thread may compute for one batch. */
size_t execution_batch_bytes(const struct execution *execution);
/* Does nothing with an empty batch. If the consumer answers BATCH_TOO_LARGE, which it may only before it has changed
 * anything, the batch is pushed again in parts. */
MUST_CHECK int consumer_push(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                             struct error *err);

/* A plan node while it runs. */
struct step {
    struct execution *execution;
    const struct plan *plan;
    struct consumer *next; /* takes the node's outputs */
    struct arena *arena;   /* freed when the node is done; not for workers */
};

/* Puts a counter before the consumer of a node that has a profile, and makes that the execution's profile. */
void profile_step(struct step *step);

typedef int morsel_function(void *context, struct worker_thread *worker, size_t morsel, struct error *err);

/* Runs morsels 0 to count - 1 on all threads, and ends each for `consumer`, which may be NULL. Calls never nest. */
MUST_CHECK int run_morsels(struct execution *execution, size_t count, morsel_function *run, void *context,
                           struct consumer *consumer, struct error *err);
/* How many the current run_morsels was given. */
size_t worker_morsel_count(const struct worker_thread *worker);
/* Whether all earlier morsels are done. From then until its morsel ends, no other worker has its turn. */
bool worker_has_turn(const struct worker_thread *worker);
MUST_CHECK int worker_await_turn(struct worker_thread *worker, struct error *err);

#define SPILL_NAME "a temporary file for rows that do not fit in memory"
/* A new file with no name, in the spill directory. The caller closes it. */
MUST_CHECK int spill_file_open(const struct execution *execution, int *fd, struct error *err);

/* An operator's state for each thread, made on first use in an arena of its own. */
struct lanes {
    void *(*make)(void *owner, struct arena *arena);
    void *owner;
    struct lane_slot {
        struct arena arena;
        void *state; /* NULL if that worker never came */
    } * slots;
    size_t count;
};

struct lanes *lanes_new(const struct step *step, void *(*make)(void *owner, struct arena *arena), void *owner);

static inline void *lane_of(struct lanes *lanes, const struct worker_thread *worker) {
    struct lane_slot *slot = &lanes->slots[worker->index];
    if (UNLIKELY(!slot->state))
        slot->state = lanes->make(lanes->owner, &slot->arena);
    return slot->state;
}
