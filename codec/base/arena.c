/* Hands out memory from a chain of growing blocks, and runs the cleanups when they go. */
#include "codec/base/arena.h"

#include "codec/base/memory.h"
#include "codec/base/pages.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK = 4 * KIB,
    LARGEST_BLOCK = MIB,
    RED_ZONE = POISONING ? 32 : 0 /* between allocations */
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

struct arena_cleanup {
    struct arena_cleanup *earlier;
    void (*release)(void *);
    void *resource;
};

static void add_block(struct arena *arena, size_t size) {
    size_t usual = arena->blocks ? MIN(arena->blocks->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
    size_t block_size = MAX(usual, size + ALIGNMENT);
    struct arena_block *block = memory_resize(NULL, sizeof *block + block_size);
    if (arena->is_filled && block_size == LARGEST_BLOCK)
        pages_fill(block, block_size);
    *block = (struct arena_block){.older = arena->blocks, .size = block_size};
    POISON(block->bytes, block_size);
    arena->blocks = block;
    arena->reserved += block_size;
    arena->next = block->bytes;
    arena->end = block->bytes + block_size;
}

void *arena_alloc_raw(struct arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        memory_exhausted(size);
    size_t gap = -(uintptr_t)arena->next % ALIGNMENT + RED_ZONE;
    if (size + gap >= (size_t)(arena->end - arena->next)) {
        add_block(arena, size);
        gap = 0;
    }
    char *bytes = arena->next + gap;
    arena->next = bytes + size;
    UNPOISON(bytes, size);
    return bytes;
}

void *arena_alloc(struct arena *arena, size_t size) {
    return memset(arena_alloc_raw(arena, size), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_alloc_raw(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

struct slice arena_slice(struct arena *arena, struct slice text) {
    char *copy = arena_bytes(arena, text.size);
    return (struct slice){text.size ? memcpy(copy, text.data, text.size) : copy, text.size};
}

char *arena_string(struct arena *arena, struct slice text) {
    char *copy = arena_bytes(arena, text.size + 1);
    copy[text.size] = '\0';
    return text.size ? memcpy(copy, text.data, text.size) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *text = arena_bytes(arena, size);
    va_start(args, format);
    vsnprintf(text, size, format, args);
    va_end(args);
    return text;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *resource) {
    struct arena_cleanup *cleanup = ARENA_NEW(arena, struct arena_cleanup);
    *cleanup = (struct arena_cleanup){.earlier = arena->cleanups, .release = release, .resource = resource};
    arena->cleanups = cleanup;
}

static void close_descriptor(void *fd) {
    close(*(int *)fd);
}

void arena_defer_close(struct arena *arena, int fd) {
    arena_defer(arena, close_descriptor, arena_copy(arena, &fd, sizeof fd));
}

static void free_child(void *child) {
    arena_free(child);
}

struct arena *arena_child(struct arena *parent) {
    struct arena *child = ARENA_NEW(parent, struct arena);
    arena_defer(parent, free_child, child);
    return child;
}

void arena_reset(struct arena *arena) {
    while (arena->cleanups) {
        struct arena_cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->earlier;
        cleanup->release(cleanup->resource);
    }
    struct arena_block *newest = arena->blocks;
    if (!newest)
        return;
    while (newest->older) {
        struct arena_block *older = newest->older;
        newest->older = older->older;
        free(older);
    }
    POISON(newest->bytes, newest->size);
    arena->next = newest->bytes;
    arena->reserved = newest->size;
}

void arena_free(struct arena *arena) {
    arena_reset(arena);
    free(arena->blocks);
    *arena = (struct arena){0};
}
