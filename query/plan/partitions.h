/* Tests partitions by their values. */
#pragma once

#include "catalog/meta/model.h"
#include "query/plan/build.h"

/* Keeps those that meet a condition on `keys`, a variable for each partition key, and lowers *count. */
MUST_CHECK int partitions_filter(const struct expr *condition, const struct variable_list *keys,
                                 const struct partition **partitions, size_t *count, struct error *err);
