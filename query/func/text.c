#include "query/func/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Past this size, trying every start could take too long, and memmem's preparation pays for itself. */
enum { SHORT_WANTED = 32, LANES = 16 };

const char *text_find(struct slice text, struct slice wanted) {
    if (wanted.size <= 1)
        return wanted.size ? memchr(text.data, wanted.data[0], text.size) : text.data;
    if (text.size < wanted.size)
        return NULL;
    size_t starts = text.size - wanted.size + 1;
    if (starts < LANES) {
        for (const char *at = text.data; at < text.data + starts; at++)
            if (at[0] == wanted.data[0] && bytes_equal(at, wanted.data, wanted.size))
                return at;
        return NULL;
    }
#ifdef __SSE2__
    __m128i first = _mm_set1_epi8(wanted.data[0]), last = _mm_set1_epi8(wanted.data[wanted.size - 1]);
    for (size_t done = 0; wanted.size <= SHORT_WANTED; done += LANES) {
        if (done >= starts)
            return NULL;
        const char *at = text.data + MIN(done, starts - LANES);
        __m128i both = _mm_and_si128(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), first),
                                     _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + wanted.size - 1)), last));
        for (unsigned mask = _mm_movemask_epi8(both); mask; mask &= mask - 1)
            if (bytes_equal(at + __builtin_ctz(mask), wanted.data, wanted.size))
                return at + __builtin_ctz(mask);
    }
#endif
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

char *text_put_hex(char *out, struct slice bytes, bool upper) {
    const char *digits = upper ? "0123456789ABCDEF" : "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        *out++ = digits[byte >> 4];
        *out++ = digits[byte & 15];
    }
    return out;
}
