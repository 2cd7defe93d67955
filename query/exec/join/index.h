/* An index over a join's right rows that answers one join_search: equal keys, and up to two inequalities. */
#pragma once

#include "query/exec/join/table.h"
#include "query/exec/projection_internal.h"

/* What building an index takes at most, for each row. */
enum { INDEX_BYTES_PER_ROW = 144 };

struct join_index;

/* A value of a bound, in a form that compares quickly. */
union bound_value {
    int128 number;
    struct slice text;
};

/* The right rows that one left row has yet to meet. */
struct index_cursor {
    size_t next, end;
    union bound_value second_bound;
};

/* The search's expressions for one side, in the order that the index takes: its keys, and then its bounds. */
struct expr_list join_search_exprs(struct arena *arena, const struct join_search *search, bool right);

/* The blocks are in memory. `right` computes the search's expressions from all columns of the store's rows. The index
 * is freed with the arena. */
MUST_CHECK int join_index_build(struct arena *arena, struct row_store *store, struct block_list blocks, size_t rows,
                                const struct join_search *search, struct projection *right, struct join_index **out,
                                struct error *err);
/* Sets a cursor for each left row, given its values of the search's expressions and the hash of the join's own keys. */
void join_index_find(const struct join_index *index, const struct batch *left, const uint64_t *key_hashes,
                     struct index_cursor *cursors);
/* A row that is within the bounds and whose keys have the same hash, or NULL at the end. */
struct join_row *join_index_next(const struct join_index *index, struct index_cursor *cursor);
