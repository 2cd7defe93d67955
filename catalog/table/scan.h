/* Reads a table's rows, wherever they are stored, in pieces that threads take side by side. */
#pragma once

#include "codec/base/monitor.h"
#include "codec/value/vector.h"

struct snapshot;
struct table;
struct partition;

/* Columns are numbered as the table lists them: data columns, partition keys, then these. */
enum virtual_column { VIRTUAL_FILE_NAME, VIRTUAL_BLOCK_OFFSET, VIRTUAL_COLUMN_COUNT };

/* Inclusive bounds that the reader will apply to a column anyway; a store that is sorted by it can skip the rest. */
struct column_range {
    size_t column;
    struct value low, high; /* NULL where there is none */
};

struct scan_request {
    struct snapshot *snapshot;
    const struct table *table;
    const struct partition *const *partitions; /* those left after pruning; ignored if the table has no keys */
    size_t partition_count;
    const bool *wanted; /* for every column, virtual ones included */
    const struct column_range *ranges;
    size_t range_count;
    const struct properties *settings; /* may be NULL */
    struct monitor *monitor;           /* gets progress, and a notice that counts unreadable fields */
};

/* Shared by threads. */
struct table_scan;
MUST_CHECK int table_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                               struct error *err);
/* A split is a few megabytes of rows where the format allows. Taken in order, they give the files' rows in order. */
size_t table_scan_splits(const struct table_scan *scan);
/* Call once all cursors are done, before their arenas are freed: gives the notices. */
void table_scan_finish(struct table_scan *scan);

/* One per thread; it lives in the arena and is reused from split to split. */
struct scan_cursor;
struct scan_cursor *scan_cursor_new(struct arena *arena, struct table_scan *scan);
MUST_CHECK int scan_cursor_start(struct scan_cursor *cursor, size_t split, struct error *err);
/* These two behave as decoder_next and decoder_column do. */
MUST_CHECK int scan_cursor_next(struct scan_cursor *cursor, size_t max_rows, size_t *rows, struct error *err);
void scan_cursor_column(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                        struct vector *out);
