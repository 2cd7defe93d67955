/* One file that is being written, with the header and footer lines that its table skips. */
#pragma once

#include "catalog/table/storage.h"
#include "catalog/txn/txn.h"
#include "codec/format/writer.h"

struct output_layout {
    struct file_layout file;
    struct write_options write;
};

struct output {
    const struct output_layout *layout;
    const char *name; /* that it is to have: "000000_0.gz" */
    const char *path;
    int fd; /* -1 once the process holds its share of descriptors: the path is then opened for each block */
    struct file_writer *writer;
    struct staged_file *staged; /* if it is a table's */
    struct file_summary summary;
    uint64_t rows; /* once finished; without the header and footer */
};

/* Records on their way into a file. `ends` is kept only where blocks are encoded, as plain text needs none. */
struct record_buffer {
    struct buffer text, ends;
    size_t records;
};

static inline bool output_is_plain(const struct output_layout *layout) {
    return layout->write.format == FORMAT_TEXT && layout->write.compression == COMPRESSION_NONE;
}

MUST_CHECK int output_layout_open(struct arena *arena, const struct table *table, const struct storage *storage,
                                  const struct properties *settings, struct output_layout *layout, struct error *err);
/* Hive's name for a task's or a bucket's file. */
const char *output_usual_name(struct arena *arena, uint32_t number);

/* Takes over the descriptor of an empty file. The name gets the suffix of a text file's compression. */
MUST_CHECK int output_open(struct arena *arena, const struct output_layout *layout, const char *name, const char *path,
                           int fd, struct output **out, struct error *err);
/* The same for a new file of a table. */
MUST_CHECK int output_stage(struct arena *arena, const struct output_layout *layout, const char *name, struct txn *txn,
                            const struct table *table, const struct partition *partition, struct output **out,
                            struct error *err);
/* Makes a fresh output of a table hold only a tail: the bytes that follow those which `earlier` describes. */
void output_follow(struct output *output, const struct file_summary *earlier);
/* Safe from several threads at once. */
MUST_CHECK int output_append(struct output *output, const struct block *block, struct error *err);
/* Closes the file. */
MUST_CHECK int output_finish(struct output *output, struct error *err);
/* What txn_add_file needs to know of a finished output. */
struct new_file output_describe(const struct output *output);

void record_buffer_free(struct record_buffer *buffer);

typedef int block_function(void *context, struct output *output, const struct block *block, struct error *err);
/* Encodes the records as blocks of a good size, hands each to `take`, and empties the buffer. With `take` NULL, they
 * are appended to the output. */
MUST_CHECK int output_encode(struct output *output, struct block_encoder *encoder, struct record_buffer *buffer,
                             block_function *take, void *context, struct error *err);
