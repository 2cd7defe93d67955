/* Rows as operators keep them: contiguous and free of pointers, so that they can go to disk as they are.
 *
 *     header | 8-byte values | 16-byte values | where each text starts, and the last ends | booleans | NULL bits | text
 *
 * The header is the operator's own. Nested values are flattened into text. The first columns may be keys, which are
 * stored so that equal values have equal bytes. */
#pragma once

#include "query/expr/expr.h"
#include "query/expr/keys.h"

/* Bytes after a row that writing it may overwrite, and reading it may read. */
enum { ROW_SLACK = 16 };

enum storage_class { STORED_WORD, STORED_WIDE, STORED_TEXT, STORED_BYTE, STORAGE_CLASS_COUNT };

struct row_field {
    const struct type *type;
    enum storage_class storage;
    uint32_t offset;
    uint32_t rank;     /* among all fields, ordered by offset */
    _Atomic bool null; /* in some row so far */
};

struct row_shape {
    struct row_field *fields;
    size_t field_count, key_count;
    size_t class_counts[STORAGE_CLASS_COUNT];
    size_t header_size, nulls_offset, fixed_size;
    size_t end_offset; /* where a row says how long it is; 0 if it has no text */
};

/* Of rows that hold these expressions' values. header_size is a multiple of 8. */
struct row_shape *row_shape_new(struct arena *arena, const struct expr_list *columns, size_t key_count,
                                size_t header_size);

static inline size_t row_aligned(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static inline size_t row_exact_size(const struct row_shape *shape, const char *row) {
    return shape->end_offset ? *(const uint32_t *)(row + shape->end_offset) : shape->fixed_size;
}

static inline size_t row_size(const struct row_shape *shape, const char *row) {
    return row_aligned(row_exact_size(shape, row));
}

static inline struct slice row_text(const char *row, size_t field_offset) {
    const uint32_t *bounds = (const uint32_t *)(row + field_offset);
    return (struct slice){row + bounds[0], bounds[1] - bounds[0]};
}

static inline bool row_is_null(const struct row_shape *shape, const char *row, size_t column) {
    return (row[shape->nulls_offset + column / 8] >> (column % 8)) & 1;
}

/* Enough of it for most rows. */
static inline void row_prefetch(const char *row) {
    for (size_t line = 0; line < 3; line++)
        __builtin_prefetch(row + line * 64);
}

/* Refills `out` from one column of the rows; a NULL row gives NULL where `gaps` allows those. Text is borrowed from the
 * rows, and items go in the arena. */
void rows_gather(const struct row_shape *shape, size_t column, char *const *rows, size_t count, bool gaps,
                 struct arena *arena, struct vector *out);
struct value row_get(const struct row_shape *shape, size_t column, const char *row, struct arena *arena);

/* A batch made ready to be written as rows, or compared with them. One per thread. */
struct row_source {
    struct row_shape *shape;
    const void **data;     /* by rank */
    const uint8_t **nulls; /* by column; never NULL */
    uint32_t *nullable;    /* the columns that have NULLs in this batch */
    size_t nullable_count;
    struct arena *scratch;
};

struct row_source *row_source_new(struct arena *arena, struct row_shape *shape);
/* The batch has all the shape's columns, or only its keys. */
void row_source_set(struct row_source *source, const struct batch *batch);

static inline const struct slice *const *row_source_texts(const struct row_source *source) {
    const size_t *counts = source->shape->class_counts;
    return (const struct slice *const *)source->data + counts[STORED_WORD] + counts[STORED_WIDE];
}

static ALWAYS_INLINE size_t row_source_size(const struct row_source *source, size_t index) {
    const struct row_shape *shape = source->shape;
    const struct slice *const *texts = row_source_texts(source);
    size_t size = shape->fixed_size;
    for (size_t i = 0; i < shape->class_counts[STORED_TEXT]; i++)
        size += texts[i][index].size;
    return row_aligned(size);
}

static inline int row_check_size(size_t size, struct error *err) {
    return UNLIKELY(size > 2 * GIB) ? fail(err, EFBIG, "a row of %zu bytes is over the limit of 2 GiB", size) : 0;
}

/* So many rows stay in the nearest cache while they are written a column at a time. */
enum { STRIP_ROWS = 64 };
/* Writes the selected rows of the batch. It may overwrite ROW_SLACK bytes after each, so rows that are neighbours must
 * come in order, and their headers are to be written afterwards. */
void row_source_write(const struct row_source *source, const row_index *indexes, size_t count, char *const *rows);

static ALWAYS_INLINE bool row_value_equals(enum storage_class storage, const void *data, size_t index, const char *row,
                                           size_t offset) {
    if (storage == STORED_WORD)
        return ((const int64_t *)data)[index] == *(const int64_t *)(row + offset);
    if (storage == STORED_TEXT)
        return text_equal(((const struct slice *)data)[index], row_text(row, offset));
    if (storage == STORED_WIDE)
        return ((const int128 *)data)[index] == *(const int128 *)(row + offset);
    return ((const char *)data)[index] == row[offset];
}

/* Whether a row has the keys of the source's row `index`. NULL matches NULL. */
static ALWAYS_INLINE bool row_source_matches(const struct row_source *source, size_t index, const char *row) {
    const struct row_shape *shape = source->shape;
    for (size_t key = 0; key < shape->key_count; key++) {
        const struct row_field *field = &shape->fields[key];
        if (!row_value_equals(field->storage, source->data[field->rank], index, row, field->offset) ||
            row_is_null(shape, row, key) != source->nulls[key][index])
            return false;
    }
    return true;
}

/* Sets matches[i] for each of `total` rows, which is false where rows[i] is NULL. It goes a key at a time, so that many
 * rows are fetched from memory at once. */
void row_source_match_all(const struct row_source *source, char *const *rows, size_t total, bool *matches);

/* Turns rows back into a batch. One per thread. */
struct row_reader {
    const struct row_shape *shape;
    size_t first_column;
    struct vector *vectors;
    struct batch batch;
    struct arena *scratch;
};

struct row_reader *row_reader_new(struct arena *arena, const struct row_shape *shape, size_t first_column,
                                  size_t column_count);
/* Valid until the next read. */
const struct batch *row_reader_read(struct row_reader *reader, char *const *rows, size_t count);
