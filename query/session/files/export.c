/* EXPORT TABLE. The export is made under a hidden name, and renamed once it is whole and durable. */
#include "catalog/meta/acid_names.h"
#include "catalog/table/storage.h"
#include "catalog/table/store.h"
#include "codec/base/disk.h"
#include "codec/base/io.h"
#include "codec/base/remove_tree.h"
#include "query/session/core/lookup.h"
#include "query/session/core/partition_spec.h"
#include "query/session/core/paths.h"
#include "query/session/files/export_metadata.h"
#include "query/session/files/files.h"
#include "query/session/files/local_files.h"
#include "query/session/write/target.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* Whether the file gives the table's rows to a reader that knows nothing of its history. */
static bool stands_alone(const struct table *table, const struct storage *storage, const struct data_file *file) {
    const struct column_list *old = file->written_as;
    if (acid_directory_of_file(file->name, &(struct acid_directory){0}))
        return false;
    for (size_t i = 0; old && file_format_is_typed(storage->format) && i < old->count; i++)
        if (i >= table->columns.count || old->items[i].id != table->columns.items[i].id ||
            strcmp(old->items[i].name, table->columns.items[i].name) != 0 ||
            !type_equal(old->items[i].type, table->columns.items[i].type))
            return false;
    return true;
}

static int scan_into(struct arena *arena, struct table_scan *scan, struct column_list columns, struct row_sink *sink,
                     struct error *err) {
    struct scan_cursor *cursor = scan_cursor_new(arena, scan);
    struct vector *vectors = ARENA_ARRAY(arena, struct vector, columns.count);
    struct batch batch = {.columns = vectors, .column_count = columns.count};
    void *lane;
    bool full;
    for (size_t i = 0; i < columns.count; i++)
        vectors[i] = vector_new(arena, columns.items[i].type);
    TRY(sink->open_lane(sink, arena, &lane, err));
    for (size_t split = 0; split < table_scan_splits(scan); split++) {
        TRY(scan_cursor_start(cursor, split, err));
        for (;;) {
            TRY(scan_cursor_next(cursor, BATCH_ROWS, &batch.rows, err));
            if (!batch.rows)
                break;
            for (size_t i = 0; i < columns.count; i++)
                TRY(scan_cursor_column(cursor, i, NULL, batch.rows, &vectors[i], err));
            full = false;
            TRY(sink->write(lane, &batch, &full, err));
            if (full)
                TRY(sink->flush(lane, false, err));
        }
    }
    table_scan_finish(scan, true);
    return sink->flush(lane, true, err);
}

static int write_rows(struct run *run, const struct table *table, const struct partition *partition,
                      const char *directory, struct error *err) {
    struct arena *arena = arena_child(run->arena);
    bool *wanted = ARENA_ARRAY(arena, bool, all_columns(arena, table).count + VIRTUAL_COLUMN_COUNT);
    struct file_layout layout;
    struct table_scan *scan;
    struct table_writer *writer;
    memset(wanted, true, table->columns.count);
    TRY(file_layout_open(arena, table, storage_of(table, partition), &layout, err));
    struct scan_request reading = {.snapshot = run->snapshot,
                                   .table = table,
                                   .partitions = &partition,
                                   .partition_count = 1,
                                   .wanted = wanted,
                                   .monitor = &run->session->monitor};
    struct directory_write writing = {.path = directory,
                                      .columns = table->columns,
                                      .format = layout.format,
                                      .serde = layout.schema.serde,
                                      .serde_properties = layout.schema.properties,
                                      .context = run_write_context(run)};
    TRY(table_scan_open(arena, &reading, &scan, err));
    TRY(directory_writer_open(arena, &writing, &writer, err));
    TRY(scan_into(arena, scan, table->columns, table_writer_sink(writer), err));
    TRY(table_writer_finish(writer, NULL, err));
    arena_free(arena);
    return 0;
}

static int export_files(struct run *run, const struct table *table, const struct partition *partition,
                        const char *directory, bool *rewritten, struct error *err) {
    struct file_list files = {0};
    TRY(disk_make_directories(run->arena, directory, 0777, err));
    TRY(snapshot_files(run->snapshot, run->arena, table, partition, &files, err));
    LIST_EACH (file, &files)
        if (!stands_alone(table, storage_of(table, partition), file)) {
            *rewritten = true;
            return write_rows(run, table, partition, directory, err);
        }
    LIST_EACH (file, &files) {
        struct arena *opened = arena_child(run->arena);
        const char *path = path_join(opened, directory, file_full_shown_name(opened, file->name));
        struct byte_source source;
        int fd;
        TRY(data_file_open(opened, file, &source, err));
        TRY(io_open(opened, path, O_WRONLY | O_CREAT | O_EXCL, &fd, err));
        TRY(copy_bytes(run, &source, fd, path, err));
        arena_free(opened);
    }
    return 0;
}

static int write_export(struct run *run, const struct table *table, struct partition_pointers partitions,
                        const char *directory, struct error *err) {
    struct export_metadata metadata = {.table = *table};
    bool rewritten = false;
    int fd;
    metadata.table.properties = shown_properties(run->arena, table);
    LIST_EACH (partition, &partitions) {
        const char *name = *partition ? (*partition)->name : EXPORT_DATA_DIRECTORY;
        TRY(export_files(run, table, *partition, path_join(run->arena, directory, name), &rewritten, err));
        if (*partition)
            LIST_PUSH(run->arena, &metadata.partitions, **partition);
    }
    if (rewritten && table->bucketing.count) {
        metadata.table.bucketing = (struct bucketing){0};
        monitor_notice(&run->session->monitor, "the export is not bucketed, as its rows had to be written anew");
    }
    struct buffer *text = buffer_in(run->arena);
    const char *path = path_join(run->arena, directory, EXPORT_METADATA_FILE);
    export_metadata_print(run->arena, &metadata, text);
    TRY(io_open(run->arena, path, O_WRONLY | O_CREAT | O_EXCL, &fd, err));
    TRY(io_write(fd, buffer_slice(text), path, err));
    return syncfs(fd) == 0 ? 0 : fail_errno(err, "could not sync \"%s\"", directory);
}

int run_export(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    const struct table *table;
    struct partition_pointers partitions;
    struct string_list entries = {0};
    const char *path;
    TRY(find_file_table(run, statement->table, &table, err));
    TRY((statement->partition.count ? spec_existing : spec_matches)(run, table, &statement->partition, &partitions,
                                                                    err));
    TRY(local_path(run->session, run->arena, statement->transfer.path, PATH_ON_CLUSTER, &path, err));
    path = path_behind_mount(run->arena, path);
    TRY(check_changeable(run, path, err));
    if (disk_exists(path))
        TRY(list_directory(run->arena, path, &entries, err));
    if (entries.count)
        return fail(err, ENOTEMPTY, "the directory \"%s\" is not empty; export to a new one", path);
    run->is_executing = true;
    const char *parent = path_parent(run->arena, path);
    const char *unfinished = arena_printf(run->arena, "%s/.%s.%d.unfinished", parent, path_last(path), gettid());
    TRY(disk_make_directories(run->arena, unfinished, 0777, err));
    int code = write_export(run, table, partitions, unfinished, err);
    if (!code && rename(unfinished, path) != 0)
        code = fail_errno(err, "could not create \"%s\"", path);
    remove_tree(unfinished);
    TRY(code);
    return disk_sync(parent, err);
}
