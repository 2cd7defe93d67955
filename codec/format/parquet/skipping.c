/* Decides which of a file's statistics can be trusted, and tests filters against them. */
#include "codec/format/parquet/skipping.h"

#include "codec/format/parquet/bloom_filter.h"
#include "codec/format/parquet/convert.h"
#include "codec/value/time/julian.h"

enum { MAX_BLOOM_HEADER_BYTES = 64, MAX_BLOOM_BYTES = 16 * MIB };

struct filter_test {
    struct chunk_pool *pool;
    size_t leaf; /* that the filter is asking about */

    /* For a row group. */
    bool probes;
    size_t bloom_leaf;      /* SIZE_MAX until a Bloom filter has been looked for */
    struct slice bloom;     /* empty if that leaf has none */
    uint64_t compares_left; /* so that searching dictionaries costs less than reading the rows */

    /* For pages. */
    uint64_t row, end;
};

static const struct parquet_leaf *tested_leaf(const struct filter_test *test) {
    return &test->pool->file->schema.leaves.items[test->leaf];
}

static const struct parquet_column_meta_data *tested_chunk(const struct filter_test *test) {
    return &chunk_pool_group(test->pool)->columns.items[test->leaf].meta_data;
}

/* Whether the order of its values is that of signed numbers, on which all writers have always agreed. */
static bool has_signed_order(const struct parquet_leaf *leaf) {
    enum parquet_conversion conversion = leaf->conversion;
    return leaf->has_order &&
           (conversion == CONVERT_BOOLEAN || conversion == CONVERT_INT32 || conversion == CONVERT_INT64 ||
            conversion == CONVERT_WIDE_INT64 || conversion == CONVERT_FLOAT || conversion == CONVERT_DOUBLE);
}

/* For min_value, max_value and the column index. Early parquet-cpp and parquet-rs misordered decimals held as bytes. */
static bool trusts_bounds(const struct filter_test *test) {
    const struct parquet_file *file = test->pool->file;
    const struct parquet_leaf *leaf = tested_leaf(test);
    if (test->leaf >= file->footer.column_orders.count)
        return has_signed_order(leaf);
    struct parquet_column_order order = file->footer.column_orders.items[test->leaf];
    if (!leaf->has_order || !(order.type_defined || order.ieee_754_total))
        return false;
    switch (leaf->conversion) {
    case CONVERT_INT96:
        return parquet_created_by(file, PARQUET_CREATOR);
    case CONVERT_DECIMAL_BYTES:
        return parquet_created_by(file, PARQUET_CREATOR) || parquet_created_by(file, "parquet-mr") ||
               parquet_created_by(file, "parquet-cpp-arrow") || parquet_created_by(file, "DuckDB");
    default:
        return leaf->conversion != CONVERT_NOTHING && leaf->conversion != CONVERT_UUID &&
               leaf->conversion != CONVERT_TIME_OF_DAY;
    }
}

static bool decode_bound(const struct parquet_leaf *leaf, struct slice bytes, struct value *bound) {
    struct error ignored;
    if (leaf->conversion == CONVERT_BYTES)
        bound->text = bytes;
    else if (leaf->conversion == CONVERT_BOOLEAN && bytes.size == 1)
        bound->boolean = bytes.data[0] & 1;
    else
        return leaf->conversion != CONVERT_BOOLEAN && bytes.size &&
               parquet_convert_arrays(leaf, &bytes, 1, bound, NULL, &ignored) == 0;
    return true;
}

/* Changing the calendar can reorder the times around a leap day that only the Julian calendar has. */
static void set_bounds(const struct parquet_leaf *leaf, struct slice min, struct slice max,
                       struct column_statistics *out) {
    out->has_bounds = decode_bound(leaf, min, &out->min) && decode_bound(leaf, max, &out->max) &&
                      value_compare(leaf->type, &out->min, &out->max) <= 0;
    if (leaf->times.hybrid && leaf->type->layout == LAYOUT_WIDE &&
        out->min.wide < timestamp_from_date(FIRST_GREGORIAN_DAY))
        out->has_bounds = false;
}

