/* Runs one statement: parses it, gives it a snapshot or a transaction, commits, and logs it. */
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "codec/base/utf8.h"
#include "codec/remote/remote.h"
#include "query/parse/lexer.h"
#include "query/session/command/command.h"
#include "query/session/command/prepared.h"
#include "query/session/core/lookup.h"
#include "query/session/core/policy.h"
#include "query/session/core/report.h"
#include "query/session/define/define.h"
#include "query/session/describe/describe.h"
#include "query/session/describe/explain.h"
#include "query/session/files/files.h"
#include "query/session/progress_internal.h"
#include "query/session/statement_internal.h"
#include "query/session/write/write.h"

#include <inttypes.h>

enum { LOGGED_CHARACTERS = 200, MOST_ATTEMPTS = 20 };

enum needs {
    READS = 1,
    WRITES = 2,
    TAKES_LONG = 4, /* it is watched, as is every write, which may wait for a lock */
    RETRIES = 8,    /* it is run again if a load replaces a file that it is rewriting */
};

#define ACTION(name, function, flags)                                                                                  \
    { .operation = (name), .run = (function), .needs = (flags) }

static const struct action {
    const char *operation;
    statement_function *run;
    unsigned needs;
} actions[AST_STATEMENT_KIND_COUNT] = {
    [AST_QUERY] = ACTION("SELECT", run_select, READS | TAKES_LONG),
    [AST_INSERT] = ACTION("INSERT", run_insert, WRITES | TAKES_LONG),
    [AST_LOAD] = ACTION("LOAD DATA", run_load, READS | TAKES_LONG),
    [AST_UPDATE] = ACTION("UPDATE", run_change_rows, WRITES | TAKES_LONG | RETRIES),
    [AST_DELETE] = ACTION("DELETE", run_change_rows, WRITES | TAKES_LONG | RETRIES),
    [AST_MERGE] = ACTION("MERGE", run_change_rows, WRITES | TAKES_LONG | RETRIES),
    [AST_TRUNCATE] = ACTION("TRUNCATE", run_truncate, WRITES),
    [AST_EXPORT] = ACTION("EXPORT", run_export, READS | TAKES_LONG),
    [AST_IMPORT] = ACTION("IMPORT", run_import, READS | TAKES_LONG),
    [AST_PREPARE] = ACTION("PREPARE", run_prepare, READS),
    [AST_EXECUTE] = ACTION("EXECUTE", run_select, READS | TAKES_LONG),
    [AST_DFS] = ACTION("dfs", run_dfs, 0),
    [AST_SET] = ACTION("SET", run_set, 0),
    [AST_SET_TIME_ZONE] = ACTION("SET TIME ZONE", run_set_time_zone, 0),
    [AST_RESET] = ACTION("RESET", run_reset, 0),
    [AST_SOURCE] = ACTION("SOURCE", run_source, 0),
    [AST_SHELL] = ACTION("!", run_shell, 0),
    [AST_ADD_FILE] = ACTION("ADD FILE", run_add_file, 0),
    [AST_ADD_ARCHIVE] = ACTION("ADD ARCHIVE", run_add_file, 0),
    [AST_DROP_FILE] = ACTION("DELETE FILE", run_drop_file, 0),
    [AST_LIST_FILES] = ACTION("LIST FILES", run_list_files, 0),
    [AST_ADD_JAR] = ACTION("ADD JAR", run_add_jar, 0),
    [AST_NOTHING] = ACTION("", run_nothing, 0),
    [AST_QUIT] = ACTION("QUIT", run_quit, 0),
    [AST_USE] = ACTION("USE", run_use, 0),
    [AST_CREATE_DATABASE] = ACTION("CREATE DATABASE", run_create_database, WRITES),
    [AST_ALTER_DATABASE] = ACTION("ALTER DATABASE", run_alter_database, WRITES),
    [AST_DROP_DATABASE] = ACTION("DROP DATABASE", run_drop_database, WRITES),
    [AST_CREATE_TABLE] = ACTION("CREATE TABLE", run_create_table, WRITES | TAKES_LONG),
    [AST_DROP_TABLE] = ACTION("DROP TABLE", run_drop_table, WRITES),
    [AST_UNDROP_TABLE] = ACTION("UNDROP TABLE", run_undrop, WRITES),
    [AST_CREATE_VIEW] = ACTION("CREATE VIEW", run_create_view, WRITES),
    [AST_ALTER_VIEW] = ACTION("ALTER VIEW", run_alter_view, WRITES),
    [AST_DROP_VIEW] = ACTION("DROP VIEW", run_drop_table, WRITES),
    [AST_CREATE_MATERIALIZED_VIEW] = ACTION("CREATE MATERIALIZED VIEW", run_create_table, WRITES | TAKES_LONG),
    [AST_REBUILD] = ACTION("REBUILD", run_rebuild, READS | TAKES_LONG),
    [AST_DROP_MATERIALIZED_VIEW] = ACTION("DROP MATERIALIZED VIEW", run_drop_table, WRITES),
    [AST_CREATE_MACRO] = ACTION("CREATE MACRO", run_create_macro, READS),
    [AST_DROP_MACRO] = ACTION("DROP MACRO", run_drop_macro, READS),
    [AST_RENAME_TABLE] = ACTION("RENAME TABLE", run_alter_table, WRITES),
    [AST_SET_PROPERTIES] = ACTION("SET TBLPROPERTIES", run_alter_table, WRITES),
    [AST_UNSET_PROPERTIES] = ACTION("UNSET TBLPROPERTIES", run_alter_table, WRITES),
    [AST_SET_SERDE] = ACTION("SET SERDE", run_alter_storage, WRITES | TAKES_LONG | RETRIES),
    [AST_UNSET_SERDE_PROPERTIES] = ACTION("UNSET SERDEPROPERTIES", run_alter_storage, WRITES),
    [AST_SET_FILE_FORMAT] = ACTION("SET FILEFORMAT", run_alter_storage, WRITES),
    [AST_SET_LOCATION] = ACTION("SET LOCATION", run_alter_storage, WRITES),
    [AST_SET_BUCKETS] = ACTION("CLUSTERED BY", run_alter_table, WRITES),
    [AST_UNSET_SORTING] = ACTION("NOT SORTED", run_alter_table, WRITES),
    [AST_SET_OWNER] = ACTION("SET OWNER", run_alter_table, WRITES),
    [AST_ADD_CONSTRAINT] = ACTION("ADD CONSTRAINT", run_alter_table, WRITES),
    [AST_DROP_CONSTRAINT] = ACTION("DROP CONSTRAINT", run_alter_table, WRITES),
    [AST_DROP_COLUMN] = ACTION("DROP COLUMN", run_alter_table, WRITES | TAKES_LONG | RETRIES),
    [AST_ADD_COLUMNS] = ACTION("ADD COLUMNS", run_alter_table, WRITES),
    [AST_REPLACE_COLUMNS] = ACTION("REPLACE COLUMNS", run_alter_table, WRITES | TAKES_LONG | RETRIES),
    [AST_CHANGE_COLUMN] = ACTION("CHANGE COLUMN", run_alter_table, WRITES | TAKES_LONG | RETRIES),
    [AST_CHANGE_KEY] = ACTION("PARTITION COLUMN", run_alter_table, WRITES),
    [AST_ADD_PARTITIONS] = ACTION("ADD PARTITION", run_add_partitions, WRITES),
    [AST_DROP_PARTITIONS] = ACTION("DROP PARTITION", run_drop_partitions, WRITES),
    [AST_RENAME_PARTITION] = ACTION("RENAME PARTITION", run_rename_partition, WRITES),
    [AST_EXCHANGE_PARTITION] = ACTION("EXCHANGE PARTITION", run_exchange_partition, WRITES),
    [AST_REPAIR] = ACTION("MSCK", run_repair, WRITES),
    [AST_TOUCH] = ACTION("TOUCH", run_touch, READS),
    [AST_CONCATENATE] = ACTION("CONCATENATE", run_concatenate, WRITES | TAKES_LONG),
    [AST_COMPACT] = ACTION("COMPACT", run_compact, WRITES | TAKES_LONG),
    [AST_EXPIRE_SNAPSHOTS] = ACTION("EXPIRE_SNAPSHOTS", run_expire_snapshots, WRITES),
    [AST_ROLLBACK] = ACTION("ROLLBACK", run_rollback, WRITES),
    [AST_ANALYZE] = ACTION("ANALYZE", run_analyze, WRITES | TAKES_LONG),
    [AST_SHOW_DATABASES] = ACTION("SHOW DATABASES", run_show_databases, READS),
    [AST_SHOW_TABLES] = ACTION("SHOW TABLES", run_show_tables, READS),
    [AST_SHOW_VIEWS] = ACTION("SHOW VIEWS", run_show_tables, READS),
    [AST_SHOW_MATERIALIZED_VIEWS] = ACTION("SHOW MATERIALIZED VIEWS", run_show_materialized_views, READS),
    [AST_SHOW_COMPACTIONS] = ACTION("SHOW COMPACTIONS", run_show_compactions, READS),
    [AST_SHOW_LOCKS] = ACTION("SHOW LOCKS", run_show_locks, READS),
    [AST_SHOW_PROCESSES] = ACTION("SHOW PROCESSLIST", run_show_processes, 0),
    [AST_KILL_QUERY] = ACTION("KILL QUERY", run_kill_query, 0),
    [AST_SHOW_TRANSACTIONS] = ACTION("SHOW TRANSACTIONS", run_show_transactions, READS),
    [AST_SHOW_TABLE_STATUS] = ACTION("SHOW TABLE EXTENDED", run_show_table_status, READS),
    [AST_SHOW_COLUMNS] = ACTION("SHOW COLUMNS", run_show_columns, READS),
    [AST_SHOW_PARTITIONS] = ACTION("SHOW PARTITIONS", run_show_partitions, READS),
    [AST_SHOW_PROPERTIES] = ACTION("SHOW TBLPROPERTIES", run_show_properties, READS),
    [AST_SHOW_FUNCTIONS] = ACTION("SHOW FUNCTIONS", run_show_functions, READS),
    [AST_SHOW_SETTING] = ACTION("SHOW CONF", run_show_setting, 0),
    [AST_SHOW_HISTORY] = ACTION("SHOW HISTORY", run_show_history, READS),
    [AST_SHOW_CREATE_TABLE] = ACTION("SHOW CREATE TABLE", run_show_create_table, READS),
    [AST_SHOW_CREATE_DATABASE] = ACTION("SHOW CREATE DATABASE", run_show_create_database, READS),
    [AST_SHOW_CREATE_WAREHOUSE] = ACTION("SHOW CREATE WAREHOUSE", run_show_create_warehouse, READS),
    [AST_DESCRIBE_DATABASE] = ACTION("DESCRIBE DATABASE", run_describe_database, READS),
    [AST_DESCRIBE_TABLE] = ACTION("DESCRIBE", run_describe_table, READS),
    [AST_DESCRIBE_FUNCTION] = ACTION("DESCRIBE FUNCTION", run_describe_function, READS),
};

