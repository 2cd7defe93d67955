/* Reads a table's rows, wherever they are stored, in pieces that threads take side by side. */
#pragma once

#include "codec/base/monitor.h"
#include "codec/format/selection.h"

struct snapshot;
struct table;
struct partition;
struct scan_listings;

/* Columns are numbered as the table lists them: data columns, partition keys, then these. */
enum virtual_column {
    VIRTUAL_FILE_NAME,
    VIRTUAL_BLOCK_OFFSET,
    VIRTUAL_ROW_POSITION,
    VIRTUAL_ROW_KEY,
    VIRTUAL_COLUMN_COUNT
};

/* Those that tell a row from all others: its file and its position (row_position.h), or else its key as it is stored.
 */
#define FILE_NAME_COLUMN "input__file__name"
#define ROW_POSITION_COLUMN "row__position"
#define ROW_KEY_COLUMN "row__key"

struct scan_request {
    struct snapshot *snapshot;
    const struct table *table;
    const struct partition *const *partitions; /* those left after pruning; ignored if the table has no keys */
    size_t partition_count;
    const bool *wanted; /* for every column, virtual ones included */
    /* For each data column that is a STRUCT, which of its fields are wanted. The array or any item may be NULL for all.
     */
    const struct field_selection *const *wanted_fields;
    const struct filter *filter; /* on the data columns; a store may leave out rows that cannot pass it. May be NULL */
    const struct properties *settings; /* may be NULL */
    struct scan_listings *listings;    /* may be NULL */
    struct monitor *monitor;           /* gets progress, and a notice that counts unreadable fields */
};

/* Whether it reads from S3 or HDFS. Its threads then mostly wait, so this many are worth having on any machine. */
bool scan_is_remote(const struct scan_request *request);
enum { REMOTE_SCAN_THREADS = 16 };
/* Whether reading it a second time costs little more than the columns that are then asked for. */
bool scan_is_cheap_to_repeat(const struct scan_request *request);

/* Shared by threads. */
struct table_scan;
MUST_CHECK int table_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                               struct error *err);
/* A split is a few megabytes of rows where the format allows. Taken in order, they give the files' rows in order. */
size_t table_scan_splits(const struct table_scan *scan);
/* Call once all cursors are done, before their arenas are freed. Gives the notices, unless another pass is to follow.
 */
void table_scan_finish(struct table_scan *scan, bool is_last_pass);

/* One per thread; it lives in the arena and is reused from split to split. */
struct scan_cursor;
struct scan_cursor *scan_cursor_new(struct arena *arena, struct table_scan *scan);
MUST_CHECK int scan_cursor_start(struct scan_cursor *cursor, size_t split, struct error *err);
/* These three behave as the methods of struct batch_reader do (codec/format/batch_reader.h). */
MUST_CHECK int scan_cursor_next(struct scan_cursor *cursor, size_t max_rows, size_t *rows, struct error *err);
MUST_CHECK int scan_cursor_column(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                                  struct vector *out, struct error *err);
MUST_CHECK int scan_cursor_codes(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                                 struct dictionary_codes *out, struct error *err);
