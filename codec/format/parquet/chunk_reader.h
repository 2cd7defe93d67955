/* Walks the pages of a column chunk, which is one leaf in one row group. A page's header is read when the page is
 * reached, and its bytes only when it is loaded. Rows count from the row group's start. */
#pragma once

#include "codec/compress/block.h"
#include "codec/format/parquet/footer.h"
#include "codec/format/parquet/values.h"

/* What one thread's chunk readers share. */
struct chunk_pool {
    struct arena *arena;
    struct block_coder *coder;
    struct buffer *stored; /* the page that is being decompressed */
    struct {
        LIST_OF(struct chunk_reader *);
    } readers; /* by leaf; NULL until one is needed */

    const struct byte_source *source;
    const struct parquet_file *file;
    size_t group;

    /* The batch. */
    uint64_t first_row, serial;
    size_t rows;
    size_t nested_entries; /* decoded for it so far */
    struct arena *batch_arena;
};

struct parquet_page {
    struct parquet_page_header header;
    uint64_t offset, body_offset;
    int32_t encoding;
    uint64_t first_row; /* only where the leaf is not repeated */
    size_t entries, entries_read;

    bool is_loaded;
    struct buffer *bytes, *scratch;
    struct rle_decoder repetitions, definitions;
    struct value_decoder values;

    /* What flat_column.c has decoded of it. */
    uint64_t decoded_batch;
    const char *plain; /* the batch's values, where they can be used in place; or NULL */
    bool has_nulls;
};

struct parquet_dictionary {
    struct parquet_page page; /* has no header if the chunk has no dictionary */
    struct buffer *entries;   /* in the leaf's layout, and then one of zero bytes that stands for NULL */
    size_t count;
    bool is_open;    /* the page is read, and the count is known */
    uint64_t serial; /* 0 until the entries are loaded */
};

enum index_state { INDEX_UNREAD, INDEX_USABLE, INDEX_UNUSABLE };

struct chunk_reader {
    struct chunk_pool *pool;
    uint64_t file_serial; /* 0 if it is not open */
    size_t group;
    const struct parquet_leaf *leaf;
    const struct parquet_column_chunk *chunk;
    struct arena *arena; /* emptied for each chunk */

    uint64_t data_offset, next_offset, end_offset;
    uint64_t entries_passed; /* UNKNOWN_COUNT after a jump */
    uint64_t next_page_row;  /* only where the leaf is not repeated */
    uint64_t rows_read;      /* kept by the column's reader, which cannot go back without a rewind */
    struct buffer *window;   /* bytes that were read ahead for the headers */
    uint64_t window_offset;
    size_t read_ahead;

    struct {
        LIST_OF(struct parquet_page *);
    } pages; /* the first `held` are in use, in order, and the rest are spare */
    size_t held;
    struct parquet_dictionary dictionary;

    enum index_state offset_index_state, column_index_state;
    struct parquet_offset_index offset_index;
    struct parquet_column_index column_index;

    struct flat_column *flat; /* each made when first needed, and kept from chunk to chunk */
    struct nested_leaf *nested;
};

void chunk_pool_init(struct chunk_pool *pool, struct arena *arena);
/* The leaf's reader, open on the pool's row group. */
MUST_CHECK int chunk_pool_get(struct chunk_pool *pool, size_t leaf, struct chunk_reader **reader, struct error *err);
/* Makes every reader open its chunk anew, as after an error. */
void chunk_pool_close(struct chunk_pool *pool);

static inline const struct parquet_row_group *chunk_pool_group(const struct chunk_pool *pool) {
    return &pool->file->footer.row_groups.items[pool->group];
}

/* Where the chunk's first page lies. */
uint64_t parquet_chunk_offset(const struct parquet_column_meta_data *chunk);

void chunk_rewind(struct chunk_reader *reader);
/* If the offset index lists a page that starts after `from` and no later than `to`, releases all pages, makes the last
 * such page the next, and gives its first row. Otherwise it gives `from`. */
uint64_t chunk_jump(struct chunk_reader *reader, uint64_t from, uint64_t to);
bool chunk_has_more_pages(const struct chunk_reader *reader);
/* Reads the header of the next data page, and holds that page after the others. */
MUST_CHECK int chunk_next_page(struct chunk_reader *reader, struct error *err);
/* Lets go of the pages that are held, or of all but the last. Their text becomes invalid. */
void chunk_release_pages(struct chunk_reader *reader, bool keeps_last);
/* These two do nothing the second time. A page that needs the dictionary opens it. */
MUST_CHECK int chunk_load_page(struct chunk_reader *reader, struct parquet_page *page, struct error *err);
MUST_CHECK int chunk_load_dictionary(struct chunk_reader *reader, struct error *err);

/* Each is false if the chunk has no such index, or a damaged one, without which it can still be read. */
bool chunk_load_offset_index(struct chunk_reader *reader);
bool chunk_load_column_index(struct chunk_reader *reader);
/* The number, in a loaded offset index, of the page that holds the row. */
size_t chunk_find_page(const struct chunk_reader *reader, uint64_t row);

/* Names the file and the page's offset in err. */
static inline int chunk_locate(const struct chunk_reader *reader, const struct parquet_page *page, struct error *err) {
    return byte_source_locate(reader->pool->source, page->offset, err);
}
