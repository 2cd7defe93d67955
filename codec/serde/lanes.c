#include "codec/serde/lanes.h"

#ifdef __x86_64__
#include "codec/base/word.h"
#include "codec/value/calendar.h"
#include "codec/value/parse.h"
#include "codec/value/real.h"

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512dq,avx512cd,bmi")))
#define LANE_STEP AVX512 static ALWAYS_INLINE

enum { LANES = 8 };

/* A word for each of eight fields. Operators work on all eight, and a test gives a bit for each. */
typedef uint64_t words __attribute__((vector_size(64)));
typedef __mmask8 test;

#define ALL(value) ((words){0} + (uint64_t)(value))
#define EQUAL(a, b) _mm512_cmpeq_epu64_mask((__m512i)(a), (__m512i)(ALL(0) + (b)))
#define AT_MOST(a, b) _mm512_cmple_epu64_mask((__m512i)(a), (__m512i)(ALL(0) + (b)))
#define WHERE(chosen, a, b) ((words)_mm512_mask_blend_epi64(chosen, (__m512i)(ALL(0) + (b)), (__m512i)(ALL(0) + (a))))
#define TIMES(small, factor) ((words)_mm512_mul_epu32((__m512i)(small), (__m512i)(ALL(0) + (factor))))
#define LEAST(a, b) ((words)_mm512_min_epu64((__m512i)(a), (__m512i)(ALL(0) + (b))))
#define ZEROS EVERY_BYTE('0')

struct fields {
    words data, size;
    test present;
};

/* Each lane takes the word that its index names, of the sixteen in both. */
LANE_STEP words pick(words low, words high, words indexes) {
    return (words)_mm512_permutex2var_epi64((__m512i)low, (__m512i)indexes, (__m512i)high);
}

LANE_STEP words load_words(test wanted, words addresses) {
    return (words)_mm512_mask_i64gather_epi64(_mm512_setzero_si512(), wanted, (__m512i)addresses, NULL, 1);
}

/* Of words from which '0' has been taken in each byte. */
LANE_STEP test all_digits(words digits) {
    return EQUAL(_mm512_subs_epu8((__m512i)digits, _mm512_set1_epi8(9)), 0);
}

LANE_STEP words word_values(words digits) {
    __m512i pairs = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(0x010A));
    words fours = (words)_mm512_madd_epi16(pairs, _mm512_set1_epi32(0x00010064));
    return TIMES(fours, 10000) + (fours >> 32);
}

LANE_STEP words leading_zero_bytes(words value) {
    return (words)_mm512_lzcnt_epi64((__m512i)value) >> 3;
}

/* The exponents are below 16. */
LANE_STEP words ten_to_the(words exponents) {
    const words low = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    return pick(low, low * 100000000, exponents);
}

/* Of up to 16 bytes, with any point among the last eight. */
struct numbers {
    words digits, whole, fraction, trailing_zeros;
    test valid, negative, point, canonical;
};

LANE_STEP struct numbers read_numbers(struct fields fields) {
    struct numbers n;
    words first = load_words(fields.present, fields.data) ^ ZEROS, head = {0};
    n.negative = EQUAL(first & 0xFF, '-' ^ '0');
    first = WHERE(n.negative, first & ~UINT64_C(0xFF), first);
    words tail = (words)_mm512_sllv_epi64((__m512i)first, (__m512i)(64 - 8 * fields.size));
    test is_long = ~AT_MOST(fields.size, 8);
    if (is_long) {
        head = WHERE(is_long, (words)_mm512_sllv_epi64((__m512i)first, (__m512i)(128 - 8 * fields.size)), 0);
        tail = WHERE(is_long, load_words(is_long, fields.data + fields.size - 8) ^ ZEROS, tail);
    }
    words point_byte = (words)_mm512_movm_epi8(_mm512_cmpeq_epi8_mask((__m512i)tail, _mm512_set1_epi8('.' ^ '0')));
    words unit = point_byte & EVERY_BYTE(1);
    n.point = ~EQUAL(unit, 0);
    words before = WHERE(n.point, unit - 1, 0);
    tail = (tail & before) << 8 | (tail & ~(before | point_byte));
    n.digits = TIMES(word_values(head), WHERE(n.point, 10000000, 100000000)) + word_values(tail);
    n.fraction = leading_zero_bytes(point_byte) & 7;
    n.whole = fields.size - n.fraction - WHERE(n.point, 1, 0) - WHERE(n.negative, 1, 0);
    n.trailing_zeros = leading_zero_bytes(tail);
    n.valid = AT_MOST(fields.size, 16) & AT_MOST(n.whole - 1, 15) & EQUAL(unit & (unit - 1), 0) & all_digits(head) &
              all_digits(tail);
    test starts_with_zero = EQUAL(first & WHERE(n.negative, 0xFF00, 0xFF), 0);
    n.canonical = (EQUAL(n.whole, 1) | ~starts_with_zero) & ~(n.negative & EQUAL(n.digits, 0));
    return n;
}

