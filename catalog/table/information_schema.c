/* The store behind information_schema. A split is one database or table, whose rows are made when it is started. */
#include "catalog/table/information_schema.h"

#include "catalog/table/information_rows.h"
#include "catalog/txn/snapshot.h"
#include "codec/value/cast.h"

const struct database information_database = {
    .name = INFORMATION_SCHEMA, .comment = "Describes the warehouse", .directory = ""};

struct information_scan {
    struct table_scan base;
    struct scan_request request;
    const struct information_listing *listing;
    struct {
        LIST_OF(struct information_rows);
    } subjects;
};

struct information_cursor {
    struct scan_cursor base;
    const struct information_scan *scan;
    struct arena *arena;
    struct information_rows rows;
    size_t first, end; /* the batch's rows */
};

/* Ids count down from the top, so that no stored table has one of them. */
struct table_list information_tables(struct arena *arena) {
    struct table_list tables = {0};
    for (const struct information_listing *listing = information_listings; listing->name; listing++) {
        const struct type *row;
        struct error err;
        int code = type_parse(arena, slice_of(arena_printf(arena, "struct<%s>", listing->columns)), &row, &err);
        assert(code == 0);
        struct table table = {.database = INFORMATION_SCHEMA,
                              .name = listing->name,
                              .kind = TABLE_EXTERNAL,
                              .handler = INFORMATION_SCHEMA,
                              .columns = code ? (struct column_list){0} : row->fields,
                              .id = UINT64_MAX - tables.count};
        LIST_PUSH(arena, &tables, table);
    }
    return tables;
}

const struct table *information_table(struct arena *arena, const char *database, const char *name) {
    if (strcmp(database, INFORMATION_SCHEMA) != 0)
        return NULL;
    struct table_list tables = information_tables(arena);
    LIST_EACH (table, &tables)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

static struct scan_cursor *new_cursor(struct arena *arena, struct table_scan *scan) {
    struct information_cursor *cursor = ARENA_NEW(arena, struct information_cursor);
    *cursor = (struct information_cursor){.scan = (struct information_scan *)scan, .arena = arena_child(arena)};
    return &cursor->base;
}

static int start(struct scan_cursor *base, size_t split, struct error *err) {
    struct information_cursor *cursor = (struct information_cursor *)base;
    arena_reset(cursor->arena);
    cursor->rows = cursor->scan->subjects.items[split];
    cursor->rows.arena = cursor->arena;
    cursor->rows.request = &cursor->scan->request;
    cursor->first = cursor->end = 0;
    TRY(monitor_check(cursor->scan->request.monitor, err));
    return cursor->scan->listing->add_rows(&cursor->rows, err);
}

static int next(struct scan_cursor *base, size_t max_rows, size_t *rows, struct error *err) {
    (void)err;
    struct information_cursor *cursor = (struct information_cursor *)base;
    cursor->first = cursor->end;
    *rows = MIN(max_rows, cursor->rows.cells.count / cursor->scan->request.table->columns.count - cursor->first);
    cursor->end += *rows;
    return 0;
}

static int column(struct scan_cursor *base, size_t index, const row_index *rows, size_t count, struct vector *out,
                  struct error *err) {
    (void)err;
    struct information_cursor *cursor = (struct information_cursor *)base;
    struct column_list columns = cursor->scan->request.table->columns;
    out->has_nulls = out->constant = false;
    for (size_t i = 0; i < count; i++) {
        size_t row = cursor->first + (rows ? rows[i] : i);
        struct value value = index < columns.count ? cursor->rows.cells.items[row * columns.count + index] : NULL_VALUE;
        if (!value.null && out->type->kind != columns.items[index].type->kind)
            value = cast_leniently(cursor->arena, columns.items[index].type, value, out->type);
        vector_set(out, i, value);
    }
    return 0;
}

static void finish(struct table_scan *scan, bool is_last_pass) {
    (void)is_last_pass;
    (void)scan;
}

static int open_scan(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                     struct error *err) {
    static const struct scan_methods methods = {
        .finish = finish, .new_cursor = new_cursor, .start = start, .next = next, .column = column};
    struct information_scan *scan = ARENA_NEW(arena, struct information_scan);
    struct database_list databases = {0};
    scan->request = *request;
    scan->request.wanted = arena_copy(arena, request->wanted, request->table->columns.count);
    scan->listing = &information_listings[UINT64_MAX - request->table->id];
    TRY(snapshot_databases(request->snapshot, arena, &databases, err));
    LIST_EACH (database, &databases) {
        struct table_list tables = {0};
        if (scan->listing->lists_databases)
            LIST_PUSH(arena, &scan->subjects, (struct information_rows){.database = database});
        else
            TRY(snapshot_tables(request->snapshot, arena, database->name, &tables, err));
        LIST_EACH (table, &tables)
            LIST_PUSH(arena, &scan->subjects, (struct information_rows){.database = database, .table = table});
    }
    scan->base = (struct table_scan){.methods = &methods, .splits = scan->subjects.count};
    *out = &scan->base;
    return 0;
}

const struct table_store information_store = {
    .handler = INFORMATION_SCHEMA, .noun = "a table of " INFORMATION_SCHEMA, .foreign = true, .open_scan = open_scan};
