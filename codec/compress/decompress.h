/* Decompresses, all at once or as the bytes come. The input may be several streams end to end. Damage is EBADMSG, with
 * a message to which the caller adds the file and the offset. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/compress/compression.h"

/* Serves every codec, and keeps their working memory. One thread per decompressor; it lives in the arena. */
struct decompressor;

struct decompressor *decompressor_new(struct arena *arena);
/* Appends all that `stored` holds. EFBIG if that is more than `limit` bytes. */
MUST_CHECK int decompress_whole(struct decompressor *decompressor, enum compression compression, struct slice stored,
                                size_t limit, struct buffer *out, struct error *err);

/* Start, then step through each piece of input until a step neither takes nor gives a byte, then finish. */
void decompress_start(struct decompressor *decompressor, enum compression compression);
/* Takes bytes off the front of *input and appends at most `room` to `out`. It stops at the end of each stream. */
MUST_CHECK int decompress_step(struct decompressor *decompressor, struct slice *input, size_t room, struct buffer *out,
                               struct error *err);
/* Whether all that was taken has been given, and a new decompressor could start at the next byte. */
bool decompress_between_streams(const struct decompressor *decompressor);
/* Fails if the input ended inside a stream. */
MUST_CHECK int decompress_finish(const struct decompressor *decompressor, struct error *err);
