/* Lists the elements in a stretch of a Snappy block, so that copying their bytes does not wait for parsing. */
#pragma once

#include "codec/base/common.h"

enum {
    LONGEST_STRETCH = 1024,
    STRETCH_STEP = 32,
    STRETCH_OVERREAD = 2,
    MOST_ELEMENTS = LONGEST_STRETCH / 2 + STRETCH_STEP,
    /* Added to the length of a copy that overlaps itself. */
    OVERLAPPING = 128,
    /* Added to the length of a long literal, or of a copy with a four-byte offset. Its source is where the byte after
     * its tag lies, and the rest of the list is not true. */
    UNLISTED = 256,
};

struct snappy_elements {
    size_t count;
    size_t end;                 /* where the next element starts */
    uint32_t longest, farthest; /* length and offset */
    uint32_t repeated_numbers;  /* copies from eight bytes back */
    uint32_t lengths[MOST_ELEMENTS];
    int32_t sources[MOST_ELEMENTS]; /* where a literal's bytes lie in the stretch, or minus a copy's offset */
};

/* Of the elements that start in the first `size` bytes, which is a multiple of STRETCH_STEP. */
void snappy_list_elements(const uint8_t *stretch, size_t size, struct snappy_elements *elements);
