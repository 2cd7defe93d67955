/* Copies a batch's columns into stored rows, and back. */
#include "query/exec/rows/row.h"

#include "codec/base/map.h"
#include "codec/value/flatten.h"

static const uint8_t no_nulls[BATCH_ROWS];

static enum storage_class storage_of(const struct type *type) {
    static const enum storage_class classes[] = {
        [LAYOUT_BOOL] = STORED_BYTE, [LAYOUT_INT] = STORED_WORD,  [LAYOUT_REAL] = STORED_WORD,
        [LAYOUT_WIDE] = STORED_WIDE, [LAYOUT_TEXT] = STORED_TEXT, [LAYOUT_NESTED] = STORED_TEXT};
    return classes[type->layout];
}

struct row_shape *row_shape_new(struct arena *arena, const struct expr_list *columns, size_t key_count,
                                size_t header_size) {
    static const size_t widths[] = {[STORED_WORD] = 8, [STORED_WIDE] = 16, [STORED_TEXT] = 4, [STORED_BYTE] = 1};
    struct row_shape *shape = ARENA_NEW(arena, struct row_shape);
    *shape = (struct row_shape){.fields = ARENA_ARRAY(arena, struct row_field, columns->count),
                                .field_count = columns->count,
                                .key_count = key_count,
                                .header_size = header_size};
    size_t offset = header_size;
    uint32_t rank = 0;
    for (enum storage_class storage = 0; storage < STORAGE_CLASS_COUNT; storage++) {
        for (size_t i = 0; i < columns->count; i++) {
            const struct type *type = columns->items[i]->type;
            if (storage_of(type) != storage)
                continue;
            shape->fields[i] =
                (struct row_field){.type = type, .storage = storage, .offset = (uint32_t)offset, .rank = rank++};
            shape->class_counts[storage]++;
            offset += widths[storage];
        }
        if (storage == STORED_TEXT && shape->class_counts[storage]) {
            shape->end_offset = offset;
            offset += widths[storage];
        }
    }
    shape->nulls_offset = offset;
    shape->fixed_size = offset + columns->count / 8 + 1;
    return shape;
}

static ALWAYS_INLINE void gather_values(const struct row_field *field, char *const *rows, size_t count, bool gaps,
                                        struct vector *out) {
    size_t offset = field->offset;
    void *restrict data = out->data;
#define GATHER(T, value)                                                                                               \
    for (size_t i = 0; i < count; i++)                                                                                 \
    ((T *)data)[i] = gaps && !rows[i] ? (T){0} : (value)
    if (field->storage == STORED_WORD)
        GATHER(int64_t, *(const int64_t *)(rows[i] + offset));
    else if (field->storage == STORED_TEXT)
        GATHER(struct slice, row_text(rows[i], offset));
    else if (field->storage == STORED_WIDE)
        GATHER(int128, *(const int128 *)(rows[i] + offset));
    else
        GATHER(char, rows[i][offset]);
#undef GATHER
}

/* A large value that comes several times, as a join may repeat a row, is unflattened once. */
static void unflatten_all(struct arena *arena, struct vector *vector, size_t count) {
    enum { LARGE = 256 };
    struct map seen = {0};
    for (size_t i = 0; i < count; i++) {
        struct slice flat = vector->texts[i];
        void **first =
            flat.size >= LARGE ? map_put(&seen, (struct slice){(const char *)&flat.data, sizeof flat.data}) : NULL;
        vector->nested[i] = first && *first ? *(struct items *)*first : unflatten(arena, vector->type, flat);
        if (first)
            *first = &vector->nested[i];
    }
    map_free(&seen);
}

void rows_gather(const struct row_shape *shape, size_t column, char *const *rows, size_t count, bool gaps,
                 struct arena *arena, struct vector *out) {
    const struct row_field *field = &shape->fields[column];
    if (gaps)
        gather_values(field, rows, count, true, out);
    else
        gather_values(field, rows, count, false, out);
    uint8_t any_null = 0, *restrict nulls = out->nulls;
    if (gaps || field->null)
        for (size_t i = 0; i < count; i++)
            any_null |= nulls[i] = !rows[i] || row_is_null(shape, rows[i], column);
    out->has_nulls = any_null;
    out->constant = false;
    if (field->type->layout == LAYOUT_NESTED)
        unflatten_all(arena, out, count);
}

struct value row_get(const struct row_shape *shape, size_t column, const char *row, struct arena *arena) {
    struct value value = {0};
    uint8_t null;
    struct vector one = {.type = shape->fields[column].type, .data = &value, .nulls = &null};
    rows_gather(shape, column, (char *const *)&row, 1, false, arena, &one);
    value.null = one.has_nulls;
    return value;
}

struct row_source *row_source_new(struct arena *arena, struct row_shape *shape) {
    struct row_source *source = ARENA_NEW(arena, struct row_source);
    *source = (struct row_source){.shape = shape,
                                  .data = ARENA_ARRAY(arena, const void *, shape->field_count),
                                  .nulls = ARENA_ARRAY(arena, const uint8_t *, shape->field_count),
                                  .nullable = ARENA_ARRAY(arena, uint32_t, shape->field_count),
                                  .scratch = arena_child(arena)};
    return source;
}

static const void *stored_form(struct arena *arena, const struct vector *column, size_t rows, bool is_key) {
    if (column->type->layout == LAYOUT_NESTED) {
        struct slice *flat = ARENA_ARRAY(arena, struct slice, rows);
        for (size_t i = 0; i < rows; i++)
            flat[i] = flatten(arena, column->type, column->nested[i], is_key);
        return flat;
    }
    if (column->type->layout != LAYOUT_REAL || !is_key)
        return column->data;
    uint64_t *bits = ARENA_ARRAY(arena, uint64_t, rows);
    for (size_t i = 0; i < rows; i++)
        bits[i] = real_key(column->reals[i]);
    return bits;
}

