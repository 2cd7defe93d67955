/* Views and macros. */
#include "query/func/function.h"
#include "query/session/run.h"

static int check_sources(struct run *run, const struct table *view, struct error *err) {
    LIST_EACH (source, &run->bound_tables) {
        if ((*source)->temporary)
            return fail(err, EINVAL, "a view cannot read the temporary table \"%s\"", (*source)->name);
        if ((*source)->id == view->id)
            return fail(err, EINVAL, "view \"%s\" would read itself", view->name);
    }
    return 0;
}

static int define_view(struct run *run, struct table *view, struct error *err) {
    const struct ast_statement *statement = run->statement;

    TRY(bind_view(&run->binding, statement->query, run->text, &view->columns, &view->view_text, err));
    TRY(at_offset(check_sources(run, view, err), statement->query->offset, err));
    if (statement->columns.count && statement->columns.count != view->columns.count)
        return fail_at(err, EINVAL, statement->columns.items[0].name.offset,
                       "the view names %zu columns, but its query gives %zu", statement->columns.count,
                       view->columns.count);
    for (size_t i = 0; i < statement->columns.count; i++) {
        const struct ast_column *column = &statement->columns.items[i];
        if (column->type)
            return fail_at(err, EINVAL, column->name.offset, "a view's columns take their types from its query");
        view->columns.items[i].name = column->name.text;
        view->columns.items[i].comment = column->comment;
    }
    return at_offset(table_check(run, view, err), statement->table.offset, err);
}

static int find_view(struct run *run, struct table **out, struct error *err) {
    const struct table *view;
    TRY(find_table(run, run->statement->table, &view, err));
    *out = table_copy(run->arena, view);
    if (view->kind != TABLE_VIEW)
        return fail_at(err, EINVAL, run->statement->table.offset, "\"%s\" is a table, not a view", view->name);
    return 0;
}

int run_create_view(struct run *run, struct error *err) {
    const struct ast_statement *statement = run->statement;
    struct table *view = ARENA_NEW(run->arena, struct table);
    *view = (struct table){qualified_name(run, statement->table).database, statement->table.name, TABLE_VIEW};
    int code = check_name_free(run, statement->table, err);
    bool replaces = code == EEXIST && statement->overwrite;
    if (replaces)
        TRY(find_view(run, &view, err));
    else if (code)
        return code == EEXIST && statement->lenient ? 0 : code;
    view->comment = statement->comment;
    TRY(table_set_properties(run, view, err));
    TRY(define_view(run, view, err));
    return replaces ? txn_alter_table(run->txn, view, err) : txn_create_table(run->txn, view, NULL, err);
}

int run_alter_view(struct run *run, struct error *err) {
    struct table *view;
    TRY(find_view(run, &view, err));
    TRY(define_view(run, view, err));
    return txn_alter_table(run->txn, view, err);
}

static bool remove_macro(struct macro_list *macros, const char *name) {
    LIST_EACH (macro, macros)
        if (strcmp(macro->name, name) == 0) {
            *macro = macros->items[--macros->count];
            return true;
        }
    return false;
}

int run_create_macro(struct run *run, struct error *err) {
    struct session *session = run->session;
    struct ast_statement *kept; /* parsed again, into memory that lasts */
    struct column_list parameters = {0};
    enum function_kind kind;
    TRY(parse_statement(session->arena, run->text, &kept, err));
    struct ast_macro macro = {kept->name.text, kept->columns, kept->expr};
    if (function_find(macro.name, &kind))
        return fail_at(err, EEXIST, kept->name.offset, "\"%s\" is a built-in function", macro.name);
    TRY(table_add_columns(run, &parameters, macro.parameters, err));
    TRY(bind_check_macro(&run->binding, &macro, err));
    remove_macro(&session->macros, macro.name);
    LIST_PUSH(session->arena, &session->macros, macro);
    return 0;
}

int run_drop_macro(struct run *run, struct error *err) {
    struct ast_name name = run->statement->name;
    if (remove_macro(&run->session->macros, name.text) || ignores_missing(run))
        return 0;
    return fail_at(err, ENOENT, name.offset, "there is no macro \"%s\"", name.text);
}