static const char *operation_of(const struct ast_statement *statement) {
    if (statement->kind == AST_INSERT)
        LIST_EACH (insert, &statement->inserts)
            if (insert->kind != AST_INSERT_INTO)
                return "INSERT OVERWRITE";
    if (statement->kind == AST_LOAD && statement->load.overwrite)
        return "LOAD DATA OVERWRITE";
    return actions[statement->kind].operation;
}

static bool purges(const struct ast_statement *statement) {
    return (statement->kind == AST_DROP_TABLE && statement->drop.purge) ||
           (statement->kind == AST_DROP_PARTITIONS && statement->partition_change.purge);
}

/* The name of the table, database or macro that a definition acts on. */
static const char *subject_of(const struct ast_statement *statement) {
    switch (statement->kind) {
    case AST_CREATE_DATABASE:
    case AST_ALTER_DATABASE:
        return statement->database.name.text;
    case AST_CREATE_MACRO:
        return statement->create_macro.macro.name;
    case AST_DROP_DATABASE:
    case AST_DROP_MACRO:
        return statement->drop.name.text;
    default:
        return statement->table.name;
    }
}

static struct table_names changed_tables(struct run *run) {
    const struct ast_statement *statement = run->statement;
    struct table_names names = {0};
    if (statement->table.name)
        LIST_PUSH(run->arena, &names, qualified_name(run, statement->table));
    if (statement->kind == AST_RENAME_TABLE || statement->kind == AST_EXCHANGE_PARTITION)
        LIST_PUSH(run->arena, &names, qualified_name(run, statement->other));
    if (statement->kind == AST_INSERT)
        LIST_EACH (insert, &statement->inserts)
            if (insert->table.name)
                LIST_PUSH(run->arena, &names, qualified_name(run, insert->table));
    return names;
}

