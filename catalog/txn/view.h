/* Reads the catalog as of one commit, inside one store transaction: for a snapshot's calls, and for a commit to see its
 * own changes. A table with `as_of` set is read as of that. A damaged store makes lookups find nothing; view_end says
 * so. */
#pragma once

#include "catalog/meta/records.h"
#include "catalog/txn/place.h"

struct view {
    struct warehouse *warehouse;
    struct arena *arena; /* for results */
    uint64_t commit;
    struct store_txn store;
};

/* Set the other members first. */
MUST_CHECK int view_begin(struct view *view, struct error *err);
/* Returns `code`, unless the store has failed. */
MUST_CHECK int view_end(struct view *view, int code, struct error *err);

static inline uint64_t view_commit_of(const struct view *view, const struct table *table) {
    return table->as_of ? table->as_of : view->commit;
}

/* Each lookup gives NULL for what is not there. */
struct database *view_database(struct view *view, const char *name);
void view_databases(struct view *view, struct database_list *out);
/* The id in a row of TABLE_NAMES_SCOPE. */
uint64_t view_table_id(struct view *view, const struct row *row);
struct table *view_table_by_id(struct view *view, uint64_t id, uint64_t commit);
struct table *view_table_by_key(struct view *view, const char *key);
/* Appends those whose keys start with the prefix. */
void view_tables(struct view *view, const char *prefix, struct table_list *out);

struct partition *view_partition(struct view *view, const struct table *table, const char *name);
/* Appends those at or below a branch. */
void view_partitions(struct view *view, const struct table *table, const char *branch, struct partition_list *out);
/* Appends the names of the empty branches at or below one. */
void view_empty_branches(struct view *view, const struct table *table, const char *branch, struct string_list *out);
/* Whether any partition or empty branch has this name or lies below it. */
bool view_has_branch(struct view *view, const struct table *table, const char *branch);
bool view_has_below(struct view *view, const struct table *table, const char *branch);
/* Appends the names one level below a branch, perhaps with repeats. */
void view_children(struct view *view, const struct table *table, const char *branch, struct string_list *out);

/* What a row of the place's scope says. */
struct file_record view_file_of_row(struct view *view, const struct place *place, const struct row *row);
struct data_file *view_file(struct view *view, const struct place *place, const char *row_name);
/* Whether a managed directory has a row for the file of this name on disk, whichever name it is shown under. */
bool view_has_file_named(struct view *view, const struct place *place, const char *name);
/* Appends the files that have rows, which in a listed directory is not the truth: see listing.h. */
void view_files(struct view *view, const struct place *place, struct file_list *out);
/* Works out `path` and `identity`. */
void file_complete(struct arena *arena, const struct place *place, struct data_file *file);

/* The table's last version no later than that commit. */
bool view_version(struct view *view, uint64_t table_id, uint64_t commit, struct table_version *out);
/* Those up to the view's commit. */
void view_versions(struct view *view, uint64_t table_id, struct version_list *out);

/* Sort by name, from item `first` on. */
void databases_sort(struct database_list *databases, size_t first);
void tables_sort(struct table_list *tables, size_t first);
void partitions_sort(struct partition_list *partitions, size_t first);
void files_sort(struct file_list *files, size_t first);

int fail_no_database(struct error *err, const char *name);
int fail_no_table(struct error *err, const char *database, const char *name);
int fail_no_partition(struct error *err, const struct table *table, const char *name);
