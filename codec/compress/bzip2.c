#include "codec/compress/engine.h"

#include <bzlib.h>

static int fail_memory(struct error *err) {
    return fail(err, ENOMEM, "out of memory for bzip2");
}

static int encode(void *encoder, enum compression compression, struct slice plain, struct buffer *out,
                  struct error *err) {
    (void)encoder, (void)compression;
    unsigned size = (unsigned)(plain.size + plain.size / 100 + 600);
    int block_size = (int)MIN(plain.size / 100000 + 1, 9); /* its memory follows this */
    if (BZ2_bzBuffToBuffCompress(buffer_reserve(out, size), &size, (char *)plain.data, (unsigned)plain.size, block_size,
                                 0, 0) != BZ_OK)
        return fail_memory(err);
    out->size += size;
    return 0;
}

static void end_stream(void *decoder) {
    bz_stream *stream = decoder;
    if (stream->state)
        BZ2_bzDecompressEnd(stream);
}

static void *new_decoder(struct arena *arena) {
    bz_stream *stream = ARENA_NEW(arena, bz_stream);
    arena_defer(arena, end_stream, stream);
    return stream;
}

static int begin_stream(void *decoder, enum compression compression, struct error *err) {
    (void)compression;
    end_stream(decoder);
    return BZ2_bzDecompressInit(decoder, 0, 0) == BZ_OK ? 0 : fail_memory(err);
}

static int decode(void *decoder, struct slice *input, size_t room, struct buffer *out, bool *ended, struct error *err) {
    bz_stream *stream = decoder;
    stream->next_in = (char *)input->data;
    stream->avail_in = (unsigned)input->size;
    stream->next_out = out->data + out->size;
    stream->avail_out = (unsigned)room;
    int status = BZ2_bzDecompress(stream);
    if (status == BZ_MEM_ERROR)
        return fail_memory(err);
    if (status != BZ_OK && status != BZ_STREAM_END)
        return fail_corrupt(err, COMPRESSION_BZIP2, status == BZ_DATA_ERROR_MAGIC ? "bad header" : "bad block");
    *input = slice_skip(*input, input->size - stream->avail_in);
    out->size += room - stream->avail_out;
    *ended = status == BZ_STREAM_END;
    return 0;
}

const struct engine bzip2_engine = {NULL, new_decoder, encode, begin_stream, decode};