static bool moves_rows(const struct ast_statement *statement) {
    return statement->kind == AST_QUERY || statement->kind == AST_EXECUTE || statement->kind == AST_INSERT ||
           statement->kind == AST_LOAD || statement->kind == AST_UPDATE || statement->kind == AST_DELETE ||
           statement->kind == AST_MERGE || (statement->kind == AST_CREATE_TABLE && statement->create_table.query);
}

static int ask_admission(struct run *run, bool takes_long, struct error *err) {
    struct session_output *output = run->session->output;
    enum ast_statement_kind kind = run->statement->kind;
    struct statement_outline outline = {.arena = run->arena,
                                        .monitor = &run->session->monitor,
                                        .has_rows = kind == AST_QUERY || kind == AST_EXECUTE ||
                                                    run->statement->explain || kind >= AST_SHOW_DATABASES,
                                        .takes_long = takes_long};
    return output->admit ? output->admit(output, &outline, err) : 0;
}

static int perform(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    const struct action *action = &actions[statement->kind];
    TRY(monitor_check(&run->session->monitor, err));
    TRY(policy_check_statement(run->session, statement, err));
    if (action->needs)
        TRY(ask_admission(run, action->needs & TAKES_LONG, err));
    TRY(run_prepare_binding(run, err));
    if ((action->needs & WRITES) && !statement->explain)
        TRY(run_begin(run, changed_tables(run), err));
    else if (action->needs)
        TRY(snapshot_open(run->arena, run->session->options.warehouse, &run->snapshot, err));
    if (run->snapshot) {
        snapshot_set_monitor(run->snapshot, &run->session->monitor);
        policy_guard_snapshot(run->session, run->snapshot);
        TRY(run_load_macros(run, err));
    }
    if (statement->explain == AST_EXPLAIN_ANALYZE && (!moves_rows(statement) || statement->kind == AST_LOAD))
        return fail(err, EOPNOTSUPP, "EXPLAIN ANALYZE needs a statement that runs a query, which %s does not",
                    run->operation);
    if (statement->explain && !moves_rows(statement))
        explain_catalog_change(run);
    else
        TRY(action->run(run, err));
    TRY(run_commit(run, err));
    if (run->counts_rows && (action->needs & WRITES) && run->session->output->wrote)
        run->session->output->wrote(run->session->output, run->rows);
    return report_send(run, err);
}

