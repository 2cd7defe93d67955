/* Threads that work on pieces while more input arrives. Results come back in the order of the pieces. One thread gives
 * and collects. */
#pragma once

#include "catalog/load/piece.h"

/* Its threads end when the arena is freed. */
struct crew;

/* NULL if there is but one core, or no thread can be had. */
struct crew *crew_start(struct arena *arena, const struct recipe *recipe);
/* Whether a result must be collected before another piece can be given. */
bool crew_is_busy(const struct crew *crew);
/* Takes over the buffer's first `size` bytes, and leaves it the rest. */
void crew_give(struct crew *crew, struct buffer *text, size_t size);
/* Waits for the oldest piece. NULL if there is none. The result lasts until the next piece is given. */
const struct piece_result *crew_collect(struct crew *crew);
