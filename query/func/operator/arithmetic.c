/* Operators on integers and floating-point numbers. */
#include "query/func/operator/arithmetic.h"

#include "query/func/coercion.h"

#include <math.h>

/* Does a batch again, row by row, once a fast loop has seen a result outside its type. */
ROW_KERNEL(settle_overflow) {
    int128 a = bigint_at(call, 0, row), b = bigint_at(call, 1, row);
    enum operation operation = call->function->variant;
    return give_checked_integer(call, row, operation == ADD ? a + b : operation == SUBTRACT ? a - b : a * b);
}

/* Narrower types cannot overflow 64 bits, and lie in range if adding half of it leaves no higher bit set. */
#define INTEGER_KERNEL(name, compute, overflows_64_bits)                                                               \
    VECTORISED static int name(const struct call *call) {                                                              \
        const uint64_t *left = call->args[0].data, *right = call->args[1].data;                                        \
        uint64_t *restrict out = call->result->data, seen = 0;                                                         \
        size_t rows = call->rows, bits = integer_bits(call->result->type);                                             \
        for (size_t i = 0; bits < 64 && i < rows; i++) {                                                               \
            uint64_t a = left[i], b = right[i], result = out[i] = (compute);                                           \
            seen |= result + ((uint64_t)1 << (bits - 1));                                                              \
        }                                                                                                              \
        for (size_t i = 0; bits == 64 && i < rows; i++) {                                                              \
            uint64_t a = left[i], b = right[i], result = out[i] = (compute);                                           \
            seen |= (overflows_64_bits);                                                                               \
        }                                                                                                              \
        return seen >> MIN(bits, 63) ? settle_overflow(call) : 0;                                                      \
    }

INTEGER_KERNEL(add_integers, a + b, (a ^ result) & (b ^ result))
INTEGER_KERNEL(subtract_integers, a - b, (a ^ b) & (a ^ result))
INTEGER_KERNEL(multiply_integers, (a * b), (uint64_t)((int128)(int64_t)a *(int64_t)b != (int64_t)result) << 63)

/* Dividing 32-bit numbers is several times faster on many processors. */
static ALWAYS_INLINE bool both_small(int64_t a, int64_t b) {
    return (uint64_t)(a | b) >> 32 == 0;
}

ROW_KERNEL(divide_integers) {
    int64_t a = bigint_at(call, 0, row), b = bigint_at(call, 1, row);
    if (UNLIKELY(b == 0 || b == -1))
        return b ? give_checked_integer(call, row, -(int128)a) : give_null(call, row);
    return give_integer(call, row, both_small(a, b) ? (uint32_t)a / (uint32_t)b : a / b);
}

ROW_KERNEL(remainder_integers) {
    int64_t a = bigint_at(call, 0, row), b = bigint_at(call, 1, row);
    if (UNLIKELY(b == 0 || b == -1))
        return b ? give_integer(call, row, 0) : give_null(call, row);
    int64_t remainder = both_small(a, b) ? (uint32_t)a % (uint32_t)b : a % b;
    bool shifts = call->function->variant == MODULUS && remainder && (remainder ^ b) < 0;
    return give_integer(call, row, shifts ? remainder + b : remainder);
}

/* Rounding a double's result again gives what float arithmetic would. */
static int round_if_float(const struct call *call) {
    double *out = call->result->reals;
    for (size_t i = 0, rows = call->result->type->kind == TYPE_FLOAT ? call->rows : 0; i < rows; i++)
        out[i] = (float)out[i];
    return 0;
}

static int null_where_divided_by_zero(const struct call *call) {
    const double *divisors = call->args[1].reals;
    size_t zeros = 0;
    for (size_t i = 0, rows = call->rows; i < rows; i++)
        zeros += divisors[i] == 0;
    for (size_t i = 0; zeros && i < call->rows; i++)
        if (divisors[i] == 0)
            give_null(call, i);
    return round_if_float(call);
}

#define BINARY_KERNEL(name, T, compute, then)                                                                          \
    VECTORISED static int name(const struct call *call) {                                                              \
        const T *left = call->args[0].data, *right = call->args[1].data;                                               \
        T *restrict out = call->result->data;                                                                          \
        for (size_t i = 0, rows = call->rows; i < rows; i++) {                                                         \
            T a = left[i], b = right[i];                                                                               \
            out[i] = (compute);                                                                                        \
        }                                                                                                              \
        return then;                                                                                                   \
    }

BINARY_KERNEL(add_reals, double, a + b, round_if_float(call))
BINARY_KERNEL(subtract_reals, double, a - b, round_if_float(call))
BINARY_KERNEL(multiply_reals, double, (a * b), round_if_float(call))
BINARY_KERNEL(divide_reals, double, a / b, null_where_divided_by_zero(call))
BINARY_KERNEL(remainder_reals, double, fmod(a, b), null_where_divided_by_zero(call))
BINARY_KERNEL(modulus_reals, double, fmod(fmod(a, b) + b, b), null_where_divided_by_zero(call))
BINARY_KERNEL(and_bits, int64_t, (a & b), 0)
BINARY_KERNEL(or_bits, int64_t, a | b, 0)
BINARY_KERNEL(xor_bits, int64_t, a ^ b, 0)

