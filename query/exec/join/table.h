/* The hash table over a join's right rows. It chains them through their headers. */
#pragma once

#include "query/exec/join/key_range.h"
#include "query/exec/rows/store.h"

struct join_row {
    uint64_t hash;
    struct join_row *next;
    _Atomic bool matched; /* only in the header of joins that ask */
};

struct join_table {
    /* A chain's first row, under 16 bits that filter out most hashes which the chain lacks. */
    _Atomic uint64_t *buckets;
    size_t bucket_count, mask;
    /* In a direct table, a row's bucket is its one key less `least`, so a chain holds just the rows with that key. */
    bool is_direct;
    int64_t least;
    atomic_bool has_repeats; /* two rows have the same hash */
    bool is_clustered;
    struct reservation *reservation;
};

/* The blocks are in memory, and their keys come first. Rows with a NULL that can match nothing are left out. The table
 * is freed with the arena. It may be direct if the `range` of the join's only key is given. */
MUST_CHECK int join_table_build(struct arena *arena, struct row_store *store, struct block_list blocks, size_t rows,
                                const struct key_range *range, struct join_table **out, struct error *err);
/* Sets each key's chain in a direct table, or NULL. */
void join_table_find_direct(const struct join_table *table, const struct vector *keys, size_t count,
                            struct join_row **chains);
/* Sets each hash's chain from the first row that has it on, or NULL. */
void join_table_find(const struct join_table *table, const uint64_t *hashes, size_t count, struct join_row **chains);
/* How many rows the average row shares its chain with, by a sample, and up to about 32. */
double join_table_usual_chain(const struct join_table *table, const struct row_shape *shape, struct block_list blocks);
/* Fetches the chains' first rows a level at a time, so that the cache misses overlap. A chain may be NULL. */
void join_chains_prefetch(struct join_row *const *chains, size_t count, size_t levels);
/* Copies each chain's rows next to each other, for as long as the store's step runs. The table then has no use for the
 * store's own. */
MUST_CHECK int join_table_cluster(struct join_table *table, struct row_store *store, struct error *err);
/* False if one of the row's keys is a NULL that matches nothing. */
bool join_row_can_match(const struct row_store *store, const char *row);
