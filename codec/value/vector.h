/* Up to BATCH_ROWS values of one type, side by side. Whoever passes a vector says how many rows it has. Text and items
 * are borrowed, and last until the batch has been consumed. A NULL row holds zero bytes: 0, or no text, or no items. */
#pragma once

#include "codec/value/value.h"

enum { BATCH_ROWS = 1024 };

/* A row of a batch. An array of them is a selection; where a selection is NULL, it means rows 0, 1, 2... */
typedef uint16_t row_index;

struct vector {
    const struct type *type;
    union { /* chosen by the type's layout */
        void *data;
        uint8_t *booleans;
        int64_t *integers;
        double *reals;
        int128 *wides;
        struct slice *texts;
        struct items *nested;
    };
    uint8_t *nulls; /* 0 or 1 for each row; meaningless unless has_nulls */
    bool has_nulls; /* clear it before refilling the vector */
    bool constant;  /* every row holds the same value, which a loop may use to go faster */
    /* Unless 0, the texts lie in the dictionary with this number, such as a file's or a join's table. So for as long as
     * the number stays, a text's address and size identify it. Whoever sets this must set it for every batch. */
    uint64_t dictionary;
};

struct batch {
    const struct vector *columns;
    size_t column_count;
    size_t rows;
};

/* With room for BATCH_ROWS rows. */
struct vector vector_new(struct arena *arena, const struct type *type);

/* A number for `dictionary` that no other has had. */
uint64_t vector_new_dictionary(void);

/* A view, for reading, of the rows from `first` on. */
static inline struct vector vector_from(const struct vector *vector, size_t first) {
    struct vector view = *vector;
    view.booleans += first * layout_width(view.type->layout);
    view.nulls += view.has_nulls ? first : 0;
    return view;
}

static inline bool vector_is_null(const struct vector *vector, size_t row) {
    return vector->has_nulls && vector->nulls[row];
}

/* Makes `nulls` meaningful, with no row NULL unless one already was. */
static inline void vector_allow_nulls(struct vector *vector) {
    if (!vector->has_nulls)
        memset(vector->nulls, 0, BATCH_ROWS);
    vector->has_nulls = true;
}

/* Sets only the member that the layout has, and not `null`. In a loop that passes the value on by pointer, this avoids
 * copying a struct that was just written in parts, which stalls the processor. */
static inline void vector_read(const struct vector *vector, size_t row, struct value *value) {
    if (vector->type->layout == LAYOUT_BOOL)
        value->boolean = vector->booleans[row];
    else if (vector->type->layout <= LAYOUT_REAL)
        value->integer = vector->integers[row];
    else
        value->wide = vector->wides[row];
}

static inline struct value vector_get(const struct vector *vector, size_t row) {
    struct value value = {.null = vector_is_null(vector, row)};
    vector_read(vector, row, &value);
    return value;
}

static inline void vector_set_from(struct vector *vector, size_t row, const struct value *value) {
    if (value->null)
        vector_allow_nulls(vector);
    vector->nulls[row] = value->null;
    if (vector->type->layout == LAYOUT_BOOL)
        vector->booleans[row] = value->boolean;
    else if (vector->type->layout <= LAYOUT_REAL)
        vector->integers[row] = value->integer;
    else
        vector->wides[row] = value->wide;
}

static inline void vector_set(struct vector *vector, size_t row, struct value value) {
    vector_set_from(vector, row, &value);
}

static inline void vector_set_null(struct vector *vector, size_t row) {
    vector_set(vector, row, NULL_VALUE);
}

/* Lists the rows whose flag is 1, and not 0. Returns how many there are. */
size_t select_flagged(const uint8_t *flags, size_t rows, row_index *selected);

/* Sets the first `rows` rows to one value, and marks the vector constant. */
void vector_fill(struct vector *vector, struct value value, size_t rows);
/* to[i] = from[rows[i]]. `to` may be `from` if the rows ascend. */
void vector_gather(struct vector *to, const struct vector *from, const row_index *rows, size_t count);
/* to[rows[i]] = from[i], leaving the other rows of `to` alone. */
void vector_scatter(struct vector *to, const struct vector *from, const row_index *rows, size_t count);
