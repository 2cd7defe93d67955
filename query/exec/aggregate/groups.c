/* Finds the group of each row in a hash table, and adds new groups. */
#include "query/exec/aggregate/groups.h"

#include "codec/base/vectorised.h"
#include "query/exec/rows/tagged_pointer.h"
#include "query/exec/sort/key.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 4 * BATCH_ROWS };

/* From bits that choose neither the slot nor the partition. */
static uint64_t tag_of(uint64_t hash) {
    return tagged_tag(hash << 12);
}

void group_table_empty(struct group_table *table) {
    if (table->count)
        memset(table->slots, 0, table->capacity * sizeof *table->slots);
    table->count = 0;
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
    table->slots = reservation_take_array(table->reservation, table->capacity * sizeof *table->slots, false);
    /* The groups' hashes are read in a loop of their own, where the cache misses overlap. */
    for (size_t first = 0, mask = table->capacity - 1; first < old.capacity; first += BATCH_ROWS) {
        uint64_t used[BATCH_ROWS], hashes[BATCH_ROWS];
        size_t count = 0;
        for (size_t i = first; i < first + BATCH_ROWS; i++) {
            used[count] = old.slots[i];
            count += old.slots[i] != 0;
        }
        for (size_t i = 0; i < count; i++)
            hashes[i] = row_hash(tagged_pointer(used[i]));
        for (size_t i = 0; i < count; i++) {
            size_t at = hashes[i] & mask;
            while (table->slots[at])
                at = (at + 1) & mask;
            table->slots[at] = used[i];
        }
    }
    group_table_clear(&old);
}

/* Groups that have their places, and are written together. */
struct new_groups {
    size_t count;
    row_index rows[STRIP_ROWS];
    char *places[STRIP_ROWS];
};

static void write_groups(struct new_groups *added, const struct store_lane *lane, const uint64_t *hashes) {
    size_t count = added->count, header_size = lane->store->shape->header_size;
    row_source_write(lane->source, added->rows, count, added->places);
    for (size_t i = 0; i < count; i++)
        memcpy(added->places[i], &hashes[added->rows[i]], sizeof *hashes);
    for (size_t at = sizeof *hashes; at < header_size; at += sizeof *hashes)
        for (size_t i = 0; i < count; i++)
            memset(added->places[i] + at, 0, sizeof *hashes);
    added->count = 0;
}

static ALWAYS_INLINE char *add_group(struct new_groups *added, struct store_lane *lane, const uint64_t *hashes,
                                     size_t row) {
    if (added->count == COUNT_OF(added->rows))
        write_groups(added, lane, hashes);
    added->rows[added->count] = (row_index)row;
    return added->places[added->count++] = store_reserve(lane, hashes[row], row_source_size(lane->source, row));
}

/* The first group with each hash's tag, which is nearly always the right one if there is any, and how many slots were
 * passed over. */
VECTORISED static void find_candidates(const struct group_table *table, const uint64_t *restrict hashes, size_t rows,
                                       char **restrict groups, uint32_t *restrict distances) {
    const uint64_t *slots = table->slots;
    size_t mask = table->capacity - 1;
    uint8_t collides[BATCH_ROWS];
    for (size_t i = 0; i < rows; i++)
        groups[i] = (char *)(uintptr_t)slots[hashes[i] & mask];
    for (size_t i = 0; i < rows; i++) {
        uint64_t slot = (uintptr_t)groups[i];
        groups[i] = tagged_pointer(slot);
        collides[i] = (slot != 0) & (tagged_tag(slot) != tag_of(hashes[i]));
    }
    row_index collided[BATCH_ROWS];
    for (size_t i = 0; i < rows; i++)
        distances[i] = 0;
    size_t collisions = select_flagged(collides, rows, collided);
    for (size_t distance = 1, left; (left = collisions); distance++) {
        collisions = 0;
        for (const row_index *row = collided; left--; row++) {
            uint64_t slot = slots[(hashes[*row] + distance) & mask];
            groups[*row] = tagged_pointer(slot);
            distances[*row] = (uint32_t)distance;
            collided[collisions] = *row;
            collisions += (slot != 0) & (tagged_tag(slot) != tag_of(hashes[*row]));
        }
    }
}

size_t group_table_find(struct group_table *table, struct store_lane *lane, const uint64_t *hashes, size_t rows,
                        bool may_add, char **groups) {
    group_table_reserve(table, may_add ? rows : !table->capacity);
    bool flags[BATCH_ROWS];
    uint32_t distances[BATCH_ROWS];
    find_candidates(table, hashes, rows, groups, distances);
    row_source_match_all(lane->source, groups, rows, flags);
    for (size_t i = 0; i < rows; i++)
        flags[i] = (may_add | (groups[i] != NULL)) & !flags[i];
    row_index unsettled[BATCH_ROWS];
    size_t count = select_flagged((const uint8_t *)flags, rows, unsettled);

    uint64_t *slots = table->slots;
    struct new_groups added;
    added.count = 0;
    for (size_t mask = table->capacity - 1, next = 0; next < count; next++) {
        size_t i = unsettled[next], at = (hashes[i] + distances[i]) & mask;
        uint64_t tag = tag_of(hashes[i]), slot;
        for (; (slot = slots[at]); at = (at + 1) & mask) {
            if (tagged_tag(slot) != tag)
                continue;
            if (added.count)
                write_groups(&added, lane, hashes);
            if (row_source_matches(lane->source, i, tagged_pointer(slot)))
                break;
        }
        groups[i] = tagged_pointer(slot);
        if (!slot && may_add) {
            groups[i] = add_group(&added, lane, hashes, i);
            slots[at] = tagged_make(tag, groups[i]);
            table->count++;
        }
    }
    write_groups(&added, lane, hashes);
    size_t missing = 0;
    for (size_t i = 0; !may_add && i < rows; i++)
        missing += !groups[i];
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
        if (tagged_tag(slot) == tag && same_keys(shape, tagged_pointer(slot), group))
            return tagged_pointer(slot);
    table->slots[at] = tagged_make(tag, group);
    table->count++;
    return group;
}

struct keyed_group {
    struct slice key;
    char *group;
};

static int compare_keys(const void *first, const void *second) {
    return slice_compare(((const struct keyed_group *)first)->key, ((const struct keyed_group *)second)->key);
}

void groups_sort(const struct row_shape *shape, char **groups, size_t count) {
    struct arena arena = {0};
    struct buffer *key = buffer_in(&arena);
    struct keyed_group *keyed = ARENA_ARRAY(&arena, struct keyed_group, count);
    for (size_t i = 0; i < count; i++) {
        key->size = 0;
        for (size_t column = 0; column < shape->key_count; column++) {
            struct value value = row_get(shape, column, groups[i], &arena);
            key_append(key, shape->fields[column].type, &value, false, true);
        }
        keyed[i] = (struct keyed_group){.key = arena_slice(&arena, buffer_slice(key)), .group = groups[i]};
    }
    qsort(keyed, count, sizeof *keyed, compare_keys);
    for (size_t i = 0; i < count; i++)
        groups[i] = keyed[i].group;
    arena_free(&arena);
}
