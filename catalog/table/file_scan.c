/* Scans a table's files through their format's batch reader, and adds the partition keys and virtual columns. */
#include "catalog/table/acid/live_rows.h"
#include "catalog/table/read_ahead.h"
#include "catalog/table/row_position.h"
#include "catalog/table/scan_ahead.h"
#include "catalog/table/scan_splits.h"
#include "catalog/table/store.h"
#include "catalog/txn/snapshot.h"
#include "codec/format/batch_reader.h"
#include "codec/format/split.h"
#include "codec/io/prefetch.h"
#include "codec/remote/remote.h"
#include "codec/value/cast.h"
#include "codec/value/print.h"

#include <inttypes.h>

struct file_scan {
    struct table_scan base;
    struct scan_request request;
    struct field_selection *wanted_data;
    struct scan_splits splits;
    struct file_cursor *_Atomic cursors;
    struct read_ahead *ahead; /* NULL unless some file is remote */
    uint64_t unreadable;
    const struct data_file *first_unreadable;
    bool *was_counted; /* for each column, whether an earlier pass read it */
};

/* A partition key's value, as its own type and as the STRING that a reader may ask for instead. */
struct key_value {
    struct value typed, text;
};

struct file_cursor {
    struct scan_cursor base;
    struct file_scan *scan;
    struct file_cursor *next_cursor;
    struct batch_reader **readers; /* for each layout */
    struct arena *partition_arena, *file_arena, *source_arena, *batch_arena;

    size_t next_piece, end_piece;
    const struct scan_piece *piece; /* being read, or NULL */
    struct batch_reader *reader;
    uint64_t reported_bytes; /* of the piece, to the monitor */

    struct position_counter counter;
    uint64_t *positions; /* of the batch's rows; NULL unless they are wanted */

    const struct scan_file *open_file;
    struct stored_file stored;
    const struct partition *partition;
    struct key_value *keys;

    uint64_t batches, *read_in_batch; /* for each column, the last batch in which it was read, from 1 */
    uint64_t unreadable, counted_again;
    const struct data_file *first_unreadable;
};

static size_t first_virtual_column(const struct table *table) {
    return table->columns.count + table->partition_keys.count;
}

void table_scan_fetch_ahead(struct table_scan *base, size_t split) {
    struct file_scan *scan = (struct file_scan *)base;
    for (size_t i = split ? scan->splits.ends.items[split - 1] : 0; scan->ahead && i < scan->splits.ends.items[split];
         i++)
        read_ahead_fetch(scan->ahead, i);
}

static struct scan_cursor *new_cursor(struct arena *arena, struct table_scan *base) {
    struct file_scan *scan = (struct file_scan *)base;
    const struct scan_request *request = &scan->request;
    struct file_cursor *cursor = ARENA_NEW(arena, struct file_cursor);
    *cursor = (struct file_cursor){
        .scan = scan,
        .readers = ARENA_ARRAY(arena, struct batch_reader *, scan->splits.layouts.count),
        .partition_arena = arena_child(arena),
        .file_arena = arena_child(arena),
        .source_arena = arena_child(arena),
        .batch_arena = arena_child(arena),
        .read_in_batch = ARENA_ARRAY(arena, uint64_t, request->table->columns.count),
        .keys = ARENA_ARRAY(arena, struct key_value, request->table->partition_keys.count),
    };
    if (request->wanted[first_virtual_column(request->table) + VIRTUAL_ROW_POSITION])
        cursor->positions = ARENA_ARRAY(arena, uint64_t, BATCH_ROWS);
    for (size_t i = 0; i < scan->splits.layouts.count; i++) {
        struct batch_request reading = {
            .layout = &scan->splits.layouts.items[i].file, .wanted = scan->wanted_data, .filter = request->filter};
        cursor->readers[i] = batch_reader_new(arena, &reading);
    }
    cursor->next_cursor = atomic_exchange(&scan->cursors, cursor);
    return &cursor->base;
}

static void report_progress(struct file_cursor *cursor, double share) {
    uint64_t bytes = (uint64_t)(share * (double)cursor->piece->stored_bytes);
    if (cursor->scan->request.monitor && bytes > cursor->reported_bytes) {
        cursor->scan->request.monitor->bytes_done += bytes - cursor->reported_bytes;
        cursor->reported_bytes = bytes;
    }
}

static void end_piece(struct file_cursor *cursor) {
    if (!cursor->piece)
        return;
    cursor->unreadable = 0;
    for (size_t i = 0; i < cursor->scan->splits.layouts.count; i++)
        cursor->unreadable += cursor->readers[i]->unreadable_fields(cursor->readers[i]);
    if (cursor->unreadable && !cursor->first_unreadable)
        cursor->first_unreadable = cursor->piece->file->data;
    report_progress(cursor, 1);
    if (cursor->scan->ahead)
        read_ahead_pass(cursor->scan->ahead, (size_t)(cursor->piece - cursor->scan->splits.pieces.items));
    cursor->piece = NULL;
}

