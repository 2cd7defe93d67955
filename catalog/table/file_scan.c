/* Scans a table's files. A big file is cut into pieces, and a split is one piece or a run of small files. */
#include "catalog/table/storage.h"
#include "catalog/table/store.h"
#include "catalog/txn/snapshot.h"
#include "codec/base/threads.h"
#include "codec/value/cast.h"
#include "codec/value/print.h"

#include <inttypes.h>
#include <unistd.h>

/* A piece's weight is about its bytes of text. */
enum {
    SPLIT_MAX_WEIGHT = 2 * MIB,
    SPLIT_MIN_WEIGHT = 256 * KIB,
    SPLITS_PER_CORE = 8,
    OPENING_WEIGHT = 8 * KIB,
    USUAL_COMPRESSION = 3
};

struct scan_layout {
    const struct storage *storage;
    struct file_layout file;
};

/* A partition's files, or those of a table without keys. */
struct folder {
    const struct partition *partition;
    size_t layout;
    struct file_list files;
};

struct piece {
    const struct folder *folder;
    const struct data_file *file;
    uint64_t begin, end;
};

struct file_scan {
    struct table_scan base;
    struct scan_request request;
    bool decodes; /* if no data column is wanted, records are only counted */
    struct {
        LIST_OF(struct scan_layout);
    } layouts;
    struct {
        LIST_OF(struct piece);
    } pieces;
    struct {
        LIST_OF(size_t);
    } split_ends; /* in pieces */
    struct file_cursor *_Atomic cursors;
};

/* A value that all rows of a file share, as its own type and as the STRING that a reader may ask for instead. */
struct shared_value {
    struct value typed, text;
};

struct file_cursor {
    struct scan_cursor base;
    struct file_scan *scan;
    struct file_cursor *next_cursor;
    struct file_reader *reader;
    struct decoder **decoders; /* for each layout */

    size_t next_piece, end_piece;
    const struct piece *piece; /* being read, or NULL */
    uint64_t reported;         /* the offset up to which the monitor knows of progress */
    const struct data_file *open_file;
    int fd;

    const struct folder *folder;
    struct arena *folder_arena;
    struct shared_value *keys;
    struct decoder *decoder; /* NULL if records are only counted */

    bool in_chunk;
    size_t batch_start, batch_end, chunk_records;
    struct buffer *offsets;
    struct arena *batch_arena;

    uint64_t unreadable;
    const struct data_file *first_unreadable;
};

static size_t first_virtual_column(const struct table *table) {
    return table->columns.count + table->partition_keys.count;
}

static void close_file(void *resource) {
    struct file_cursor *cursor = resource;
    if (cursor->open_file)
        close(cursor->fd);
    cursor->open_file = NULL;
}

static struct scan_cursor *new_cursor(struct arena *arena, struct table_scan *base) {
    struct file_scan *scan = (struct file_scan *)base;
    struct file_cursor *cursor = ARENA_NEW(arena, struct file_cursor);
    *cursor = (struct file_cursor){
        .scan = scan,
        .reader = file_reader_new(arena),
        .decoders = ARENA_ARRAY(arena, struct decoder *, scan->layouts.count),
        .folder_arena = arena_child(arena),
        .keys = ARENA_ARRAY(arena, struct shared_value, scan->request.table->partition_keys.count),
        .offsets = buffer_in(arena),
        .batch_arena = arena_child(arena),
    };
    for (size_t i = 0; scan->decodes && i < scan->layouts.count; i++)
        cursor->decoders[i] = decoder_new(arena, scan->layouts.items[i].file.serde, scan->request.wanted);
    arena_defer(arena, close_file, cursor);
    cursor->next_cursor = atomic_exchange(&scan->cursors, cursor);
    return &cursor->base;
}

static void report_progress(struct file_cursor *cursor, uint64_t offset) {
    if (cursor->scan->request.monitor && offset > cursor->reported) {
        cursor->scan->request.monitor->bytes_done += offset - cursor->reported;
        cursor->reported = offset;
    }
}

static void end_piece(struct file_cursor *cursor) {
    if (!cursor->piece)
        return;
    cursor->unreadable = 0;
    for (size_t i = 0; cursor->scan->decodes && i < cursor->scan->layouts.count; i++)
        cursor->unreadable += decoder_unreadable_fields(cursor->decoders[i]);
    if (cursor->unreadable && !cursor->first_unreadable)
        cursor->first_unreadable = cursor->piece->file;
    report_progress(cursor, cursor->piece->end);
    cursor->piece = NULL;
    cursor->in_chunk = false;
}

