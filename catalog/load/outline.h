/* Finds the separator and the header of a file for which there is no table yet. */
#pragma once

#include "catalog/load/header.h"

/* `sample` is the file's first lines. EINVAL if none of them can be taken for a header. */
MUST_CHECK int outline_find_header(struct arena *arena, struct slice sample, struct header *header, struct error *err);