/* Each reader gives values, or for a view the sizes of their texts, and returns which of them are good. */
typedef test reader(const struct type *type, struct fields fields, bool view, words *out);

LANE_STEP test read_integers(const struct type *type, struct fields fields, bool view, words *out) {
    struct numbers n = read_numbers(fields);
    *out = view ? fields.size : WHERE(n.negative, -n.digits, n.digits);
    return n.valid & ~n.point & AT_MOST(n.digits, (uint64_t)integer_max(type->kind)) & (view ? n.canonical : 0xFF);
}

LANE_STEP test read_decimals(const struct type *type, struct fields fields, bool view, words *out) {
    struct numbers n = read_numbers(fields);
    words missing = (uint64_t)type->scale - n.fraction, scaled = n.digits * ten_to_the(missing);
    test fits =
        n.valid & AT_MOST(n.whole, (uint64_t)MIN(type->precision, DECIMAL_INT_PRECISION) - (uint64_t)type->scale);
    *out = view ? fields.size : WHERE(n.negative, -scaled, scaled);
    return fits & (view ? EQUAL(missing, 0) & n.canonical & (type->scale ? 0xFF : ~n.point) : AT_MOST(missing, 15));
}

LANE_STEP test read_doubles(const struct type *type, struct fields fields, bool view, words *out) {
    (void)type;
    struct numbers n = read_numbers(fields);
    if (view) {
        *out = fields.size - LEAST(n.trailing_zeros, n.fraction - 1);
        return n.valid & n.canonical & ~EQUAL(n.fraction, 0) & AT_MOST(n.whole, 7) &
               AT_MOST(ten_to_the(n.fraction), n.digits * 1000);
    }
    __m512d units = _mm512_permutexvar_pd((__m512i)n.fraction, _mm512_loadu_pd(real_powers_of_ten));
    *out = (words)(_mm512_cvtepu64_pd((__m512i)n.digits) / units) | WHERE(n.negative, UINT64_C(1) << 63, 0);
    return n.valid & EQUAL(n.digits >> 53, 0);
}

/* The two-digit number that starts at a byte of each word. */
LANE_STEP words pair_at(words digits, int byte) {
    return (words)_mm512_maddubs_epi16((__m512i)(digits >> 8 * byte), (__m512i)ALL(0x010A));
}

/* As date_from_civil, for years from 1. It leaves 29 February to the caller. */
LANE_STEP test read_days(struct fields fields, test wanted, words *days) {
    words head = load_words(wanted, fields.data) ^ word_load("0000-00-");
    words tail = (load_words(wanted, fields.data + 8) ^ ZEROS) & 0xFFFF;
    words year = TIMES(pair_at(head, 0), 100) + pair_at(head, 2), month = pair_at(head, 5), day = pair_at(tail, 0);
    words month_days = pick((words){0, 31, 28, 31, 30, 31, 30, 31}, (words){31, 30, 31, 30, 31}, month);
    test valid = wanted & all_digits(head) & all_digits(tail) & EQUAL(head & UINT64_C(0xFF0000FF00000000), 0) &
                 ~EQUAL(year, 0) & AT_MOST(month, 12) & ~EQUAL(day, 0) & AT_MOST(day, month_days);
    test early = AT_MOST(month, 2);
    year -= WHERE(early, 1, 0);
    words century = TIMES(year, 5243) >> 19, day_of_year = (TIMES(WHERE(early, month + 12, month), 979) - 2919) >> 5;
    *days = (TIMES(year, 1461) >> 2) - century + (century >> 2) + day_of_year + day - 719469;
    return valid;
}

LANE_STEP test read_dates(const struct type *type, struct fields fields, bool view, words *out) {
    (void)type;
    words days;
    test valid = read_days(fields, EQUAL(fields.size, 10), &days);
    *out = view ? fields.size : days;
    return valid;
}

