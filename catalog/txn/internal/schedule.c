/* Adds steps to a commit's intent, after checking that they can succeed. */
#include "catalog/txn/internal/schedule.h"

#include "catalog/txn/internal/owner.h"
#include "catalog/txn/internal/remote_step.h"
#include "catalog/txn/internal/space.h"
#include "codec/base/disk.h"
#include "codec/base/links.h"
#include "codec/remote/remote.h"

#include <limits.h>
#include <unistd.h>

struct redo_step *schedule_step(struct commit *commit, struct redo_step step) {
    struct redo_step *planned = arena_copy(commit->arena, &step, sizeof step);
    struct intent *intent = &commit->intent;
    LIST_PUSH(commit->arena, intent, planned);
    if (step.kind == STEP_FILL_OBJECT) { /* ahead of the link to its object, which a removal may have planned already */
        memmove(intent->items + 1, intent->items, (intent->count - 1) * sizeof *intent->items);
        intent->items[0] = planned;
    }
    return planned;
}

struct redo_step *schedule_attributes(struct commit *commit, enum step_kind kind, const struct data_file *file) {
    return schedule_step(commit, (struct redo_step){.kind = kind,
                                                    .object = file->internal.object,
                                                    .mode = mode_on_disk(false, file->mode),
                                                    .mtime = file->mtime});
}

struct redo_step *scheduled_step(struct commit *commit, const char *path) {
    return map_get(commit->file_steps, slice_of(path));
}

static int check_confined(struct commit *commit, const struct table *table, const char *path, struct error *err) {
    const char *root = commit->catalog.warehouse->root;
    return links_check_confined(commit->arena, table && table->shared ? table->directory : root, path, err);
}

static int check_length(const char *path, struct error *err) {
    if (strlen(path) >= PATH_MAX - NAME_MAX || strlen(path_last(path)) > NAME_MAX)
        return fail(err, ENAMETOOLONG, "the path that ends in \"%.100s\" is too long", path_last(path));
    return 0;
}

/* Plans the missing levels. With a store, also checks that its files can be linked or moved there. */
static int prepare(struct commit *commit, const char *path, bool for_writing, const char *object_dir,
                   struct error *err) {
    struct stat status, object_dir_status;
    /* Hundreds of new partitions may have the same parents. */
    void **checked = map_put(commit->checked, slice_of(arena_printf(commit->arena, "%d %zu %s%s", for_writing,
                                                                    strlen(path), path, object_dir ?: "")));
    if (*checked)
        return 0;
    *checked = commit;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            return fail_errno(err, "could not create directory \"%s\"", path);
        TRY(check_length(path, err));
        TRY(prepare(commit, path_parent(commit->arena, path), true, object_dir, err));
        void **planned = map_put(commit->new_directories, slice_of(path));
        if (!*planned)
            *planned = schedule_step(commit, (struct redo_step){.kind = STEP_MAKE_DIRECTORY, .path = path});
        return 0;
    }
    if (!S_ISDIR(status.st_mode))
        return fail(err, ENOTDIR, "\"%s\" is in the way: it is not a directory", path);
    if (for_writing && access(path, R_OK | W_OK | X_OK) != 0)
        return fail_errno(err, "could not write to \"%s\"", path);
    if (object_dir && stat(object_dir, &object_dir_status) == 0 && object_dir_status.st_dev != status.st_dev)
        return fail(err, EXDEV, "\"%s\" is on another filesystem than \"%s\"; give it a LOCATION of its own", path,
                    object_dir);
    return 0;
}

static void keep_directory(struct commit *commit, const char *path) {
    for (; commit->removals_by_path->count && path[1]; path = path_parent(commit->arena, path))
        map_remove(commit->removals_by_path, slice_of(path));
}

int schedule_directory(struct commit *commit, const struct table *table, const char *path, struct error *err) {
    if (location_is_remote(path) || (table && (!table_is_on_disk(table) || table_is_left_alone(table))))
        return 0;
    keep_directory(commit, path);
    TRY(check_confined(commit, table, path, err));
    return prepare(commit, path, false, NULL, err);
}

