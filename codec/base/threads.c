/* Starts threads that take numbered tasks from one queue, and joins them. */
#include "codec/base/threads.h"

#include "codec/base/limits.h"
#include "codec/base/memory.h"

#include <sched.h>
#include <stdatomic.h>

struct task_queue {
    task_function *run;
    void *context;
    size_t task_count;
    bool is_computing; /* more threads than cores mostly wait */
    atomic_size_t next_task;
};

struct pool_thread {
    struct task_queue *queue;
    pthread_t thread;
    size_t worker;
    size_t failed_task; /* SIZE_MAX if none failed */
    struct error error;
};

size_t threads_available(void) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    return MIN(count, cores_allowed());
}

struct thread_start {
    void *(*run)(void *);
    void *argument;
    cpu_set_t cores;
};

static void *run_on_any_core(void *given) {
    struct thread_start start = *(struct thread_start *)given;
    free(given);
    sched_setaffinity(0, sizeof start.cores, &start.cores);
    return start.run(start.argument);
}

int thread_start_beside(pthread_t *thread, void *(*run)(void *), void *argument) {
    cpu_set_t cores;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2)
        return pthread_create(thread, NULL, run, argument);
    struct thread_start *start = memory_resize(NULL, sizeof *start);
    *start = (struct thread_start){.run = run, .argument = argument, .cores = cores};
    CPU_CLR(own, &cores);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores);
    int code = pthread_create(thread, &attributes, run_on_any_core, start);
    pthread_attr_destroy(&attributes);
    if (!code)
        return 0;
    free(start);
    return pthread_create(thread, NULL, run, argument); /* a sandbox may forbid choosing cores */
}

static void *take_tasks(void *argument) {
    struct pool_thread *self = argument;
    struct task_queue *queue = self->queue;
    if (queue->is_computing)
        memory_prefer_huge_pages();
    for (size_t task; (task = atomic_fetch_add(&queue->next_task, 1)) < queue->task_count;) {
        if (queue->run(queue->context, self->worker, task, &self->error)) {
            self->failed_task = task;
            atomic_store(&queue->next_task, queue->task_count);
        }
    }
    return NULL;
}

int threads_run(size_t thread_count, size_t task_count, task_function *run, void *context, struct error *err) {
    struct task_queue queue = {.run = run,
                               .context = context,
                               .task_count = task_count,
                               .is_computing = task_count > 1 && thread_count <= threads_available()};
    size_t wanted = MAX(MIN(thread_count, task_count), 1), started = 1;
    struct pool_thread *threads = memory_zeroed(wanted * sizeof *threads);
    for (size_t i = 0; i < wanted; i++)
        threads[i] = (struct pool_thread){.queue = &queue, .worker = i, .failed_task = SIZE_MAX};
    /* If the system refuses a thread, those that did start take its share. */
    while (started < wanted && thread_start_beside(&threads[started].thread, take_tasks, &threads[started]) == 0)
        started++;
    take_tasks(&threads[0]);

    const struct pool_thread *first = &threads[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(threads[i].thread, NULL);
        if (threads[i].failed_task < first->failed_task)
            first = &threads[i];
    }
    int code = 0;
    if (first->failed_task != SIZE_MAX) {
        *err = first->error;
        code = err->code;
    }
    free(threads);
    return code;
}
