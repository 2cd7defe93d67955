/* Searching text and writing it in hexadecimal, several bytes at a time. */
#include "codec/base/text.h"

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
    if (starts < LANES && !can_read_past(text.data, LANES + MIN(wanted.size, SHORT_WANTED))) {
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
        const char *at = text.data + MIN(done, MAX(starts, LANES) - LANES);
        __m128i both = _mm_and_si128(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), first),
                                     _mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + wanted.size - 1)), last));
        for (unsigned mask = _mm_movemask_epi8(both) & ((1u << MIN(starts, LANES)) - 1); mask; mask &= mask - 1)
            if (bytes_equal(at + __builtin_ctz(mask), wanted.data, wanted.size))
                return at + __builtin_ctz(mask);
    }
#endif
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

/* Spreads the eight halves of four bytes over a word, and lifts those past 9 to letters. */
static ALWAYS_INLINE uint64_t hex_word(uint64_t bytes, bool upper) {
    bytes = (bytes | bytes << 16) & UINT64_C(0x0000FFFF0000FFFF);
    bytes = (bytes | bytes << 8) & UINT64_C(0x00FF00FF00FF00FF);
    uint64_t halves = (bytes >> 4 | bytes << 8) & EVERY_BYTE(0x0F);
    return halves + EVERY_BYTE('0') + ((halves + EVERY_BYTE(6)) >> 4 & EVERY_BYTE(1)) * ((upper ? 'A' : 'a') - '9' - 1);
}

char *text_put_hex(char *out, struct slice bytes, bool upper) {
    size_t done = 0;
    for (; done + 4 <= bytes.size; done += 4)
        word_store(out + 2 * done, hex_word(half_word_load(bytes.data + done), upper));
    for (; done < bytes.size; done++)
        memcpy(out + 2 * done, &(uint64_t){hex_word((uint8_t)bytes.data[done], upper)}, 2);
    return out + 2 * bytes.size;
}
