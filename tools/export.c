#include "catalog/table/storage.h"
#include "codec/value/cast.h"
#include "codec/value/print.h"
#include "tools/command.h"
#include "tools/transfer/transfer.h"

#include <inttypes.h>
#include <pthread.h>

/* One INSERT takes several rows, within what every database allows a statement. */
enum { INSERT_PARAMETERS = 900, INSERT_BYTES = 512 * KIB };

struct export {
    struct row_sink sink;
    struct transfer *transfer;
    const char *table_sql;
    struct remote_columns columns; /* that are written: update keys come last */
    struct string_list sources;    /* the Hive column for each */
    size_t key_count;
    bool inserts; /* the rows that no UPDATE finds */
    size_t rows_per_insert;

    pthread_mutex_t lock; /* guards the rest */
    struct arena *arena, *row_arena;
    struct remote_statement *update, **inserts_of; /* by their number of rows; each is prepared on first use */
    struct parameter *parameters;
    size_t held_rows;
    uint64_t updated, inserted;
    struct error failure;
};

static int prepare_insert(struct export *export, size_t rows, struct error *err) {
    struct buffer *sql = buffer_in(export->arena);
    buffer_printf(sql, "INSERT INTO %s ", export->table_sql);
    for (size_t i = 0; i < export->columns.count; i++)
        buffer_printf(sql, "%s%s", i ? ", " : "(", export->columns.items[i].sql);
    for (size_t i = 0; i < rows * export->columns.count; i++)
        buffer_printf(sql, i == 0 ? ") VALUES (?" : i % export->columns.count ? ", ?" : "), (?");
    buffer_printf(sql, ")");
    return remote_prepare(export->arena, export->transfer->remote, arena_string(export->arena, buffer_slice(sql)),
                          &export->inserts_of[rows], err);
}

static int prepare_update(struct export *export, struct error *err) {
    struct buffer *sql = buffer_in(export->arena);
    size_t first_key = export->columns.count - export->key_count;
    buffer_printf(sql, "UPDATE %s SET", export->table_sql);
    if (first_key == 0) /* changes nothing, but tells whether the row is there */
        buffer_printf(sql, " %1$s = %1$s", export->columns.items[0].sql);
    for (size_t i = 0; i < export->columns.count; i++)
        buffer_printf(sql, "%s %s = ?",
                      i > first_key    ? " AND"
                      : i == first_key ? " WHERE"
                      : i              ? ","
                                       : "",
                      export->columns.items[i].sql);
    return remote_prepare(export->arena, export->transfer->remote, arena_string(export->arena, buffer_slice(sql)),
                          &export->update, err);
}

static int send_rows(struct export *export, struct error *err) {
    size_t rows = export->held_rows, count = rows * export->columns.count;
    uint64_t found = 0;
    if (rows && export->update)
        TRY(remote_execute(export->update, export->parameters, count, &found, err));
    export->updated += found > 0;
    if (rows && !found && export->inserts) {
        if (!export->inserts_of[rows])
            TRY(prepare_insert(export, rows, err));
        TRY(remote_execute(export->inserts_of[rows], export->parameters, count, NULL, err));
        export->inserted += rows;
    }
    transfer_progress(export->transfer, rows);
    export->held_rows = 0;
    arena_free(export->row_arena);
    return 0;
}

/* A nested value goes as JSON. Otherwise only what a database would not convert by itself is converted here. */
static int make_parameter(struct export *export, const struct type *from, struct value value, const struct type *to,
                          struct parameter *out, struct error *err) {
    const struct type *string = type_of(TYPE_STRING);
    const char *null_text = export->transfer->options.null_string;
    if (type_is_string(from) && null_text && !value.null && slice_equal(value.text, slice_of(null_text)))
        value = NULL_VALUE;
    if (from->layout == LAYOUT_NESTED) {
        struct buffer *json = buffer_in(export->row_arena);
        value_print_json(json, from, &value);
        *out = (struct parameter){string, value.null ? value : (struct value){.text = buffer_slice(json)}};
        return 0;
    }
    bool whole_or_truth =
        (from->kind == TYPE_BOOLEAN && type_is_integer(to)) || (type_is_integer(from) && to->kind == TYPE_BOOLEAN);
    bool as_text = (to->kind == TYPE_STRING && from->kind != TYPE_BINARY) ||
                   (to->kind == TYPE_DECIMAL && from->layout == LAYOUT_REAL);
    out->type = whole_or_truth || (to->kind == TYPE_BINARY && type_is_string(from)) ? to : as_text ? string : from;
    return cast_value(export->row_arena, from, value_copy(export->row_arena, from, &value), out->type, CAST_CHECKED,
                      &out->value, err);
}

static int hold_rows(struct export *export, const struct batch *batch, struct error *err) {
    for (size_t row = 0; row < batch->rows; row++) {
        struct parameter *parameters = export->parameters + export->held_rows * batch->column_count;
        for (size_t i = 0; i < batch->column_count; i++)
            TRY(make_parameter(export, batch->columns[i].type, vector_get(&batch->columns[i], row),
                               export->columns.items[i].type, &parameters[i], err));
        if (++export->held_rows == export->rows_per_insert || export->row_arena->reserved > INSERT_BYTES)
            TRY(send_rows(export, err));
    }
    return 0;
}

