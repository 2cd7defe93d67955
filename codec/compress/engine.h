/* What compress.c and decompress.c ask of each library. Private to this folder. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/compress/compression.h"

struct engine {
    /* Working memory, which lives in the arena. Either may be NULL. */
    void *(*new_encoder)(struct arena *arena);
    void *(*new_decoder)(struct arena *arena);
    int (*encode)(void *encoder, enum compression compression, struct slice plain, struct buffer *out,
                  struct error *err);
    int (*begin_stream)(void *decoder, enum compression compression, struct error *err);
    /* As decompress_step, with the room already reserved. Sets *ended once the stream's last byte is taken and given.
     */
    int (*decode)(void *decoder, struct slice *input, size_t room, struct buffer *out, bool *ended, struct error *err);
};

extern const struct engine deflate_engine, bzip2_engine, zstd_engine, framed_engine;

const struct engine *compression_engine(enum compression compression);
/* "gzip" */
const char *compression_name(enum compression compression);
int fail_corrupt(struct error *err, enum compression compression, const char *reason);
