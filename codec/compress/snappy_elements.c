/* Finds each element's head, and then works out lengths and sources in a loop that the compiler vectorises. A head is
 * the tag, and above it, from bit 16, the next two bytes of a copy with a short offset, or else where those lie. */
#include "codec/compress/snappy_elements.h"

#include "codec/base/vectorised.h"
#include "codec/compress/snappy_format.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

static void find_singly(const uint8_t *in, size_t size, uint32_t *heads, struct snappy_elements *found) {
    uint8_t jumps[LONGEST_STRETCH]; /* if each byte were a tag */
    for (size_t i = 0; i < size; i++)
        jumps[i] = in[i] % 4 == LITERAL ? (uint8_t)(in[i] / 4 + 2) : (uint8_t)(in[i] % 4 + 1);
    size_t at = 0, count = 0;
    for (; at < size; at += jumps[at]) {
        size_t tag = in[at], following = in[at + 1] | (size_t)in[at + 2] << 8;
        heads[count++] = (uint32_t)(tag | choose_unpredictably((tag + 1) & 2, following, at + 1) << 16);
    }
    found->count = count;
    found->end = at;
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))

/* A place in a block of 16 bytes is its index plus BIAS. So one past the block has the top bit set, and a shuffle
 * gives 0 for it. */
enum { BLOCK = 16, BIAS = 0x80 - BLOCK };
/* The top bits of a pair of bytes: set in both, or only in the second. */
enum { HOLD = -0x7F80, MOVE = -0x8000 };

/* Moves each place on as `jumps` says, unless it is past the block or has the top bit set in `held`. */
AVX2 static ALWAYS_INLINE __m256i jump(__m256i jumps, __m256i places, __m256i held) {
    return _mm256_max_epu8(places, _mm256_shuffle_epi8(jumps, places | held));
}

AVX2 static ALWAYS_INLINE __m128i leave_block(__m128i exits, __m128i entry) {
    return _mm_sub_epi8(_mm_max_epu8(entry, _mm_shuffle_epi8(exits, entry)), _mm_set1_epi8(BLOCK));
}

/* Takes every byte for a tag, and doubles its jump to the next tag three times. As a block has at most eight
 * elements, those jumps lead from its first tag to each of the others, and out of it. *entry is the place of the first
 * tag, and moves on by the two blocks. Returns the places of the tags, each in 16 bits whose top one is set. */
AVX2 static ALWAYS_INLINE __m256i find_tags(__m256i bytes, __m128i *entry) {
#define TWICE(...) __VA_ARGS__, __VA_ARGS__
    const __m256i indexes = _mm256_setr_epi8(TWICE(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    const __m256i without_1 = _mm256_setr_epi16(TWICE(TWICE(TWICE(HOLD, MOVE))));
    const __m256i without_2 = _mm256_setr_epi16(TWICE(TWICE(HOLD, HOLD, MOVE, MOVE)));
    const __m256i without_4 = _mm256_setr_epi16(TWICE(HOLD, HOLD, HOLD, HOLD, MOVE, MOVE, MOVE, MOVE));
#undef TWICE
    const __m256i none = _mm256_setzero_si256(), kinds = bytes & _mm256_set1_epi8(3);
    __m256i literal_sizes = _mm256_add_epi8(_mm256_srli_epi16(bytes, 2) & _mm256_set1_epi8(63), _mm256_set1_epi8(1));
    __m256i by_1 = _mm256_add_epi8(_mm256_add_epi8(indexes, _mm256_set1_epi8(BIAS + 1)),
                                   kinds | (literal_sizes & _mm256_cmpeq_epi8(kinds, none)));
    __m256i by_2 = jump(by_1, by_1, none), by_4 = jump(by_2, by_2, none), by_8 = jump(by_4, by_4, none);
    __m128i second_entry = leave_block(_mm256_castsi256_si128(by_8), *entry);
    __m256i places = _mm256_setr_m128i(*entry, second_entry) | _mm256_set1_epi16(MOVE);
    *entry = leave_block(_mm256_extracti128_si256(by_8, 1), second_entry);
    return jump(by_4, jump(by_2, jump(by_1, places, without_1), without_2), without_4);
}

AVX2 static ALWAYS_INLINE __m256i bytes_at(const uint8_t *in, __m256i places) {
    return _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)in), places);
}

