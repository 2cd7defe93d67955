/* Writes a file of records. Threads encode blocks side by side, each whole in itself, and append them in any order. */
#pragma once

#include "codec/base/properties.h"
#include "codec/format/format.h"

enum { SYNC_HASH_BYTES = 16, BLOCK_TEXT_BYTES = 256 * KIB /* a good size for a chunk that is to be a block */ };

struct write_options {
    enum file_format format;
    enum compression compression; /* a text file's name must end in its compression_suffix */
    bool each_record;             /* a SequenceFile compresses values one by one, rather than in blocks */
    char sync_hash[SYNC_HASH_BYTES];
};

/* Follows Hive's compression settings, under their old and new names; `settings` may be NULL. With none, text is plain
 * and a SequenceFile has zlib blocks. */
MUST_CHECK int write_options_choose(enum file_format format, const struct properties *settings,
                                    struct write_options *options, struct error *err);
/* The options with which blocks can be added to a file. EOPNOTSUPP for a SequenceFile that is not as Hive writes them.
 */
MUST_CHECK int write_options_of_file(const struct stored_file *file, struct write_options *options, struct error *err);

struct block {
    struct slice stored;
    uint64_t text_size, rows;
};

/* One thread per encoder; it lives in the arena. */
struct block_encoder;

struct block_encoder *block_encoder_new(struct arena *arena);
/* The block is valid until the next call, and for plain text borrows the chunk. For text, a chunk whose `records` is 0
 * is counted by its LFs, and need not end in one. */
MUST_CHECK int block_encode(struct block_encoder *encoder, const struct write_options *options,
                            const struct chunk *chunk, struct block *block, struct error *err);

/* The state of one file. It lives in the arena and holds no descriptor, so the file may be closed between calls. */
struct file_writer;

struct file_writer *file_writer_new(struct arena *arena, const char *name, const struct write_options *options);
/* Before the first block: says that the blocks will follow the bytes that `earlier` describes. The descriptor then gets
 * only that tail, from its byte 0, while the summary describes the whole. */
void file_writer_follow(struct file_writer *writer, const struct file_summary *earlier);
/* When the disk is full, the writer asks make_room to free some bytes, and tries again for as long as it says true. */
void file_writer_on_full_disk(struct file_writer *writer, bool (*make_room)(void *context, uint64_t bytes),
                              void *context);
/* Safe from several threads at once. Starts write-back as the file grows, so that a final fsync has little to do. */
MUST_CHECK int file_writer_append(struct file_writer *writer, int fd, const struct block *block, struct error *err);
/* Makes a file with no block valid. Does not sync. The index lives as long as the writer. */
MUST_CHECK int file_writer_finish(struct file_writer *writer, int fd, struct file_summary *summary, struct error *err);
