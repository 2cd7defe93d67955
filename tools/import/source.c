#include "tools/import/source.h"

#include "codec/value/parse.h"
#include "tools/import/wire.h"

#include <fnmatch.h>
#include <stdio.h>

#define CONDITIONS "$CONDITIONS"

enum { FIRST_PAGE_ROWS = 100, PAGE_BYTES = 16 * MIB, FIELD_OVERHEAD_BYTES = 16 };

struct filter filter_and(struct arena *arena, struct filter filter, const char *condition,
                         const struct parameter *parameters, size_t count) {
    struct filter narrower = {
        arena_printf(arena, "%s (%s\n)", filter.sql ? arena_printf(arena, "%s AND", filter.sql) : " WHERE", condition)};
    LIST_EACH (parameter, &filter.parameters)
        LIST_PUSH(arena, &narrower.parameters, *parameter);
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(arena, &narrower.parameters, parameters[i]);
    return narrower;
}

struct parameter parameter_from_text(const struct remote_column *column, struct slice text) {
    struct parameter parameter = {column->type};
    bool as_typed =
        type_is_integer(column->type) || column->type->kind == TYPE_DOUBLE || column->type->kind == TYPE_BINARY;
    if (as_typed && parse_primitive(column->type, text, &parameter.value) == READ_EXACT)
        return parameter;
    return (struct parameter){type_of(TYPE_STRING), {.text = text}};
}

int source_column(const struct source *source, const char *name, const char *flag, const struct remote_column **out,
                  struct error *err) {
    size_t index;
    const char *dot = strrchr(name, '.');
    if (remote_find_column(&source->all, name, flag, &index, err))
        TRY(dot ? remote_find_column(&source->all, dot + 1, flag, &index, err) : err->code);
    *out = &source->all.items[index];
    return 0;
}

/* The conditions go on a query around it, so that they can be bound and can use its columns' names. */
static int wrap_query(struct arena *arena, const char *query, const char **from, struct error *err) {
    if (!strstr(query, CONDITIONS))
        return fail(err, EINVAL, "--query must hold WHERE " CONDITIONS "; within double quotes, write \\" CONDITIONS);
    struct buffer *sql = buffer_in(arena);
    for (const char *found; (found = strstr(query, CONDITIONS)); query = found + strlen(CONDITIONS))
        buffer_printf(sql, "%.*s(1 = 1)", (int)(found - query), query);
    struct slice rest = slice_trim(slice_of(query));
    rest.size -= slice_ends_with(rest, SLICE(";"));
    *from = arena_printf(arena, "(%.*s %.*s\n) hivefs_source", SLICE_ARGS(buffer_slice(sql)), SLICE_ARGS(rest));
    return 0;
}

/* MariaDB's driver holds a whole result in memory, so a table is read in pages, within one transaction. That takes a
 * key whose text compares as it sorts, which an ENUM's or a FLOAT's does not. */
static int choose_page_keys(struct transfer *transfer, struct source *source, struct error *err) {
    struct string_list key;
    TRY(remote_primary_key(transfer->arena, transfer->remote, transfer->options.table, &key, err));
    LIST_EACH (name, &key) {
        const struct remote_column *column;
        if (source_column(source, *name, "the primary key", &column, err) ||
            fnmatch("@(*int|*int *|?(var)char|?(var)binary|date|datetime)", column->type_name,
                    FNM_EXTMATCH | FNM_CASEFOLD)) {
            source->page_keys = (struct remote_columns){0};
            break;
        }
        LIST_PUSH(transfer->arena, &source->page_keys, *column);
    }
    return 0;
}

static int describe(struct transfer *transfer, struct source *source, struct error *err) {
    struct arena *arena = transfer->arena;
    enum dialect_kind dialect = transfer->remote->dialect->kind;
    const char *table = transfer->options.table;
    /* SQLite knows an expression's type only from a value. */
    const char *sql =
        arena_printf(arena, "SELECT * FROM %s %s", source->from, dialect == DIALECT_SQLITE ? "LIMIT 1" : "WHERE 1 = 0");
    if (remote_describe(arena, transfer->remote, sql, &source->all, err))
        return fail_within(err, "could not read %s", table ? table : "the query");
    if (table && (dialect == DIALECT_SQLITE || dialect == DIALECT_MYSQL))
        TRY(remote_declared_types(arena, transfer->remote, table, &source->all, err));
    return table && dialect == DIALECT_MYSQL ? choose_page_keys(transfer, source, err) : 0;
}

