/* Hashing and equality of single keys, for the inner loops of IN, joins and grouping. */
#pragma once

#include "codec/base/text.h"
#include "codec/value/real.h"
#include "codec/value/vector.h"

#include <math.h>
#include <xxhash.h>

static ALWAYS_INLINE uint64_t hash_word(uint64_t seed, uint64_t word) {
    uint128 product = (uint128)(word ^ seed ^ 0x243f6a8885a308d3U) * 0x9e3779b97f4a7c15U;
    uint64_t folded = ((uint64_t)product ^ (uint64_t)(product >> 64)) * 0xd6e8feb86659fd93U;
    return folded ^ (folded >> 32);
}

static ALWAYS_INLINE uint64_t hash_text(uint64_t seed, struct slice text) {
    if (text.size > SHORT_TEXT)
        return hash_word(seed, XXH3_64bits(text.data, text.size));
    struct short_text words = short_text_load(text.data, text.size);
    uint128 high = (uint128)(words.high ^ 0x13198a2e03707344U) * (0xa4093822299f31d1U + 2 * text.size);
    return hash_word(seed + ((uint64_t)high ^ (uint64_t)(high >> 64)), words.low);
}

/* Whether every row has the same text, as in one run of a dictionary, or in a partition's file. It may miss long ones.
 */
bool is_one_text(const struct vector *key, size_t rows);
/* One hash for each row of the key columns. A NULL hashes as the zero that it holds. */
void hash_keys(const struct vector *keys, size_t key_count, size_t rows, uint64_t *hashes);
