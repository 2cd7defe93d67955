/* The control files, which are there by name. */
#pragma once

#include "fs/tree/place.h"

struct control;

/* NULL for any other name. */
const struct control *control_named(const char *name, const struct folder *folder);
bool control_belongs(const struct control *control, const struct folder *folder);
/* Fails, saying where it does belong, so that a misplaced ".overwrite" does not become a scratch file. */
int control_refuse(struct job *job, const struct control *control);
bool control_is_overwrite(const struct control *control);
/* Whether writing to it is a load. */
bool control_takes_rows(const struct control *control);
/* Appends the few that a directory lists. */
void control_list(struct arena *arena, const struct folder *folder, struct listing *out);

/* Leaves the size 0 unless `exact`. */
int control_stat(struct job *job, const struct place *place, bool exact, struct stat *out);
int control_open(struct job *job, const struct place *place, const struct open_request *request,
                 struct open_file **out);
