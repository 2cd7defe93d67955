/* From a mountpoint to its warehouse. A mount, dead or alive, has the type fuse.hivefs and the warehouse as its source.
 * Underneath it lies a marker: a link named .query to a path in the warehouse that never exists, so that writing to it
 * fails for everyone. */
#pragma once

#include "codec/base/arena.h"
#include "codec/base/error.h"

#define MOUNT_SUBTYPE "hivefs"
#define MOUNT_MARKER ".query"

struct mountpoint {
    const char *warehouse, *path; /* both absolute */
    const char *below;            /* the rest of the path that was asked about: "" or "/sales/city=OSLO" */
    bool mounted;                 /* false if only the marker was found */
};

/* An absolute path without links, as far as it exists or can be reached; the rest is kept as written. */
const char *path_resolve(struct arena *arena, const char *path);
/* Finds the mountpoint, mounted or bare, that `path` is or lies below. The path need not exist. */
bool mountpoint_find(struct arena *arena, const char *path, struct mountpoint *out);
/* Leaves the marker in an unmounted directory, in place of any earlier one. */
MUST_CHECK int mountpoint_mark(const char *path, const char *warehouse, struct error *err);
