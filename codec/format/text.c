/* Text files, plain or compressed. A line belongs to the split that holds the byte after the LF before it. */
#include "codec/format/backend.h"
#include "codec/format/lines.h"

#define BYTE_ORDER_MARK SLICE("\xef\xbb\xbf")

enum { PAGE_BYTES = 4 * KIB };

struct text_reader {
    struct reading *reading;
    uint64_t position; /* of the next stored byte */
    bool exhausted;
    struct buffer *text;  /* as stored, once decompressed: the latest chunk, then the start of a line */
    uint64_t text_offset; /* of that buffer, in the file's text */
    size_t given;         /* how much of it the latest chunk covered */
    struct buffer *normalised;
};

static void *new_reader(struct arena *arena, struct reading *reading) {
    struct text_reader *reader = ARENA_NEW(arena, struct text_reader);
    *reader = (struct text_reader){.reading = reading, .text = buffer_in(arena), .normalised = buffer_in(arena)};
    return reader;
}

/* Moves *offset forward or back over the starts of `count` lines, stopping at either end of the file. */
static int pass_lines(struct source *source, uint64_t count, int direction, uint64_t *offset, struct error *err) {
    uint64_t size = source->file.size;
    while (count && *offset != (direction > 0 ? size : 0)) {
        *offset += (uint64_t)direction;
        if (*offset == 0 || *offset == size)
            break;
        uint64_t page = (*offset - 1) / PAGE_BYTES * PAGE_BYTES;
        struct slice bytes;
        TRY(source_view(source, page, MIN(PAGE_BYTES + 1, size - page), &bytes, err));
        count -= line_starts_between(bytes.data[*offset - 1 - page], bytes.data[*offset - page]);
    }
    return 0;
}

/* Finds the first line that starts after an LF and in [*offset, end), or gives `end`. */
static int find_line(struct source *source, uint64_t end, uint64_t *offset, struct error *err) {
    for (struct slice bytes; *offset < end; *offset += bytes.size) {
        TRY(source_view(source, *offset - 1, 1, &bytes, err));
        const char *line_feed = memchr(bytes.data, '\n', bytes.size);
        if (line_feed) {
            *offset += (uint64_t)(line_feed - bytes.data);
            break;
        }
    }
    return 0;
}

/* Cuts the header and footer off by their offsets, so that any split can. */
static int start_plain_lines(struct text_reader *reader, struct error *err) {
    struct reading *reading = reader->reading;
    struct source *source = &reading->source;
    uint64_t body = 0, footer = source->file.size;
    TRY(pass_lines(source, reading->options.skip_header, +1, &body, err));
    TRY(pass_lines(source, reading->options.skip_footer, -1, &footer, err));
    reading->options.skip_header = reading->options.skip_footer = 0;
    source->file.size = footer;
    reading->end = MIN(reading->end, footer);
    reader->position = MAX(reading->begin, body);
    return reading->begin > body ? find_line(source, reading->end, &reader->position, err) : 0;
}

static int start(void *state, struct error *err) {
    struct text_reader *reader = state;
    struct reading *reading = reader->reading;
    reader->position = reading->begin;
    if (reading->source.file.compression) {
        reading->source.wanted_end = reading->end;
        decompress_start(reading->decompressor, reading->source.file.compression);
    } else if (!reading->options.exact) {
        TRY(start_plain_lines(reader, err));
    }
    reader->exhausted = reader->position >= reading->end;
    reader->text_offset = reader->position;
    reader->text->size = reader->given = 0;
    return 0;
}

/* Past the split's end, lines are read on only to the first LF. */
static int fill_plain(struct text_reader *reader, struct error *err) {
    struct reading *reading = reader->reading;
    struct buffer *text = reader->text;
    uint64_t from = reader->position, end = reading->end;
    uint64_t wanted = from < end ? end - from : from - end;
    if (!reading->options.exact)
        wanted += KIB;
    size_t size = MIN(MIN(wanted, CHUNK_BYTES), reading->source.file.size - from);
    TRY(buffer_try_reserve(text, size, err));
    char *fresh = text->data + text->size;
    TRY(source_read(&reading->source, from, size, fresh, err));
    reader->position += size;
    reader->exhausted = reader->position == (reading->options.exact ? end : reading->source.file.size);
    if (!reading->options.exact && reader->position >= end) {
        size_t inside = from < end ? end - 1 - from : 0;
        const char *last = memchr(fresh + inside, '\n', size - inside);
        reader->exhausted |= last != NULL;
        size = last ? (size_t)(last + 1 - fresh) : size;
    }
    text->size += size;
    return 0;
}

