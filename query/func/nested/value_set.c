/* A hash set of values that keeps the order in which they came. */
#include "query/func/nested/value_set.h"

enum { LEAST_CAPACITY = 4, MOST_WITHOUT_SLOTS = 16, SLOTS_PER_VALUE = 2 };

static size_t slot_mask(const struct value_set *set) {
    return (size_t)set->capacity * SLOTS_PER_VALUE - 1;
}

/* Hashes are compared first, as they lie together and values' text does not. */
static ALWAYS_INLINE bool is_at(const struct value_set *set, size_t position, const struct type *type,
                                const struct value *value, uint32_t hash) {
    return set->hashes[position] == hash && values_equal(type, &set->values[position], value);
}

static size_t find(const struct value_set *set, const struct type *type, const struct value *value, uint32_t hash) {
    if (set->slots) {
        for (size_t mask = slot_mask(set), at = hash & mask; set->slots[at]; at = (at + 1) & mask)
            if (is_at(set, set->slots[at] - 1, type, value, hash))
                return set->slots[at] - 1;
        return set->count;
    }
    size_t position = 0;
    while (position < set->count && !is_at(set, position, type, value, hash))
        position++;
    return position;
}

static void take_slot(struct value_set *set, uint32_t position) {
    size_t mask = slot_mask(set), at = set->hashes[position] & mask;
    while (set->slots[at])
        at = (at + 1) & mask;
    set->slots[at] = position + 1;
}

static void reserve(struct arena *arena, struct value_set *set, size_t more) {
    if (set->count + more <= set->capacity)
        return;
    struct value_set old = *set;
    for (set->capacity = LEAST_CAPACITY; set->capacity < set->count + more;)
        set->capacity *= 2;
    set->values = ARENA_ARRAY(arena, struct value, set->capacity);
    set->hashes = ARENA_ARRAY(arena, uint32_t, set->capacity);
    set->slots = set->capacity > MOST_WITHOUT_SLOTS ? ARENA_ARRAY(arena, uint32_t, slot_mask(set) + 1) : NULL;
    for (uint32_t i = 0; i < set->count; i++) {
        set->values[i] = old.values[i];
        set->hashes[i] = old.hashes[i];
        if (set->slots)
            take_slot(set, i);
    }
}

size_t value_set_add_hashed(struct arena *arena, struct value_set *set, const struct type *type,
                            const struct value *value, uint32_t hash) {
    size_t position = find(set, type, value, hash);
    if (position < set->count)
        return position;
    reserve(arena, set, 1);
    set->values[position] = *value;
    set->hashes[position] = hash;
    if (set->slots)
        take_slot(set, set->count);
    return set->count++;
}

void value_set_prefetch_hash(const struct value_set *set, uint32_t hash) {
    __builtin_prefetch(set->slots ? &set->slots[hash & slot_mask(set)] : set->hashes);
}

const struct value *value_set_prefetch_value(const struct value_set *set, uint32_t hash) {
    if (!set->count)
        return NULL;
    uint32_t position = set->count, slot = set->slots ? set->slots[hash & slot_mask(set)] : 0;
    for (uint32_t i = 0; !set->slots && i < set->count; i++)
        position = set->hashes[i] == hash ? i : position;
    position = slot ? slot - 1 : position;
    __builtin_prefetch(&set->hashes[position]);
    __builtin_prefetch(&set->values[position]);
    return position < set->count ? &set->values[position] : NULL;
}

size_t value_set_find(const struct value_set *set, const struct type *type, const struct value *value) {
    return find(set, type, value, (uint32_t)value_hash(type, value));
}

size_t value_set_add(struct arena *arena, struct value_set *set, const struct type *type, const struct value *value) {
    return value_set_add_hashed(arena, set, type, value, (uint32_t)value_hash(type, value));
}

void value_set_add_all(struct arena *arena, struct value_set *set, const struct type *type,
                       const struct value_set *from) {
    reserve(arena, set, from->count);
    for (uint32_t i = 0; i < from->count; i++)
        value_set_add_hashed(arena, set, type, &from->values[i], from->hashes[i]);
}
