/* Finds the name that a misspelt one was meant to be: set `wanted`, offer every candidate, then read `best`. */
#pragma once

#include "codec/base/arena.h"

struct nearest_name {
    struct slice wanted;
    const char *best; /* borrowed; NULL unless some candidate is within a slip or two, whatever its case */
    size_t distance;
};

void nearest_name_offer(struct nearest_name *nearest, const char *candidate);
/* The end of a message: `; did you mean "x"?`, or nothing. */
const char *nearest_name_hint(struct arena *arena, const struct nearest_name *nearest);
