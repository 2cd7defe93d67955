/* A connection to a database through unixODBC, which is loaded on first use. One thread uses it at a time. It is always
 * in a transaction, which is rolled back when its arena is freed. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/value/value.h"
#include "tools/transfer/address.h"

struct remote {
    const struct address *address;
    const struct dialect *dialect;
    const char *identity; /* the server and the database */
    char quote;           /* for identifiers */
    void *environment, *connection;
};

struct remote_column {
    const char *name;
    const char *sql;         /* the name in quotes */
    const char *type_name;   /* the database's own */
    const struct type *type; /* that holds all its values */
    int fraction_digits;     /* of a time */
};

struct remote_columns {
    LIST_OF(struct remote_column);
};

struct parameter {
    const struct type *type;
    struct value value;
};

struct parameter_list {
    LIST_OF(struct parameter);
};

MUST_CHECK int remote_connect(struct arena *arena, const struct address *address, struct remote **out,
                              struct error *err);
MUST_CHECK int remote_run(struct remote *remote, const char *sql, struct error *err);
MUST_CHECK int remote_commit(struct remote *remote, struct error *err);
/* "schema.table" or "table", in quotes. */
const char *remote_table_sql(struct arena *arena, const struct remote *remote, const char *table);

/* The columns of a SELECT, which is run. */
MUST_CHECK int remote_describe(struct arena *arena, struct remote *remote, const char *sql, struct remote_columns *out,
                               struct error *err);
/* Finds a name as it is, or else in any case. `flag` is the option that gave it. */
MUST_CHECK int remote_find_column(const struct remote_columns *columns, const char *name, const char *flag,
                                  size_t *index, struct error *err);
/* Gives a table's columns the names that their types were declared with: "enum", "decimal(10,2)". */
MUST_CHECK int remote_declared_types(struct arena *arena, struct remote *remote, const char *table,
                                     struct remote_columns *columns, struct error *err);
/* In the key's order; empty if there is none. */
MUST_CHECK int remote_primary_key(struct arena *arena, struct remote *remote, const char *table,
                                  struct string_list *out, struct error *err);

/* Lives in the arena. */
struct remote_statement;

MUST_CHECK int remote_prepare(struct arena *arena, struct remote *remote, const char *sql,
                              struct remote_statement **out, struct error *err);
/* `changed`, which may be NULL, gets the number of rows that it found to change. */
MUST_CHECK int remote_execute(struct remote_statement *statement, const struct parameter *parameters, size_t count,
                              uint64_t *changed, struct error *err);
MUST_CHECK int remote_fetch(struct remote_statement *statement, bool *found, struct error *err);
/* A field of the fetched row, as text or as bytes, in the arena; data is NULL for NULL. Ask in the columns' order. */
MUST_CHECK int remote_field(struct arena *arena, struct remote_statement *statement, size_t column, bool binary,
                            struct slice *field, struct error *err);
