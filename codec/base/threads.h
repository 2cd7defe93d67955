/* Runs work on several threads and waits for it. */
#pragma once

#include "codec/base/error.h"

#include <pthread.h>

/* The cores that this process may run on, or fewer if a control group gives it the time of fewer. */
size_t threads_available(void);

/* As pthread_create, for work that is to run beside the caller's. The thread starts on another core, as some kernels
 * would leave it waiting on the caller's for milliseconds. */
int thread_start_beside(pthread_t *thread, void *(*run)(void *), void *argument);

/* Does one task. `worker` is below the thread count, and no two threads share one. */
typedef int task_function(void *context, size_t worker, size_t task, struct error *err);

/* Starts tasks 0 to task_count - 1 in order, on at most thread_count threads, the caller's among them. After a failure
 * no further task starts, and the error of the lowest failed task is returned. */
MUST_CHECK int threads_run(size_t thread_count, size_t task_count, task_function *run, void *context,
                           struct error *err);
