/* How a function is defined. Each family keeps a table of rows beside its kernels; a row feeds the binder, DESCRIBE
 * FUNCTION, the manual, and a test that runs its example. */
#pragma once

#include "codec/base/buffer.h"
#include "query/func/function.h"

/* A call on its way to being bound. `bound` starts with what the row says, and its bind function may change any of it.
 */
struct binding {
    struct arena *arena;
    const struct argument *args;
    size_t count;
    struct bound_function *bound;
    struct error *err;
};

struct function {
    const char *names; /* the canonical one, then its synonyms, between spaces */
    /* Both the syntax that users read and the signature that is enforced: "(STRING str, INT start [, INT length])".
     * An upper-case word of signature.c is a parameter, those after a "[" are optional, "..." repeats the last, and
     * "constant" before one demands a constant. */
    const char *usage;
    const char *help;
    const char *example, *yields;
    enum type_kind returns; /* VOID where `bind` decides */
    kernel_function *kernel;
    int variant;
    enum null_handling nulls;
    int (*bind)(struct binding *binding);
    const struct aggregate_kernels *aggregate;
    int (*generate)(const struct call *call, size_t row, emit_function *emit, void *receiver);
    bool is_volatile, is_trivial;
    unsigned risky_args; /* the ARG() of each argument of which some values are an error */
    bool overflows;      /* an integer result may not fit its type */
};

#define ARG(position) (1U << (position))

struct function_family {
    const char *title; /* of its section in the manual, which neighbours may share */
    enum function_kind kind;
    const struct function *functions;
    size_t count;
};

#define FAMILY(name, heading, function_kind, table)                                                                    \
    const struct function_family name##_family = {                                                                     \
        .title = (heading), .kind = (function_kind), .functions = (table), .count = COUNT_OF(table)}

/* Every family, in the manual's order, and then NULL. */
extern const struct function_family *const function_families[];

/* One of Hive's functions, or several between spaces, that are left out; "st_*" is a prefix. The last has no names. */
extern const struct missing_function { const char *names, *why; } missing_functions[];

/* Checks the arguments against the row's usage, and fills arg_types. */
MUST_CHECK int signature_apply(const struct function *function, struct binding *binding);
/* Appends the usage as it reads under one of the row's names. */
void signature_write(const struct function *function, struct slice name, struct buffer *out);
/* Each fails with EINVAL, naming the function and the types that it was given. */
int bind_fail_argument(const struct binding *binding, size_t index, const char *wanted);
int bind_fail_types(const struct binding *binding);
/* Converts the arguments from `first` on, `step` apart, to their common type, which is no lower than *type. */
MUST_CHECK int bind_common_type(struct binding *binding, size_t first, size_t step, const struct type **type);
/* Fails, listing the fields, unless the type is a STRUCT with a field of that name. */
MUST_CHECK int bind_find_field(const struct binding *binding, const struct type *record, struct slice name,
                               size_t *position);
/* A constant argument's value as the kernel will see it. NULL if it is not constant. */
struct value bind_constant(const struct binding *binding, size_t index);
/* Hive pads a CHAR result only where it has worked it out from constants. */
void bind_unpadded(struct binding *binding);
/* Bind functions for the commonest result types. */
int bind_like_first(struct binding *binding);
int bind_string_array(struct binding *binding);
/* A STRING column for each argument after the first. */
int bind_string_tuple(struct binding *binding);
