/* Eight bytes of text at a time, in an integer whose lowest byte comes first. */
#pragma once

#include "codec/base/common.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "hivefs needs a little-endian processor");

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t word_load(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline void word_store(char *bytes, uint64_t word) {
    memcpy(bytes, &word, sizeof word);
}

/* These two set the top bit of each byte that qualifies, and no other bit. The limit is at most 0x80. */
static inline uint64_t word_below(uint64_t word, uint8_t limit) {
    return ~(((word & EVERY_BYTE(0x7F)) + EVERY_BYTE(0x80 - limit)) | word) & EVERY_BYTE(0x80);
}

static inline uint64_t word_equal(uint64_t word, char byte) {
    return word_below(word ^ EVERY_BYTE(byte), 1);
}

/* Which byte is the first that is not zero; 8 if none is. */
static inline size_t word_first(uint64_t word) {
    return word ? (size_t)__builtin_ctzll(word) / 8 : 8;
}
