/* Encodes values as sort keys that memcmp orders, and reads text back. */
#include "query/exec/sort/key.h"

#include "query/expr/keys.h"

/* A value's first byte. An integer's also says how many bytes follow, so that small ones leave room in a word. */
enum { FIRST_NULL = 0x00, PRESENT = 0x80, LAST_NULL = 0xff };
/* Text and items end with END, which is below all that may stand in its place. */
enum { END = 0x00, ESCAPE = 0x01 };
enum { KEY_NUMBER_ROOM = 2 * sizeof(int128) };

static ALWAYS_INLINE size_t significant_bytes(uint64_t magnitude) {
    return (size_t)(71 - __builtin_clzll(magnitude | 1)) / 8;
}

static ALWAYS_INLINE char *put_low_bytes(char *out, uint64_t word, size_t size) {
    word = htobe64(word << (64 - 8 * size));
    memcpy(out, &word, sizeof word);
    return out + size;
}

static ALWAYS_INLINE char *put_integer(char *out, int64_t number) {
    size_t size = significant_bytes((uint64_t)(number < 0 ? ~number : number));
    *out = (char)(number < 0 ? PRESENT - size : PRESENT + size);
    return put_low_bytes(out + 1, (uint64_t)number, size);
}

static ALWAYS_INLINE char *put_wide(char *out, int128 number) {
    return put_low_bytes(put_integer(out, (int64_t)(number >> 64)), (uint64_t)number, sizeof(uint64_t));
}

static ALWAYS_INLINE char *put_real(char *out, uint64_t order) {
    *out = (char)PRESENT;
    return put_low_bytes(out + 1, order, sizeof(uint64_t));
}

/* Copies the text, and returns whether it can stay so. */
static ALWAYS_INLINE bool copy_if_plain(char *restrict out, struct slice text) {
    typedef uint8_t part __attribute__((vector_size(SHORT_TEXT), aligned(1)));
    if (text.size < SHORT_TEXT) {
        struct short_text words = short_text_load(text.data, text.size);
        memcpy(out, &words, sizeof words);
        uint128 low_bytes = (uint128)word_below(words.high, ESCAPE + 1) << 64 | word_below(words.low, ESCAPE + 1);
        return !(low_bytes & (((uint128)1 << 8 * text.size) - 1));
    }
    part low_bytes = {0};
    for (size_t at = 0; at < text.size; at += SHORT_TEXT) {
        size_t from = MIN(at, text.size - SHORT_TEXT);
        low_bytes |= (part)((*(part *)(out + from) = *(const part *)(text.data + from)) <= ESCAPE);
    }
    return !(uint128)low_bytes;
}

static ALWAYS_INLINE char *put_text(char *restrict out, struct slice text) {
    *out++ = (char)PRESENT;
    if (copy_if_plain(out, text)) {
        out += text.size;
    } else {
        for (size_t i = 0; i < text.size; i++) {
            bool escaped = (uint8_t)text.data[i] <= ESCAPE;
            if (escaped)
                *out++ = ESCAPE;
            *out++ = (char)(text.data[i] + escaped);
        }
    }
    *out++ = END;
    return out;
}

static void invert(char *from, const char *end) {
    for (; from < end; from++)
        *from = (char)~*from;
}

static size_t room_of(enum layout layout, const void *value) {
    return KEY_NUMBER_ROOM + (layout == LAYOUT_TEXT ? 2 * ((const struct slice *)value)->size : 0);
}

/* `value` is in the layout. A number descends as its complement ascends. */
static ALWAYS_INLINE char *put_scalar(char *out, enum layout layout, const void *value, bool descending) {
    int64_t flip = -(int64_t)descending;
    if (layout != LAYOUT_TEXT)
        return layout == LAYOUT_INT    ? put_integer(out, *(const int64_t *)value ^ flip)
               : layout == LAYOUT_REAL ? put_real(out, real_order(*(const double *)value) ^ (uint64_t)flip)
               : layout == LAYOUT_WIDE ? put_wide(out, *(const int128 *)value ^ flip)
                                       : put_integer(out, *(const uint8_t *)value ^ flip);
    char *end = put_text(out, *(const struct slice *)value);
    if (descending)
        invert(out, end);
    return end;
}

static void append_items(struct buffer *key, const struct type *type, struct items items, bool nulls_first) {
    buffer_append_byte(key, (char)PRESENT);
    for (size_t i = 0; i < items.count; i++) {
        buffer_append_byte(key, ESCAPE);
        key_append(key, item_type(type, i), &items.values[i], false, nulls_first);
    }
    buffer_append_byte(key, END);
}

