/* Remembers what keys were found to mean, such as their groups, in an array that the keys index. That works while
 * integers stay close together and texts stay few. Only a key that is new to it has to be hashed and looked up. */
#pragma once

#include "codec/value/vector.h"
#include "query/exec/rows/budget.h"

/* One for each thread. It lives in the arena. */
struct dense_keys;

struct dense_keys *dense_keys_new(struct arena *arena, struct reservation *reservation, size_t key_count);
/* Sets each row's meaning, where it is known, and lists the other rows' keys in *unknown. False if the keys do not
 * suit.
 */
bool dense_keys_find(struct dense_keys *dense, const struct batch *keys, char **meanings, struct batch *unknown);
/* Takes the meanings of those keys, none of them NULL, and completes `meanings`. */
void dense_keys_learn(struct dense_keys *dense, char *const *found, char **meanings);
/* Forgets the meanings, and frees the array. */
void dense_keys_clear(struct dense_keys *dense);
