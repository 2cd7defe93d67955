/* Creating, emptying and dropping tables. */
#include "catalog/table/hbase/hbase.h"
#include "catalog/table/writer.h"
#include "query/session/run.h"

#include <dirent.h>

int check_name_free(struct run *run, struct ast_table_name name, struct error *err) {
    const struct database *database;
    const struct table *existing;
    TRY(find_database(run, (struct ast_name){qualified_name(run, name).database, name.offset}, &database, err));
    TRY(probe_table(run, name, &existing, err));
    if (!existing || (run->statement->temporary && !existing->temporary))
        return 0;
    return fail_at(err, EEXIST, name.offset, "%s \"%s\" already exists in database \"%s\"",
                   existing->kind == TABLE_VIEW ? "view" : "table", name.name, database->name);
}

/* As in Hive, properties are not copied, except those that say how rows are written. */
static int take_shape_of_other(struct run *run, struct table *table, struct error *err) {
    const struct table *model;
    TRY(find_table(run, run->statement->other, &model, err));
    if (model->handler)
        return fail_at(err, EOPNOTSUPP, run->statement->other.offset, "LIKE a table with STORED BY is not supported");
    struct table *copy = table_copy(run->arena, model);
    table->columns = copy->columns;
    table->partition_keys = copy->partition_keys;
    table->bucketing = model->bucketing;
    if (model->kind == TABLE_VIEW)
        return 0;
    table->storage = model->storage;
    LIST_EACH (property, &model->properties)
        if (slice_starts_with(slice_of(property->name), SLICE("serialization.")) ||
            slice_ends_with(slice_of(property->name), SLICE(".delim")))
            properties_set(run->arena, &table->properties, property->name, property->value);
    if (run->statement->row_format)
        table->storage = (struct storage){.format = model->storage.format};
    return 0;
}

/* PARTITIONED BY may name some of the query's columns. */
static int take_shape_of_query(struct run *run, struct table *table, struct column_list selected, struct error *err) {
    const struct ast_statement *statement = run->statement;
    size_t position;
    if (statement->columns.count)
        return fail_at(err, EINVAL, statement->columns.items[0].name.offset,
                       "CREATE TABLE ... AS takes its columns from the query, and cannot list them");
    LIST_EACH (key, &statement->keys) {
        if (key->type)
            return fail_at(err, EINVAL, key->name.offset,
                           "with AS, PARTITIONED BY names columns of the query, and gives no types");
        TRY(find_column(run, table, selected, "column", key->name, &position, err));
        LIST_PUSH(run->arena, &table->partition_keys, selected.items[position]);
    }
    LIST_EACH (column, &selected) {
        bool is_key = column_position(table->partition_keys, column->name) != SIZE_MAX;
        if (!is_key || column_position(selected, column->name) != (size_t)(column - selected.items))
            LIST_PUSH(run->arena, &table->columns, (struct column){column->name, column->type});
    }
    return 0;
}

static int define_handler(struct run *run, struct table *table, struct error *err) {
    if (table->location || table->temporary || table->bucketing.count)
        return fail(err, EINVAL,
                    "a table with STORED BY has no files, so no LOCATION or buckets, and cannot be TEMPORARY");
    return hbase_define(run->arena, table, &run->session->settings, err);
}

static int define_table(struct run *run, struct table *table, struct bound_query *query, struct error *err) {
    const struct ast_statement *statement = run->statement;
    *table = (struct table){.database = qualified_name(run, statement->table).database,
                            .name = statement->table.name,
                            .kind = statement->external ? TABLE_EXTERNAL : TABLE_MANAGED,
                            .temporary = statement->temporary,
                            .handler = statement->storage ? statement->storage->handler : NULL,
                            .comment = statement->comment};
    bool overridden = !statement->external && !setting_is(run->session, "hive.default.fileformat.managed", "none");
    if (setting_is(run->session, overridden ? "hive.default.fileformat.managed" : "hive.default.fileformat",
                   "SequenceFile"))
        table->storage.format = FORMAT_SEQUENCE;
    if (statement->query) {
        TRY(bind_query(&run->binding, statement->query, query, err));
        TRY(take_shape_of_query(run, table, query->columns, err));
    } else {
        if (statement->other.name)
            TRY(take_shape_of_other(run, table, err));
        TRY(table_add_columns(run, &table->columns, statement->columns, err));
        TRY(table_add_columns(run, &table->partition_keys, statement->keys, err));
        constraints_add(run, table, statement->columns);
        LIST_EACH (key, &statement->keys)
            if (key->not_null || key->default_text)
                return fail_at(err, EINVAL, key->name.offset, "a partition key cannot have NOT NULL or DEFAULT");
    }
    TRY(storage_apply(run, statement->storage, statement->row_format, &table->storage, err));
    if (statement->buckets)
        TRY(table_set_buckets(run, table, err));
    TRY(table_set_properties(run, table, err));
    TRY(storage_path(run, statement->location, PATH_ON_CLUSTER, &table->location, err));
    if (table->handler)
        TRY(at_offset(define_handler(run, table, err), statement->storage->offset, err));
    if (!statement->other.name)
        give_csv_columns_their_type(run, table);
    return at_offset(table_check(run, table, err), statement->table.offset, err);
}