void key_append(struct buffer *key, const struct type *type, const struct value *value, bool descending,
                bool nulls_first) {
    if (value->null) {
        buffer_append_byte(key, (char)(nulls_first ? FIRST_NULL : LAST_NULL));
        return;
    }
    size_t start = key->size;
    if (type->layout != LAYOUT_NESTED) {
        char *out = buffer_reserve(key, room_of(type->layout, value));
        key->size += (size_t)(put_scalar(out, type->layout, value, descending) - out);
        return;
    }
    append_items(key, type, value->items, nulls_first != descending);
    if (descending)
        invert(key->data + start, key->data + key->size);
}

/* Valid until the scratch buffer is next used. */
static struct slice key_of_row(struct buffer *scratch, const struct vector *column, size_t row, bool descending,
                               bool nulls_first) {
    struct value value = vector_get(column, row);
    scratch->size = 0;
    key_append(scratch, column->type, &value, descending, nulls_first);
    return buffer_slice(scratch);
}

static void add_room(const struct vector *column, size_t rows, size_t *restrict room) {
    struct buffer scratch = {0};
    for (size_t i = 0; column->type->layout == LAYOUT_TEXT && i < rows; i++)
        room[i] += 2 * column->texts[i].size;
    for (size_t i = 0; column->type->layout == LAYOUT_NESTED && i < rows; i++)
        room[i] += key_of_row(&scratch, column, i, false, true).size;
    buffer_free(&scratch);
}

void keys_make_room(struct buffer *keys, const struct batch *values, char **starts) {
    size_t room[BATCH_ROWS], total = 0;
    for (size_t row = 0; row < values->rows; row++)
        room[row] = KEY_NUMBER_ROOM * (values->column_count + 1);
    for (size_t i = 0; i < values->column_count; i++)
        add_room(&values->columns[i], values->rows, room);
    for (size_t row = 0; row < values->rows; row++)
        total += room[row];
    char *next = buffer_reserve(keys, total);
    for (size_t row = 0; row < values->rows; next += room[row++])
        starts[row] = next;
}

static ALWAYS_INLINE void append_column(char **restrict ends, enum layout layout, struct vector column, size_t rows,
                                        bool descending, char null) {
    for (size_t i = 0; i < rows; i++)
        if (vector_is_null(&column, i))
            *ends[i]++ = null;
        else
            ends[i] = put_scalar(ends[i], layout, column.booleans + i * layout_width(layout), descending);
}

void keys_append(char **ends, const struct vector *column, size_t rows, bool descending, bool nulls_first) {
    struct buffer scratch = {0};
    char null = (char)(nulls_first ? FIRST_NULL : LAST_NULL);
    if (column->type->layout == LAYOUT_INT)
        append_column(ends, LAYOUT_INT, *column, rows, descending, null);
    else if (column->type->layout == LAYOUT_TEXT)
        append_column(ends, LAYOUT_TEXT, *column, rows, descending, null);
    else if (column->type->layout == LAYOUT_WIDE)
        append_column(ends, LAYOUT_WIDE, *column, rows, descending, null);
    else if (column->type->layout != LAYOUT_NESTED)
        append_column(ends, column->type->layout, *column, rows, descending, null);
    else
        for (size_t i = 0; i < rows; i++)
            ends[i] = text_put(ends[i], key_of_row(&scratch, column, i, descending, nulls_first));
    buffer_free(&scratch);
}

void keys_append_places(char **ends, size_t rows, uint64_t morsel, struct row_counter *counter) {
    uint64_t first = counter->morsel == morsel ? counter->rows : 0;
    *counter = (struct row_counter){.morsel = morsel, .rows = first + rows};
    for (size_t i = 0; i < rows; i++)
        ends[i] = put_integer(put_integer(ends[i], (int64_t)morsel), (int64_t)(first + i));
}

struct value key_first_text(struct arena *arena, struct slice key, bool descending) {
    uint8_t flip = descending ? UINT8_MAX : 0;
    const char *start = key.data + 1, *at = start;
    if (((uint8_t)key.data[0] ^ flip) != PRESENT)
        return NULL_VALUE;
    uint64_t marks;
    while (!(marks = word_below(word_load(at) ^ EVERY_BYTE(flip), ESCAPE + 1)))
        at += sizeof marks;
    at += word_first(marks);
    if (!descending && *at == END)
        return (struct value){.text = slice_between(start, at)};
    char *text = arena_bytes(arena, key.size), *out = text;
    for (; start < at; start++)
        *out++ = (char)(*start ^ flip);
    for (uint8_t byte; (byte = (uint8_t)*at++ ^ flip) != END;)
        *out++ = (char)(byte == ESCAPE ? ((uint8_t)*at++ ^ flip) - 1 : byte);
    return (struct value){.text = slice_between(text, out)};
}
