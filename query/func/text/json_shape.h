/* Documents in one column mostly differ only in their values. Comparing the text between the values with an earlier
 * document's checks one in half the time of parsing it, and finds the value that was wanted there. */
#pragma once

#include "codec/base/arena.h"

/* One for each thread and path. It lives in the arena. */
struct json_shape;

struct json_shape *json_shape_new(struct arena *arena);
/* Finds the wanted value in up to JSON_MANY documents. Its data is NULL in one that has another shape. */
void json_shape_find(struct json_shape *shape, const struct slice *documents, size_t count, struct slice *found);
/* Call it after a find has failed, with a well-formed document and the member that keys alone lead to. It may take
 * their shape. */
void json_shape_offer(struct json_shape *shape, struct slice document, struct slice wanted);
