/* The sink behind every writer of files. Each lane encodes its rows, sorts them into a buffer for each file, and sends
 * a buffer on as a block when it is full or memory is short. Private to this folder. */
#pragma once

#include "catalog/table/output.h"
#include "catalog/table/writer.h"

struct router {
    struct row_sink sink; /* set by router_init */
    const struct table *table;
    size_t key_count; /* of the columns that follow the data columns in a batch */
    bool strict;
    struct write_context context;
    /* The file for a row with these keys in this bucket. Called from any thread, once for each lane and file. The keys
     * are text, which is empty for NULL. */
    int (*find_output)(void *owner, const struct slice *keys, uint32_t bucket, struct output **out, struct error *err);
    void *owner;

    /* Set by router_init. */
    size_t *bucket_columns;
    int32_t (*hash)(const struct type *type, const struct value *value);
    atomic_size_t lanes;
};

MUST_CHECK int router_init(struct arena *arena, struct router *router, struct error *err);
