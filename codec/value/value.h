/* One value of any type. It borrows its text and its items. */
#pragma once

#include "codec/value/type.h"

/* An ARRAY's elements, a STRUCT's fields, or a MAP's keys and values in turn (so twice its size). */
struct items {
    const struct value *values;
    size_t count;
};

struct value {
    union { /* chosen by the type's layout; all zero in a NULL */
        int128 wide;
        uint8_t boolean;
        int64_t integer;
        double real;
        struct slice text;
        struct items items;
    };
    bool null;
};

#define NULL_VALUE ((struct value){.null = true})

/* NaN is the largest. */
static ALWAYS_INLINE bool real_is_below(double a, double b) {
    return !(a >= b) & !__builtin_isunordered(a, a);
}

/* The type of a nested value's item. */
static inline const struct type *item_type(const struct type *type, size_t index) {
    if (type->kind == TYPE_STRUCT)
        return type->fields.items[index].type;
    return type->kind == TYPE_MAP && index % 2 == 0 ? type->key : type->element;
}

/* Which of a UNIONTYPE's items is the chosen one. */
static inline size_t union_choice(struct items items) {
    return MIN((size_t)items.values[0].integer, items.count - 2) + 1;
}

/* A total order: NULL first, -0.0 equal to 0.0, NaN equal to itself and above every number. */
int value_compare(const struct type *type, const struct value *a, const struct value *b);
/* The same, but NULL is above all else, also inside a nested value. */
int value_compare_nulls_last(const struct type *type, const struct value *a, const struct value *b);
/* Equal for values that compare equal. Not Hive's hash(). */
uint64_t value_hash(const struct type *type, const struct value *value);
/* Copies all that the value borrows into the arena. */
struct value value_copy(struct arena *arena, const struct type *type, const struct value *value);
