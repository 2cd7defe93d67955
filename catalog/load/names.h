/* What the name of a file in a table's directory means. */
#pragma once

#include "codec/base/arena.h"

/* Whether it is a name that no query reads: one that starts with _ or ., or a tool's temporary or backup name. */
bool name_is_scratch(const char *name);
/* The name that a stored file shows under, as a prefix of it: x.gz as x. */
struct slice name_as_shown(const char *stored_name);
/* Hive's name for a file whose own is taken: a.csv.gz becomes a_copy_2.csv.gz. */
const char *name_of_copy(struct arena *arena, const char *name, unsigned copy);
