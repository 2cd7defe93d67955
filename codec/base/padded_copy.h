/* Copies short text with no branch on its size. */
#pragma once

#include "codec/base/text.h"

/* How many bytes at the copy's start may be overwritten, however short the text. */
enum { PADDED_COPY = 32 };

/* Returns the end of the copy. */
static inline char *text_put_padded(char *out, struct slice text) {
    if (!UNLIKELY(text.size > PADDED_COPY) && can_read_past(text.data, PADDED_COPY)) {
        typedef char half __attribute__((vector_size(PADDED_COPY / 2), aligned(1)));
        ((half *)out)[0] = ((const half *)text.data)[0];
        ((half *)out)[1] = ((const half *)text.data)[1];
    } else if (text.size) {
        memcpy(out, text.data, text.size);
    }
    return out + text.size;
}
