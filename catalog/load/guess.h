/* The narrowest type that holds every value of a column, and gives each back as it was meant. */
#pragma once

#include "catalog/load/target.h"
#include "codec/value/print.h"

/* A zeroed struct has seen nothing. */
struct guess {
    unsigned excluded; /* a bit for each kind of type that some value does not fit */
    int whole_digits, scale;
    uint64_t values, typed_values;
    uint64_t first_text_line; /* of the first value that fits only STRING; or 0 */
    char first_text[EXCERPT_BYTES];
    bool first_text_has_digits;
};

void guess_add(struct guess *guess, struct slice text, uint64_t line);
const struct type *guess_type(struct arena *arena, const struct guess *guess);
/* Whether the column is STRING although a reader might have expected numbers or dates. */
bool guess_may_surprise(const struct guess *guess);
