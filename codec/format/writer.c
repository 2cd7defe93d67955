#include "codec/format/writer.h"

#include "codec/base/io.h"
#include "codec/format/backend.h"
#include "codec/format/seek_index.h"

#include <fcntl.h>
#include <pthread.h>

enum {
    WRITE_BACK_UNIT = 64 * KIB,
    LEAST_WRITE_BACK = 256 * KIB,
    MOST_WRITE_BACK = 4 * MIB,
    BLOCK_MAX_TEXT_BYTES = RECORD_MAX_BYTES + 4 * MIB
};

struct file_writer {
    const char *name;
    struct write_options options;
    uint64_t tail_offset; /* of the descriptor's first byte */
    bool (*make_room)(void *context, uint64_t bytes);
    void *context;
    pthread_mutex_t lock; /* guards the rest */
    struct file_summary summary;
    struct buffer *index;
    uint64_t written_back;
};

struct block_encoder *block_encoder_new(struct arena *arena) {
    struct block_encoder *encoder = ARENA_NEW(arena, struct block_encoder);
    *encoder = (struct block_encoder){compressor_new(arena), buffer_in(arena), {buffer_in(arena), buffer_in(arena)}};
    return encoder;
}

int block_encode(struct block_encoder *encoder, const struct write_options *options, const struct chunk *chunk,
                 struct block *block, struct error *err) {
    *block = (struct block){.text_size = chunk->text.size};
    if (chunk->text.size == 0)
        return 0;
    if (chunk->text.size > BLOCK_MAX_TEXT_BYTES)
        return fail(err, EFBIG, "a row is longer than the limit of %d bytes", RECORD_MAX_BYTES);
    block->rows = chunk_count_records(chunk);
    encoder->stored->size = encoder->scratch[0]->size = encoder->scratch[1]->size = 0;
    return file_format_backend(options->format)->encode(encoder, options, chunk, block, err);
}

struct file_writer *file_writer_new(struct arena *arena, const char *name, const struct write_options *options) {
    struct file_writer *writer = ARENA_NEW(arena, struct file_writer);
    *writer = (struct file_writer){.name = arena_string(arena, slice_of(name)),
                                   .options = *options,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .index = buffer_in(arena)};
    return writer;
}

void file_writer_follow(struct file_writer *writer, const struct file_summary *earlier) {
    writer->summary = *earlier;
    writer->tail_offset = earlier->stored_size;
    buffer_append(writer->index, earlier->index);
}

void file_writer_on_full_disk(struct file_writer *writer, bool (*make_room)(void *context, uint64_t bytes),
                              void *context) {
    writer->make_room = make_room;
    writer->context = context;
}

static int write_at(const struct file_writer *writer, int fd, struct slice bytes, uint64_t offset, struct error *err) {
    int code;
    do
        code = io_write_at(fd, bytes, offset, writer->name, err);
    while (code == ENOSPC && writer->make_room && writer->make_room(writer->context, bytes.size));
    return code;
}

/* Writes the bytes with which an empty file starts, and frees them. */
static int write_start(struct file_writer *writer, int fd, struct buffer *start, struct error *err) {
    int code = write_at(writer, fd, buffer_slice(start), 0, err);
    writer->summary.stored_size = start->size;
    buffer_free(start);
    return code;
}

static int write_header(struct file_writer *writer, int fd, struct error *err) {
    const struct backend *backend = file_format_backend(writer->options.format);
    if (writer->summary.stored_size || !backend->encode_header)
        return 0;
    struct buffer header = {0};
    backend->encode_header(&writer->options, &header);
    return write_start(writer, fd, &header, err);
}

int file_writer_append(struct file_writer *writer, int fd, const struct block *block, struct error *err) {
    if (block->stored.size == 0)
        return 0;
    struct file_summary *summary = &writer->summary;
    pthread_mutex_lock(&writer->lock);
    int code = write_header(writer, fd, err);
    uint64_t offset = summary->stored_size - writer->tail_offset, unwritten = writer->written_back;
    if (writer->options.format != FORMAT_TEXT || writer->options.compression)
        seek_index_add(writer->index, (struct seek_point){summary->text_size, summary->stored_size});
    summary->stored_size += block->stored.size;
    summary->text_size += block->text_size;
    summary->rows += block->rows;
    /* The steps grow with the file, so that hundreds of small ones also reach the disk while they are written. */
    bool write_back = offset >= unwritten + MIN(MAX(unwritten / 4, LEAST_WRITE_BACK), MOST_WRITE_BACK);
    uint64_t settled = write_back ? offset / WRITE_BACK_UNIT * WRITE_BACK_UNIT : unwritten;
    writer->written_back = settled;
    pthread_mutex_unlock(&writer->lock);

    TRY(code);
    TRY(write_at(writer, fd, block->stored, offset, err));
    if (write_back) /* only a hint: a failure shows at the fsync */
        sync_file_range(fd, (off_t)unwritten, (off_t)(settled - unwritten), SYNC_FILE_RANGE_WRITE);
    return 0;
}

/* gzip and its kin refuse a file of no bytes. */
static int write_empty_stream(struct file_writer *writer, int fd, struct error *err) {
    struct arena arena = {0};
    struct buffer *stream = buffer_in(&arena);
    int code = compress_whole(compressor_new(&arena), writer->options.compression, SLICE(""), stream, err);
    if (code == 0)
        code = write_start(writer, fd, stream, err);
    arena_free(&arena);
    return code;
}

int file_writer_finish(struct file_writer *writer, int fd, struct file_summary *summary, struct error *err) {
    TRY(write_header(writer, fd, err));
    if (writer->summary.stored_size == 0 && writer->options.compression)
        TRY(write_empty_stream(writer, fd, err));
    *summary = writer->summary;
    summary->index = buffer_slice(writer->index);
    return 0;
}
