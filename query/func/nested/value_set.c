#include "query/func/nested/value_set.h"

enum { MOST_WITHOUT_SLOTS = 8, SLOTS_PER_VALUE = 2 };

static uint32_t *find_slot(const struct value_set *set, const struct type *type, const struct value *value) {
    size_t mask = (size_t)set->capacity * SLOTS_PER_VALUE - 1, at = value_hash(type, value) & mask;
    while (set->slots[at] && !values_equal(type, &set->values[set->slots[at] - 1], value))
        at = (at + 1) & mask;
    return &set->slots[at];
}

size_t value_set_find(const struct value_set *set, const struct type *type, const struct value *value) {
    if (set->slots) {
        uint32_t found = *find_slot(set, type, value);
        return found ? found - 1 : set->count;
    }
    size_t position = 0;
    while (position < set->count && !values_equal(type, &set->values[position], value))
        position++;
    return position;
}

static void grow(struct arena *arena, struct value_set *set, const struct type *type) {
    size_t capacity;
    set->values = list_grow(arena, set->values, set->count, &capacity, sizeof *set->values);
    set->capacity = (uint32_t)capacity;
    if (capacity <= MOST_WITHOUT_SLOTS)
        return;
    set->slots = ARENA_ARRAY(arena, uint32_t, capacity * SLOTS_PER_VALUE);
    for (uint32_t i = 0; i < set->count; i++)
        *find_slot(set, type, &set->values[i]) = i + 1;
}

size_t value_set_add(struct arena *arena, struct value_set *set, const struct type *type, const struct value *value) {
    size_t position = value_set_find(set, type, value);
    if (position < set->count)
        return position;
    if (set->count == set->capacity)
        grow(arena, set, type);
    if (set->slots)
        *find_slot(set, type, value) = set->count + 1;
    set->values[set->count] = *value;
    return set->count++;
}