/* Files that were there would be taken for rows of the query's. */
static int check_no_files(const struct table *table, struct error *err) {
    DIR *directory = table->directory ? opendir(table->directory) : NULL;
    if (!directory)
        return 0;
    const struct dirent *entry;
    while ((entry = readdir(directory)) && name_is_hidden(entry->d_name))
        continue;
    closedir(directory);
    return entry ? fail(err, ENOTEMPTY, "CREATE TABLE ... AS needs an empty directory, and \"%s\" holds files",
                        table->directory)
                 : 0;
}

int run_create_table(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    int code = check_name_free(run, statement->table, err);
    if (code)
        return code == EEXIST && statement->lenient ? 0 : code;
    struct table *table = ARENA_NEW(run->arena, struct table);
    struct bound_query query;
    struct write write = {.query = statement->query, .bound = &query, .table = table, .fixed.name = ""};
    TRY(define_table(run, table, &query, err));
    if (!statement->explain)
        TRY(txn_create_table(run->txn, table, &write.table, err));
    if (!statement->explain && table->handler)
        TRY(hbase_create(run->session->options.warehouse, write.table, &run->session->monitor, err));
    if (!statement->query)
        return 0;
    if (!table->temporary || table->location)
        TRY(check_no_files(write.table, err));
    return write_new_table(run, &write, err);
}

bool ignores_missing(const struct run *run) {
    return run->statement->lenient || setting_is(run->session, "hive.exec.drop.ignorenonexistent", "true");
}

int run_drop_table(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    const struct table *table;
    int code = find_table(run, statement->table, &table, err);
    if (!code && (table->kind == TABLE_VIEW) != (statement->kind == AST_DROP_VIEW))
        code = fail_at(err, EINVAL, statement->table.offset, "\"%s\" is a %s", table->name,
                       table->kind == TABLE_VIEW ? "view; use DROP VIEW" : "table; use DROP TABLE");
    if ((code == ENOENT && ignores_missing(run)) || (code == EINVAL && statement->lenient)) {
        run->summary = arena_printf(run->arena, "nothing dropped (%s)", err->message);
        return 0;
    }
    TRY(code);
    txn_drop_table(run->txn, table, DROP_ALL);
    TRY(run_commit(run, err));
    return table->handler ? hbase_drop(run->session->options.warehouse, table, err) : 0;
}

int run_truncate(struct run *run, struct error *err) {
    const struct table *table;
    struct partition_pointers partitions;
    bool owns_files = false;
    TRY(find_file_table(run, run->statement->table, &table, err));
    TRY(properties_get_bool(&table->properties, "external.table.purge", &owns_files, err));
    if (table->kind == TABLE_EXTERNAL && !owns_files)
        return fail_at(err, EINVAL, run->statement->table.offset,
                       "table \"%s\" is external, and cannot be truncated unless it has 'external.table.purge'='true'",
                       table->name);
    bool names_one = run->statement->partition.count == table->partition_keys.count;
    TRY((names_one ? spec_existing : spec_matches)(run, table, &run->statement->partition, &partitions, err));
    LIST_EACH (partition, &partitions)
        TRY(txn_clear(run->txn, table, *partition, err));
    return 0;
}

int run_concatenate(struct run *run, struct error *err) {
    const struct table *table;
    struct partition_pointers partitions;
    struct write_context context = run_write_context(run);
    struct write_totals totals;
    TRY(find_file_table(run, run->statement->table, &table, err));
    TRY(spec_existing(run, table, &run->statement->partition, &partitions, err));
    LIST_EACH (partition, &partitions)
        TRY(table_concatenate(run->arena, run->txn, table, *partition, &context, &totals, err));
    return 0;
}
