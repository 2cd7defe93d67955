/* Reads the engine's settings, runs each plan, and passes its rows to a sink. */
#include "query/exec/execute.h"

#include "catalog/table/listings.h"
#include "codec/base/limits.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "query/exec/fetch_ahead.h"
#include "query/exec/operators_internal.h"
#include "query/exec/rows/spill_sweeper.h"
#include "query/plan/tree.h"

#include <ctype.h>
#include <unistd.h>

enum {
    MOST_THREADS = 1024,
    LEAST_BUDGET = MIB,
    BUDGET_PER_THREAD = 64 * MIB,
    /* A worker that must wait for its turn carries on until its lane holds this many times its usual fill. */
    LANE_OVERFILL = 16,
};

struct limits {
    uint64_t threads, batch_rows, budget;
};

static int read_budget(const struct properties *settings, uint64_t *budget, struct error *err) {
    const char *text = properties_get(settings, "hivefs.memory.budget", NULL);
    if (!text) {
        *budget = MAX(memory_available() / 2, LEAST_BUDGET);
        return 0;
    }
    char *unit;
    double bytes = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *units = "kmgt", *found = *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;
    if (found) {
        bytes *= (double)((uint64_t)1 << (10 * (found - units + 1)));
        unit++;
    }
    bool well_formed = !*unit || strcasecmp(unit, "b") == 0 || (found && strcasecmp(unit, "ib") == 0);
    if (!well_formed || !(bytes >= LEAST_BUDGET && bytes < 0x1p60))
        return fail(err, EINVAL, "hivefs.memory.budget must be a size of 1MB or more, such as 512MB or 4GB, not \"%s\"",
                    text);
    *budget = (uint64_t)bytes;
    return 0;
}

static int read_limits(const struct properties *settings, struct limits *limits, struct error *err) {
    *limits = (struct limits){.batch_rows = BATCH_ROWS, .budget = LEAST_BUDGET};
    TRY(read_budget(settings, &limits->budget, err));
    TRY(properties_get_count(settings, "hivefs.threads", &limits->threads, err));
    TRY(properties_get_count(settings, "hivefs.batch.rows", &limits->batch_rows, err));
    if (limits->threads > MOST_THREADS)
        return fail(err, EINVAL, "hivefs.threads must be at most %d, or 0 for one to each core", MOST_THREADS);
    if (limits->batch_rows < 1 || limits->batch_rows > BATCH_ROWS)
        return fail(err, EINVAL, "hivefs.batch.rows must be from 1 to %d", BATCH_ROWS);
    if (!limits->threads)
        limits->threads = MIN(threads_available(), MAX(limits->budget / BUDGET_PER_THREAD, 2));
    return 0;
}

int execute_check_settings(const struct properties *settings, struct error *err) {
    return read_limits(settings, &(struct limits){0}, err);
}

size_t execute_memory_budget(const struct properties *settings) {
    uint64_t budget;
    return read_budget(settings, &budget, &(struct error){0}) ? LEAST_BUDGET : budget;
}

/* The last consumer of all, which hands rows to the sink. */
struct delivery {
    struct consumer consumer;
    struct row_sink *sink;
    bool ordered;
    struct delivery_lane {
        void *sink_lane;
        uint64_t rows;
        size_t held;           /* rows written since the last flush */
        size_t held_when_full; /* 0 until the sink says so */
    } * lanes;
};

static int flush_lane(struct delivery *delivery, struct worker_thread *worker, bool everything, struct error *err) {
    struct row_sink *sink = delivery->sink;
    struct delivery_lane *lane = &delivery->lanes[worker->index];
    if (delivery->ordered && !worker_has_turn(worker)) {
        TRY(sink->prepare ? sink->prepare(lane->sink_lane, everything, err) : 0);
        TRY(worker_await_turn(worker, err));
    }
    lane->held_when_full = 0;
    lane->held = !everything;
    return sink->flush(lane->sink_lane, everything, err);
}

static int deliver(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                   struct error *err) {
    struct delivery *delivery = (struct delivery *)consumer;
    struct delivery_lane *lane = &delivery->lanes[worker->index];
    bool full = false;
    TRY(delivery->sink->write(lane->sink_lane, batch, &full, err));
    lane->rows += batch->rows;
    lane->held += batch->rows;
    if (!full)
        return 0;
    if (!lane->held_when_full)
        lane->held_when_full = lane->held;
    if (delivery->ordered && !worker_has_turn(worker) && lane->held < LANE_OVERFILL * lane->held_when_full)
        return 0;
    return flush_lane(delivery, worker, delivery->ordered, err);
}

