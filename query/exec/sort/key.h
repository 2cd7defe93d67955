/* Sort keys: values as bytes that memcmp orders as ORDER BY does. No key is the beginning of another. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/value/vector.h"

void key_append(struct buffer *key, const struct type *type, const struct value *value, bool descending,
                bool nulls_first);

/* These make a batch's keys a column at a time. Each key has room of its own, and ends[i] moves on as it grows. */

/* Points each of `starts` at room in the buffer for a key of that row's values and its place. */
void keys_make_room(struct buffer *keys, const struct batch *values, char **starts);
void keys_append(char **ends, const struct vector *column, size_t rows, bool descending, bool nulls_first);

/* How many rows of its latest morsel a thread has met. */
struct row_counter {
    uint64_t morsel, rows;
};

/* Appends what tells equal rows apart: the morsel, and the row's number in it. */
void keys_append_places(char **ends, size_t rows, uint64_t morsel, struct row_counter *counter);

/* The text that a key starts with, borrowed from it where possible. Eight bytes past the key must be readable. */
struct value key_first_text(struct arena *arena, struct slice key, bool descending);

/* Eight bytes of a key, as a number that orders as they do. Those past its end must be readable. */
static inline uint64_t key_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}
