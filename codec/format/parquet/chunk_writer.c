/* Chooses between a dictionary and plain values, and cuts a chunk into first-version pages of whole rows. */
#include "codec/format/parquet/chunk_writer.h"

#include "codec/format/encoding/dictionary_builder.h"
#include "codec/format/parquet/bloom_filter.h"
#include "codec/format/parquet/codecs.h"
#include "codec/format/parquet/plain.h"
#include "codec/format/parquet/rle.h"
#include "codec/format/parquet/statistics_writer.h"

struct chunk_writer {
    const struct parquet_options *options;
    struct block_coder *coder;
    struct dictionary_builder *dictionary;
    struct buffer *codes, *numbers, *plain, *stored, *bloom_filter;
    struct arena *chunk_arena;

    /* The chunk that is being written. */
    const struct parquet_leaf *leaf;
    const struct leaf_data *data;
    size_t width, value_count;
    bool has_dictionary;
    struct buffer *out;
    size_t start;
    struct written_chunk *written;
};

/* A place in the chunk. */
struct chunk_cursor {
    size_t entry, value, row;
};

struct chunk_writer *chunk_writer_new(struct arena *arena, const struct parquet_options *options) {
    struct chunk_writer writer = {.options = options,
                                  .coder = block_coder_new(arena),
                                  .dictionary = dictionary_builder_new(arena),
                                  .codes = buffer_in(arena),
                                  .numbers = buffer_in(arena),
                                  .plain = buffer_in(arena),
                                  .stored = buffer_in(arena),
                                  .bloom_filter = buffer_in(arena),
                                  .chunk_arena = arena_child(arena)};
    return arena_copy(arena, &writer, sizeof writer);
}

static const char *value_at(const struct chunk_writer *writer, size_t index) {
    return writer->data->values->data + index * writer->width;
}

/* Gives up on a dictionary as soon as it is too large, or a sample shows that values hardly repeat. */
static bool build_dictionary(struct chunk_writer *writer) {
    enum { SAMPLE = 4 * BATCH_ROWS };
    struct dictionary_builder *dictionary = writer->dictionary;
    size_t count = writer->value_count, entry_bytes = writer->leaf->width ?: sizeof(uint32_t);
    size_t most = !writer->leaf->width ? count / 2 : count < SAMPLE ? count / 2 : count / 5;
    if (!writer->options->uses_dictionaries || writer->leaf->physical == PARQUET_BOOLEAN || !count)
        return false;
    uint32_t *codes = (uint32_t *)buffer_reserve(writer->codes, count * sizeof *codes);
    dictionary_builder_start(dictionary, writer->leaf->type->layout);
    for (size_t done = 0; done < count;) {
        size_t step = MIN(count - done, BATCH_ROWS);
        dictionary_builder_add(dictionary, value_at(writer, done), step, codes + done);
        done += step;
        if (dictionary->count > most || (done == SAMPLE && dictionary->count > SAMPLE - SAMPLE / 32) ||
            dictionary->count * entry_bytes + dictionary->text_bytes > writer->options->dictionary_bytes)
            return false;
    }
    return true;
}

/* Compresses the writer's plain bytes, and appends them after the header. */
static int append_page(struct chunk_writer *writer, struct parquet_page_header header, struct error *err) {
    const struct parquet_options *options = writer->options;
    if (writer->plain->size >= GIB)
        return fail(err, EFBIG, "a row has 1 GiB or more in one column, which is too much for a Parquet page");
    writer->stored->size = 0;
    size_t width = header.has_data && writer->has_dictionary ? 0 : writer->leaf->width;
    TRY(parquet_compress(writer->coder, options->codec, options->level, buffer_slice(writer->plain), width,
                         writer->stored, err));
    header.uncompressed_page_size = (int32_t)writer->plain->size;
    header.compressed_page_size = (int32_t)writer->stored->size;
    header.has_crc = options->writes_checksums;
    header.crc = header.has_crc ? parquet_checksum(buffer_slice(writer->stored)) : 0;
    size_t start = writer->out->size;
    thrift_write(THRIFT_COMPACT, &parquet_thrift_page_header, &header, writer->out);
    writer->written->meta_data.total_uncompressed_size += (int64_t)(writer->out->size - start + writer->plain->size);
    buffer_append(writer->out, buffer_slice(writer->stored));
    writer->written->meta_data.total_compressed_size += (int64_t)(writer->out->size - start);
    return 0;
}

static int write_dictionary_page(struct chunk_writer *writer, struct error *err) {
    writer->plain->size = 0;
    parquet_write_plain(writer->leaf, writer->dictionary->entries->data, writer->dictionary->count, writer->plain);
    struct parquet_page_header header = {
        .type = PARQUET_DICTIONARY_PAGE,
        .has_dictionary = true,
        .dictionary = {.num_values = (int32_t)writer->dictionary->count, .encoding = PARQUET_PLAIN_DICTIONARY}};
    return append_page(writer, header, err);
}

