#include "query/exec/aggregate/groups.h"

#define POINTER_BITS (((uint64_t)1 << 48) - 1)

enum {
    FIRST_CAPACITY = 4 * BATCH_ROWS,
    CACHED_GROUPS = 8 * KIB, /* up to here, prefetching costs more than it saves */
};

/* From bits that choose neither the slot nor the partition. */
static uint64_t tag_of(uint64_t hash) {
    return hash << 12 & ~POINTER_BITS;
}

static char *group_in(uint64_t slot) {
    return (char *)(uintptr_t)(slot & POINTER_BITS);
}

void group_table_clear(struct group_table *table) {
    if (table->slots)
        reservation_return_array(table->reservation, table->slots, table->capacity * sizeof *table->slots);
    *table = (struct group_table){.reservation = table->reservation};
}

static void free_table(void *table) {
    group_table_clear(table);
}

struct group_table *group_table_new(struct arena *arena, struct reservation *reservation) {
    struct group_table *table = ARENA_NEW(arena, struct group_table);
    table->reservation = reservation;
    arena_defer(arena, free_table, table);
    return table;
}

void group_table_reserve(struct group_table *table, size_t extra) {
    if ((table->count + extra) * 2 <= table->capacity)
        return;
    struct group_table old = *table;
    /* Each growth reads every group, so a table that is still cheap grows in long steps. */
    table->capacity = MAX(old.capacity * (old.capacity < MIB ? 4 : 2), FIRST_CAPACITY);
    while (table->capacity < (table->count + extra) * 2)
        table->capacity *= 2;
    table->slots = reservation_take_array(table->reservation, table->capacity * sizeof *table->slots);
    enum { AHEAD = 32 };
    for (size_t i = 0, mask = table->capacity - 1; i < old.capacity; i++) {
        if (i + AHEAD < old.capacity)
            __builtin_prefetch(old.slots[i + AHEAD] ? group_in(old.slots[i + AHEAD]) : (char *)&old);
        if (!old.slots[i])
            continue;
        size_t at = row_hash(group_in(old.slots[i])) & mask;
        while (table->slots[at])
            at = (at + 1) & mask;
        table->slots[at] = old.slots[i];
    }
    group_table_clear(&old);
}

static char *add_group(struct store_lane *lane, uint64_t hash, size_t row) {
    char *group = store_reserve(lane, hash, row_source_size(lane->source, row));
    memcpy(group, &hash, sizeof hash);
    for (size_t at = sizeof hash; at < lane->store->shape->header_size; at += sizeof hash)
        memset(group + at, 0, sizeof hash);
    row_source_write(lane->source, row, group);
    return group;
}

size_t group_table_find(struct group_table *table, struct store_lane *lane, const uint64_t *hashes, size_t rows,
                        bool may_add, char **groups) {
    group_table_reserve(table, may_add ? rows : !table->capacity);
    uint64_t *slots = table->slots;
    size_t mask = table->capacity - 1, missing = 0;
    if (table->count > CACHED_GROUPS) {
        for (size_t i = 0; i < rows; i++) {
            uint64_t slot = slots[hashes[i] & mask];
            groups[i] = (slot & ~POINTER_BITS) == tag_of(hashes[i]) ? group_in(slot) : (char *)groups;
        }
        for (size_t i = 0; i < rows; i++)
            __builtin_prefetch(groups[i], 1);
    }
    const struct row_source *source = lane->source;
    for (size_t i = 0; i < rows; i++) {
        uint64_t tag = tag_of(hashes[i]), slot;
        size_t at = hashes[i] & mask;
        while ((slot = slots[at]) && !((slot & ~POINTER_BITS) == tag && row_source_matches(source, i, group_in(slot))))
            at = (at + 1) & mask;
        groups[i] = group_in(slot);
        if (slot)
            continue;
        if (may_add) {
            groups[i] = add_group(lane, hashes[i], i);
            slots[at] = tag | (uintptr_t)groups[i];
            table->count++;
        } else {
            missing++;
        }
    }
    return missing;
}

static bool same_keys(const struct row_shape *shape, const char *a, const char *b) {
    return text_equal(slice_between(a + shape->header_size, a + row_exact_size(shape, a)),
                      slice_between(b + shape->header_size, b + row_exact_size(shape, b)));
}

char *group_table_adopt(struct group_table *table, const struct row_shape *shape, char *group) {
    uint64_t tag = tag_of(row_hash(group)), slot;
    size_t mask = table->capacity - 1, at = row_hash(group) & mask;
    for (; (slot = table->slots[at]); at = (at + 1) & mask)
        if ((slot & ~POINTER_BITS) == tag && same_keys(shape, group_in(slot), group))
            return group_in(slot);
    table->slots[at] = tag | (uintptr_t)group;
    table->count++;
    return group;
}
