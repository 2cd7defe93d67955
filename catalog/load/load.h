/* The one loader, which the mount and LOAD DATA share. It turns one input file into staged files of a table, and adds
 * them to the caller's transaction: nothing shows until the caller commits.
 *
 * The input's dialect is decided once, from its start. Input in the table's own format is validated and stored byte for
 * byte; other input is converted. EINVAL refuses what cannot be read without guessing or losing something, naming the
 * file, line, column and fix; EBADMSG is a corrupt container. With hivefs.strict=false, as a setting or a table
 * property, the bytes are stored unchecked, as Hive does. */
#pragma once

#include "codec/base/monitor.h"
#include "codec/base/properties.h"

struct table;
struct txn;

/* What becomes of a file that already shows under the name. */
enum load_mode {
    LOAD_REPLACE, /* it goes, as with cp */
    LOAD_BESIDE,  /* it stays and the new one is NAME_copy_1, as with LOAD DATA */
    LOAD_APPEND,  /* the input follows its rows, as with >>, and costs only what is appended */
};

/* Everything it points to is borrowed until the load ends. */
struct load_request {
    struct txn *txn;
    const struct table *table;
    /* The leading partition keys that are fixed, as their directories: "", "city=OSLO" or "city=OSLO/day=1". The
     * input's last columns are the remaining keys; it is then split into a file of this name in each partition, and
     * LOAD_REPLACE removes the name from all partitions below. Missing partitions are added. */
    const char *partition;
    const char *name; /* of the file as the user gave it, without a directory */
    enum load_mode mode;
    const struct properties *settings; /* may be NULL */
    struct monitor *monitor;           /* may be NULL; gets a notice of whatever was dropped or converted */
};

struct load_result {
    uint64_t rows;
    size_t files;     /* more than one if split into partitions; none if such an input has no rows */
    const char *name; /* as it shows now, which differs for x.gz and for NAME_copy_1; lives in the arena */
};

/* A load whose bytes arrive in order. One thread at a time. It lives in the arena; to abort it, at any point, drop the
 * transaction and free the arena. */
struct load;
MUST_CHECK int load_begin(struct arena *arena, const struct load_request *request, struct load **out,
                          struct error *err);
/* Fails as soon as the input is known to be bad, and so does every later call, with the same error. */
MUST_CHECK int load_feed(struct load *load, struct slice bytes, struct error *err);
/* Gives the verdict that load_finish would on the whole lines fed so far, but the load goes on. It is for a close that
 * may not be the last, whose error a shell sees where it ignores the last one's. */
MUST_CHECK int load_check(struct load *load, struct error *err);
MUST_CHECK int load_finish(struct load *load, struct load_result *result, struct error *err);

/* A whole load from a descriptor, from its byte 0 if it can seek. The source is copied, never linked or changed. */
MUST_CHECK int load_descriptor(struct arena *arena, const struct load_request *request, int fd,
                               struct load_result *result, struct error *err);
/* The same for a file's path. */
MUST_CHECK int load_path(struct arena *arena, const struct load_request *request, const char *path,
                         struct load_result *result, struct error *err);

/* Creates a managed table from a seekable CSV or TSV with a header, and loads the file into it. The header gives the
 * names, and every row is read to choose types that lose nothing: 00123 stays a string. The request's table, partition
 * and mode are ignored. */
MUST_CHECK int load_into_new_table(struct arena *arena, const struct load_request *request, const char *database,
                                   const char *table_name, int fd, struct load_result *result, struct error *err);
