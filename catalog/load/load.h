/* The one loader, which the mount and LOAD DATA share. It turns one input file into staged files of a table, and adds
 * them to the caller's transaction: nothing shows until the caller commits.
 *
 * Input in the table's own format is validated and stored byte for byte; other input is converted. EINVAL refuses what
 * cannot be read without guessing or losing something, naming the file, line, column and fix. EBADMSG is a corrupt
 * container. EEXIST refuses to replace rows that came under another name. With hivefs.strict=false, as a setting or a
 * table property, the bytes are stored unchecked, as Hive does.
 *
 * This is the only header that code outside this folder may include. README.md describes what lies behind it. */
#pragma once

#include "catalog/txn/txn.h"

/* In a directory that mkdir made: the properties of the table that its first file will make. */
#define PROPERTIES_FILE ".tblproperties"

enum load_mode {
    LOAD_REPLACE,   /* cp: the rows that came under the same name go */
    LOAD_EDIT,      /* the same, where the input is likely to be a changed copy of the text that the file shows */
    LOAD_BESIDE,    /* LOAD DATA: that file stays, and the new one is NAME_copy_1 */
    LOAD_OVERWRITE, /* the same, and clears each partition that it loads into */
    LOAD_APPEND, /* >>: follows the version that is current at the finish, which locks the table in the transaction */
};

/* What it points to is borrowed until the commit. */
struct load_request {
    struct txn *txn;
    const struct table *table;
    /* The leading partition keys that are fixed, as their directories: "", "city=OSLO" or "city=OSLO/day=1". The
     * input's last columns are the remaining keys; it is then split into pieces, which the same name replaces. Missing
     * partitions are added. */
    const char *partition;
    const char *name; /* of the file as the user gave it, without a directory */
    enum load_mode mode;
    int64_t mtime;                     /* 0 for now */
    uint32_t permissions;              /* 0 for 0644 */
    bool keeps_input;                  /* for load_read_input after the finish, in case the commit fails */
    size_t memory_budget;              /* for rows that wait to be written; 0 for a share of the memory available */
    const struct properties *settings; /* may be NULL */
    struct monitor *monitor;           /* may be NULL; gets a notice of whatever was dropped or converted */
};

struct load_result {
    uint64_t rows;    /* of the input, without its header */
    const char *name; /* of the file that shows the rows, unless the commit makes it NAME_copy_1; in the arena */
};

/* A load whose bytes arrive in order. One thread at a time. It lives in the arena, which is the transaction's or one
 * that is freed sooner but not before the commit. Freeing both aborts it at any point. */
struct load;
MUST_CHECK int load_begin(struct arena *arena, const struct load_request *request, struct load **out,
                          struct error *err);
/* Before the first feed: names a descriptor that has the same bytes as will be fed, and that lasts as long as the load.
 * If it is a regular file, input that gets converted is not copied, and is read again from there if need be. */
void load_set_source(struct load *load, int fd);
/* Fails as soon as the input is known to be bad, and so does every later call, with the same error. */
MUST_CHECK int load_feed(struct load *load, struct slice bytes, struct error *err);
/* Fails if the whole lines fed so far are known to be bad. It is for a close that may not be the last, whose error a
 * shell sees where it ignores the last one's. */
MUST_CHECK int load_check(struct load *load, struct error *err);
/* Reads back what was fed, for a writer that turns out to seek or is killed. *got is short of size only at the
 * end. */
MUST_CHECK int load_read_input(struct load *load, uint64_t offset, size_t size, char *into, size_t *got,
                               struct error *err);
/* In place of the request's, for tools that set them just before they close. */
void load_set_attributes(struct load *load, int64_t mtime, uint32_t permissions);
MUST_CHECK int load_finish(struct load *load, struct load_result *result, struct error *err);

/* A whole load from a descriptor, from its byte 0 if it can seek. The source is copied, never linked or changed. */
MUST_CHECK int load_descriptor(struct arena *arena, const struct load_request *request, int fd,
                               struct load_result *result, struct error *err);
MUST_CHECK int load_path(struct arena *arena, const struct load_request *request, const char *path,
                         struct load_result *result, struct error *err);

/* A file of the transaction's snapshot. */
struct load_source {
    const struct table *table;
    const struct partition *partition;
    const struct data_file *file;
};

/* Loads it as its own table reads it, with no copy where the formats agree. For a move, the caller removes it. */
MUST_CHECK int load_table_file(struct arena *arena, const struct load_request *request, struct load_source source,
                               struct load_result *result, struct error *err);

/* Creates a managed table to suit a seekable file, and loads the file into it. Every row of CSV or JSON is read to
 * choose types that lose nothing: 00123 stays a string. Keys named by the request's partition become STRING partition
 * keys. The request's table is ignored; `table`, which may be NULL, gets the new one. */
MUST_CHECK int load_into_new_table(struct arena *arena, const struct load_request *request, struct table_name name,
                                   int fd, const struct table **table, struct load_result *result, struct error *err);

/* Whether the table was made from a header with no rows, so that its columns are STRING only for want of any. */
bool load_table_awaits_types(const struct table *table);
/* For such a table, which must be locked: unless it has rows by now, alters its columns to suit those of a seekable
 * file. *table gets the table to load that file into. */
MUST_CHECK int load_choose_types(struct arena *arena, const struct load_request *request, int fd,
                                 const struct table **table, struct error *err);

/* A file's `dialect` can hold the text of its last row. This gives one that does not, for when its rows are changed. */
struct slice load_dialect_without_rows(struct arena *arena, struct slice dialect);
