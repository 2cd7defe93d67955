/* Integers as Java writes them. */
#pragma once

#include "codec/base/common.h"

static inline uint64_t big_endian_get(const char *bytes, size_t width) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | (uint8_t)bytes[i];
    return value;
}

/* Returns the end of what it wrote. */
static inline char *big_endian_put(char *bytes, size_t width, uint64_t value) {
    for (size_t i = width; i-- > 0; value >>= 8)
        bytes[i] = (char)value;
    return bytes + width;
}
