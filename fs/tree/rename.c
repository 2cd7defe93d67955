/* What a rename means depends on what lies at each end. */
#include "codec/format/reader.h"
#include "fs/tree/annex.h"
#include "fs/tree/control.h"
#include "fs/tree/draft.h"
#include "fs/tree/loading.h"
#include "fs/tree/scratch_file.h"
#include "fs/tree/swap.h"
#include "fs/tree/table_file.h"
#include "fs/view/unnamed.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct move {
    struct place from, to;
    bool may_replace;
    struct process process;
};

static bool is_scratch(const struct place *place) {
    return place->kind == PLACE_SCRATCH || (place->kind == PLACE_FOLDER && place->folder.kind == FOLDER_SCRATCH);
}

static bool goes_to_scratch(const struct move *move) {
    const struct place *to = &move->to;
    return is_scratch(to) || (to->kind == PLACE_NOTHING &&
                              folder_takes_as_scratch(&to->parent, to->name, move->from.kind == PLACE_FOLDER));
}

static int check_target(struct job *job, const struct move *move) {
    const struct place *to = &move->to;
    if (to->control &&
        !(to->kind == PLACE_CONTROL && control_takes_rows(to->control) && move->from.kind != PLACE_FOLDER))
        return control_refuse(job, to->control);
    if (to->kind == PLACE_NOTHING)
        return 0;
    if (!move->may_replace)
        return EEXIST;
    if ((to->kind == PLACE_FOLDER) != (move->from.kind == PLACE_FOLDER))
        return to->kind == PLACE_FOLDER ? EISDIR : ENOTDIR;
    return 0;
}

/* Begins the change with these folders' tables locked, and looks at both ends again. */
static int lock_ends(struct job *job, struct move *move, const struct folder *source, const struct folder *target) {
    struct table_name names[2];
    size_t count = 0;
    if (source)
        names[count++] = folder_table_name(source);
    if (target &&
        !(source && !strcmp(source->database, target->database) && !strcmp(source->table_name, target->table_name)))
        names[count++] = folder_table_name(target);
    enum place_kind kind = move->from.kind;
    TRY(job_begin_change(job, "mv", names, count));
    TRY(place_find(job, move->from.path, &move->from));
    TRY(place_find(job, move->to.path, &move->to));
    return move->from.kind == kind ? check_target(job, move) : ENOENT;
}

static const struct load_request *request_for(struct job *job, const struct move *move, enum load_mode mode,
                                              const struct stat *stat) {
    const struct place *to = &move->to;
    return control_is_overwrite(to->control) ? loading_request(job, &to->parent, OVERWRITE_NAME, LOAD_OVERWRITE, stat)
                                             : loading_request(job, &to->parent, to->name, mode, stat);
}

static int commit_load(struct job *job, struct move *move, const struct load_result *result) {
    if (control_is_overwrite(move->to.control))
        TRY(loading_check_rows(job, result));
    TRY(loading_commit(job, &move->to.parent));
    loading_announce(job, &move->process, &move->to, result, NULL);
    return 0;
}

static int rename_scratch(struct job *job, const struct move *move) {
    TRY(annex_create(job, &move->to.parent));
    return rename(move->from.scratch, move->to.scratch) == 0 ? 0 : errno;
}

/* This is how sed -i and many editors save, so it is an edit unless it is rsync's. */
static int load_scratch(struct job *job, struct move *move) {
    struct load_result result;
    struct stat stat;
    int fd;
    TRY(loading_check(job, &move->to));
    bool locks = move->to.control || !move->to.parent.table;
    TRY(lock_ends(job, move, NULL, locks ? &move->to.parent : NULL));
    TRY(scratch_freeze(job, &job->arena, move->from.scratch, &fd, &stat));
    bool copies = process_is_copier(&move->process) && strcmp(move->process.command, "mv") != 0;
    TRY(loading_from(job, &move->to.parent, request_for(job, move, copies ? LOAD_REPLACE : LOAD_EDIT, &stat), fd,
                     &result));
    TRY(commit_load(job, move, &result));
    unlink(loading_relocate(job, &move->to.parent, move->from.scratch));
    return 0;
}

static int check_lossless(struct job *job, const struct file_text *text) {
    struct file_summary summary;
    struct text_losses losses = {0};
    if (text->stored.format == FORMAT_SEQUENCE)
        TRY(file_measure(&job->arena, &text->stored, &summary, &losses, &job->err));
    if (losses.keys || losses.line_breaks || losses.binary)
        return fail(&job->err, EPERM, "a scratch file would hold only its text, and lose its keys or split its values");
    return 0;
}

