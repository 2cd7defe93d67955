/* The constants of an IN list, ready to be searched. */
#pragma once

#include "query/expr/expr.h"

struct constant_set;

struct constant_set *constant_set_new(struct arena *arena, const struct expr *const *constants, size_t count);
/* Refills `found` with SQL's answer for each value: true, false or NULL. */
void constant_set_test(const struct constant_set *set, const struct vector *values, size_t rows, struct vector *found);
