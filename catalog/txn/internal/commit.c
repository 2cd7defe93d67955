/* Makes a commit, records it in the store, and has it applied. */
#include "catalog/txn/internal/commit.h"

#include "catalog/txn/internal/clocks.h"
#include "catalog/txn/internal/schedule.h"
#include "catalog/txn/internal/space.h"
#include "catalog/txn/internal/verify.h"
#include "codec/base/disk.h"

#include <stdlib.h>

enum { DEFAULT_HISTORY_DAYS = 7, LONGEST_HISTORY_DAYS = 36500, SECONDS_PER_DAY = 86400 };
/* This many commits' steps may have to be taken again after a power loss. */
enum { MAX_UNSYNCED_COMMITS = 256 };

struct table_edit *commit_edit(struct commit *commit, const struct table *table) {
    struct table_edit *edit = map_get(commit->tables, number_key(&table->id));
    if (edit)
        return edit;
    const struct table *current = catalog_table_by_id(&commit->catalog, table->id, commit->catalog.commit);
    struct table_version last;
    catalog_version(&commit->catalog, table->id, commit->catalog.commit, &last);
    *map_put(commit->tables, number_key(&table->id)) = edit = ARENA_NEW(commit->arena, struct table_edit);
    *edit = (struct table_edit){.table = current ? current : table,
                                .exists = current,
                                .version = {.number = last.number + 1,
                                            .time = commit->time,
                                            .author = commit->options.author,
                                            .operation = commit->options.operation ? commit->options.operation : "",
                                            .totals = last.totals,
                                            .remover = commit->options.remover}};
    return edit;
}

int commit_table(struct commit *commit, const struct table *table, struct table_edit **out, struct error *err) {
    *out = commit_edit(commit, table);
    return (*out)->exists ? 0 : fail_no_table(err, table->database, table->name);
}

void commit_end_row(struct commit *commit, struct scope scope, const char *name, uint64_t table_id) {
    rows_end(&commit->catalog.store, scope, slice_of(name), commit->catalog.commit, table_id);
}

void commit_put(struct commit *commit, struct scope scope, const char *name, uint64_t table_id) {
    struct store_txn *store = &commit->catalog.store;
    commit_end_row(commit, scope, name, table_id);
    rows_put(store, &(struct versioned_row){.scope = scope,
                                            .name = slice_of(name),
                                            .value = buffer_slice(&store->packed),
                                            .birth = commit->catalog.commit});
}

void commit_expire(struct commit *commit, uint64_t table_id, int64_t time) {
    store_put(&commit->catalog.store, KEY(SPACE_EXPIRIES, (uint64_t)time, commit->catalog.commit, table_id), SLICE(""));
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
        struct coder coder = coder_packing(&commit->catalog.store, commit->arena);
        code_version(&coder, &edit->version);
        store_put(&commit->catalog.store, KEY(SPACE_VERSIONS, edit->table->id, commit->catalog.commit),
                  coder_packed(&coder));
        commit_expire(commit, edit->table->id,
                      retention && !commit->options.purge ? commit->header.clock.time + retention : 0);
    }
    return 0;
}

static int make_commit(struct commit *commit, const struct commit_request *request, struct error *err) {
    struct warehouse *warehouse = commit->catalog.warehouse;
    assert(holds_writer_lock(warehouse)); /* invariant 3 */
    header_read(&commit->catalog.store, commit->arena, &commit->header);
    assert(commit->catalog.store.failure || commit->header.commit == warehouse->progress->applied); /* invariant 3 */
    commit->header.clock = retention_clock_now(commit->header.clock);
    commit->header.format = FORMAT_VERSION;
    commit->catalog.commit = ++commit->header.commit;
    TRY(request->make(commit, request->context, err));
    TRY(write_versions(commit, err));
    TRY(schedule_finish(commit, err));
    if (intent_needs_syncs(&commit->intent) ||
        commit->catalog.commit - warehouse->progress->synced > MAX_UNSYNCED_COMMITS)
        TRY(intents_sync(warehouse, err));
    if (commit->options.purge)
        commit->header.purged_at = commit->catalog.commit;
    assert(!intent_needs_syncs(&commit->intent) ||
           warehouse->progress->synced == warehouse->progress->applied); /* invariant 6 */
    header_write(&commit->catalog.store, commit->header);
    intents_forget(warehouse, &commit->catalog.store);
    intent_write(warehouse, &commit->catalog.store, commit->arena, commit->catalog.commit, &commit->intent);
    return monitor_check(commit->options.monitor, err);
}

static int record_in(struct arena *arena, struct warehouse *warehouse, struct commit_request *request,
                     struct error *err) {
    struct commit commit = {.catalog = {.warehouse = warehouse, .arena = arena},
                            .arena = arena,
                            .options = request->options,
                            .time = time_now(),
                            .tables = map_in(arena),
                            .taken = map_in(arena),
                            .left_behind = map_in(arena),
                            .column_list_ids = map_in(arena),
                            .file_steps = map_in(arena),
                            .ready = map_in(arena),
                            .checked = map_in(arena),
                            .remote_contents = map_in(arena),
                            .new_directories = map_in(arena),
                            .removals_by_path = map_in(arena)};
    TRY(store_begin(warehouse->store, true, &commit.catalog.store, err));
    int code = make_commit(&commit, request, err);
    if (code || commit.catalog.store.failure)
        return store_end(&commit.catalog.store, code, err);
    code = store_commit(&commit.catalog.store, err);
    verify_note_change(warehouse);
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
    if (warehouse->erasures_seen != warehouse->progress->erasures && store_reopen(warehouse->store))
        warehouse->erasures_seen = warehouse->progress->erasures;
    TRY(verify_catalog_if_changed(warehouse, false, err));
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

int commit_lock_and_run(struct warehouse *warehouse, struct lock_wait wait, struct commit_request *request,
                        struct error *err) {
    TRY(writer_lock(warehouse, wait, err));
    int code = commit_run(warehouse, request, err);
    writer_unlock(warehouse);
    return code;
}
