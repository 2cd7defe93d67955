#include "fs/tree/job.h"

#include <time.h>
#include <unistd.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 512 };

int64_t catalog_time_of(struct timespec time) {
    return time_of(time) ? time_of(time) : 1;
}

struct timespec timespec_of(int64_t time) {
    int64_t fraction = (time % NANOSECONDS + NANOSECONDS) % NANOSECONDS;
    return (struct timespec){(time - fraction) / NANOSECONDS, fraction};
}

ino_t tree_inode_number(const char *path) {
    return path[0] ? (XXH3_64bits(path, strlen(path)) >> 1) | 2 : 1;
}

void stat_set_size(struct stat *stat, uint64_t size) {
    stat->st_size = (off_t)size;
    stat->st_blocks = (blkcnt_t)howmany(size, BLOCK_BYTES);
}

void stat_set_time(struct stat *stat, struct timespec time) {
    stat->st_atim = stat->st_mtim = stat->st_ctim = time;
}

struct stat tree_make_stat(const struct tree *tree, const char *path, mode_t mode, uint64_t size, int64_t mtime) {
    struct stat stat = {
        .st_ino = tree_inode_number(path),
        .st_mode = mode,
        .st_nlink = 1,
        .st_uid = tree->owner,
        .st_gid = tree->group,
        .st_blksize = TREE_IO_BYTES,
    };
    stat_set_size(&stat, size);
    stat_set_time(&stat, timespec_of(mtime));
    return stat;
}

static void log_notice(void *tree, const char *text) {
    warehouse_log(((struct tree *)tree)->warehouse, "%s", text);
}

void tree_listen(struct tree *tree, struct monitor *monitor) {
    monitor->notice = log_notice;
    monitor->listener = tree;
}

void late_commit_begin(struct tree *tree) {
    tree->late_commit_start = time_now();
    tree->late_commits++;
}

void late_commit_end(struct tree *tree) {
    tree->late_commits--;
}

/* The command after such a writer should see its file. The wait is bounded, as that commit may itself be queued. */
static void await_late_commits(struct tree *tree) {
    while (tree->late_commits && time_now() - tree->late_commit_start < 2 * NANOSECONDS)
        usleep(200);
}

int job_begin(struct job *job, struct tree *tree, struct caller *caller) {
    *job = (struct job){tree, caller};
    tree_listen(tree, &caller->monitor);
    if (caller->thread)
        await_late_commits(tree);
    return snapshot_open(&job->arena, tree->warehouse, &job->snapshot, &job->err);
}

int job_check_owner(const struct job *job) {
    return job->caller->uid == job->tree->owner ? 0 : EACCES;
}

int job_begin_change(struct job *job, const char *operation, const struct table_name *tables, size_t count) {
    struct txn_options options = {operation, &job->caller->monitor};
    struct process process;
    if (strncmp(operation, "rm", 2) == 0 && process_of(job->caller->thread, &process))
        options.remover = (uint32_t)process.id;
    TRY(txn_begin(&job->arena, job->tree->warehouse, options, &job->txn, &job->err));
    if (count)
        TRY(txn_lock(job->txn, tables, count, &job->err));
    job->snapshot = txn_snapshot(job->txn);
    return 0;
}

int job_quietly(struct job *job, int code) {
    if (code == ENOENT || code == EEXIST || code == ENOTEMPTY)
        job->err.code = 0;
    return code;
}

void tree_report(struct tree *tree, const struct process *process, const char *path, const struct error *failure) {
    struct error located = *failure;
    fail_within(&located, "%s", path);
    warehouse_log(tree->warehouse, "failed: %s", located.message);
    outcomes_record(&tree->outcomes, process, &located);
}

int job_end(struct job *job, const char *path, int code) {
    if (code && code == job->err.code && job_check_owner(job) == 0) {
        struct process process;
        process_of(job->caller->thread, &process);
        tree_report(job->tree, &process, path, &job->err);
    }
    arena_free(&job->arena);
    return code;
}

static bool should_stop(void *context) {
    struct job *job = context;
    return (job->tree->stopping && !job->caller->departed) || caller_gave_up(job->caller);
}

struct patience job_patience(struct job *job) {
    return (struct patience){should_stop, job};
}
