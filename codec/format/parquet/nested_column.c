/* Reads an ARRAY, a MAP or a STRUCT. Each wanted leaf decodes the batch's entries with their levels, and the selected
 * rows are then put together from those. */
#include "codec/format/parquet/columns.h"

/* Runs of levels let a small page stand for any number of elements. This is for all of a batch's leaves. */
enum { MAX_BATCH_ENTRIES = 1 << 24 };

struct nested_entry {
    struct value value;
    uint8_t repetition, definition;
};

struct nested_leaf {
    uint64_t batch;
    struct buffer *entries;
    uint32_t row_starts[BATCH_ROWS + 1];
    const struct nested_entry *next, *end; /* in the row that is being put together */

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

/* Takes the page's next entries, whose repetition levels are ahead, and appends or skips them. */
static int take_entries(struct chunk_reader *reader, struct parquet_page *page, size_t count, bool keeps,
                        struct error *err) {
    struct nested_leaf *state = reader->nested;
    const struct parquet_leaf *leaf = reader->leaf;
    uint32_t definitions[BATCH_ROWS], codes[BATCH_ROWS];
    const uint32_t *repetitions = state->ahead + state->ahead_next;
    state->ahead_next += count;
    page->entries_read += count;
    TRY(read_levels(&page->definitions, definitions, count, err));
    size_t present = 0, width = layout_width(leaf->type->layout);
    for (size_t i = 0; i < count; i++) {
        if (definitions[i] > leaf->max_definition || repetitions[i] > leaf->max_repetition)
            return fail_levels(err);
        present += definitions[i] == leaf->max_definition;
    }
    if (!keeps)
        return value_decoder_skip(&page->values, present, err);
    if ((reader->pool->nested_entries += count) > MAX_BATCH_ENTRIES)
        return fail(err, EFBIG, "a few rows hold more than %d nested values", MAX_BATCH_ENTRIES);
    int128 decoded[BATCH_ROWS];
    bool has_codes = parquet_uses_dictionary(page->encoding);
    TRY(has_codes ? chunk_load_dictionary(reader, err) : 0);
    TRY(has_codes ? value_decoder_read_codes(&page->values, present, reader->dictionary.count, codes, err)
                  : value_decoder_read(&page->values, present, decoded, reader->pool->batch_arena, err));
    const char *values = has_codes ? reader->dictionary.entries->data : (const char *)decoded;
    TRY(buffer_try_reserve(state->entries, count * sizeof(struct nested_entry), err));
    struct nested_entry *entry = (struct nested_entry *)buffer_reserve(state->entries, count * sizeof *entry);
    state->entries->size += count * sizeof *entry;
    for (size_t i = 0, next = 0; i < count; i++, entry++) {
        *entry = (struct nested_entry){.value = {.null = definitions[i] != leaf->max_definition},
                                       .repetition = (uint8_t)repetitions[i],
                                       .definition = (uint8_t)definitions[i]};
        if (entry->value.null)
            continue;
        const char *value = values + (has_codes ? codes[next] : next) * width;
        next++;
        if (width == 1)
            entry->value.boolean = (uint8_t)*value;
        else if (width == 8)
            memcpy(&entry->value, value, 8);
        else
            memcpy(&entry->value, value, 16);
    }
    return 0;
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
    uint32_t *row_start = state->row_starts;
    for (bool is_done = !rows; !is_done;) {
        struct parquet_page *page;
        TRY(look_ahead(reader, keeps ? NULL : &rows, &page, err));
        if (!page && rows)
            return FAIL_CORRUPT(reader->pool->source, reader->next_offset, err, "a column has too few rows");
        if (!page)
            break;
        size_t count = 0, kept = state->entries->size / sizeof(struct nested_entry);
        for (; state->ahead_next + count < state->ahead_count; count++) {
            if (state->ahead[state->ahead_next + count])
                continue;
            is_done = !rows;
            if (is_done)
                break;
            rows--;
            if (keeps)
                *row_start++ = (uint32_t)(kept + count);
        }
        if (take_entries(reader, page, count, keeps, err))
            return chunk_locate(reader, page, err);
        is_done |= !rows && !reader->leaf->max_repetition;
    }
    *row_start = (uint32_t)(state->entries->size / sizeof(struct nested_entry));
    return 0;
}

static int decode_batch(struct chunk_reader *reader, struct error *err) {
    const struct chunk_pool *pool = reader->pool;
    if (!reader->nested) {
        reader->nested = ARENA_NEW(pool->arena, struct nested_leaf);
        reader->nested->entries = buffer_in(pool->arena);
    }
    if (reader->nested->batch == pool->serial)
        return 0;
    if (pool->first_row < reader->rows_read)
        chunk_rewind(reader);
    chunk_release_pages(reader, true);
    reader->nested->entries->size = 0;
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

/* A value that is NULL or empty has one entry in each of its leaves. */
static bool pass_entry(const struct assembly *assembly, const struct parquet_node *node) {
    for (size_t leaf = node->first_leaf; leaf < node->first_leaf + node->leaf_count; leaf++) {
        struct nested_leaf *state = assembly->wanted[leaf] ? assembly->readers[leaf]->nested : NULL;
        if (state && state->next++ == state->end)
            return false;
    }
    return true;
}

static size_t count_elements(const struct nested_leaf *guide, uint8_t repetition) {
    size_t count = 1;
    for (const struct nested_entry *entry = guide->next + 1; entry < guide->end && entry->repetition >= repetition;
         entry++)
        count += entry->repetition == repetition;
    return count;
}

/* False if the leaves disagree. */
static bool assemble(const struct assembly *assembly, const struct parquet_node *node, struct value *out) {
    struct nested_leaf *guide = guide_of(assembly, node);
    *out = NULL_VALUE;
    if (!guide || guide->next == guide->end)
        return !guide;
    if (parquet_node_is_leaf(node)) {
        *out = guide->next++->value;
        return true;
    }
    bool is_struct = node->type->kind == TYPE_STRUCT;
    out->null = guide->next->definition < node->definition;
    if (out->null || (!is_struct && guide->next->definition == node->definition))
        return pass_entry(assembly, node);
    size_t elements = is_struct ? 1 : count_elements(guide, node->repetition), count = elements * node->children.count;
    struct value *items = arena_alloc_raw(assembly->arena, count * sizeof *items);
    out->items = (struct items){.values = items, .count = count};
    for (; elements; elements--)
        for (size_t i = 0; i < node->children.count; i++)
            if (!assemble(assembly, &node->children.items[i], items++))
                return false;
    return true;
}

/* Every leaf must use exactly the row's entries. */
static bool assemble_row(const struct assembly *assembly, const struct parquet_node *column, size_t row,
                         struct value *out) {
    size_t end = column->first_leaf + column->leaf_count;
    for (size_t leaf = column->first_leaf; leaf < end; leaf++)
        if (assembly->wanted[leaf]) {
            struct nested_leaf *state = assembly->readers[leaf]->nested;
            state->next = (const struct nested_entry *)state->entries->data + state->row_starts[row];
            state->end = (const struct nested_entry *)state->entries->data + state->row_starts[row + 1];
        }
    if (!assemble(assembly, column, out))
        return false;
    for (size_t leaf = column->first_leaf; leaf < end; leaf++)
        if (assembly->wanted[leaf] && assembly->readers[leaf]->nested->next != assembly->readers[leaf]->nested->end)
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
    for (size_t i = 0; i < count; i++) {
        struct value value;
        if (!assemble_row(&assembly, column, rows ? rows[i] : i, &value))
            return FAIL_CORRUPT(pool->source, reader->data_offset, err, "the levels of a nested value do not agree");
        vector_set(out, i, value);
    }
    return 0;
}
