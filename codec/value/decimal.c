/* Arithmetic and rounding for DECIMAL, in 256 bits where 128 are too few. */
#include "codec/value/decimal.h"

#include "codec/value/parse.h"
#include "codec/value/print.h"
#include "codec/value/real.h"

#include <float.h>
#include <math.h>

#define E10 INT64_C(10000000000)
#define NINE_POWERS(first)                                                                                             \
    (first), (first)*10, (first)*100, (first)*1000, (first)*10000, (first)*100000, (first)*1000000, (first)*10000000,  \
        (first)*100000000
#define TEN_POWERS(first) NINE_POWERS(first), (first)*1000000000
const int128 powers_of_ten[DECIMAL_MAX_PRECISION + 1] = {
    TEN_POWERS((int128)1), TEN_POWERS((int128)E10), TEN_POWERS((int128)E10 *E10), NINE_POWERS((int128)E10 *E10 *E10)};

/* A magnitude of 256 bits, which holds the product of any two decimals. */
struct big {
    uint128 high, low;
};

static uint128 magnitude(int128 value) {
    return value < 0 ? -(uint128)value : (uint128)value;
}

static struct big big_product(uint128 a, uint128 b) {
    uint128 a_low = (uint64_t)a, a_high = a >> 64, b_low = (uint64_t)b, b_high = b >> 64;
    uint128 low = a_low * b_low, first = a_high * b_low + (low >> 64), second = a_low * b_high + (uint64_t)first;
    return (struct big){.high = a_high * b_high + (first >> 64) + (second >> 64), .low = second << 64 | (uint64_t)low};
}

static struct big big_scaled(int128 value, int digits) {
    return big_product(magnitude(value), (uint128)powers_of_ten[digits]);
}

static bool big_less(struct big a, struct big b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
}

static struct big big_add(struct big a, struct big b) {
    return (struct big){.high = a.high + b.high + (a.low + b.low < a.low), .low = a.low + b.low};
}

static struct big big_subtract(struct big a, struct big b) {
    return (struct big){.high = a.high - b.high - (a.low < b.low), .low = a.low - b.low};
}

/* False if the result would pass 255 bits. */
static bool big_scale_up(struct big *value, int digits) {
    for (; digits > 0; digits -= DECIMAL_MAX_PRECISION) {
        uint128 factor = (uint128)powers_of_ten[MIN(digits, DECIMAL_MAX_PRECISION)], carried;
        struct big product = big_product(value->low, factor);
        if (__builtin_mul_overflow(value->high, factor, &carried) ||
            __builtin_add_overflow(product.high, carried, &product.high) || product.high >> 127)
            return false;
        *value = product;
    }
    return true;
}

static struct big divide_by_word(struct big dividend, uint64_t divisor, struct big *rest) {
    uint128 upper = dividend.high % divisor << 64 | dividend.low >> 64;
    uint128 lower = upper % divisor << 64 | (uint64_t)dividend.low;
    *rest = (struct big){.high = 0, .low = lower % divisor};
    return (struct big){.high = dividend.high / divisor, .low = upper / divisor << 64 | lower / divisor};
}

static struct big big_divide(struct big dividend, struct big divisor, struct big *rest) {
    if (!dividend.high && !divisor.high) {
        uint128 quotient = dividend.low / divisor.low;
        *rest = (struct big){.high = 0, .low = dividend.low - quotient * divisor.low};
        return (struct big){.high = 0, .low = quotient};
    }
    if (!divisor.high && !(divisor.low >> 64))
        return divide_by_word(dividend, (uint64_t)divisor.low, rest);
    struct big quotient = {.high = divisor.high ? 0 : dividend.high / divisor.low, .low = 0};
    *rest = (struct big){.high = 0, .low = divisor.high ? dividend.high : dividend.high % divisor.low};
    for (int bit = 127; bit >= 0; bit--) {
        *rest = big_add(*rest, *rest);
        rest->low |= dividend.low >> bit & 1;
        bool fits = !big_less(*rest, divisor);
        if (fits)
            *rest = big_subtract(*rest, divisor);
        quotient.low = quotient.low << 1 | fits;
    }
    return quotient;
}

static bool finish(struct big value, bool negative, int128 *out) {
    if (value.high || value.low >= (uint128)powers_of_ten[DECIMAL_MAX_PRECISION])
        return false;
    *out = negative ? -(int128)value.low : (int128)value.low;
    return true;
}

/* dividend * 10^shift / divisor, rounded. */
static bool finish_ratio(struct big dividend, struct big divisor, int shift, bool negative, int128 *out) {
    if (!big_scale_up(&dividend, shift))
        return false;
    if (!big_scale_up(&divisor, -shift))
        return finish((struct big){0}, negative, out);
    struct big rest, quotient = big_divide(dividend, divisor, &rest);
    return finish(big_add(quotient, (struct big){.high = 0, .low = !big_less(big_add(rest, rest), divisor)}), negative,
                  out);
}

