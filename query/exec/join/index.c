/* Builds and searches the index for a range join or one branch of an OR join.
 *
 * Entries are sorted by the hash of their keys and then by the first bound, so those that satisfy both are one run.
 * Over the entries stands a tree of the greatest value of the second bound in each group of 8, 64, 512... entries,
 * with which a search skips the groups where nothing satisfies it. "Greater" is turned round for a bound that asks
 * for smaller values. */
#include "query/exec/join/index.h"

#include <stdlib.h>

enum { FANOUT_BITS = 3, MOST_LEVELS = 64 / FANOUT_BITS };

struct index_entry {
    uint64_t hash;
    struct join_row *row;
    union bound_value bounds[2];
    union bound_value greatest_ahead; /* second bound, in this entry and the later ones with its hash */
};

struct join_index {
    const struct join_search *search;
    struct arena *arena;
    struct index_entry *entries;
    size_t count;
    size_t *starts; /* of the entries whose hashes have the same top bits */
    unsigned hash_bits;
    bool is_text[2];
    union bound_value *greatest[MOST_LEVELS];
    size_t levels;
};

struct expr_list join_search_exprs(struct arena *arena, const struct join_search *search, bool right) {
    struct expr_list exprs = {0};
    LIST_EACH (key, &search->keys)
        LIST_PUSH(arena, &exprs, right ? key->right : key->left);
    for (size_t i = 0; i < search->bound_count; i++)
        LIST_PUSH(arena, &exprs, right ? search->bounds[i].right : search->bounds[i].left);
    return exprs;
}

static union bound_value bound_value_at(const struct vector *vector, size_t row) {
    if (vector->type->layout == LAYOUT_TEXT)
        return (union bound_value){.text = vector->texts[row]};
    if (vector->type->layout == LAYOUT_REAL)
        return (union bound_value){.number = real_order(vector->reals[row])};
    return (union bound_value){.number = vector->type->layout == LAYOUT_INT    ? vector->integers[row]
                                         : vector->type->layout == LAYOUT_WIDE ? vector->wides[row]
                                                                               : vector->booleans[row]};
}

static ALWAYS_INLINE int compare_values(const struct join_index *index, size_t bound, const union bound_value *a,
                                        const union bound_value *b) {
    int order =
        index->is_text[bound] ? slice_compare(a->text, b->text) : (a->number > b->number) - (a->number < b->number);
    return index->search->bounds[bound].right_is_greater ? order : -order;
}

static ALWAYS_INLINE bool satisfies(const struct join_index *index, size_t bound, const union bound_value *right,
                                    const union bound_value *left) {
    return compare_values(index, bound, right, left) >= index->search->bounds[bound].strict;
}

static int compare_entries(const void *first, const void *second, void *context) {
    const struct join_index *index = context;
    const struct index_entry *a = first, *b = second;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return index->search->bound_count ? compare_values(index, 0, a->bounds, b->bounds) : 0;
}

/* False if a NULL keeps the row from matching. */
static bool make_entry(const struct join_search *search, const struct batch *values, size_t row, uint64_t key_hash,
                       uint64_t search_hash, struct index_entry *entry) {
    for (size_t i = 0; i < values->column_count; i++)
        if (vector_is_null(&values->columns[i], row) && !(i < search->keys.count && search->keys.items[i].null_safe))
            return false;
    entry->hash = hash_word(key_hash, search_hash);
    for (size_t i = 0; i < search->bound_count; i++)
        entry->bounds[i] = bound_value_at(&values->columns[search->keys.count + i], row);
    return true;
}

struct index_builder {
    struct join_index *index;
    struct row_store *store;
    struct block_list blocks;
    struct projection *right;
    struct arena *scratch;
    struct index_entry *unsorted;
};