static int enter_folder(struct file_cursor *cursor, const struct folder *folder, struct error *err) {
    const struct scan_request *request = &cursor->scan->request;
    const struct type *string = type_of(TYPE_STRING);
    struct arena *arena = cursor->folder_arena;
    arena_reset(arena);
    for (size_t i = 0; i < request->table->partition_keys.count; i++) {
        const struct type *type = request->table->partition_keys.items[i].type;
        const char *text = folder->partition->values.items[i];
        struct shared_value *key = &cursor->keys[i];
        *key = (struct shared_value){NULL_VALUE, NULL_VALUE};
        if (!text || !request->wanted[request->table->columns.count + i])
            continue;
        TRY(cast_value(arena, string, (struct value){.text = slice_of(text)}, type, CAST_LENIENT, &key->typed, err));
        TRY(cast_value(arena, type, key->typed, string, CAST_LENIENT, &key->text, err));
    }
    cursor->folder = folder;
    cursor->decoder = cursor->decoders[folder->layout];
    return 0;
}

static int begin_piece(struct file_cursor *cursor, const struct piece *piece, struct error *err) {
    if (piece->folder != cursor->folder)
        TRY(enter_folder(cursor, piece->folder, err));
    if (piece->file != cursor->open_file) {
        close_file(cursor);
        TRY(data_file_open(piece->file, &cursor->fd, err));
        cursor->open_file = piece->file;
    }
    const struct file_layout *layout = &cursor->scan->layouts.items[piece->folder->layout].file;
    struct stored_file file = stored_file_of(piece->file, layout->format, cursor->fd);
    cursor->piece = piece;
    cursor->reported = piece->begin;
    return file_reader_start(cursor->reader, &file, &layout->read, piece->begin, piece->end, err);
}

static int start(struct scan_cursor *base, size_t split, struct error *err) {
    (void)err;
    struct file_cursor *cursor = (struct file_cursor *)base;
    end_piece(cursor);
    cursor->next_piece = split ? cursor->scan->split_ends.items[split - 1] : 0;
    cursor->end_piece = cursor->scan->split_ends.items[split];
    return 0;
}

static int next_chunk(struct file_cursor *cursor, struct error *err) {
    const struct scan_request *request = &cursor->scan->request;
    struct chunk chunk;
    TRY(monitor_check(request->monitor, err));
    TRY(file_reader_next(cursor->reader, &chunk, err));
    if (chunk.text.size == 0) {
        end_piece(cursor);
        return 0;
    }
    report_progress(cursor, file_reader_position(cursor->reader));
    if (request->wanted[first_virtual_column(request->table) + VIRTUAL_BLOCK_OFFSET])
        file_reader_offsets(cursor->reader, cursor->offsets);
    if (cursor->decoder)
        decoder_start(cursor->decoder, &chunk);
    else
        cursor->chunk_records = chunk_count_records(&chunk);
    cursor->batch_end = 0;
    cursor->in_chunk = true;
    return 0;
}

static int next_batch(struct file_cursor *cursor, size_t max_rows, size_t *rows, struct error *err) {
    if (!cursor->decoder)
        *rows = MIN(max_rows, cursor->chunk_records - cursor->batch_end);
    else if (decoder_next(cursor->decoder, max_rows, rows, err))
        return fail_within(err, "could not read \"%s\"", cursor->piece->file->path);
    cursor->batch_start = cursor->batch_end;
    cursor->batch_end += *rows;
    cursor->in_chunk = *rows > 0;
    return 0;
}

static int next(struct scan_cursor *base, size_t max_rows, size_t *rows, struct error *err) {
    struct file_cursor *cursor = (struct file_cursor *)base;
    arena_reset(cursor->batch_arena);
    for (*rows = 0; *rows == 0;) {
        if (cursor->in_chunk)
            TRY(next_batch(cursor, max_rows, rows, err));
        else if (cursor->piece)
            TRY(next_chunk(cursor, err));
        else if (cursor->next_piece < cursor->end_piece)
            TRY(begin_piece(cursor, &cursor->scan->pieces.items[cursor->next_piece++], err));
        else
            break;
    }
    return 0;
}

static void fill_offsets(struct file_cursor *cursor, const row_index *rows, size_t count, struct vector *out) {
    const int64_t *offsets = (const int64_t *)cursor->offsets->data + cursor->batch_start;
    out->has_nulls = out->constant = false;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = offsets[rows ? rows[i] : i];
        if (out->type->layout == LAYOUT_TEXT) {
            char *digits = arena_bytes(cursor->batch_arena, PRINT_MAX_BYTES);
            out->texts[i] = slice_between(digits, print_integer(digits, offset));
        } else {
            out->integers[i] = offset;
        }
    }
}

static void column(struct scan_cursor *base, size_t index, const row_index *rows, size_t count, struct vector *out) {
    struct file_cursor *cursor = (struct file_cursor *)base;
    const struct table *table = cursor->scan->request.table;
    if (index < table->columns.count) {
        decoder_column(cursor->decoder, index, rows, count, out);
    } else if (index < first_virtual_column(table)) {
        const struct shared_value *key = &cursor->keys[index - table->columns.count];
        vector_fill(out, out->type->kind == TYPE_STRING ? key->text : key->typed, count);
    } else if (index - first_virtual_column(table) == VIRTUAL_FILE_NAME) {
        const char *name = arena_printf(cursor->batch_arena, "file:%s", cursor->piece->file->path);
        vector_fill(out, (struct value){.text = slice_of(name)}, count);
    } else {
        fill_offsets(cursor, rows, count, out);
    }
}

