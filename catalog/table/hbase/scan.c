/* Reads an HBase table as rows. Every mapped cell is fetched, so that which rows exist does not depend on the query. */
#include "catalog/table/hbase/cell_form.h"
#include "catalog/table/hbase/hbase.h"
#include "catalog/txn/snapshot.h"
#include "codec/value/cast.h"
#include "codec/value/parse.h"

#include <inttypes.h>

#define AS_OF_SETTING "hivefs.hbase.as.of"
#define SNAPSHOT_SETTING "hive.hbase.snapshot.name"

struct hbase_scan {
    struct table_scan base;
    struct scan_request request;
    struct mapping mapping;
    struct cell_query query;
    struct value *partition_values;
    _Atomic uint64_t unreadable;
};

struct hbase_cursor {
    struct scan_cursor base;
    struct hbase_scan *scan;
    struct arena *arena, *page_arena;
    struct cell_store *store;
    struct column_forms *forms;
    struct cell_rows page;
    size_t batch_start, batch_end;
};

static int start(struct scan_cursor *base, size_t split, struct error *err) {
    struct hbase_cursor *cursor = (struct hbase_cursor *)base;
    struct hbase_scan *scan = cursor->scan;
    (void)split;
    cursor->page = (struct cell_rows){0};
    cursor->batch_end = 0;
    TRY(column_forms_open(cursor->arena, &scan->mapping, &cursor->forms, err));
    TRY(mapping_open_store(cursor->arena, &scan->mapping, snapshot_warehouse(scan->request.snapshot),
                           scan->request.settings, scan->request.monitor, &cursor->store, err));
    TRY(mapping_check_families(cursor->arena, &scan->mapping, cursor->store, &(struct families){0}, err));
    return cursor->store->scan(cursor->store, &scan->query, err);
}

static bool is_mapped(const struct mapping *mapping, struct slice column) {
    LIST_EACH (mapped, mapping)
        if (mapped_column_holds(mapped, column))
            return true;
    return false;
}

static void keep_mapped_cells(const struct mapping *mapping, struct cell_rows *page) {
    size_t rows = 0;
    LIST_EACH (row, page) {
        size_t cells = 0;
        LIST_EACH (cell, row)
            if (is_mapped(mapping, cell->column))
                row->items[cells++] = *cell;
        row->count = cells;
        if (cells)
            page->items[rows++] = *row;
    }
    page->count = rows;
}

static int next(struct scan_cursor *base, size_t max_rows, size_t *rows, struct error *err) {
    struct hbase_cursor *cursor = (struct hbase_cursor *)base;
    for (*rows = 0; cursor->batch_end == cursor->page.count;) {
        TRY(monitor_check(cursor->scan->request.monitor, err));
        arena_reset(cursor->page_arena);
        cursor->page = (struct cell_rows){0};
        cursor->batch_end = 0;
        TRY(cursor->store->next(cursor->store, cursor->page_arena, &cursor->page, err));
        if (cursor->page.count == 0)
            return 0;
        keep_mapped_cells(&cursor->scan->mapping, &cursor->page);
    }
    cursor->batch_start = cursor->batch_end;
    *rows = MIN(max_rows, cursor->page.count - cursor->batch_start);
    cursor->batch_end += *rows;
    return 0;
}

static struct value read_bytes(struct hbase_cursor *cursor, const struct cell_form *form, struct slice bytes) {
    struct value value;
    if (!cell_form_read(form, cursor->page_arena, bytes, &value) && bytes.size)
        cursor->scan->unreadable++;
    return value;
}

static struct value read_cell(struct hbase_cursor *cursor, const struct cell_form *form, struct slice bytes) {
    bool null = !form->binary && slice_equal(bytes, cursor->scan->mapping.null_text);
    return null ? NULL_VALUE : read_bytes(cursor, form, bytes);
}