static int list_entries(void *context, struct worker_thread *worker, size_t morsel, struct error *err) {
    (void)morsel;
    const struct index_builder *builder = context;
    struct join_index *index = builder->index;
    const struct row_shape *shape = builder->store->shape;
    struct row_reader *reader = row_reader_new(builder->scratch, shape, 0, shape->field_count);
    char *rows[BATCH_ROWS];
    uint64_t hashes[BATCH_ROWS];
    LIST_EACH (block, &builder->blocks) {
        struct block_cursor cursor = block_cursor(*block);
        for (size_t count; (count = block_next_rows(&cursor, shape, rows, BATCH_ROWS));) {
            struct batch values;
            TRY(project(builder->right, worker, row_reader_read(reader, rows, count)->columns, NULL, count, &values,
                        err));
            hash_keys(values.columns, index->search->keys.count, count, hashes);
            for (size_t i = 0; i < count; i++) {
                struct index_entry *entry = &builder->unsorted[index->count];
                if (!join_row_can_match(builder->store, rows[i]) ||
                    !make_entry(index->search, &values, i, row_hash(rows[i]), hashes[i], entry))
                    continue;
                entry->row = (struct join_row *)rows[i];
                for (size_t bound = 0; bound < 2; bound++)
                    if (index->is_text[bound])
                        entry->bounds[bound].text = arena_slice(index->arena, entry->bounds[bound].text);
                index->count++;
            }
        }
    }
    return 0;
}

static void sort_entries(struct join_index *index, const struct index_entry *unsorted) {
    while ((size_t)2 << index->hash_bits < index->count)
        index->hash_bits++;
    size_t buckets = (size_t)1 << index->hash_bits;
    size_t *starts = index->starts = ARENA_ARRAY(index->arena, size_t, buckets + 2);
    for (size_t i = 0; i < index->count; i++)
        starts[partition_of(unsorted[i].hash, index->hash_bits) + 2]++;
    for (size_t i = 2; i <= buckets; i++)
        starts[i] += starts[i - 1];
    index->entries = arena_alloc_raw(index->arena, array_size(index->count, sizeof *index->entries));
    for (size_t i = 0; i < index->count; i++)
        index->entries[starts[partition_of(unsorted[i].hash, index->hash_bits) + 1]++] = unsorted[i];
    for (size_t i = 0; i < buckets; i++)
        if (starts[i + 1] - starts[i] > 1)
            qsort_r(index->entries + starts[i], starts[i + 1] - starts[i], sizeof *index->entries, compare_entries,
                    index);
}

static void build_tree(struct join_index *index) {
    for (struct index_entry *end = index->entries + index->count, *entry = end; entry-- > index->entries;) {
        bool is_beaten = entry + 1 < end && entry[1].hash == entry->hash &&
                         compare_values(index, 1, &entry[1].greatest_ahead, &entry->bounds[1]) > 0;
        entry->greatest_ahead = is_beaten ? entry[1].greatest_ahead : entry->bounds[1];
    }
    for (size_t below = index->count; below > 1; index->levels++) {
        size_t count = ((below - 1) >> FANOUT_BITS) + 1;
        union bound_value *level = index->greatest[index->levels] = ARENA_ARRAY(index->arena, union bound_value, count);
        for (size_t i = 0; i < below; i++) {
            const union bound_value *value =
                index->levels ? &index->greatest[index->levels - 1][i] : &index->entries[i].bounds[1];
            if (i % (1 << FANOUT_BITS) == 0 || compare_values(index, 1, value, &level[i >> FANOUT_BITS]) > 0)
                level[i >> FANOUT_BITS] = *value;
        }
        below = count;
    }
}

int join_index_build(struct arena *arena, struct row_store *store, struct block_list blocks, size_t rows,
                     const struct join_search *search, struct projection *right, struct join_index **out,
                     struct error *err) {
    struct join_index *index = *out = ARENA_NEW(arena, struct join_index);
    *index = (struct join_index){.search = search, .arena = arena_child(arena)};
    for (size_t i = 0; i < search->bound_count; i++)
        index->is_text[i] = search->bounds[i].right->type->layout == LAYOUT_TEXT;
    struct index_builder builder = {
        .index = index, .store = store, .blocks = blocks, .right = right, .scratch = arena_child(arena)};
    builder.unsorted = arena_alloc_raw(builder.scratch, array_size(rows, sizeof *builder.unsorted));
    TRY(run_morsels(store->step->execution, 1, list_entries, &builder, NULL, err));
    sort_entries(index, builder.unsorted);
    arena_free(builder.scratch);
    if (search->bound_count > 1)
        build_tree(index);
    reservation_add(reservation_new(arena, store->reservation->budget), (ptrdiff_t)index->arena->reserved);
    return 0;
}

