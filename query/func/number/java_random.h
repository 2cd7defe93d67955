/* The sequence of java.util.Random, so that a seed gives what it gives in Hive. */
#pragma once

#include "codec/base/common.h"

#define JAVA_RANDOM_MULTIPLIER UINT64_C(0x5DEECE66D)

static inline uint64_t java_random_start(int64_t seed) {
    return (uint64_t)seed ^ JAVA_RANDOM_MULTIPLIER;
}

static inline uint64_t java_random_bits(uint64_t *state, unsigned bits) {
    *state = (*state * JAVA_RANDOM_MULTIPLIER + 11) & (((uint64_t)1 << 48) - 1);
    return *state >> (48 - bits);
}

/* From 0 up to, but not including, 1. */
static inline double java_random_real(uint64_t *state) {
    uint64_t high = java_random_bits(state, 26);
    return (double)(high << 27 | java_random_bits(state, 27)) * 0x1p-53;
}