/* A durable copy of the source's text, with its time and mode, which goes with the job unless it is given a name. */
static int copy_text(struct job *job, const struct place *from, int *fd) {
    struct file_text text;
    TRY(table_file_text(job, &job->arena, from, &text));
    TRY(check_lossless(job, &text));
    TRY(unnamed_file_in(job->tree->scratch, fd, &job->err));
    arena_defer_close(&job->arena, *fd);
    TRY(file_text_copy(&text, *fd, from->path, &job->err));
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, timespec_of(from->file->mtime)};
    if (fchmod(*fd, from->file->mode) != 0 || futimens(*fd, times) != 0 || fsync(*fd) != 0)
        return fail_errno(&job->err, "could not copy it");
    return 0;
}

static int remove_source(struct job *job, const struct place *from) {
    return txn_remove_file(job->txn, from->parent.table, from->parent.partition, from->file, &job->err);
}

static int unload_to_scratch(struct job *job, struct move *move) {
    int fd;
    TRY(lock_ends(job, move, &move->from.parent, NULL));
    TRY(copy_text(job, &move->from, &fd));
    TRY(annex_create(job, &move->to.parent));
    unlink(move->to.scratch);
    if (linkat(AT_FDCWD, arena_printf(&job->arena, "/proc/self/fd/%d", fd), AT_FDCWD, move->to.scratch,
               AT_SYMLINK_FOLLOW))
        return fail_errno(&job->err, "could not create it");
    int code = remove_source(job, &move->from);
    if (!code)
        code = txn_commit(job->txn, &job->err);
    if (code)
        unlink(move->to.scratch);
    return code;
}

static int move_data(struct job *job, struct move *move) {
    const struct place *from = &move->from;
    struct load_result result;
    int fd;
    TRY(loading_check(job, &move->to));
    TRY(lock_ends(job, move, &from->parent, &move->to.parent));
    if (move->to.file && strcmp(move->to.file->path, from->file->path) == 0)
        return 0;
    struct stat stat = tree_make_stat(job->tree, from->path, from->file->mode, 0, from->file->mtime);
    const struct load_request *request = request_for(job, move, LOAD_REPLACE, &stat);
    if (move->to.parent.table) {
        struct load_source source = {from->parent.table, from->parent.partition, from->file};
        TRY(load_table_file(&job->arena, request, source, &result, &job->err));
    } else {
        TRY(copy_text(job, from, &fd));
        TRY(loading_from(job, &move->to.parent, request, fd, &result));
    }
    TRY(remove_source(job, from));
    return commit_load(job, move, &result);
}

static int rename_draft(struct job *job, const struct move *move) {
    struct open_file *draft = draft_find(job, move->from.path);
    if (!draft)
        return ENOENT;
    if (goes_to_scratch(move) || move->to.control)
        return fail(&job->err, EBUSY, "\"%s\" is still being written", move->from.path);
    TRY(loading_check(job, &move->to));
    return draft_rename(draft, job->caller, move->to.path);
}

/* The target as it is, or else as it would be. */
static int target_folder(struct job *job, const struct move *move, struct folder *out) {
    *out = move->to.folder;
    if (move->to.kind != PLACE_FOLDER)
        TRY(folder_named(job, &move->to.parent, move->to.name, out));
    return out->table_name ? 0 : fail(&job->err, EPERM, "a database is made by mkdir, and cannot be renamed");
}

/* The target of a directory's rename may exist only if it is empty. */
static int vacate(struct job *job, const struct move *move) {
    const struct folder *target = &move->to.folder;
    struct listing listing = {0};
    if (move->to.kind == PLACE_NOTHING)
        return 0;
    TRY(folder_list(job, &job->arena, target, &listing));
    TRY(annex_list(job, &job->arena, target, &listing));
    if (listing.count || (target->table && !target->depth))
        return fail(&job->err, ENOTEMPTY, "it exists; only a scratch directory, such as _new, replaces another");
    if (target->table)
        txn_drop_partition(job->txn, target->table, target->branch, DROP_IF_EMPTY);
    return 0;
}

