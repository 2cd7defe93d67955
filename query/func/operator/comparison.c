/* Comparisons and truth tests. Every comparison is "equal" or "less", perhaps swapped, perhaps negated. */
#include "codec/value/cast.h"
#include "query/func/coercion.h"
#include "query/func/kernel_internal.h"

#include <endian.h>
#include <math.h>

enum { NEGATED = 1, SWAPPED = 2, ORDERED = 4, WANTS_FALSE = 8 };

static ALWAYS_INLINE bool text_less(struct slice a, struct slice b) {
    if (a.size >= 8 && b.size >= 8 && word_load(a.data) != word_load(b.data))
        return be64toh(word_load(a.data)) < be64toh(word_load(b.data));
    return slice_compare(a, b) < 0;
}

static int compare_nested(const struct call *call, struct items a, struct items b) {
    return value_compare(call->args[0].type, &(struct value){.items = a}, &(struct value){.items = b});
}

#define COMPARISON(name, T, test)                                                                                      \
    static int name(const struct call *call) {                                                                         \
        bool swapped = call->function->variant & SWAPPED;                                                              \
        uint8_t negated = call->function->variant & NEGATED, *restrict out = call->result->booleans;                   \
        const T *left = call->args[swapped].data, *right = call->args[!swapped].data;                                  \
        for (size_t i = 0, rows = call->rows; i < rows; i++) {                                                         \
            T a = left[i], b = right[i];                                                                               \
            out[i] = (test) ^ negated;                                                                                 \
        }                                                                                                              \
        return 0;                                                                                                      \
    }

/* NaN equals itself and is above every number, as it is in a sort or a join. */
/* clang-format off */
COMPARISON(equal_booleans, uint8_t, a == b)
COMPARISON(less_booleans, uint8_t, a < b)
VECTORISED COMPARISON(equal_integers, int64_t, a == b)
VECTORISED COMPARISON(less_integers, int64_t, a < b)
VECTORISED COMPARISON(equal_reals, double, (a == b) | (isunordered(a, a) & isunordered(b, b)))
VECTORISED COMPARISON(less_reals, double, real_is_below(a, b))
COMPARISON(equal_wides, int128, a == b)
COMPARISON(less_wides, int128, a < b)
COMPARISON(equal_texts, struct slice, text_equal(a, b))
COMPARISON(less_texts, struct slice, text_less(a, b))
COMPARISON(equal_nested, struct items, compare_nested(call, a, b) == 0)
COMPARISON(less_nested, struct items, compare_nested(call, a, b) < 0)

static kernel_function *const comparisons[][2] = {
    [LAYOUT_BOOL] = {equal_booleans, less_booleans}, [LAYOUT_INT] = {equal_integers, less_integers},
    [LAYOUT_REAL] = {equal_reals, less_reals},       [LAYOUT_WIDE] = {equal_wides, less_wides},
    [LAYOUT_TEXT] = {equal_texts, less_texts},       [LAYOUT_NESTED] = {equal_nested, less_nested},
};
/* clang-format on */

static int equal_or_both_null(const struct call *call) {
    TRY(comparisons[call->args[0].type->layout][0](call));
    for (size_t row = 0; row < call->rows; row++)
        call->result->booleans[row] &= null_at(call, 0, row) == null_at(call, 1, row);
    return 0;
}

static int bind_comparable(struct binding *binding) {
    const struct type *type =
        common_type_for_comparison(binding->arena, binding->bound->environment, binding->args, binding->count);
    if (!type)
        return bind_fail_types(binding);
    for (size_t i = 0; i < binding->count; i++)
        binding->bound->arg_types[i] = type;
    binding->bound->arg_cast = CAST_TO_COMPARE;
    return 0;
}

static int bind_comparison(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    TRY(bind_comparable(binding));
    bound->kernel = comparisons[bound->arg_types[0]->layout][(bound->variant & ORDERED) != 0];
    bound->nulls = bound->arg_types[0]->layout == LAYOUT_NESTED ? NULLS_HIDDEN : NULLS_MASKED;
    return 0;
}

