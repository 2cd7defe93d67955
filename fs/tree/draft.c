#include "fs/tree/draft.h"

#include "catalog/meta/names.h"
#include "codec/base/memory.h"
#include "fs/tree/staging.h"

#include <fcntl.h>
#include <inttypes.h>

struct draft {
    struct open_file file;
    struct tree *tree;
    pid_t opener;

    /* Guarded by the tree's drafts_lock, which is never held for long. */
    struct draft *next;
    const char *path; /* NULL once there is nothing to commit */
    struct stat stat;

    pthread_mutex_t lock; /* guards the rest */
    struct watch watch;
    struct staging staging;
    bool committed, unchecked;
    int failure; /* of every later write and close */
};

static void describe_draft(struct open_file *file, struct entry *out) {
    struct draft *draft = (struct draft *)file;
    pthread_mutex_lock(&draft->tree->drafts_lock);
    *out = (struct entry){ENTRY_TRANSIENT, .stat = draft->stat};
    pthread_mutex_unlock(&draft->tree->drafts_lock);
}

static void show_path(struct draft *draft, const char *path) {
    pthread_mutex_lock(&draft->tree->drafts_lock);
    draft->path = path;
    pthread_mutex_unlock(&draft->tree->drafts_lock);
}

static void show_attributes(struct draft *draft, const struct attributes *changes) {
    pthread_mutex_lock(&draft->tree->drafts_lock);
    stat_set_size(&draft->stat, draft->staging.size);
    if (changes->has_mode)
        draft->stat.st_mode = S_IFREG | changes->mode;
    if (changes->has_mtime || changes->has_size)
        stat_set_time(&draft->stat, changes->has_mtime ? changes->mtime : timespec_of(time_now()));
    pthread_mutex_unlock(&draft->tree->drafts_lock);
}

/* Takes the lock, and returns the earlier failure, if any. */
static int enter(struct draft *draft, struct caller *caller) {
    caller->also_cancelled = &draft->staging.caller.monitor;
    pthread_mutex_lock(&draft->lock);
    return draft->failure;
}

/* Releases the lock. The first failure is the end of the draft. */
static int leave(struct draft *draft, int code) {
    if (code && !draft->failure) {
        draft->failure = code;
        tree_report(draft->tree, &draft->watch.opener, draft->staging.path, &draft->staging.job.err);
        show_path(draft, NULL);
        staging_discard(&draft->staging);
    }
    pthread_mutex_unlock(&draft->lock);
    return code;
}

static int check_uncommitted(struct draft *draft) {
    return draft->committed ? fail(&draft->staging.job.err, EIO, "it was used after the close that loaded it") : 0;
}

/* gzip would write x.gz, which takes the place of x, and then remove x. */
static int check_not_own_source(struct draft *draft, const struct caller *writer) {
    struct staging *staging = &draft->staging;
    const char *name = path_last(staging->path), *shown = file_shown_name(&staging->arena, FORMAT_TEXT, name);
    const char *shown_path = path_join(&staging->arena, path_parent(&staging->arena, staging->path), shown);
    if (strcmp(shown, name) == 0 || !watch_also_holds(&draft->watch, writer, tree_inode_number(shown_path)))
        return 0;
    return fail(&staging->job.err, EPERM,
                "it would show as \"%s\", the file that it is made from; compress a copy elsewhere and cp that in",
                shown);
}

static int write_locked(struct draft *draft, struct caller *caller, uint64_t offset, struct slice bytes) {
    TRY(check_uncommitted(draft));
    if (draft->staging.size == 0)
        TRY(check_not_own_source(draft, caller));
    watch_wrote(&draft->watch, caller);
    TRY(staging_write(&draft->staging, offset, bytes));
    draft->unchecked = true;
    show_attributes(draft, &(struct attributes){.has_size = true});
    return 0;
}

static int write_draft(struct open_file *file, struct caller *caller, uint64_t offset, struct slice bytes,
                       bool append) {
    struct draft *draft = (struct draft *)file;
    int code = enter(draft, caller);
    return leave(draft, code ? code : write_locked(draft, caller, append ? draft->staging.size : offset, bytes));
}

