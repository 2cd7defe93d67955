/* GROUP BY. Each thread aggregates into a table of its own, whose groups it stores by hash partition; the partitions
 * are then merged side by side. When memory is short, or the table is large and seldom hit, rows overflow instead,
 * unaggregated, to be added when their partition's turn comes. */
#include "query/exec/aggregate/aggregate.h"

#include "codec/base/map.h"
#include "query/exec/aggregate/groups.h"
#include "query/exec/aggregate/repeated_keys.h"
#include "query/exec/aggregate/states.h"
#include "query/exec/dense_keys.h"
#include "query/exec/operators_internal.h"

enum {
    PARTITION_BITS = 6,
    FEW_GROUPS = 4 * BATCH_ROWS, /* so few come out in the order of their keys, as they do from Hive */
    CACHED_GROUPS = 64 * KIB,
    GROUPS_OF_RUNS = 24 * KIB,
    MOST_DEFERRED_ROWS = 4 * MIB,
    MOST_GROWTH = 4, /* how many times the bytes of their rows groups may take, with their states and table */
    FEW_MORSELS = 8, /* so few are taken in order by collect_list, which costs little */
};

struct aggregation {
    struct consumer consumer;
    const struct step *step;
    const struct aggregate_plan *plan;
    struct projection *inputs, *outputs;
    struct reservation *reservation;
    struct row_store *groups, *overflow, *late_groups;
    bool needs_order, input_is_sorted, may_defer;
    unsigned merge_bits;
    size_t expected_groups;
    struct block_list *group_blocks, *overflow_blocks; /* of each partition */
    struct lanes *collecting, *merging;
};

struct aggregation_lane {
    struct aggregation *aggregation;
    struct group_table *table;
    struct states *states;
    size_t counted_contents, rows_seen;
    bool closed;   /* to new groups */
    bool bypassed; /* by all rows, as even the groups that it has keep growing, or few rows belong to them */
    size_t rows_since_closing, misses_since_closing;
    struct dense_keys *dense;
    struct repeated_keys repeats;
    struct row_reader *overflow_reader;
    struct buffer *merged; /* a partition's groups */
    size_t last_groups;    /* in the partition before */
    struct arena *scratch;
    struct vector *results; /* the keys, then the calls */
};

static void *make_lane(void *owner, struct arena *arena) {
    struct aggregation *aggregation = owner;
    const struct aggregate_plan *plan = aggregation->plan;
    struct aggregation_lane lane = {.aggregation = aggregation,
                                    .table = group_table_new(arena, aggregation->reservation),
                                    .dense = dense_keys_new(arena, aggregation->reservation, plan->keys.count),
                                    .states = states_new(arena, plan)};
    return arena_copy(arena, &lane, sizeof lane);
}

static void *make_merging_lane(void *owner, struct arena *arena) {
    struct aggregation_lane *lane = make_lane(owner, arena);
    const struct aggregate_plan *plan = lane->aggregation->plan;
    const struct row_shape *overflow = lane->aggregation->overflow->shape;
    lane->overflow_reader = row_reader_new(arena, overflow, 0, overflow->field_count);
    lane->merged = buffer_in(arena);
    lane->scratch = arena_child(arena);
    struct vector *result = lane->results = ARENA_ARRAY(arena, struct vector, plan->keys.count + plan->calls.count);
    LIST_EACH (key, &plan->keys)
        *result++ = vector_new(arena, key->variable->type);
    LIST_EACH (call, &plan->calls)
        *result++ = vector_new(arena, call->variable->type);
    return lane;
}

/* Returns through *missing how many of `groups` are NULL. */
static int add_rows(struct aggregation_lane *lane, struct store_lane *store, const struct batch *inputs,
                    const uint64_t *hashes, char **groups, size_t *missing, struct error *err) {
    size_t key_count = lane->aggregation->plan->keys.count;
    struct batch keys = {.columns = inputs->columns, .column_count = key_count, .rows = key_count ? inputs->rows : 1};
    row_source_set(store->source, &keys);
    *missing = group_table_find(lane->table, store, hashes, keys.rows, !lane->closed, groups);
    return states_update(lane->states, inputs->columns + key_count, inputs->rows, groups, *missing, err);
}

