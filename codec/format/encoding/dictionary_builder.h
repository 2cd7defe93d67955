/* Numbers the distinct values of a column in the order in which they first occur. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/value/vector.h"

/* Values are the same if their bits or their text are, so 0.0 and -0.0 differ. */
struct dictionary_builder {
    struct buffer *entries; /* an array in the layout */
    size_t count;
    size_t text_bytes;    /* of all the entries */
    struct arena *copies; /* for the entries' text; if this is NULL, it is borrowed */

    enum layout layout;
    struct buffer *slots; /* a hash table of entries' numbers, plus one */
    unsigned slot_bits;
    struct buffer *digests;        /* of text: two words for each entry, which are all of a short one */
    struct known_addresses *known; /* NULL until texts come from a dictionary */
    struct arena *arena;
};

struct dictionary_builder *dictionary_builder_new(struct arena *arena);
/* Empties it, for values of LAYOUT_INT, REAL, WIDE or TEXT. */
void dictionary_builder_start(struct dictionary_builder *builder, enum layout layout);
/* Gives each value its entry's number. Add a thousand or so at a time, to see early that a dictionary does not pay. */
void dictionary_builder_add(struct dictionary_builder *builder, const void *values, size_t count, uint32_t *codes);
/* The same for a vector of text, which is not read again if it comes from a dictionary. */
void dictionary_builder_add_texts(struct dictionary_builder *builder, const struct vector *texts, size_t rows,
                                  uint32_t *codes);
