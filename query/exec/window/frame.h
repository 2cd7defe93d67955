/* Where each row of a sorted piece stands: in its partition, among its peers, and in a call's frame. */
#pragma once

#include "query/exec/sort/sorter.h"

struct span {
    size_t start, end; /* rows of the piece */
};

struct position {
    size_t row;
    struct span partition, peers;
    size_t peer_groups; /* of the partition, up to this row's */
};

/* For the rows from `first` on. `last` is that of the row before, or zeroed. Peers are found only if asked for. */
void positions_find(struct position last, const struct piece *piece, size_t first, size_t count, bool find_peers,
                    struct position *out);

/* Follows one call's frame, whose ends never move backwards. */
struct frame_finder {
    const struct window_call *call;
    const struct sort_key *key; /* for RANGE offsets, with the columns that hold it and their limits */
    size_t key_column, start_column, end_column;
    struct span reached;
};

/* Call for each row in turn. An empty frame has start == end. */
struct span frame_find(struct frame_finder *finder, const struct piece *piece, const struct position *position,
                       struct arena *scratch);
