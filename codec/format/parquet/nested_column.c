/* Reads an ARRAY, a MAP or a STRUCT. Each wanted leaf decodes the batch's entries with their levels, and the values
 * are then put together from those, a node of the schema at a time. */
#include "codec/format/encoding/gather.h"
#include "codec/format/parquet/columns.h"

/* Runs of levels let a small page stand for any number of elements. This is for all of a batch's leaves. */
enum { MAX_BATCH_ENTRIES = 1 << 24 };

struct entry_levels {
    uint8_t repetition, definition;
};

struct nested_leaf {
    uint64_t batch;
    struct buffer *levels; /* of each entry */
    struct buffer *values; /* in the layout, of the entries that are not NULL */

    /* Repetition levels of the last page, decoded ahead because only the next row shows where one ends. */
    uint32_t ahead[BATCH_ROWS];
    size_t ahead_next, ahead_count;
};

static int fail_levels(struct error *err) {
    return fail(err, EBADMSG, "a page's levels are damaged or too few");
}

static int read_levels(struct rle_decoder *decoder, uint32_t *levels, size_t count, struct error *err) {
    if (!decoder->width)
        memset(levels, 0, count * sizeof *levels);
    return !decoder->width || rle_read(decoder, levels, count) ? 0 : fail_levels(err);
}

static int append_values(struct chunk_reader *reader, struct parquet_page *page, size_t count, struct error *err) {
    struct buffer *values = reader->nested->values;
    size_t width = layout_width(reader->leaf->type->layout);
    TRY(buffer_try_reserve(values, count * width, err));
    char *out = buffer_reserve(values, count * width);
    values->size += count * width;
    if (!parquet_uses_dictionary(page->encoding))
        return value_decoder_read(&page->values, count, out, reader->pool->batch_arena, err);
    uint32_t codes[BATCH_ROWS];
    TRY(chunk_load_dictionary(reader, err));
    TRY(value_decoder_read_codes(&page->values, count, reader->dictionary.count, codes, err));
    gather_entries(out, reader->dictionary.entries->data, width, codes, NULL, 0, count);
    return 0;
}

/* Takes the page's next entries, whose repetition levels are ahead, and appends or skips them. */
static int take_entries(struct chunk_reader *reader, struct parquet_page *page, size_t count, bool keeps,
                        struct error *err) {
    struct nested_leaf *state = reader->nested;
    const struct parquet_leaf *leaf = reader->leaf;
    uint32_t definitions[BATCH_ROWS];
    const uint32_t *repetitions = state->ahead + state->ahead_next;
    state->ahead_next += count;
    page->entries_read += count;
    TRY(read_levels(&page->definitions, definitions, count, err));
    uint32_t present = 0, too_high = 0;
    for (size_t i = 0; i < count; i++) {
        too_high |= (definitions[i] > leaf->max_definition) | (repetitions[i] > leaf->max_repetition);
        present += definitions[i] == leaf->max_definition;
    }
    if (too_high)
        return fail_levels(err);
    if (!keeps)
        return value_decoder_skip(&page->values, present, err);
    if ((reader->pool->nested_entries += count) > MAX_BATCH_ENTRIES)
        return fail(err, EFBIG, "a few rows hold more than %d nested values", MAX_BATCH_ENTRIES);
    TRY(buffer_try_reserve(state->levels, count * sizeof(struct entry_levels), err));
    struct entry_levels *levels = (struct entry_levels *)buffer_reserve(state->levels, count * sizeof *levels);
    state->levels->size += count * sizeof *levels;
    for (size_t i = 0; i < count; i++)
        levels[i] = (struct entry_levels){.repetition = (uint8_t)repetitions[i], .definition = (uint8_t)definitions[i]};
    return append_values(reader, page, present, err);
}

/* Finds the page with the next entry, and decodes levels ahead. *page is NULL at the chunk's end. While rows are being
 * skipped, *skippable says how many, and whole pages of a leaf that is not repeated are taken off it unloaded. */
