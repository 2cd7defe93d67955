/* One value on its own, as a row format would hold it in a row of one column. */
#pragma once

#include "codec/serde/serde.h"

/* One thread at a time; it lives in the arena. */
struct lone_value;

/* `kind` is SERDE_DELIMITED or SERDE_JSON. `properties` may be NULL. */
MUST_CHECK int lone_value_open(struct arena *arena, enum serde_kind kind, const struct properties *properties,
                               struct column column, struct lone_value **out, struct error *err);
/* False if the text is not wholly a value of the type. What the value holds is copied into the arena. */
bool lone_value_read(struct lone_value *lone, struct arena *arena, struct slice text, struct value *out);
/* For SERDE_DELIMITED. The text lasts until the next call. If `strict`, a value that would not read back is an error.
 */
MUST_CHECK int lone_value_write(struct lone_value *lone, struct value value, bool strict, struct slice *text,
                                struct error *err);
