#include "catalog/table/hbase/hbase.h"
#include "query/session/run.h"

int run_create_database(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    const struct database *existing;
    TRY(at_offset(name_check("database", statement->name.text, err), statement->name.offset, err));
    int code = snapshot_database(run->snapshot, run->arena, statement->name.text, &existing, err);
    if (code == ENOENT) {
        struct database *database = ARENA_NEW(run->arena, struct database);
        *database = (struct database){statement->name.text, statement->comment, .properties = statement->properties};
        TRY(storage_path(run, statement->location, PATH_ON_CLUSTER, &database->location, err));
        TRY(txn_create_database(run->txn, database, err));
        code = run_commit(run, err); /* another process may have got there first */
    } else if (!code) {
        code = fail_at(err, EEXIST, statement->name.offset, "database \"%s\" already exists", existing->name);
    }
    return code == EEXIST && statement->lenient ? 0 : code;
}

int run_alter_database(struct run *run, struct error *err) {
    const struct database *database;
    TRY(find_database(run, run->statement->name, &database, err));
    struct database *changed = arena_copy(run->arena, database, sizeof *database);
    changed->properties = sorted_properties(run->arena, &database->properties);
    properties_set_all(run->arena, &changed->properties, &run->statement->properties);
    if (run->statement->location)
        TRY(storage_path(run, run->statement->location, PATH_ON_CLUSTER, &changed->location, err));
    txn_alter_database(run->txn, changed);
    return 0;
}

int run_drop_database(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    const struct database *database;
    struct table_list tables = {0};
    int code = find_database(run, statement->name, &database, err);
    if (code)
        return code == ENOENT && statement->lenient ? 0 : code;
    if (strcmp(database->name, DEFAULT_DATABASE) == 0)
        return fail_at(err, EINVAL, statement->name.offset, "the default database cannot be dropped");
    TRY(snapshot_tables(run->snapshot, run->arena, database->name, &tables, err));
    if (tables.count && !statement->cascade)
        return fail_at(err, ENOTEMPTY, statement->name.offset,
                       "database \"%s\" is not empty; add CASCADE to drop its tables too", database->name);
    txn_drop_database(run->txn, database->name, statement->cascade ? DROP_ALL : DROP_IF_EMPTY);
    TRY(run_commit(run, err));
    LIST_EACH (table, &tables)
        if (table->handler)
            TRY(hbase_drop(run->session->options.warehouse, table, err));
    return 0;
}
