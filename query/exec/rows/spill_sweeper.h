/* Gives back the parts of spill files that will not be read again. The kernel then need not write them out, and can
 * reuse their pages. That may wait for the disk, so it is done on a thread of its own. */
#pragma once

#include "codec/base/buffer.h"

struct spill_range {
    int fd;
    uint64_t offset, size;
};

struct spill_sweeper;

/* Freeing the arena waits for the thread, so close the files after that. */
struct spill_sweeper *spill_sweeper_new(struct arena *arena);
/* Takes over an array of struct spill_range, in any order. Not for workers. */
void spill_sweeper_free_ranges(struct spill_sweeper *sweeper, struct buffer *ranges);