static int look_ahead(struct chunk_reader *reader, uint64_t *skippable, struct parquet_page **out, struct error *err) {
    struct nested_leaf *state = reader->nested;
    struct parquet_page *page = reader->held ? reader->pages.items[reader->held - 1] : NULL;
    for (*out = NULL; !page || page->entries_read == page->entries;) {
        if (!chunk_has_more_pages(reader))
            return 0;
        if (skippable)
            chunk_release_pages(reader, false);
        TRY(chunk_next_page(reader, err));
        page = reader->pages.items[reader->held - 1];
        state->ahead_next = state->ahead_count = 0;
        if (skippable && !reader->leaf->max_repetition && page->entries <= *skippable) {
            *skippable -= page->entries;
            page->entries_read = page->entries;
        }
    }
    *out = page;
    TRY(chunk_load_page(reader, page, err));
    if (state->ahead_next < state->ahead_count)
        return 0;
    state->ahead_next = 0;
    state->ahead_count = MIN(page->entries - page->entries_read, BATCH_ROWS);
    return read_levels(&page->repetitions, state->ahead, state->ahead_count, err) ? chunk_locate(reader, page, err) : 0;
}

/* Takes whole rows. A row may go on in the next page. */
static int take_rows(struct chunk_reader *reader, uint64_t rows, bool keeps, struct error *err) {
    struct nested_leaf *state = reader->nested;
    reader->rows_read += rows;
    for (bool is_done = !rows; !is_done;) {
        struct parquet_page *page;
        TRY(look_ahead(reader, keeps ? NULL : &rows, &page, err));
        if (!page && rows)
            return FAIL_CORRUPT(reader->pool->source, reader->next_offset, err, "a column has too few rows");
        if (!page)
            break;
        size_t count = 0;
        for (const uint32_t *ahead = state->ahead + state->ahead_next; state->ahead_next + count < state->ahead_count;
             count++) {
            is_done = !rows & !ahead[count];
            if (is_done)
                break;
            rows -= !ahead[count];
        }
        if (take_entries(reader, page, count, keeps, err))
            return chunk_locate(reader, page, err);
        is_done |= !rows && !reader->leaf->max_repetition;
    }
    return 0;
}

static int decode_batch(struct chunk_reader *reader, struct error *err) {
    const struct chunk_pool *pool = reader->pool;
    if (!reader->nested) {
        reader->nested = ARENA_NEW(pool->arena, struct nested_leaf);
        reader->nested->levels = buffer_in(pool->arena);
        reader->nested->values = buffer_in(pool->arena);
    }
    if (reader->nested->batch == pool->serial)
        return 0;
    if (pool->first_row < reader->rows_read)
        chunk_rewind(reader);
    chunk_release_pages(reader, true);
    reader->nested->levels->size = reader->nested->values->size = 0;
    reader->rows_read = chunk_jump(reader, reader->rows_read, pool->first_row);
    TRY(take_rows(reader, pool->first_row - reader->rows_read, false, err));
    TRY(take_rows(reader, pool->rows, true, err));
    reader->nested->batch = pool->serial;
    return 0;
}

struct assembly {
    struct chunk_reader *const *readers; /* by leaf */
    const bool *wanted;
    struct arena *arena;
};

/* The node's first wanted leaf, whose levels give the node's shape; or NULL. */
static struct nested_leaf *guide_of(const struct assembly *assembly, const struct parquet_node *node) {
    for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++)
        if (assembly->wanted[leaf])
            return assembly->readers[leaf]->nested;
    return NULL;
}

/* Where a node's values go. An entry starts one if its repetition is at most, and its definition at least, `starts`. */
struct value_slots {
    struct value *first;
    size_t count, stride;
    struct entry_levels starts;
};

static inline bool starts_slot(struct entry_levels entry, struct entry_levels starts) {
    return (entry.repetition <= starts.repetition) & (entry.definition >= starts.definition);
}

static size_t count_slots(const struct nested_leaf *guide, struct entry_levels starts) {
    const struct entry_levels *levels = (const struct entry_levels *)guide->levels->data;
    uint32_t count = 0;
    for (size_t i = 0; i < guide->levels->size / sizeof *levels; i++)
        count += starts_slot(levels[i], starts);
    return count;
}

