/* Runs morsels of input on all threads, and lets a thread wait until the earlier morsels are done. */
#include "query/exec/execution_internal.h"

#include "codec/base/clock.h"
#include "codec/base/io.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct phase {
    struct execution *execution;
    morsel_function *run;
    void *context;
    struct consumer *consumer;
    size_t first, count;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
    bool *done;          /* guarded by lock */
    size_t first_failed; /* guarded by lock */
    atomic_size_t turn;  /* the first morsel that has not succeeded; changed under lock */
};

static int consume_morsel(struct phase *phase, struct worker_thread *worker, size_t morsel, struct error *err) {
    TRY(monitor_check(phase->execution->options->monitor, err));
    int code = phase->run(phase->context, worker, morsel, err);
    /* After ENOUGH_ROWS, the later consumers must still end the morsel, or they would lose the rows that they hold. */
    for (struct consumer *consumer = phase->consumer; consumer; consumer = consumer->next) {
        if (code && code != ENOUGH_ROWS)
            break;
        int ended = consumer->end_morsel ? consumer->end_morsel(consumer, worker, err) : 0;
        code = ended ? ended : code;
    }
    return err->code = code;
}

static int run_task(void *context, size_t worker_index, size_t morsel, struct error *err) {
    struct phase *phase = context;
    struct worker_thread *worker = &phase->execution->workers[worker_index];
    worker->phase = phase;
    worker->morsel = phase->first + morsel;
    struct operator_profile *profile = phase->execution->profile;
    int64_t began = profile ? time_since_boot() : 0;
    int code = consume_morsel(phase, worker, morsel, err);
    if (profile)
        profile->nanoseconds += time_since_boot() - began;

    pthread_mutex_lock(&phase->lock);
    phase->done[morsel] = !code;
    if (code)
        phase->first_failed = MIN(phase->first_failed, worker->morsel);
    while (phase->done[phase->turn - phase->first])
        phase->turn++;
    pthread_cond_broadcast(&phase->advanced);
    pthread_mutex_unlock(&phase->lock);
    for (struct consumer *consumer = phase->consumer; consumer && !code; consumer = consumer->next)
        code = consumer->between_morsels ? consumer->between_morsels(consumer, worker, err) : 0;
    return code;
}

int run_morsels(struct execution *execution, size_t count, morsel_function *run, void *context,
                struct consumer *consumer, struct error *err) {
    struct phase phase = {.execution = execution,
                          .run = run,
                          .context = context,
                          .consumer = consumer,
                          .first = execution->morsels_done,
                          .count = count,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .advanced = PTHREAD_COND_INITIALIZER,
                          .done = memory_zeroed(count + 1),
                          .first_failed = SIZE_MAX,
                          .turn = execution->morsels_done};
    execution->morsels_done += count;
    int code = threads_run(execution->threads, count, run_task, &phase, err);
    free(phase.done);
    return code;
}

size_t worker_morsel_count(const struct worker_thread *worker) {
    return worker->phase->count;
}

bool worker_has_turn(const struct worker_thread *worker) {
    return worker->phase->turn == worker->morsel;
}

int worker_await_turn(struct worker_thread *worker, struct error *err) {
    struct phase *phase = worker->phase;
    if (worker_has_turn(worker))
        return 0;
    pthread_mutex_lock(&phase->lock);
    while (!worker_has_turn(worker) && phase->first_failed > worker->morsel)
        pthread_cond_wait(&phase->advanced, &phase->lock);
    pthread_mutex_unlock(&phase->lock);
    /* Nobody sees this error, as that of the earlier morsel wins. */
    return worker_has_turn(worker) ? 0 : fail(err, ECANCELED, "an earlier part of the input failed");
}

size_t execution_batch_bytes(const struct execution *execution) {
    return MIN(MAX(execution->budget->limit / execution->threads / 8, 2 * MIB), 32 * MIB);
}

static int push_in_parts(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                         struct error *err) {
    struct vector *views = memory_zeroed(array_size(batch->column_count, sizeof *views));
    int code = 0;
    for (size_t done = 0, most = smaller_batch(batch->rows); done < batch->rows && !code;) {
        struct batch part = {
            .columns = views, .column_count = batch->column_count, .rows = MIN(most, batch->rows - done)};
        for (size_t i = 0; i < batch->column_count; i++)
            views[i] = vector_from(&batch->columns[i], done);
        code = consumer->push(consumer, worker, &part, err);
        if (code == BATCH_TOO_LARGE) {
            most = smaller_batch(part.rows);
            code = 0;
        } else {
            done += part.rows;
        }
    }
    free(views);
    return code;
}

int consumer_push(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                  struct error *err) {
    int code = batch->rows ? consumer->push(consumer, worker, batch, err) : 0;
    return code == BATCH_TOO_LARGE ? push_in_parts(consumer, worker, batch, err) : code;
}

int spill_file_open(const struct execution *execution, int *fd, struct error *err) {
    return io_open_unnamed(execution->options->spill_directory, fd, err);
}

static void free_lanes(void *resource) {
    struct lanes *lanes = resource;
    for (size_t i = 0; i < lanes->count; i++)
        arena_free(&lanes->slots[i].arena);
}

struct lanes *lanes_new(const struct step *step, void *(*make)(void *owner, struct arena *arena), void *owner) {
    struct lanes *lanes = ARENA_NEW(step->arena, struct lanes);
    size_t count = step->execution->threads;
    *lanes = (struct lanes){
        .make = make, .owner = owner, .slots = ARENA_ARRAY(step->arena, struct lane_slot, count), .count = count};
    arena_defer(step->arena, free_lanes, lanes);
    return lanes;
}
