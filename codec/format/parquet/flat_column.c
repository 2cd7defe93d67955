/* Reads a column of a primitive type, in two steps. First each page that holds a selected row decodes its share of the
 * batch as cheaply as it can: to dictionary codes, to a pointer at plain values, or else to values. Then the selected
 * rows are gathered from those. */
#include "codec/format/encoding/gather.h"
#include "codec/format/encoding/spread.h"
#include "codec/format/parquet/columns.h"
#include "codec/format/parquet/convert.h"

enum { MAX_WIDTH = sizeof(int128) };

/* Each array is indexed by the batch's rows. */
struct flat_column {
    uint64_t batch; /* for which the chunk reader holds the pages */
    uint8_t nulls[BATCH_ROWS];
    uint32_t codes[BATCH_ROWS], selected_codes[BATCH_ROWS];
    char values[BATCH_ROWS * MAX_WIDTH];
};

/* A page's share of the batch, and of the selection. */
struct page_span {
    size_t first_row, row_count;
    size_t first_selected, selected_count;
};

/* Counts the values among the page's next entries. `nulls` is filled if there are fewer than `count`. */
static int read_nulls(struct parquet_page *page, size_t count, uint8_t *nulls, size_t *present, struct error *err) {
    page->entries_read += count;
    *present = count;
    if (!page->values.leaf->max_definition || rle_take_run(&page->definitions, 1, count))
        return 0;
    if (!rle_read_zero_flags(&page->definitions, nulls, count, present))
        return fail(err, EBADMSG, "a page's levels are damaged or too few");
    return 0;
}

static int skip_entries(struct parquet_page *page, size_t count, struct error *err) {
    uint8_t nulls[BATCH_ROWS];
    size_t values = 0;
    for (size_t done = 0, present; done < count; done += BATCH_ROWS) {
        TRY(read_nulls(page, MIN(count - done, BATCH_ROWS), nulls, &present, err));
        values += present;
    }
    return value_decoder_skip(&page->values, values, err);
}

/* Whether a stored value can be found by its number, and converted alone. */
static bool has_fixed_values(const struct parquet_leaf *leaf) {
    return leaf->width && leaf->width <= MAX_WIDTH && leaf->conversion != CONVERT_BYTES;
}

static int decode_span(struct chunk_reader *reader, struct parquet_page *page, struct page_span span,
                       struct error *err) {
    struct flat_column *column = reader->flat;
    const struct parquet_leaf *leaf = reader->leaf;
    TRY(skip_entries(page, reader->pool->first_row + span.first_row - page->first_row - page->entries_read, err));
    size_t present;
    TRY(read_nulls(page, span.row_count, column->nulls + span.first_row, &present, err));
    page->has_nulls = present < span.row_count;
    page->plain = NULL;
    bool has_codes = parquet_uses_dictionary(page->encoding);
    if (!page->has_nulls && page->values.encoding == PARQUET_PLAIN && has_fixed_values(leaf))
        return value_decoder_take_plain(&page->values, present, &page->plain, err);
    size_t width = has_codes ? sizeof(uint32_t) : layout_width(leaf->type->layout);
    void *out = (has_codes ? (char *)column->codes : column->values) + span.first_row * width;
    int128 dense[BATCH_ROWS];
    void *into = page->has_nulls ? dense : out;
    TRY(has_codes ? value_decoder_read_codes(&page->values, present, reader->dictionary.count, into, err)
                  : value_decoder_read(&page->values, present, into, reader->pool->batch_arena, err));
    if (page->has_nulls)
        spread_values(out, dense, width, column->nulls + span.first_row, span.row_count,
                      has_codes ? (uint32_t)reader->dictionary.count : 0);
    return 0;
}

/* Makes the chunk reader hold the pages in which the batch lies, and no others. */
static int hold_pages(struct chunk_reader *reader, struct error *err) {
    const struct chunk_pool *pool = reader->pool;
    if (!reader->flat)
        reader->flat = ARENA_NEW(pool->arena, struct flat_column);
    if (reader->flat->batch == pool->serial)
        return 0;
    if (pool->first_row < reader->rows_read)
        chunk_rewind(reader);
    chunk_release_pages(reader, reader->next_page_row > pool->first_row);
    if (pool->first_row > reader->next_page_row + BATCH_ROWS)
        chunk_jump(reader, reader->next_page_row, pool->first_row);
    reader->rows_read = pool->first_row + pool->rows;
    while (reader->next_page_row < reader->rows_read) {
        TRY(chunk_next_page(reader, err));
        if (reader->next_page_row <= pool->first_row)
            chunk_release_pages(reader, false);
    }
    reader->flat->batch = pool->serial;
    return 0;
}

/* Moves the span, which starts zeroed, on to the next held page, and decodes that page if it has a selected row. */
static int enter_page(struct chunk_reader *reader, struct parquet_page *page, const row_index *rows, size_t count,
                      struct page_span *span, struct error *err) {
    const struct chunk_pool *pool = reader->pool;
    size_t end_row = MIN(page->first_row + page->entries - pool->first_row, pool->rows);
    span->first_row += span->row_count;
    span->row_count = end_row - span->first_row;
    span->first_selected += span->selected_count;
    size_t end = !rows ? MIN(end_row, count) : end_row == pool->rows ? count : span->first_selected;
    while (rows && end < count && rows[end] < end_row)
        end++;
    span->selected_count = end - span->first_selected;
    if (!span->selected_count || page->decoded_batch == pool->serial)
        return 0;
    TRY(chunk_load_page(reader, page, err));
    if (decode_span(reader, page, *span, err))
        return chunk_locate(reader, page, err);
    page->decoded_batch = pool->serial;
    return 0;
}

