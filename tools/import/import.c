#include "catalog/table/writer.h"
#include "tools/command.h"
#include "tools/import/copy.h"
#include "tools/import/mark.h"
#include "tools/import/merge.h"

#include <inttypes.h>

static int check_options(const struct transfer_options *options, struct error *err) {
    const char *mode = options->incremental;
    const struct {
        bool wrong;
        const char *message;
    } rules[] = {
        {!options->table == !options->query, "give either --table or --query"},
        {mode && strcasecmp(mode, "append") != 0 && strcasecmp(mode, "lastmodified") != 0,
         "--incremental is append or lastmodified"},
        {mode && !options->check_column, "--incremental needs --check-column"},
        {!mode && (options->check_column || options->last_value), "--check-column and --last-value need --incremental"},
        {options->merge_key && options->hive_overwrite,
         "--merge-key keeps rows that --hive-overwrite would drop; give one"},
        {options->drop_delimiters && options->delimiter_replacement,
         "give either --hive-drop-import-delims or --hive-delims-replacement"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].wrong)
            return fail(err, EINVAL, "%s", rules[i].message);
    return 0;
}

static struct properties *choose_settings(struct transfer *transfer, const struct table *table) {
    struct properties *settings = ARENA_NEW(transfer->arena, struct properties);
    if (transfer->options.compress && table->storage.format == FORMAT_TEXT) {
        properties_set(transfer->arena, settings, "hive.exec.compress.output", SLICE("true"));
        properties_set(transfer->arena, settings, "mapreduce.output.fileoutputformat.compress.codec",
                       slice_of(compression_class(COMPRESSION_GZIP)));
    }
    return settings;
}

static int write_rows(struct transfer *transfer, struct txn *txn, const struct source *source,
                      const struct target *target, struct error *err) {
    const struct table *table = target->table;
    TRY(merge_keys(transfer, source, target, &(struct string_list){0}, err));
    bool merges = transfer->options.merge_key && !target->is_new && table_has_files(table);
    struct table_write request = {.txn = txn,
                                  .table = table,
                                  .static_values = target->static_values,
                                  .static_count = transfer->partition_values.count,
                                  .overwrite = merges || transfer->options.hive_overwrite,
                                  .context.settings = choose_settings(transfer, table)};
    struct table_writer *writer;
    TRY(table_writer_open(transfer->arena, &request, &writer, err));
    if (merges || table->bucketing.sorted_by.count)
        TRY(merge_rows(transfer, txn, source, target, table_writer_sink(writer), err));
    else
        TRY(copy_rows(transfer, source, target, table_writer_sink(writer), err));
    return table_writer_finish(writer, NULL, err);
}

/* The table is locked before its mark is read, so that two runs cannot take the same rows. */
static int import(struct transfer *transfer, struct error *err) {
    struct source source;
    struct target target;
    struct txn *txn;
    const char *mark;
    TRY(check_options(&transfer->options, err));
    TRY(transfer_open(transfer, true, err));
    TRY(txn_begin(transfer->arena, transfer->warehouse, (struct txn_options){.operation = "import"}, &txn, err));
    TRY(txn_lock(txn, &transfer->table, 1, err));
    TRY(source_open(transfer, &source, err));
    TRY(target_open(transfer, txn, &source, &target, err));
    TRY(mark_advance(transfer, txn, &target, &source, &mark, err));
    TRY(write_rows(transfer, txn, &source, &target, err));
    TRY(txn_commit(txn, err));
    transfer_report(transfer, "Imported %" PRIu64 " %s into %s.%s%s%s", transfer->rows,
                    transfer->rows == 1 ? "row" : "rows", transfer->table.database, transfer->table.name,
                    mark ? "; the mark is now " : "", mark ? mark : "");
    return 0;
}

static int run(int argc, char **argv, struct error *err) {
    return transfer_run(TRANSFER_IMPORT, argc, argv, import, err);
}

const struct command import_command = {
    .name = "import",
    .summary = "Copy a database's table or query into the warehouse, as Sqoop does",
    .help = "Usage: hivefs import [-w WAREHOUSE] --connect URL (--table NAME | --query SQL) [OPTIONS]\n\n"
            "Copies rows from a database into a table, which it creates if need be, in one commit.\n\n"
            "Connecting:   --connect JDBC-URL|ODBC-STRING  --username NAME\n"
            "              --password TEXT | -P | --password-file FILE\n"
            "Rows:         --table NAME | --query 'SELECT ... WHERE $CONDITIONS'\n"
            "              --columns A,B  --where SQL  --split-by COLUMN  -m CONNECTIONS\n"
            "Target:       --hive-import  --hive-table NAME  --hive-database NAME\n"
            "              --hive-overwrite  --create-hive-table\n"
            "              --hive-partition-key KEY  --hive-partition-value VALUE  -z\n"
            "A new table:  --map-column-hive COLUMN=TYPE,...  --as-sequencefile\n"
            "              --fields-terminated-by C  --lines-terminated-by C  --escaped-by C\n"
            "              --null-string TEXT  --null-non-string TEXT\n"
            "Values:       --hive-drop-import-delims | --hive-delims-replacement TEXT\n"
            "Changes only: --incremental append|lastmodified  --check-column COLUMN\n"
            "              --last-value VALUE  --merge-key A,B\n\n"
            "Example:\n"
            "  hivefs import -w ~/wh --connect jdbc:postgresql://db/shop --username etl -P --table orders \\\n"
            "      --incremental lastmodified --check-column updated_at --merge-key id\n",
    .run = run,
};