int source_open(struct transfer *transfer, struct source *source, struct error *err) {
    const struct transfer_options *options = &transfer->options;
    struct arena *arena = transfer->arena;
    *source = (struct source){0};
    if (options->query)
        TRY(wrap_query(arena, options->query, &source->from, err));
    else
        source->from = remote_table_sql(arena, transfer->remote, options->table);
    TRY(describe(transfer, source, err));
    if (options->where)
        source->filter = filter_and(arena, source->filter, options->where, NULL, 0);

    struct string_list names = option_items(arena, options->columns);
    LIST_EACH (name, &names) {
        const struct remote_column *column;
        TRY(source_column(source, *name, "--columns", &column, err));
        LIST_PUSH(arena, &source->imported, *column);
    }
    if (!options->columns)
        source->imported = source->all;
    return 0;
}

/* One SELECT, and what it met. */
struct pass {
    const struct source *source;
    struct remote *remote;
    struct remote_columns columns;
    struct arena *field_arena;
    row_function *take;
    void *context;
    uint64_t rows, bytes;
    uint64_t page_rows;         /* 0 if it is not a page */
    struct parameter *last_key; /* of a page that was full */
};

static int run_pass(struct arena *arena, struct pass *pass, struct filter filter, struct error *err) {
    const struct remote_columns *keys = &pass->source->page_keys;
    struct buffer *sql = buffer_in(arena);
    buffer_append(sql, SLICE("SELECT "));
    wire_select(sql, pass->remote->dialect, &pass->columns);
    buffer_printf(sql, " FROM %s%s", pass->source->from, filter.sql ? filter.sql : "");
    for (size_t i = 0; pass->page_rows && i < keys->count; i++)
        buffer_printf(sql, "%s %s", i ? "," : " ORDER BY", keys->items[i].sql);
    if (pass->page_rows)
        buffer_printf(sql, " LIMIT %llu", (unsigned long long)pass->page_rows);

    struct remote_statement *statement;
    struct slice *fields = ARENA_ARRAY(arena, struct slice, pass->columns.count);
    TRY(remote_prepare(arena, pass->remote, arena_string(arena, buffer_slice(sql)), &statement, err));
    TRY(remote_execute(statement, filter.parameters.items, filter.parameters.count, NULL, err));
    pass->rows = pass->bytes = 0;
    for (bool found;;) {
        TRY(remote_fetch(statement, &found, err));
        if (!found)
            return 0;
        TRY(wire_read(pass->field_arena, statement, pass->remote->dialect, &pass->columns, fields, err));
        for (size_t i = 0; i < pass->columns.count; i++)
            pass->bytes += fields[i].size + FIELD_OVERHEAD_BYTES;
        pass->rows++;
        for (size_t i = 0; pass->rows == pass->page_rows && i < keys->count; i++)
            pass->last_key[i] =
                parameter_from_text(&keys->items[i], arena_slice(arena, fields[pass->columns.count - keys->count + i]));
        TRY(pass->take(pass->context, fields, err));
    }
}

/* a > ? OR (a = ? AND (b > ?)): the optimiser would not use the index for (a, b) > (?, ?). */
static struct filter after_key(struct arena *arena, struct filter filter, const struct remote_columns *keys,
                               const struct parameter *values) {
    const char *condition = arena_printf(arena, "%s > ?", keys->items[keys->count - 1].sql);
    for (size_t i = keys->count - 1; i-- > 0;)
        condition = arena_printf(arena, "%1$s > ? OR (%1$s = ? AND (%2$s))", keys->items[i].sql, condition);
    struct parameter_list parameters = {0};
    for (size_t i = 0; i < 2 * keys->count - 1; i++) {
        struct parameter value = values[i / 2];
        value.value = value_copy(arena, value.type, &value.value);
        LIST_PUSH(arena, &parameters, value);
    }
    return filter_and(arena, filter, condition, parameters.items, parameters.count);
}

