#include "codec/format/source.h"

#include "codec/base/io.h"

#include <inttypes.h>

void source_start(struct source *source, const struct stored_file *file) {
    source->file = *file;
    source->wanted_end = source->window_offset = source->window->size = 0;
}

int source_locate(const struct source *source, uint64_t offset, struct error *err) {
    return fail_within(err, "could not read \"%s\" at byte %" PRIu64, source->file.name, offset);
}

static int fail_cut_short(const struct source *source, uint64_t offset, uint64_t end, struct error *err) {
    return SOURCE_CORRUPT(source, offset, err, "the file is cut short, ending at byte %" PRIu64, end);
}

int source_read(struct source *source, uint64_t offset, size_t size, char *into, struct error *err) {
    size_t got;
    TRY(io_read_at(source->file.fd, into, size, offset, &got, source->file.name, err));
    return got == size ? 0 : fail_cut_short(source, offset, offset + got, err);
}

int source_move(struct source *source, uint64_t offset, size_t size, struct error *err) {
    if (offset > source->file.size || size > source->file.size - offset)
        return fail_cut_short(source, offset, source->file.size, err);
    struct buffer *window = source->window;
    bool overlaps = offset >= source->window_offset && offset < source->window_offset + window->size;
    buffer_consume(window, overlaps ? offset - source->window_offset : window->size);
    source->window_offset = offset;

    size_t ahead = source->wanted_end > offset ? MIN(source->wanted_end - offset, CHUNK_BYTES) : 0;
    size_t missing = MIN(MAX(size, ahead) + 4 * KIB, source->file.size - offset) - window->size;
    TRY(buffer_try_reserve(window, missing, err));
    TRY(source_read(source, offset + window->size, missing, window->data + window->size, err));
    window->size += missing;
    return 0;
}
