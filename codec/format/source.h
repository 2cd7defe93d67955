/* A window on a file's stored bytes. Private to this folder. */
#pragma once

#include "codec/format/format.h"

enum { CHUNK_BYTES = 256 * KIB }; /* fits the second-level cache, beside what is made of it */

struct source {
    struct stored_file file;
    uint64_t wanted_end; /* reading ahead past this would be wasted */
    uint64_t window_offset;
    struct buffer *window;
};

void source_start(struct source *source, const struct stored_file *file);
/* Reads past the window. It is an error if the file lacks the bytes. */
MUST_CHECK int source_read(struct source *source, uint64_t offset, size_t size, char *into, struct error *err);
MUST_CHECK int source_move(struct source *source, uint64_t offset, size_t size, struct error *err);

/* Gives at least `size` bytes, which last until the next call, or fails if the file lacks them. */
static inline int source_view(struct source *source, uint64_t offset, size_t size, struct slice *bytes,
                              struct error *err) {
    if (UNLIKELY(offset < source->window_offset || offset + size > source->window_offset + source->window->size))
        TRY(source_move(source, offset, size, err));
    *bytes = slice_skip(buffer_slice(source->window), offset - source->window_offset);
    return 0;
}

/* Adds the file's name and the offset to the message in err. */
int source_locate(const struct source *source, uint64_t offset, struct error *err);
#define SOURCE_CORRUPT(source, offset, err, ...) (fail(err, EBADMSG, __VA_ARGS__), source_locate(source, offset, err))