static struct value read_family(struct hbase_cursor *cursor, size_t column, const struct cell_row *row) {
    const struct mapped_column *mapped = &cursor->scan->mapping.items[column];
    const struct column_forms *forms = &cursor->forms[column];
    struct value *items = ARENA_ARRAY(cursor->page_arena, struct value, 2 * row->count);
    size_t count = 0;
    LIST_EACH (cell, row) {
        if (!mapped_column_holds(mapped, cell->column))
            continue;
        items[count] = read_bytes(cursor, &forms->key, slice_skip(cell->column, mapped->hidden_size));
        items[count + 1] = read_cell(cursor, &forms->value, cell->value);
        count += items[count].null ? 0 : 2;
    }
    return (struct value){.items = {items, count}};
}

static struct value read_timestamp(const struct type *type, const struct cell_row *row) {
    int64_t newest = 0;
    LIST_EACH (cell, row)
        newest = MAX(newest, cell->timestamp);
    return (struct value){.wide = type->kind == TYPE_TIMESTAMP ? (int128)newest * NANOS_PER_MILLI : newest};
}

static struct value read_column(struct hbase_cursor *cursor, size_t column, const struct cell_row *row) {
    const struct mapped_column *mapped = &cursor->scan->mapping.items[column];
    if (mapped->kind == MAPPED_KEY)
        return read_bytes(cursor, &cursor->forms[column].value, row->key);
    if (mapped->kind == MAPPED_TIMESTAMP)
        return read_timestamp(mapped->column.type, row);
    if (mapped->kind == MAPPED_FAMILY)
        return read_family(cursor, column, row);
    struct slice name = slice_of(mapped->cell);
    LIST_EACH (cell, row)
        if (slice_equal(cell->column, name))
            return read_cell(cursor, &cursor->forms[column].value, cell->value);
    return NULL_VALUE;
}

static int column(struct scan_cursor *base, size_t index, const row_index *rows, size_t count, struct vector *out,
                  struct error *err) {
    struct hbase_cursor *cursor = (struct hbase_cursor *)base;
    const struct table *table = cursor->scan->request.table;
    size_t key = index - table->columns.count;
    out->has_nulls = out->constant = false;
    for (size_t i = 0; i < count; i++) {
        const struct type *type = out->type;
        struct value value = NULL_VALUE;
        if (index < table->columns.count) {
            type = table->columns.items[index].type;
            value = read_column(cursor, index, &cursor->page.items[cursor->batch_start + (rows ? rows[i] : i)]);
        } else if (key < table->partition_keys.count) {
            type = table->partition_keys.items[key].type;
            value = cursor->scan->partition_values[key];
        } else if (key == table->partition_keys.count + VIRTUAL_ROW_KEY) {
            value = (struct value){.text = cursor->page.items[cursor->batch_start + (rows ? rows[i] : i)].key};
        }
        if (type->kind != out->type->kind)
            TRY(cast_value(cursor->page_arena, type, value, out->type, CAST_LENIENT, &value, err));
        vector_set(out, i, value);
    }
    return 0;
}

static struct scan_cursor *new_cursor(struct arena *arena, struct table_scan *scan) {
    struct hbase_cursor *cursor = ARENA_NEW(arena, struct hbase_cursor);
    *cursor =
        (struct hbase_cursor){.scan = (struct hbase_scan *)scan, .arena = arena, .page_arena = arena_child(arena)};
    return &cursor->base;
}

static void finish(struct table_scan *base, bool is_last_pass) {
    (void)is_last_pass;
    struct hbase_scan *scan = (struct hbase_scan *)base;
    if (scan->unreadable)
        monitor_notice(scan->request.monitor, "%s: %" PRIu64 " cells do not fit their columns' types, and read as NULL",
                       scan->request.table->name, (uint64_t)scan->unreadable);
}

