/* Finds each row's partition, peers and window frame. */
#include "query/exec/window/frame.h"

enum { SHORT_RUN_ROWS = 32 };

/* A short run is read row by row, as those rows are wanted next. The end of a long one is searched for. */
static ALWAYS_INLINE struct span run_from(const struct piece *piece, size_t start, size_t limit,
                                          struct slice (*key_of)(const struct row_shape *, const char *)) {
    struct slice key = key_of(piece->shape, piece->rows[start]);
    size_t end = start + 1;
    for (; end - start < SHORT_RUN_ROWS; end++)
        if (end == limit || !text_equal(key, key_of(piece->shape, piece->rows[end])))
            return (struct span){.start = start, .end = end};
    while (end < limit) {
        size_t probe = end + MIN(end - start, (limit - end) / 2);
        if (text_equal(key, key_of(piece->shape, piece->rows[probe])))
            end = probe + 1;
        else
            limit = probe;
    }
    return (struct span){.start = start, .end = end};
}

void positions_find(struct position last, const struct piece *piece, size_t first, size_t count, bool find_peers,
                    struct position *out) {
    struct span partition = last.partition, peers = last.peers;
    size_t peer_groups = last.peer_groups;
    for (size_t row = first; row < first + count; row++) {
        if (row == partition.end) {
            partition = run_from(piece, row, piece->count, sorted_partition);
            peer_groups = 0;
        }
        if (find_peers && row == peers.end) {
            peers = run_from(piece, row, partition.end, sorted_order);
            peer_groups++;
        }
        *out++ = (struct position){.row = row, .partition = partition, .peers = peers, .peer_groups = peer_groups};
    }
}

/* The first row from `from` on whose key comes after the limit, or is not before it. */
static size_t pass_limit(const struct frame_finder *finder, const struct piece *piece, size_t from, size_t end,
                         const struct value *limit, bool pass_equal, struct arena *scratch) {
    for (; from < end; from++) {
        struct value key = row_get(piece->shape, finder->key_column, piece->rows[from], scratch);
        int order =
            key.null ? (finder->key->nulls_first ? -1 : 1) : value_compare(finder->key->expr->type, &key, limit);
        if (finder->key->descending && !key.null)
            order = -order;
        if (order > 0 || (order == 0 && !pass_equal))
            break;
    }
    return from;
}

static size_t find_bound(const struct frame_finder *finder, const struct piece *piece, const struct position *position,
                         bool is_end, struct arena *scratch) {
    const struct frame_bound *bound = is_end ? &finder->call->end : &finder->call->start;
    struct span partition = position->partition;
    if (bound->kind == BOUND_UNBOUNDED)
        return is_end ? partition.end : partition.start;
    if (!finder->call->by_range) {
        int128 row = (int128)position->row + (bound->kind == BOUND_OFFSET ? bound->offset : 0) + is_end;
        return (size_t)MAX(MIN(row, (int128)partition.end), (int128)partition.start);
    }
    const char *row = piece->rows[position->row];
    size_t column = is_end ? finder->end_column : finder->start_column;
    if (bound->kind == BOUND_CURRENT || row_is_null(piece->shape, row, finder->key_column))
        return is_end ? position->peers.end : position->peers.start;
    struct value limit = row_get(piece->shape, column, row, scratch);
    if (limit.null) /* moving the key overflowed */
        return bound->offset < 0 ? partition.start : partition.end;
    size_t from = MAX(is_end ? finder->reached.end : finder->reached.start, partition.start);
    return pass_limit(finder, piece, from, partition.end, &limit, is_end, scratch);
}

struct span frame_find(struct frame_finder *finder, const struct piece *piece, const struct position *position,
                       struct arena *scratch) {
    if (position->row == 0)
        finder->reached = (struct span){0};
    finder->reached = (struct span){.start = find_bound(finder, piece, position, false, scratch),
                                    .end = find_bound(finder, piece, position, true, scratch)};
    return (struct span){.start = finder->reached.start, .end = MAX(finder->reached.start, finder->reached.end)};
}
