/* What the files of this folder share: a session's state, and one statement's. */
#pragma once

#include "catalog/meta/names.h"
#include "catalog/txn/txn.h"
#include "query/bind/bind.h"
#include "query/exec/execute.h"
#include "query/parse/statement.h"
#include "query/session/session.h"

struct session {
    struct arena *arena;
    struct session_options options;
    struct session_output *output; /* never NULL */
    struct monitor monitor;
    struct properties settings, variables, system;
    const char *database;
    struct macro_list macros;
    struct properties added_files; /* from a name in added_directory to where it came from */
    const char *added_directory;   /* or NULL */
    int source_depth;
    bool has_quit;
    struct buffer *failure; /* describes the latest, once a script has seen it */
};

/* The rows of SHOW, DESCRIBE and their like. */
struct report {
    struct result_shape shape;
    struct string_list cells;
};

struct table_pointers {
    LIST_OF(const struct table *);
};

struct table_names {
    LIST_OF(struct table_name);
};

/* One statement as it runs. */
struct run {
    struct session *session;
    struct arena *arena;
    struct slice text;
    const struct ast_statement *statement;
    const char *operation;
    struct snapshot *snapshot;
    struct txn *txn; /* NULL unless the statement writes, and once it has committed */
    struct environment environment;
    struct bind_context binding;
    struct table_pointers bound_tables; /* those that binding has looked up */
    struct report report;               /* sent if the statement succeeds */
    bool counts_rows;
    uint64_t rows;
    const char *summary; /* what it did, if a count of rows does not say */
};

typedef int statement_function(struct run *run, struct error *err);

/* statement.c */
MUST_CHECK int run_statement(struct session *session, struct arena *arena, struct slice text, struct error *err);
/* Starts the transaction of a statement that has so far only read. Tables must be looked up again. */
MUST_CHECK int run_begin(struct run *run, struct table_names locked, struct error *err);
/* Happens by itself when a statement's function returns, unless that has called it. */
MUST_CHECK int run_commit(struct run *run, struct error *err);

/* Gives an error the place in the statement that caused it. */
static inline int at_offset(int code, int64_t offset, struct error *err) {
    if (code)
        err->offset = offset;
    return code;
}

/* lookup.c */
struct table_name qualified_name(const struct run *run, struct ast_table_name name);
MUST_CHECK int find_database(struct run *run, struct ast_name name, const struct database **out, struct error *err);
/* *out is NULL if there is none. */
MUST_CHECK int probe_table(struct run *run, struct ast_table_name name, const struct table **out, struct error *err);
/* A table or a view. */
MUST_CHECK int find_table(struct run *run, struct ast_table_name name, const struct table **out, struct error *err);
/* Refuses a view, and a table that a storage handler keeps. */
MUST_CHECK int find_file_table(struct run *run, struct ast_table_name name, const struct table **out,
                               struct error *err);
/* Of every database. */
MUST_CHECK int all_tables(struct run *run, struct table_list *out, struct error *err);
/* Its place in the list, or SIZE_MAX. */
size_t column_position(struct column_list columns, const char *name);
/* `what` is "column" or "partition key". */
MUST_CHECK int find_column(struct run *run, const struct table *table, struct column_list columns, const char *what,
                           struct ast_name name, size_t *position, struct error *err);
/* The data columns, then the partition keys. */
struct column_list all_columns(struct arena *arena, const struct table *table);

/* paths.c */
/* Where Hive would look for a path that has no scheme. Only the cluster's are mapped. */
enum path_side { PATH_ON_CLUSTER, PATH_ON_CLIENT };

/* The path that a path or URI stands for on this machine. */
MUST_CHECK int local_path(struct session *session, struct arena *arena, const char *given, enum path_side side,
                          const char **out, struct error *err);
/* The path in the warehouse that one under a mountpoint stands for; any other as it is. */
const char *path_behind_mount(struct arena *arena, const char *path);
/* Both of those: for a LOCATION or a directory to write. NULL gives NULL. */
MUST_CHECK int storage_path(struct run *run, const char *given, enum path_side side, const char **out,
                            struct error *err);