static struct slice read_bloom_filter(const struct filter_test *test) {
    const struct byte_source *source = test->pool->source;
    uint64_t offset = (uint64_t)tested_chunk(test)->bloom_filter_offset;
    struct buffer *bytes = buffer_in(test->pool->batch_arena);
    struct parquet_bloom_filter_header header;
    struct error ignored;
    if (!offset || offset >= source->size ||
        byte_source_append(source, offset, MIN(MAX_BLOOM_HEADER_BYTES, source->size - offset), bytes, &ignored))
        return SLICE("");
    struct slice rest = buffer_slice(bytes);
    if (parquet_take_message(NULL, &rest, &parquet_thrift_bloom_filter_header, &header, &ignored) ||
        !header.split_block.is_chosen || !header.xxhash.is_chosen || !header.uncompressed.is_chosen ||
        (uint32_t)header.num_bytes > MAX_BLOOM_BYTES || header.num_bytes % BLOOM_BLOCK_BYTES)
        return SLICE("");
    offset += bytes->size - rest.size;
    bytes->size = 0;
    return byte_source_append(source, offset, (uint64_t)header.num_bytes, bytes, &ignored) ? SLICE("")
                                                                                           : buffer_slice(bytes);
}

/* The plain form of a value, where it has only one. `room` holds it if need be. */
static bool plain_form(const struct parquet_leaf *leaf, const struct value *value, struct value *room,
                       struct slice *plain) {
    *room = *value;
    *plain = (struct slice){.data = (const char *)room, .size = leaf->width};
    float narrow = (float)value->real;
    switch (leaf->conversion) {
    case CONVERT_BYTES:
        *plain = value->text;
        return true;
    case CONVERT_FLOAT:
        memcpy(room, &narrow, sizeof narrow);
        return true;
    case CONVERT_WIDE_INT64:
        room->wide /= leaf->unit;
        return !leaf->times.hybrid;
    case CONVERT_INT32:
        return !leaf->times.hybrid || value->integer >= FIRST_GREGORIAN_DAY;
    default:
        return leaf->conversion == CONVERT_UINT32 || leaf->conversion == CONVERT_INT64 ||
               leaf->conversion == CONVERT_UINT64 || leaf->conversion == CONVERT_DOUBLE;
    }
}

static bool bloom_filter_may_hold(struct filter_test *test, const struct value *value) {
    struct value room;
    struct slice plain;
    if (!tested_chunk(test)->has_bloom_filter_offset || !plain_form(tested_leaf(test), value, &room, &plain))
        return true;
    if (test->bloom_leaf != test->leaf)
        test->bloom = read_bloom_filter(test);
    test->bloom_leaf = test->leaf;
    return !test->bloom.size || bloom_may_hold(test->bloom, bloom_hash(plain));
}

/* Without counts of pages, PLAIN in the list may be the dictionary's own encoding or that of later pages. */
static bool all_pages_use_dictionary(const struct parquet_column_meta_data *chunk) {
    bool any = false;
    LIST_EACH (pages, &chunk->encoding_stats) {
        if (pages->page_type == PARQUET_DICTIONARY_PAGE || !pages->count)
            continue;
        if (!parquet_uses_dictionary(pages->encoding))
            return false;
        any = true;
    }
    if (chunk->has_encoding_stats)
        return any;
    LIST_EACH (encoding, &chunk->encodings) {
        if (*encoding != PARQUET_PLAIN_DICTIONARY && *encoding != PARQUET_RLE && *encoding != PARQUET_BIT_PACKED)
            return false;
        any |= *encoding == PARQUET_PLAIN_DICTIONARY;
    }
    return any;
}

static bool has_integer(const int64_t *integers, size_t count, int64_t wanted) {
    size_t i = 0;
    while (i < count && integers[i] != wanted)
        i++;
    return i < count;
}

static bool dictionary_may_hold(struct filter_test *test, const struct value *value) {
    struct chunk_reader *reader;
    struct error ignored;
    if (!test->compares_left || !all_pages_use_dictionary(tested_chunk(test)) ||
        chunk_pool_get(test->pool, test->leaf, &reader, &ignored) || chunk_load_dictionary(reader, &ignored) ||
        reader->dictionary.count > test->compares_left)
        return true;
    test->compares_left -= reader->dictionary.count;
    struct vector entries = {.type = reader->leaf->type, .data = reader->dictionary.entries->data};
    if (entries.type->layout == LAYOUT_INT)
        return has_integer(entries.integers, reader->dictionary.count, value->integer);
    for (size_t i = 0; i < reader->dictionary.count; i++) {
        struct value entry = vector_get(&entries, i);
        if (value_compare(entries.type, &entry, value) == 0)
            return true;
    }
    return false;
}

