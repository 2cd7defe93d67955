#include "tools/import/wire.h"

/* The whole row comes as one record, in the server's own text, which also spares the driver its cost for each field. */
static void select_postgresql(struct buffer *sql, const struct remote_column *column) {
    bool zoned =
        strcmp(column->type_name, "timestamptz") == 0 || strcmp(column->type_name, "timestamp with time zone") == 0;
    bool money = column->type->kind == TYPE_DECIMAL && strcmp(column->type_name, "money") == 0;
    buffer_printf(sql, "%s%s", column->sql, zoned ? " AT TIME ZONE 'UTC'" : money ? "::numeric" : "");
}

/* A FLOAT would come with six digits, and a BIT(1) as a raw byte. */
static void select_mysql(struct buffer *sql, const struct remote_column *column) {
    enum type_kind kind = column->type->kind;
    buffer_printf(sql, "%s%s", column->sql, kind == TYPE_FLOAT ? " + 0e0" : kind == TYPE_BOOLEAN ? " + 0" : "");
}

/* Any column can hold any kind of value. The driver would round a real to 15 digits and end text at a NUL, so a letter
 * says whether the rest is text or hexadecimal. */
static void select_sqlite(struct buffer *sql, const struct remote_column *column) {
    buffer_printf(sql,
                  "CASE WHEN typeof(%1$s) = 'real' THEN 't' || quote(%1$s) "
                  "WHEN typeof(%1$s) = 'blob' OR instr(%1$s, char(0)) THEN 'x' || hex(%1$s) ELSE 't' || %1$s END",
                  column->sql);
}

void wire_select(struct buffer *sql, const struct dialect *dialect, const struct remote_columns *columns) {
    if (dialect->kind == DIALECT_POSTGRESQL)
        buffer_append(sql, SLICE("CAST(ROW("));
    LIST_EACH (column, columns) {
        if (column > columns->items)
            buffer_append(sql, SLICE(", "));
        if (dialect->kind == DIALECT_POSTGRESQL)
            select_postgresql(sql, column);
        else if (dialect->kind == DIALECT_MYSQL)
            select_mysql(sql, column);
        else if (dialect->kind == DIALECT_SQLITE)
            select_sqlite(sql, column);
        else
            buffer_append(sql, slice_of(column->sql));
    }
    if (dialect->kind == DIALECT_POSTGRESQL)
        buffer_append(sql, SLICE(") AS text)"));
}

static int digit_value(char digit) {
    return (digit & 15) + (digit > '9' ? 9 : 0);
}

/* In place. */
static struct slice decode_hex(struct slice digits) {
    char *bytes = (char *)digits.data;
    for (size_t i = 0; i < digits.size / 2; i++)
        bytes[i] = (char)(digit_value(digits.data[2 * i]) << 4 | digit_value(digits.data[2 * i + 1]));
    return (struct slice){bytes, digits.size / 2};
}

/* A field of a record is nothing for NULL, or bare, or in quotes within which " and \ are doubled. Unquotes in place,
 * and returns the separator after it. The record ends in the ")" at `last`. */
static char *take_record_field(char *at, char *last, struct slice *field) {
    char *start = at;
    if (*at != '"') {
        while (at < last && *at != ',')
            at++;
        *field = at > start ? slice_between(start, at) : (struct slice){0};
        return at;
    }
    char *to = start;
    for (at++; at < last && (*at != '"' || at[1] == '"'); at++) {
        at += *at == '"' || *at == '\\';
        *to++ = *at;
    }
    *field = slice_between(start, to);
    return MIN(at + 1, last);
}

static int read_postgresql(struct arena *arena, struct remote_statement *statement,
                           const struct remote_columns *columns, struct slice *fields, struct error *err) {
    struct slice record;
    TRY(remote_field(arena, statement, 0, false, &record, err));
    if (!slice_starts_with(record, SLICE("(")) || !slice_ends_with(record, SLICE(")")))
        return fail(err, EIO, "the ODBC driver gave part of a row");
    char *at = (char *)record.data, *last = at + record.size - 1;
    for (size_t i = 0; i < columns->count; i++) {
        at = take_record_field(MIN(at + 1, last), last, &fields[i]);
        if (columns->items[i].type->kind == TYPE_BINARY && slice_starts_with(fields[i], SLICE("\\x")))
            fields[i] = decode_hex(slice_skip(fields[i], 2));
    }
    return 0;
}

int wire_read(struct arena *arena, struct remote_statement *statement, const struct dialect *dialect,
              const struct remote_columns *columns, struct slice *fields, struct error *err) {
    if (dialect->kind == DIALECT_POSTGRESQL)
        return read_postgresql(arena, statement, columns, fields, err);
    bool lettered = dialect->kind == DIALECT_SQLITE;
    for (size_t i = 0; i < columns->count; i++) {
        TRY(remote_field(arena, statement, i, !lettered && columns->items[i].type->kind == TYPE_BINARY, &fields[i],
                         err));
        if (lettered && fields[i].size)
            fields[i] = fields[i].data[0] == 'x' ? decode_hex(slice_skip(fields[i], 1)) : slice_skip(fields[i], 1);
    }
    return 0;
}
