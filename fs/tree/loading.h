/* The steps that every way of putting a file in a table shares. */
#pragma once

#include "catalog/load/load.h"
#include "fs/tree/place.h"

/* What a file written to .overwrite is called. */
#define OVERWRITE_NAME "000000_0"

/* Fails, with the reason, unless a data file may be loaded under this name. */
int loading_check(struct job *job, const struct place *place);
/* For the job's transaction. `stat` gives the time and mode, and may be NULL. */
const struct load_request *loading_request(struct job *job, const struct folder *folder, const char *name,
                                           enum load_mode mode, const struct stat *stat);
/* Loads a whole file. In a pending folder it creates the table, and sets folder->table. */
int loading_from(struct job *job, struct folder *folder, const struct load_request *request, int fd,
                 struct load_result *result);
/* Refuses to let an input with no rows overwrite anything. */
int loading_check_rows(struct job *job, const struct load_result *result);
/* Commits. A pending folder that now has a table brings its directories and scratch files along. */
int loading_commit(struct job *job, const struct folder *folder);
/* Where a scratch file lies on disk after that. */
const char *loading_relocate(struct job *job, const struct folder *folder, const char *scratch);
/* Logs a committed load and clears the process's .error. If the file shows under another name, or under none, its
 * writer can still use this one to set its attributes. `stat` is NULL if no writer will. */
void loading_announce(struct job *job, const struct process *process, const struct place *place,
                      const struct load_result *result, const struct stat *stat);
