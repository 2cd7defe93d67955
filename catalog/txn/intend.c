#include "catalog/txn/intend.h"

#include "catalog/txn/disk.h"
#include "catalog/txn/owner.h"
#include "catalog/txn/space.h"

#include <limits.h>
#include <unistd.h>

struct step *intend_step(struct commit *commit, struct step step) {
    struct step *planned = arena_copy(commit->arena, &step, sizeof step);
    struct intent *intent = &commit->intent;
    LIST_PUSH(commit->arena, intent, planned);
    if (step.kind == STEP_FILL) { /* ahead of the link to its object, which a removal may have planned already */
        memmove(intent->items + 1, intent->items, (intent->count - 1) * sizeof *intent->items);
        intent->items[0] = planned;
    }
    return planned;
}

struct step *intend_attributes(struct commit *commit, enum step_kind kind, const struct data_file *file) {
    return intend_step(commit, (struct step){kind, .old = file->kept.object, .new = mode_on_disk(false, file->mode),
                                             .number = (uint64_t)file->mtime});
}

struct step *intended_step(struct commit *commit, const char *path) {
    return map_get(commit->file_steps, slice_of(path));
}

static int check_confined(struct commit *commit, const struct table *table, const char *path, struct error *err) {
    const char *root = commit->view.warehouse->root;
    return disk_check_confined(commit->arena, table && table->listed ? table->directory : root, path, err);
}

static int check_length(const char *path, struct error *err) {
    if (strlen(path) >= PATH_MAX - NAME_MAX || strlen(path_last(path)) > NAME_MAX)
        return fail(err, ENAMETOOLONG, "the path that ends in \"%.100s\" is too long", path_last(path));
    return 0;
}

/* Plans the missing levels. With a store, also checks that its files can be linked or moved there. */
static int prepare(struct commit *commit, const char *path, bool for_writing, const char *store, struct error *err) {
    struct stat status, store_status;
    if (stat(path, &status) != 0) {
        if (errno != ENOENT)
            return fail_errno(err, "could not create directory \"%s\"", path);
        TRY(check_length(path, err));
        TRY(prepare(commit, path_parent(commit->arena, path), true, store, err));
        void **planned = map_put(commit->new_directories, slice_of(path));
        if (!*planned)
            *planned = intend_step(commit, (struct step){STEP_MAKE_DIRECTORY, path});
        return 0;
    }
    if (!S_ISDIR(status.st_mode))
        return fail(err, ENOTDIR, "\"%s\" is in the way: it is not a directory", path);
    if (for_writing && access(path, R_OK | W_OK | X_OK) != 0)
        return fail_errno(err, "could not write to \"%s\"", path);
    if (store && stat(store, &store_status) == 0 && store_status.st_dev != status.st_dev)
        return fail(err, EXDEV, "\"%s\" is on another filesystem than \"%s\"; give it a LOCATION of its own", path,
                    store);
    return 0;
}

static void keep_directory(struct commit *commit, const char *path) {
    for (; commit->removals_by_path->count && path[1]; path = path_parent(commit->arena, path))
        map_remove(commit->removals_by_path, slice_of(path));
}

int intend_directory(struct commit *commit, const struct table *table, const char *path, struct error *err) {
    if (table && !table_is_on_disk(table))
        return 0;
    keep_directory(commit, path);
    TRY(check_confined(commit, table, path, err));
    return prepare(commit, path, false, NULL, err);
}

static int prepare_place(struct commit *commit, const struct place *place, const char *directory, struct error *err) {
    keep_directory(commit, directory);
    void **ready = map_put(commit->ready, slice_of(directory));
    if (*ready)
        return 0;
    *ready = commit;
    TRY(check_confined(commit, place->table, directory, err));
    if (place->listed)
        TRY(owner_use_store(commit->view.warehouse, commit->arena, place->store, err));
    return prepare(commit, directory, true, place->store, err);
}

int intend_file(struct commit *commit, const struct place *place, const char *path, struct step **out,
                struct error *err) {
    if (!table_is_on_disk(place->table) && !place->listed) {
        *out = ARENA_NEW(commit->arena, struct step);
        return 0;
    }
    TRY(check_length(path, err));
    TRY(prepare_place(commit, place, path_parent(commit->arena, path), err));
    *out = intended_step(commit, path);
    if (*out && (*out)->kind != STEP_SET_ASIDE)
        return 0;
    *out = intend_step(commit,
                       place->listed ? (struct step){STEP_SWAP, path, place->store} : (struct step){STEP_LINK, path});
    *map_put(commit->file_steps, slice_of(path)) = *out;
    return 0;
}

void intend_removal(struct commit *commit, const char *path, enum step_kind how) {
    struct step *step = arena_copy(commit->arena, &(struct step){how, path}, sizeof *step);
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

int intend_rename(struct commit *commit, const struct table *from, const struct table *to, struct error *err) {
    struct string_list strangers = {0};
    TRY(check_confined(commit, from, from->directory, err));
    TRY(check_confined(commit, to, to->directory, err));
    if (!map_get(commit->removals_by_path, slice_of(to->directory)))
        TRY(disk_list(commit->arena, to->directory, &strangers, err));
    if (strangers.count)
        return fail(err, EEXIST, "could not rename table \"%s\": directory \"%s\" already exists and is not empty",
                    from->name, to->directory);
    TRY(prepare(commit, path_parent(commit->arena, from->directory), true, NULL, err));
    TRY(prepare(commit, path_parent(commit->arena, to->directory), true, commit->view.warehouse->objects, err));
    plan_removals(commit);
    struct stat status = {0};
    lstat(from->directory, &status);
    intend_step(commit, (struct step){STEP_RENAME_DIRECTORY, to->directory, from->directory, .number = status.st_ino});
    commit->file_steps = map_in(commit->arena);
    return 0;
}

int intend_finish(struct commit *commit, struct error *err) {
    plan_removals(commit);
    const char *root = commit->view.warehouse->root, *elsewhere = NULL;
    uint64_t directories[2] = {0}, names[2] = {0}; /* in the warehouse, and outside it */
    LIST_EACH (item, &commit->intent) {
        const struct step *step = *item;
        bool outside = step->path && !path_inside(step->path, root);
        directories[outside] += step->kind == STEP_MAKE_DIRECTORY;
        names[outside] += (step->kind == STEP_LINK || step->kind == STEP_SWAP) && step->new;
        if (outside && step->kind == STEP_SWAP)
            elsewhere = step->other;
    }
    if (elsewhere)
        TRY(space_check(elsewhere, directories[true], names[true], err));
    return space_check(root, directories[false], names[false], err);
}
