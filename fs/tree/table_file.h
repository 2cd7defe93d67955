/* A data file, opened for reading. It keeps its version, whatever is committed meanwhile. */
#pragma once

#include "fs/tree/place.h"

int table_file_entry(struct job *job, const struct place *place, struct entry *out);
/* The text is closed with the arena. */
int table_file_text(struct job *job, struct arena *arena, const struct place *place, struct file_text *out);
int table_file_open(struct job *job, const struct place *place, struct open_file **out);