static bool chunk_may_hold(void *context, const struct value *value) {
    return bloom_filter_may_hold(context, value) && dictionary_may_hold(context, value);
}

static bool choose_leaf(struct filter_test *test, const struct filter *filter) {
    const struct parquet_node *node = &test->pool->file->schema.root.children.items[filter->column];
    test->leaf = node->first_leaf;
    return parquet_node_is_leaf(node) && node->type->layout == filter->type->layout;
}

static void get_chunk_statistics(void *context, const struct filter *filter, struct column_statistics *out) {
    struct filter_test *test = context;
    if (!choose_leaf(test, filter))
        return;
    const struct parquet_leaf *leaf = tested_leaf(test);
    const struct parquet_statistics *stored = &tested_chunk(test)->statistics;
    if (stored->has_min_value && stored->has_max_value && trusts_bounds(test))
        set_bounds(leaf, stored->min_value, stored->max_value, out);
    else if (stored->has_min && stored->has_max && has_signed_order(leaf))
        set_bounds(leaf, stored->min, stored->max, out);
    out->no_nulls = !leaf->max_definition || (stored->has_null_count && stored->null_count == 0);
    out->only_nulls = leaf->max_definition && stored->null_count == chunk_pool_group(test->pool)->num_rows;
    out->no_nans = stored->has_nan_count && stored->nan_count == 0;
    out->may_hold = test->probes ? chunk_may_hold : NULL;
    out->context = test;
}

static bool group_may_match(struct chunk_pool *pool, const struct filter *filter, uint64_t most_compares) {
    struct filter_test test = {.pool = pool, .bloom_leaf = SIZE_MAX, .compares_left = most_compares};
    if (!filter_may_match(filter, get_chunk_statistics, &test))
        return false;
    test.probes = true; /* only now, as it reads from the file */
    return filter_may_match(filter, get_chunk_statistics, &test);
}

bool parquet_group_may_match(struct chunk_pool *pool, const struct filter *filter) {
    return group_may_match(pool, filter, (uint64_t)chunk_pool_group(pool)->num_rows);
}

bool parquet_group_may_match_unread(struct chunk_pool *pool, const struct filter *filter) {
    return group_may_match(pool, filter, 0);
}

/* With statistics turned off, parquet-mr marked every page as all NULL, and gave -1 as the count. */
static void get_page_statistics(void *context, const struct filter *filter, struct column_statistics *out) {
    struct filter_test *test = context;
    const struct parquet_row_group *group = chunk_pool_group(test->pool);
    struct chunk_reader *reader;
    struct error ignored;
    if (!choose_leaf(test, filter) || !group->columns.items[test->leaf].has_column_index_offset ||
        chunk_pool_get(test->pool, test->leaf, &reader, &ignored) || !chunk_load_column_index(reader))
        return;
    const struct parquet_column_index *index = &reader->column_index;
    const struct parquet_page_location *locations = reader->offset_index.page_locations.items;
    size_t page = chunk_find_page(reader, test->row), pages = index->null_pages.count;
    int64_t end = page + 1 < pages ? locations[page + 1].first_row_index : group->num_rows;
    int64_t nulls = index->null_counts.count == pages ? index->null_counts.items[page] : -1;
    test->end = MIN(test->end, (uint64_t)end);
    if (!index->null_pages.items[page] && trusts_bounds(test))
        set_bounds(reader->leaf, index->min_values.items[page], index->max_values.items[page], out);
    out->no_nulls = nulls == 0 && !index->null_pages.items[page];
    out->only_nulls = index->null_pages.items[page] && nulls == end - locations[page].first_row_index;
    out->no_nans = index->nan_counts.count == pages && index->nan_counts.items[page] == 0;
}

bool parquet_pages_may_match(struct chunk_pool *pool, const struct filter *filter, uint64_t row, uint64_t *end) {
    struct filter_test test = {.pool = pool, .row = row, .end = (uint64_t)chunk_pool_group(pool)->num_rows};
    bool may_match = filter_may_match(filter, get_page_statistics, &test);
    *end = test.end;
    return may_match;
}