static int test_null(const struct call *call) {
    const struct vector *arg = &call->args[0];
    uint8_t negated = call->function->variant & NEGATED, *restrict out = call->result->booleans;
    if (!arg->has_nulls)
        memset(out, negated, call->rows);
    else
        for (size_t i = 0, rows = call->rows; i < rows; i++)
            out[i] = arg->nulls[i] ^ negated;
    return 0;
}

static int test_truth(const struct call *call) {
    uint8_t negated = call->function->variant & NEGATED, unwanted = (call->function->variant & WANTS_FALSE) != 0;
    uint8_t *restrict out = call->result->booleans;
    const struct vector *arg = &call->args[0];
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        out[i] = ((arg->booleans[i] ^ unwanted) & !vector_is_null(arg, i)) ^ negated;
    return 0;
}

ROW_KERNEL(extreme) {
    struct value best = value_at(call, 0, row);
    for (size_t i = 1; i < call->arg_count; i++) {
        struct value other = value_at(call, i, row);
        if (value_compare(call->result->type, &other, &best) * call->function->variant > 0)
            best = other;
    }
    return give_value(call, row, best);
}

#define EXTREME_KERNEL(name, T, less)                                                                                  \
    static int name(const struct call *call) {                                                                         \
        T *restrict out = memcpy(call->result->data, call->args[0].data, call->rows * sizeof *out);                    \
        bool largest = call->function->variant > 0;                                                                    \
        for (size_t arg = 1; arg < call->arg_count; arg++) {                                                           \
            const T *other = call->args[arg].data;                                                                     \
            for (size_t i = 0, rows = call->rows; i < rows; i++) {                                                     \
                T a = largest ? out[i] : other[i], b = largest ? other[i] : out[i];                                    \
                out[i] = (less) ? other[i] : out[i];                                                                   \
            }                                                                                                          \
        }                                                                                                              \
        return 0;                                                                                                      \
    }

EXTREME_KERNEL(extreme_integers, int64_t, a < b)
EXTREME_KERNEL(extreme_reals, double, real_is_below(a, b))

/* Unlike a comparison's, this type is seen, so constants take part with the types that they have. */
static int bind_extreme(struct binding *binding) {
    struct binding by_type = *binding;
    struct argument *args = ARENA_ARRAY(binding->arena, struct argument, binding->count);
    for (size_t i = 0; i < binding->count; i++)
        args[i].type = binding->args[i].type;
    by_type.args = args;
    TRY(bind_comparable(&by_type));
    binding->bound->arg_cast = CAST_LENIENT;
    bool has_text = false;
    for (size_t i = 0; i < binding->count; i++)
        has_text |= type_is_string(args[i].type);
    for (size_t i = 0; has_text && i < binding->count; i++)
        if (binding->bound->arg_types[i]->kind == TYPE_DECIMAL)
            binding->bound->arg_types[i] = type_of(TYPE_DOUBLE);
    enum layout layout = binding->bound->arg_types[0]->layout;
    if (layout == LAYOUT_INT || layout == LAYOUT_REAL) {
        binding->bound->kernel = layout == LAYOUT_INT ? extreme_integers : extreme_reals;
        binding->bound->nulls = NULLS_MASKED;
    }
    return bind_like_first(binding);
}

ROW_KERNEL(position_among) {
    struct value wanted = value_at(call, 0, row);
    for (size_t i = 1; i < call->arg_count && !wanted.null; i++) {
        struct value other = value_at(call, i, row);
        if (call->args[i].type->kind == call->args[0].type->kind &&
            value_compare(call->args[0].type, &wanted, &other) == 0)
            return give_integer(call, row, (int64_t)i);
    }
    return give_integer(call, row, 0);
}

/* As in Hive, a value of another kind never matches: 8 is not 8L. */
static int bind_field(struct binding *binding) {
    const struct type *type = binding->args[0].type;
    for (size_t i = 1; i < binding->count; i++)
        if (binding->args[i].type->kind == type->kind)
            type = common_type(binding->arena, type, binding->args[i].type);
    for (size_t i = 0; i < binding->count; i++)
        if (binding->args[i].type->kind == type->kind)
            binding->bound->arg_types[i] = type;
    return 0;
}

