/* Builds filters from the keys on a join's right, for the scans on its left. */
#include "query/exec/join/runtime_filter.h"

#include "catalog/meta/model.h"
#include "catalog/meta/partition_value.h"
#include "query/plan/build.h"

enum {
    KEYS_PER_WORD = 4,
    SMALL_BITMAP_WORDS = 128 * KIB,
    MOST_KEYS = 8 << 20, /* past this, testing a row costs about what the join's own lookup does */
};

struct filter_maker {
    const struct step *step;
    struct row_store *store;
    struct block_list blocks;
    struct runtime_filter *earliest; /* the execution's list before this join added to it */
    struct lanes *keys;
};

static uint64_t bits_of(uint64_t hash) {
    return (uint64_t)1 << (hash >> 58) | (uint64_t)1 << (hash >> 52 & 63) | (uint64_t)1 << (hash >> 46 & 63);
}

/* Which of the table's partition keys a scan's variable is; SIZE_MAX if none. */
static size_t partition_key_of(const struct plan *scan, const struct variable *variable) {
    const struct table *table = scan->scan.request.table;
    LIST_EACH (column, &scan->scan.columns) {
        size_t key = column->column - table->columns.count;
        if (column->variable == variable && key < table->partition_keys.count &&
            type_equal(variable->type, table->partition_keys.items[key].type))
            return key;
    }
    return SIZE_MAX;
}

static void add_key(struct filter_maker *maker, const struct plan *scan, const struct variable *key, size_t column,
                    bool on_partitions) {
    struct arena *arena = maker->step->arena;
    struct runtime_filter **list = &maker->step->execution->runtime_filters, *filter = *list;
    while (filter != maker->earliest && (filter->scan != scan || filter->on_partitions != on_partitions))
        filter = filter->earlier;
    if (filter == maker->earliest) {
        filter = ARENA_NEW(arena, struct runtime_filter);
        *filter = (struct runtime_filter){.scan = scan, .on_partitions = on_partitions, .earlier = *list};
        filter->key_columns = ARENA_ARRAY(arena, size_t, maker->store->shape->key_count);
        *list = filter;
    }
    for (size_t i = 0; i < filter->keys.count; i++)
        if (filter->key_columns[i] == column)
            return;
    filter->key_columns[filter->keys.count] = column;
    LIST_PUSH(arena, &filter->keys, key);
}

/* The variable of a join's other input that must equal this one for rows to match, or NULL. */
static const struct variable *partner_of(const struct plan *join, const struct variable *variable) {
    LIST_EACH (key, &join->join.keys)
        if (key->left->kind == EXPR_VARIABLE && key->right->kind == EXPR_VARIABLE &&
            (key->left->variable == variable || key->right->variable == variable))
            return key->left->variable == variable ? key->right->variable : key->left->variable;
    return NULL;
}

/* Follows a key down to the scans that supply it, through the nodes whose other rows do not depend on its rows. An
 * outer join may make up a row in place of one dropped, but the key is NULL there and matches nothing. A row that could
 * match only rows that are dropped is dropped too. */
static void trace(struct filter_maker *maker, const struct plan *plan, const struct variable *key, size_t column) {
    size_t position = variable_list_find(&plan->outputs, key);
    if (position == SIZE_MAX)
        return;
    if (plan->kind == PLAN_SCAN) {
        if (plan->estimated_rows > (double)store_rows(maker->store) / 2)
            add_key(maker, plan, key, column, false);
        if (partition_key_of(plan, key) != SIZE_MAX)
            add_key(maker, plan, key, column, true);
    } else if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE) {
        LIST_EACH (assignment, plan->kind == PLAN_PROJECT ? &plan->project : &plan->aggregate.keys)
            if (assignment->variable == key && assignment->expr->kind == EXPR_VARIABLE)
                trace(maker, plan->inputs.items[0], assignment->expr->variable, column);
    } else if (plan->kind == PLAN_UNION_ALL) {
        LIST_EACH (input, &plan->inputs)
            trace(maker, *input, (*input)->outputs.items[position], column);
    } else if (plan->kind == PLAN_FILTER || plan->kind == PLAN_GENERATE || plan->kind == PLAN_JOIN) {
        const struct variable *partner = plan->kind == PLAN_JOIN ? partner_of(plan, key) : NULL;
        LIST_EACH (input, &plan->inputs)
            trace(maker, *input, variable_list_has(&(*input)->outputs, key) ? key : partner, column);
    }
}

static void *make_key_vectors(void *owner, struct arena *arena) {
    const struct row_shape *shape = owner;
    return row_reader_new(arena, shape, 0, shape->key_count);
}

