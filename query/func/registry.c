/* Lists every family of functions, and finds, binds and describes a function by its name. */
#include "query/func/registry.h"

#include "codec/base/nearest.h"
#include "query/func/family.h"

#include <stdio.h>
#include <stdlib.h>

/* clang-format off */
#define FAMILIES(X) \
    X(arithmetic) X(comparison) X(conditional) X(rounding) X(math) X(string) X(search) X(unicode) \
    X(number_format) X(like) X(regexp) X(date) X(clock) X(interval) X(collection) X(array) \
    X(json) X(url) X(xpath) X(encoding) X(digest) X(mask) X(context) X(aggregate) X(collect) \
    X(statistics) X(distribution) X(table) X(json_table) X(url_table) X(window)
/* clang-format on */
#define DECLARE_FAMILY(name) extern const struct function_family name##_family;
#define FAMILY_ADDRESS(name) &name##_family,

FAMILIES(DECLARE_FAMILY)
const struct function_family *const function_families[] = {FAMILIES(FAMILY_ADDRESS) NULL};

const struct missing_function missing_functions[] = {
    {.names = "java_method reflect reflect2", .why = "it calls Java code; TRANSFORM runs a script instead"},
    {.names = "approx_distinct bloom_filter compute_stats get_splits in_bloom_filter",
     .why = "it works on Hive's internal structures"},
    {.names = "cardinality_violation enforce_constraint sq_count_check", .why = "only Hive's own query plans call it"},
    {.names = "ds_* iceberg_* st_*", .why = "it belongs to a Java library for sketches, Iceberg or geometry"},
    {.names = "ewah_bitmap ewah_bitmap_and ewah_bitmap_empty ewah_bitmap_or",
     .why = "it serves bitmap indexes, which Hive 3 removed"},
    {.names = "matchpath noop noopstreaming noopwithmap noopwithmapstreaming windowingtablefunction",
     .why = "partitioned table functions are not supported"},
    {0},
};

static bool is_among(const char *name, const char *names) {
    size_t size = strlen(name);
    if (size == 0 || strchr(name, ' '))
        return false;
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

static const struct function *find_row(const char *name, enum function_kind *kind) {
    for (const struct function_family *const *family = function_families; *family; family++) {
        *kind = (*family)->kind;
        for (size_t i = 0; i < (*family)->count; i++)
            if (is_among(name, (*family)->functions[i].names))
                return &(*family)->functions[i];
    }
    return NULL;
}

bool function_find(const char *name, enum function_kind *kind) {
    return find_row(name, kind) != NULL;
}

const char *function_why_missing(const char *name) {
    char family[32];
    snprintf(family, sizeof family, "%.*s_*", (int)strcspn(name, "_"), name);
    const struct missing_function *missing = missing_functions;
    while (missing->names && !is_among(name, missing->names) &&
           !(strchr(name, '_') && is_among(family, missing->names)))
        missing++;
    return missing->why;
}

static int fail_unknown(struct arena *arena, const char *name, struct error *err) {
    const char *why = function_why_missing(name);
    if (why)
        return fail(err, EINVAL, "function %s is not available: %s", name, why);
    struct nearest_name nearest = {.wanted = slice_of(name)};
    struct string_list known = function_names(arena);
    LIST_EACH (candidate, &known)
        nearest_name_offer(&nearest, *candidate);
    fail(err, EINVAL, "unknown function %s%s", name, nearest_name_hint(arena, &nearest));
    return error_classify(err, ERROR_NO_FUNCTION);
}

static bool can_fail(const struct function *function, const struct binding *binding) {
    for (size_t i = 0; i < binding->count && function->risky_args >> i; i++)
        if (function->risky_args & ARG(i) && !binding->args[i].constant)
            return true;
    return function->overflows && type_is_integer(binding->bound->type);
}

int function_bind(struct arena *arena, const struct environment *environment, const char *name,
                  const struct argument *args, size_t arg_count, const struct bound_function **out, struct error *err) {
    if (arg_count == 1 && is_among(name, "+ -"))
        name = name[0] == '+' ? "positive" : "negative";
    struct bound_function *bound = ARENA_NEW(arena, struct bound_function);
    const struct function *function = find_row(name, &bound->kind);
    if (!function)
        return fail_unknown(arena, name, err);
    bound->name = arena_string(arena, (struct slice){function->names, strcspn(function->names, " ")});
    bound->arg_types = ARENA_ARRAY(arena, const struct type *, arg_count);
    bound->type = type_of(function->returns);
    bound->is_volatile = function->is_volatile;
    bound->is_trivial = function->is_trivial;
    bound->nulls = function->nulls;
    bound->environment = environment;
    bound->variant = function->variant;
    switch (bound->kind) {
    case FUNCTION_SCALAR:
        bound->kernel = function->kernel;
        break;
    case FUNCTION_AGGREGATE:
        bound->aggregate = function->aggregate;
        break;
    case FUNCTION_TABLE:
        bound->generate = function->generate;
        break;
    case FUNCTION_WINDOW:
        bound->window = function->variant;
        break;
    }
    struct binding binding = {.arena = arena, .args = args, .count = arg_count, .bound = bound, .err = err};
    TRY(signature_apply(function, &binding));
    if (function->bind)
        TRY(function->bind(&binding));
    if (bound->type->parts > TYPE_MAX_PARTS || bound->type->depth > TYPE_MAX_NESTING)
        return fail(err, E2BIG, "the result of %s would have a type of more than %d parts or %d levels", name,
                    TYPE_MAX_PARTS, TYPE_MAX_NESTING);
    if (bound->kind == FUNCTION_SCALAR && !bound->kernel)
        return fail(err, EINVAL, "%s is part of the language, and cannot be called as a function", name);
    bound->can_fail = can_fail(function, &binding);
    *out = bound;
    return 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct string_list function_names(struct arena *arena) {
    struct string_list names = {0};
    for (const struct function_family *const *family = function_families; *family; family++) {
        for (size_t i = 0; i < (*family)->count; i++) {
            struct slice rest = slice_of((*family)->functions[i].names), name;
            while (slice_next_piece(&rest, ' ', &name))
                LIST_PUSH(arena, &names, arena_string(arena, name));
        }
    }
    qsort(names.items, names.count, sizeof *names.items, compare_names);
    return names;
}

bool function_describe(const char *name, bool extended, struct buffer *out) {
    enum function_kind kind;
    const struct function *function = find_row(name, &kind);
    if (!function)
        return false;
    signature_write(function, slice_of(name), out);
    buffer_printf(out, " - %s\n", function->help);
    if (!extended)
        return true;
    struct slice rest = slice_of(function->names), synonym;
    size_t synonyms = 0;
    while (slice_next_piece(&rest, ' ', &synonym))
        if (!slice_equal(synonym, slice_of(name)))
            buffer_printf(out, "%s%.*s", synonyms++ ? ", " : "Synonyms: ", SLICE_ARGS(synonym));
    buffer_printf(out, "%sExample:\n  > SELECT %s;\n", synonyms ? "\n" : "", function->example);
    struct slice line;
    for (rest = slice_of(function->yields); slice_next_piece(&rest, '\n', &line);)
        buffer_printf(out, "  %.*s\n", SLICE_ARGS(line));
    return true;
}