#define COMPARES(how) .returns = TYPE_BOOLEAN, .variant = (how), .bind = bind_comparison, .is_trivial = true
#define TESTS(test, how)                                                                                               \
    .returns = TYPE_BOOLEAN, .kernel = (test), .variant = (how), .nulls = NULLS_PASSED, .is_trivial = true

static int bind_not(struct binding *binding) {
    binding->bound->arg_types[0] = type_of(TYPE_BOOLEAN);
    return cast_is_possible(binding->args[0].type, type_of(TYPE_BOOLEAN)) ? 0
                                                                          : bind_fail_argument(binding, 0, "a boolean");
}

static const struct function functions[] = {
    {.names = "= ==",
     .usage = "ANY a = ANY b",
     .help = "Whether a equals b. Text beside a number is read as a number, with every digit of a BIGINT or DECIMAL.",
     .example = "'07' = 7",
     .yields = "true",
     COMPARES(0)},
    {.names = "!= <>",
     .usage = "ANY a != ANY b",
     .help = "Whether a differs from b.",
     .example = "'a' != 'A'",
     .yields = "true",
     COMPARES(NEGATED)},
    {.names = "<",
     .usage = "ANY a < ANY b",
     .help = "Whether a is less than b. Text compares by its UTF-8 bytes.",
     .example = "'Z' < 'a'",
     .yields = "true",
     COMPARES(ORDERED)},
    {.names = "<=",
     .usage = "ANY a <= ANY b",
     .help = "Whether a is at most b.",
     .example = "2 <= 2",
     .yields = "true",
     COMPARES(ORDERED | SWAPPED | NEGATED)},
    {.names = ">",
     .usage = "ANY a > ANY b",
     .help = "Whether a is greater than b.",
     .example = "2 > 2",
     .yields = "false",
     COMPARES(ORDERED | SWAPPED)},
    {.names = ">=",
     .usage = "ANY a >= ANY b",
     .help = "Whether a is at least b.",
     .example = "1 >= 2",
     .yields = "false",
     COMPARES(ORDERED | NEGATED)},
    {.names = "<=> is_not_distinct_from",
     .usage = "ANY a <=> ANY b",
     .help = "Whether a equals b or both are NULL. Never NULL.",
     .example = "NULL <=> NULL",
     .yields = "true",
     TESTS(equal_or_both_null, 0),
     .bind = bind_comparable},
    {.names = "not !",
     .usage = "NOT PRIMITIVE a",
     .help = "The opposite of a, which is cast to BOOLEAN.",
     .example = "NOT true, NOT 0",
     .yields = "false\ttrue",
     .returns = TYPE_BOOLEAN,
     .kernel = test_truth,
     .variant = WANTS_FALSE,
     .nulls = NULLS_MASKED,
     .bind = bind_not},
    {.names = "isnull",
     .usage = "(ANY a)",
     .help = "Whether a is NULL: a IS NULL.",
     .example = "isnull('')",
     .yields = "false",
     TESTS(test_null, 0)},
    {.names = "isnotnull",
     .usage = "(ANY a)",
     .help = "Whether a is not NULL: a IS NOT NULL.",
     .example = "isnotnull('')",
     .yields = "true",
     TESTS(test_null, NEGATED)},
    {.names = "istrue",
     .usage = "(BOOLEAN a)",
     .help = "a IS TRUE. Never NULL.",
     .example = "istrue(NULL)",
     .yields = "false",
     TESTS(test_truth, 0)},
    {.names = "isnottrue",
     .usage = "(BOOLEAN a)",
     .help = "a IS NOT TRUE. Never NULL.",
     .example = "isnottrue(NULL)",
     .yields = "true",
     TESTS(test_truth, NEGATED)},
    {.names = "isfalse",
     .usage = "(BOOLEAN a)",
     .help = "a IS FALSE. Never NULL.",
     .example = "isfalse(NULL)",
     .yields = "false",
     TESTS(test_truth, WANTS_FALSE)},
    {.names = "isnotfalse",
     .usage = "(BOOLEAN a)",
     .help = "a IS NOT FALSE. Never NULL.",
     .example = "isnotfalse(NULL)",
     .yields = "true",
     TESTS(test_truth, WANTS_FALSE | NEGATED)},
    {.names = "greatest",
     .usage = "(PRIMITIVE a, PRIMITIVE b, ...)",
     .help = "The largest argument, or NULL if any is NULL.",
     .example = "greatest(2, 9, 4)",
     .yields = "9",
     .kernel = extreme,
     .variant = 1,
     .bind = bind_extreme},
    {.names = "least",
     .usage = "(PRIMITIVE a, PRIMITIVE b, ...)",
     .help = "The smallest argument, or NULL if any is NULL.",
     .example = "least(2, 9, 4)",
     .yields = "2",
     .kernel = extreme,
     .variant = -1,
     .bind = bind_extreme},
    {.names = "field",
     .usage = "(PRIMITIVE x, PRIMITIVE a, ...)",
     .help = "The position of x among the other arguments, from 1, or 0. Only one of the same type matches.",
     .example = "field('b', 'a', 'b')",
     .yields = "2",
     .returns = TYPE_INT,
     .kernel = position_among,
     .nulls = NULLS_PASSED,
     .bind = bind_field},
};

