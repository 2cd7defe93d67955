/* Streams a join's left rows past the table of its right rows, and puts out what the kind of join asks for. */
#pragma once

#include "query/exec/join/index.h"
#include "query/exec/operators_internal.h"

/* What each kind of join puts out. */
struct join_rules {
    bool pairs;
    bool matched_left, unmatched_left; /* rows on their own, with NULLs for the other side */
    bool matched_right, unmatched_right;
};

const struct join_rules *join_rules_of(enum join_kind kind);

/* On their own, at the end. */
static inline bool puts_out_right_rows(const struct join_rules *rules) {
    return rules->matched_right || rules->unmatched_right;
}

struct probe {
    struct consumer consumer;
    const struct step *step;
    const struct join_rules *rules;
    struct row_shape *shape;
    struct variable_list right_variables; /* what each column of the right rows holds; NULL for a computed key */
    const struct join_table *table;
    struct prepared_search {
        struct projection *left, *right, *condition;
        struct join_index *index;
    } * searches;        /* one for each of the plan's */
    uint64_t dictionary; /* for the vectors of the right rows' texts */
    bool uses_indexes;
    bool remembers_matches; /* by their keys (dense_keys.h), which needs the table to stay the same */
    /* Where the right rows come in several loads, and the same left blocks are replayed past each: */
    struct buffer **earlier_matches; /* for each left block, whether each row has matched; NULL with only one load */
    size_t first_morsel;             /* that of the first left block */
    bool more_loads;
    struct projection *keys, *residual;
    struct variable_list residual_inputs;
    struct lanes *lanes;
};

/* The right rows have this shape, and hold these expressions. */
struct probe *probe_new(const struct step *step, struct row_shape *shape, struct expr_list right_columns);
/* Makes these right rows, which are in memory, the ones to match. What it builds over them lives in the arena. `ranges`
 * are those of the keys, or NULL if more rows will be loaded later. */
MUST_CHECK int probe_load(struct probe *probe, struct arena *arena, struct row_store *right, struct block_list blocks,
                          size_t rows, const struct key_range *ranges, struct error *err);
/* Call after the last left row: puts out the right rows that are wanted on their own. */
MUST_CHECK int probe_finish(struct probe *probe, struct block_list blocks, struct error *err);