/* Two loops, as the processor overlaps the rounds of a short one better. */
AVX2 static void find_by_jumps(const uint8_t *in, size_t size, uint32_t *heads, struct snappy_elements *found) {
    __m256i all_places[LONGEST_STRETCH / STRETCH_STEP];
    __m128i entry = _mm_set1_epi8(BIAS);
    for (size_t i = 0; i < size / STRETCH_STEP; i++)
        all_places[i] = find_tags(_mm256_loadu_si256((const void *)(in + i * STRETCH_STEP)), &entry);
    found->end = size + (uint8_t)_mm_cvtsi128_si32(entry) - BIAS;

    __m256i bases = _mm256_setr_m128i(_mm_set1_epi16(1 - BIAS), _mm_set1_epi16(1 + BLOCK - BIAS));
    size_t count = 0;
    for (size_t i = 0; i < size / STRETCH_STEP; i++, in += STRETCH_STEP) {
        __m256i places = all_places[i], tags = bytes_at(in, places);
        __m256i following = bytes_at(in + 1, places) | _mm256_slli_epi16(bytes_at(in + 2, places), 8);
        __m256i has_offset = _mm256_srai_epi16(_mm256_slli_epi16(tags, 15) ^ _mm256_slli_epi16(tags, 14), 15);
        __m256i operands =
            _mm256_blendv_epi8(_mm256_add_epi16(places & _mm256_set1_epi16(0xFF), bases), following, has_offset);
        __m256i early = _mm256_unpacklo_epi16(tags, operands), late = _mm256_unpackhi_epi16(tags, operands);
        uint32_t inside = ~(uint32_t)_mm256_movemask_epi8(places);
        _mm256_storeu_si256((void *)(heads + count), _mm256_permute2x128_si256(early, late, 0x20));
        _mm256_storeu_si256((void *)(heads + count + __builtin_popcount(inside & UINT16_MAX)),
                            _mm256_permute2x128_si256(early, late, 0x31));
        count += (size_t)__builtin_popcount(inside);
        bases = _mm256_add_epi16(bases, _mm256_set1_epi16(STRETCH_STEP));
    }
    found->count = count;
}
#endif

VECTORISED static void describe(uint32_t *restrict heads, struct snappy_elements *restrict elements) {
    enum { LANES = 8 };
    int32_t longest = 0, farthest = 0, repeated_numbers = 0;
    memset(heads + elements->count, 0, LANES * sizeof *heads);
    for (size_t i = 0, count = roundup(elements->count, LANES); i < count; i++) {
        int32_t tag = (int32_t)(heads[i] & 0xFF), operand = (int32_t)(heads[i] >> 16), kind = tag & 3;
        int32_t is_near = -(kind == COPY_1), is_copy = is_near | -(kind == COPY_2);
        int32_t length = (is_near & (4 + (tag >> 2 & 7))) | (~is_near & ((tag >> 2) + 1));
        int32_t offset = (is_near & (tag >> 5 << 8 | (operand & 0xFF))) | (is_copy & ~is_near & operand);
        length |= (is_copy & -(length > offset) & OVERLAPPING) |
                  (~is_copy & (-(kind == COPY_4) | -(length > LONGEST_SHORT_LITERAL)) & UNLISTED);
        elements->lengths[i] = (uint32_t)length;
        elements->sources[i] = (~is_copy & operand) - offset;
        longest = MAX(longest, length);
        farthest = MAX(farthest, offset);
        repeated_numbers += offset == sizeof(uint64_t);
    }
    elements->longest = (uint32_t)longest;
    elements->farthest = (uint32_t)farthest;
    elements->repeated_numbers = (uint32_t)repeated_numbers;
}

void snappy_list_elements(const uint8_t *stretch, size_t size, struct snappy_elements *elements) {
    uint32_t heads[MOST_ELEMENTS];
    __typeof__(find_singly) *find = find_singly;
#ifdef __x86_64__
    find = size > STRETCH_STEP && __builtin_cpu_supports("avx2") ? find_by_jumps : find_singly;
#endif
    find(stretch, size, heads, elements);
    describe(heads, elements);
}
