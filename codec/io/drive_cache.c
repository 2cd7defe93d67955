/* Flushes by syncing an empty file with no name. A sync of a real file could use up the report of a failed write, which
 * the commit's sync must get. */
#include "codec/io/drive_cache.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { FLUSH_BYTES = 16 * MIB };

static atomic_size_t unflushed_bytes;
static atomic_bool is_flushing;
static char flushed_path[PATH_MAX]; /* belongs to whoever has set is_flushing */

static void *flush(void *unused) {
    int fd = open(dirname(flushed_path), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0) {
        fdatasync(fd);
        close(fd);
    }
    is_flushing = false;
    return unused;
}

void drive_cache_add(const char *path, size_t bytes) {
    if ((unflushed_bytes += bytes) < FLUSH_BYTES || atomic_exchange(&is_flushing, true))
        return;
    unflushed_bytes = 0;
    snprintf(flushed_path, sizeof flushed_path, "%s", path);
    pthread_t thread;
    if (pthread_create(&thread, NULL, flush, NULL) == 0)
        pthread_detach(thread);
    else
        is_flushing = false;
}