static ALWAYS_INLINE void fill_leaf(const struct nested_leaf *leaf, uint8_t definition, size_t width,
                                    struct value_slots slots) {
    const char *values = leaf->values->data;
    const struct entry_levels *entry = (const struct entry_levels *)leaf->levels->data;
    for (struct value *slot = slots.first; slots.count; entry++) {
        bool is_present = entry->definition == definition;
        if (starts_slot(*entry, slots.starts)) {
            slot->wide = 0;
            slot->null = !is_present;
            if (is_present)
                memcpy(slot, values, width);
            slot += slots.stride;
            slots.count--;
        }
        values += is_present * width;
    }
}

/* Points each slot at its share of the inner ones. Going backwards, each share is known when its start is met. */
static void fill_containers(const struct nested_leaf *guide, uint8_t definition, struct value_slots slots,
                            struct value_slots inner) {
    const struct entry_levels *levels = (const struct entry_levels *)guide->levels->data;
    struct value *end = inner.first + inner.count * inner.stride, *items = end;
    for (size_t i = guide->levels->size / sizeof *levels; slots.count;) {
        items -= starts_slot(levels[--i], inner.starts) * inner.stride;
        if (!starts_slot(levels[i], slots.starts))
            continue;
        struct value *slot = slots.first + --slots.count * slots.stride;
        slot->null = levels[i].definition < definition;
        slot->items.values = slot->null ? NULL : items;
        slot->items.count = slot->null ? 0 : (size_t)(end - items);
        end = items;
    }
}

/* False if the leaves disagree. */
static bool assemble(const struct assembly *assembly, const struct parquet_node *node, struct value_slots slots) {
    const struct nested_leaf *guide = guide_of(assembly, node);
    if (!guide) {
        for (size_t i = 0; i < slots.count; i++)
            slots.first[i * slots.stride] = NULL_VALUE;
        return true;
    }
    if (count_slots(guide, slots.starts) != slots.count)
        return false;
    if (parquet_node_is_leaf(node)) {
        size_t width = layout_width(node->type->layout);
        if (width == sizeof(int64_t))
            fill_leaf(guide, node->definition, sizeof(int64_t), slots);
        else if (width == sizeof(int128))
            fill_leaf(guide, node->definition, sizeof(int128), slots);
        else
            fill_leaf(guide, node->definition, 1, slots);
        return true;
    }
    bool is_struct = node->type->kind == TYPE_STRUCT;
    struct value_slots inner = {.stride = node->children.count,
                                .starts = {.repetition = is_struct ? slots.starts.repetition : node->repetition,
                                           .definition = (uint8_t)(node->definition + !is_struct)}};
    inner.count = count_slots(guide, inner.starts);
    inner.first = arena_alloc_raw(assembly->arena, inner.count * inner.stride * sizeof *inner.first);
    fill_containers(guide, node->definition, slots, inner);
    for (size_t i = 0; i < node->children.count; i++, inner.first++)
        if (!assemble(assembly, &node->children.items[i], inner))
            return false;
    return true;
}

int nested_column_read(struct chunk_pool *pool, const struct parquet_node *column, const bool *wanted,
                       const row_index *rows, size_t count, struct vector *out, struct error *err) {
    struct chunk_reader *reader = NULL;
    out->has_nulls = out->constant = false;
    for (size_t leaf = column->first_leaf; count && leaf < column->first_leaf + column->leaf_count; leaf++)
        if (wanted[leaf]) {
            TRY(chunk_pool_get(pool, leaf, &reader, err));
            TRY(decode_batch(reader, err));
        }
    struct assembly assembly = {.readers = pool->readers.items, .wanted = wanted, .arena = pool->batch_arena};
    struct value values[BATCH_ROWS];
    if (count && !assemble(&assembly, column, (struct value_slots){.first = values, .count = pool->rows, .stride = 1}))
        return FAIL_CORRUPT(pool->source, reader->data_offset, err, "the levels of a nested value do not agree");
    for (size_t i = 0; i < count; i++)
        vector_set_from(out, i, &values[rows ? rows[i] : i]);
    return 0;
}
