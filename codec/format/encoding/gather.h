/* Picks values of 1, 4, 8 or 16 bytes out of an array. Each function takes `count` items of the selection from `first`
 * on; with no selection, those rows themselves. */
#pragma once

#include "codec/value/vector.h"

#define EACH_UNROLLED(i, count) _Pragma("GCC unroll 4") for (size_t i = 0; i < (count); i++)

void gather_values(void *restrict out, const void *restrict from, size_t width, const row_index *rows, size_t first,
                   size_t count);
/* Takes the dictionary's entry for each row's code. */
void gather_entries(void *restrict out, const void *restrict entries, size_t width, const uint32_t *codes,
                    const row_index *rows, size_t first, size_t count);
