/* What a place that holds rows gives scan.h and writer.h. Files are one such store; store.c picks a table's. Each
 * embeds these structs, first, in its own. */
#pragma once

#include "catalog/table/scan.h"
#include "catalog/table/writer.h"

struct scan_methods {
    void (*finish)(struct table_scan *scan);
    struct scan_cursor *(*new_cursor)(struct arena *arena, struct table_scan *scan);
    int (*start)(struct scan_cursor *cursor, size_t split, struct error *err);
    int (*next)(struct scan_cursor *cursor, size_t max_rows, size_t *rows, struct error *err);
    void (*column)(struct scan_cursor *cursor, size_t column, const row_index *rows, size_t count, struct vector *out);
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
};

MUST_CHECK int file_scan_open(struct arena *arena, const struct scan_request *request, struct table_scan **out,
                              struct error *err);
MUST_CHECK int file_write_open(struct arena *arena, const struct table_write *request, struct table_writer **out,
                               struct error *err);
