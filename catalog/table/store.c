#include "catalog/table/store.h"

#include "catalog/meta/model.h"
#include "catalog/table/hbase/hbase.h"

static int fail_no_store(const struct table *table, struct error *err) {
    return fail(err, EOPNOTSUPP, "%s.%s has no stored rows", table->database, table->name);
}

int table_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                    struct error *err) {
    if (table_has_files(request->table))
        return file_scan_open(arena, request, out, err);
    return request->table->handler ? hbase_scan_open(arena, request, out, err) : fail_no_store(request->table, err);
}

int table_writer_open(struct arena *arena, const struct table_write *request, struct table_writer **out,
                      struct error *err) {
    if (table_has_files(request->table))
        return file_write_open(arena, request, out, err);
    return request->table->handler ? hbase_write_open(arena, request, out, err) : fail_no_store(request->table, err);
}

size_t table_scan_splits(const struct table_scan *scan) {
    return scan->splits;
}

void table_scan_finish(struct table_scan *scan) {
    scan->methods->finish(scan);
}

struct scan_cursor *scan_cursor_new(struct arena *arena, struct table_scan *scan) {
    struct scan_cursor *cursor = scan->methods->new_cursor(arena, scan);
    cursor->methods = scan->methods;
    return cursor;
}

int scan_cursor_start(struct scan_cursor *cursor, size_t split, struct error *err) {
    return cursor->methods->start(cursor, split, err);
}

int scan_cursor_next(struct scan_cursor *cursor, size_t max_rows, size_t *rows, struct error *err) {
    return cursor->methods->next(cursor, max_rows, rows, err);
}

void scan_cursor_column(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                        struct vector *out) {
    cursor->methods->column(cursor, column, rows, count, out);
}

struct row_sink *table_writer_sink(struct table_writer *writer) {
    return writer->sink;
}

int table_writer_finish(struct table_writer *writer, struct write_totals *totals, struct error *err) {
    struct write_totals counted = {0};
    TRY(writer->finish(writer, &counted, err));
    if (totals)
        *totals = counted;
    return 0;
}
