/* Decodes Snappy's elements. In a column they are short and their kinds alternate unpredictably, so they are listed a
 * stretch at a time, and one loop copies both kinds with no branch between them. */
#include "codec/compress/snappy_decode.h"

#include "codec/base/varint.h"
#include "codec/base/vectorised.h"
#include "codec/base/word.h"
#include "codec/compress/snappy_elements.h"
#include "codec/compress/snappy_format.h"

enum { MARGIN = LONGEST_COPY + STRETCH_OVERREAD, NUMBER = sizeof(uint64_t) };

struct snappy_cursor {
    const uint8_t *in, *in_end;
    char *out;
    size_t written, size;
};

static ALWAYS_INLINE bool decode_any_copy(struct snappy_cursor *cursor, size_t offset, size_t length) {
    size_t room = cursor->size - cursor->written;
    if (length > room || !offset || offset > cursor->written)
        return false;
    char *to = cursor->out + cursor->written;
    const char *from = to - offset;
    if (room >= MARGIN && (offset == 1 || offset == NUMBER)) {
        uint64_t word = offset == 1 ? EVERY_BYTE(*from) : word_load(from);
        for (size_t i = 0; i < LONGEST_COPY; i += NUMBER)
            word_store(to + i, word);
    } else if (room >= MARGIN && offset > NUMBER) {
        for (size_t i = 0; i < length; i += NUMBER)
            word_store(to + i, word_load(from + i));
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
    cursor->written += length;
    return true;
}

static ALWAYS_INLINE bool decode_any_element(struct snappy_cursor *cursor) {
    size_t tag = *cursor->in++, kind = tag % 4, length = tag / 4 + 1, number = 0;
    size_t number_bytes = kind == COPY_4 ? 4 : kind != LITERAL ? kind : length - MIN(length, LONGEST_SHORT_LITERAL);
    if (number_bytes > (size_t)(cursor->in_end - cursor->in))
        return false;
    for (size_t i = 0; i < number_bytes; i++)
        number |= (size_t)*cursor->in++ << 8 * i;
    if (kind == COPY_1)
        return decode_any_copy(cursor, tag / 32 << 8 | number, 4 + tag / 4 % 8);
    if (kind != LITERAL)
        return decode_any_copy(cursor, number, length);
    length = number_bytes ? number + 1 : length;
    if (length > cursor->size - cursor->written || length > (size_t)(cursor->in_end - cursor->in))
        return false;
    memcpy(cursor->out + cursor->written, cursor->in, length);
    cursor->in += length;
    cursor->written += length;
    return true;
}

/* Processors are slow at a wide store that is not aligned, so it is no wider than the stretch needs. */
static ALWAYS_INLINE void copy_wide(char *to, const char *from, size_t length, size_t width) {
    typedef char bytes_16 __attribute__((vector_size(16), aligned(1)));
    typedef char bytes_32 __attribute__((vector_size(32), aligned(1)));
    if (width == NUMBER)
        word_store(to, word_load(from));
    else if (width == sizeof(bytes_16))
        *(bytes_16 *)to = *(const bytes_16 *)from;
    else
        *(bytes_32 *)to = *(const bytes_32 *)from;
    if (width > sizeof(bytes_32) && UNLIKELY(length > sizeof(bytes_32)))
        ((bytes_32 *)to)[1] = ((const bytes_32 *)from)[1];
}

static ALWAYS_INLINE const char *source_of(ptrdiff_t source, const char *to, const uint8_t *stretch) {
    return (const char *)choose_if_negative(source, (uintptr_t)to, (uintptr_t)stretch) + source;
}

/* Copies the elements from `i` on. With `checks`, it stops at one that is rare or damaged. Returns where it stopped. */
static ALWAYS_INLINE size_t copy_elements(struct snappy_cursor *cursor, const uint8_t *stretch,
                                          const struct snappy_elements *elements, size_t i, size_t width, bool checks) {
    char *start = cursor->out, *to = start + cursor->written;
#pragma GCC unroll 4
    for (size_t count = elements->count; i < count; i++) {
        ptrdiff_t source = elements->sources[i];
        size_t length = elements->lengths[i];
        if (checks && UNLIKELY(length > LONGEST_COPY || to - start + source < 0))
            break;
        copy_wide(to, source_of(source, to, stretch), length, width);
        to += length;
    }
    cursor->written = (size_t)(to - start);
    return i;
}

/* The same for sorted numbers, each of which is mostly a copy of the one before. Reading back bytes that were just
 * written in parts stalls the processor, so the last eight are kept in a register. */
static ALWAYS_INLINE size_t copy_numbers(struct snappy_cursor *cursor, const uint8_t *stretch,
                                         const struct snappy_elements *elements) {
    char *to = cursor->out + cursor->written;
    uint64_t last = word_load(to - NUMBER);
    for (size_t i = 0, count = elements->count; i < count; i++) {
        ptrdiff_t source = elements->sources[i];
        size_t length = elements->lengths[i], bits = 8 * length;
        uint64_t word = source == -NUMBER ? last : word_load(source_of(source, to, stretch));
        word_store(to, word);
        last = bits == 64 ? word : last >> bits | word << (64 - bits);
        to += length;
    }
    cursor->written = (size_t)(to - cursor->out);
    return elements->count;
}

static ALWAYS_INLINE size_t copy_usual(struct snappy_cursor *cursor, const uint8_t *stretch,
                                       const struct snappy_elements *elements, size_t first) {
    size_t longest = elements->longest;
    if (longest > LONGEST_COPY || elements->farthest > cursor->written)
        return copy_elements(cursor, stretch, elements, first, LONGEST_COPY, true);
    if (longest <= NUMBER && elements->repeated_numbers > elements->count * 7 / 16)
        return copy_numbers(cursor, stretch, elements);
    return longest <= NUMBER ? copy_elements(cursor, stretch, elements, first, NUMBER, false)
           : longest <= 16   ? copy_elements(cursor, stretch, elements, first, 16, false)
                             : copy_elements(cursor, stretch, elements, first, LONGEST_COPY, false);
}

/* Takes only one element if wide copies might pass the end. False for damage. */
static ALWAYS_INLINE bool decode_stretch(struct snappy_cursor *cursor, size_t size) {
    const uint8_t *stretch = cursor->in;
    struct snappy_elements elements;
    snappy_list_elements(stretch, size, &elements);
    if (elements.count * MIN(elements.longest, LONGEST_COPY) + MARGIN > cursor->size - cursor->written)
        return decode_any_element(cursor);
    for (size_t i = 0; (i = copy_usual(cursor, stretch, &elements, i)) < elements.count; i++) {
        if (elements.lengths[i] & UNLISTED) {
            cursor->in = stretch + elements.sources[i] - 1;
            return decode_any_element(cursor);
        }
        if (!decode_any_copy(cursor, (size_t)-elements.sources[i], elements.lengths[i] % OVERLAPPING))
            return false;
    }
    cursor->in = stretch + elements.end;
    return true;
}

/* A stretch is twice as long as the last turned out to be, so that little is listed in vain. */
VECTORISED static bool decode_elements(struct snappy_cursor *cursor) {
    for (size_t size = LONGEST_STRETCH; cursor->in < cursor->in_end;) {
        const uint8_t *start = cursor->in;
        size_t left = (size_t)(cursor->in_end - start);
        size = MIN(size, left - MIN(left, MARGIN)) / STRETCH_STEP * STRETCH_STEP;
        if (!(size && cursor->size - cursor->written > 4 * MARGIN ? decode_stretch(cursor, size)
                                                                  : decode_any_element(cursor)))
            return false;
        size = MIN(2 * (size_t)(cursor->in - start) + STRETCH_STEP, LONGEST_STRETCH);
    }
    return true;
}

int snappy_decode(struct slice stored, char *to, size_t *size) {
    const char *start = stored.data, *end = stored.data + stored.size;
    uint64_t plain_size;
    if (!varint_take(&start, end, &plain_size) || plain_size / LONGEST_COPY > stored.size)
        return EBADMSG;
    if (plain_size > *size)
        return ENOBUFS;
    struct snappy_cursor cursor = {
        .in = (const uint8_t *)start, .in_end = (const uint8_t *)end, .out = to, .size = plain_size};
    if (!decode_elements(&cursor))
        return EBADMSG;
    *size = cursor.written;
    return cursor.written == plain_size ? 0 : EBADMSG;
}