static bool is_temporal(const struct type *type) {
    return type->kind >= TYPE_DATE && type->kind <= TYPE_INTERVAL_DAY_TIME;
}

static int bind_arithmetic(struct binding *binding) {
    static kernel_function *const kernels[][2] = {
        [ADD] = {add_integers, add_reals},
        [SUBTRACT] = {subtract_integers, subtract_reals},
        [MULTIPLY] = {multiply_integers, multiply_reals},
        [DIVIDE] = {NULL, divide_reals},
        [REMAINDER] = {remainder_integers, remainder_reals},
        [MODULUS] = {remainder_integers, modulus_reals},
    };
    struct bound_function *bound = binding->bound;
    enum type_kind kind = TYPE_TINYINT;
    for (size_t i = 0; i < 2; i++) {
        const struct type *type = binding->args[i].type;
        if (is_temporal(type))
            return bind_time_arithmetic(binding);
        if (!type_is_numeric(type) && !type_is_string(type) && type->kind != TYPE_VOID)
            return bind_fail_types(binding);
        kind = MAX(kind, MIN(type->kind, TYPE_DOUBLE));
    }
    bound->nulls = NULLS_MASKED;
    if (kind == TYPE_DECIMAL) {
        bind_decimal_arithmetic(binding);
        return 0;
    }
    bound->type = bound->arg_types[0] = bound->arg_types[1] = type_of(bound->variant == DIVIDE ? TYPE_DOUBLE : kind);
    bound->kernel = kernels[bound->variant][bound->type->layout == LAYOUT_REAL];
    /* Integers of every width lie alike in memory, so they need no cast. */
    for (size_t i = 0; i < 2 && type_is_integer(bound->type); i++)
        if (type_is_integer(binding->args[i].type))
            bound->arg_types[i] = binding->args[i].type;
    return 0;
}

static int bind_bitwise(struct binding *binding) {
    binding->bound->type = common_type(binding->arena, binding->bound->arg_types[0], binding->bound->arg_types[1]);
    return 0;
}

enum { SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_UNSIGNED };

ROW_KERNEL(shift) {
    unsigned bits = integer_bits(call->result->type), spare = 64 - bits, by = bigint_at(call, 1, row) & (bits - 1);
    int64_t value = bigint_at(call, 0, row);
    if (call->function->variant == SHIFT_RIGHT)
        return give_integer(call, row, value >> by);
    uint64_t high = (uint64_t)value << spare;
    return give_integer(call, row, (int64_t)(call->function->variant == SHIFT_LEFT ? high << by : high >> by) >> spare);
}

static int bind_shift(struct binding *binding) {
    binding->bound->type = type_of(MAX(binding->bound->arg_types[0]->kind, TYPE_INT));
    return 0;
}

ROW_KERNEL(invert_bits) {
    return give_integer(call, row, ~bigint_at(call, 0, row));
}

enum { KEEP_SIGN, NEGATE, DROP_SIGN };

ROW_KERNEL(sign_exact) {
    int128 value = exact_at(call, 0, row);
    if (call->function->variant == NEGATE || (call->function->variant == DROP_SIGN && value < 0))
        value = -value;
    const struct type *type = call->result->type;
    if (type_is_integer(type) && UNLIKELY(value == (int128)1 << (integer_bits(type) - 1)))
        return give_checked_integer(call, row, value);
    return give_exact(call, row, value);
}

ROW_KERNEL(sign_real) {
    double value = real_at(call, 0, row);
    int variant = call->function->variant;
    return give_real(call, row, variant == NEGATE ? -value : variant == DROP_SIGN ? fabs(value) : value);
}

static int bind_sign(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    const struct type *type = bound->arg_types[0];
    if (type_is_string(type) || type->kind == TYPE_VOID || (bound->variant == DROP_SIGN && type->kind == TYPE_FLOAT))
        type = type_of(TYPE_DOUBLE);
    else if (bound->variant == DROP_SIGN && type_is_integer(type))
        type = type_of(MAX(type->kind, TYPE_INT));
    if (!type_is_numeric(type) && type->kind < TYPE_INTERVAL_YEAR_MONTH)
        return bind_fail_argument(binding, 0, "a number or an interval");
    bound->type = bound->arg_types[0] = type;
    bound->kernel = type->layout == LAYOUT_REAL ? sign_real : sign_exact;
    bound->nulls = NULLS_MASKED;
    return 0;
}