static bool finish_scaled(struct big value, int shift, bool negative, int128 *out) {
    if (shift >= 0)
        return big_scale_up(&value, shift) && finish(value, negative, out);
    return finish_ratio(value, (struct big){.high = 0, .low = 1}, shift, negative, out);
}

bool decimal_rescale(int128 value, int from_scale, int to_scale, int128 *out) {
    int64_t shift = (int64_t)to_scale - from_scale;
    if (value == (int64_t)value && shift >= 0 && shift <= DECIMAL_INT_PRECISION) {
        *out = (int128)(int64_t)value * (int64_t)powers_of_ten[shift];
        return true;
    }
    if (value == (int64_t)value && shift < 0 && shift >= -DECIMAL_INT_PRECISION) {
        uint64_t divisor = (uint64_t)powers_of_ten[-shift];
        int64_t rounded = (int64_t)(((uint64_t)magnitude(value) + divisor / 2) / divisor);
        *out = value < 0 ? -rounded : rounded;
        return true;
    }
    shift = MAX(MIN(shift, 2 * DECIMAL_MAX_PRECISION), -2 * DECIMAL_MAX_PRECISION);
    return finish_scaled((struct big){.high = 0, .low = magnitude(value)}, (int)shift, value < 0, out);
}

bool decimal_add(int128 a, int a_scale, int128 b, int b_scale, int scale, int128 *out) {
    int common = MAX(a_scale, b_scale);
    struct big left = big_scaled(a, common - a_scale), right = big_scaled(b, common - b_scale);
    if ((a < 0) == (b < 0))
        return finish_scaled(big_add(left, right), scale - common, a < 0, out);
    if (big_less(left, right))
        return finish_scaled(big_subtract(right, left), scale - common, b < 0, out);
    return finish_scaled(big_subtract(left, right), scale - common, a < 0, out);
}

bool decimal_multiply(int128 a, int a_scale, int128 b, int b_scale, int scale, int128 *out) {
    return finish_scaled(big_product(magnitude(a), magnitude(b)), scale - a_scale - b_scale, (a < 0) != (b < 0), out);
}

bool decimal_divide(int128 a, int a_scale, int128 b, int b_scale, int scale, int128 *out) {
    int shift = scale - a_scale + b_scale;
    int128 dividend;
    if (b == 0)
        return false;
    if (shift >= 0 && shift <= DECIMAL_MAX_PRECISION && !__builtin_mul_overflow(a, powers_of_ten[shift], &dividend))
        return finish((struct big){.high = 0, .low = (magnitude(dividend) + magnitude(b) / 2) / magnitude(b)},
                      (a < 0) != (b < 0), out);
    return finish_ratio((struct big){.high = 0, .low = magnitude(a)}, (struct big){.high = 0, .low = magnitude(b)},
                        shift, (a < 0) != (b < 0), out);
}

bool decimal_remainder(int128 a, int a_scale, int128 b, int b_scale, int scale, int128 *out) {
    if (b == 0)
        return false;
    int common = MAX(a_scale, b_scale);
    struct big rest;
    big_divide(big_scaled(a, common - a_scale), big_scaled(b, common - b_scale), &rest);
    return finish_scaled(rest, scale - common, a < 0, out);
}

void decimal_normalize(int128 *value, int *scale) {
    for (; *scale > 0 && *value % 10 == 0; --*scale)
        *value /= 10;
}

double decimal_to_double(int128 value, int scale) {
    double real;
    if (value == (int64_t)value &&
        nearest_double((struct scientific){.digits = (uint64_t)magnitude(value), .exponent = -scale}, &real))
        return value < 0 ? -real : real;
    char text[PRINT_MAX_BYTES];
    parse_double(slice_between(text, print_decimal(text, value, scale)), &real);
    return real;
}

static bool from_digits(struct scientific number, bool negative, int scale, int128 *out) {
    return decimal_rescale(negative ? -(int128)number.digits : number.digits, -number.exponent, scale, out);
}

bool decimal_from_double(double value, int scale, int128 *out) {
    double unit = real_powers_of_ten[MIN(scale, DBL_DIG)], scaled = value * unit;
    if (scale <= DBL_DIG && fabs(scaled) < 1e14) { /* so few digits that they are the shortest, if they read back */
        int64_t rounded = (int64_t)(scaled + copysign(0.5, scaled));
        *out = rounded;
        if ((double)rounded / unit == value)
            return true;
    }
    return isfinite(value) &&
           from_digits(value ? shortest_double(value) : (struct scientific){0}, value < 0, scale, out);
}

bool decimal_from_float(float value, int scale, int128 *out) {
    return isfinite(value) &&
           from_digits(value ? shortest_float(value) : (struct scientific){0}, value < 0, scale, out);
}