static void set_bits(_Atomic uint64_t *word, uint64_t bits) {
    if (bits & ~atomic_load_explicit(word, memory_order_relaxed))
        atomic_fetch_or_explicit(word, bits, memory_order_relaxed);
}

/* Keys often come in order, so the bits of one word are gathered before it is changed. */
static void insert_into_bitmap(struct runtime_filter *filter, const struct vector *keys, size_t rows) {
    int64_t least = filter->ranges[filter->key_columns[0]].least;
    uint64_t word = 0, bits = 0;
    for (size_t i = 0; i < rows; i++) {
        if (vector_is_null(keys, i))
            continue;
        uint64_t position = key_position(keys->integers[i], least, filter->bit_count);
        if (position / 64 != word) {
            set_bits(&filter->words[word], bits);
            word = position / 64;
            bits = 0;
        }
        bits |= (uint64_t)1 << position % 64;
    }
    set_bits(&filter->words[word], bits);
}

static void insert_keys(struct runtime_filter *filter, const struct batch *keys) {
    struct vector chosen[filter->keys.count];
    for (size_t i = 0; i < filter->keys.count; i++)
        chosen[i] = keys->columns[filter->key_columns[i]];
    for (size_t i = 0; filter->summaries && i < filter->keys.count; i++)
        key_summary_add(&filter->summaries[i], &chosen[i], keys->rows);
    if (filter->bit_count) {
        insert_into_bitmap(filter, chosen, keys->rows);
        return;
    }
    uint64_t hashes[BATCH_ROWS];
    hash_keys(chosen, filter->keys.count, keys->rows, hashes);
    for (size_t i = 0; i < keys->rows; i++)
        __builtin_prefetch((void *)&filter->words[hashes[i] & filter->word_mask], 1);
    for (size_t i = 0; i < keys->rows; i++)
        set_bits(&filter->words[hashes[i] & filter->word_mask], bits_of(hashes[i]));
}

static int insert_block(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    struct filter_maker *maker = context;
    struct row_reader *reader = lane_of(maker->keys, worker);
    struct block_cursor cursor;
    TRY(store_read_block(maker->store, worker, maker->blocks.items[index], &cursor, err));
    char *rows[BATCH_ROWS];
    for (size_t count; (count = block_next_rows(&cursor, reader->shape, rows, BATCH_ROWS));) {
        const struct batch *keys = row_reader_read(reader, rows, count);
        struct runtime_filter *filter = maker->step->execution->runtime_filters;
        for (; filter != maker->earliest; filter = filter->earlier)
            insert_keys(filter, keys);
    }
    return 0;
}

static uint64_t bitmap_size(const struct key_range *range, size_t bloom_words) {
    uint64_t values = key_range_size(range);
    return values / 64 <= MAX(2 * bloom_words, SMALL_BITMAP_WORDS) ? values : 0;
}

/* A bitmap of one of several keys is much cheaper to test than their hash, and may drop most of the same rows. */
static void add_single_key_filters(const struct filter_maker *maker, const struct key_range *ranges,
                                   size_t bloom_words) {
    struct runtime_filter **list = &maker->step->execution->runtime_filters;
    for (const struct runtime_filter *filter = *list; filter != maker->earliest; filter = filter->earlier) {
        for (size_t i = 0; filter->keys.count > 1 && !filter->on_partitions && i < filter->keys.count; i++) {
            if (!bitmap_size(&ranges[filter->key_columns[i]], bloom_words))
                continue;
            struct runtime_filter single = {.scan = filter->scan,
                                            .keys = {.items = &filter->keys.items[i], .count = 1},
                                            .key_columns = &filter->key_columns[i],
                                            .is_part = true,
                                            .earlier = *list};
            *list = arena_copy(maker->step->arena, &single, sizeof single);
        }
    }
}

static void remove_filters(void *resource) {
    struct filter_maker *maker = resource;
    maker->step->execution->runtime_filters = maker->earliest;
}