static void watch_memory(struct aggregation_lane *lane) {
    struct aggregation *aggregation = lane->aggregation;
    size_t contents = lane->states->contents->reserved;
    if (contents != lane->counted_contents)
        reservation_add(aggregation->reservation, (ptrdiff_t)(contents - lane->counted_contents));
    lane->counted_contents = contents;
    /* Half is left for merging. */
    size_t room = reservation_share(aggregation->reservation) / 2;
    if (aggregation->plan->keys.count && aggregation->reservation->bytes > room)
        lane->closed = true;
    lane->bypassed |= lane->closed && contents > room / aggregation->step->execution->threads;
}

/* Looking in a full table is not worth its cache misses if it seldom has the row's group. */
static void watch_misses(struct aggregation_lane *lane, size_t rows, size_t missing) {
    lane->rows_since_closing += lane->closed ? rows : 0;
    lane->misses_since_closing += missing;
    lane->bypassed |= lane->rows_since_closing > MAX(lane->table->count / 4, CACHED_GROUPS) &&
                      lane->misses_since_closing > lane->rows_since_closing / 4 * 3;
}

static bool is_mostly_missed(const struct aggregation_lane *lane, size_t least_groups) {
    return lane->table->count > least_groups && lane->table->count > lane->rows_seen / 4 * 3 &&
           !lane->aggregation->needs_order;
}

static void find_or_add(struct aggregation_lane *lane, struct store_lane *store, const struct batch *keys,
                        char **groups) {
    uint64_t hashes[BATCH_ROWS];
    hash_keys(keys->columns, keys->column_count, keys->rows, hashes);
    row_source_set(store->source, keys);
    group_table_find(lane->table, store, hashes, keys->rows, true, groups);
}

/* Sets every row's group while looking up only some of the keys, if they allow that. */
static bool find_by_shortcut(struct aggregation_lane *lane, struct store_lane *store, const struct batch *keys,
                             char **groups) {
    char *found[BATCH_ROWS];
    struct batch unknown;
    if (dense_keys_find(lane->dense, keys, groups, &unknown)) {
        find_or_add(lane, store, &unknown, found);
        dense_keys_learn(lane->dense, found, groups);
        lane->rows_seen += keys->rows;
        return true;
    }
    if (!repeated_keys_find(&lane->repeats, lane->states->arena, keys))
        return false;
    /* Groups that come in runs are seldom met again, so the table can stay small. The merge joins any that are. */
    if (lane->repeats.are_runs && is_mostly_missed(lane, GROUPS_OF_RUNS) && store->rows < MOST_DEFERRED_ROWS) {
        group_table_empty(lane->table);
        lane->rows_seen = 0;
    }
    find_or_add(lane, store, &lane->repeats.different, found);
    for (size_t i = 0; i < keys->rows; i++)
        groups[i] = found[lane->repeats.positions[i]];
    lane->rows_seen += lane->repeats.different.rows;
    return true;
}

/* A table that has outgrown the cache, and is still mostly missed, is slower than adding the rows by partition later.
 * That holds rows and not groups, so it is done only for so many. */
static bool should_defer(const struct aggregation_lane *lane, const struct store_lane *overflow) {
    return lane->aggregation->may_defer && is_mostly_missed(lane, CACHED_GROUPS) &&
           overflow->rows < MOST_DEFERRED_ROWS && !overflow->store->spilled;
}

