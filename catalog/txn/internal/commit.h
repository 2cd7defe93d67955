/* A commit in the making: under the writer lock, the next state of the catalog and the steps that the directory tree
 * will need. Nothing on disk changes until it is recorded, so it can be thrown away and made again. */
#pragma once

#include "catalog/txn/internal/acid_guard.h"
#include "catalog/txn/internal/catalog.h"
#include "catalog/txn/internal/intent.h"
#include "catalog/txn/internal/locks.h"
#include "catalog/txn/txn.h"

/* A table that the commit has looked at. */
struct table_edit {
    const struct table *table; /* as it now is, or was when it was dropped */
    bool exists;
    bool changed; /* and so gets `version` */
    struct table_version version;
    struct acid_guard acid_guard;
};

struct commit {
    struct catalog catalog; /* as of the commit's own number */
    struct arena *arena;
    struct catalog_header header;
    struct txn_options options;
    int64_t time;
    struct map *tables;      /* from id to struct table_edit */
    struct map *taken;       /* the staged objects that it takes; only keys matter */
    struct map *left_behind; /* what listing_left_behind gave, by the part of a scope */

    struct map *column_list_ids; /* of the lists that added files were written with, by their table and address */

    /* See schedule.h. */
    struct intent intent;
    struct map *file_steps; /* by path */
    struct map *ready;      /* directories that are known to take new entries */
    struct map *checked;    /* directories, each with what it was checked for */
    struct intent removals; /* of directories, which come last */
    struct map *removals_by_path;
    struct map *new_directories;

    /* For remote directories. */
    struct remote_view *remote_view; /* the transaction's; else NULL */
    struct map *remote_contents;     /* by the part of a scope */
    uint64_t remote_step_count;
};

typedef int commit_function(struct commit *commit, void *context, struct error *err);

struct commit_request {
    struct txn_options options;
    commit_function *make; /* may return EALREADY if there is nothing to do, which is no failure */
    void *context;
    bool adds_data; /* and so may not use up the reserve on a full disk */
    bool recorded;  /* out: the commit may be on disk, even if the result is an error */
};

/* These two need the writer lock. The first finishes earlier commits; the second does that, then has a commit made,
 * records it and applies it. */
MUST_CHECK int commit_catch_up(struct warehouse *warehouse, struct error *err);
MUST_CHECK int commit_run(struct warehouse *warehouse, struct commit_request *request, struct error *err);
/* The same, taking and releasing the lock. */
MUST_CHECK int commit_lock_and_run(struct warehouse *warehouse, struct lock_wait wait, struct commit_request *request,
                                   struct error *err);

/* The table as the commit has left it so far; ENOENT if it is gone. */
MUST_CHECK int commit_table(struct commit *commit, const struct table *table, struct table_edit **out,
                            struct error *err);
/* The same, whether or not it exists. */
struct table_edit *commit_edit(struct commit *commit, const struct table *table);
/* Gives a row a new life, with the record that was just packed, and ends the one before. */
void commit_put(struct commit *commit, struct scope scope, const char *name, uint64_t table_id);
void commit_end_row(struct commit *commit, struct scope scope, const char *name, uint64_t table_id);
/* Has a table's history released at this time by the retention clock; 0 for as soon as no reader holds it. */
void commit_expire(struct commit *commit, uint64_t table_id, int64_t time);
/* How long a table's history is kept. EINVAL if its property is no number of days. */
MUST_CHECK int table_retention(const struct table *table, int64_t *duration, struct error *err);
