/* A store is a kind of place where tables keep their rows: files, or HBase. Callers ask a table's store what it can do
 * and tell it about DDL, and never which store it is. To add one, fill a struct table_store and list it in store.c. */
#pragma once

#include "catalog/table/changer.h"
#include "catalog/table/scan.h"

struct warehouse;

struct table_store {
    const char *handler; /* the class that STORED BY names; NULL for files and views */
    const char *noun;    /* for messages: "an HBase table" */
    /* The rows lie outside the catalog's commits. They have no history, are not listed as files, and can change with no
     * commit to show it. Writes replace rows by key, and partitions are only names. */
    bool foreign;

    /* Each is called by the function of the same name below, and may be NULL if there is nothing to do. The arena is
     * freed after create, alter, drop and erase. */
    int (*define)(struct arena *arena, struct table *table, const struct properties *settings, struct error *err);
    int (*create)(struct arena *arena, struct warehouse *warehouse, const struct table *table, struct monitor *monitor,
                  struct error *err);
    int (*alter)(struct arena *arena, struct warehouse *warehouse, const struct table *before,
                 const struct table *after, struct monitor *monitor, struct error *err);
    int (*drop)(struct arena *arena, struct warehouse *warehouse, const struct table *table, struct error *err);
    int (*erase)(struct arena *arena, struct warehouse *warehouse, const struct table *table, struct error *err);
    const char *(*describe)(struct arena *arena, const struct table *table);

    /* Behind table_scan_open, table_writer_open and table_changer_open. NULL if it stores no rows. */
    int (*open_scan)(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                     struct error *err);
    int (*open_writer)(struct arena *arena, const struct table_write *request, struct table_writer **out,
                       struct error *err);
    int (*open_changer)(struct arena *arena, const struct table_change *request, struct table_changer **out,
                        struct error *err);
};

/* Never NULL: a view has a store that holds nothing. */
const struct table_store *table_store_of(const struct table *table);
/* Checks a new table's definition, and adds the properties that the store needs. Changes nothing else. */
MUST_CHECK int table_store_define(struct arena *arena, struct table *table, const struct properties *settings,
                                  struct error *err);
/* Call these two just before the commit of CREATE TABLE or ALTER TABLE. */
MUST_CHECK int table_store_create(struct warehouse *warehouse, const struct table *table, struct monitor *monitor,
                                  struct error *err);
MUST_CHECK int table_store_alter(struct warehouse *warehouse, const struct table *before, const struct table *after,
                                 struct monitor *monitor, struct error *err);
/* Call after the commit that drops the table. */
MUST_CHECK int table_store_drop(struct warehouse *warehouse, const struct table *table, struct error *err);
/* EXPIRE_SNAPSHOTS: overwrites what is left of the rows that have been deleted from a foreign store. */
MUST_CHECK int table_store_erase(struct warehouse *warehouse, const struct table *table, struct error *err);
/* Where the rows lie, for DESCRIBE: "table clicks in the embedded store". NULL if the table's location says it. */
const char *table_store_describe(struct arena *arena, const struct table *table);

/* The rest is for stores themselves. A store's scan, cursor and writer each start with one of these structs. */

struct scan_methods {
    void (*finish)(struct table_scan *scan, bool is_last_pass);
    struct scan_cursor *(*new_cursor)(struct arena *arena, struct table_scan *scan);
    int (*start)(struct scan_cursor *cursor, size_t split, struct error *err);
    int (*next)(struct scan_cursor *cursor, size_t max_rows, size_t *rows, struct error *err);
    int (*column)(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count, struct vector *out,
                  struct error *err);
    /* May be NULL. */
    int (*codes)(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count,
                 struct dictionary_codes *out, struct error *err);
};

struct table_scan {
    const struct scan_methods *methods;
    size_t splits;
};

struct scan_cursor {
    const struct scan_methods *methods; /* set by scan_cursor_new */
};

struct table_writer {
    struct row_sink *sink;
    int (*finish)(struct table_writer *writer, struct write_totals *totals, struct error *err); /* totals is zeroed */
    int (*only_output)(struct table_writer *writer, struct output **out, struct error *err);    /* may be NULL */
};

MUST_CHECK int file_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                              struct error *err);
/* The same over splits that another process has planned. The request needs no snapshot. */
struct scan_splits;
MUST_CHECK int file_scan_open_planned(struct arena *arena, const struct scan_request *request,
                                      const struct scan_splits *splits, struct table_scan **out, struct error *err);
/* For a writer that a sink's `takes_files` gives. The second moves a finished file in the table's present format into
 * the partition with these dynamic keys, and names it. `uploaded` is NULL unless it is in a drop-off directory. */
struct remote_file;
const struct table_write *file_write_request(const struct table_writer *writer);
MUST_CHECK int file_write_take(struct table_writer *writer, struct arena *scratch, const struct slice *keys,
                               const char *path, const struct remote_file *uploaded, struct new_file file,
                               struct error *err);
MUST_CHECK int file_write_open(struct arena *arena, const struct table_write *request, struct table_writer **out,
                               struct error *err);

MUST_CHECK int file_changer_open(struct arena *arena, const struct table_change *request, struct table_changer **out,
                                 struct error *err);
