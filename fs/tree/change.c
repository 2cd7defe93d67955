/* mkdir, rmdir, unlink and attributes. */
#include "fs/tree/annex.h"
#include "fs/tree/control.h"
#include "fs/tree/draft.h"
#include "fs/tree/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

static int add_folder(struct job *job, const struct folder *folder) {
    if (folder->kind == FOLDER_PENDING)
        return annex_create(job, folder);
    TRY(job_begin_change(job, "mkdir", NULL, 0));
    if (folder->kind == FOLDER_DATABASE)
        TRY(txn_create_database(job->txn, &(struct database){folder->database}, &job->err));
    else
        TRY(txn_add_partition(job->txn, folder->table, folder->branch, NULL, false, &job->err));
    return txn_commit(job->txn, &job->err);
}

static int make_directory(struct job *job, const struct place *place, mode_t mode) {
    if (place->kind != PLACE_NOTHING)
        return EEXIST;
    if (place->control)
        return control_refuse(job, place->control);
    if (folder_takes_as_scratch(&place->parent, place->name, true)) {
        TRY(annex_create(job, &place->parent));
        return mkdir(place->scratch, mode) == 0 && chmod(place->scratch, mode) == 0 ? 0 : errno;
    }
    struct folder folder;
    TRY(folder_named(job, &place->parent, place->name, &folder));
    TRY(job_quietly(job, add_folder(job, &folder)));
    return annex_set_attributes(job, &folder, &(struct attributes){.has_mode = true, .mode = mode});
}

int tree_mkdir(struct tree *tree, struct caller *caller, const char *path, mode_t mode) {
    struct job job;
    struct place place;
    int code = place_begin_job(&job, tree, caller, path, &place);
    return job_end(&job, path, code ? code : make_directory(&job, &place, mode));
}

static int drop_folder(struct job *job, const struct folder *folder) {
    if (folder->kind == FOLDER_PENDING)
        return 0;
    if (folder->kind == FOLDER_DATABASE)
        txn_drop_database(job->txn, folder->database, DROP_IF_EMPTY);
    else if (folder->depth)
        txn_drop_partition(job->txn, folder->table, folder->branch, DROP_IF_EMPTY);
    else
        txn_drop_table(job->txn, folder->table, DROP_IF_EMPTY);
    return job_quietly(job, txn_commit(job->txn, &job->err));
}

static int remove_directory(struct job *job, struct place *place) {
    if (place->kind == PLACE_FOLDER && place->folder.kind == FOLDER_SCRATCH)
        return rmdir(place->scratch) == 0 ? 0 : errno;
    TRY(place_lock(job, "rmdir", place));
    if (place->kind != PLACE_FOLDER)
        return place->kind == PLACE_NOTHING ? ENOENT : ENOTDIR;
    if (folder_is_root(&place->folder))
        return EBUSY;
    struct listing scratch = {0};
    TRY(annex_list(job, &job->arena, &place->folder, &scratch));
    if (scratch.count || (place->folder.table && place->folder.table->handler))
        return ENOTEMPTY;
    TRY(drop_folder(job, &place->folder));
    annex_remove(&place->folder);
    warehouse_log(job->tree->warehouse, "removed %s/", place->path);
    return 0;
}

int tree_rmdir(struct tree *tree, struct caller *caller, const char *path) {
    struct job job;
    struct place place;
    int code = place_begin_job(&job, tree, caller, path, &place);
    return job_end(&job, path, code ? code : remove_directory(&job, &place));
}

static int remove_data(struct job *job, struct place *place) {
    TRY(place_lock(job, "rm", place));
    if (place->kind != PLACE_DATA)
        return ENOENT;
    TRY(txn_remove_file(job->txn, place->parent.table, place->parent.partition, place->file, &job->err));
    TRY(txn_commit(job->txn, &job->err));
    warehouse_log(job->tree->warehouse, "removed %s", place->path);
    return 0;
}

static int remove_file(struct job *job, struct place *place) {
    if (place->kind == PLACE_FOLDER)
        return EISDIR;
    if (place->kind == PLACE_CONTROL)
        return control_refuse(job, place->control);
    if (place->kind == PLACE_SCRATCH)
        return unlink(place->scratch) == 0 ? 0 : errno;
    struct open_file *draft = draft_find(job, place->path);
    if (draft)
        draft_unlink(draft);
    memos_drop(&job->tree->aliases, tree_inode_number(place->path));
    return place->kind == PLACE_DATA ? remove_data(job, place) : draft ? 0 : ENOENT;
}

int tree_unlink(struct tree *tree, struct caller *caller, const char *path) {
    struct job job;
    struct place place;
    int code = place_begin_job(&job, tree, caller, path, &place);
    return job_end(&job, path, code ? code : remove_file(&job, &place));
}

static int truncate_data(struct job *job, const struct place *place, const struct attributes *changes) {
    struct open_file *file;
    TRY(draft_open(job, place, &(struct open_request){O_WRONLY}, &file));
    int code = file->operations->set_attributes(file, job->caller, changes);
    if (!code)
        code = file->operations->flush(file, job->caller);
    file_release(file, true);
    return code;
}

static int change_data(struct job *job, const struct place *place, const struct attributes *changes) {
    if (changes->has_size)
        return truncate_data(job, place, changes);
    struct data_file *file = arena_copy(&job->arena, place->file, sizeof *file);
    if (changes->has_mode)
        file->mode = changes->mode;
    if (changes->has_mtime)
        file->mtime = catalog_time_of(changes->mtime);
    if (file->mode == place->file->mode && file->mtime == place->file->mtime)
        return 0;
    TRY(job_begin_change(job, "chmod", NULL, 0));
    txn_set_file_attributes(job->txn, place->parent.table, place->parent.partition, file);
    return txn_commit(job->txn, &job->err);
}

static int change_unlisted(struct job *job, const struct place *place, const struct attributes *changes) {
    struct open_file *draft = draft_find(job, place->path);
    if (draft)
        return draft->operations->set_attributes(draft, job->caller, changes);
    struct memo alias;
    struct place shown;
    if (changes->has_size || !memos_get(&job->tree->aliases, job->caller, tree_inode_number(place->path), &alias))
        return ENOENT;
    TRY(place_find(job, path_join(&job->arena, place->parent.path, alias.name), &shown));
    return shown.kind == PLACE_DATA ? change_data(job, &shown, changes) : 0;
}

static int change(struct job *job, const struct place *place, const struct attributes *changes) {
    switch (place->kind) {
    case PLACE_FOLDER:
        return annex_set_attributes(job, &place->folder, changes);
    case PLACE_DATA:
        return change_data(job, place, changes);
    case PLACE_SCRATCH:
        return scratch_set_attributes(place, changes);
    case PLACE_CONTROL:
        return changes->has_size ? EACCES : 0;
    default:
        return change_unlisted(job, place, changes);
    }
}

int tree_set_attributes(struct tree *tree, struct caller *caller, const char *path, const struct attributes *changes) {
    struct job job;
    struct place place;
    int code = place_begin_job(&job, tree, caller, path, &place);
    return job_end(&job, path, code ? code : change(&job, &place, changes));
}