static int read_draft(struct open_file *file, struct caller *caller, struct arena *arena, uint64_t offset, size_t size,
                      struct extent *out) {
    struct draft *draft = (struct draft *)file;
    char *bytes = arena_bytes(arena, size);
    *out = (struct extent){-1, .bytes = bytes};
    int code = enter(draft, caller);
    if (!code)
        code = check_uncommitted(draft);
    return leave(draft, code ? code : staging_read(&draft->staging, offset, size, bytes, &out->size));
}

/* touch opens a file for writing only to set its time, which needs no new version. */
static int change_draft(struct open_file *file, struct caller *caller, const struct attributes *changes) {
    struct draft *draft = (struct draft *)file;
    struct staging *staging = &draft->staging;
    int code = enter(draft, caller);
    if (!code && changes->has_size)
        code = draft->committed ? check_uncommitted(draft) : staging_resize(staging, changes->size);
    if (!code && (staging->changed || !changes->has_size))
        show_attributes(draft, changes);
    const char *path = staging->path;
    bool by_path = !changes->has_size && (draft->committed || !staging->changed);
    TRY(leave(draft, code));
    return by_path ? tree_set_attributes(draft->tree, caller, path, changes) : 0;
}

/* Releases the lock, failing if what has been written so far would be refused. That ends nothing, as more could put it
 * right; but this may be the only close whose error a shell sees. */
static int leave_checked(struct draft *draft) {
    int code = draft->unchecked && draft->path ? staging_check(&draft->staging) : 0;
    draft->unchecked = code != 0;
    if (code)
        tree_report(draft->tree, &draft->watch.opener, draft->path, &draft->staging.job.err);
    pthread_mutex_unlock(&draft->lock);
    return code;
}

static int sync_draft(struct open_file *file, struct caller *caller) {
    struct draft *draft = (struct draft *)file;
    int code = enter(draft, caller);
    return code ? leave(draft, code) : leave_checked(draft);
}

static bool has_work(const struct draft *draft) {
    return draft->path && draft->staging.changed;
}

static int commit(struct draft *draft) {
    TRY(staging_commit(&draft->staging, &draft->watch.opener, &draft->stat));
    draft->committed = true;
    show_path(draft, NULL);
    staging_discard(&draft->staging);
    return 0;
}

static int flush_locked(struct draft *draft, struct caller *caller) {
    enum watch_verdict verdict = watch_closed(&draft->watch, caller, has_work(draft));
    if (verdict == WATCH_DIED && draft->path) {
        if (draft->staging.changed)
            return fail(&draft->staging.job.err, ECANCELED, "nothing was loaded, as its writer failed or was killed");
        draft->failure = ECANCELED;
        show_path(draft, NULL);
    }
    return verdict == WATCH_FINISHED ? commit(draft) : 0;
}

static int flush_draft(struct open_file *file, struct caller *caller) {
    struct draft *draft = (struct draft *)file;
    int code = enter(draft, caller);
    if (!code)
        code = flush_locked(draft, caller);
    return code ? leave(draft, code) : leave_checked(draft);
}

static void finish_draft(struct open_file *file) {
    struct draft *draft = (struct draft *)file;
    if (!has_work(draft))
        return;
    late_commit_begin(draft->tree);
    pthread_mutex_lock(&draft->lock);
    leave(draft, commit(draft));
    late_commit_end(draft->tree);
}

static void destroy_draft(struct open_file *file) {
    struct draft *draft = (struct draft *)file;
    pthread_mutex_lock(&draft->tree->drafts_lock);
    struct draft **link = &draft->tree->drafts;
    while (*link && *link != draft)
        link = &(*link)->next;
    if (*link)
        *link = draft->next;
    pthread_mutex_unlock(&draft->tree->drafts_lock);
    staging_free(&draft->staging);
    watch_free(&draft->watch);
    free(draft);
}