/* Stops where a stream ends, as a later reader can start there. */
static int fill_compressed(struct text_reader *reader, struct error *err) {
    struct reading *reading = reader->reading;
    struct buffer *text = reader->text;
    if (decompress_between_streams(reading->decompressor))
        reading->restart = reader->position;
    for (size_t start = text->size, full = start + CHUNK_BYTES; text->size < full;) {
        struct slice input = {0};
        if (reader->position < reading->end)
            TRY(source_view(&reading->source, reader->position, 1, &input, err));
        input.size = MIN(input.size, reading->end - reader->position);
        size_t offered = input.size, before = text->size;
        if (decompress_step(reading->decompressor, &input, full - text->size, text, err))
            return source_locate(&reading->source, reader->position, err);
        reader->position += offered - input.size;
        reader->exhausted = offered == input.size && text->size == before;
        if (reader->exhausted)
            return decompress_finish(reading->decompressor, err)
                       ? source_locate(&reading->source, reader->position, err)
                       : 0;
        if (decompress_between_streams(reading->decompressor) && text->size > start)
            break;
    }
    return 0;
}

static int fill(struct text_reader *reader, struct error *err) {
    if (reader->exhausted)
        return 0;
    return reader->reading->source.file.compression ? fill_compressed(reader, err) : fill_plain(reader, err);
}

/* Reads until the buffer holds a whole line, and sets `given` to the end of the last. */
static int fill_lines(struct text_reader *reader, struct error *err) {
    struct buffer *text = reader->text;
    for (;;) {
        size_t searched = text->size;
        TRY(fill(reader, err));
        if (reader->exhausted) {
            reader->given = text->size;
            return 0;
        }
        const char *last = memrchr(text->data + searched, '\n', text->size - searched);
        if (!last) /* a CR at the very end may be half of a CRLF */
            last = memrchr(text->data + searched, '\r', text->size - searched - 1);
        if (last) {
            reader->given = (size_t)(last + 1 - text->data);
            return 0;
        }
        if (text->size > RECORD_MAX_BYTES) {
            fail(err, EFBIG, "a line is longer than the limit of %d bytes", RECORD_MAX_BYTES);
            return source_locate(&reader->reading->source, reader->text_offset, err);
        }
    }
}

static int next(void *state, struct chunk *chunk, struct error *err) {
    struct text_reader *reader = state;
    struct buffer *text = reader->text;
    buffer_consume(text, reader->given);
    reader->text_offset += reader->given;
    reader->given = 0;
    if (reader->reading->options.exact) {
        TRY(fill(reader, err));
        reader->given = text->size;
        *chunk = (struct chunk){.text = buffer_slice(text)};
        return 0;
    }

    TRY(fill_lines(reader, err));
    size_t mark = reader->text_offset == 0 && slice_starts_with(buffer_slice(text), BYTE_ORDER_MARK) ? 3 : 0;
    if (reader->exhausted && text->size > mark && text->data[text->size - 1] != '\n') {
        buffer_append_byte(text, '\n');
        reader->given++;
    }
    *chunk = (struct chunk){.text = {buffer_slice(text).data + mark, reader->given - mark}};
    if (memchr(chunk->text.data, '\r', chunk->text.size)) {
        reader->normalised->size = 0;
        lines_normalise(chunk->text, reader->normalised);
        chunk->text = buffer_slice(reader->normalised);
    }
    return 0;
}

static void offsets(const void *state, struct buffer *out) {
    const struct text_reader *reader = state;
    const char *text = reader->text->data;
    for (size_t i = 0; i < reader->given; i++) {
        uint64_t offset = reader->text_offset + i;
        if (i == 0 || line_starts_between(text[i - 1], text[i]))
            buffer_append(out, (struct slice){(const char *)&offset, sizeof offset});
    }
}

static int encode(struct block_encoder *encoder, const struct write_options *options, const struct chunk *chunk,
                  struct block *block, struct error *err) {
    block->stored = chunk->text;
    if (options->compression) {
        TRY(compress_whole(encoder->compressor, options->compression, chunk->text, encoder->stored, err));
        block->stored = buffer_slice(encoder->stored);
    }
    return 0;
}

const struct backend text_backend = {new_reader, start, next, offsets, encode};
