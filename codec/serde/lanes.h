/* Reads the commonest numbers and times eight at a time, where the processor has AVX-512. It is a first pass, and gives
 * the same values as plain.h for the fields that it takes. */
#pragma once

#include "codec/value/vector.h"

struct lanes_job {
    const struct type *type;    /* the column's */
    const struct slice *fields; /* padded as for plain.h; a NULL one is zero, and gives zero */
    size_t count;
    struct vector *out; /* of that type, or STRING for the fields' own text where that is how they print */
    row_index *left;    /* gets the positions that are still to be read, in order */
    size_t left_count;
};

/* False, having done nothing, for a type or a processor that it cannot serve. */
bool lanes_read(struct lanes_job *job);