static int enter_partition(struct file_cursor *cursor, const struct partition *partition, struct error *err) {
    const struct scan_request *request = &cursor->scan->request;
    const struct type *string = type_of(TYPE_STRING);
    struct arena *arena = cursor->partition_arena;
    arena_reset(arena);
    for (size_t i = 0; i < request->table->partition_keys.count; i++) {
        const struct type *type = request->table->partition_keys.items[i].type;
        const char *text = partition->values.items[i];
        struct key_value *key = &cursor->keys[i];
        *key = (struct key_value){NULL_VALUE, NULL_VALUE};
        if (!text || !request->wanted[request->table->columns.count + i])
            continue;
        key->typed = partition_value(arena, type, text);
        TRY(cast_value(arena, type, key->typed, string, CAST_LENIENT, &key->text, err));
    }
    cursor->partition = partition;
    return 0;
}

static int open_file(struct file_cursor *cursor, const struct scan_file *file, struct error *err) {
    arena_reset(cursor->file_arena);
    arena_reset(cursor->source_arena);
    cursor->open_file = NULL;
    TRY(stored_file_open(cursor->source_arena, &cursor->scan->splits.layouts.items[file->layout].file, file->data,
                         &cursor->stored, err));
    cursor->stored.metadata = file->metadata;
    TRY(stored_file_read_metadata(cursor->file_arena, &cursor->stored, err));
    cursor->open_file = file;
    return 0;
}

static int begin_piece(struct file_cursor *cursor, const struct scan_piece *piece, struct error *err) {
    TRY(monitor_check(cursor->scan->request.monitor, err));
    if (piece->file->partition != cursor->partition)
        TRY(enter_partition(cursor, piece->file->partition, err));
    if (piece->file != cursor->open_file) {
        TRY(open_file(cursor, piece->file, err));
    } else if (byte_source_is_distant(&cursor->stored.source)) { /* lets go of what the last piece left unread */
        arena_reset(cursor->source_arena);
        TRY(data_file_open(cursor->source_arena, piece->file->data, &cursor->stored.source, err));
    }
    cursor->piece = piece;
    cursor->reported_bytes = 0;
    cursor->counter = (struct position_counter){0};
    cursor->reader = cursor->readers[piece->file->layout];
    if (piece->file->deleted)
        cursor->reader = live_rows_reader_new(cursor->file_arena, cursor->reader, piece->file->deleted);
    file_prefetch_split(&cursor->stored, piece->range);
    return cursor->reader->start(cursor->reader, &cursor->stored, piece->range, err);
}

static int start(struct scan_cursor *base, size_t split, struct error *err) {
    (void)err;
    struct file_cursor *cursor = (struct file_cursor *)base;
    end_piece(cursor);
    cursor->next_piece = split ? cursor->scan->splits.ends.items[split - 1] : 0;
    cursor->end_piece = cursor->scan->splits.ends.items[split];
    return 0;
}

/* Rows that share an offset must all be counted. Lines never do, so theirs are found only for the rows that are wanted.
 */
static int find_positions(struct file_cursor *cursor, const row_index *rows, size_t count, struct error *err) {
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        if (file_format_is_lines(cursor->stored.format))
            cursor->counter = (struct position_counter){0};
        TRY(position_next(&cursor->counter, cursor->reader->offset(cursor->reader, row), &cursor->positions[row], err));
    }
    return 0;
}

static int next(struct scan_cursor *base, size_t max_rows, size_t *rows, struct error *err) {
    struct file_cursor *cursor = (struct file_cursor *)base;
    arena_reset(cursor->batch_arena);
    cursor->batches++;
    for (*rows = 0; cursor->piece || cursor->next_piece < cursor->end_piece; end_piece(cursor)) {
        if (!cursor->piece)
            TRY(begin_piece(cursor, &cursor->scan->splits.pieces.items[cursor->next_piece++], err));
        TRY(cursor->reader->next(cursor->reader, max_rows, rows, err));
        if (cursor->positions && !file_format_is_lines(cursor->stored.format))
            TRY(find_positions(cursor, NULL, *rows, err));
        if (*rows) {
            report_progress(cursor, cursor->reader->progress(cursor->reader));
            break;
        }
    }
    return 0;
}

static void fill_offsets(struct file_cursor *cursor, bool positions, const row_index *rows, size_t count,
                         struct vector *out) {
    out->has_nulls = out->constant = false;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        int64_t offset = (int64_t)(positions ? cursor->positions[row] : cursor->reader->offset(cursor->reader, row));
        if (out->type->layout == LAYOUT_TEXT) {
            char *digits = arena_bytes(cursor->batch_arena, PRINT_MAX_BYTES);
            out->texts[i] = slice_between(digits, print_integer(digits, offset));
        } else {
            out->integers[i] = offset;
        }
    }
}

