/* Opening the tree, and looking at it. */
#include "codec/base/memory.h"
#include "fs/tree/annex.h"
#include "fs/tree/control.h"
#include "fs/tree/draft.h"
#include "fs/tree/fixed_file.h"
#include "fs/tree/janitor.h"
#include "fs/tree/scratch_file.h"
#include "fs/tree/table_file.h"

#include <fcntl.h>
#include <unistd.h>

static int open_parts(struct tree *tree, const struct tree_options *options, struct error *err) {
    TRY(warehouse_open(options->warehouse, true, &tree->warehouse, err));
    tree->program = arena_string(&tree->arena, slice_of(options->program));
    tree->scratch = arena_printf(&tree->arena, "%s/" WAREHOUSE_STATE "/scratch", warehouse_path(tree->warehouse));
    if (mkdir(tree->scratch, 0700) != 0 && errno != EEXIST)
        return fail_errno(err, "could not create \"%s\"", tree->scratch);
    return janitor_start(tree, &tree->janitor, err);
}

int tree_open(const struct tree_options *options, struct tree **out, struct error *err) {
    struct tree *tree = memory_zeroed(sizeof *tree);
    *tree = (struct tree){
        .owner = geteuid(),
        .group = getegid(),
        .shared = options->shared,
        .opened = time_now(),
        .outcomes = OUTCOMES_INITIALIZER,
        .renders = RENDER_CACHE_INITIALIZER,
        .summaries = SUMMARY_CACHE_INITIALIZER,
        .aliases = MEMOS_INITIALIZER,
        .reads = MEMOS_INITIALIZER,
        .annex_lock = PTHREAD_MUTEX_INITIALIZER,
        .drafts_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    int code = open_parts(tree, options, err);
    if (code)
        tree_close(tree);
    *out = code ? NULL : tree;
    return code;
}

void tree_stop(struct tree *tree) {
    tree->stopping = true;
}

void tree_close(struct tree *tree) {
    janitor_stop(tree->janitor);
    outcomes_trim(&tree->outcomes, true);
    render_cache_trim(&tree->renders, true);
    summary_cache_clear(&tree->summaries);
    warehouse_close(tree->warehouse);
    arena_free(&tree->arena);
    free(tree);
}

/* An alias lets its writer set attributes. Only rsync and its like need it to pass for a file; for anyone else who
 * looks, ESTALE has the name looked up again, and found missing. */
static int describe_unlisted(struct job *job, const char *path, bool exact, struct entry *out) {
    struct open_file *draft = draft_find(job, path);
    if (draft) {
        draft->operations->describe(draft, out);
        return 0;
    }
    struct memo alias;
    struct process process;
    if (!memos_get(&job->tree->aliases, job->caller, tree_inode_number(path), &alias))
        return ENOENT;
    if (exact && process_of(job->caller->thread, &process) && !process_is_copier(&process)) {
        memos_drop(&job->tree->aliases, alias.path);
        return ESTALE;
    }
    *out = (struct entry){ENTRY_TRANSIENT, .stat = alias.stat};
    return 0;
}

static int describe(struct job *job, const char *path, bool exact, struct entry *out) {
    struct place place;
    TRY(place_find(job, path, &place));
    switch (place.kind) {
    case PLACE_FOLDER:
        *out = (struct entry){ENTRY_DIRECTORY};
        annex_stat(job, &place.folder, &out->stat);
        return 0;
    case PLACE_DATA:
        return table_file_entry(job, &place, out);
    case PLACE_SCRATCH:
        scratch_entry(job, &place, out);
        return 0;
    case PLACE_CONTROL:
        *out = (struct entry){ENTRY_TRANSIENT};
        return control_stat(job, &place, exact, &out->stat);
    default:
        return describe_unlisted(job, path, exact, out);
    }
}

int tree_lookup(struct tree *tree, struct caller *caller, const char *path, struct entry *out) {
    struct job job;
    int code = job_begin(&job, tree, caller);
    return job_end(&job, path, code ? code : describe(&job, path, false, out));
}

int tree_stat(struct tree *tree, struct caller *caller, const char *path, struct entry *out) {
    struct job job;
    int code = job_begin(&job, tree, caller);
    return job_end(&job, path, code ? code : describe(&job, path, true, out));
}

static int list(struct job *job, struct arena *arena, const char *path, struct listing *out) {
    struct folder folder;
    TRY(folder_find(job, path, &folder));
    control_list(arena, &folder, out);
    TRY(folder_list(job, arena, &folder, out));
    return annex_list(job, arena, &folder, out);
}

int tree_list(struct arena *arena, struct tree *tree, struct caller *caller, const char *path, struct listing *out) {
    struct job job;
    int code = job_begin(&job, tree, caller);
    return job_end(&job, path, code ? code : list(&job, arena, path, out));
}

/* History is given up when the disk is short, so it counts as available, though not as free. */
int tree_space(struct tree *tree, struct statvfs *out) {
    if (statvfs(warehouse_path(tree->warehouse), out) != 0)
        return errno;
    out->f_bavail += warehouse_history_bytes(tree->warehouse) / out->f_frsize;
    return 0;
}

static int create(struct job *job, const struct place *place, const struct open_request *request,
                  struct open_file **out) {
    memos_drop(&job->tree->aliases, tree_inode_number(place->path));
    if (!(request->flags & O_CREAT) && !draft_find(job, place->path))
        return ENOENT;
    if (!place->control && scratch_is_wanted(job, place, request))
        return scratch_open(job, place, request, out);
    return draft_open(job, place, request, out);
}

/* An alias or an unfinished load has no bytes to give, but rsync opens a file in order to set its mode. */
static int open_unlisted(struct job *job, const char *path, struct open_file **out) {
    struct entry entry;
    TRY(describe_unlisted(job, path, false, &entry));
    *out = fixed_file_new(&entry.stat, -1, EBUSY);
    return 0;
}

static int open_place(struct job *job, const char *path, const struct open_request *request, struct open_file **out) {
    struct place place;
    bool writes = (request->flags & O_ACCMODE) != O_RDONLY || request->flags & O_TRUNC;
    TRY(place_find(job, path, &place));
    if (writes || (place.kind == PLACE_NOTHING && request->flags & O_CREAT))
        TRY(job_check_owner(job));
    if (place.kind != PLACE_NOTHING && (request->flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL))
        return EEXIST;
    switch (place.kind) {
    case PLACE_FOLDER:
        return EISDIR;
    case PLACE_CONTROL:
        return control_open(job, &place, request, out);
    case PLACE_SCRATCH:
        return scratch_open(job, &place, request, out);
    case PLACE_DATA:
        return writes ? draft_open(job, &place, request, out) : table_file_open(job, &place, out);
    default:
        return writes || request->flags & O_CREAT ? create(job, &place, request, out) : open_unlisted(job, path, out);
    }
}

int tree_open_file(struct tree *tree, struct caller *caller, const char *path, const struct open_request *request,
                   struct open_file **out) {
    struct job job;
    int code = job_begin(&job, tree, caller);
    return job_end(&job, path, code ? code : open_place(&job, path, request, out));
}