#define ARITHMETIC(operation) .variant = (operation), .bind = bind_arithmetic
#define BITWISE(function) .kernel = (function), .nulls = NULLS_MASKED, .bind = bind_bitwise
#define SHIFTS(how) .kernel = shift, .variant = (how), .nulls = NULLS_MASKED, .bind = bind_shift

static const struct function functions[] = {
    {.names = "+",
     .usage = "ANY a + ANY b",
     .help = "The sum of numbers or intervals, or a later date or timestamp.",
     .example = "2 + 3.50",
     .yields = "5.5",
     ARITHMETIC(ADD),
     .is_trivial = true,
     .overflows = true},
    {.names = "-",
     .usage = "ANY a - ANY b",
     .help = "The difference; that of two dates or timestamps is an interval.",
     .example = "2 - 3",
     .yields = "-1",
     ARITHMETIC(SUBTRACT),
     .is_trivial = true,
     .overflows = true},
    {.names = "*",
     .usage = "NUMBER a * NUMBER b",
     .help = "The product.",
     .example = "6 * 7",
     .yields = "42",
     ARITHMETIC(MULTIPLY),
     .is_trivial = true,
     .overflows = true},
    {.names = "/",
     .usage = "NUMBER a / NUMBER b",
     .help = "The quotient, a DOUBLE unless a DECIMAL takes part. NULL if b is 0.",
     .example = "7 / 2",
     .yields = "3.5",
     ARITHMETIC(DIVIDE)},
    {.names = "div",
     .usage = "INTEGRAL a DIV INTEGRAL b",
     .help = "The quotient without its fraction. NULL if b is 0.",
     .example = "-7 DIV 2",
     .yields = "-3",
     .returns = TYPE_BIGINT,
     .kernel = divide_integers,
     .nulls = NULLS_MASKED,
     .overflows = true},
    {.names = "% mod",
     .usage = "NUMBER a % NUMBER b",
     .help = "The remainder, with the sign of a. NULL if b is 0.",
     .example = "-7 % 3",
     .yields = "-1",
     ARITHMETIC(REMAINDER)},
    {.names = "pmod",
     .usage = "(NUMBER a, NUMBER b)",
     .help = "The remainder, with the sign of b. NULL if b is 0.",
     .example = "pmod(-7, 3)",
     .yields = "2",
     ARITHMETIC(MODULUS)},
    {.names = "positive",
     .usage = "(PRIMITIVE a)",
     .help = "+a.",
     .example = "positive(-4)",
     .yields = "-4",
     .variant = KEEP_SIGN,
     .bind = bind_sign},
    {.names = "negative",
     .usage = "(PRIMITIVE a)",
     .help = "-a.",
     .example = "negative(4)",
     .yields = "-4",
     .variant = NEGATE,
     .bind = bind_sign,
     .overflows = true},
    {.names = "abs",
     .usage = "(NUMBER a)",
     .help = "a without its sign.",
     .example = "abs(-4)",
     .yields = "4",
     .variant = DROP_SIGN,
     .bind = bind_sign,
     .overflows = true},
    {.names = "&",
     .usage = "INTEGRAL a & INTEGRAL b",
     .help = "The bits set in both.",
     .example = "6 & 3",
     .yields = "2",
     BITWISE(and_bits)},
    {.names = "|",
     .usage = "INTEGRAL a | INTEGRAL b",
     .help = "The bits set in either.",
     .example = "6 | 3",
     .yields = "7",
     BITWISE(or_bits)},
    {.names = "^",
     .usage = "INTEGRAL a ^ INTEGRAL b",
     .help = "The bits set in just one.",
     .example = "6 ^ 3",
     .yields = "5",
     BITWISE(xor_bits)},
    {.names = "~",
     .usage = "~ INTEGRAL a",
     .help = "a with every bit inverted.",
     .example = "~6",
     .yields = "-7",
     .kernel = invert_bits,
     .nulls = NULLS_MASKED,
     .bind = bind_like_first},
    {.names = "shiftleft",
     .usage = "(INTEGRAL a, INT n)",
     .help = "a shifted n bits to the left, as an INT or a BIGINT.",
     .example = "shiftleft(3, 2)",
     .yields = "12",
     SHIFTS(SHIFT_LEFT)},
    {.names = "shiftright",
     .usage = "(INTEGRAL a, INT n)",
     .help = "a shifted n bits to the right, keeping its sign.",
     .example = "shiftright(-8, 1)",
     .yields = "-4",
     SHIFTS(SHIFT_RIGHT)},
    {.names = "shiftrightunsigned",
     .usage = "(INTEGRAL a, INT n)",
     .help = "a shifted n bits to the right, with zeros coming in.",
     .example = "shiftrightunsigned(-1, 28)",
     .yields = "15",
     SHIFTS(SHIFT_RIGHT_UNSIGNED)},
};

FAMILY(arithmetic, "Arithmetic", FUNCTION_SCALAR, functions);
