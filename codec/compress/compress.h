/* Compresses whole buffers. Streams that are joined end to end read back as one, so this also serves a long file. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/compress/compression.h"

/* Serves every codec, and keeps their working memory. One thread per compressor; it lives in the arena. */
struct compressor;

struct compressor *compressor_new(struct arena *arena);
/* Appends one complete stream. `plain` is under 1 GiB. */
MUST_CHECK int compress_whole(struct compressor *compressor, enum compression compression, struct slice plain,
                              struct buffer *out, struct error *err);
