/* timestamp.formats: the other ways in which a table's files write timestamps. */
#pragma once

#include "codec/base/arena.h"
#include "codec/base/error.h"

struct timestamp_formats;

/* Takes Java's date patterns, "millis", "iso8601" and "rfc1123", between commas; \, is a comma in a pattern.
 * `first_short_year` is as in struct date_style. */
MUST_CHECK int timestamp_formats_compile(struct arena *arena, struct slice list, int32_t first_short_year,
                                         const struct timestamp_formats **out, struct error *err);
/* By the first format that fits. A time with an offset is converted to UTC. */
bool timestamp_formats_parse(const struct timestamp_formats *formats, struct slice text, int128 *out);
