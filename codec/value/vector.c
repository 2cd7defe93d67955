/* Makes and fills vectors, and copies chosen rows between them. */
#include "codec/value/vector.h"

#include "codec/base/text.h"

/* Runs the statement with T as an integer type of the vector's width. */
#define BY_WIDTH(vector, ...)                                                                                          \
    switch (layout_width((vector)->type->layout)) {                                                                    \
    case 1: {                                                                                                          \
        typedef uint8_t T;                                                                                             \
        __VA_ARGS__;                                                                                                   \
    } break;                                                                                                           \
    case 8: {                                                                                                          \
        typedef int64_t T;                                                                                             \
        __VA_ARGS__;                                                                                                   \
    } break;                                                                                                           \
    default: {                                                                                                         \
        typedef int128 T;                                                                                              \
        __VA_ARGS__;                                                                                                   \
    }                                                                                                                  \
    }

struct vector vector_new(struct arena *arena, const struct type *type) {
    enum { CACHE_LINE = 64 };
    size_t size = BATCH_ROWS * layout_width(type->layout);
    char *bytes = arena_bytes(arena, size + BATCH_ROWS + CACHE_LINE);
    bytes += -(uintptr_t)bytes % CACHE_LINE;
    return (struct vector){.type = type, .data = bytes, .nulls = (uint8_t *)bytes + size};
}

uint64_t vector_new_dictionary(void) {
    static _Atomic uint64_t dictionaries;
    return ++dictionaries;
}

/* Four rows at a time: their flags make a number, which finds a word that lists them. */
size_t select_flagged(const uint8_t *restrict flags, size_t rows, row_index *restrict selected) {
#define LIST_FROM(bits, row, rest) ((bits) >> (row)&1 ? (uint64_t)(rest) << 16 | (row) : (rest))
#define LIST(bits) LIST_FROM(bits, 0, LIST_FROM(bits, 1, LIST_FROM(bits, 2, LIST_FROM(bits, 3, 0))))
#define FOUR_LISTS(bits) LIST(bits), LIST((bits) + 1), LIST((bits) + 2), LIST((bits) + 3)
    static const uint64_t lists[] = {FOUR_LISTS(0), FOUR_LISTS(4), FOUR_LISTS(8), FOUR_LISTS(12)};
    static const uint64_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    size_t count = 0, row = 0;
#pragma GCC unroll 4
    for (uint64_t firsts = 0; row + 4 <= rows; row += 4, firsts += UINT64_C(0x0004000400040004)) {
        uint32_t bits = half_word_load((const char *)flags + row) * 0x10204080U >> 28;
        word_store((char *)(selected + count), lists[bits] + firsts);
        count += counts[bits];
    }
    for (; row < rows; row++) {
        selected[count] = (row_index)row;
        count += flags[row];
    }
    return count;
}

void vector_fill(struct vector *vector, struct value value, size_t rows) {
    BY_WIDTH(vector, T *out = vector->data, item; memcpy(&item, &value, sizeof item);
             for (size_t i = 0; i < rows; i++) out[i] = item)
    if (value.null)
        memset(vector->nulls, 1, rows);
    vector->has_nulls = value.null;
    vector->constant = true;
}

void vector_gather(struct vector *to, const struct vector *from, const row_index *rows, size_t count) {
    BY_WIDTH(to, T *out = to->data; const T *in = from->data;
             if (rows) for (size_t i = 0; i < count; i++) out[i] = in[rows[i]];
             else memmove(out, in, count * sizeof(T)))
    uint8_t any_null = 0, *nulls = to->nulls;
    if (from->has_nulls) {
        const uint8_t *from_nulls = from->nulls;
        for (size_t i = 0; i < count; i++)
            any_null |= nulls[i] = from_nulls[rows ? rows[i] : i];
    }
    to->has_nulls = any_null;
    to->constant = from->constant;
}

void vector_scatter(struct vector *to, const struct vector *from, const row_index *rows, size_t count) {
    BY_WIDTH(to, T *out = to->data; const T *in = from->data; for (size_t i = 0; i < count; i++) out[rows[i]] = in[i])
    if (from->has_nulls)
        vector_allow_nulls(to);
    if (to->has_nulls)
        for (size_t i = 0; i < count; i++)
            to->nulls[rows[i]] = vector_is_null(from, i);
    to->constant = false;
}
