/* A new warehouse for each test, and short ways to change and read it. Every failure fails the test. */
#pragma once

#include "catalog/txn/txn.h"

#include <criterion/criterion.h>

#define OK(call)                                                                                                       \
    do {                                                                                                               \
        struct error error_ = {0}, *err = &error_;                                                                     \
        int code_ = (call);                                                                                            \
        if (code_)                                                                                                     \
            cr_assert_fail("%s: %s", #call, error_.message);                                                           \
    } while (0)

#define REFUSED(expected, call)                                                                                        \
    do {                                                                                                               \
        struct error error_ = {0}, *err = &error_;                                                                     \
        cr_assert_eq(call, expected, "%s: %s", #call, error_.message);                                                 \
    } while (0)

extern struct arena case_arena;
extern struct warehouse *test_warehouse;
extern const char *test_directory; /* holds "warehouse", and "elsewhere" for external tables */

void scratch_warehouse_open(void);
/* Also has fsck check it. */
void scratch_warehouse_close(void);
void assert_whole(void);

struct snapshot *latest(struct arena *arena);
const struct table *table_in(struct snapshot *snapshot, struct arena *arena, const char *name);
/* With a column, and a partition key for each letter of `keys`. */
void create_table(const char *name, enum table_kind kind, const char *keys);

/* A transaction on one table. */
struct edit {
    struct arena *arena;
    struct txn *txn;
    const struct table *table;
};

struct edit edit_begin(struct arena *arena, const char *table, bool lock);
/* `partition` is NULL for a table that has none. */
const struct partition *edit_partition(struct edit edit, const char *partition);
struct staged_file *edit_stage(struct edit edit, const char *text);
void edit_add(struct edit edit, const char *partition, const char *name, enum name_clash clash, const char *text);
void edit_commit(struct edit edit);
/* Loads one file in a commit of its own. */
void put_file(const char *table, const char *partition, const char *name, const char *text);

const char *text_of(struct arena *arena, const struct data_file *file);
/* "p=1/a:text p=2/b:text ", in order. */
const char *contents(struct snapshot *snapshot, struct arena *arena, const struct table *table);
const char *contents_now(const char *table);