static struct chunk_cursor find_page_end(const struct chunk_writer *writer, struct chunk_cursor at) {
    const struct leaf_data *data = writer->data;
    const struct slice *texts = writer->leaf->physical == PARQUET_BYTE_ARRAY && !writer->has_dictionary
                                    ? (const struct slice *)data->values->data
                                    : NULL;
    const uint8_t *definitions = data->definitions->size ? (const uint8_t *)data->definitions->data : NULL;
    const char *repetitions = writer->leaf->max_repetition ? data->repetitions->data : NULL;
    size_t value_bytes = writer->has_dictionary ? 2 : writer->leaf->width ?: sizeof(uint32_t);
    size_t end_row = at.row + writer->options->page_rows, limit = writer->options->page_bytes;
    if (!texts && !definitions) {
        size_t end = MIN(MIN(end_row, data->entries), at.row + limit / value_bytes + 1);
        return (struct chunk_cursor){.entry = end, .value = end, .row = end};
    }
    for (size_t bytes = 0; at.entry < data->entries; at.entry++) {
        bool starts_row = !repetitions || !repetitions[at.entry];
        if (starts_row && (at.row == end_row || bytes >= limit))
            break;
        size_t is_present = !definitions || definitions[at.entry] == writer->leaf->max_definition;
        bytes += is_present * value_bytes + (texts && is_present ? texts[at.value].size : 0);
        at.value += is_present;
        at.row += starts_row;
    }
    return at;
}

/* With no levels, every entry has the greatest. */
static void append_levels(struct chunk_writer *writer, const struct buffer *levels, uint8_t max_level, size_t first,
                          size_t count) {
    if (!max_level)
        return;
    struct buffer *plain = writer->plain;
    buffer_reserve(plain, sizeof(uint32_t));
    size_t start = plain->size += sizeof(uint32_t);
    if (levels->size) {
        uint32_t *numbers = (uint32_t *)buffer_reserve(writer->numbers, count * sizeof *numbers);
        const uint8_t *bytes = (const uint8_t *)levels->data + first;
        for (size_t i = 0; i < count; i++)
            numbers[i] = bytes[i];
        rle_write(numbers, count, bit_width_of(max_level), plain);
    } else {
        rle_write_run(max_level, count, bit_width_of(max_level), plain);
    }
    memcpy(plain->data + start - sizeof(uint32_t), &(uint32_t){(uint32_t)(plain->size - start)}, sizeof(uint32_t));
}

static int32_t data_encoding(const struct chunk_writer *writer) {
    return writer->has_dictionary ? PARQUET_PLAIN_DICTIONARY : PARQUET_PLAIN;
}

static int write_data_page(struct chunk_writer *writer, struct chunk_cursor start, struct chunk_cursor end,
                           struct error *err) {
    size_t entries = end.entry - start.entry, values = end.value - start.value;
    writer->plain->size = 0;
    append_levels(writer, writer->data->repetitions, writer->leaf->max_repetition, start.entry, entries);
    append_levels(writer, writer->data->definitions, writer->leaf->max_definition, start.entry, entries);
    if (writer->has_dictionary) {
        unsigned width = MAX(bit_width_of((uint32_t)writer->dictionary->count - 1), 1);
        buffer_append_byte(writer->plain, (char)width);
        rle_write((const uint32_t *)writer->codes->data + start.value, values, width, writer->plain);
    } else {
        parquet_write_plain(writer->leaf, value_at(writer, start.value), values, writer->plain);
    }
    struct parquet_page_header header = {.type = PARQUET_DATA_PAGE,
                                         .has_data = true,
                                         .data = {.num_values = (int32_t)entries,
                                                  .encoding = data_encoding(writer),
                                                  .definition_level_encoding = PARQUET_RLE,
                                                  .repetition_level_encoding = PARQUET_RLE}};
    return append_page(writer, header, err);
}

/* Comparing text is slow, so with a small dictionary only the entries that the page uses are compared. */
static struct value_bounds find_page_bounds(struct chunk_writer *writer, size_t first, size_t count) {
    struct value_bounds bounds = {0};
    enum layout layout = writer->leaf->type->layout;
    size_t entries = writer->dictionary->count;
    if (!writer->has_dictionary || layout == LAYOUT_REAL || entries > count / 8) {
        value_bounds_add(&bounds, layout, value_at(writer, first), count);
        return bounds;
    }
    char *is_used = memset(buffer_reserve(writer->numbers, entries), 0, entries);
    const uint32_t *codes = (const uint32_t *)writer->codes->data + first;
    for (size_t i = 0; i < count; i++)
        is_used[codes[i]] = true;
    for (size_t i = 0; i < entries; i++)
        if (is_used[i])
            value_bounds_add(&bounds, layout, writer->dictionary->entries->data + i * writer->width, 1);
    return bounds;
}

