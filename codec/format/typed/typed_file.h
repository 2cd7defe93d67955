/* A typed file that is being written. Threads queue runs of rows; a full queue is sealed as a group; any thread encodes
 * a sealed group; and groups reach the file in the order in which they were sealed. Private to codec/format. */
#pragma once

#include "codec/format/layout.h"
#include "codec/format/typed/row_run.h"
#include "codec/format/typed_format.h"
#include "codec/io/byte_sink.h"

/* What the files of one write share: the format's options, its encoders, and a count of the memory in their queues. */
struct typed_encoding;

MUST_CHECK int typed_encoding_new(struct arena *arena, const struct file_layout *layout,
                                  const struct properties *settings, struct typed_encoding **out, struct error *err);
const struct typed_options *typed_encoding_options(const struct typed_encoding *encoding);
size_t typed_encoding_queued_bytes(const struct typed_encoding *encoding);

/* It lives in the arena. Between opening and finishing it, any thread may call any function. */
struct typed_file;

MUST_CHECK int typed_file_open(struct arena *arena, struct byte_sink *sink, struct typed_encoding *encoding,
                               struct typed_file **out, struct error *err);
/* As file_writer_resume. Replaces *encoding by one that suits the base. */
MUST_CHECK int typed_file_resume(struct arena *arena, struct byte_sink *sink, const struct stored_file *base,
                                 uint64_t base_rows, struct typed_encoding **encoding, struct typed_file **out,
                                 struct error *err);
/* Takes over the run. True if that sealed a group. */
bool typed_file_queue(struct typed_file *file, struct row_run *run);
/* If the queue takes at least `least_bytes` of memory, empties it. Its rows are sealed early if they make a group of
 * `group_bytes`, and otherwise wait for more in a temporary file in that directory. */
MUST_CHECK int typed_file_make_room(struct typed_file *file, size_t least_bytes, size_t group_bytes,
                                    const char *directory, struct error *err);
/* Encodes the sealed groups that no other thread has taken, but for the last `spared`, and writes those whose turn has
 * come. */
MUST_CHECK int typed_file_encode(struct typed_file *file, size_t spared, struct error *err);
MUST_CHECK int typed_file_finish(struct typed_file *file, struct file_summary *summary, struct error *err);
