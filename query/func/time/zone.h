/* Time zones, read from the system's tzdata. A zone never changes, so threads share it. */
#pragma once

#include "codec/base/properties.h"

struct zone;

struct zone_period {
    int32_t offset; /* seconds east of UTC */
    const char *abbreviation;
};

/* Takes what Java does: Europe/Oslo, UTC, PST, GMT+8, -03:30. EINVAL if there is no such zone. */
MUST_CHECK int zone_load(struct arena *arena, struct slice name, const struct zone **out, struct error *err);
/* The one that hive.local.time.zone names, or else the machine's. */
MUST_CHECK int zone_load_local(struct arena *arena, const struct properties *settings, const struct zone **out,
                               struct error *err);
const char *zone_name(const struct zone *zone);
/* Both take seconds since 1970. A local time that was skipped or repeated counts as before the change. */
struct zone_period zone_period_at(const struct zone *zone, int64_t utc);
int32_t zone_offset_of_local(const struct zone *zone, int64_t local);
/* Takes [+-]h, hh, hhmm, h:mm or hh:mm, and perhaps seconds, off the front of the text. */
bool zone_take_offset(struct slice *text, int32_t *offset);