static int check_int64_timestamps(const struct chunk_writer *writer, struct error *err) {
    const int128 *times = (const int128 *)writer->data->values->data;
    int64_t unit = writer->leaf->unit;
    for (size_t i = 0; i < writer->value_count; i++) {
        if (times[i] > (int128)INT64_MAX * unit || times[i] < (int128)INT64_MIN * unit)
            return fail(err, ERANGE,
                        "a timestamp lies outside the years 1678 to 2261, which 64 bits of nanoseconds hold");
        if (!writer->options->time_unit_was_chosen && timestamp_nanos(times[i]) % unit)
            return fail(err, ERANGE,
                        "a timestamp has digits finer than microseconds; set hive.parquet.timestamp.time.unit to nanos "
                        "to keep them");
    }
    return 0;
}

/* At least eleven bits for each value give under 1% of false matches. */
static struct slice build_bloom_filter(struct chunk_writer *writer) {
    size_t count = writer->has_dictionary ? writer->dictionary->count : writer->value_count, size = BLOOM_BLOCK_BYTES;
    const char *values = writer->has_dictionary ? writer->dictionary->entries->data : value_at(writer, 0);
    while (size * 8 < count * 11 && size < 16 * MIB)
        size *= 2;
    struct parquet_first_choice first = {.is_chosen = true};
    struct parquet_bloom_filter_header header = {
        .num_bytes = (int32_t)size, .split_block = first, .xxhash = first, .uncompressed = first};
    writer->bloom_filter->size = 0;
    thrift_write(THRIFT_COMPACT, &parquet_thrift_bloom_filter_header, &header, writer->bloom_filter);
    char *filter = memset(buffer_reserve(writer->bloom_filter, size), 0, size);
    for (size_t i = 0; i < count; i++) {
        writer->plain->size = 0;
        parquet_write_plain(writer->leaf, values + i * writer->width, 1, writer->plain);
        bloom_add(filter, size,
                  bloom_hash(slice_skip(buffer_slice(writer->plain), writer->leaf->width ? 0 : sizeof(uint32_t))));
    }
    writer->bloom_filter->size += size;
    return buffer_slice(writer->bloom_filter);
}

static int64_t next_offset(const struct chunk_writer *writer) {
    return (int64_t)(writer->out->size - writer->start);
}

static int write_data_pages(struct chunk_writer *writer, struct arena *arena, struct error *err) {
    struct written_chunk *written = writer->written;
    arena_reset(writer->chunk_arena);
    struct chunk_statistics statistics = {.leaf = writer->leaf, .arena = writer->chunk_arena, .scratch = writer->plain};
    for (struct chunk_cursor start = {0}, end; start.entry < writer->data->entries; start = end) {
        end = find_page_end(writer, start);
        struct parquet_page_location location = {.offset = next_offset(writer), .first_row_index = (int64_t)start.row};
        TRY(write_data_page(writer, start, end, err));
        location.compressed_page_size = (int32_t)(next_offset(writer) - location.offset);
        LIST_PUSH(arena, &written->offset_index.page_locations, location);
        size_t values = end.value - start.value;
        struct value_bounds bounds = find_page_bounds(writer, start.value, values);
        chunk_statistics_add_page(&statistics, &bounds, values, end.entry - start.entry - values);
    }
    chunk_statistics_finish(&statistics, arena, &written->meta_data.statistics, &written->column_index);
    return 0;
}

int chunk_write(struct chunk_writer *writer, size_t leaf, const struct leaf_data *data, struct buffer *out,
                struct arena *arena, struct written_chunk *written, struct error *err) {
    writer->leaf = &writer->options->schema.leaves.items[leaf];
    writer->data = data;
    writer->width = layout_width(writer->leaf->type->layout);
    writer->value_count = data->values->size / writer->width;
    writer->out = out;
    writer->start = out->size;
    writer->written = written;
    if (writer->leaf->conversion == CONVERT_WIDE_INT64)
        TRY(check_int64_timestamps(writer, err));
    writer->has_dictionary = build_dictionary(writer);
    struct parquet_column_meta_data *chunk = &written->meta_data;
    *chunk = (struct parquet_column_meta_data){.type = writer->leaf->physical,
                                               .codec = writer->options->codec,
                                               .path_in_schema = writer->leaf->path,
                                               .num_values = (int64_t)data->entries,
                                               .dictionary_page_offset = next_offset(writer),
                                               .has_dictionary_page_offset = writer->has_dictionary,
                                               .has_statistics = true};
    LIST_PUSH(arena, &chunk->encodings, PARQUET_RLE);
    LIST_PUSH(arena, &chunk->encodings, data_encoding(writer));
    if (writer->has_dictionary)
        TRY(write_dictionary_page(writer, err));
    chunk->data_page_offset = next_offset(writer);
    TRY(write_data_pages(writer, arena, err));
    written->bloom_filter = writer->options->has_bloom_filter[leaf] ? build_bloom_filter(writer) : SLICE("");
    return 0;
}
