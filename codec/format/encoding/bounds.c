/* Finds the bounds of arrays of values, and shortens bounds that are long texts. */
#include "codec/format/encoding/bounds.h"

#include "codec/base/text.h"

#include <math.h>

/* Comparisons with NaN are false, so it never becomes a bound. */
#define WIDEN(T, member, IS_LESS)                                                                                      \
    do {                                                                                                               \
        const T *items = values;                                                                                       \
        T min = bounds->min.member, max = bounds->max.member;                                                          \
        for (size_t i = 0; i < count; i++) {                                                                           \
            min = IS_LESS(items[i], min) ? items[i] : min;                                                             \
            max = IS_LESS(max, items[i]) ? items[i] : max;                                                             \
        }                                                                                                              \
        bounds->min.member = min;                                                                                      \
        bounds->max.member = max;                                                                                      \
    } while (0)
#define NUMBER_IS_LESS(a, b) ((a) < (b))

static ALWAYS_INLINE bool text_is_less(struct slice a, struct slice b) {
    size_t at = 0, shared = MIN(a.size, b.size);
    while (at + sizeof(uint64_t) < shared && word_load(a.data + at) == word_load(b.data + at))
        at += sizeof(uint64_t);
    size_t size = MIN(shared - at, sizeof(uint64_t));
    uint64_t x = short_text_load(a.data + at, size).low, y = short_text_load(b.data + at, size).low;
    return UNLIKELY(x == y) ? a.size < b.size : __builtin_bswap64(x) < __builtin_bswap64(y);
}

void value_bounds_add(struct value_bounds *bounds, enum layout layout, const void *values, size_t count) {
    size_t first = 0, width = layout_width(layout);
    if (layout == LAYOUT_REAL) {
        const double *reals = values;
        while (first < count && isnan(reals[first]))
            first++;
        size_t nans = 0;
        for (size_t i = 0; i < count; i++)
            nans += isnan(reals[i]) != 0;
        bounds->nan_count += nans;
    }
    if (first == count)
        return;
    if (!bounds->has_values) {
        memcpy(&bounds->min, (const char *)values + first * width, width);
        bounds->max = bounds->min;
        bounds->has_values = true;
    }
    if (layout == LAYOUT_BOOL)
        WIDEN(uint8_t, boolean, NUMBER_IS_LESS);
    else if (layout == LAYOUT_INT)
        WIDEN(int64_t, integer, NUMBER_IS_LESS);
    else if (layout == LAYOUT_REAL)
        WIDEN(double, real, NUMBER_IS_LESS);
    else if (layout == LAYOUT_WIDE)
        WIDEN(int128, wide, NUMBER_IS_LESS);
    else
        WIDEN(struct slice, text, text_is_less);
}

void value_bounds_merge(struct value_bounds *bounds, enum layout layout, const struct value_bounds *other) {
    bounds->nan_count += other->nan_count;
    value_bounds_add(bounds, layout, &other->min, other->has_values);
    value_bounds_add(bounds, layout, &other->max, other->has_values);
}

struct slice text_shorten_min(struct slice text, size_t limit) {
    if (text.size <= limit)
        return text;
    while (limit && utf8_is_continuation(text.data[limit]))
        limit--;
    return (struct slice){.data = text.data, .size = limit};
}

bool text_shorten_max(struct arena *arena, struct slice *text, size_t limit) {
    if (text->size <= limit) {
        *text = arena_slice(arena, *text);
        return true;
    }
    /* Ends with a character whose last byte can be raised without changing the character's length. */
    for (size_t size = limit; size > 0; size--) {
        uint8_t last = (uint8_t)text->data[size - 1];
        if (last == 0x7F || last >= 0xBF || utf8_is_continuation(text->data[size]))
            continue;
        char *bound = arena_copy(arena, text->data, size);
        bound[size - 1]++;
        *text = (struct slice){.data = bound, .size = size};
        return true;
    }
    return false;
}
