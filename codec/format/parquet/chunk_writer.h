/* Encodes one leaf of a row group as a column chunk. */
#pragma once

#include "codec/format/parquet/options.h"
#include "codec/format/parquet/shred.h"

/* Offsets count from the start of the chunk, until it has a place in a row group, and that in a file. */
struct written_chunk {
    struct parquet_column_meta_data meta_data;
    struct parquet_offset_index offset_index;
    struct slice column_index; /* encoded; empty if there is none */
    struct slice bloom_filter; /* likewise; it lasts until the writer's next chunk */
};

/* One for each thread. */
struct chunk_writer;

struct chunk_writer *chunk_writer_new(struct arena *arena, const struct parquet_options *options);
/* Appends the pages to `out`. What describes them goes in the arena. */
MUST_CHECK int chunk_write(struct chunk_writer *writer, size_t leaf, const struct leaf_data *data, struct buffer *out,
                           struct arena *arena, struct written_chunk *written, struct error *err);