static int collect(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                   struct error *err) {
    struct aggregation *aggregation = (struct aggregation *)consumer;
    struct batch inputs;
    uint64_t hashes[BATCH_ROWS];
    TRY(project_or_split(aggregation->inputs, worker, batch, &inputs, err));
    const struct worker_thread *owner = worker;
    if (aggregation->needs_order && (aggregation->input_is_sorted || worker_morsel_count(worker) <= FEW_MORSELS)) {
        TRY(worker_await_turn(worker, err));
        owner = aggregation->step->execution->workers;
    }

    struct aggregation_lane *lane = lane_of(aggregation->collecting, owner);
    char *groups[BATCH_ROWS];
    size_t missing = inputs.rows;
    struct store_lane *overflow = store_lane_of(aggregation->overflow, owner);
    struct batch keys = {.columns = inputs.columns, .column_count = aggregation->plan->keys.count, .rows = inputs.rows};
    if (!lane->closed && find_by_shortcut(lane, store_lane_of(aggregation->groups, owner), &keys, groups)) {
        TRY(states_update(lane->states, inputs.columns + keys.column_count, inputs.rows, groups, false, err));
        watch_memory(lane);
        return 0;
    }
    bool adds = !lane->bypassed && !should_defer(lane, overflow);
    lane->rows_seen += adds ? inputs.rows : 0;
    hash_keys(keys.columns, keys.column_count, keys.rows, hashes);
    if (adds) {
        TRY(add_rows(lane, store_lane_of(aggregation->groups, owner), &inputs, hashes, groups, &missing, err));
        watch_misses(lane, inputs.rows, missing);
        watch_memory(lane);
    }
    if (!missing)
        return 0;
    row_index rows[BATCH_ROWS];
    for (size_t i = 0, count = 0; missing < inputs.rows && count < missing; i++) {
        rows[count] = (row_index)i;
        count += !groups[i];
    }
    TRY(store_append(overflow, &inputs, missing < inputs.rows ? rows : NULL, missing, hashes, NULL, err));
    return store_spill_if_needed(overflow, worker, err);
}

static void keep_group(struct aggregation_lane *lane, char *group) {
    buffer_append(lane->merged, (struct slice){(const char *)&group, sizeof group});
}

/* Enters the blocks' groups that belong to the partition, merging those that several threads met. */
static int merge_groups(struct aggregation_lane *lane, struct block_list blocks, size_t partition, struct error *err) {
    const struct aggregation *aggregation = lane->aggregation;
    const struct row_shape *shape = aggregation->groups->shape;
    char *rows[BATCH_ROWS], *known[BATCH_ROWS];
    LIST_EACH (block, &blocks) {
        struct block_cursor cursor = block_cursor(*block);
        for (size_t count; (count = block_next_rows(&cursor, shape, rows, BATCH_ROWS));) {
            group_table_reserve(lane->table, count);
            size_t repeats = 0;
            for (size_t i = 0; i < count; i++)
                group_table_prefetch(lane->table, row_hash(rows[i]));
            for (size_t i = 0; i < count; i++) {
                if (partition_of(row_hash(rows[i]), aggregation->merge_bits) != partition)
                    continue;
                known[repeats] = group_table_adopt(lane->table, shape, rows[i]);
                if (known[repeats] == rows[i])
                    keep_group(lane, rows[i]);
                else
                    rows[repeats++] = rows[i];
            }
            TRY(states_merge(lane->states, known, rows, repeats, err));
        }
    }
    return 0;
}

static int add_overflow(struct aggregation_lane *lane, struct worker_thread *worker, struct block_list blocks,
                        struct error *err) {
    struct aggregation *aggregation = lane->aggregation;
    struct store_lane *late = store_lane_of(aggregation->late_groups, worker);
    char *rows[BATCH_ROWS];
    uint64_t hashes[BATCH_ROWS];
    LIST_EACH (block, &blocks) {
        struct block_cursor cursor;
        TRY(store_read_block(aggregation->overflow, worker, *block, &cursor, err));
        for (size_t count, missing;
             (count = block_next_rows(&cursor, aggregation->overflow->shape, rows, BATCH_ROWS));) {
            for (size_t i = 0; i < count; i++)
                hashes[i] = row_hash(rows[i]);
            TRY(add_rows(lane, late, row_reader_read(lane->overflow_reader, rows, count), hashes, rows, &missing, err));
        }
    }
    store_release(aggregation->overflow, blocks);
    return 0;
}

