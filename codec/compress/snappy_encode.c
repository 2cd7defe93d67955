/* Finds repeats with a hash table of earlier positions, and writes them. Whether a position starts a repeat cannot be
 * predicted, and takes several loads in a row to find out. So the search does not branch on it, and goes through
 * several fragments at once. In an array of numbers it looks at only one place in each. */
#include "codec/compress/snappy_encode.h"

#include "codec/base/text.h"
#include "codec/base/varint.h"
#include "codec/compress/snappy_format.h"

enum {
    FRAGMENT = 64 * KIB - 64, /* so that a position takes 16 bits, and lanes do not share cache sets */
    LONGEST_REPEAT = 48,
    WIDE_COPY = 32,
    MARGIN = 64, /* at a fragment's end, where no repeat is sought, so that wide loads stay within it */
    TABLE_BITS = 12,
    LANES = 4,
    LEAST_LANE_BYTES = 8 * KIB,
    /* The distance between tries grows with each round that finds next to nothing. */
    ROUND_TRIES = 64,
    SHORTEST_STEP = 3,
    LONGEST_STEP = 31,
    LONGEST_FRUITFUL_STEP = 7, /* as far as a repeat is extended backwards */
    TRIES_PER_REPEAT = 3,
    TRIAL_NUMBERS = 256,
    FEWEST_NUMBERS = 16 * TRIAL_NUMBERS,
    WIDEST_NUMBER = 16,
};

struct repeat {
    uint16_t at, earlier;
    uint32_t size;
};

struct snappy_encoder {
    uint16_t tables[LANES][1 << TABLE_BITS];
    struct repeat repeats[LANES][FRAGMENT / SHORTEST_COPY];
};

/* The search of one fragment. */
struct search_lane {
    size_t at, step;
    struct repeat *next;
};

struct snappy_encoder *snappy_encoder_new(struct arena *arena) {
    return arena_alloc_raw(arena, sizeof(struct snappy_encoder));
}

static char *put_literal(char *out, const char *from, size_t size) {
    if (!size)
        return out;
    size_t size_bytes = size <= LONGEST_SHORT_LITERAL ? 0 : size <= 256 ? 1 : 2;
    word_store(out, (size_bytes ? LONGEST_SHORT_LITERAL - 1 + size_bytes : size - 1) << 2 | (size - 1) << 8);
    return mempcpy(out + 1 + size_bytes, from, size);
}

/* Writes the bytes from `done` to `at` as they are, and those from there to `end` as a copy. */
static ALWAYS_INLINE char *put_repeat(char *out, const char *in, size_t done, size_t at, size_t end, size_t offset) {
    size_t gap = at - done, size = end - at;
    if (UNLIKELY(gap > WIDE_COPY)) {
        out = put_literal(out, in + done, gap);
    } else {
        *out = (char)((gap - 1) << 2);
        memcpy(out + 1, in + done, WIDE_COPY);
        out += gap + (gap != 0);
    }
    size_t is_near = (size <= LONGEST_COPY_1) & (offset < COPY_1_REACH);
    size_t far = COPY_2 | (size - 1) << 2, near = COPY_1 | (size - SHORTEST_COPY) << 2 | offset >> 8 << 5;
    word_store(out, (far ^ ((far ^ near) & -is_near)) | offset << 8);
    return out + 3 - is_near;
}

static ALWAYS_INLINE uint16_t *slot_of(uint16_t *table, uint64_t word, size_t hashed_bytes) {
    return &table[word * (UINT64_C(0x9E3779B185EBCA87) << (64 - 8 * hashed_bytes)) >> (64 - TABLE_BITS)];
}

/* Up to LONGEST_REPEAT. */
static ALWAYS_INLINE size_t common_prefix(const char *a, const char *b) {
#ifdef __SSE2__
    typedef char part __attribute__((vector_size(16), aligned(1)));
    uint64_t same = 0;
    for (size_t i = 0; i < LONGEST_REPEAT; i += sizeof(part))
        same |= (uint64_t)(uint32_t)__builtin_ia32_pmovmskb128(*(const part *)(a + i) == *(const part *)(b + i)) << i;
    return (size_t)__builtin_ctzll(~same);
#else
    size_t same = 0;
    while (same < LONGEST_REPEAT - 8 && word_load(a + same) == word_load(b + same))
        same += 8;
    return same + word_first(word_load(a + same) ^ word_load(b + same));
#endif
}

static ALWAYS_INLINE void try_position(struct search_lane *lane, const char *in, uint16_t *table) {
    uint16_t *slot = slot_of(table, word_load(in + lane->at), SHORTEST_COPY + 1);
    size_t earlier = *slot, same = common_prefix(in + lane->at, in + earlier);
    *slot = lane->next->at = (uint16_t)lane->at;
    lane->next->earlier = (uint16_t)earlier;
    lane->next->size = (uint32_t)same;
    size_t is_repeat = same / SHORTEST_COPY;
    lane->at += choose_unpredictably(is_repeat, same, lane->step);
    lane->next = (struct repeat *)choose_unpredictably(is_repeat, (uintptr_t)(lane->next + 1), (uintptr_t)lane->next);
}

