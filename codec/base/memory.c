/* calloc and realloc that end the process with a message when memory runs out. */
#include "codec/base/memory.h"

#include "codec/base/pages.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

void memory_exhausted(size_t wanted) {
    fprintf(stderr, "hivefs: out of memory: could not allocate %zu bytes\n", wanted);
    _exit(EXIT_FAILURE);
}

void *memory_zeroed(size_t size) {
    void *block = calloc(1, MAX(size, 1));
    if (!block)
        memory_exhausted(size);
    return block;
}

void *memory_resize(void *block, size_t size) {
    block = realloc(block, MAX(size, 1));
    if (!block)
        memory_exhausted(size);
    return block;
}

enum { MOST_KEPT = 64 * MIB, HUGE_STRETCH = 30 * MIB };

static atomic_bool is_plentiful, wants_huge_pages;

static void tune_malloc(size_t kept_bytes, size_t largest_kept_block) {
    mallopt(M_MMAP_THRESHOLD, (int)largest_kept_block);
    mallopt(M_TRIM_THRESHOLD, (int)kept_bytes);
    mallopt(M_TOP_PAD, (int)kept_bytes / 4);
}

void memory_keep_freed(size_t bytes) {
    if (!is_plentiful)
        tune_malloc(MIN(bytes, MOST_KEPT), 4 * MIB);
}

void memory_set_budget(size_t bytes_for_each_core) {
    bool was_plentiful = atomic_exchange(&is_plentiful, bytes_for_each_core >= 8 * MOST_KEPT);
    wants_huge_pages = is_plentiful;
    if (is_plentiful)
        tune_malloc(MOST_KEPT, HUGE_STRETCH + MIB);
    else if (was_plentiful)
        memory_keep_freed(bytes_for_each_core / 8);
}

void memory_expect_little_work(void) {
    wants_huge_pages = false;
}

/* A block so large comes from the end of the thread's heap, and stays there once it is freed. */
void memory_prefer_huge_pages(void) {
    char *stretch = wants_huge_pages ? malloc(HUGE_STRETCH) : NULL;
    if (stretch)
        pages_choose_kind(stretch, HUGE_STRETCH);
    free(stretch);
}