int runtime_filters_add(const struct step *step, struct row_store *store, struct block_list blocks,
                        const struct key_range *ranges, struct error *err) {
    size_t rows = store_rows(store), words = 64;
    if (rows > MOST_KEYS)
        return 0;
    struct filter_maker *maker = ARENA_NEW(step->arena, struct filter_maker);
    *maker = (struct filter_maker){.step = step,
                                   .store = store,
                                   .blocks = blocks,
                                   .earliest = step->execution->runtime_filters,
                                   .keys = lanes_new(step, make_key_vectors, store->shape)};
    arena_defer(step->arena, remove_filters, maker);
    const struct join_plan *join = &step->plan->join;
    for (size_t i = 0; i < join->keys.count; i++)
        if (!join->keys.items[i].null_safe && join->keys.items[i].left->kind == EXPR_VARIABLE)
            trace(maker, step->plan->inputs.items[0], join->keys.items[i].left->variable, i);

    while (words * KEYS_PER_WORD < rows)
        words *= 2;
    add_single_key_filters(maker, ranges, words);
    struct runtime_filter *filter = step->execution->runtime_filters;
    if (filter == maker->earliest)
        return 0;
    for (; filter != maker->earliest; filter = filter->earlier) {
        filter->ranges = ranges;
        filter->bit_count = filter->keys.count == 1 ? bitmap_size(&ranges[filter->key_columns[0]], words) : 0;
        filter->words =
            ARENA_ARRAY(step->arena, _Atomic uint64_t, filter->bit_count ? filter->bit_count / 64 + 1 : words);
        filter->word_mask = words - 1;
        if (!filter->on_partitions && !filter->is_part &&
            file_format_is_typed(filter->scan->scan.request.table->storage.format))
            filter->summaries = key_summaries_new(step->arena, filter->keys.count, rows);
    }
    return run_morsels(step->execution, blocks.count, insert_block, maker, NULL, err);
}

static size_t apply_bitmap(const struct runtime_filter *filter, const int64_t *keys, size_t rows,
                           row_index *restrict kept) {
    const uint64_t *words = (const uint64_t *)filter->words, size = filter->bit_count;
    int64_t least = filter->ranges[filter->key_columns[0]].least;
    uint8_t flags[BATCH_ROWS];
#pragma GCC unroll 4
    for (size_t i = 0; i < rows; i++) {
        uint64_t position = key_position(keys[i], least, size);
        flags[i] = (words[position / 64] & (uint64_t)1 << position % 64) != 0;
    }
    return select_flagged(flags, rows, kept);
}

size_t runtime_filter_apply(const struct runtime_filter *filter, const struct vector *keys, size_t rows,
                            row_index *kept) {
    if (filter->bit_count)
        return apply_bitmap(filter, keys->integers, rows, kept);
    uint64_t hashes[BATCH_ROWS];
    hash_keys(keys, filter->keys.count, rows, hashes);
    const uint64_t *words = (const uint64_t *)filter->words;
    uint8_t flags[BATCH_ROWS];
    for (size_t i = 0, mask = filter->word_mask; i < rows; i++)
        flags[i] = (bits_of(hashes[i]) & ~words[hashes[i] & mask]) == 0;
    return select_flagged(flags, rows, kept);
}

static bool may_hold(struct arena *arena, const struct runtime_filter *filter, const struct partition *partition) {
    struct value values[filter->keys.count];
    struct vector keys[filter->keys.count];
    for (size_t i = 0; i < filter->keys.count; i++) {
        const struct variable *key = filter->keys.items[i];
        const char *text = partition->values.items[partition_key_of(filter->scan, key)];
        values[i] = partition_value(arena, key->type, text);
        keys[i] = (struct vector){.type = key->type, .data = &values[i]};
    }
    return runtime_filter_apply(filter, keys, 1, &(row_index){0});
}

static void add_key_bounds(struct arena *arena, const struct runtime_filter *filter, struct scan_request *request) {
    for (size_t i = 0; i < filter->keys.count; i++)
        LIST_EACH (column, &filter->scan->scan.columns)
            if (column->variable == filter->keys.items[i] && column->column < request->table->columns.count)
                request->filter = filter_both(arena, request->filter,
                                              key_summary_filter(arena, &filter->summaries[i],
                                                                 &filter->ranges[filter->key_columns[i]],
                                                                 column->column, column->variable->type));
}

void runtime_filters_narrow(const struct step *scan, struct scan_request *request) {
    for (const struct runtime_filter *filter = scan->execution->runtime_filters; filter; filter = filter->earlier) {
        if (filter->scan == scan->plan && filter->summaries)
            add_key_bounds(scan->arena, filter, request);
        if (filter->scan != scan->plan || !filter->on_partitions)
            continue;
        const struct partition **kept = ARENA_ARRAY(scan->arena, const struct partition *, request->partition_count);
        size_t count = 0;
        for (size_t i = 0; i < request->partition_count; i++) {

            kept[count] = request->partitions[i];
            count += may_hold(scan->arena, filter, kept[count]);
        }
        request->partitions = kept;
        request->partition_count = count;
    }
}