/* What follows "directory/" in the path, or NULL if it lies elsewhere. */
const char *path_below(const char *path, const char *directory);
const char *without_quotes(struct arena *arena, struct slice path);
MUST_CHECK int check_path_map(struct slice map, struct error *err);

/* settings.c */
/* Its value, or else Hive's default; NULL if it has neither. */
const char *setting_get(const struct session *session, const char *name);
bool setting_is(const struct session *session, const char *name, const char *word);
MUST_CHECK int setting_put(struct session *session, const char *name, struct slice value, struct error *err);
/* Every setting that has a value or a default. */
struct properties settings_in_effect(const struct session *session, struct arena *arena);

/* variables.c */
MUST_CHECK int substitute_variables(const struct session *session, struct arena *arena, struct slice *text,
                                    struct error *err);

/* programs.c */
const char *temporary_directory(void);
const char *user_name(struct arena *arena);

/* report.c */
extern const struct row_sink discarding_sink;
/* The names are separated by spaces. */
void report_begin(struct run *run, const char *column_names);
/* Takes a string for each column. */
void report_row(struct run *run, ...);
/* A whole report of one column, with a row for each line. With no name it has no header. */
void report_prose(struct run *run, const char *column_name, struct slice text);
MUST_CHECK int report_send(struct run *run, struct error *err);
/* Filled out as Hive's DESCRIBE does, if the output wants that. */
const char *report_padded(struct run *run, const char *text);
struct row_sink *result_begin(struct run *run, struct result_shape shape, const struct string_list *origins);
MUST_CHECK int result_end(struct run *run, struct row_sink *sink, struct error *err);
/* Properties in the order of their names. */
struct properties sorted_properties(struct arena *arena, const struct properties *properties);
const char *local_time_text(struct arena *arena, int64_t time, const char *format);

/* progress.c: until the arena is freed, reports on a statement that is taking long. */
void progress_watch(struct arena *arena, struct session *session, const char *operation);
double seconds_now(void);

/* spec.c: PARTITION clauses. */
/* The keys that a clause gives values, which must be the table's first. */
struct fixed_keys {
    struct value *values; /* of the keys' types */
    size_t count;
    const char *name; /* of that partition or branch; "" if there are none */
};

MUST_CHECK int spec_fixed_keys(struct run *run, const struct table *table, const struct ast_partition *spec,
                               struct fixed_keys *out, struct error *err);
/* For a clause that must give every key a value. */
MUST_CHECK int spec_whole_name(struct run *run, const struct table *table, const struct ast_partition *spec,
                               const char **name, struct error *err);
/* The clause as a condition on the keys; NULL if it sets none. */
MUST_CHECK int spec_condition(struct run *run, const struct table *table, const struct ast_partition *spec,
                              struct ast_expr **out, struct error *err);

struct partition_pointers {
    LIST_OF(const struct partition *);
};

/* The partitions that a clause picks out, which may leave keys out or compare them.
 * For a table with no keys, one NULL. */
MUST_CHECK int spec_matches(struct run *run, const struct table *table, const struct ast_partition *spec,
                            struct partition_pointers *out, struct error *err);
/* For several clauses, of which more than one may pick out a partition. */
MUST_CHECK int spec_matches_any(struct run *run, const struct table *table, const struct ast_partition *specs,
                                size_t count, struct partition_pointers *out, struct error *err);
/* As spec_matches, but a clause that picks out nothing is an error. */
MUST_CHECK int spec_existing(struct run *run, const struct table *table, const struct ast_partition *spec,
                             struct partition_pointers *out, struct error *err);

/* partitions.c */
MUST_CHECK int partition_exists(struct run *run, const struct table *table, const char *name, bool *exists,
                                struct error *err);

/* tables.c */
/* EEXIST if a table or view has the name. */
MUST_CHECK int check_name_free(struct run *run, struct ast_table_name name, struct error *err);
/* Whether dropping something that is not there succeeds. */
bool ignores_missing(const struct run *run);

/* storage.c */
/* Changes the storage as the clauses say. Either may be NULL. */
MUST_CHECK int storage_apply(struct run *run, const struct ast_storage *stored, const struct ast_row_format *row_format,
                             struct storage *storage, struct error *err);