static int open_lane(struct row_sink *sink, struct arena *arena, void **lane, struct error *err) {
    (void)arena, (void)err;
    *lane = sink;
    return 0;
}

/* All lanes share the one connection, so that the export is one transaction. After a failure it takes no more. With no
 * batch, sends the rows that are held. */
static int take_turn(struct export *export, const struct batch *batch, struct error *err) {
    pthread_mutex_lock(&export->lock);
    int code = export->failure.code;
    if (code == 0)
        code = batch ? hold_rows(export, batch, &export->failure) : send_rows(export, &export->failure);
    if (code)
        *err = export->failure;
    pthread_mutex_unlock(&export->lock);
    return code;
}

static int write_batch(void *lane, const struct batch *batch, bool *full, struct error *err) {
    *full = false;
    return take_turn(lane, batch, err);
}

static int flush(void *lane, bool everything, struct error *err) {
    (void)everything;
    return take_turn(lane, NULL, err);
}

static struct string_list hive_names_of(struct arena *arena, const struct remote_columns *columns) {
    struct string_list names = {0};
    LIST_EACH (column, columns)
        LIST_PUSH(arena, &names, hive_name(arena, column->name));
    return names;
}

/* The table's data columns, and then its partition keys: all of them, or those that have a namesake. */
static struct string_list own_columns(struct arena *arena, const struct table *table,
                                      const struct string_list *namesakes) {
    struct string_list names = {0};
    LIST_EACH (column, &table->columns)
        LIST_PUSH(arena, &names, column->name);
    LIST_EACH (key, &table->partition_keys)
        if (!namesakes || name_place(*namesakes, key->name) < namesakes->count)
            LIST_PUSH(arena, &names, key->name);
    return names;
}

static int pair_listed_columns(struct export *export, const struct table *table, const struct remote_columns *all,
                               struct error *err) {
    struct arena *arena = export->arena;
    struct string_list listed = option_items(arena, export->transfer->options.columns),
                       own = own_columns(arena, table, NULL);
    size_t *places;
    LIST_EACH (name, &listed) {
        size_t index;
        TRY(remote_find_column(all, *name, "--columns", &index, err));
        LIST_PUSH(arena, &export->columns, all->items[index]);
    }
    size_t in_order_count = listed.count == own.count ? own.count : table->columns.count;
    if (match_names(arena, hive_names_of(arena, &export->columns), own, in_order_count, &places, err))
        return fail_within(err, "cannot export from %s", table->name);
    for (size_t i = 0; i < listed.count; i++)
        LIST_PUSH(arena, &export->sources, own.items[places[i]]);
    return 0;
}

static int pair_columns(struct export *export, const struct table *table, struct error *err) {
    struct arena *arena = export->arena;
    const struct transfer_options *options = &export->transfer->options;
    struct remote_columns all;
    if (remote_describe(arena, export->transfer->remote,
                        arena_printf(arena, "SELECT * FROM %s WHERE 1 = 0", export->table_sql), &all, err))
        return fail_within(err, "cannot export to %s", options->table);
    if (options->columns)
        return pair_listed_columns(export, table, &all, err);
    struct string_list names = hive_names_of(arena, &all);
    size_t *places;
    export->sources = own_columns(arena, table, &names);
    if (match_names(arena, export->sources, names, names.count, &places, err))
        return fail_within(err, "cannot export to %s", options->table);
    for (size_t i = 0; i < export->sources.count; i++)
        LIST_PUSH(arena, &export->columns, all.items[places[i]]);
    return 0;
}

static int move_keys_last(struct export *export, struct error *err) {
    struct string_list keys = option_items(export->arena, export->transfer->options.update_key);
    LIST_EACH (key, &keys) {
        struct remote_columns others = {export->columns.items, export->columns.count - export->key_count++};
        size_t index;
        TRY(remote_find_column(&others, *key, "--update-key", &index, err));
        struct remote_column column = others.items[index];
        const char *source = export->sources.items[index];
        others.items[index] = others.items[others.count - 1];
        export->sources.items[index] = export->sources.items[others.count - 1];
        others.items[others.count - 1] = column;
        export->sources.items[others.count - 1] = source;
    }
    return 0;
}

/* Sqoop has to be told how the files are delimited. The table knows, so the flags can only agree with it. */
static int check_delimiters(const struct transfer *transfer, const struct table *table, struct error *err) {
    const struct transfer_options *options = &transfer->options;
    struct file_layout layout;
    if (!table_has_files(table))
        return 0;
    TRY(file_layout_open(transfer->arena, table, &table->storage, &layout, err));
    const struct serde_syntax *syntax = serde_syntax(layout.serde);
    if ((options->field_delimiter && !slice_equal(syntax->field_delimiter, slice_of(options->field_delimiter))) ||
        (options->escape && syntax->escape != options->escape[0]))
        return fail(err, EINVAL, "the delimiter flags differ from the row format of %s; leave them out", table->name);
    return 0;
}