static int end_delivery_morsel(struct consumer *consumer, struct worker_thread *worker, struct error *err) {
    struct delivery *delivery = (struct delivery *)consumer;
    return delivery->ordered && delivery->lanes[worker->index].held ? flush_lane(delivery, worker, true, err) : 0;
}

static int catch_up(struct consumer *consumer, struct worker_thread *worker, struct error *err) {
    struct delivery *delivery = (struct delivery *)consumer;
    struct row_sink *sink = delivery->sink;
    return delivery->ordered && sink->prepare ? sink->prepare(delivery->lanes[worker->index].sink_lane, true, err) : 0;
}

static int flush_leftovers(void *context, struct worker_thread *worker, size_t lane, struct error *err) {
    (void)worker;
    struct delivery *delivery = context;
    return delivery->lanes[lane].held ? flush_lane(delivery, &(struct worker_thread){.index = lane}, true, err) : 0;
}

static void close_spill_files(void *resource) {
    struct execution *execution = resource;
    for (size_t i = 0; i < execution->threads; i++)
        if (execution->workers[i].spill_fd >= 0)
            close(execution->workers[i].spill_fd);
}

static int run_job(struct arena *arena, struct execution *execution, struct execute_job *job, struct error *err) {
    struct row_sink *sink = job->sink;
    struct delivery delivery = {
        .consumer = {.push = deliver, .end_morsel = end_delivery_morsel, .between_morsels = catch_up},
        .sink = sink,
        .ordered = sink->prefers_order || plan_is_sorted(job->plan),
        .lanes = ARENA_ARRAY(arena, struct delivery_lane, execution->threads)};
    for (size_t i = 0; i < execution->threads; i++)
        TRY(sink->open_lane(sink, arena_child(arena), &delivery.lanes[i].sink_lane, err));
    fetch_scans_ahead(arena, execution, job->plan);
    TRY(produce(execution, job->plan, &delivery.consumer, err));
    if (!delivery.ordered)
        TRY(run_morsels(execution, execution->threads, flush_leftovers, &delivery, NULL, err));
    job->rows = 0;
    for (size_t i = 0; i < execution->threads; i++)
        job->rows += delivery.lanes[i].rows;
    return 0;
}

static bool is_seeded(const struct expr *expr, const void *unused) {
    LIST_EACH (arg, &expr->args)
        if (is_seeded(*arg, unused))
            return true;
    return expr->kind == EXPR_CALL && expr->function->is_seeded;
}

/* rand(seed) gives the same rows the same numbers only if they reach it in the same order. */
static bool needs_one_thread(struct arena *arena, struct plan_list plans) {
    struct plan_list shared = plan_shared_inputs(arena, plans);
    LIST_EACH (plan, &shared)
        LIST_PUSH(arena, &plans, *plan);
    LIST_EACH (plan, &plans)
        if (plan_any_expr(*plan, is_seeded, NULL))
            return true;
    return false;
}

int execute_jobs(struct execute_job *jobs, size_t count, const struct execute_options *options, struct error *err) {
    struct limits limits;
    struct arena arena = {0}, job_arena = {0};
    struct plan_list plans = {0};
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&arena, &plans, (struct plan *)jobs[i].plan);
    if (read_limits(options->settings, &limits, err)) {
        arena_free(&arena);
        return err->code;
    }
    if (needs_one_thread(&arena, plans))
        limits.threads = 1;
    struct execution execution = {.options = options,
                                  .arena = &arena,
                                  .threads = limits.threads,
                                  .batch_rows = limits.batch_rows,
                                  .listings = scan_listings_new(&arena),
                                  .budget = budget_new(&arena, limits.budget),
                                  .workers = ARENA_ARRAY(&arena, struct worker_thread, limits.threads)};
    for (size_t i = 0; i < execution.threads; i++)
        execution.workers[i] = (struct worker_thread){.index = i, .spill_fd = -1};
    arena_defer(&arena, close_spill_files, &execution);
    execution.sweeper = spill_sweeper_new(&arena);
    int code = 0;
    for (size_t i = 0; i < count && !code; i++) {
        code = run_job(&job_arena, &execution, &jobs[i], err);
        arena_free(&job_arena);
    }
    arena_free(&arena);
    return code;
}