/* Only the selected values are converted. */
static int gather_plain(struct chunk_reader *reader, const struct parquet_page *page, struct page_span span,
                        const row_index *rows, void *out, struct error *err) {
    size_t width = reader->leaf->width, count = span.selected_count;
    char selected[(BATCH_ROWS + 1) * MAX_WIDTH];
    const char *plain = page->plain;
    if (rows) {
        rows += span.first_selected;
        if (width <= 8)
            EACH_UNROLLED(i, count) memcpy(selected + i * width, plain + (rows[i] - span.first_row) * width, 8);
        else
            EACH_UNROLLED(i, count) memcpy(selected + i * width, plain + (rows[i] - span.first_row) * width, MAX_WIDTH);
        plain = selected;
    }
    if (parquet_convert_fixed(reader->leaf, plain, count, out, reader->pool->batch_arena, err))
        return chunk_locate(reader, page, err);
    return 0;
}

/* Whether so few rows are selected that, at this rate, converting their entries costs less than converting all. */
static bool needs_few_entries(const struct chunk_reader *reader, size_t selected) {
    enum { COST_OF_ONE = 4 };
    uint64_t group_rows = (uint64_t)chunk_pool_group(reader->pool)->num_rows;
    return !reader->dictionary.serial && has_fixed_values(reader->leaf) &&
           COST_OF_ONE * selected * (group_rows / reader->pool->rows) < reader->dictionary.count;
}

static int convert_entries(struct chunk_reader *reader, const struct parquet_page *page, struct page_span span,
                           const row_index *rows, void *out, struct error *err) {
    const struct flat_column *column = reader->flat;
    const char *entries = reader->dictionary.page.bytes->data;
    size_t width = reader->leaf->width, present = 0;
    char plain[(BATCH_ROWS + 1) * MAX_WIDTH];
    uint8_t nulls[BATCH_ROWS];
    for (size_t i = 0; i < span.selected_count; i++) {
        size_t code = column->codes[rows ? rows[span.first_selected + i] : span.first_selected + i];
        memcpy(plain + present * width, entries + code * width, MAX_WIDTH);
        present += !(nulls[i] = code == reader->dictionary.count);
    }
    int128 dense[BATCH_ROWS];
    if (parquet_convert_fixed(reader->leaf, plain, present, dense, reader->pool->batch_arena, err))
        return chunk_locate(reader, page, err);
    spread_values(out, dense, layout_width(reader->leaf->type->layout), nulls, span.selected_count, 0);
    return 0;
}

/* As in a column that the file is sorted by, or that repeats its partition's key. */
static bool is_one_code(const uint32_t *codes, size_t count) {
    return codes[0] == codes[count - 1] && memcmp(codes, codes + 1, (count - 1) * sizeof *codes) == 0;
}

int flat_column_read(struct chunk_reader *reader, const row_index *rows, size_t count, struct vector *out,
                     struct error *err) {
    TRY(hold_pages(reader, err));
    const struct flat_column *column = reader->flat;
    size_t width = layout_width(reader->leaf->type->layout);
    rows = count == reader->pool->rows ? NULL : rows;
    out->has_nulls = out->constant = false;
    struct page_span span = {0};
    for (size_t i = 0; i < reader->held; i++) {
        struct parquet_page *page = reader->pages.items[i];
        TRY(enter_page(reader, page, rows, count, &span, err));
        size_t first = span.first_selected, selected = span.selected_count;
        char *values = (char *)out->data + first * width;
        if (!selected)
            continue;
        if (page->plain) {
            TRY(gather_plain(reader, page, span, rows, values, err));
        } else if (!parquet_uses_dictionary(page->encoding)) {
            gather_values(values, column->values, width, rows, first, selected);
        } else if (needs_few_entries(reader, count)) {
            TRY(convert_entries(reader, page, span, rows, values, err));
        } else {
            TRY(chunk_load_dictionary(reader, err));
            gather_entries(values, reader->dictionary.entries->data, width, column->codes, rows, first, selected);
            out->constant = reader->held == 1 && !page->has_nulls && is_one_code(column->codes, span.row_count);
        }
        if (page->has_nulls) {
            vector_allow_nulls(out);
            gather_values(out->nulls + first, column->nulls, 1, rows, first, selected);
        }
    }
    return 0;
}

int flat_column_codes(struct chunk_reader *reader, const row_index *rows, size_t count, struct dictionary_codes *out,
                      struct error *err) {
    *out = (struct dictionary_codes){0};
    TRY(hold_pages(reader, err));
    for (size_t i = 0; i < reader->held; i++)
        if (!parquet_uses_dictionary(reader->pages.items[i]->encoding))
            return 0;
    TRY(chunk_load_dictionary(reader, err));
    struct flat_column *column = reader->flat;
    rows = count == reader->pool->rows ? NULL : rows;
    struct page_span span = {0};
    for (size_t i = 0; i < reader->held; i++)
        TRY(enter_page(reader, reader->pages.items[i], rows, count, &span, err));
    if (rows)
        gather_values(column->selected_codes, column->codes, sizeof(uint32_t), rows, 0, count);
    *out = (struct dictionary_codes){.codes = rows ? column->selected_codes : column->codes,
                                     .entries = reader->dictionary.entries->data,
                                     .entry_count = reader->dictionary.count,
                                     .serial = reader->dictionary.serial};
    return 0;
}
