#include "fs/tree/loading.h"

#include "catalog/meta/names.h"
#include "fs/tree/annex.h"
#include "fs/tree/control.h"

#include <inttypes.h>
#include <stdio.h>

int loading_check(struct job *job, const struct place *place) {
    const struct folder *folder = &place->parent;
    if (place->kind == PLACE_FOLDER)
        return EISDIR;
    if (place->control)
        return place->kind == PLACE_CONTROL && control_takes_rows(place->control) ? 0
                                                                                  : control_refuse(job, place->control);
    if (!folder->table_name)
        return fail(&job->err, EPERM,
                    "a data file goes in a table's directory; to make a table of it, mkdir one first");
    if (folder->table && folder->table->kind == TABLE_VIEW)
        return fail(&job->err, EPERM, "\"%s\" is a view, which holds no files", folder->table_name);
    return 0;
}

const struct load_request *loading_request(struct job *job, const struct folder *folder, const char *name,
                                           enum load_mode mode, const struct stat *stat) {
    struct load_request request = {job->txn, folder->table, folder->branch,
                                   name,     mode,          .monitor = &job->caller->monitor};
    if (stat) {
        request.mtime = catalog_time_of(stat->st_mtim);
        request.permissions = stat->st_mode & ACCESSPERMS;
    }
    return arena_copy(&job->arena, &request, sizeof request);
}

int loading_from(struct job *job, struct folder *folder, const struct load_request *request, int fd,
                 struct load_result *result) {
    if (folder->table)
        return load_descriptor(&job->arena, request, fd, result, &job->err);
    return load_into_new_table(&job->arena, request, folder_table_name(folder), fd, &folder->table, result, &job->err);
}

int loading_check_rows(struct job *job, const struct load_result *result) {
    return result->rows ? 0 : fail(&job->err, EINVAL, "the input has no rows; to empty a table, use TRUNCATE or rm");
}

/* rsync and tar make a tree's directories before its files. */
static int add_pending_branches(struct job *job, const struct folder *pending, const struct folder *created) {
    struct listing listing = {0};
    TRY(annex_list(job, &job->arena, pending, &listing));
    LIST_EACH (item, &listing) {
        struct folder from, to;
        if (!item->is_directory || folder_takes_as_scratch(pending, item->name, true))
            continue;
        TRY(folder_named(job, pending, item->name, &from));
        TRY(folder_named(job, created, item->name, &to));
        TRY(txn_add_partition(job->txn, created->table, to.branch, NULL, true, &job->err));
        TRY(add_pending_branches(job, &from, &to));
    }
    return 0;
}

/* The top of the folder's table, as a pending one or as created. */
static struct folder top_of(struct job *job, const struct folder *folder, enum folder_kind kind) {
    struct folder top = {kind, folder->table_name, folder->database, folder->table_name, .branch = ""};
    top.table = kind == FOLDER_TABLE ? folder->table : NULL;
    top.annex = annex_path(job, &top);
    return top;
}

static bool creates_table(const struct folder *folder) {
    return folder->kind == FOLDER_PENDING && folder->table;
}

int loading_commit(struct job *job, const struct folder *folder) {
    if (!creates_table(folder))
        return txn_commit(job->txn, &job->err);
    struct folder pending = top_of(job, folder, FOLDER_PENDING), created = top_of(job, folder, FOLDER_TABLE);
    TRY(add_pending_branches(job, &pending, &created));
    TRY(txn_commit(job->txn, &job->err));
    annex_move(job, &pending, &created);
    return 0;
}

const char *loading_relocate(struct job *job, const struct folder *folder, const char *scratch) {
    const char *below = creates_table(folder) ? path_inside(scratch, top_of(job, folder, FOLDER_PENDING).annex) : NULL;
    return below ? path_join(&job->arena, top_of(job, folder, FOLDER_TABLE).annex, below) : scratch;
}

void loading_announce(struct job *job, const struct process *process, const struct place *place,
                      const struct load_result *result, const struct stat *stat) {
    struct tree *tree = job->tree;
    warehouse_log(tree->warehouse, "loaded %s: %" PRIu64 " row%s", place->path, result->rows,
                  result->rows == 1 ? "" : "s");
    outcomes_record(&tree->outcomes, process, NULL);
    bool is_a_file = folder_is_leaf(&place->parent);
    if (!stat || place->control || (is_a_file && strcmp(result->name, place->name) == 0))
        return;
    struct memo alias = {process->id, stat->st_ino, *stat};
    snprintf(alias.name, sizeof alias.name, "%s", is_a_file ? result->name : "");
    memos_put(&tree->aliases, &alias);
}
