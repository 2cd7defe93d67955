/* A hash map from bytes to pointers, for names and other bookkeeping. A zeroed struct is empty. It copies its keys. */
#pragma once

#include "codec/base/arena.h"

struct map_entry {
    struct slice key; /* data is NULL in an unused slot */
    uint64_t hash;
    void *value;
};

struct map {
    struct map_entry *slots;
    size_t count, capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, struct slice key);
/* Where the key's value is kept, until the next change; a new key's is NULL. */
void **map_put(struct map *map, struct slice key);
/* Returns the value that the key had, or NULL. */
void *map_remove(struct map *map, struct slice key);
/* Visits entries in no order: start *cursor at 0. NULL at the end. */
struct map_entry *map_next(const struct map *map, size_t *cursor);
void map_free(struct map *map);
/* An empty map that is freed with the arena. */
struct map *map_in(struct arena *arena);