/* A repeat may have begun before the place where it was found. */
static char *put_fragment(char *out, const char *in, size_t size, const struct repeat *repeat,
                          const struct repeat *last) {
    size_t done = 0;
    for (; repeat < last; repeat++) {
        size_t at = repeat->at, earlier = repeat->earlier, end = at + repeat->size, before = 0;
        if (!UNLIKELY(earlier < 8))
            before = (size_t)__builtin_clzll((word_load(in + at - 8) ^ word_load(in + earlier - 8)) | 1) / 8;
        out = put_repeat(out, in, done, at - MIN(before, at - done), end, at - earlier);
        done = end;
    }
    return put_literal(out, in + done, size - done);
}

/* Repeats that lie far apart are mostly long, so they are found with longer steps too. */
static size_t next_step(const struct search_lane *lane, const struct search_lane *began) {
    size_t found = (size_t)(lane->next - began->next);
    if (found <= 1)
        return MIN(lane->step + 2, LONGEST_STEP);
    return MIN(MAX((lane->at - began->at) / found / TRIES_PER_REPEAT, SHORTEST_STEP), LONGEST_FRUITFUL_STEP);
}

/* `count` fragments of that size. */
static ALWAYS_INLINE char *encode_fragments(struct snappy_encoder *encoder, const char *in, size_t count, size_t size,
                                            char *out) {
    struct search_lane lanes[LANES], began[LANES];
    size_t limit = size - MIN(size, MARGIN);
    if (!limit)
        return put_literal(out, in, count * size);
    memset(encoder->tables, 0, count * sizeof *encoder->tables);
    for (size_t i = 0; i < count; i++)
        lanes[i] = (struct search_lane){.at = 1, .step = SHORTEST_STEP, .next = encoder->repeats[i]};
    for (bool has_more = true; has_more;) {
        for (size_t i = 0; i < count; i++)
            began[i] = lanes[i];
        for (size_t tries = 0; tries < ROUND_TRIES; tries++)
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++)
                if (!UNLIKELY(lanes[i].at >= limit))
                    try_position(&lanes[i], in + i * size, encoder->tables[i]);
        has_more = false;
        for (size_t i = 0; i < count; i++) {
            lanes[i].step = next_step(&lanes[i], &began[i]);
            has_more |= lanes[i].at < limit;
        }
    }
    for (size_t i = 0; i < count; i++)
        out = put_fragment(out, in + i * size, size, encoder->repeats[i], lanes[i].next);
    return out;
}

static char *encode_bytes(struct snappy_encoder *encoder, struct slice plain, char *out) {
    if (plain.size >= LANES * LEAST_LANE_BYTES) {
        size_t passes = plain.size / (LANES * FRAGMENT) + 1, size = plain.size / passes / LANES;
        for (; passes; passes--, plain = slice_skip(plain, LANES * size))
            out = encode_fragments(encoder, plain.data, LANES, size, out);
    }
    return encode_fragments(encoder, plain.data, 1, plain.size, out);
}

/* One fragment, in which repeats are sought `place` bytes into each number. */
static char *encode_numbers(uint16_t *table, const char *in, size_t size, size_t width, size_t place, char *out) {
    size_t done = 0, limit = size - MIN(size, MARGIN);
    memset(table, 0, sizeof *table << TABLE_BITS);
    for (size_t at = place + width; at < limit; at += width) {
        uint64_t word = word_load(in + at);
        uint16_t *slot = slot_of(table, word, SHORTEST_COPY);
        size_t offset = at - *slot;
        uint64_t differences = word ^ word_load(in + *slot);
        /* A reader stalls on a copy of what it has only just written, so an older place is kept while it is near. */
        if ((uint32_t)differences || offset >= COPY_1_REACH)
            *slot = (uint16_t)at;
        if ((uint32_t)differences)
            continue;
        size_t end = at + MIN(word_first(differences), width);
        out = put_repeat(out, in, done, at, end, offset);
        done = end;
    }
    return put_literal(out, in + done, size - done);
}

/* Integers repeat in their high bytes, and prices in their low ones. False if a trial shows that the numbers shrink
 * much more as bytes, as those with runs or of very different sizes do. */
static bool choose_place(struct snappy_encoder *encoder, struct slice plain, size_t width, char *scratch,
                         size_t *best) {
    struct slice sample = {.data = plain.data + plain.size / 2 / width * width, .size = TRIAL_NUMBERS * width};
    size_t least = SIZE_MAX;
    for (size_t place = 0; place < width; place++) {
        char *end = encode_numbers(encoder->tables[0], sample.data, sample.size, width, place, scratch);
        if ((size_t)(end - scratch) < least) {
            least = (size_t)(end - scratch);
            *best = place;
        }
    }
    return least - least / 8 <= (size_t)(encode_bytes(encoder, sample, scratch) - scratch);
}

char *snappy_encode(struct snappy_encoder *encoder, struct slice plain, size_t width, char *to) {
    size_t place = 0;
    to = varint_put(to, plain.size);
    if (width <= SHORTEST_COPY || width > WIDEST_NUMBER || plain.size / width < FEWEST_NUMBERS ||
        !choose_place(encoder, plain, width, to, &place))
        return encode_bytes(encoder, plain, to);
    for (size_t done = 0, step = FRAGMENT / width * width; done < plain.size; done += step)
        to = encode_numbers(encoder->tables[0], plain.data + done, MIN(plain.size - done, step), width, place, to);
    return to;
}
