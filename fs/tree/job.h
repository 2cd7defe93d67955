/* The tree's state, and one operation on it. */
#pragma once

#include "catalog/txn/txn.h"
#include "fs/tree/file.h"
#include "fs/tree/memos.h"
#include "fs/tree/outcomes.h"
#include "fs/view/file_text.h"
#include "fs/view/renders.h"

struct tree {
    struct arena arena;
    struct warehouse *warehouse;
    const char *program;
    const char *scratch; /* the directory of annexes and temporary files */
    uid_t owner;
    gid_t group;
    bool shared;
    int64_t opened;
    atomic_bool stopping;

    struct outcomes outcomes;
    struct render_cache renders;
    struct summary_cache summaries;
    struct memos aliases; /* names that a load changed, as x.gz to x, which their writer may still use */
    struct memos reads;   /* of SequenceFiles, which make a later write by the same process an edit */

    pthread_mutex_t annex_lock; /* held while annexes are made or moved */
    pthread_mutex_t drafts_lock;
    struct draft *drafts;
    atomic_uint late_commits; /* running after their writer's close has returned */
    _Atomic int64_t late_commit_start;

    struct janitor *janitor;
};

/* A function that takes a job returns a bare errno for an everyday failure such as ENOENT, and fills job->err where the
 * user needs to be told more. */
struct job {
    struct tree *tree;
    struct caller *caller;
    struct arena arena;
    struct snapshot *snapshot;
    struct txn *txn; /* NULL until job_begin_change */
    struct error err;
};

/* The job must be ended even if this fails. */
int job_begin(struct job *job, struct tree *tree, struct caller *caller);
/* EACCES unless the caller owns the mount. */
int job_check_owner(const struct job *job);
/* Starts the job's transaction, after waiting for the tables, and moves job->snapshot to it. */
int job_begin_change(struct job *job, const char *operation, const struct table_name *tables, size_t count);
/* Turns the catalog's ENOENT, EEXIST and ENOTEMPTY into everyday failures. */
int job_quietly(struct job *job, int code);
/* Reports a failure that has a message, frees the job and returns the code. */
int job_end(struct job *job, const char *path, int code);

/* Logs a failure and makes it the process's .error. */
void tree_report(struct tree *tree, const struct process *process, const char *path, const struct error *failure);
/* Sends a monitor's notices to the log. */
void tree_listen(struct tree *tree, struct monitor *monitor);
/* Go around a commit that is made after its writer's close has returned. Meanwhile callers' jobs wait to begin. */
void late_commit_begin(struct tree *tree);
void late_commit_end(struct tree *tree);
/* Runs out when the caller gives up or the tree stops. */
struct patience job_patience(struct job *job);

/* Never 0, which the catalog takes for "now". */
int64_t catalog_time_of(struct timespec time);
struct timespec timespec_of(int64_t time);
struct stat tree_make_stat(const struct tree *tree, const char *path, mode_t mode, uint64_t size, int64_t mtime);
void stat_set_size(struct stat *stat, uint64_t size);
void stat_set_time(struct stat *stat, struct timespec time);
