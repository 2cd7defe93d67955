/* Reads page headers, pages, dictionaries and page indexes. */
#include "codec/format/parquet/chunk_reader.h"

#include "codec/format/parquet/codecs.h"

#include <stdatomic.h>

/* Small pages are read many at a time, with their headers. A header with statistics can be large. */
enum { SHORT_READ = 512, LONG_READ = 64 * KIB, SMALL_PAGE = 8 * KIB, MAX_HEADER_BYTES = 64 * MIB };

void chunk_pool_init(struct chunk_pool *pool, struct arena *arena) {
    *pool = (struct chunk_pool){
        .arena = arena, .coder = block_coder_new(arena), .stored = buffer_in(arena), .batch_arena = arena_child(arena)};
}

void chunk_pool_close(struct chunk_pool *pool) {
    LIST_EACH (reader, &pool->readers)
        if (*reader)
            (*reader)->file_serial = 0;
}

/* What the window holds from the offset on. */
static struct slice window_from(const struct chunk_reader *reader, uint64_t offset) {
    uint64_t skipped = offset - reader->window_offset;
    return offset >= reader->window_offset && skipped < reader->window->size
               ? slice_skip(buffer_slice(reader->window), skipped)
               : SLICE("");
}

/* Old parquet-mr understated the sizes of chunks, so pages are held only to lie before the footer. */
static int read_header(struct chunk_reader *reader, uint64_t offset, struct parquet_page *page, struct error *err) {
    const struct byte_source *source = reader->pool->source;
    uint64_t limit = reader->pool->file->footer_offset;
    if (offset >= limit)
        return FAIL_CORRUPT(source, limit, err, "a column's pages end too soon");
    struct slice bytes = window_from(reader, offset), rest = bytes;
    for (int code; (code = parquet_take_message(NULL, &rest, &parquet_thrift_page_header, &page->header, err));) {
        if (code != ENODATA || bytes.size >= MIN(limit - offset, MAX_HEADER_BYTES))
            return FAIL_CORRUPT(source, offset, err, "a page's header is damaged");
        reader->window->size = 0;
        reader->window_offset = offset;
        /* What follows the chunk has not been prefetched. */
        uint64_t ahead =
            offset < reader->end_offset ? MIN(reader->read_ahead, reader->end_offset - offset) : SHORT_READ;
        TRY(byte_source_append(source, offset, MIN(MAX(ahead, 4 * bytes.size), limit - offset), reader->window, err));
        rest = bytes = buffer_slice(reader->window);
    }
    const struct parquet_page_header *header = &page->header;
    page->offset = offset;
    page->body_offset = offset + (bytes.size - rest.size);
    page->is_loaded = false;
    if (header->compressed_page_size < 0 || header->uncompressed_page_size < 0 ||
        (uint64_t)header->compressed_page_size > limit - page->body_offset)
        return FAIL_CORRUPT(source, offset, err, "a page's size is not valid");
    reader->read_ahead = header->compressed_page_size < SMALL_PAGE && !header->has_dictionary ? LONG_READ : SHORT_READ;
    return 0;
}

static uint64_t page_end(const struct parquet_page *page) {
    return page->body_offset + (uint64_t)page->header.compressed_page_size;
}

/* Some writers give 0 as the offset of a page that is not there. */
uint64_t parquet_chunk_offset(const struct parquet_column_meta_data *chunk) {
    int64_t data = chunk->data_page_offset, dictionary = chunk->dictionary_page_offset;
    return (uint64_t)(dictionary > 0 && (dictionary < data || data <= 0) ? dictionary : data);
}

void chunk_rewind(struct chunk_reader *reader) {
    reader->next_offset = reader->data_offset;
    reader->entries_passed = reader->next_page_row = reader->rows_read = reader->held = 0;
}

