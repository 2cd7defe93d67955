/* Punches holes in spill files, joining neighbouring ranges first. */
#include "query/exec/rows/spill_sweeper.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>

struct spill_sweeper {
    pthread_t thread;
    bool has_thread;
    struct buffer ranges;
};

static int compare_ranges(const void *first, const void *second) {
    const struct spill_range *a = first, *b = second;
    return a->fd != b->fd ? a->fd - b->fd : (a->offset > b->offset) - (a->offset < b->offset);
}

/* Where no hole can be made, the space comes back when the file is closed. */
static void *punch_holes(void *argument) {
    const struct buffer *ranges = argument;
    struct spill_range *next = (struct spill_range *)ranges->data, *end = next + ranges->size / sizeof *next;
    qsort(next, (size_t)(end - next), sizeof *next, compare_ranges);
    while (next < end) {
        struct spill_range hole = *next++;
        for (; next < end && next->fd == hole.fd && next->offset == hole.offset + hole.size; next++)
            hole.size += next->size;
        fallocate(hole.fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)hole.offset, (off_t)hole.size);
    }
    return NULL;
}

static void finish_sweep(void *resource) {
    struct spill_sweeper *sweeper = resource;
    if (sweeper->has_thread)
        pthread_join(sweeper->thread, NULL);
    sweeper->has_thread = false;
    buffer_free(&sweeper->ranges);
}

struct spill_sweeper *spill_sweeper_new(struct arena *arena) {
    struct spill_sweeper *sweeper = ARENA_NEW(arena, struct spill_sweeper);
    arena_defer(arena, finish_sweep, sweeper);
    return sweeper;
}

void spill_sweeper_free_ranges(struct spill_sweeper *sweeper, struct buffer *ranges) {
    if (!ranges->size)
        return;
    finish_sweep(sweeper);
    sweeper->ranges = *ranges;
    *ranges = (struct buffer){0};
    sweeper->has_thread = pthread_create(&sweeper->thread, NULL, punch_holes, &sweeper->ranges) == 0;
}