/* A column may be read twice, as a number and as text, or in two passes. Its unreadable fields count once. */
static int read_data_column(struct file_cursor *cursor, size_t index, const row_index *rows, size_t count,
                            struct vector *out, struct error *err) {
    struct batch_reader *reader = cursor->reader;
    uint64_t before = reader->unreadable_fields(reader);
    TRY(reader->column(reader, index, rows, count, out, err));
    if (cursor->scan->was_counted[index] || cursor->read_in_batch[index] == cursor->batches)
        cursor->counted_again += reader->unreadable_fields(reader) - before;
    cursor->read_in_batch[index] = cursor->batches;
    return 0;
}

static int column(struct scan_cursor *base, size_t index, const row_index *rows, size_t count, struct vector *out,
                  struct error *err) {
    struct file_cursor *cursor = (struct file_cursor *)base;
    const struct table *table = cursor->scan->request.table;
    if (index < table->columns.count)
        return read_data_column(cursor, index, rows, count, out, err);
    if (index < first_virtual_column(table)) {
        const struct key_value *key = &cursor->keys[index - table->columns.count];
        vector_fill(out, out->type->kind == TYPE_STRING ? key->text : key->typed, count);
    } else if (index - first_virtual_column(table) == VIRTUAL_FILE_NAME) {
        const char *name = uri_of_path(cursor->batch_arena, cursor->piece->file->data->path);
        vector_fill(out, (struct value){.text = slice_of(name)}, count);
    } else if (index - first_virtual_column(table) == VIRTUAL_ROW_KEY) {
        vector_fill(out, NULL_VALUE, count);
    } else {
        bool positions = index - first_virtual_column(table) == VIRTUAL_ROW_POSITION;
        if (positions && file_format_is_lines(cursor->stored.format))
            TRY(find_positions(cursor, rows, count, err));
        fill_offsets(cursor, positions, rows, count, out);
    }
    return 0;
}

static int codes(struct scan_cursor *base, size_t index, const row_index *rows, size_t count,
                 struct dictionary_codes *out, struct error *err) {
    struct file_cursor *cursor = (struct file_cursor *)base;
    if (index >= cursor->scan->request.table->columns.count)
        return 0;
    TRY(cursor->reader->codes(cursor->reader, index, rows, count, out, err));
    /* Each layout's reader numbers its dictionaries from 1. */
    if (out->codes)
        out->serial = out->serial * cursor->scan->splits.layouts.count + cursor->piece->file->layout;
    return 0;
}

static void finish(struct table_scan *base, bool is_last_pass) {
    struct file_scan *scan = (struct file_scan *)base;
    for (struct file_cursor *cursor = scan->cursors; cursor; cursor = cursor->next_cursor) {
        end_piece(cursor);
        scan->unreadable += cursor->unreadable - cursor->counted_again;
        for (size_t i = 0; i < scan->request.table->columns.count; i++)
            scan->was_counted[i] |= cursor->read_in_batch[i] > 0;
        const struct data_file *file = cursor->first_unreadable;
        if (file && (!scan->first_unreadable || strcmp(file->path, scan->first_unreadable->path) < 0))
            scan->first_unreadable = file;
    }
    scan->cursors = NULL;
    if (is_last_pass && scan->first_unreadable)
        monitor_notice(scan->request.monitor, "%" PRIu64 " unreadable %s in %s.%s read as NULL, first in \"%s\"",
                       scan->unreadable, scan->unreadable == 1 ? "field" : "fields", scan->request.table->database,
                       scan->request.table->name, scan->first_unreadable->path);
}

int file_scan_open_planned(struct arena *arena, const struct scan_request *request, const struct scan_splits *splits,
                           struct table_scan **out, struct error *err) {
    static const struct scan_methods methods = {
        .finish = finish, .new_cursor = new_cursor, .start = start, .next = next, .column = column, .codes = codes};
    const struct table *table = request->table;
    struct file_scan *scan = ARENA_NEW(arena, struct file_scan);
    scan->request = *request;
    scan->request.wanted = arena_copy(arena, request->wanted, first_virtual_column(table) + VIRTUAL_COLUMN_COUNT);
    scan->was_counted = ARENA_ARRAY(arena, bool, table->columns.count);
    scan->wanted_data = ARENA_ARRAY(arena, struct field_selection, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++)
        scan->wanted_data[i] = (struct field_selection){
            .wanted = request->wanted[i], .fields = request->wanted_fields ? request->wanted_fields[i] : NULL};
    bool skips = true;
    TRY(properties_get_bool(request->settings, "hivefs.scan.skipping", &skips, err));
    if (!skips)
        scan->request.filter = NULL;
    scan->splits = *splits;
    scan->ahead = read_ahead_new(arena, &scan->splits, scan->wanted_data, scan->request.filter);
    scan->base = (struct table_scan){.methods = &methods, .splits = scan->splits.ends.count};
    *out = &scan->base;
    return 0;
}

int file_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                   struct error *err) {
    struct scan_splits splits = {0};
    TRY(scan_splits_plan(arena, request, &splits, err));
    return file_scan_open_planned(arena, request, &splits, out, err);
}
