/* The bytes that one writer gives a data file, up to their commit. One thread at a time.
 *
 * Bytes that arrive in order stream through the loader, which validates them as they come; after an existing file's
 * end they are an append. A writer that seeks gets a spool instead: a plain copy, which is loaded whole at the end. */
#pragma once

#include "fs/tree/loading.h"

struct staging {
    struct tree *tree;
    struct caller caller; /* the opener, with a monitor that outlasts its request */
    struct arena arena;
    const char *path;
    enum load_mode mode; /* of what streams */
    uint64_t size;
    bool changed;

    bool has_base; /* it starts with an existing version's text */
    struct file_text base;
    uint64_t base_identity;
    struct map *overwritten; /* for .overwrite, the names that were there at the start; else NULL */

    struct job job; /* of the stream or the commit; its error is the staging's */
    struct place place;
    struct load *load;
    int spool; /* or -1 */
    bool always_spooled;
};

/* Each fails with a message in staging->job.err, except this one, which uses the job's. Free it even then. */
int staging_start(struct staging *staging, struct job *job, const struct place *place, int flags);
int staging_write(struct staging *staging, uint64_t offset, struct slice bytes);
int staging_resize(struct staging *staging, uint64_t size);
int staging_read(struct staging *staging, uint64_t offset, size_t size, char *into, size_t *got);
/* Fails if what has been written is known to be bad. */
int staging_check(struct staging *staging);
int staging_rename(struct staging *staging, const char *path);
/* Loads it with this time and mode, durably. */
int staging_commit(struct staging *staging, const struct process *writer, const struct stat *stat);
/* Gives up the load and its disk space, but keeps the error. */
void staging_discard(struct staging *staging);
void staging_free(struct staging *staging);
