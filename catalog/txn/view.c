#include "catalog/txn/view.h"

#include "catalog/meta/names.h"
#include "catalog/txn/disk.h"

#include <stdlib.h>
#include <xxhash.h>

int view_begin(struct view *view, struct error *err) {
    return store_begin(view->warehouse->store, false, &view->store, err);
}

int view_end(struct view *view, int code, struct error *err) {
    return store_end(&view->store, code, err);
}

static struct coder unpacking(struct view *view, const struct row *row) {
    return coder_unpacking(&view->store, view->arena, row->value);
}

/* Rows mostly come in order, and qsort does not notice. */
static void sort_items(void *items, size_t first, size_t count, size_t size,
                       int (*compare)(const void *, const void *)) {
    for (size_t i = first + 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort((char *)items + first * size, count - first, size, compare);
            return;
        }
    }
}

#define DEFINE_SORT(function, list_type, type, field)                                                                  \
    static int compare_##type(const void *a, const void *b) {                                                          \
        return strcmp(((const struct type *)a)->field, ((const struct type *)b)->field);                               \
    }                                                                                                                  \
    void function(struct list_type *list, size_t first) {                                                              \
        sort_items(list->items, first, list->count, sizeof(struct type), compare_##type);                              \
    }
DEFINE_SORT(databases_sort, database_list, database, name)
DEFINE_SORT(tables_sort, table_list, table, name)
DEFINE_SORT(partitions_sort, partition_list, partition, name)
DEFINE_SORT(files_sort, file_list, data_file, shown_name)

static struct database database_of_row(struct view *view, const struct row *row) {
    struct database database = {.name = arena_string(view->arena, row->name)};
    struct coder coder = unpacking(view, row);
    code_database(&coder, &database);
    database.location = location_absolute(view->arena, view->warehouse->root, database.location);
    database_complete(view->warehouse, view->arena, &database);
    return database;
}

struct database *view_database(struct view *view, const char *name) {
    struct row row;
    if (!rows_find(&view->store, DATABASES_SCOPE, slice_of(name), view->commit, &row))
        return NULL;
    struct database database = database_of_row(view, &row);
    return arena_copy(view->arena, &database, sizeof database);
}

void view_databases(struct view *view, struct database_list *out) {
    for (struct row_scan scan = rows_scan(DATABASES_SCOPE, SLICE(""), view->commit);
         rows_next_visible(&view->store, &scan);)
        LIST_PUSH(view->arena, out, database_of_row(view, &scan.row));
}

uint64_t view_table_id(struct view *view, const struct row *row) {
    struct coder coder = unpacking(view, row);
    return code_number(&coder, 0, UINT64_MAX);
}

struct table *view_table_by_id(struct view *view, uint64_t id, uint64_t commit) {
    struct row row;
    if (!rows_find(&view->store, (struct scope){id, PART_DEFINITION}, SLICE(""), commit, &row))
        return NULL;
    struct table *table = ARENA_NEW(view->arena, struct table);
    struct coder coder = unpacking(view, &row);
    code_table(&coder, table);
    table->id = id;
    table->location = location_absolute(view->arena, view->warehouse->root, table->location);
    table_complete(view->warehouse, view->arena, table);
    return view->store.failure ? NULL : table;
}

static struct table *table_of_name_row(struct view *view, const struct row *row) {
    struct table *table = view_table_by_id(view, view_table_id(view, row), view->commit);
    if (!table)
        store_mark_damaged(&view->store);
    return table;
}

struct table *view_table_by_key(struct view *view, const char *key) {
    struct row row;
    return rows_find(&view->store, TABLE_NAMES_SCOPE, slice_of(key), view->commit, &row) ? table_of_name_row(view, &row)
                                                                                         : NULL;
}

void view_tables(struct view *view, const char *prefix, struct table_list *out) {
    for (struct row_scan scan = rows_scan(TABLE_NAMES_SCOPE, slice_of(prefix), view->commit);
         rows_next_visible(&view->store, &scan);) {
        const struct table *table = table_of_name_row(view, &scan.row);
        if (table)
            LIST_PUSH(view->arena, out, *table);
    }
}

static struct partition partition_of_row(struct view *view, const struct table *table, const struct row *row) {
    struct partition partition = {.name = arena_string(view->arena, row->name)};
    bool in_table = false;
    struct coder coder = unpacking(view, row);
    code_partition(&coder, &partition, &in_table);
    partition.location =
        location_absolute(view->arena, in_table ? table->directory : view->warehouse->root, partition.location);
    struct error ignored;
    if (partition_complete(view->arena, table, &partition, &ignored))
        store_mark_damaged(&view->store);
    return partition;
}

static bool find_branch_row(struct view *view, const struct table *table, enum scope_part part, const char *name,
                            struct row *row) {
    return rows_find(&view->store, (struct scope){table->id, part}, slice_of(name), view_commit_of(view, table), row);
}

static struct row_scan scan_below(struct view *view, const struct table *table, enum scope_part part,
                                  const char *branch) {
    const char *prefix = branch[0] ? arena_printf(view->arena, "%s/", branch) : "";
    return rows_scan((struct scope){table->id, part}, slice_of(prefix), view_commit_of(view, table));
}

struct partition *view_partition(struct view *view, const struct table *table, const char *name) {
    struct row row;
    if (!find_branch_row(view, table, PART_PARTITIONS, name, &row))
        return NULL;
    struct partition partition = partition_of_row(view, table, &row);
    return arena_copy(view->arena, &partition, sizeof partition);
}

void view_partitions(struct view *view, const struct table *table, const char *branch, struct partition_list *out) {
    const struct partition *itself = view_partition(view, table, branch);
    if (itself)
        LIST_PUSH(view->arena, out, *itself);
    for (struct row_scan scan = scan_below(view, table, PART_PARTITIONS, branch);
         rows_next_visible(&view->store, &scan);)
        LIST_PUSH(view->arena, out, partition_of_row(view, table, &scan.row));
}

void view_empty_branches(struct view *view, const struct table *table, const char *branch, struct string_list *out) {
    if (find_branch_row(view, table, PART_EMPTY_BRANCHES, branch, &(struct row){0}))
        LIST_PUSH(view->arena, out, branch);
    for (struct row_scan scan = scan_below(view, table, PART_EMPTY_BRANCHES, branch);
         rows_next_visible(&view->store, &scan);)
        LIST_PUSH(view->arena, out, arena_string(view->arena, scan.row.name));
}

bool view_has_below(struct view *view, const struct table *table, const char *branch) {
    struct row_scan partitions = scan_below(view, table, PART_PARTITIONS, branch);
    struct row_scan branches = scan_below(view, table, PART_EMPTY_BRANCHES, branch);
    return rows_next_visible(&view->store, &partitions) || rows_next_visible(&view->store, &branches);
}

bool view_has_branch(struct view *view, const struct table *table, const char *branch) {
    struct row row;
    return !branch[0] || find_branch_row(view, table, PART_PARTITIONS, branch, &row) ||
           find_branch_row(view, table, PART_EMPTY_BRANCHES, branch, &row) || view_has_below(view, table, branch);
}

void view_children(struct view *view, const struct table *table, const char *branch, struct string_list *out) {
    for (enum scope_part part = PART_PARTITIONS; part <= PART_EMPTY_BRANCHES; part++) {
        for (struct row_scan scan = scan_below(view, table, part, branch); rows_next_visible(&view->store, &scan);) {
            struct slice rest = slice_skip(scan.row.name, scan.prefix.size), child = rest;
            slice_next_piece(&rest, '/', &child);
            LIST_PUSH(view->arena, out, arena_string(view->arena, child));
            if (rest.data)
                rows_skip(&scan, slice_between(scan.row.name.data, rest.data));
        }
    }
}

void file_complete(struct arena *arena, const struct place *place, struct data_file *file) {
    file->path = path_join(arena, place->path, file->name);
    uint64_t version[] = {file->kept.object, file->length, file->kept.inode, place->listed ? (uint64_t)file->mtime : 0};
    file->identity = XXH3_64bits(version, sizeof version);
}

struct file_record view_file_of_row(struct view *view, const struct place *place, const struct row *row) {
    struct file_record record = {.file.kept.store = place->store};
    struct coder coder = unpacking(view, row);
    code_file(&coder, &record);
    record.file.shown_name = place->listed ? NULL : arena_string(view->arena, row->name);
    file_complete(view->arena, place, &record.file);
    return record;
}

struct data_file *view_file(struct view *view, const struct place *place, const char *row_name) {
    struct row row;
    if (!rows_find(&view->store, place->scope, slice_of(row_name), view_commit_of(view, place->table), &row))
        return NULL;
    struct file_record record = view_file_of_row(view, place, &row);
    return arena_copy(view->arena, &record.file, sizeof record.file);
}

bool view_has_file_named(struct view *view, const struct place *place, const char *name) {
    for (enum file_format format = FORMAT_TEXT; format <= FORMAT_SEQUENCE; format++) {
        const struct data_file *row = view_file(view, place, file_shown_name(view->arena, format, name));
        if (row && strcmp(row->name, name) == 0)
            return true;
    }
    return false;
}

void view_files(struct view *view, const struct place *place, struct file_list *out) {
    for (struct row_scan scan = rows_scan(place->scope, SLICE(""), view_commit_of(view, place->table));
         rows_next_visible(&view->store, &scan);)
        LIST_PUSH(view->arena, out, view_file_of_row(view, place, &scan.row).file);
}

static struct table_version version_of_entry(struct view *view, const struct store_scan *scan) {
    struct table_version version = {.commit = key_number(&scan->key, 1)};
    struct coder coder = coder_unpacking(&view->store, view->arena, scan->value);
    code_version(&coder, &version);
    return version;
}

bool view_version(struct view *view, uint64_t table_id, uint64_t commit, struct table_version *out) {
    struct store_scan scan = store_scan(KEY(SPACE_VERSIONS, table_id));
    bool found = store_last_until(&view->store, &scan, KEY(SPACE_VERSIONS, table_id, commit));
    *out = found ? version_of_entry(view, &scan) : (struct table_version){0};
    return found;
}

void view_versions(struct view *view, uint64_t table_id, struct version_list *out) {
    struct store_scan scan = store_scan(KEY(SPACE_VERSIONS, table_id));
    while (store_next(&view->store, &scan) && key_number(&scan.key, 1) <= view->commit)
        LIST_PUSH(view->arena, out, version_of_entry(view, &scan));
}

int fail_no_database(struct error *err, const char *name) {
    return fail(err, ENOENT, "database \"%s\" does not exist", name);
}

int fail_no_table(struct error *err, const char *database, const char *name) {
    return fail(err, ENOENT, "table \"%s\" does not exist in database \"%s\"", name, database);
}

int fail_no_partition(struct error *err, const struct table *table, const char *name) {
    return fail(err, ENOENT, "partition \"%s\" does not exist in table \"%s\"", name, table->name);
}