/* Cuts a statement short at a URI that may hold a password, as in 's3://KEY:SECRET@bucket'. */
static struct slice before_password(struct slice text) {
    const char *end = text.data + text.size;
    for (const char *host = text.data; (host = memmem(host, (size_t)(end - host), "://", 3));) {
        const char *at = host += 3;
        while (at < end && !strchr("@'\"", *at))
            at++;
        if (at < end && *at == '@' && memchr(host, ':', (size_t)(at - host)))
            return slice_between(text.data, host);
    }
    return text;
}

/* What the log and the process list show of a statement; NULL for one that is in neither. DDL is shown by name alone,
 * as its properties may hold a password, and so is a shell command. */
static const char *shown_text(struct arena *arena, const struct ast_statement *statement, struct slice text) {
    if (statement->kind == AST_QUERY || statement->kind == AST_EXECUTE || statement->kind == AST_EXPORT ||
        statement->kind == AST_IMPORT || statement->kind == AST_INSERT || statement->kind == AST_LOAD ||
        statement->kind == AST_DFS) {
        text = slice_trim(lexer_skip_blanks(text));
        struct slice shown = utf8_prefix(before_password(text), LOGGED_CHARACTERS);
        return arena_printf(arena, "%.*s%s", SLICE_ARGS(shown), shown.size < text.size ? "..." : "");
    }
    if (statement->kind == AST_SHELL) {
        const char *command = statement->argument + strspn(statement->argument, " \t");
        return arena_printf(arena, "!%.*s", (int)strcspn(command, " \t\n="), command);
    }
    if (actions[statement->kind].needs & (WRITES | TAKES_LONG))
        return arena_printf(arena, "%s %s", operation_of(statement), subject_of(statement));
    return NULL;
}

