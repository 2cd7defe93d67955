#include "fs/tree/janitor.h"

#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "fs/tree/annex.h"

#include <malloc.h>
#include <semaphore.h>
#include <signal.h>

enum { ROUND_SECONDS = 3 };

struct janitor {
    struct tree *tree;
    pthread_t thread;
    sem_t stop;
    uint64_t swept_commit;
};

/* Whatever fails is tried again in the next round. */
static void make_round(struct janitor *janitor) {
    struct tree *tree = janitor->tree;
    struct job job = {tree, &(struct caller){.uid = tree->owner}};
    uint64_t commit = warehouse_latest_commit(tree->warehouse);
    if (warehouse_maintain(tree->warehouse, &job.err) == 0 && commit != janitor->swept_commit && annex_sweep(&job) == 0)
        janitor->swept_commit = commit;
    arena_free(&job.arena);
    outcomes_trim(&tree->outcomes, false);
    render_cache_trim(&tree->renders, false);
    malloc_trim(0);
}

static void *run(void *context) {
    struct janitor *janitor = context;
    for (;;) {
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += ROUND_SECONDS;
        if (sem_timedwait(&janitor->stop, &next) == 0)
            return NULL;
        make_round(janitor);
    }
}

int janitor_start(struct tree *tree, struct janitor **out, struct error *err) {
    struct janitor *janitor = memory_zeroed(sizeof *janitor);
    janitor->tree = tree;
    /* Otherwise each new thread takes a heap of its own, which trimming does not empty. */
    mallopt(M_ARENA_MAX, (int)threads_available());
    sem_init(&janitor->stop, 0, 0);
    /* A signal to stop must reach the thread that waits for it. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&janitor->thread, NULL, run, janitor);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code) {
        free(janitor);
        return fail(err, code, "could not start a thread: %s", strerror(code));
    }
    *out = janitor;
    return 0;
}

void janitor_stop(struct janitor *janitor) {
    if (!janitor)
        return;
    sem_post(&janitor->stop);
    pthread_join(janitor->thread, NULL);
    free(janitor);
}
