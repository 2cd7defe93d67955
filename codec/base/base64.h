/* Base64, as in RFC 4648. */
#pragma once

#include "codec/base/slice.h"

static inline size_t base64_encoded_size(size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

/* Writes base64_encoded_size bytes, padding included, and returns their end. */
char *base64_encode(char *out, struct slice bytes);
/* Writes at most text.size bytes and returns their end; `out` may be text.data. Takes either alphabet, with or without
 * padding, and passes over any other byte, as Hive's unbase64 does. */
char *base64_decode(char *out, struct slice text);
/* Whether the text is base64 in the standard alphabet, and nothing else. */
bool base64_is_valid(struct slice text);