static int open_chunk(struct chunk_reader *reader, size_t leaf, struct error *err) {
    const struct chunk_pool *pool = reader->pool;
    const struct parquet_column_chunk *chunk = &chunk_pool_group(pool)->columns.items[leaf];
    if (chunk->is_encrypted)
        return fail(err, EOPNOTSUPP, "in \"%s\" the column is encrypted, which is not supported", pool->source->name);
    if (chunk->file_path.size)
        return fail(err, EOPNOTSUPP, "\"%s\" only describes columns that lie in other files", pool->source->name);
    arena_reset(reader->arena);
    reader->leaf = &pool->file->schema.leaves.items[leaf];
    reader->chunk = chunk;
    reader->window->size = 0;
    reader->read_ahead = SHORT_READ;
    reader->offset_index_state = reader->column_index_state = INDEX_UNREAD;
    reader->dictionary.serial = 0;
    reader->dictionary.is_open = false;
    reader->data_offset = parquet_chunk_offset(&chunk->meta_data);
    reader->end_offset = reader->data_offset + (uint64_t)chunk->meta_data.total_compressed_size;
    struct parquet_page *first = &reader->dictionary.page;
    TRY(read_header(reader, reader->data_offset, first, err));
    first->header.has_dictionary &= first->header.type == PARQUET_DICTIONARY_PAGE;
    if (first->header.has_dictionary)
        reader->data_offset = page_end(first);
    chunk_rewind(reader);
    reader->file_serial = pool->file->serial;
    reader->group = pool->group;
    return 0;
}

static struct chunk_reader *new_chunk_reader(struct chunk_pool *pool) {
    struct arena *arena = pool->arena;
    struct chunk_reader *reader = ARENA_NEW(arena, struct chunk_reader);
    *reader = (struct chunk_reader){
        .pool = pool,
        .arena = arena_child(arena),
        .window = buffer_in(arena),
        .dictionary = {.page = {.bytes = buffer_in(arena), .scratch = buffer_in(arena)}, .entries = buffer_in(arena)}};
    return reader;
}

int chunk_pool_get(struct chunk_pool *pool, size_t leaf, struct chunk_reader **out, struct error *err) {
    while (pool->readers.count <= leaf)
        LIST_PUSH(pool->arena, &pool->readers, NULL);
    if (!pool->readers.items[leaf])
        pool->readers.items[leaf] = new_chunk_reader(pool);
    struct chunk_reader *reader = *out = pool->readers.items[leaf];
    if (reader->file_serial == pool->file->serial && reader->group == pool->group)
        return 0;
    reader->file_serial = 0;
    return open_chunk(reader, leaf, err);
}

bool chunk_has_more_pages(const struct chunk_reader *reader) {
    if (reader->entries_passed == UNKNOWN_COUNT)
        return reader->next_offset < reader->end_offset;
    return reader->entries_passed < (uint64_t)reader->chunk->meta_data.num_values;
}

int chunk_next_page(struct chunk_reader *reader, struct error *err) {
    struct arena *arena = reader->pool->arena;
    if (reader->held == reader->pages.count) {
        struct parquet_page spare = {.bytes = buffer_in(arena), .scratch = buffer_in(arena)};
        LIST_PUSH(arena, &reader->pages, arena_copy(arena, &spare, sizeof spare));
    }
    struct parquet_page *page = reader->pages.items[reader->held];
    const struct parquet_page_header *header = &page->header;
    for (int32_t entries = 0; !entries;) {
        TRY(read_header(reader, reader->next_offset, page, err));
        reader->next_offset = page_end(page);
        bool is_v2 = header->type == PARQUET_DATA_PAGE_V2, is_data = is_v2 || header->type == PARQUET_DATA_PAGE;
        entries = !is_data ? 0 : is_v2 ? header->data_v2.num_values : header->data.num_values;
        if (entries < 0 || header->type == PARQUET_DICTIONARY_PAGE ||
            (is_data && !(is_v2 ? header->has_data_v2 : header->has_data)))
            return FAIL_CORRUPT(reader->pool->source, page->offset, err, "a page is not of the expected kind");
        page->encoding = is_v2 ? header->data_v2.encoding : header->data.encoding;
        page->entries = (size_t)entries;
    }
    page->first_row = reader->next_page_row;
    page->entries_read = page->decoded_batch = 0;
    reader->next_page_row += page->entries;
    if (reader->entries_passed != UNKNOWN_COUNT)
        reader->entries_passed += page->entries;
    if (!reader->leaf->max_repetition && reader->next_page_row > (uint64_t)reader->chunk->meta_data.num_values)
        return FAIL_CORRUPT(reader->pool->source, page->offset, err,
                            "a page has more values than its row group has rows");
    reader->held++;
    return 0;
}

