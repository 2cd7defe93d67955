/* Reads the selected rows of the pool's batch from one column. Each may be called again within a batch. */
#pragma once

#include "codec/format/parquet/chunk_reader.h"

/* For a column of a primitive type. */
MUST_CHECK int flat_column_read(struct chunk_reader *reader, const row_index *rows, size_t count, struct vector *out,
                                struct error *err);
MUST_CHECK int flat_column_codes(struct chunk_reader *reader, const row_index *rows, size_t count,
                                 struct dictionary_codes *out, struct error *err);

/* For an ARRAY, a MAP or a STRUCT. `wanted` says for each of the file's leaves whether to read it. */
MUST_CHECK int nested_column_read(struct chunk_pool *pool, const struct parquet_node *column, const bool *wanted,
                                  const row_index *rows, size_t count, struct vector *out, struct error *err);
