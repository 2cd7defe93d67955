#include "codec/format/reader.h"

#include "codec/format/backend.h"
#include "codec/format/lines.h"

enum { SPLIT_MAX_SKIPPED_LINES = 1000 }; /* every split passes over them */

struct file_reader {
    struct arena *arena;
    struct reading reading;
    const struct backend *backend;
    void *states[FILE_FORMAT_COUNT], *state;
    /* Where the format does not skip a header and footer itself, records are counted off. */
    uint64_t to_skip, to_give;
    size_t skipped_in_chunk;
    struct buffer *ends;
};

bool file_is_splittable(const struct stored_file *file, const struct read_options *options) {
    uint64_t skipped = MAX(options->skip_header, options->skip_footer);
    if (file->format == FORMAT_TEXT)
        return stored_file_is_plain(file) && skipped <= SPLIT_MAX_SKIPPED_LINES;
    return skipped == 0;
}

struct file_reader *file_reader_new(struct arena *arena) {
    struct file_reader *reader = ARENA_NEW(arena, struct file_reader);
    reader->arena = arena_child(arena);
    reader->reading.source.window = buffer_in(arena);
    reader->reading.decompressor = decompressor_new(arena);
    reader->ends = buffer_in(arena);
    return reader;
}

uint64_t file_reader_restart(const struct file_reader *reader) {
    return reader->reading.restart;
}

/* Finds the footer by reading the file once more. */
static int count_body(struct file_reader *reader, struct error *err) {
    const struct read_options *options = &reader->reading.options;
    uint64_t records = 0;
    struct chunk chunk;
    do {
        TRY(reader->backend->next(reader->state, &chunk, err));
        records += chunk_count_records(&chunk);
    } while (chunk.text.size);
    records -= MIN(records, options->skip_header);
    reader->to_give = records - MIN(records, options->skip_footer);
    return reader->backend->start(reader->state, err);
}

int file_reader_start(struct file_reader *reader, const struct stored_file *file, const struct read_options *options,
                      uint64_t begin, uint64_t end, struct error *err) {
    struct reading *reading = &reader->reading;
    source_start(&reading->source, file);
    reading->options = *options;
    reading->begin = begin;
    reading->end = MIN(end, file->size);
    reading->losses = (struct text_losses){0};
    reader->backend = file_format_backend(file->format);
    if (!reader->states[file->format])
        reader->states[file->format] = reader->backend->new_reader(reader->arena, reading);
    reader->state = reader->states[file->format];
    TRY(reader->backend->start(reader->state, err));
    reader->to_skip = reading->options.skip_header;
    reader->to_give = UINT64_MAX;
    return reading->options.skip_footer ? count_body(reader, err) : 0;
}

static void trim_chunk(struct file_reader *reader, struct chunk *chunk) {
    size_t records = chunk_count_records(chunk), skipped = MIN(records, reader->to_skip);
    size_t kept = MIN(records - skipped, reader->to_give), start = 0;
    reader->skipped_in_chunk = skipped;
    reader->to_skip -= skipped;
    reader->to_give -= kept;
    if (kept == records)
        return;
    for (size_t i = 0; i < skipped; i++)
        chunk_take_record(chunk, i, &start);
    uint32_t *ends = (uint32_t *)buffer_reserve(reader->ends, kept * sizeof *ends);
    size_t end = start;
    for (size_t i = 0; i < kept; i++) {
        chunk_take_record(chunk, skipped + i, &end);
        ends[i] = (uint32_t)(end - 1 - start);
    }
    *chunk = (struct chunk){{chunk->text.data + start, end - start}, chunk->ends ? ends : NULL, kept};
}

int file_reader_next(struct file_reader *reader, struct chunk *chunk, struct error *err) {
    do {
        reader->reading.restart = NO_RESTART;
        reader->skipped_in_chunk = 0;
        TRY(reader->backend->next(reader->state, chunk, err));
        if (chunk->text.size == 0 || (reader->to_skip == 0 && !reader->reading.options.skip_footer))
            break;
        trim_chunk(reader, chunk);
    } while (chunk->text.size == 0);
    return 0;
}

uint64_t file_reader_position(const struct file_reader *reader) {
    const struct reading *reading = &reader->reading;
    return MIN(MAX(reading->source.window_offset, reading->begin), reading->end);
}

struct text_losses file_reader_losses(const struct file_reader *reader) {
    return reader->reading.losses;
}

void file_reader_offsets(const struct file_reader *reader, struct buffer *offsets) {
    offsets->size = 0;
    reader->backend->offsets(reader->state, offsets);
    buffer_consume(offsets, reader->skipped_in_chunk * sizeof(uint64_t));
}
