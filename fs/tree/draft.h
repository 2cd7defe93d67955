/* A data file or .overwrite, opened for writing. It is committed in the close that finishes it, unless a writer died or
 * anything failed. Until then others see the old version or nothing; the opener and its children also see a new name.
 */
#pragma once

#include "fs/tree/place.h"

int draft_open(struct job *job, const struct place *place, const struct open_request *request, struct open_file **out);
/* The caller's own draft of a path, which is held until the job ends; or NULL. */
struct open_file *draft_find(struct job *job, const char *path);
/* Nothing will be loaded. */
void draft_unlink(struct open_file *file);
int draft_rename(struct open_file *file, struct caller *caller, const char *path);
/* Appends a line for each load that is under way. */
void drafts_print_progress(struct tree *tree, struct buffer *out);