/* Keys sort as bytes. So does text that is not escaped, and so do binary integers that are not negative. */
static int narrow_to_range(struct arena *arena, struct hbase_scan *scan, struct error *err) {
    struct value low, high;
    filter_bounds(scan->request.filter, scan->mapping.key, &low, &high);
    const struct mapped_column *key = &scan->mapping.items[scan->mapping.key];
    struct cell_form form = {.type = key->column.type, .binary = key->binary};
    struct cell_query *query = &scan->query;
    struct slice bound;
    bool text =
        (form.type->kind == TYPE_STRING && !scan->mapping.escapes) || (form.type->kind == TYPE_BINARY && form.binary);
    if (!text && !(type_is_integer(form.type) && form.binary && !low.null && low.integer >= 0))
        return 0;
    if (!low.null && (text || low.integer <= integer_max(form.type->kind))) {
        TRY(cell_form_write(&form, arena, low, false, &bound, err));
        bound.size = MIN(bound.size, ROW_KEY_MAX_BYTES);
        if (slice_compare(bound, query->start) > 0)
            query->start = bound;
    }
    if (!high.null && (text || high.integer <= integer_max(form.type->kind))) {
        TRY(cell_form_write(&form, arena, high, false, &bound, err));
        bound = (struct slice){arena_string(arena, bound), bound.size + 1};
        if (bound.size <= ROW_KEY_MAX_BYTES && (query->stop.size == 0 || slice_compare(bound, query->stop) < 0))
            query->stop = bound;
    }
    return 0;
}

/* Naming one cell of a family would narrow a request for all of it. */
static void choose_columns(struct arena *arena, const struct mapping *mapping, struct string_list *columns) {
    struct families whole = {0};
    LIST_EACH (mapped, mapping) {
        if (mapped->kind != MAPPED_FAMILY)
            continue;
        LIST_PUSH(arena, &whole, *families_find(mapping->families, slice_of(mapped->cell)));
        LIST_PUSH(arena, columns, whole.items[whole.count - 1].name);
    }
    LIST_EACH (mapped, mapping)
        if (mapped->kind == MAPPED_CELL && !families_find(whole, slice_of(mapped->cell)))
            LIST_PUSH(arena, columns, mapped->cell);
}

/* Rows come once, whatever partitions were chosen. A key has a value only where all of those agree on it. */
static int read_partitions(struct arena *arena, struct hbase_scan *scan, struct error *err) {
    const struct scan_request *request = &scan->request;
    struct column_list keys = request->table->partition_keys;
    struct partition_list all = {0};
    scan->partition_values = ARENA_ARRAY(arena, struct value, keys.count);
    for (size_t key = 0; key < keys.count; key++) {
        const char *shared = request->partition_count ? request->partitions[0]->values.items[key] : NULL;
        for (size_t i = 1; shared && i < request->partition_count; i++) {
            const char *other = request->partitions[i]->values.items[key];
            shared = other && strcmp(other, shared) == 0 ? shared : NULL;
        }
        scan->partition_values[key] = NULL_VALUE;
        if (shared)
            parse_primitive(keys.items[key].type, slice_of(shared), &scan->partition_values[key]);
    }
    if (keys.count && request->partition_count == 0)
        TRY(snapshot_partitions(request->snapshot, arena, request->table, "", &all, err));
    if (all.count)
        scan->base.splits = 0;
    return 0;
}

int hbase_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                    struct error *err) {
    static const struct scan_methods methods = {
        .finish = finish, .new_cursor = new_cursor, .start = start, .next = next, .column = column};
    struct hbase_scan *scan = ARENA_NEW(arena, struct hbase_scan);
    uint64_t as_of = INT64_MAX;
    *scan = (struct hbase_scan){.base = {.methods = &methods, .splits = 1}, .request = *request};
    *out = &scan->base;
    TRY(mapping_read(arena, request->table, &scan->mapping, err));
    TRY(mapping_check_supported(&scan->mapping, err));
    if (*properties_get(request->settings, SNAPSHOT_SETTING,
                        properties_get(&scan->mapping.properties, SNAPSHOT_SETTING, "")))
        return fail(err, EOPNOTSUPP,
                    SNAPSHOT_SETTING " is not supported, as a REST gateway cannot read a snapshot; "
                                     "clone the snapshot to a table in HBase, and map that table");
    if (*properties_get(request->settings, AS_OF_SETTING, ""))
        TRY(properties_get_count(request->settings, AS_OF_SETTING, &as_of, err));
    scan->query.before = as_of < INT64_MAX ? (int64_t)as_of + 1 : INT64_MAX;
    choose_columns(arena, &scan->mapping, &scan->query.columns);
    TRY(narrow_to_range(arena, scan, err));
    if (scan->query.stop.size && slice_compare(scan->query.start, scan->query.stop) >= 0)
        scan->base.splits = 0;
    return read_partitions(arena, scan, err);
}
