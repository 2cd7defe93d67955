/* Distinct values in the order they were first added. A zeroed struct is empty. Values are never moved out from under
 * a reader: growing copies them, and the arena keeps the old ones. */
#pragma once

#include "codec/base/text.h"
#include "codec/value/value.h"

/* NULL equals NULL. */
static ALWAYS_INLINE bool values_equal(const struct type *type, const struct value *a, const struct value *b) {
    if (type->layout == LAYOUT_TEXT)
        return a->null == b->null && text_equal(a->text, b->text);
    return type->layout == LAYOUT_INT ? a->null == b->null && a->integer == b->integer : value_compare(type, a, b) == 0;
}

struct value_set {
    struct value *values;
    uint32_t *hashes; /* of each value */
    uint32_t *slots;  /* positions plus one, by hash; NULL while a search from the start is as fast */
    uint32_t count, capacity;
};

/* The value's position, or set->count if it is absent. */
size_t value_set_find(const struct value_set *set, const struct type *type, const struct value *value);
/* The value's position, which is the last if it is new. It borrows the value. */
size_t value_set_add(struct arena *arena, struct value_set *set, const struct type *type, const struct value *value);
/* The same, given its value_hash. */
size_t value_set_add_hashed(struct arena *arena, struct value_set *set, const struct type *type,
                            const struct value *value, uint32_t hash);
/* These fetch, in two steps, what adding a value will read. The second gives its likely match, or NULL. */
void value_set_prefetch_hash(const struct value_set *set, uint32_t hash);
const struct value *value_set_prefetch_value(const struct value_set *set, uint32_t hash);
void value_set_add_all(struct arena *arena, struct value_set *set, const struct type *type,
                       const struct value_set *from);

/* A MAP being built, in which a key that comes again keeps its place and takes the new value. */
struct map_builder {
    struct value_set keys;
    struct value *entries; /* the caller's, with room for every key and value that will be put */
};

static inline void map_builder_put(struct arena *arena, struct map_builder *map, const struct type *key_type,
                                   struct value key, struct value value) {
    size_t position = value_set_add(arena, &map->keys, key_type, &key);
    map->entries[2 * position] = key;
    map->entries[2 * position + 1] = value;
}