static int prepare_data_dir(struct commit *commit, const struct data_dir *dir, const char *directory,
                            struct error *err) {
    keep_directory(commit, directory);
    void **ready = map_put(commit->ready, slice_of(directory));
    if (*ready)
        return 0;
    *ready = commit;
    TRY(check_confined(commit, dir->table, directory, err));
    if (dir->shared)
        TRY(owner_use_object_dir(commit->catalog.warehouse, commit->arena, dir->object_dir, err));
    return prepare(commit, directory, true, dir->object_dir, err);
}

int schedule_file(struct commit *commit, const struct data_dir *dir, const char *path, struct redo_step **out,
                  struct error *err) {
    if (!table_is_on_disk(dir->table) && !dir->shared) {
        *out = ARENA_NEW(commit->arena, struct redo_step);
        return 0;
    }
    TRY(check_length(path, err));
    TRY(prepare_data_dir(commit, dir, path_parent(commit->arena, path), err));
    *out = scheduled_step(commit, path);
    if (*out && (*out)->kind != STEP_SET_ASIDE)
        return 0;
    *out = schedule_step(
        commit, dir->shared ? (struct redo_step){.kind = STEP_SWAP, .path = path, .object_dir = dir->object_dir}
                            : (struct redo_step){.kind = STEP_LINK, .path = path});
    *map_put(commit->file_steps, slice_of(path)) = *out;
    return 0;
}

void schedule_removal(struct commit *commit, const char *path, enum step_kind how) {
    if (location_is_remote(path)) {
        const char *root = arena_string(commit->arena, uri_root(path));
        if (strcmp(path, root) != 0)
            remote_step_schedule(
                commit, (struct remote_step){.kind = REMOTE_REMOVE_DIRECTORY, .object_dir = root, .directory = path});
        return;
    }
    struct redo_step *step = arena_copy(commit->arena, &(struct redo_step){.kind = how, .path = path}, sizeof *step);
    *map_put(commit->removals_by_path, slice_of(path)) = step;
    LIST_PUSH(commit->arena, &commit->removals, step);
}

static void plan_removals(struct commit *commit) {
    LIST_EACH (step, &commit->removals)
        if (map_get(commit->removals_by_path, slice_of((*step)->path)) == *step)
            LIST_PUSH(commit->arena, &commit->intent, *step);
    commit->removals.count = 0;
    commit->removals_by_path = map_in(commit->arena);
}

int schedule_rename(struct commit *commit, const struct table *from, const struct table *to, struct error *err) {
    struct string_list entries = {0};
    TRY(check_confined(commit, from, from->directory, err));
    TRY(check_confined(commit, to, to->directory, err));
    if (!map_get(commit->removals_by_path, slice_of(to->directory)))
        TRY(disk_list(commit->arena, to->directory, &entries, err));
    if (entries.count)
        return fail(err, EEXIST, "could not rename table \"%s\": directory \"%s\" already exists and is not empty",
                    from->name, to->directory);
    TRY(prepare(commit, path_parent(commit->arena, from->directory), true, NULL, err));
    TRY(prepare(commit, path_parent(commit->arena, to->directory), true, commit->catalog.warehouse->objects, err));
    plan_removals(commit);
    struct stat status = {0};
    lstat(from->directory, &status);
    schedule_step(commit, (struct redo_step){.kind = STEP_RENAME_DIRECTORY,
                                             .path = to->directory,
                                             .old_path = from->directory,
                                             .inode = status.st_ino});
    commit->file_steps = map_in(commit->arena);
    return 0;
}

int schedule_finish(struct commit *commit, struct error *err) {
    plan_removals(commit);
    const char *root = commit->catalog.warehouse->root, *elsewhere = NULL;
    uint64_t directories[2] = {0}, names[2] = {0}; /* in the warehouse, and outside it */
    LIST_EACH (item, &commit->intent) {
        const struct redo_step *step = *item;
        bool outside = step->path && !path_inside(step->path, root);
        directories[outside] += step->kind == STEP_MAKE_DIRECTORY;
        names[outside] += (step->kind == STEP_LINK || step->kind == STEP_SWAP) && step->new_object;
        if (outside && step->kind == STEP_SWAP)
            elsewhere = step->object_dir;
    }
    if (elsewhere)
        TRY(space_check(elsewhere, directories[true], names[true], err));
    return space_check(root, directories[false], names[false], err);
}