void chunk_release_pages(struct chunk_reader *reader, bool keeps_last) {
    if (keeps_last && reader->held) {
        struct parquet_page **pages = reader->pages.items, *last = pages[reader->held - 1];
        pages[reader->held - 1] = pages[0];
        pages[0] = last;
    }
    reader->held = keeps_last && reader->held;
}

/* Fills the page's buffer with its plain bytes. The first `bare_size` of them were stored uncompressed. */
static int read_body(struct chunk_reader *reader, struct parquet_page *page, size_t bare_size, struct error *err) {
    const struct parquet_page_header *header = &page->header;
    struct chunk_pool *pool = reader->pool;
    int32_t codec = reader->chunk->meta_data.codec;
    bool is_compressed =
        codec != PARQUET_UNCOMPRESSED && !(header->data_v2.has_is_compressed && !header->data_v2.is_compressed);
    size_t size = (size_t)header->compressed_page_size;
    struct buffer *into = is_compressed ? pool->stored : page->bytes;
    struct slice stored = window_from(reader, page->body_offset);
    into->size = page->bytes->size = 0;
    if (stored.size >= size)
        buffer_append(into, (struct slice){.data = stored.data, .size = size});
    else
        TRY(byte_source_append(pool->source, page->body_offset, size, into, err));
    stored = buffer_slice(into);
    if (header->has_crc && parquet_checksum(stored) != header->crc)
        return FAIL_CORRUPT(pool->source, page->offset, err, "a page does not match its checksum");
    if (bare_size > MIN(size, (size_t)header->uncompressed_page_size))
        return FAIL_CORRUPT(pool->source, page->offset, err, "a page's levels are larger than the page");
    if (is_compressed) {
        buffer_append(page->bytes, (struct slice){.data = stored.data, .size = bare_size});
        if (parquet_decompress(pool->coder, codec, slice_skip(stored, bare_size),
                               (size_t)header->uncompressed_page_size - bare_size, page->bytes, err))
            return chunk_locate(reader, page, err);
    }
    buffer_reserve(page->bytes, 0); /* so that even an empty page has its padding */
    return 0;
}

static int open_dictionary(struct chunk_reader *reader, struct error *err) {
    struct parquet_dictionary *dictionary = &reader->dictionary;
    struct parquet_page *page = &dictionary->page;
    const struct parquet_leaf *leaf = reader->leaf;
    if (dictionary->is_open)
        return 0;
    if (!page->header.has_dictionary)
        return FAIL_CORRUPT(reader->pool->source, page->offset, err, "a column's dictionary is missing");
    TRY(read_body(reader, page, 0, err));
    dictionary->count = (uint32_t)page->header.dictionary.num_values;
    size_t most = leaf->physical == PARQUET_BOOLEAN ? page->bytes->size * 8 : page->bytes->size / (leaf->width ?: 4);
    int32_t encoding = page->header.dictionary.encoding;
    if (dictionary->count > MIN(most, INT32_MAX) || (encoding != PARQUET_PLAIN && encoding != PARQUET_PLAIN_DICTIONARY))
        return FAIL_CORRUPT(reader->pool->source, page->offset, err, "a dictionary's header is not valid");
    dictionary->is_open = true;
    return 0;
}

