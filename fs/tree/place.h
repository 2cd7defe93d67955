/* What a path means in a job's snapshot. Everything lives in the job's arena. */
#pragma once

#include "fs/tree/job.h"

enum folder_kind {
    FOLDER_DATABASE, /* the root is the default one */
    FOLDER_TABLE,    /* a table or view, or a partition or branch of one */
    FOLDER_PENDING,  /* the same, made by mkdir, until a first file says what its columns are */
    FOLDER_SCRATCH,
};

struct folder {
    enum folder_kind kind;
    const char *path;
    const char *database;
    const char *table_name; /* for a table or a pending one */
    const struct table *table;
    const char *branch;                /* below the table, as the catalog spells it: "" or "city=OSLO" */
    size_t depth;                      /* the levels in the branch */
    const struct partition *partition; /* for a leaf of a partitioned table */
    const char *directory;             /* in Hive's layout on disk, or NULL */
    int64_t created;
    const char *annex; /* see annex.h; for a scratch directory, itself */
};

enum place_kind { PLACE_NOTHING, PLACE_FOLDER, PLACE_DATA, PLACE_SCRATCH, PLACE_CONTROL };

struct place {
    enum place_kind kind;
    const char *path, *name;
    struct folder parent; /* for the root, the root */
    struct folder folder;
    const struct data_file *file;
    const struct control *control; /* also set for PLACE_NOTHING, where such a file does not belong */
    const char *scratch;           /* where a scratch file or directory of this name is or would be on disk */
    struct stat scratch_stat;
};

/* Fails only if the directory above is missing. */
int place_find(struct job *job, const char *path, struct place *out);
/* Begins a job that will change a path, which only the owner may. */
int place_begin_job(struct job *job, struct tree *tree, struct caller *caller, const char *path, struct place *out);
/* ENOENT or ENOTDIR unless the path is a directory. */
int folder_find(struct job *job, const char *path, struct folder *out);
/* The table, partition or database that a directory of this name would be, with no check that it exists. Fails with a
 * message if it can be none. */
int folder_named(struct job *job, const struct folder *parent, const char *name, struct folder *out);
/* Whether a new directory or file of this name is scratch. */
bool folder_takes_as_scratch(const struct folder *folder, const char *name, bool is_directory);
/* Appends what the catalog has in it. */
int folder_list(struct job *job, struct arena *arena, const struct folder *folder, struct listing *out);
/* Begins the job's change with the place's table locked, and finds the place again. */
int place_lock(struct job *job, const char *operation, struct place *place);

static inline bool folder_is_root(const struct folder *folder) {
    return !folder->path[0];
}

/* Whether data files lie directly in it. */
static inline bool folder_is_leaf(const struct folder *folder) {
    return folder->table && table_has_files(folder->table) && folder->depth == folder->table->partition_keys.count;
}

static inline struct table_name folder_table_name(const struct folder *folder) {
    return (struct table_name){folder->database, folder->table_name};
}

static inline enum file_format folder_format(const struct folder *folder) {
    return storage_of(folder->table, folder->partition)->format;
}