static void finish(struct table_scan *base) {
    struct file_scan *scan = (struct file_scan *)base;
    uint64_t unreadable = 0;
    const struct data_file *example = NULL;
    for (struct file_cursor *cursor = scan->cursors; cursor; cursor = cursor->next_cursor) {
        end_piece(cursor);
        unreadable += cursor->unreadable;
        if (cursor->first_unreadable && (!example || strcmp(cursor->first_unreadable->path, example->path) < 0))
            example = cursor->first_unreadable;
    }
    scan->cursors = NULL;
    if (example)
        monitor_notice(scan->request.monitor, "%" PRIu64 " unreadable %s in %s.%s read as NULL, first in \"%s\"",
                       unreadable, unreadable == 1 ? "field" : "fields", scan->request.table->database,
                       scan->request.table->name, example->path);
}

static const struct scan_methods methods = {finish, new_cursor, start, next, column};

static int open_folder(struct arena *arena, struct file_scan *scan, struct folder *folder, struct error *err) {
    const struct scan_request *request = &scan->request;
    const struct storage *storage = storage_of(request->table, folder->partition);
    while (folder->layout < scan->layouts.count && !storage_equal(scan->layouts.items[folder->layout].storage, storage))
        folder->layout++;
    if (folder->layout == scan->layouts.count) {
        struct scan_layout layout = {storage};
        TRY(file_layout_open(arena, request->table, storage, &layout.file, err));
        LIST_PUSH(arena, &scan->layouts, layout);
    }
    TRY(monitor_check(request->monitor, err));
    return snapshot_files(request->snapshot, arena, request->table, folder->partition, &folder->files, err);
}

static uint64_t weigh_file(const struct data_file *file, enum file_format format) {
    struct stored_file stored = stored_file_of(file, format, -1);
    uint64_t text_size = file->text_size != UNKNOWN_COUNT ? file->text_size
                         : stored_file_is_plain(&stored)  ? file->length
                                                          : file->length * USUAL_COMPRESSION;
    return text_size + OPENING_WEIGHT;
}

/* *weight is that of the split under way. */
static void cut_file(struct arena *arena, struct file_scan *scan, const struct folder *folder,
                     const struct data_file *file, uint64_t split_weight, uint64_t *weight) {
    const struct file_layout *layout = &scan->layouts.items[folder->layout].file;
    struct stored_file stored = stored_file_of(file, layout->format, -1);
    uint64_t file_weight = weigh_file(file, layout->format);
    uint64_t count = file_is_splittable(&stored, &layout->read) ? MAX(file_weight / split_weight, 1) : 1;
    uint64_t step = howmany(file->length, count);
    for (uint64_t begin = 0; begin < file->length; begin += step) {
        LIST_PUSH(arena, &scan->pieces, (struct piece){folder, file, begin, MIN(begin + step, file->length)});
        *weight += file_weight / count;
        if (*weight >= split_weight) {
            LIST_PUSH(arena, &scan->split_ends, scan->pieces.count);
            *weight = 0;
        }
    }
    if (scan->request.monitor)
        scan->request.monitor->bytes_total += file->length;
}

static void plan_splits(struct arena *arena, struct file_scan *scan, const struct folder *folders, size_t count) {
    uint64_t total = 0, weight = 0;
    for (const struct folder *folder = folders; folder < folders + count; folder++)
        LIST_EACH (file, &folder->files)
            total += weigh_file(file, scan->layouts.items[folder->layout].file.format);
    uint64_t share = total / (threads_available() * SPLITS_PER_CORE);
    uint64_t split_weight = MIN(MAX(share, SPLIT_MIN_WEIGHT), SPLIT_MAX_WEIGHT);
    for (const struct folder *folder = folders; folder < folders + count; folder++)
        LIST_EACH (file, &folder->files)
            cut_file(arena, scan, folder, file, split_weight, &weight);
    if (weight)
        LIST_PUSH(arena, &scan->split_ends, scan->pieces.count);
    scan->base.splits = scan->split_ends.count;
}

int file_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                   struct error *err) {
    const struct table *table = request->table;
    struct file_scan *scan = ARENA_NEW(arena, struct file_scan);
    scan->base.methods = &methods;
    scan->request = *request;
    scan->request.wanted = arena_copy(arena, request->wanted, first_virtual_column(table) + VIRTUAL_COLUMN_COUNT);
    scan->decodes = memchr(request->wanted, true, table->columns.count) != NULL;

    size_t count = table->partition_keys.count ? request->partition_count : 1;
    struct folder *folders = ARENA_ARRAY(arena, struct folder, count);
    for (size_t i = 0; i < count; i++) {
        folders[i].partition = table->partition_keys.count ? request->partitions[i] : NULL;
        TRY(open_folder(arena, scan, &folders[i], err));
    }
    plan_splits(arena, scan, folders, count);
    *out = &scan->base;
    return 0;
}
