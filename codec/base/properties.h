/* Named text values in the order they were first set: table and SerDe properties, and a session's settings. */
#pragma once

#include "codec/base/error.h"
#include "codec/base/list.h"

struct property {
    const char *name;
    struct slice value; /* may hold NUL, as a delimiter can; one more NUL follows it */
};

struct properties {
    LIST_OF(struct property);
};

/* Accepts NULL for an empty set. NULL if the name is absent. */
const struct slice *properties_find(const struct properties *properties, const char *name);
const char *properties_get(const struct properties *properties, const char *name, const char *fallback);
/* These two leave *value alone if the name is absent. EINVAL if its text is no such value. */
MUST_CHECK int properties_get_bool(const struct properties *properties, const char *name, bool *value,
                                   struct error *err);
MUST_CHECK int properties_get_count(const struct properties *properties, const char *name, uint64_t *value,
                                    struct error *err);

/* Copies the name and the value. */
void properties_set(struct arena *arena, struct properties *properties, const char *name, struct slice value);
void properties_set_all(struct arena *arena, struct properties *properties, const struct properties *from);
bool properties_unset(struct properties *properties, const char *name);
