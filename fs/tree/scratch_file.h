/* A scratch file: an ordinary one, kept in its directory's annex. */
#pragma once

#include "fs/tree/place.h"

void scratch_entry(const struct job *job, const struct place *place, struct entry *out);
/* Whether this open, of a name that is not there, makes a scratch file. */
bool scratch_is_wanted(struct job *job, const struct place *place, const struct open_request *request);
int scratch_open(struct job *job, const struct place *place, const struct open_request *request,
                 struct open_file **out);
int scratch_set_attributes(const struct place *place, const struct attributes *changes);
/* Opens one for loading; the descriptor closes with the arena. Until the job ends, and for good if the file is removed
 * by then, writes to it fail rather than miss the load. */
int scratch_freeze(struct job *job, struct arena *arena, const char *path, int *fd, struct stat *stat);
