/* What SHOW FUNCTIONS, DESCRIBE FUNCTION and completion say of functions. */
#pragma once

#include "codec/base/buffer.h"
#include "codec/base/list.h"

/* Every name that can be called, operators and synonyms included, in byte order. */
struct string_list function_names(struct arena *arena);
/* Appends DESCRIBE FUNCTION's lines, each ending in LF. False if there is no such function. */
bool function_describe(const char *name, bool extended, struct buffer *out);
/* Why one of Hive's functions is left out, or NULL if the name is not one of those. */
const char *function_why_missing(const char *name);
