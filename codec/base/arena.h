/* Arenas, whose allocations are all freed together. A zeroed struct is an empty arena; one thread uses it at a time;
 * whoever creates it frees it. Allocation does not fail (see memory.h). Under AddressSanitizer all but the live
 * allocations is poisoned. */
#pragma once

#include "codec/base/poison.h"
#include "codec/base/slice.h"

/* How far past the end of padded text a wide load may read. */
enum { BUFFER_PADDING = 64 };

struct arena {
    char *next, *end;
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    size_t reserved; /* bytes held from the system */
    bool is_filled;  /* its owner may set this: all that is allocated gets written, so pages are best had at once */
};

/* Aligned and uninitialised. */
void *arena_alloc_raw(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* Unaligned and uninitialised: for text. */
static inline char *arena_bytes(struct arena *arena, size_t size) {
    if (POISONING || UNLIKELY(size >= (size_t)(arena->end - arena->next)))
        return arena_alloc_raw(arena, size);
    char *bytes = arena->next;
    arena->next += size;
    return bytes;
}

/* Gives back the end of the latest allocation, of which the bytes from `unused` on were not needed. Up to
 * BUFFER_PADDING of them can still be read, as wide loads do. */
static inline void arena_give_back(struct arena *arena, char *unused) {
    if (POISONING && arena->next - unused > BUFFER_PADDING)
        POISON(unused + BUFFER_PADDING, (size_t)(arena->next - unused) - BUFFER_PADDING);
    arena->next = unused;
}

/* Aligned and zeroed. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, T) ((T *)arena_alloc(arena, sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_alloc(arena, array_size(count, sizeof(T))))

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
struct slice arena_slice(struct arena *arena, struct slice text);
/* These two end in NUL. */
char *arena_string(struct arena *arena, struct slice text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Runs release(resource) when the arena is reset or freed, last in first out, so that TRY leaks nothing. */
void arena_defer(struct arena *arena, void (*release)(void *), void *resource);
void arena_defer_close(struct arena *arena, int fd);
/* A new arena that is freed with its parent, or earlier. */
struct arena *arena_child(struct arena *parent);

/* Empties the arena but keeps its newest block, for the next batch. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
