/* One loop for each width of value. */
#include "codec/format/encoding/gather.h"

/* Runs the statement with T as an integer type of that width, which is 1, 4, 8 or 16. */
#define BY_WIDTH(width, ...)                                                                                           \
    do {                                                                                                               \
        if ((width) == 8) {                                                                                            \
            typedef uint64_t T __attribute__((aligned(1)));                                                            \
            __VA_ARGS__;                                                                                               \
        } else if ((width) == 16) {                                                                                    \
            typedef char T __attribute__((vector_size(16), aligned(1)));                                               \
            __VA_ARGS__;                                                                                               \
        } else if ((width) == 4) {                                                                                     \
            typedef uint32_t T __attribute__((aligned(1)));                                                            \
            __VA_ARGS__;                                                                                               \
        } else {                                                                                                       \
            typedef uint8_t T;                                                                                         \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    } while (0)

void gather_values(void *restrict out, const void *restrict from, size_t width, const row_index *rows, size_t first,
                   size_t count) {
    if (!rows)
        memcpy(out, (const char *)from + first * width, count * width);
    else
        BY_WIDTH(width, EACH_UNROLLED(i, count)((T *)out)[i] = ((const T *)from)[rows[first + i]]);
}

void gather_entries(void *restrict out, const void *restrict entries, size_t width, const uint32_t *codes,
                    const row_index *rows, size_t first, size_t count) {
    if (rows)
        BY_WIDTH(width, EACH_UNROLLED(i, count)((T *)out)[i] = ((const T *)entries)[codes[rows[first + i]]]);
    else
        BY_WIDTH(width, EACH_UNROLLED(i, count)((T *)out)[i] = ((const T *)entries)[codes[first + i]]);
}