static int check_options(const struct transfer *transfer, bool *inserts, struct error *err) {
    const struct transfer_options *options = &transfer->options;
    const char *mode = options->update_mode ? options->update_mode : "updateonly";
    *inserts = !options->update_key || strcasecmp(mode, "allowinsert") == 0;
    if (options->where && strchr(options->where, ';'))
        return fail(err, EINVAL, "--where is one condition; write a semicolon in a string as \\073");
    if (!options->table)
        return fail(err, EINVAL, "--table is required");
    if (options->update_mode && !options->update_key)
        return fail(err, EINVAL, "--update-mode needs --update-key");
    if (!*inserts && strcasecmp(mode, "updateonly") != 0)
        return fail(err, EINVAL, "--update-mode is updateonly or allowinsert");
    if (transfer->partition_values.count < transfer->partition_keys.count)
        return fail(err, EINVAL, "--hive-partition-key needs a --hive-partition-value for each key");
    return 0;
}

static int copy_rows(struct export *export, const struct table *table, struct error *err) {
    struct transfer *transfer = export->transfer;
    enum dialect_kind dialect = transfer->remote->dialect->kind;
    bool one_by_one = export->key_count || dialect == DIALECT_ORACLE || dialect == DIALECT_OTHER;
    export->rows_per_insert = one_by_one ? 1 : MAX(INSERT_PARAMETERS / export->columns.count, 1);
    export->inserts_of = ARENA_ARRAY(export->arena, struct remote_statement *, export->rows_per_insert + 1);
    export->parameters = ARENA_ARRAY(export->arena, struct parameter, export->rows_per_insert * export->columns.count);
    if (dialect == DIALECT_POSTGRESQL) /* as import gives a timestamptz */
        TRY(remote_run(transfer->remote, "SET TIME ZONE 'UTC'", err));
    if (export->key_count)
        TRY(prepare_update(export, err));

    struct buffer *sql = buffer_in(export->arena);
    LIST_EACH (name, &export->sources) {
        buffer_printf(sql, name == export->sources.items ? "SELECT " : ", ");
        hiveql_name(sql, *name);
    }
    buffer_append(sql, SLICE(" FROM "));
    hiveql_table(sql, table);
    buffer_append(sql, SLICE(" WHERE "));
    hiveql_partition_condition(sql, transfer);
    if (transfer->options.where)
        buffer_printf(sql, " AND (%s\n)", transfer->options.where);
    return hiveql_select(transfer, buffer_slice(sql), &export->sink, err);
}

static int export_table(struct transfer *transfer, struct error *err) {
    struct export export = {
        .sink = {open_lane, write_batch, NULL, flush}, .transfer = transfer, .lock = PTHREAD_MUTEX_INITIALIZER};
    TRY(check_options(transfer, &export.inserts, err));
    TRY(transfer_open(transfer, false, err));
    export.arena = arena_child(transfer->arena);
    export.row_arena = arena_child(transfer->arena);
    export.table_sql = remote_table_sql(export.arena, transfer->remote, transfer->options.table);

    struct snapshot *snapshot;
    const struct table *table;
    TRY(snapshot_open(transfer->arena, transfer->warehouse, &snapshot, err));
    TRY(snapshot_table(snapshot, transfer->arena, transfer->table.database, transfer->table.name, &table, err));
    TRY(check_delimiters(transfer, table, err));
    TRY(pair_columns(&export, table, err));
    TRY(move_keys_last(&export, err));
    if (copy_rows(&export, table, err))
        return fail_within(err, "the export to %s was rolled back", transfer->options.table);
    TRY(remote_commit(transfer->remote, err));
    transfer_report(transfer, "Exported %s.%s to %s: %" PRIu64 " inserted, %" PRIu64 " updated, %" PRIu64 " unmatched",
                    table->database, table->name, transfer->options.table, export.inserted, export.updated,
                    transfer->rows - export.inserted - export.updated);
    return 0;
}

static int run(int argc, char **argv, struct error *err) {
    return transfer_run(TRANSFER_EXPORT, argc, argv, export_table, err);
}

const struct command export_command = {
    .name = "export",
    .summary = "Copy a table or view into a database, as Sqoop does",
    .help = "Usage: hivefs export [-w WAREHOUSE] --connect URL --table NAME [OPTIONS]\n\n"
            "Copies rows into a table that the database already has, in one transaction.\n\n"
            "Connecting: --connect JDBC-URL|ODBC-STRING  --username NAME\n"
            "            --password TEXT | -P | --password-file FILE\n"
            "Rows:       --hive-table NAME  --hive-database NAME  --where HIVEQL\n"
            "            --hive-partition-key KEY  --hive-partition-value VALUE\n"
            "Target:     --table NAME  --columns A,B\n"
            "            --update-key A,B  --update-mode updateonly|allowinsert\n"
            "Values:     --input-null-string TEXT\n\n"
            "Example:\n"
            "  hivefs export -w ~/wh --connect jdbc:mysql://db/reports --username etl -P --table profit \\\n"
            "      --update-key city,day --update-mode allowinsert\n",
    .run = run,
};
