/* Seeded values of any type, and small conveniences, for the tests of values and row formats. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/value/value.h"

#include <criterion/criterion.h>

/* Criterion runs each test in a process of its own, so each has these to itself. */
extern struct arena test_arena;
extern struct error test_error;
void free_test_arena(void);

#define MUST(call) cr_assert((call) == 0, "%s", test_error.message)
#define EXPECT_TEXT(actual, expected) expect_text(actual, expected, __LINE__)
void expect_text(const char *actual, const char *expected, int line);

uint64_t random_bits(void);
size_t random_below(size_t limit);
/* The usual count, times $HIVEFS_TEST_ROUNDS if that is set. */
size_t test_rounds(size_t usual);

const struct type *type_named(const char *name);
/* Text is drawn from the alphabet. Collections are never empty, and hold no NULL or empty text when of one item. */
struct value random_value(const struct type *type, const char *alphabet);
/* As the CLI prints it. */
const char *shown(const struct type *type, struct value value);