FAMILY(comparison, "Comparisons and conditions", FUNCTION_SCALAR, functions);

/* These evaluate their arguments only as far as they need to, so the binder makes expressions of them. */
static const struct function conditionals[] = {
    {.names = "and",
     .usage = "BOOLEAN a AND BOOLEAN b",
     .help = "False if either is false, else NULL if either is NULL, else true.",
     .example = "NULL AND false",
     .yields = "false"},
    {.names = "or",
     .usage = "BOOLEAN a OR BOOLEAN b",
     .help = "True if either is true, else NULL if either is NULL, else false.",
     .example = "NULL OR true",
     .yields = "true"},
    {.names = "between",
     .usage = "ANY x [NOT] BETWEEN ANY low AND ANY high",
     .help = "Whether low <= x and x <= high.",
     .example = "5 BETWEEN 1 AND 5",
     .yields = "true"},
    {.names = "in",
     .usage = "ANY x [NOT] IN (ANY a, ...)",
     .help = "Whether x equals one of the values; NULL if it does not and one is NULL.",
     .example = "2 IN (1, 2)",
     .yields = "true"},
    {.names = "case",
     .usage = "CASE ANY x WHEN ANY a THEN ANY b ... [ELSE ANY c] END",
     .help = "The b of the first a that equals x, or else c.",
     .example = "CASE 2 WHEN 1 THEN 'one' ELSE 'many' END",
     .yields = "many"},
    {.names = "when",
     .usage = "CASE WHEN BOOLEAN a THEN ANY b ... [ELSE ANY c] END",
     .help = "The b of the first a that is true, or else c.",
     .example = "CASE WHEN 1 > 2 THEN 'odd' END",
     .yields = "NULL"},
    {.names = "if",
     .usage = "(BOOLEAN test, ANY a, ANY b)",
     .help = "a if the test is true, and otherwise b.",
     .example = "if(NULL, 'yes', 'no')",
     .yields = "no"},
    {.names = "coalesce nvl",
     .usage = "(ANY a, ...)",
     .help = "The first argument that is not NULL.",
     .example = "coalesce(NULL, 3, 4)",
     .yields = "3"},
    {.names = "nullif",
     .usage = "(ANY a, ANY b)",
     .help = "NULL if a equals b, and otherwise a.",
     .example = "nullif('', '')",
     .yields = "NULL"},
    {.names = "grouping",
     .usage = "(ANY key, ...)",
     .help = "A bit for each GROUP BY key, set where the row's grouping set leaves it out.",
     .example = "grouping(x) AS g FROM (SELECT 5 AS x) t GROUP BY ROLLUP (x) ORDER BY g",
     .yields = "0\n1"},
};

FAMILY(conditional, "Comparisons and conditions", FUNCTION_SCALAR, conditionals);
