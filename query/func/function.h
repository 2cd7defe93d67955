/* The interface through which the binder and the engine use functions. Operators are functions too, named by their
 * symbols. */
#pragma once

#include "codec/base/properties.h"
#include "codec/value/cast.h"

struct value_list {
    LIST_OF(struct value);
};

/* What a statement's functions may depend on, beside their arguments. */
struct environment {
    const struct properties *settings;
    const char *database;
    const char *user; /* who runs the statement; NULL for the Unix user */
    /* Asked before a function opens a file. May be NULL. */
    int (*check_path)(void *statement, const char *path, struct error *err);
    /* Gives the first of that many surrogate keys in a row, from any thread. May be NULL. */
    int (*take_keys)(void *statement, size_t count, int64_t *first, struct error *err);
    void *statement; /* for those two */
    int128 now;      /* when the statement began: nanoseconds since 1970, UTC */
    bool strict;     /* integer overflow is an error */
};

/* One use of a function on a batch. */
struct call {
    const struct bound_function *function;
    const struct vector *args;
    size_t arg_count;
    size_t rows;
    struct vector *result;      /* arrives with has_nulls clear */
    struct arena *arena;        /* for new text and items; emptied after the batch */
    struct arena *thread_arena; /* lasts as long as *state */
    void **state;               /* this thread's own for this use of the function; NULL at first */
    size_t arena_limit; /* unless 0, a scalar kernel of several rows may give up with BATCH_TOO_LARGE past this */
    struct error *err;
};

/* Asks the caller to try again with fewer rows. It is no errno, and `err` does not describe it. */
enum { BATCH_TOO_LARGE = -2 };

typedef int kernel_function(const struct call *call);

/* What the evaluator does about NULL arguments for a scalar kernel. */
enum null_handling {
    NULLS_HIDDEN, /* the result is NULL, and the kernel never sees those rows */
    NULLS_MASKED, /* the result is NULL, but the kernel is cheap and safe to run over the zeros that they hold */
    NULLS_PASSED, /* the kernel looks at them itself */
};

/* A group's state is state_size bytes, aligned to 8, zero at first, and never freed. What it points to goes in
 * call->arena, which for aggregates lasts as long as the states do. Every kernel sees NULL arguments. */
struct aggregate_kernels {
    size_t state_size;
    bool order_matters; /* as in collect_list */
    bool is_bounded;    /* a state does not grow with the rows, beyond the size of one; false if that is not known */
    /* Adds row i to the state at groups[i] + offset. */
    int (*update)(const struct call *call, char *const *groups, size_t offset);
    /* Adds every row to one state. May be NULL. */
    int (*update_one)(const struct call *call, char *state);
    /* Adds from[i] + offset, whose rows came later, to groups[i] + offset. Leaves `from` as it is, and may borrow
     * from it, though never what a later update of `groups` would change. */
    int (*merge)(const struct call *call, char *const *groups, char *const *from, size_t offset);
    /* Sets result row i from groups[i] + offset. A window may update the state further, so results must survive that.
     */
    int (*finish)(const struct call *call, char *const *groups, size_t offset);
    /* Takes away rows that were added, for a window's moving frame. Where order matters, they are the oldest. May be
     * NULL. */
    int (*remove)(const struct call *call, char *const *groups, size_t offset);
    /* Other kernels, which never merge, for a window that finishes the state after each row. May be NULL. */
    const struct aggregate_kernels *in_windows;
    /* The same for a frame whose start moves, if they differ. */
    const struct aggregate_kernels *in_moving_frames;
};

/* Takes one output row of a table function, as many values as it has columns. */
typedef int emit_function(void *receiver, const struct value *values, struct error *err);

enum window_kind {
    WINDOW_ROW_NUMBER, /* code tests for the first three, and the first six, by their order */
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE,       /* (BIGINT constant) */
    WINDOW_LAG,         /* (value [, BIGINT constant [, default of the value's type]]) */
    WINDOW_LEAD,        /* as LAG */
    WINDOW_FIRST_VALUE, /* (value [, BOOLEAN constant: skip NULLs]) */
    WINDOW_LAST_VALUE,  /* as FIRST_VALUE */
};

enum function_kind { FUNCTION_SCALAR, FUNCTION_AGGREGATE, FUNCTION_TABLE, FUNCTION_WINDOW };

/* A function with its overload chosen. It never changes, so threads share it. */
struct bound_function {
    const char *name; /* canonical: "=" for "==" */
    enum function_kind kind;
    const struct type **arg_types; /* the binder casts each argument to these */
    enum cast_mode arg_cast;       /* and in this way */
    const struct type *type;       /* of the result; a table function's is a STRUCT of its columns */
    bool is_volatile;              /* like rand(): never folded, shared or moved */
    bool is_seeded;                /* like rand(42): its results repeat if it sees the same rows in the same order */
    bool is_trivial;               /* a few instructions for each row of numbers, as + or < */
    bool can_fail;                 /* on some rows and not on others */
    enum null_handling nulls;
    const struct environment *environment;
    int variant;          /* tells apart the functions that share a kernel */
    const void *prepared; /* whatever binding worked out for the kernel, such as a compiled pattern */
    union {
        kernel_function *kernel;
        const struct aggregate_kernels *aggregate;
        /* Emits the rows that one input row generates. Their values last as the call's arena does. */
        int (*generate)(const struct call *call, size_t row, emit_function *emit, void *receiver);
        enum window_kind window;
    };
};

struct argument {
    const struct type *type;
    const struct value *constant; /* NULL unless it is one */
};

/* False if there is no such function. Names are lower case. */
bool function_find(const char *name, enum function_kind *kind);
/* EINVAL says what is wrong with the name or the arguments. count(*) is "count" with none. */
MUST_CHECK int function_bind(struct arena *arena, const struct environment *environment, const char *name,
                             const struct argument *args, size_t arg_count, const struct bound_function **out,
                             struct error *err);

enum { DISTINCT_BLOCK_BITS = 12 };
/* Makes a count of one integer into count(DISTINCT), for groups in which the integers differ only in that many low
 * bits. */
const struct bound_function *function_count_in_block(struct arena *arena, const struct bound_function *count);
