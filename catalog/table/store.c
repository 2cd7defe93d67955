/* Finds the store of a table, and passes calls on to its methods. */
#include "catalog/table/store.h"

#include "catalog/meta/model.h"
#include "catalog/table/hbase/hbase.h"
#include "catalog/table/information_schema.h"
#include "catalog/txn/txn.h"

static int refuse_handler(struct arena *arena, struct table *table, const struct properties *settings,
                          struct error *err) {
    (void)arena, (void)settings;
    return fail(err, EOPNOTSUPP, "STORED BY '%s' is not supported; the one handler is '%s'", table->handler,
                hbase_store.handler);
}

static const struct table_store file_store = {.noun = "a table of files",
                                              .open_scan = file_scan_open,
                                              .open_writer = file_write_open,
                                              .open_changer = file_changer_open};
static const struct table_store view_store = {.noun = "a view"};
static const struct table_store unknown_store = {
    .noun = "a table of an unknown storage handler", .foreign = true, .define = refuse_handler};
static const struct table_store *const handler_stores[] = {&hbase_store};

const struct table_store *table_store_of(const struct table *table) {
    if (!table->handler)
        return table->kind == TABLE_VIEW ? &view_store : &file_store;
    if (table->id && strcmp(table->handler, information_store.handler) == 0) /* which STORED BY cannot name */
        return &information_store;
    for (size_t i = 0; i < COUNT_OF(handler_stores); i++)
        if (strcmp(handler_stores[i]->handler, table->handler) == 0)
            return handler_stores[i];
    return &unknown_store;
}

int table_store_define(struct arena *arena, struct table *table, const struct properties *settings, struct error *err) {
    const struct table_store *store = table_store_of(table);
    if (store->foreign && (table->location || table->temporary || table->bucketing.count))
        return fail(err, EINVAL,
                    "a table with STORED BY has no files, so no LOCATION or buckets, and cannot be TEMPORARY");
    return store->define ? store->define(arena, table, settings, err) : 0;
}

int table_store_create(struct warehouse *warehouse, const struct table *table, struct monitor *monitor,
                       struct error *err) {
    const struct table_store *store = table_store_of(table);
    struct arena arena = {0};
    int code = store->create ? store->create(&arena, warehouse, table, monitor, err) : 0;
    arena_free(&arena);
    return code;
}

int table_store_alter(struct warehouse *warehouse, const struct table *before, const struct table *after,
                      struct monitor *monitor, struct error *err) {
    const struct table_store *store = table_store_of(before);
    struct arena arena = {0};
    int code = store->alter ? store->alter(&arena, warehouse, before, after, monitor, err) : 0;
    arena_free(&arena);
    return code;
}

int table_store_drop(struct warehouse *warehouse, const struct table *table, struct error *err) {
    const struct table_store *store = table_store_of(table);
    struct arena arena = {0};
    int code = store->drop ? store->drop(&arena, warehouse, table, err) : 0;
    arena_free(&arena);
    return code;
}

int table_store_erase(struct warehouse *warehouse, const struct table *table, struct error *err) {
    const struct table_store *store = table_store_of(table);
    struct arena arena = {0};
    int code = store->erase ? store->erase(&arena, warehouse, table, err) : 0;
    arena_free(&arena);
    return code;
}

const char *table_store_describe(struct arena *arena, const struct table *table) {
    const struct table_store *store = table_store_of(table);
    return store->describe ? store->describe(arena, table) : NULL;
}

static int fail_no_rows(const struct table *table, struct error *err) {
    return fail(err, EOPNOTSUPP, "%s.%s has no stored rows", table->database, table->name);
}

int table_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                    struct error *err) {
    const struct table_store *store = table_store_of(request->table);
    return store->open_scan ? store->open_scan(arena, request, out, err) : fail_no_rows(request->table, err);
}

int table_writer_open(struct arena *arena, const struct table_write *request, struct table_writer **out,
                      struct error *err) {
    const struct table_store *store = table_store_of(request->table);
    struct table_write *write = arena_copy(arena, request, sizeof *write);
    write->context.spill_directory =
        arena_printf(arena, "%s/" WAREHOUSE_STATE, warehouse_path(snapshot_warehouse(txn_snapshot(request->txn))));
    return store->open_writer ? store->open_writer(arena, write, out, err) : fail_no_rows(request->table, err);
}

int table_changer_open(struct arena *arena, const struct table_change *request, struct table_changer **out,
                       struct error *err) {
    const struct table_store *store = table_store_of(request->table);
    return store->open_changer ? store->open_changer(arena, request, out, err) : fail_no_rows(request->table, err);
}

int fail_repeated_row(const struct table *table, struct error *err) {
    return fail(err, EINVAL,
                "cardinality violation: a row of table \"%s\" matches more than one row of the MERGE's source; "
                "nothing was changed. Give the source one row for each key, for example with row_number()",
                table->name);
}

size_t table_scan_splits(const struct table_scan *scan) {
    return scan->splits;
}

void table_scan_finish(struct table_scan *scan, bool is_last_pass) {
    scan->methods->finish(scan, is_last_pass);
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

int scan_cursor_column(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                       struct vector *out, struct error *err) {
    return cursor->methods->column(cursor, column, rows, count, out, err);
}

int scan_cursor_codes(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                      struct dictionary_codes *out, struct error *err) {
    out->codes = NULL;
    return cursor->methods->codes ? cursor->methods->codes(cursor, column, rows, count, out, err) : 0;
}

int table_writer_only_output(struct table_writer *writer, struct output **out, struct error *err) {
    *out = NULL;
    return writer->only_output ? writer->only_output(writer, out, err) : 0;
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