static int read_pages(struct arena *arena, struct pass *pass, struct filter filter, struct error *err) {
    const struct remote_columns *keys = &pass->source->page_keys;
    LIST_EACH (column, &pass->source->imported)
        LIST_PUSH(arena, &pass->columns, *column);
    LIST_EACH (key, keys)
        LIST_PUSH(arena, &pass->columns, *key);
    pass->page_rows = keys->count ? FIRST_PAGE_ROWS : 0;
    pass->last_key = ARENA_ARRAY(arena, struct parameter, keys->count);
    struct arena *page_arena = arena_child(arena);
    for (struct filter page = filter;;) {
        TRY(run_pass(page_arena, pass, page, err));
        if (pass->page_rows == 0 || pass->rows < pass->page_rows)
            return 0;
        page = after_key(arena, filter, keys, pass->last_key);
        pass->page_rows = MIN(MAX(pass->rows * PAGE_BYTES / pass->bytes, 1), pass->rows * 8);
        arena_reset(page_arena);
    }
}

/* Gives rows that have no key to page by one, in a temporary table on the server. Reading only what is committed, the
 * copy sees one moment and locks nothing. */
static int number_rows(struct arena *arena, struct source *source, struct remote *remote, struct filter *filter,
                       struct error *err) {
    struct buffer *sql = buffer_in(arena);
    buffer_printf(sql, "CREATE TEMPORARY TABLE hivefs_rows (hivefs_row BIGINT AUTO_INCREMENT PRIMARY KEY) SELECT");
    LIST_EACH (column, &source->imported)
        buffer_printf(sql, "%s %s", column > source->imported.items ? "," : "", column->sql);
    buffer_printf(sql, " FROM %s%s", source->from, filter->sql ? filter->sql : "");
    struct remote_statement *statement;
    TRY(remote_commit(remote, err));
    TRY(remote_run(remote, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", err));
    TRY(remote_prepare(arena, remote, arena_string(arena, buffer_slice(sql)), &statement, err));
    TRY(remote_execute(statement, filter->parameters.items, filter->parameters.count, NULL, err));
    source->from = "hivefs_rows";
    LIST_PUSH(arena, &source->page_keys,
              (struct remote_column){"hivefs_row", "hivefs_row", "bigint", type_of(TYPE_BIGINT)});
    *filter = (struct filter){0};
    return 0;
}

int source_each_row(const struct source *source, struct remote *remote, struct filter filter, struct arena *field_arena,
                    row_function *take, void *context, struct error *err) {
    struct arena arena = {0};
    struct source paged = *source;
    if (remote->dialect->kind == DIALECT_MYSQL && source->page_keys.count == 0 &&
        number_rows(&arena, &paged, remote, &filter, err))
        fprintf(stderr, "The driver will hold all the rows in memory, for want of a temporary table: %s\n",
                err->message);
    int code = read_pages(&arena, &(struct pass){&paged, remote, {0}, field_arena, take, context}, filter, err);
    arena_free(&arena);
    return code;
}

static int keep_field(void *context, const struct slice *fields, struct error *err) {
    (void)err;
    *(struct slice *)context = fields[0];
    return 0;
}

int source_extreme(struct transfer *transfer, const struct source *source, struct filter filter, const char *function,
                   const struct remote_column *column, bool as_imported, struct slice *out, struct error *err) {
    struct remote_column extreme = *column;
    extreme.sql = arena_printf(transfer->arena, "%s(%s)", function, column->sql);
    extreme.type_name = as_imported ? column->type_name : "";
    struct pass pass = {source, transfer->remote, {&extreme, 1}, transfer->arena, keep_field, out};
    struct arena arena = {0};
    *out = (struct slice){0};
    int code = run_pass(&arena, &pass, filter, err);
    arena_free(&arena);
    return code;
}