MUST_CHECK int table_set_buckets(struct run *run, struct table *table, struct error *err);
/* Takes the statement's TBLPROPERTIES, of which 'comment' and 'EXTERNAL' are not kept as such. */
MUST_CHECK int table_set_properties(struct run *run, struct table *table, struct error *err);
MUST_CHECK int table_add_columns(struct run *run, struct column_list *columns, struct ast_column_list added,
                                 struct error *err);

void give_csv_columns_their_type(struct run *run, struct table *table);
/* Checks a new or changed definition as a whole. */
MUST_CHECK int table_check(struct run *run, const struct table *table, struct error *err);
/* A copy whose lists and properties may be changed. */
struct table *table_copy(struct arena *arena, const struct table *table);

/* constraints.c */
void constraints_add(struct run *run, struct table *table, struct ast_column_list columns);
/* Gives a column's constraints to its new name, or drops them if that is NULL. */
void constraints_move(struct run *run, struct table *table, const char *from, const char *to);
/* NULL if the column has no DEFAULT. */
MUST_CHECK int column_default(struct run *run, const struct table *table, const struct column *column,
                              struct value *out, struct error *err);
/* Replaces the sink of the table's rows with one that enforces NOT NULL, if any column has it. */
MUST_CHECK int constraints_guard(struct run *run, const struct table *table, struct row_sink **sink, struct error *err);

/* query.c */
MUST_CHECK int run_jobs(struct run *run, struct execute_job *jobs, size_t count, struct error *err);

/* insert.c */
/* A query and where its rows go. */
struct write {
    const struct ast_query *query;
    struct bound_query *bound;
    const struct table *table; /* NULL for a directory */
    struct fixed_keys fixed;
    bool overwrite;
    bool skipped; /* by IF NOT EXISTS */
    const char *directory;
    struct storage storage; /* of the directory's files */
    struct table_writer *writer;
};

/* Fills a new table, or explains how it would. */
MUST_CHECK int write_new_table(struct run *run, struct write *write, struct error *err);
struct write_context run_write_context(struct run *run);

/* explain.c */
void explain_query(struct run *run, const struct bound_query *query);
void explain_writes(struct run *run, const struct write *writes, size_t count);
void explain_load(struct run *run, const struct write *target, struct string_list sources);
/* For a statement that reads and writes no rows. */
void explain_catalog_change(struct run *run);

/* definition.c */
/* With backslashes before the special characters, and in place of control characters. */
const char *escaped_text(struct arena *arena, struct slice text, const char *special);
/* The table's properties, with those that Hive keeps there and we keep apart. */
struct properties shown_properties(struct arena *arena, const struct table *table);

/* describe.c */
extern const char *const table_kind_names[]; /* Hive's, by enum table_kind */

/* statistics.c */
/* Adds to the totals. */
MUST_CHECK int partition_totals(struct run *run, const struct table *table, const struct partition *partition,
                                struct table_totals *totals, struct error *err);
/* Adds numFiles, numPartitions, totalSize and, if known, numRows. `partition` is NULL for the whole table. */
MUST_CHECK int add_statistics(struct run *run, const struct table *table, const struct partition *partition,
                              struct properties *properties, struct error *err);

statement_function run_select, run_insert, run_load;
statement_function run_set, run_set_time_zone, run_reset, run_show_setting, run_source, run_shell, run_add_file,
    run_drop_file, run_list_files, run_add_jar, run_nothing, run_quit, run_use;
statement_function run_create_database, run_alter_database, run_drop_database;
statement_function run_create_table, run_drop_table, run_truncate, run_concatenate;
statement_function run_create_view, run_alter_view, run_create_macro, run_drop_macro;
statement_function run_alter_table, run_alter_storage;
statement_function run_add_partitions, run_drop_partitions, run_rename_partition, run_exchange_partition, run_repair,
    run_touch;
statement_function run_rollback, run_undrop, run_show_history, run_analyze;
statement_function run_show_databases, run_show_tables, run_show_table_status, run_show_columns, run_show_partitions,
    run_show_properties, run_show_functions;
statement_function run_show_create_table, run_show_create_database, run_show_create_warehouse;
statement_function run_describe_database, run_describe_table, run_describe_function;