static int rename_table(struct job *job, const struct folder *source, struct folder *target) {
    struct table *renamed = arena_copy(&job->arena, source->table, sizeof *renamed);
    renamed->database = target->database;
    renamed->name = target->table_name;
    annex_remove(target);
    target->annex = source->annex;
    return txn_alter_table(job->txn, renamed, &job->err);
}

static int move_files_below(struct job *job, const struct folder *source, const struct folder *target) {
    struct file_list files = {0};
    struct listing listing = {0};
    struct load_result result;
    TRY(txn_add_partition(job->txn, target->table, target->branch, NULL, true, &job->err));
    TRY(folder_is_leaf(source)
            ? snapshot_files(job->snapshot, &job->arena, source->table, source->partition, &files, &job->err)
            : folder_list(job, &job->arena, source, &listing));
    LIST_EACH (file, &files) {
        const struct load_request *request = loading_request(job, target, file->shown_name, LOAD_BESIDE, NULL);
        TRY(load_table_file(&job->arena, request, (struct load_source){source->table, source->partition, file}, &result,
                            &job->err));
        TRY(txn_remove_file(job->txn, source->table, source->partition, file, &job->err));
    }
    LIST_EACH (item, &listing) {
        struct folder from, to;
        TRY(folder_find(job, path_join(&job->arena, source->path, item->name), &from));
        TRY(folder_named(job, target, item->name, &to));
        TRY(move_files_below(job, &from, &to));
    }
    txn_drop_partition(job->txn, source->table, source->branch, DROP_IF_EMPTY);
    return 0;
}

static size_t levels_below(const struct folder *folder) {
    return folder->table->partition_keys.count - folder->depth;
}

static int plan_folder_move(struct job *job, const struct folder *source, struct folder *target) {
    if (!source->table && !target->table && source->depth == target->depth)
        return 0;
    if (source->table && !source->depth && !target->depth)
        return rename_table(job, source, target);
    if (!source->table || !target->table || !source->depth || levels_below(source) != levels_below(target))
        return fail(&job->err, EPERM, "\"%s\" has other partition keys below it; move its files instead", source->path);
    if (source->table->id == target->table->id)
        return txn_rename_partition(job->txn, source->table, source->branch, target->branch, &job->err);
    return move_files_below(job, source, target);
}

static int move_folder(struct job *job, struct move *move) {
    const struct folder *source = &move->from.folder;
    struct folder target;
    if (source->kind == FOLDER_DATABASE)
        return fail(&job->err, EPERM, "a database cannot be renamed; make another and move its tables");
    if (goes_to_scratch(move)) /* mv answers EXDEV by copying and then removing */
        return source->table && !source->depth ? fail(&job->err, EPERM, "a table cannot take a scratch name") : EXDEV;
    TRY(target_folder(job, move, &target));
    TRY(lock_ends(job, move, source->table_name ? source : NULL, &target));
    TRY(target_folder(job, move, &target));
    if (source->kind == FOLDER_SCRATCH)
        return swap_in(job, source->annex, &target, move->to.kind == PLACE_FOLDER);
    if (strcmp(source->annex, target.annex) == 0)
        return 0;
    TRY(vacate(job, move));
    TRY(plan_folder_move(job, source, &target));
    TRY(txn_commit(job->txn, &job->err));
    annex_move(job, source, &target);
    warehouse_log(job->tree->warehouse, "moved %s/ to %s/", move->from.path, move->to.path);
    return 0;
}

static int move_place(struct job *job, struct move *move, const char *to) {
    TRY(place_find(job, to, &move->to));
    if (move->from.kind == PLACE_CONTROL)
        return control_refuse(job, move->from.control);
    TRY(check_target(job, move));
    process_of(job->caller->thread, &move->process);
    if (is_scratch(&move->from) && goes_to_scratch(move))
        return rename_scratch(job, move);
    switch (move->from.kind) {
    case PLACE_FOLDER:
        return move_folder(job, move);
    case PLACE_SCRATCH:
        return load_scratch(job, move);
    case PLACE_DATA:
        return goes_to_scratch(move) ? unload_to_scratch(job, move) : move_data(job, move);
    default:
        return rename_draft(job, move);
    }
}

int tree_rename(struct tree *tree, struct caller *caller, const char *from, const char *to, bool may_replace) {
    struct job job;
    struct move move = {.may_replace = may_replace};
    int code = place_begin_job(&job, tree, caller, from, &move.from);
    return job_end(&job, to, code ? code : move_place(&job, &move, to));
}
