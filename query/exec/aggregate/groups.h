/* A hash table of groups. A group is a stored row: its hash, its aggregates' states, and then its keys. */
#pragma once

#include "query/exec/rows/store.h"

struct group_table {
    uint64_t *slots; /* a group's address under 16 bits of its hash; 0 if empty */
    size_t capacity, count;
    struct reservation *reservation;
};

/* Freed with the arena. */
struct group_table *group_table_new(struct arena *arena, struct reservation *reservation);
/* Makes room for this many more groups. */
void group_table_reserve(struct group_table *table, size_t extra);
/* Forgets the groups. */
void group_table_empty(struct group_table *table);
/* Forgets the groups, and frees the slots. */
void group_table_clear(struct group_table *table);

/* Finds each row's group, given the keys set in lane->source. One that is missing is added to the lane if `may_add`,
 * and otherwise is NULL. Returns how many are NULL. */
size_t group_table_find(struct group_table *table, struct store_lane *lane, const uint64_t *hashes, size_t rows,
                        bool may_add, char **groups);
static inline void group_table_prefetch(const struct group_table *table, uint64_t hash) {
    __builtin_prefetch(&table->slots[hash & (table->capacity - 1)]);
}

/* Enters a group that was made for another table. If its keys are there already, returns that group instead. */
char *group_table_adopt(struct group_table *table, const struct row_shape *shape, char *group);

/* Orders a few groups by their keys, with NULL first. */
void groups_sort(const struct row_shape *shape, char **groups, size_t count);
