#include "catalog/txn/commit.h"

#include "catalog/txn/disk.h"
#include "catalog/txn/intend.h"
#include "catalog/txn/space.h"

#include <stdlib.h>

enum { DEFAULT_HISTORY_DAYS = 7, LONGEST_HISTORY_DAYS = 36500, SECONDS_PER_DAY = 86400 };
/* This many commits' steps may have to be taken again after a power loss. */
enum { MAX_UNSYNCED_COMMITS = 256 };

struct table_edit *commit_edit(struct commit *commit, const struct table *table) {
    struct table_edit *edit = map_get(commit->tables, number_key(&table->id));
    if (edit)
        return edit;
    const struct table *current = view_table_by_id(&commit->view, table->id, commit->view.commit);
    struct table_version last;
    view_version(&commit->view, table->id, commit->view.commit, &last);
    *map_put(commit->tables, number_key(&table->id)) = edit = ARENA_NEW(commit->arena, struct table_edit);
    *edit = (struct table_edit){.table = current ? current : table,
                                .exists = current,
                                .version = {.number = last.number + 1,
                                            .time = MAX(commit->time, last.time),
                                            .operation = commit->options.operation ? commit->options.operation : "",
                                            .totals = last.totals,
                                            .remover = commit->options.remover}};
    return edit;
}

int commit_table(struct commit *commit, const struct table *table, struct table_edit **out, struct error *err) {
    *out = commit_edit(commit, table);
    return (*out)->exists ? 0 : fail_no_table(err, table->database, table->name);
}

void commit_kill(struct commit *commit, struct scope scope, const char *name, uint64_t keeper) {
    rows_kill(&commit->view.store, scope, slice_of(name), commit->view.commit, keeper);
}

void commit_put(struct commit *commit, struct scope scope, const char *name, uint64_t keeper) {
    struct store_txn *store = &commit->view.store;
    commit_kill(commit, scope, name, keeper);
    rows_put(store, &(struct row){scope, slice_of(name), buffer_slice(&store->packed), commit->view.commit, NEVER});
}

void commit_expire(struct commit *commit, uint64_t keeper, int64_t time) {
    store_put(&commit->view.store, KEY(SPACE_EXPIRIES, (uint64_t)time, commit->view.commit, keeper), SLICE(""));
}

int table_retention(const struct table *table, int64_t *duration, struct error *err) {
    const char *text = properties_get(&table->properties, HISTORY_DAYS_PROPERTY, NULL);
    char *end = NULL;
    double days = text ? strtod(text, &end) : DEFAULT_HISTORY_DAYS;
    if (text && (end == text || *end || !(days >= 0 && days <= LONGEST_HISTORY_DAYS)))
        return fail(err, EINVAL, "'" HISTORY_DAYS_PROPERTY "' must be a number of days from 0 to %d, not '%s'",
                    LONGEST_HISTORY_DAYS, text);
    *duration = table->temporary ? 0 : (int64_t)(days * SECONDS_PER_DAY * NANOSECONDS);
    return 0;
}

static int write_versions(struct commit *commit, struct error *err) {
    size_t cursor = 0;
    for (struct map_entry *entry; (entry = map_next(commit->tables, &cursor));) {
        struct table_edit *edit = entry->value;
        if (!edit->changed)
            continue;
        int64_t retention;
        TRY(table_retention(edit->table, &retention, err));
        struct coder coder = coder_packing(&commit->view.store, commit->arena);
        code_version(&coder, &edit->version);
        store_put(&commit->view.store, KEY(SPACE_VERSIONS, edit->table->id, commit->view.commit), coder_packed(&coder));
        commit_expire(commit, edit->table->id, retention && !commit->options.purge ? commit->time + retention : 0);
    }
    return 0;
}

static int make_commit(struct commit *commit, const struct commit_request *request, struct error *err) {
    struct warehouse *warehouse = commit->view.warehouse;
    header_read(&commit->view.store, &commit->header);
    commit->header.format = FORMAT_VERSION;
    commit->view.commit = ++commit->header.commit;
    TRY(request->make(commit, request->context, err));
    TRY(write_versions(commit, err));
    TRY(intend_finish(commit, err));
    if (intent_needs_syncs(&commit->intent) || commit->view.commit - warehouse->progress->synced > MAX_UNSYNCED_COMMITS)
        TRY(intents_sync(warehouse, err));
    header_write(&commit->view.store, commit->header);
    intent_write(warehouse, &commit->view.store, commit->arena, commit->view.commit, &commit->intent);
    return monitor_check(commit->options.monitor, err);
}

static int record_in(struct arena *arena, struct warehouse *warehouse, struct commit_request *request,
                     struct error *err) {
    struct commit commit = {.view = {.warehouse = warehouse, .arena = arena},
                            .arena = arena,
                            .options = request->options,
                            .time = time_now(),
                            .tables = map_in(arena),
                            .taken = map_in(arena),
                            .left_behind = map_in(arena),
                            .file_steps = map_in(arena),
                            .ready = map_in(arena),
                            .new_directories = map_in(arena),
                            .removals_by_path = map_in(arena)};
    TRY(store_begin(warehouse->store, true, &commit.view.store, err));
    int code = make_commit(&commit, request, err);
    if (code || commit.view.store.failure)
        return store_end(&commit.view.store, code, err);
    code = store_commit(&commit.view.store, err);
    /* LMDB overwrites its last page in place, so a full disk stops it before that. Other faults leave it in doubt. */
    request->recorded = !is_disk_full(code);
    return code;
}

static int record(struct warehouse *warehouse, struct commit_request *request, struct error *err) {
    struct arena arena = {0};
    int code = record_in(&arena, warehouse, request, err);
    arena_free(&arena);
    return code;
}

/* Tries twice, as the fault may have passed. */
int commit_catch_up(struct warehouse *warehouse, struct error *err) {
    int code = intents_apply(warehouse, err);
    if (is_disk_full(code))
        reserve_give_up(warehouse);
    return code ? intents_apply(warehouse, err) : 0;
}

int commit_run(struct warehouse *warehouse, struct commit_request *request, struct error *err) {
    TRY(commit_catch_up(warehouse, err));
    uint64_t before = warehouse_latest_commit(warehouse);
    int code = record(warehouse, request, err);
    if (is_disk_full(code) && !request->adds_data && reserve_give_up(warehouse))
        code = record(warehouse, request, err);
    if (code)
        return code == EALREADY ? 0 : code;
    code = commit_catch_up(warehouse, err);
    if (!code || warehouse_latest_commit(warehouse) == before)
        return code;
    monitor_notice(request->options.monitor, "%s", err->message);
    warehouse_log(warehouse, "%s", err->message);
    return 0;
}
