/* What a directory of the tree has beyond the catalog: scratch entries, and a mode and time of its own. These lie apart
 * from Hive's layout, where other engines would read "x.tmp" as data:
 *
 *     DB.db/                  a database's annex
 *     DB.db/NAME/key=value/   a pending table's and its branch's, which exist only here
 *     ID/key=value/           a table's and its branch's; the id survives renames
 *
 * An annex is made when first needed. It holds the entries in ".entries", and the mode and time on ".attributes". */
#pragma once

#include "fs/tree/place.h"

const char *annex_path(struct job *job, const struct folder *folder);
/* The directory of a folder's scratch entries. */
const char *annex_entries(struct job *job, const struct folder *folder);
bool annex_exists(const struct folder *folder);
/* Makes the annex and its directory of entries, if they are missing. */
int annex_create(struct job *job, const struct folder *folder);
/* With whatever it holds. */
void annex_remove(const struct folder *folder);
/* Follows a rename, or a pending table's becoming a table. */
void annex_move(struct job *job, const struct folder *from, const struct folder *to);

/* Appends the scratch entries and pending directories. */
int annex_list(struct job *job, struct arena *arena, const struct folder *folder, struct listing *out);
void annex_stat(struct job *job, const struct folder *folder, struct stat *out);
int annex_set_attributes(struct job *job, const struct folder *folder, const struct attributes *changes);

/* Appends a line for each scratch entry that is not inside another. */
int annex_name_leftovers(struct job *job, struct buffer *out);
/* Removes the annexes of dropped tables and databases, and gives a pending table's to a table that took its name. */
int annex_sweep(struct job *job);

/* Appends the entries of a directory on disk, sorted. A missing one has none. */
int directory_list(struct arena *arena, const char *directory, struct listing *out, struct error *err);