static const char *summary_of(const struct run *run) {
    if (run->counts_rows)
        return arena_printf(run->arena, "%" PRIu64 " row%s", run->rows, run->rows == 1 ? "" : "s");
    return run->summary ? run->summary : "OK";
}

static bool blames_text(const struct run *run, const struct error *err) {
    return err->class == ERROR_RUNTIME && !run->is_executing &&
           (err->offset >= 0 || err->code == EINVAL || err->code == EOPNOTSUPP);
}

static struct slice without_secret(struct arena *arena, struct slice text) {
    const char *equals = memchr(text.data, '=', text.size);
    if (!equals || strncasecmp(text.data, "set", strlen("set")) != 0)
        return text;
    const char *start = arena_string(arena, slice_between(text.data, equals));
    return policy_is_secret(start) ? slice_of(arena_printf(arena, "%s=" POLICY_HIDDEN, start)) : text;
}

int run_statement(struct session *session, struct arena *arena, struct slice text, struct error *err) {
    double began = seconds_now();
    struct ast_statement *statement;
    if (session->output->starting)
        session->output->starting(session->output, without_secret(arena, slice_trim(lexer_skip_blanks(text))));
    if (parse_statement(arena, text, &statement, err)) {
        if (!session->options.unlogged)
            warehouse_log(session->options.warehouse, "a statement was refused: %s", err->message);
        return error_classify(err, ERROR_SYNTAX);
    }
    struct arena *remote_session = arena_child(arena);
    remote_enter_session(remote_session, &session->settings, &session->monitor);
    size_t budget = execute_memory_budget(&session->settings);
    remote_limit_memory(budget / 4);
    memory_set_budget(budget / threads_available());
    struct run *run = ARENA_NEW(arena, struct run);
    const char *shown = shown_text(arena, statement, text);
    struct statement_watch *watch = shown ? progress_watch(arena, session, operation_of(statement), shown) : NULL;
    int code;
    for (int attempt = 1;; attempt++) {
        *run = (struct run){.session = session,
                            .arena = arena_child(arena),
                            .text = text,
                            .statement = statement,
                            .operation = operation_of(statement),
                            .purge = purges(statement)};
        session->monitor.bytes_done = session->monitor.bytes_total = 0;
        code = perform(run, err);
        if (code != ESTALE || !(actions[statement->kind].needs & RETRIES) || attempt == MOST_ATTEMPTS)
            break;
        arena_free(run->arena);
    }
    progress_stop(watch, code, err);
    if (code && blames_text(run, err))
        error_classify(err, ERROR_SEMANTIC);
    const char *outcome = code ? arena_printf(arena, "failed: %s", err->message)
                               : arena_printf(arena, "%s in %.3f s", summary_of(run), seconds_now() - began);
    arena_free(run->arena);
    if (actions[statement->kind].needs)
        warehouse_finish_remote_work(session->options.warehouse);
    arena_free(remote_session);
    if (shown && !session->options.unlogged)
        warehouse_log(session->options.warehouse, "%s: %s%s", shown, outcome,
                      session->options.role == ROLE_OWNER ? "" : arena_printf(arena, " (user %s)", session->user));
    if (!code && actions[statement->kind].needs && session->output->done)
        session->output->done(session->output, outcome);
    return code;
}