static int put_out(struct aggregation_lane *lane, struct worker_thread *worker, struct error *err) {
    const struct aggregation *aggregation = lane->aggregation;
    const struct row_shape *shape = aggregation->groups->shape;
    char **groups = (char **)lane->merged->data;
    size_t total = lane->merged->size / sizeof *groups;
    if (!aggregation->merge_bits && total > 1)
        groups_sort(shape, groups, total);
    for (size_t first = 0, count; first < total; first += count) {
        count = MIN(total - first, aggregation->step->execution->batch_rows);
        arena_reset(lane->scratch);
        for (size_t key = 0; key < shape->key_count; key++)
            rows_gather(shape, key, groups + first, count, false, lane->scratch, &lane->results[key]);
        TRY(states_finish(lane->states, groups + first, count, lane->results + shape->key_count, err));
        struct batch batch;
        TRY(project(aggregation->outputs, worker, lane->results, NULL, count, &batch, err));
        TRY(consumer_push(aggregation->step->next, worker, &batch, err));
    }
    return 0;
}

static int finish_partition(void *context, struct worker_thread *worker, size_t partition, struct error *err) {
    struct aggregation *aggregation = context;
    struct aggregation_lane *lane = lane_of(aggregation->merging, worker);
    unsigned bits = aggregation->merge_bits, stored_bits = aggregation->groups->partition_bits;
    size_t first = bits ? partition >> (bits - stored_bits) : 0, end = bits ? first + 1 : (size_t)1 << stored_bits;
    /* Partitions are alike, and a table with room to spare has few collisions. */
    group_table_reserve(lane->table,
                        MAX(aggregation->expected_groups >> bits, 2 * MIN(lane->last_groups, CACHED_GROUPS)));
    for (size_t stored = first; stored < end; stored++)
        TRY(merge_groups(lane, aggregation->group_blocks[stored], partition, err));
    TRY(add_overflow(lane, worker, aggregation->overflow_blocks[partition], err));

    struct block_list late = store_detach(store_lane_of(aggregation->late_groups, worker), 0);
    LIST_EACH (block, &late)
        for (struct block_cursor cursor = block_cursor(*block); cursor.next < cursor.end;
             cursor.next += row_size(aggregation->groups->shape, cursor.next))
            keep_group(lane, cursor.next);
    if (!aggregation->plan->keys.count && !lane->merged->size)
        keep_group(lane, arena_alloc(lane->states->contents, aggregation->groups->shape->fixed_size));
    int code = put_out(lane, worker, err);

    store_release(aggregation->late_groups, late);
    lane->last_groups = lane->table->count;
    group_table_empty(lane->table);
    arena_reset(lane->states->contents);
    lane->merged->size = 0;
    return code;
}

static struct block_list *list_partitions(struct arena *arena, struct row_store *store) {
    size_t count = (size_t)1 << store->partition_bits;
    struct block_list *partitions = ARENA_ARRAY(arena, struct block_list, count);
    for (size_t i = 0; i < count; i++)
        partitions[i] = store_blocks(arena, store, i);
    return partitions;
}

static bool has_bounded_states(const struct aggregation *aggregation) {
    LIST_EACH (call, &aggregation->plan->calls)
        if (!call->function->aggregate->is_bounded)
            return false;
    return true;
}

/* The bytes that groups will take for each byte of the overflowed rows, judging by a sample of the hashes. */
static int estimate_growth(struct aggregation *aggregation, double *growth, struct error *err) {
    enum { SAMPLED_SHARE = 64, TABLE_BYTES = 6 * sizeof(uint64_t) };
    struct row_store *overflow = aggregation->overflow;
    struct block_list blocks = store_blocks(aggregation->step->arena, overflow, 0);
    struct arena *arena = arena_child(aggregation->step->arena);
    struct map *hashes = map_in(arena);
    double row_bytes = 1, group_bytes = 1;
    LIST_EACH (block, &blocks) {
        struct block_cursor cursor;
        TRY(store_read_block(overflow, aggregation->step->execution->workers, *block, &cursor, err));
        for (size_t size; cursor.next < cursor.end; cursor.next += size) {
            size = row_size(overflow->shape, cursor.next);
            if (row_hash(cursor.next) % SAMPLED_SHARE)
                continue;
            void **seen = map_put(hashes, (struct slice){.data = cursor.next, .size = sizeof(uint64_t)});
            row_bytes += (double)size;
            group_bytes += *seen ? 0 : (double)(2 * size + aggregation->groups->shape->fixed_size + TABLE_BYTES);
            *seen = hashes;
        }
    }
    arena_free(arena);
    *growth = MAX(MIN(group_bytes / row_bytes, MOST_GROWTH), 1.0 / MOST_GROWTH);
    return 0;
}