static int decode_dictionary(struct chunk_reader *reader, struct error *err) {
    struct parquet_dictionary *dictionary = &reader->dictionary;
    struct parquet_page *page = &dictionary->page;
    const struct parquet_leaf *leaf = reader->leaf;
    size_t count = dictionary->count, width = layout_width(leaf->type->layout);
    TRY(buffer_try_reserve(dictionary->entries, (count + 1) * width, err));
    char *entries = buffer_reserve(dictionary->entries, (count + 1) * width);
    TRY(value_decoder_start(&page->values, leaf, PARQUET_PLAIN, buffer_slice(page->bytes), page->scratch, err));
    TRY(value_decoder_read(&page->values, count, entries, reader->arena, err));
    memset(entries + count * width, 0, width);
    return 0;
}

int chunk_load_dictionary(struct chunk_reader *reader, struct error *err) {
    static atomic_uint_fast64_t dictionaries_loaded;
    struct parquet_page *page = &reader->dictionary.page;
    if (reader->dictionary.serial)
        return 0;
    TRY(open_dictionary(reader, err));
    if (decode_dictionary(reader, err))
        return chunk_locate(reader, page, err);
    reader->dictionary.serial = ++dictionaries_loaded;
    return 0;
}

/* Takes one kind of a first-version page's levels off the front of the bytes. */
static bool take_levels(struct slice *bytes, int32_t encoding, uint8_t max_level, size_t entries,
                        struct rle_decoder *levels) {
    unsigned width = bit_width_of(max_level);
    if (!width)
        return true;
    size_t size = (entries * width + 7) / 8;
    *levels = rle_decoder_of_bit_packed(bytes->data, width, entries);
    if (encoding != PARQUET_BIT_PACKED) {
        uint32_t length;
        memcpy(&length, bytes->data, sizeof length);
        size = sizeof length + length;
        if (encoding != PARQUET_RLE || size > bytes->size)
            return false;
        *levels = rle_decoder_of((struct slice){.data = bytes->data + sizeof length, .size = length}, width);
    }
    if (size > bytes->size)
        return false;
    *bytes = slice_skip(*bytes, size);
    return true;
}

int chunk_load_page(struct chunk_reader *reader, struct parquet_page *page, struct error *err) {
    if (page->is_loaded)
        return 0;
    if (parquet_uses_dictionary(page->encoding))
        TRY(open_dictionary(reader, err));
    const struct parquet_leaf *leaf = reader->leaf;
    const struct parquet_page_header *header = &page->header;
    bool is_v2 = header->type == PARQUET_DATA_PAGE_V2;
    size_t repetition_size = is_v2 ? (uint32_t)header->data_v2.repetition_levels_byte_length : 0;
    size_t levels_size = repetition_size + (is_v2 ? (uint32_t)header->data_v2.definition_levels_byte_length : 0);
    TRY(read_body(reader, page, levels_size, err));
    const char *start = page->bytes->data;
    struct slice rest = slice_skip(buffer_slice(page->bytes), levels_size);
    page->repetitions =
        rle_decoder_of(slice_between(start, start + repetition_size), bit_width_of(leaf->max_repetition));
    page->definitions =
        rle_decoder_of(slice_between(start + repetition_size, rest.data), bit_width_of(leaf->max_definition));
    if (!is_v2 && !(take_levels(&rest, header->data.repetition_level_encoding, leaf->max_repetition, page->entries,
                                &page->repetitions) &&
                    take_levels(&rest, header->data.definition_level_encoding, leaf->max_definition, page->entries,
                                &page->definitions)))
        return FAIL_CORRUPT(reader->pool->source, page->offset, err, "a page's levels are damaged");
    if (value_decoder_start(&page->values, leaf, page->encoding, rest, page->scratch, err))
        return chunk_locate(reader, page, err);
    page->is_loaded = true;
    return 0;
}
