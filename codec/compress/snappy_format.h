/* What Snappy's encoder and decoder share. A block is its plain size and then elements: literal bytes, or a copy of
 * earlier output. Private to this folder. */
#pragma once

#include "codec/base/common.h"

/* The low two bits of an element's first byte, its tag. A copy's kind says how many bytes its offset takes. */
enum { LITERAL, COPY_1, COPY_2, COPY_4 };
enum { LONGEST_SHORT_LITERAL = 60, SHORTEST_COPY = 4, LONGEST_COPY_1 = 11, LONGEST_COPY = 64, COPY_1_REACH = 2048 };

/* Given `?:`, compilers make a branch, which the processor mispredicts. */
static ALWAYS_INLINE uintptr_t choose_unpredictably(size_t condition, uintptr_t if_set, uintptr_t if_zero) {
#ifdef __x86_64__
    __asm__("test %1, %1; cmovz %2, %0" : "+r"(if_set) : "r"(condition), "rm"(if_zero) : "cc");
    return if_set;
#else
    return condition ? if_set : if_zero;
#endif
}

static ALWAYS_INLINE uintptr_t choose_if_negative(ptrdiff_t number, uintptr_t if_negative, uintptr_t otherwise) {
#ifdef __x86_64__
    __asm__("test %1, %1; cmovns %2, %0" : "+r"(if_negative) : "r"(number), "r"(otherwise) : "cc");
    return if_negative;
#else
    return number < 0 ? if_negative : otherwise;
#endif
}
