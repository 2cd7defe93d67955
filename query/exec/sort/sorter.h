/* Sorts a step's input, for ORDER BY and for windows. It cuts the order into pieces that threads sort side by side.
 * Rows that outgrow memory go to disk in sorted runs, and come back a range of pieces at a time. Ties keep their order.
 */
#pragma once

#include "query/exec/rows/store.h"
#include "query/exec/sort/radix.h"

/* Starts each sorted row, whose first column is its key. */
struct sorted_header {
    uint32_t partition_end, order_end; /* in the key; what follows them breaks ties */
};

enum { SORTED_FIRST_COLUMN = 1 };

/* A morsel's worth of rows, in order. */
struct piece {
    const struct row_shape *shape;
    char *const *rows;
    size_t count;
    size_t before, after;     /* the rows in other pieces */
    struct sorted_file *file; /* that the rows are mapped from, or NULL */
};

/* Call this while reading through a piece that may be larger than memory, so that what was read can be let go. */
void piece_note_reading(const struct piece *piece, size_t rows);
/* How many of its rows may be read between two such calls. */
size_t piece_rows_at_once(const struct piece *piece);

typedef int piece_function(void *context, struct worker_thread *worker, const struct piece *piece, struct error *err);

/* Where one piece may end and the next begin. */
enum cut { CUT_ANYWHERE, CUT_BETWEEN_PEERS, CUT_BETWEEN_PARTITIONS };

struct sort_request {
    struct expr_list partition_by;
    struct sort_key_list order_by;
    enum cut cut;
    uint64_t keep_first;       /* of each partition; later rows may be dropped. NO_LIMIT keeps all */
    bool keeps_peers;          /* rows with equal keys count as one for keep_first */
    bool has_whole_partitions; /* each morsel of the input holds whole partitions, and so can be a piece */
    struct expr_list columns;  /* what the rows hold after their key */
    struct row_shape *shape;   /* sorted_shape of those */
    piece_function *take_piece;
    void *context;
};

struct row_shape *sorted_shape(struct arena *arena, const struct expr_list *columns);
MUST_CHECK int sort_input(const struct step *step, const struct sort_request *request, struct error *err);

static inline struct slice sorted_key(const struct row_shape *shape, const char *row) {
    return row_text(row, shape->fields[0].offset);
}

static inline struct slice sorted_partition(const struct row_shape *shape, const char *row) {
    return (struct slice){sorted_key(shape, row).data, ((const struct sorted_header *)row)->partition_end};
}

/* Equal for peers. */
static inline struct slice sorted_order(const struct row_shape *shape, const char *row) {
    return (struct slice){sorted_key(shape, row).data, ((const struct sorted_header *)row)->order_end};
}

/* The part of a row's key that decides its piece. */
static inline struct slice sorted_cut_key(const struct row_shape *shape, const char *row, enum cut cut) {
    return cut == CUT_ANYWHERE        ? sorted_key(shape, row)
           : cut == CUT_BETWEEN_PEERS ? sorted_order(shape, row)
                                      : sorted_partition(shape, row);
}
