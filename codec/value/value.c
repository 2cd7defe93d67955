/* Compares, hashes and copies single values. */
#include "codec/value/value.h"

#include "codec/base/text.h"

#include <math.h>
#include <xxhash.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_reals(double a, double b) {
    return isnan(a) || isnan(b) ? ORDER(!!isnan(a), !!isnan(b)) : ORDER(a, b);
}

static int compare(const struct type *type, const struct value *a, const struct value *b, bool nulls_last);

static int compare_items(const struct type *type, struct items a, struct items b, bool nulls_last) {
    for (size_t i = 0; i < MIN(a.count, b.count); i++) {
        int order = compare(item_type(type, i), &a.values[i], &b.values[i], nulls_last);
        if (order)
            return order;
    }
    return ORDER(a.count, b.count);
}

static int compare(const struct type *type, const struct value *a, const struct value *b, bool nulls_last) {
    if (a->null || b->null)
        return nulls_last ? ORDER(a->null, b->null) : ORDER(b->null, a->null);
    switch (type->layout) {
    case LAYOUT_BOOL:
        return ORDER(a->boolean, b->boolean);
    case LAYOUT_INT:
        return ORDER(a->integer, b->integer);
    case LAYOUT_REAL:
        return compare_reals(a->real, b->real);
    case LAYOUT_WIDE:
        return ORDER(a->wide, b->wide);
    case LAYOUT_TEXT:
        return slice_compare(a->text, b->text);
    default:
        return compare_items(type, a->items, b->items, nulls_last);
    }
}

int value_compare(const struct type *type, const struct value *a, const struct value *b) {
    return compare(type, a, b, false);
}

int value_compare_nulls_last(const struct type *type, const struct value *a, const struct value *b) {
    return compare(type, a, b, true);
}

static uint64_t hash_items(const struct type *type, struct items items) {
    uint64_t hash = items.count;
    for (size_t i = 0; i < items.count; i++) {
        uint64_t item = value_hash(item_type(type, i), &items.values[i]);
        hash = XXH3_64bits_withSeed(&item, sizeof item, hash);
    }
    return hash;
}

uint64_t value_hash(const struct type *type, const struct value *value) {
    if (value->null)
        return 0;
    if (type->layout == LAYOUT_TEXT)
        return XXH3_64bits(value->text.data, value->text.size);
    if (type->layout == LAYOUT_NESTED)
        return hash_items(type, value->items);
    if (type->layout != LAYOUT_REAL)
        return XXH3_64bits(value, layout_width(type->layout));
    double canonical = isnan(value->real) ? NAN : value->real + 0.0; /* adding zero turns -0.0 into 0.0 */
    return XXH3_64bits(&canonical, sizeof canonical);
}

/* In place, as a value that is written in parts and then moved whole stalls the processor. */
static void copy_borrowed(struct arena *arena, const struct type *type, struct value *value) {
    if (type->layout == LAYOUT_TEXT) {
        char *bytes = arena_bytes(arena, value->text.size);
        text_put(bytes, value->text);
        value->text.data = bytes;
        return;
    }
    size_t count = value->items.count;
    struct value *items = arena_alloc_raw(arena, array_size(count, sizeof *items));
    for (size_t i = 0; i < count; i++) {
        const struct type *inner = item_type(type, i);
        items[i] = value->items.values[i];
        if (inner->layout >= LAYOUT_TEXT && !items[i].null)
            copy_borrowed(arena, inner, &items[i]);
    }
    value->items.values = items;
}

struct value value_copy(struct arena *arena, const struct type *type, const struct value *value) {
    struct value copy = *value;
    if (!value->null && type->layout >= LAYOUT_TEXT)
        copy_borrowed(arena, type, &copy);
    return copy;
}
