/* A scratch directory, renamed to a table or partition. */
#pragma once

#include "fs/tree/place.h"

/* Loads everything in the directory in place of all that the target holds, in one commit, and removes it. The job has
 * locked the target, which need not exist. */
int swap_in(struct job *job, const char *directory, struct folder *target, bool exists);
