/* A growing array in an arena. A zeroed one is empty. Pushing may move the items. */
#pragma once

#include "codec/base/arena.h"

/* The members of a list: `struct column_list { LIST_OF(struct column); };` */
#define LIST_OF(T)                                                                                                     \
    T *items;                                                                                                          \
    size_t count, capacity

#define LIST_PUSH(arena, list, ...)                                                                                    \
    do {                                                                                                               \
        __typeof__(*(list)->items) pushed_ = __VA_ARGS__;                                                              \
        if ((list)->count >= (list)->capacity)                                                                         \
            (list)->items = list_grow(arena, (list)->items, (list)->count, &(list)->capacity, sizeof pushed_);         \
        (list)->items[(list)->count++] = pushed_;                                                                      \
    } while (0)

/* Declares `item` as a pointer to each element in turn. */
#define LIST_EACH(item, list)                                                                                          \
    for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)

/* The new room is not zeroed, so a long list touches only the pages that it fills. */
static inline void *list_grow(struct arena *arena, const void *items, size_t count, size_t *capacity, size_t size) {
    *capacity = MAX(count * 2, 4);
    void *grown = arena_alloc_raw(arena, array_size(*capacity, size));
    return count ? memcpy(grown, items, count * size) : grown;
}

struct string_list {
    LIST_OF(const char *);
};

/* Sorts, and drops repeats. */
void strings_sort(struct string_list *strings);
