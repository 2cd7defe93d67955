/* Where a new file's bytes go. Nobody reads them until the sink is flushed or closed. */
#pragma once

#include "codec/base/arena.h"
#include "codec/base/error.h"

/* Embedded in whatever implements it. */
struct byte_sink {
    /* Safe from several threads at once. Writers claim their ranges in order, so the ranges never overlap, arrive
     * nearly in order, and in the end leave no gap. */
    int (*write)(struct byte_sink *sink, uint64_t offset, struct slice bytes, struct error *err);
    /* Puts all that has been written into the file, while no write is under way. May be NULL. */
    int (*flush)(struct byte_sink *sink, struct error *err);
    /* Called once, after the last write. It does not sync. */
    int (*close)(struct byte_sink *sink, struct error *err);
    bool is_temporary; /* its owner may set this: the file will be deleted, so its bytes need not hurry to the disk */
};

/* How a sink can get room on a full disk. Those that free some say whether they have, and are then asked again. */
struct disk_room {
    /* No more than this could be freed. */
    uint64_t (*at_most)(void *context);
    /* Frees all that the sink still needs. */
    bool (*make)(void *context, uint64_t bytes);
    /* For a sink that cannot learn how much it needs, and has written that much so far. */
    bool (*make_some)(void *context, uint64_t written);
};

struct local_sink_options {
    int fd;                       /* of an empty file; the sink takes it over */
    const char *path;             /* to open the file again: for write-back, or when descriptors are short */
    const char *name;             /* what errors call it */
    const struct disk_room *room; /* may be NULL */
    void *context;                /* for `room` */
    bool *is_incomplete;          /* with `room`: kept true while the file lacks some of what has been written */
};

/* A sink into a local file. It lives in the arena, and starts write-back as the file grows, so that a final fsync has
 * little to do. */
struct byte_sink *local_sink_new(struct arena *arena, const struct local_sink_options *options);