/* EEXIST if it is exclusive and someone else is creating the file. */
static int enlist(struct draft *draft, bool exclusive) {
    struct tree *tree = draft->tree;
    int code = 0;
    pthread_mutex_lock(&tree->drafts_lock);
    for (const struct draft *other = tree->drafts; exclusive && other; other = other->next)
        if (other->path && strcmp(other->path, draft->staging.path) == 0)
            code = EEXIST;
    if (!code) {
        draft->path = draft->staging.path;
        draft->next = tree->drafts;
        tree->drafts = draft;
    }
    pthread_mutex_unlock(&tree->drafts_lock);
    return code;
}

static int start_draft(struct draft *draft, struct job *job, const struct place *place,
                       const struct open_request *request) {
    watch_start(&draft->watch, job->caller, request->mark, !draft->file.uncached);
    TRY(staging_start(&draft->staging, job, place, request->flags));
    draft->opener = draft->watch.opener.id;
    if (!draft->opener)
        return fail(&job->err, EACCES,
                    "its writer is outside the mount's pid namespace, where its death could not be told from its end; "
                    "write a scratch name such as _new, then rename that");
    mode_t mode = place->file ? place->file->mode : place->kind == PLACE_NOTHING ? request->mode : 0644;
    int64_t mtime = draft->staging.has_base ? place->file->mtime : time_now();
    draft->stat = tree_make_stat(job->tree, place->path, S_IFREG | mode, draft->staging.size, mtime);
    return enlist(draft, request->flags & O_EXCL);
}

int draft_open(struct job *job, const struct place *place, const struct open_request *request, struct open_file **out) {
    static const struct file_operations operations = {
        .describe = describe_draft,
        .read = read_draft,
        .write = write_draft,
        .set_attributes = change_draft,
        .sync = sync_draft,
        .flush = flush_draft,
        .finish = finish_draft,
        .destroy = destroy_draft,
    };
    TRY(loading_check(job, place));
    struct draft *draft = memory_zeroed(sizeof *draft);
    /* The page cache slows a copy down, but a shared mapping needs it. */
    draft->file = (struct open_file){&operations, 1, .uncached = (request->flags & O_ACCMODE) != O_RDWR};
    draft->tree = job->tree;
    pthread_mutex_init(&draft->lock, NULL);
    int code = start_draft(draft, job, place, request);
    if (code)
        destroy_draft(&draft->file);
    *out = code ? NULL : &draft->file;
    return code;
}

static bool retain_unless_released(struct open_file *file) {
    unsigned count = file->references;
    while (count && !atomic_compare_exchange_weak(&file->references, &count, count + 1))
        ;
    return count;
}

static void release(void *file) {
    file_release(file, false);
}

struct open_file *draft_find(struct job *job, const char *path) {
    pthread_mutex_lock(&job->tree->drafts_lock);
    struct draft *draft = job->tree->drafts;
    while (draft &&
           !(draft->path && strcmp(draft->path, path) == 0 &&
             process_descends_from(job->caller->thread, draft->opener) && retain_unless_released(&draft->file)))
        draft = draft->next;
    pthread_mutex_unlock(&job->tree->drafts_lock);
    if (draft)
        arena_defer(&job->arena, release, draft);
    return draft ? &draft->file : NULL;
}

void draft_unlink(struct open_file *file) {
    struct draft *draft = (struct draft *)file;
    pthread_mutex_lock(&draft->lock);
    show_path(draft, NULL);
    pthread_mutex_unlock(&draft->lock);
}

int draft_rename(struct open_file *file, struct caller *caller, const char *path) {
    struct draft *draft = (struct draft *)file;
    int code = enter(draft, caller);
    if (!code)
        code = draft->committed ? check_uncommitted(draft) : staging_rename(&draft->staging, path);
    if (!code)
        show_path(draft, draft->staging.path);
    return leave(draft, code);
}

void drafts_print_progress(struct tree *tree, struct buffer *out) {
    pthread_mutex_lock(&tree->drafts_lock);
    for (const struct draft *draft = tree->drafts; draft; draft = draft->next)
        if (draft->path)
            buffer_printf(out, "loading: %s, %" PRId64 " bytes so far\n", draft->path, (int64_t)draft->stat.st_size);
    pthread_mutex_unlock(&tree->drafts_lock);
}