int aggregation_finish(struct consumer *consumer, struct error *err) {
    struct aggregation *aggregation = (struct aggregation *)consumer;
    const struct step *step = aggregation->step;
    for (size_t i = 0; i < aggregation->collecting->count; i++) {
        struct aggregation_lane *lane = aggregation->collecting->slots[i].state;
        if (lane) {
            group_table_clear(lane->table);
            dense_keys_clear(lane->dense);
        }
    }
    size_t room = reservation_share(aggregation->reservation) / step->execution->threads;
    double growth = MOST_GROWTH;
    if (store_bits_to_fit(aggregation->overflow, room / MOST_GROWTH) > PARTITION_BITS &&
        has_bounded_states(aggregation))
        TRY(estimate_growth(aggregation, &growth, err));
    room = (size_t)((double)room / growth);
    unsigned bits = store_bits_to_fit(aggregation->overflow, room);
    if (bits > aggregation->overflow->partition_bits)
        TRY(store_repartition(aggregation->overflow, bits, aggregation->needs_order, &aggregation->overflow, err));
    bool few = store_rows(aggregation->groups) <= FEW_GROUPS && !store_rows(aggregation->overflow);
    aggregation->expected_groups = store_rows(aggregation->groups) + store_rows(aggregation->overflow) / 4;
    aggregation->merge_bits = few ? 0 : bits;
    aggregation->group_blocks = list_partitions(step->arena, aggregation->groups);
    aggregation->overflow_blocks = list_partitions(step->arena, aggregation->overflow);
    TRY(run_morsels(step->execution, (size_t)1 << aggregation->merge_bits, finish_partition, aggregation, step->next,
                    err));
    store_discard_all(aggregation->overflow);
    return 0;
}

struct consumer *aggregation_new(const struct step *step, bool may_defer) {
    const struct aggregate_plan *plan = &step->plan->aggregate;
    struct expr_list inputs = {0};
    struct variable_list results = {0};
    LIST_EACH (key, &plan->keys) {
        LIST_PUSH(step->arena, &inputs, key->expr);
        LIST_PUSH(step->arena, &results, key->variable);
    }
    LIST_EACH (call, &plan->calls)
        LIST_PUSH(step->arena, &results, call->variable);
    struct row_shape *group_shape =
        row_shape_new(step->arena, &inputs, inputs.count, STATES_OFFSET + states_size(plan));
    states_list_inputs(step->arena, plan, &inputs);

    struct reservation *reservation = reservation_new(step->arena, step->execution->budget);
    struct aggregation *aggregation = ARENA_NEW(step->arena, struct aggregation);
    *aggregation =
        (struct aggregation){.consumer = {.push = collect},
                             .step = step,
                             .plan = plan,
                             .inputs = projection_new(step, inputs, &step_input(step)->outputs),
                             .outputs = projection_of_variables(step, &step->plan->outputs, &results),
                             .reservation = reservation,
                             .groups = store_new(step, group_shape, reservation, PARTITION_BITS),
                             .overflow = store_new(step, row_shape_new(step->arena, &inputs, 0, sizeof(uint64_t)),
                                                   reservation, PARTITION_BITS),
                             .late_groups = store_new(step, group_shape, reservation, 0),
                             .needs_order = states_need_order(plan),
                             .may_defer = may_defer,
                             .input_is_sorted = plan_is_sorted(step_input(step)),
                             .collecting = lanes_new(step, make_lane, aggregation),
                             .merging = lanes_new(step, make_merging_lane, aggregation)};
    return &aggregation->consumer;
}

int produce_aggregate(const struct step *step, struct error *err) {
    struct consumer *aggregation = aggregation_new(step, true);
    TRY(produce(step->execution, step_input(step), aggregation, err));
    return aggregation_finish(aggregation, err);
}
