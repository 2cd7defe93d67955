/* A query as a tree of relational operators: what the binder makes, the optimiser rewrites and the engine runs. */
#pragma once

#include "catalog/table/scan.h"
#include "query/expr/expr.h"

enum plan_kind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_FILTER,
    PLAN_PROJECT,
    PLAN_EXPAND,
    PLAN_JOIN,
    PLAN_AGGREGATE,
    PLAN_WINDOW,
    PLAN_SORT,
    PLAN_LIMIT,
    PLAN_UNION_ALL,
    PLAN_GENERATE,
    PLAN_SCRIPT,
    PLAN_SHARED,
};

struct assignment {
    const struct variable *variable;
    const struct expr *expr;
};

struct assignment_list {
    LIST_OF(struct assignment);
};

struct scan_column {
    const struct variable *variable; /* of the column's type, or STRING: see decoder_column */
    size_t column;                   /* numbered as in scan.h; one column may be listed under both types */
    bool is_key;                     /* of a join or an aggregation */
    /* Estimates for a key, each 0 if there is none. */
    double distinct_values;
    double span;        /* how many integers lie from its least value to its greatest */
    double kept_values; /* the most that differ in the rows that pass the filters */
};

struct scan_plan {
    struct scan_request request; /* the engine fills in wanted, settings and monitor */
    struct {
        LIST_OF(struct scan_column);
    } columns;
    struct expr_list filters; /* all must hold; each reads only the rows that passed those before it */
    bool rows_are_guessed;    /* mostly from the sizes of files */
    double table_rows;        /* an estimate, for the partitions that are left */
    double kept_share;        /* of those rows, that pass the filters; 0 unless a sample showed it */
};

/* VALUES makes one row from each list of expressions. EXPAND makes one from each, for every input row. */
struct rows_plan {
    struct variable_list variables;
    struct {
        LIST_OF(struct expr_list);
    } rows;
};

/* The right input is held in a hash table and the left streams past it, so the smaller belongs on the right. */
enum join_kind {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,       /* left rows with a match */
    JOIN_ANTI,       /* left rows with none */
    JOIN_RIGHT_SEMI, /* right rows with a match */
    JOIN_RIGHT_ANTI,
    JOIN_SINGLE, /* as LEFT, but a second match is an error: a scalar subquery */
    JOIN_MARK,   /* every left row, with `mark` true if it has a match and otherwise false */
};

struct join_key {
    const struct expr *left, *right; /* of equal types */
    bool null_safe;                  /* NULL matches NULL */
};

struct join_key_list {
    LIST_OF(struct join_key);
};

/* An inequality between the two sides of a join. */
struct join_bound {
    const struct expr *left, *right; /* of equal types */
    bool right_is_greater, strict;
};

/* A way to find the pairs that satisfy a join's residual, or one branch of an OR in it, without trying every pair. */
struct join_search {
    struct join_key_list keys; /* which those pairs satisfy, as they do the bounds */
    struct join_bound bounds[2];
    size_t bound_count;
    const struct expr *condition; /* true of exactly the pairs that this search, and no earlier one, is to find */
};

struct join_search_list {
    LIST_OF(struct join_search);
};

struct join_plan {
    enum join_kind kind;
    struct join_key_list keys;
    const struct expr *residual; /* what else a matching pair satisfies, or NULL */
    const struct variable *mark;
    /* Together they find what the residual does, and read only what it reads. The optimiser sets them last. */
    struct join_search_list searches;
};

/* DISTINCT and grouping sets are planned as EXPAND and further aggregation. */
struct aggregate_call {
    const struct variable *variable;
    const struct bound_function *function;
    struct expr_list args;
    const struct expr *filter; /* only rows for which this is true count; may be NULL */
};

/* With no keys there is always exactly one row. */
struct aggregate_plan {
    struct assignment_list keys;
    struct {
        LIST_OF(struct aggregate_call);
    } calls;
};

struct sort_key {
    const struct expr *expr;
    bool descending, nulls_first;
};

struct sort_key_list {
    LIST_OF(struct sort_key);
};

enum bound_kind { BOUND_UNBOUNDED, BOUND_CURRENT, BOUND_OFFSET };

struct frame_bound {
    enum bound_kind kind;
    int64_t offset; /* negative for PRECEDING */
    /* For a RANGE offset: the current row's sort key moved by the offset, of the key's type. */
    const struct expr *limit;
};

struct window_call {
    const struct variable *variable;
    const struct bound_function *function; /* a window function or an aggregate */
    struct expr_list args;
    bool distinct;
    bool by_range;
    struct frame_bound start, end;
};

struct window_plan {
    struct expr_list partition_by;
    struct sort_key_list order_by;
    struct {
        LIST_OF(struct window_call);
    } calls;
    /* If not 0, a filter above keeps only rows whose row_number(), rank() or dense_rank() is at most this, and there
     * is no other call; the engine may drop the rest early. */
    uint64_t keep_first;
};

#define NO_LIMIT UINT64_MAX

struct sort_plan {
    struct sort_key_list keys;
    uint64_t keep_first; /* a LIMIT above reads only this many rows, or NO_LIMIT */
};

struct limit_plan {
    uint64_t offset, count;
};

/* LATERAL VIEW: each input row beside each row that a table function generates from it. */
struct generate_plan {
    const struct bound_function *function;
    struct expr_list args;
    struct variable_list variables;
    bool outer;
};

/* TRANSFORM: the arguments go through a shell command, whose output becomes the variables. */
struct script_plan {
    const char *command;
    struct expr_list args;
    struct variable_list variables;
    const struct serde *input_format, *output_format;
};

struct plan_list {
    LIST_OF(struct plan *);
};

/* What EXPLAIN ANALYZE measures of a node as it runs. */
struct operator_profile {
    bool has_run; /* false for one that was not needed, or whose work another node did */
    _Atomic uint64_t rows;
    _Atomic int64_t nanoseconds; /* its own, summed over the threads */
};

struct plan {
    enum plan_kind kind;
    struct plan_list inputs;
    /* The columns that this node outputs, in order. Any choice among those it makes and, for FILTER, JOIN, WINDOW,
     * SORT, LIMIT and GENERATE, those of its inputs. UNION ALL and SHARED rename their inputs' outputs by position. */
    struct variable_list outputs;
    double estimated_rows;
    struct operator_profile *profile; /* NULL unless it is measured */
    /* Of the tree from here down, which the binder limits so that it may be copied, and walked by recursion. */
    size_t depth, size;
    union {
        struct scan_plan scan;
        struct rows_plan values, expand;
        const struct expr *filter;
        struct assignment_list project; /* an assignment may pass a variable on as itself */
        struct join_plan join;
        struct aggregate_plan aggregate;
        struct window_plan window;
        struct sort_plan sort;
        struct limit_plan limit;
        struct generate_plan generate;
        struct script_plan script;
        /* SHARED has no members. Several such nodes point at one input, which runs once and is kept for them all. */
    };
};