void row_source_set(struct row_source *source, const struct batch *batch) {
    arena_reset(source->scratch);
    source->nullable_count = 0;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const struct vector *column = &batch->columns[i];
        struct row_field *field = &source->shape->fields[i];
        source->data[field->rank] = stored_form(source->scratch, column, batch->rows, i < source->shape->key_count);
        source->nulls[i] = column->has_nulls ? column->nulls : no_nulls;
        if (column->has_nulls) {
            source->nullable[source->nullable_count++] = i;
            if (!field->null)
                field->null = true;
        }
    }
}

/* Short text is stored with its padding, which may run into the next row. So the text goes first, row by row. */
static ALWAYS_INLINE void write_texts(const struct row_source *source, const row_index *indexes, size_t count,
                                      char *const *rows) {
    const struct row_shape *shape = source->shape;
    const struct slice *const *texts = row_source_texts(source);
    size_t text_count = shape->class_counts[STORED_TEXT], offset = shape->end_offset - text_count * sizeof(uint32_t);
    for (size_t i = 0, fixed_size = shape->fixed_size; i < count; i++) {
        char *row = rows[i];
        uint32_t end = (uint32_t)fixed_size, *bounds = (uint32_t *)(row + offset);
        for (size_t column = 0; column < text_count; column++) {
            struct slice text = texts[column][indexes[i]];
            *bounds++ = end;
            if (text.size <= SHORT_TEXT) {
                struct short_text words = short_text_load(text.data, text.size);
                memcpy(row + end, &words, sizeof words);
            } else {
                memcpy(row + end, text.data, text.size);
            }
            end += (uint32_t)text.size;
        }
        *bounds = end;
    }
}

static ALWAYS_INLINE void write_values(const char *values, size_t width, size_t offset, const row_index *indexes,
                                       size_t count, char *const *rows) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(rows[i] + offset, values + indexes[i] * width, width);
}

void row_source_write(const struct row_source *source, const row_index *indexes, size_t count, char *const *rows) {
    const struct row_shape *shape = source->shape;
    if (shape->end_offset)
        write_texts(source, indexes, count, rows);
    for (const struct row_field *field = shape->fields; field < shape->fields + shape->field_count; field++) {
        const char *values = source->data[field->rank];
        if (field->storage == STORED_WORD)
            write_values(values, sizeof(int64_t), field->offset, indexes, count, rows);
        else if (field->storage == STORED_WIDE)
            write_values(values, sizeof(int128), field->offset, indexes, count, rows);
        else if (field->storage == STORED_BYTE)
            write_values(values, 1, field->offset, indexes, count, rows);
    }
    for (size_t at = shape->nulls_offset, end = shape->fixed_size; at < end; at++)
        for (size_t i = 0; i < count; i++)
            rows[i][at] = 0;
    for (size_t next = 0; next < source->nullable_count; next++) {
        size_t column = source->nullable[next], at = shape->nulls_offset + column / 8;
        const uint8_t *nulls = source->nulls[column];
        for (size_t i = 0; i < count; i++)
            rows[i][at] |= (char)(nulls[indexes[i]] << (column % 8));
    }
}

static ALWAYS_INLINE void match_values(enum storage_class storage, const void *data, size_t offset, char *const *rows,
                                       const row_index *present, size_t count, bool *restrict matches) {
    for (size_t i = 0; i < count; i++)
        if (UNLIKELY(!row_value_equals(storage, data, present[i], rows[present[i]], offset)))
            matches[present[i]] = false;
}

void row_source_match_all(const struct row_source *source, char *const *rows, size_t total, bool *restrict matches) {
    const struct row_shape *shape = source->shape;
    row_index present[BATCH_ROWS];
    for (size_t i = 0; i < total; i++)
        matches[i] = rows[i] != NULL;
    size_t count = select_flagged((const uint8_t *)matches, total, present);
    for (size_t key = 0; key < shape->key_count; key++) {
        const struct row_field *field = &shape->fields[key];
        const void *data = source->data[field->rank];
        if (field->storage == STORED_WORD)
            match_values(STORED_WORD, data, field->offset, rows, present, count, matches);
        else if (field->storage == STORED_TEXT)
            match_values(STORED_TEXT, data, field->offset, rows, present, count, matches);
        else
            match_values(field->storage, data, field->offset, rows, present, count, matches);
        const uint8_t *nulls = source->nulls[key];
        if (field->null)
            for (size_t i = 0; i < count; i++)
                matches[present[i]] &= row_is_null(shape, rows[present[i]], key) == nulls[present[i]];
    }
}

struct row_reader *row_reader_new(struct arena *arena, const struct row_shape *shape, size_t first_column,
                                  size_t column_count) {
    struct vector *vectors = ARENA_ARRAY(arena, struct vector, column_count);
    for (size_t i = 0; i < column_count; i++)
        vectors[i] = vector_new(arena, shape->fields[first_column + i].type);
    struct row_reader reader = {.shape = shape,
                                .first_column = first_column,
                                .vectors = vectors,
                                .batch = {.columns = vectors, .column_count = column_count, .rows = 0},
                                .scratch = arena_child(arena)};
    return arena_copy(arena, &reader, sizeof reader);
}

const struct batch *row_reader_read(struct row_reader *reader, char *const *rows, size_t count) {
    arena_reset(reader->scratch);
    for (size_t i = 0; i < reader->batch.column_count; i++)
        rows_gather(reader->shape, reader->first_column + i, rows, count, false, reader->scratch, &reader->vectors[i]);
    reader->batch.rows = count;
    return &reader->batch;
}
