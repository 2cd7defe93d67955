/* One queue of ranges for the process. Its thread runs only while the queue has any. */
#include "codec/io/write_behind.h"

#include "codec/base/disk.h"
#include "codec/base/memory.h"

#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <unistd.h>

enum { FLUSH_BYTES = 16 * MIB };

struct written_range {
    struct written_range *next;
    uint64_t offset, size;
    char path[];
};

static struct {
    pthread_mutex_t lock;
    struct written_range *first, **end;
    bool has_thread;
    uint64_t unflushed_bytes; /* only the thread uses this */
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &queue.first};

/* A drive's own cache may hold hundreds of megabytes, and any sync empties it. Syncing a real file could use up the
 * report of a failed write, which the commit must get, so this syncs an empty one with no name. */
static void flush_drive(const char *directory) {
    int fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    fdatasync(fd);
    close(fd);
}

static struct written_range *take_all(void) {
    pthread_mutex_lock(&queue.lock);
    struct written_range *ranges = queue.first;
    queue.first = NULL;
    queue.end = &queue.first;
    queue.has_thread = ranges != NULL;
    pthread_mutex_unlock(&queue.lock);
    return ranges;
}

static void *send_ranges(void *unused) {
    for (struct written_range *range = take_all(), *next; range; range = next ?: take_all()) {
        disk_start_writing(range->path, range->offset, range->size);
        queue.unflushed_bytes += range->size;
        next = range->next;
        if (!next && queue.unflushed_bytes >= FLUSH_BYTES) {
            flush_drive(dirname(range->path));
            queue.unflushed_bytes = 0;
        }
        free(range);
    }
    return unused;
}

void write_behind(const char *path, uint64_t offset, uint64_t size) {
    size_t path_size = strlen(path) + 1;
    struct written_range *range = memory_resize(NULL, sizeof *range + path_size);
    *range = (struct written_range){.offset = offset, .size = size};
    memcpy(range->path, path, path_size);
    pthread_t thread;
    pthread_mutex_lock(&queue.lock);
    if (!queue.has_thread && pthread_create(&thread, NULL, send_ranges, NULL) == 0) {
        pthread_detach(thread);
        queue.has_thread = true;
    }
    if (queue.has_thread) {
        *queue.end = range;
        queue.end = &range->next;
    } else {
        free(range); /* the commit's sync writes it */
    }
    pthread_mutex_unlock(&queue.lock);
}
