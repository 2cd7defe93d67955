/* Plans a scan's splits, so that every core has several of about equal weight. */
#include "catalog/table/scan_splits.h"

#include "catalog/table/acid/current_files.h"
#include "catalog/table/corrupt_files.h"
#include "catalog/table/listings.h"
#include "catalog/txn/snapshot.h"
#include "codec/base/threads.h"
#include "codec/format/split.h"
#include "codec/remote/remote.h"

/* Weights are as in split.h. */
enum {
    SPLIT_MIN_WEIGHT = 256 * KIB,
    SPLIT_MAX_WEIGHT = 2 * MIB,
    SPLITS_PER_CORE = 8,
    WHOLE_GROUP_MIN_WEIGHT = MIB,
    WHOLE_GROUP_MAX_WEIGHT = 32 * MIB,
    GROUPS_PER_CORE = 3,
    FILTERED_SPLIT_ROWS = 128 * KIB,
    OPENING_WEIGHT = 8 * KIB,
    REMOTE_GROUP_MAX_WEIGHT = 1024 * MIB, /* only a whole row group is fetched ahead */
    KEPT_METADATA_BYTES = 32 * MIB        /* for each core; the cursors read any more again */
};

struct planned_file {
    struct scan_file *file;
    uint64_t weight;
    struct split_list ranges;
};

struct split_planner {
    const struct scan_request *request;
    struct scan_splits *splits;
    struct {
        LIST_OF(struct planned_file);
    } files;
    struct split_sizes sizes;
    bool is_remote;
    size_t kept_bytes_per_thread; /* of metadata */
    struct planning_thread {
        struct arena *kept;
        size_t metadata_bytes;
    } * threads;
    struct {
        LIST_OF(struct planned_file *);
    } to_open; /* the typed files that are big enough to cut */
};

static int find_layout(struct arena *arena, struct split_planner *planner, const struct storage *storage, size_t *index,
                       struct error *err) {
    struct scan_splits *splits = planner->splits;
    for (*index = 0; *index < splits->layouts.count; ++*index)
        if (storage_equal(splits->layouts.items[*index].storage, storage))
            return 0;
    struct scan_layout layout = {.storage = storage};
    TRY(file_layout_open(arena, planner->request->table, storage, &layout.file, err));
    LIST_PUSH(arena, &splits->layouts, layout);
    return 0;
}

static const struct file_layout *layout_of(const struct split_planner *planner, const struct scan_file *file) {
    return &planner->splits->layouts.items[file->layout].file;
}

static int list_files(struct arena *arena, struct split_planner *planner, const struct partition *partition,
                      struct error *err) {
    const struct scan_request *request = planner->request;
    struct file_list files = {0};
    size_t layout;
    TRY(monitor_check(request->monitor, err));
    TRY(find_layout(arena, planner, storage_of(request->table, partition), &layout, err));
    TRY(scan_list_files(arena, request, partition, &files, err));
    const struct file_layout *bound = &planner->splits->layouts.items[layout].file;
    struct file_list deletions = {0};
    const struct row_numbers *deleted;
    TRY(acid_choose_files(arena, request->table, partition, bound, &files, &deletions, err));
    bool skips_corrupt = false;
    TRY(properties_get_bool(request->settings, SKIP_CORRUPT_SETTING, &skips_corrupt, err));
    if (skips_corrupt)
        TRY(drop_corrupt_files(arena, bound, &files, request->monitor, err));
    TRY(acid_find_deleted_rows(arena, bound, &files, &deletions, &deleted, err));
    LIST_EACH (data, &files) {
        struct scan_file *file = ARENA_NEW(arena, struct scan_file);
        *file = (struct scan_file){.partition = partition, .layout = layout, .data = data};
        if (deleted && deleted[data - files.items].count)
            file->deleted = &deleted[data - files.items];
        struct stored_file stored = stored_file_describe(layout_of(planner, file), data);
        LIST_PUSH(arena, &planner->files,
                  (struct planned_file){.file = file, .weight = file_weight(&stored, data->text_size)});
    }
    return 0;
}

static void choose_sizes(struct split_planner *planner) {
    uint64_t total = 0;
    LIST_EACH (planned, &planner->files)
        total += planned->weight + OPENING_WEIGHT;
    uint64_t share = total / threads_available();
    planner->sizes.usual = MIN(MAX(share / SPLITS_PER_CORE, SPLIT_MIN_WEIGHT), SPLIT_MAX_WEIGHT);
    planner->sizes.largest = MIN(MAX(share / GROUPS_PER_CORE, WHOLE_GROUP_MIN_WEIGHT), WHOLE_GROUP_MAX_WEIGHT);
    planner->sizes.largest_undivided = share;
    if (planner->is_remote)
        planner->sizes.largest = REMOTE_GROUP_MAX_WEIGHT;
    else if (planner->request->filter) /* the rows that pass may all lie together */
        planner->sizes.most_indexed_rows = FILTERED_SPLIT_ROWS;
}

