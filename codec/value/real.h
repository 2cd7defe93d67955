/* Between binary floating point and decimal digits, exactly. parse.h and print.h add the text. */
#pragma once

#include "codec/base/common.h"

#include <math.h>
#include <string.h>

/* The bits of a double, the same for all that compare equal. */
static inline uint64_t real_key(double real) {
    uint64_t bits;
    real = isnan(real) ? NAN : real + 0.0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

/* digits * 10^exponent */
struct scientific {
    uint64_t digits;
    int exponent;
};

/* The fewest digits, but at least two, that read back as the magnitude of a finite number other than zero; of several,
 * the closest. They may end in zeros. */
struct scientific shortest_double(double value);
struct scientific shortest_float(float value);

enum { EXACT_POWERS_OF_TEN = 23 };
extern const double real_powers_of_ten[EXACT_POWERS_OF_TEN];

bool nearest_double_by_table(struct scientific number, double *out);

/* False in the rare case that 128 bits cannot settle the rounding, or the result is subnormal or infinite. */
static inline bool nearest_double(struct scientific number, double *out) {
    if (UNLIKELY(number.digits >> 53 || number.exponent > 0 || number.exponent <= -EXACT_POWERS_OF_TEN))
        return nearest_double_by_table(number, out);
    *out = (double)(int64_t)number.digits / real_powers_of_ten[-number.exponent]; /* of two exact numbers */
    return true;
}

/* Rounding twice goes wrong only if the first rounding lands halfway between two floats. False if it may have. */
static inline bool nearest_float_of_double(double nearest, double *out) {
    uint64_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    *out = (float)nearest;
    return (bits & 0x1FFFFFFF) != 0x10000000 && (nearest == 0 || __builtin_fabs(nearest) > 0x1p-126);
}

/* A number that orders as the double does, with NaN last. */
static inline uint64_t real_order(double real) {
    uint64_t bits = real_key(real), sign = (uint64_t)1 << 63;
    return bits & sign ? ~bits : bits | sign;
}
