/* Borrowed bytes, with no terminator. */
#pragma once

#include "codec/base/common.h"

#include <strings.h>

struct slice {
    const char *data;
    size_t size;
};

#define SLICE(literal) ((struct slice){"" literal, sizeof(literal) - 1})
/* The two arguments of printf's "%.*s". */
#define SLICE_ARGS(s) (int)(s).size, (s).data ? (s).data : ""

static inline struct slice slice_of(const char *text) {
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_between(const char *begin, const char *end) {
    return (struct slice){begin, (size_t)(end - begin)};
}

static inline struct slice slice_skip(struct slice s, size_t count) {
    return (struct slice){s.data + count, s.size - count};
}

static inline bool slice_equal(struct slice a, struct slice b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Compares with a word, ignoring ASCII case. */
static inline bool slice_is_word(struct slice s, const char *word) {
    return s.size == strlen(word) && (s.size == 0 || strncasecmp(s.data, word, s.size) == 0);
}

static inline int slice_compare(struct slice a, struct slice b) {
    size_t shared = MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_starts_with(struct slice s, struct slice prefix) {
    return s.size >= prefix.size && slice_equal((struct slice){s.data, prefix.size}, prefix);
}

static inline bool slice_ends_with(struct slice s, struct slice suffix) {
    return s.size >= suffix.size && slice_equal(slice_skip(s, s.size - suffix.size), suffix);
}

/* Drops spaces and control characters from both ends, as Java's String.trim does. */
static inline struct slice slice_trim(struct slice s) {
    while (s.size && (unsigned char)s.data[s.size - 1] <= ' ')
        s.size--;
    while (s.size && (unsigned char)s.data[0] <= ' ')
        s = slice_skip(s, 1);
    return s;
}

/* Takes the text before the next separator off the front of rest. False once the last piece has been taken. */
static inline bool slice_next_piece(struct slice *rest, char separator, struct slice *piece) {
    if (!rest->data)
        return false;
    const char *end = memchr(rest->data, separator, rest->size);
    *piece = end ? slice_between(rest->data, end) : *rest;
    *rest = end ? slice_skip(*rest, piece->size + 1) : (struct slice){0};
    return true;
}
