/* Plans a commit's steps in the directory tree, and refuses beforehand what would make one of them fail. */
#pragma once

#include "catalog/txn/commit.h"

struct step *tree_step(struct commit *commit, struct step step);
/* Sees that a directory of the table will exist. With no table, it is a database's. */
MUST_CHECK int tree_make_directory(struct commit *commit, const struct table *table, const char *path,
                                   struct error *err);
/* The one step for a file of the place, whose `old` and `new` the caller sets. */
MUST_CHECK int tree_file_step(struct commit *commit, const struct place *place, const char *path, struct step **out,
                              struct error *err);
/* The step that is planned for a file, or NULL. What is on disk under such a path is about to be out of date. */
struct step *tree_planned(struct commit *commit, const char *path);
/* Done last, unless the directory is made again meanwhile. */
void tree_remove_directory(struct commit *commit, const char *path, enum step_kind how);
MUST_CHECK int tree_rename_directory(struct commit *commit, const struct table *from, const struct table *to,
                                     struct error *err);
MUST_CHECK int tree_finish(struct commit *commit, struct error *err);
