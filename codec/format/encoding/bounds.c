/* Finds the bounds of arrays of values, and shortens bounds that are long texts. */
#include "codec/format/encoding/bounds.h"

#include "codec/base/text.h"

#include <math.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Comparisons with NaN are false, so it never becomes a bound. */
#define WIDEN(T, member, IS_LESS, values, count)                                                                       \
    do {                                                                                                               \
        const T *items = (values);                                                                                     \
        T min = bounds->min.member, max = bounds->max.member;                                                          \
        for (size_t i = 0; i < (count); i++) {                                                                         \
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

#ifdef __SSE2__
enum { HEAD_BYTES = 32 };

/* A text's first bytes, and whatever follows a shorter one. */
struct text_head {
    __m128i halves[2];
};

static ALWAYS_INLINE struct text_head head_at(const char *data) {
    return (struct text_head){{_mm_loadu_si128((const void *)data), _mm_loadu_si128((const void *)(data + 16))}};
}

static struct text_head head_of(struct slice text) {
    char padded[HEAD_BYTES] = {0};
    text_put(padded, (struct slice){.data = text.data, .size = MIN(text.size, HEAD_BYTES)});
    return head_at(padded);
}

/* A bit for each byte of `a` that is greater than that of `b`. */
static ALWAYS_INLINE uint32_t greater_bytes(struct text_head a, struct text_head b) {
    uint32_t bits = 0;
    for (size_t i = 0; i < 2; i++)
        bits |= (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(a.halves[i], b.halves[i]), a.halves[i]))
                << 16 * i;
    return ~bits;
}

/* Whether the heads show that `a` follows `b`. A text follows its own start. */
static ALWAYS_INLINE bool head_follows(struct text_head a, size_t a_size, struct text_head b, size_t b_size) {
    uint64_t end = UINT64_C(1) << MIN(MIN(a_size, b_size), HEAD_BYTES);
    uint64_t follows = (greater_bytes(a, b) & (end - 1)) | (((a_size > b_size) & (b_size <= HEAD_BYTES)) ? end : 0);
    uint64_t decided = follows | greater_bytes(b, a) | end;
    return follows & decided & -decided;
}

/* Nearly every text lies between the bounds, and that is seen with no branch on where it differs from them. */
static size_t skip_inner_texts(const struct value_bounds *bounds, const struct slice *texts, size_t first,
                               size_t count) {
    struct text_head min = head_of(bounds->min.text), max = head_of(bounds->max.text);
    for (; first < count && can_read_past(texts[first].data, HEAD_BYTES); first++) {
        struct text_head head = head_at(texts[first].data);
        if (!(head_follows(head, texts[first].size, min, bounds->min.text.size) &
              head_follows(max, bounds->max.text.size, head, texts[first].size)))
            break;
    }
    return first;
}
#else
static size_t skip_inner_texts(const struct value_bounds *bounds, const struct slice *texts, size_t first,
                               size_t count) {
    (void)bounds, (void)texts, (void)count;
    return first;
}
#endif

/* Where skipping stops at once, as it does in sorted text, it is tried ever more seldom. */
static void widen_to_texts(struct value_bounds *bounds, const struct slice *texts, size_t total) {
    enum { WORTHWHILE_SKIP = 4 };
    for (size_t done = 0, compared = 1; done < total; done += compared) {
        size_t skipped = skip_inner_texts(bounds, texts, done, total) - done;
        done += skipped;
        compared = MIN(skipped < WORTHWHILE_SKIP ? 2 * compared : 1, total - done);
        WIDEN(struct slice, text, text_is_less, texts + done, compared);
    }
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
        WIDEN(uint8_t, boolean, NUMBER_IS_LESS, values, count);
    else if (layout == LAYOUT_INT)
        WIDEN(int64_t, integer, NUMBER_IS_LESS, values, count);
    else if (layout == LAYOUT_REAL)
        WIDEN(double, real, NUMBER_IS_LESS, values, count);
    else if (layout == LAYOUT_WIDE)
        WIDEN(int128, wide, NUMBER_IS_LESS, values, count);
    else
        widen_to_texts(bounds, values, count);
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