/* Whether the entry has a larger hash or else, unless `to_end`, the same one and is within the first bound. */
static ALWAYS_INLINE bool is_reached(const struct join_index *index, const struct index_entry *entry,
                                     const struct index_entry *wanted, bool to_end) {
    if (entry->hash != wanted->hash)
        return entry->hash > wanted->hash;
    return !to_end && (!index->search->bound_count || satisfies(index, 0, entry->bounds, wanted->bounds));
}

/* Finds the first such entry between each low and high, and leaves it in both. The searches take each step together,
 * so that their cache misses overlap. */
static ALWAYS_INLINE void find_edges(const struct join_index *index, const struct index_entry *wanted, size_t count,
                                     bool to_end, size_t *lows, size_t *highs) {
    for (bool is_going = true; is_going;) {
        is_going = false;
        for (size_t i = 0; i < count; i++) {
            size_t low = lows[i], high = highs[i], middle = (low + high) / 2;
            if (low == high)
                continue;
            size_t reached = -(size_t)is_reached(index, &index->entries[middle], &wanted[i], to_end);
            lows[i] = low = (low & reached) | ((middle + 1) & ~reached);
            highs[i] = high = (middle & reached) | (high & ~reached);
            __builtin_prefetch(&index->entries[(low + high) / 2]);
            is_going = true;
        }
    }
}

void join_index_find(const struct join_index *index, const struct batch *left, const uint64_t *key_hashes,
                     struct index_cursor *cursors) {
    enum { AT_ONCE = 32 };
    uint64_t hashes[BATCH_ROWS];
    hash_keys(left->columns, index->search->keys.count, left->rows, hashes);
    for (size_t first = 0; first < left->rows; first += AT_ONCE, cursors += AT_ONCE) {
        struct index_entry wanted[AT_ONCE] = {0};
        size_t lows[AT_ONCE] = {0}, highs[AT_ONCE] = {0}, ends[AT_ONCE] = {0}, count = MIN(left->rows - first, AT_ONCE);
        for (size_t i = 0; i < count; i++) {
            if (!make_entry(index->search, left, first + i, key_hashes[first + i], hashes[first + i], &wanted[i]))
                continue;
            const size_t *bucket = &index->starts[partition_of(wanted[i].hash, index->hash_bits)];
            lows[i] = bucket[0];
            highs[i] = ends[i] = bucket[1];
        }
        find_edges(index, wanted, count, false, lows, highs);
        for (size_t i = 0; i < count; i++)
            if (lows[i] < ends[i] && index->entries[ends[i] - 1].hash == wanted[i].hash)
                lows[i] = ends[i];
        find_edges(index, wanted, count, true, lows, ends);
        for (size_t i = 0; i < count; i++)
            cursors[i] = (struct index_cursor){.next = highs[i], .end = ends[i], .second_bound = wanted[i].bounds[1]};
    }
}

/* The size of the largest group that starts at this entry and holds nothing within the second bound; else 0. */
static size_t skippable(const struct join_index *index, size_t at, const union bound_value *left) {
    size_t skipped = 0;
    for (size_t level = 0, size = 1 << FANOUT_BITS; level < index->levels && (at & (size - 1)) == 0;
         level++, size <<= FANOUT_BITS) {
        if (satisfies(index, 1, &index->greatest[level][at >> FANOUT_BITS * (level + 1)], left))
            break;
        skipped = size;
    }
    return skipped;
}

struct join_row *join_index_next(const struct join_index *index, struct index_cursor *cursor) {
    while (cursor->next < cursor->end) {
        const struct index_entry *entry = &index->entries[cursor->next];
        if (index->search->bound_count > 1 && !satisfies(index, 1, &entry->greatest_ahead, &cursor->second_bound))
            break;
        size_t skipped = skippable(index, cursor->next, &cursor->second_bound);
        cursor->next += MAX(skipped, 1);
        if (!skipped &&
            (index->search->bound_count < 2 || satisfies(index, 1, &entry->bounds[1], &cursor->second_bound)))
            return entry->row;
    }
    cursor->next = cursor->end;
    return NULL;
}