/* Whole seconds, within the years whose nanoseconds fit a word. */
LANE_STEP test read_timestamps(const struct type *type, struct fields fields, bool view, words *out) {
    (void)type;
    const uint64_t reach = INT64_MAX / NANOS_PER_DAY - 1;
    test wanted = EQUAL(fields.size, 19);
    words days, clock = load_words(wanted, fields.data + 11) ^ word_load("00:00:00");
    words hour = pair_at(clock, 0), minute = pair_at(clock, 3), second = pair_at(clock, 6);
    test valid = read_days(fields, wanted, &days) & EQUAL(load_words(wanted, fields.data + 8) & 0xFF0000, ' ' << 16) &
                 all_digits(clock) & EQUAL(clock & UINT64_C(0x0000FF0000FF0000), 0) & AT_MOST(hour, 23) &
                 AT_MOST(minute, 59) & AT_MOST(second, 59);
    *out = view ? fields.size
                : days * NANOS_PER_DAY + TIMES(TIMES(hour, 3600) + TIMES(minute, 60) + second, NANOS_PER_SECOND);
    return valid & (view ? 0xFF : AT_MOST(days + reach, 2 * reach));
}

/* Slices and 128-bit integers are both pairs of words. */
LANE_STEP void store_pairs(void *out, words first, words second) {
    _mm512_storeu_si512(out, (__m512i)pick(first, second, (words){0, 8, 1, 9, 2, 10, 3, 11}));
    _mm512_storeu_si512((char *)out + sizeof(words), (__m512i)pick(first, second, (words){4, 12, 5, 13, 6, 14, 7, 15}));
}

LANE_STEP void read_lanes(struct lanes_job *job, reader *read, enum layout layout) {
    const struct type type = *job->type;
    const struct slice *slices = job->fields;
    char *out = job->out->data;
    size_t at = 0, left = 0;
    for (size_t count = job->count; at + LANES <= count; at += LANES) {
        words low = (words)_mm512_loadu_si512(slices + at), high = (words)_mm512_loadu_si512(slices + at + LANES / 2);
        const words even = {0, 2, 4, 6, 8, 10, 12, 14};
        struct fields fields = {pick(low, high, even), pick(low, high, even + 1)};
        fields.present = ~EQUAL(fields.data, 0);
        words values;
        test good = read(&type, fields, layout == LAYOUT_TEXT, &values) & fields.present;
        values = WHERE(good, values, 0);
        if (layout == LAYOUT_TEXT)
            store_pairs(out + 16 * at, fields.data, values);
        else if (layout == LAYOUT_WIDE)
            store_pairs(out + 16 * at, values, -(values >> 63));
        else
            _mm512_storeu_si512(out + 8 * at, (__m512i)values);
        for (unsigned others = fields.present & ~good; UNLIKELY(others); others &= others - 1)
            job->left[left++] = (row_index)(at + (size_t)__builtin_ctz(others));
    }
    while (at < job->count)
        job->left[left++] = (row_index)at++;
    job->left_count = left;
}

LANE_STEP void read_as_asked(struct lanes_job *job, reader *read, enum layout layout) {
    if (job->out->type->layout == LAYOUT_TEXT)
        read_lanes(job, read, LAYOUT_TEXT);
    else
        read_lanes(job, read, layout);
}

AVX512 static bool read_by_type(struct lanes_job *job) {
    const struct type *type = job->type;
    if (type_is_integer(type))
        read_as_asked(job, read_integers, LAYOUT_INT);
    else if (type->kind == TYPE_DECIMAL && type->scale < DECIMAL_INT_PRECISION)
        read_as_asked(job, read_decimals, type->layout);
    else if (type->kind == TYPE_DOUBLE)
        read_as_asked(job, read_doubles, LAYOUT_REAL);
    else if (type->kind == TYPE_DATE)
        read_as_asked(job, read_dates, LAYOUT_INT);
    else if (type->kind == TYPE_TIMESTAMP)
        read_as_asked(job, read_timestamps, LAYOUT_WIDE);
    else
        return false;
    return true;
}

bool lanes_read(struct lanes_job *job) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512cd") && read_by_type(job);
}
#else
bool lanes_read(struct lanes_job *job) {
    (void)job;
    return false;
}
#endif
