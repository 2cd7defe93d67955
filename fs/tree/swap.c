#include "fs/tree/swap.h"

#include "codec/base/remove_tree.h"
#include "fs/tree/annex.h"
#include "fs/tree/loading.h"
#include "fs/tree/scratch_file.h"

#include <stdio.h>

struct carried {
    const char *path, *name;
    struct folder folder;
};

struct swap {
    struct job *job;
    struct folder *target;
    struct map *branches; /* that the new directory has */
    bool has_unsplit;     /* some file's own columns say which partitions it fills */
    struct load_result total;
    struct {
        LIST_OF(struct carried);
    } scratch; /* stays scratch, in its new directory */
};

static int load_one(struct swap *swap, struct folder *folder, const char *path, const char *name) {
    struct job *job = swap->job;
    struct arena reading = {0};
    struct stat stat;
    struct load_result result = {0};
    int fd, code = scratch_freeze(job, &reading, path, &fd, &stat);
    folder->table = swap->target->table;
    if (!code)
        code = loading_from(job, folder, loading_request(job, folder, name, LOAD_BESIDE, &stat), fd, &result);
    arena_free(&reading);
    swap->target->table = folder->table;
    swap->has_unsplit |= !folder_is_leaf(folder);
    swap->total.rows += result.rows;
    return code;
}

static int load_directory(struct swap *swap, struct folder *folder, const char *directory) {
    struct job *job = swap->job;
    struct listing listing = {0};
    TRY(directory_list(&job->arena, directory, &listing, &job->err));
    *map_put(swap->branches, slice_of(folder->branch)) = swap;
    LIST_EACH (item, &listing) {
        const char *path = path_join(&job->arena, directory, item->name);
        struct folder below;
        if (folder_takes_as_scratch(folder, item->name, item->is_directory)) {
            LIST_PUSH(&job->arena, &swap->scratch, (struct carried){path, item->name, *folder});
        } else if (item->is_directory) {
            TRY(folder_named(job, folder, item->name, &below));
            TRY(load_directory(swap, &below, path));
        } else {
            TRY(load_one(swap, folder, path, item->name));
        }
    }
    if (!swap->target->table || folder->depth == 0)
        return 0;
    return txn_add_partition(job->txn, swap->target->table, folder->branch, NULL, true, &job->err);
}

static int clear_target(struct job *job, const struct folder *target) {
    struct partition_list partitions = {0};
    if (folder_is_leaf(target))
        return txn_clear(job->txn, target->table, target->partition, &job->err);
    TRY(snapshot_partitions(job->snapshot, &job->arena, target->table, target->branch, &partitions, &job->err));
    LIST_EACH (partition, &partitions)
        TRY(txn_clear(job->txn, target->table, partition, &job->err));
    return 0;
}

/* Only if empty, so that a file loaded meanwhile fails the swap rather than vanish. */
static int drop_absent(struct swap *swap, const char *branch, size_t depth) {
    struct job *job = swap->job;
    const struct table *table = swap->target->table;
    struct string_list names = {0};
    if (depth < table->partition_keys.count)
        TRY(snapshot_branches(job->snapshot, &job->arena, table, branch, &names, &job->err));
    LIST_EACH (name, &names)
        TRY(drop_absent(swap, path_join(&job->arena, branch, *name), depth + 1));
    if (!map_get(swap->branches, slice_of(branch)))
        txn_drop_partition(job->txn, table, branch, DROP_IF_EMPTY);
    return 0;
}

static void carry_scratch(struct swap *swap) {
    struct job *job = swap->job;
    LIST_EACH (item, &swap->scratch) {
        item->folder.table = swap->target->table;
        item->folder.annex = annex_path(job, &item->folder);
        if (annex_create(job, &item->folder) == 0)
            rename(loading_relocate(job, swap->target, item->path),
                   path_join(&job->arena, annex_entries(job, &item->folder), item->name));
    }
}

int swap_in(struct job *job, const char *directory, struct folder *target, bool exists) {
    struct swap swap = {job, target, map_in(&job->arena)};
    bool replaces = exists && target->table;
    if (replaces && !table_has_files(target->table))
        return fail(&job->err, EPERM, "\"%s\" holds no files", target->table_name);
    if (replaces)
        TRY(clear_target(job, target));
    TRY(load_directory(&swap, target, directory));
    if (replaces || !target->table)
        TRY(loading_check_rows(job, &swap.total));
    if (replaces && !swap.has_unsplit)
        TRY(drop_absent(&swap, target->branch, target->depth));
    TRY(loading_commit(job, target));
    carry_scratch(&swap);
    remove_tree(loading_relocate(job, target, directory));

    struct process process;
    process_of(job->caller->thread, &process);
    loading_announce(job, &process, &(struct place){PLACE_FOLDER, target->path}, &swap.total, NULL);
    return 0;
}
