/* Begins and ends calls on the tree, and reports how they went. */
#include "fs/tree/call.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

void late_commit_begin(struct tree *tree) {
    tree->late_commit_start = time_now();
    tree->late_commits++;
}

void late_commit_end(struct tree *tree) {
    tree->late_commits--;
}

/* The command after such a writer should see its file. The wait is bounded, as that commit may itself be queued. */
static void await_late_commits(struct tree *tree) {
    while (tree->late_commits && time_now() - tree->late_commit_start < SHORT_WAIT)
        usleep(200);
}

struct tree_call call_of(struct tree *tree, struct caller *caller) {
    volume_log_notices(&tree->volume, &caller->monitor);
    return (struct tree_call){
        .op = {.volume = &tree->volume, .monitor = &caller->monitor}, .tree = tree, .caller = caller};
}

/* If logrotate did not find its log.1.gz, which is stored unpacked, it would write the next one over it. */
static int find_by_origin(struct tree_call *call, struct tree_place *place) {
    struct operation *op = &call->op;
    const struct folder *folder = &place->parent;
    struct located_file_list found = {0};
    struct process process;
    if (place->kind != PLACE_NOTHING || !compression_of_file_name(place->name) || !folder_is_leaf(folder) ||
        !process_of(call->caller->thread, &process) || !process_is_rotator(&process))
        return 0;
    TRY(snapshot_files_of_origin(op->snapshot, &op->arena, folder->table, folder->partition, place->name, &found,
                                 &op->err));
    if (found.count != 1 || found.items[0].file.origins.count != 1)
        return 0;
    return place_find(op, path_join(&op->arena, folder->path, found.items[0].file.shown_name), place);
}

int call_begin(struct tree_call *call, struct tree *tree, struct caller *caller, const char *path,
               struct tree_place *place) {
    *call = call_of(tree, caller);
    if (caller->thread)
        await_late_commits(tree);
    TRY(operation_take_snapshot(&call->op));
    TRY(place_find(&call->op, path, place));
    return find_by_origin(call, place);
}

int call_check_owner(const struct tree_call *call) {
    return call->caller->uid == call->tree->volume.owner ? 0 : EACCES;
}

int call_check_user(const struct tree_call *call) {
    return call->tree->volume.shared ? 0 : call_check_owner(call);
}

/* Modes do not bind root. */
struct worker_user call_worker_user(const struct tree_call *call, struct arena *arena) {
    const struct caller *caller = call->caller;
    if (call_check_owner(call) == 0)
        return (struct worker_user){.role = ROLE_OWNER};
    mode_t bits = caller_is_in_group(caller, call->tree->volume.group) ? S_IRWXG : S_IRWXO;
    return (struct worker_user){
        .name = unix_name_of(arena, caller->uid), .role = ROLE_READER, .mode_bits = caller->uid == 0 ? 0 : bits};
}

int call_check_may_change(const struct tree_call *call) {
    return warehouse_is_read_only(call->tree->volume.warehouse) ? EROFS : call_check_owner(call);
}

int call_begin_change(struct tree_call *call, struct tree *tree, struct caller *caller, const char *path,
                      struct tree_place *place) {
    TRY(call_begin(call, tree, caller, path, place));
    call->op.wait_limit = SHORT_WAIT;
    return call_check_may_change(call);
}

static bool should_stop(void *context) {
    struct tree_call *call = context;
    return (call->tree->stopping && !call->caller->departed) || caller_gave_up(call->caller);
}

struct cancel_check call_cancel_check(struct tree_call *call) {
    return (struct cancel_check){.requested = should_stop, .context = call};
}

int call_worker(struct tree_call *call, struct file_call *work) {
    work->request.wait_limit = call->op.wait_limit;
    work->cancel = call_cancel_check(call);
    return file_workers_call(&call->tree->workers, work, &call->op.err);
}

void tree_report(struct tree *tree, const struct lineage *job, const char *path, const struct error *failure) {
    struct error located = *failure;
    fail_within(&located, "%s", path);
    warehouse_log(tree->volume.warehouse, "failed: %s", located.message);
    outcomes_record(&tree->outcomes, job, &located);
}

void tree_report_load(struct tree *tree, const struct lineage *job, const char *path, uint64_t rows) {
    warehouse_log(tree->volume.warehouse, "loaded %s: %" PRIu64 " row%s", path, rows, rows == 1 ? "" : "s");
    if (job)
        outcomes_record(&tree->outcomes, job, NULL);
}

int call_end(struct tree_call *call, const char *path, int code) {
    if (code && code == call->op.err.code && call_check_user(call) == 0) {
        struct lineage job;
        lineage_of(call->caller, &job);
        tree_report(call->tree, &job, path, &call->op.err);
    }
    arena_free(&call->op.arena);
    return code;
}

int tree_start_thread(pthread_t *thread, void *(*run)(void *), void *context, struct error *err) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code ? fail(err, code, "could not start a thread: %s", strerror(code)) : 0;
}
