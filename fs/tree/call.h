/* The tree's state, and one call on it. Private to fs/tree. */
#pragma once

#include "fs/data/file_workers.h"
#include "fs/path/place.h"
#include "fs/tree/file.h"
#include "fs/tree/notes.h"
#include "fs/tree/outcomes.h"
#include "fs/view/renders.h"

struct tree {
    struct arena arena;
    struct volume volume;
    const char *program;
    int64_t opened;
    atomic_bool stopping;

    struct file_workers workers;
    struct outcomes outcomes;
    struct notes notes;
    _Atomic pid_t plain_copier; /* the latest thread that was found to be cp or the like, and so no mirror */
    struct result_directory results;
    struct render_cache renders;

    pthread_mutex_t sizes_lock;
    struct map sizes; /* see shown_file.h */

    pthread_mutex_t writers_lock; /* never held for long */
    struct open_writer *writers;
    struct lineage last_job; /* of the latest writer, as cp of many files would read the same one for each */
    int64_t last_job_expires;

    atomic_uint late_commits; /* running after their writer's close has returned */
    _Atomic int64_t late_commit_start;

    struct maintenance *maintenance;
};

/* A function that takes a call fails as one that takes an operation does. */
struct tree_call {
    struct operation op;
    struct tree *tree;
    struct caller *caller;
};

/* With no snapshot. */
struct tree_call call_of(struct tree *tree, struct caller *caller);
/* Takes a snapshot and finds a path in it. The call must be ended even if this fails. */
int call_begin(struct tree_call *call, struct tree *tree, struct caller *caller, const char *path,
               struct tree_place *place);
/* The same for a change to a directory, which only the owner may make, and which waits only briefly for locks. */
int call_begin_change(struct tree_call *call, struct tree *tree, struct caller *caller, const char *path,
                      struct tree_place *place);
/* EACCES unless the caller owns the mount. */
int call_check_owner(const struct tree_call *call);
/* The same, and EROFS if the warehouse is read-only. */
int call_check_may_change(const struct tree_call *call);
/* EACCES unless the caller owns the mount, or is a guest on a shared one. */
int call_check_user(const struct tree_call *call);
/* Whom a query of the caller's runs as. */
struct worker_user call_worker_user(const struct tree_call *call, struct arena *arena);
/* Cancels when the caller gives up or the tree stops. */
struct cancel_check call_cancel_check(struct tree_call *call);
/* Has a file worker carry out one request. */
int call_worker(struct tree_call *call, struct file_call *work);
/* Reports a failure that has a message, frees the call and returns the code. */
int call_end(struct tree_call *call, const char *path, int code);

/* Logs a failure and makes it the job's .error. */
void tree_report(struct tree *tree, const struct lineage *job, const char *path, const struct error *failure);
/* Logs a committed load and clears the job's .error, unless the job is NULL. */
void tree_report_load(struct tree *tree, const struct lineage *job, const char *path, uint64_t rows);
/* Go around a commit that is made after its writer's close has returned. Meanwhile new calls wait to begin. */
void late_commit_begin(struct tree *tree);
void late_commit_end(struct tree *tree);
/* Starts a thread that takes no signals, as one that stops the daemon must reach the thread that waits for it. */
int tree_start_thread(pthread_t *thread, void *(*run)(void *), void *context, struct error *err);
