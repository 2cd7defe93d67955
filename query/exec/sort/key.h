/* Sort keys: values as bytes that memcmp orders as ORDER BY does. No key is the beginning of another. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/value/vector.h"

void key_append(struct buffer *key, const struct type *type, const struct value *value, bool descending,
                bool nulls_first);
/* A number that is not negative, ascending. */
void key_append_count(struct buffer *key, uint64_t count);

/* Eight bytes of a key, as a number that orders as they do. Those past its end must be readable. */
static inline uint64_t key_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}
