/* Hive's own hash codes, which decide what hash() returns and which bucket a row lies in. NULL hashes to 0, and
 * several columns combine as 31 * so_far + next, wrapping. A row's bucket is (code & INT32_MAX) % buckets. */
#pragma once

#include "codec/value/value.h"

/* hash(), and buckets of 'bucketing_version'='1'. */
int32_t hive_hash(const struct type *type, const struct value *value);
/* murmur_hash(), and buckets of 'bucketing_version'='2', the default since Hive 3. */
int32_t hive_murmur_hash(const struct type *type, const struct value *value);

static inline int32_t hive_hash_combine(int32_t so_far, int32_t next) {
    return (int32_t)(31 * (uint32_t)so_far + (uint32_t)next);
}
