/* Makes the cells that a row of the table writes. A NULL writes none, and so leaves the old cell. */
#pragma once

#include "catalog/table/hbase/mapping.h"
#include "codec/value/vector.h"

struct put_options {
    bool strict;
    int64_t timestamp; /* TIMESTAMP_NOW unless hbase.put.timestamp overrides any :timestamp column */
};

MUST_CHECK int put_timestamp_of(const struct mapping *mapping, const struct properties *settings, int64_t *timestamp,
                                struct error *err);

/* One thread at a time; it lives in the arena. */
struct put_maker;

MUST_CHECK int put_maker_new(struct arena *arena, const struct mapping *mapping, struct put_options options,
                             struct put_maker **out, struct error *err);
/* The columns are as encoder_write takes them. The put lasts until the next, and borrows from them and the arena. */
MUST_CHECK int put_make(struct put_maker *maker, struct arena *arena, const struct vector *columns, size_t row,
                        const struct cell_row **out, struct error *err);