static int open_and_cut(void *context, size_t worker, size_t task, struct error *err) {
    struct split_planner *planner = context;
    struct planning_thread *thread = &planner->threads[worker];
    struct planned_file *planned = planner->to_open.items[task];
    const struct file_layout *layout = layout_of(planner, planned->file);
    struct arena opened = {0}, *metadata = arena_child(thread->kept);
    struct stored_file stored;
    int code = monitor_check(planner->request->monitor, err);
    if (code == 0)
        code = stored_file_open(&opened, layout, planned->file->data, &stored, err);
    if (code == 0)
        code = stored_file_read_metadata(metadata, &stored, err);
    arena_free(&opened);
    TRY(code);
    file_cut(thread->kept, &stored, &layout->read, planned->weight, planner->sizes, &planned->ranges);
    thread->metadata_bytes += metadata->reserved;
    if (thread->metadata_bytes <= planner->kept_bytes_per_thread)
        planned->file->metadata = stored.metadata;
    else
        arena_free(metadata);
    return 0;
}

static int cut_files(struct arena *arena, struct split_planner *planner, struct error *err) {
    LIST_EACH (planned, &planner->files) {
        const struct file_layout *layout = layout_of(planner, planned->file);
        struct stored_file stored = stored_file_describe(layout, planned->file->data);
        if (file_format_is_typed(layout->format) &&
            planned->weight > (planner->is_remote ? planner->sizes.usual : planner->sizes.largest / 2))
            LIST_PUSH(arena, &planner->to_open, planned);
        else
            file_cut(arena, &stored, &layout->read, planned->weight, planner->sizes, &planned->ranges);
    }
    size_t threads = MIN(planner->is_remote ? REMOTE_PARALLELISM : threads_available(), planner->to_open.count);
    planner->kept_bytes_per_thread = KEPT_METADATA_BYTES * MIN(threads_available(), threads) / MAX(threads, 1);
    planner->threads = ARENA_ARRAY(arena, struct planning_thread, threads);
    for (size_t i = 0; i < threads; i++)
        planner->threads[i].kept = arena_child(arena);
    return threads_run(threads, planner->to_open.count, open_and_cut, planner, err);
}

static void group_pieces(struct arena *arena, const struct split_planner *planner) {
    struct scan_splits *splits = planner->splits;
    uint64_t weight = 0;
    LIST_EACH (planned, &planner->files) {
        LIST_EACH (cut, &planned->ranges) {
            uint64_t stored_bytes = planned->file->data->length / planned->ranges.count;
            LIST_PUSH(arena, &splits->pieces,
                      (struct scan_piece){.file = planned->file, .range = cut->range, .stored_bytes = stored_bytes});
            if (planner->request->monitor)
                planner->request->monitor->bytes_total += stored_bytes;
            weight += cut->weight + OPENING_WEIGHT;
            if (weight >= planner->sizes.usual || planner->is_remote) {
                LIST_PUSH(arena, &splits->ends, splits->pieces.count);
                weight = 0;
            }
        }
    }
    if (weight)
        LIST_PUSH(arena, &splits->ends, splits->pieces.count);
}

bool scan_is_remote(const struct scan_request *request) {
    if (!table_has_files(request->table))
        return false;
    for (size_t i = 0; request->table->partition_keys.count && i < request->partition_count; i++)
        if (uri_is_remote(request->partitions[i]->directory))
            return true;
    return uri_is_remote(request->table->directory);
}

static bool are_cheap_to_reread(struct arena *arena, const struct scan_request *request,
                                const struct partition *partition) {
    struct file_layout layout;
    struct file_list files = {0};
    struct error ignored; /* the scan itself will meet it */
    if (file_layout_open(arena, request->table, storage_of(request->table, partition), &layout, &ignored))
        return false;
    if (file_format_is_columnar(layout.format))
        return true;
    if (!layout.serde || serde_syntax(layout.serde)->kind != SERDE_DELIMITED ||
        scan_list_files(arena, request, partition, &files, &ignored))
        return false;
    LIST_EACH (data, &files) {
        struct stored_file file = stored_file_describe(&layout, data);
        if (!stored_file_is_plain(&file))
            return false;
    }
    return true;
}

/* The last partition stands for them all. */
bool scan_is_cheap_to_repeat(const struct scan_request *request) {
    bool has_keys = request->table->partition_keys.count;
    if (!table_has_files(request->table) || scan_is_remote(request) || (has_keys && !request->partition_count))
        return false;
    struct arena arena = {0};
    bool is_cheap =
        are_cheap_to_reread(&arena, request, has_keys ? request->partitions[request->partition_count - 1] : NULL);
    arena_free(&arena);
    return is_cheap;
}

int scan_splits_plan(struct arena *arena, const struct scan_request *request, struct scan_splits *splits,
                     struct error *err) {
    struct split_planner planner = {.request = request, .splits = splits, .is_remote = scan_is_remote(request)};
    if (request->table->partition_keys.count == 0)
        TRY(list_files(arena, &planner, NULL, err));
    for (size_t i = 0; request->table->partition_keys.count && i < request->partition_count; i++)
        TRY(list_files(arena, &planner, request->partitions[i], err));
    choose_sizes(&planner);
    TRY(cut_files(arena, &planner, err));
    group_pieces(arena, &planner);
    return 0;
}
