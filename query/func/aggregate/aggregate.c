/* count, sum, avg, min and max. A NULL row holds zero, so sums add it like any other and only counts leave it out. */
#include "query/func/aggregate/aggregate.h"

#include "codec/value/parse.h"

#include <math.h>

static size_t count_present(const struct vector *arg, size_t rows) {
    uint32_t nulls = 0;
    for (size_t i = 0, checked = arg->has_nulls ? rows : 0; i < checked; i++)
        nulls += arg->nulls[i];
    return rows - nulls;
}

static bool all_present(const struct call *call, size_t row) {
    bool present = true;
    for (size_t i = 0; i < call->arg_count; i++)
        present &= !null_at(call, i, row);
    return present;
}

static bool any_nulls(const struct call *call) {
    bool any = false;
    for (size_t i = 0; i < call->arg_count; i++)
        any |= call->args[i].has_nulls;
    return any;
}

static int count_update(const struct call *call, char *const *groups, size_t offset) {
    bool checks = any_nulls(call);
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        *(int64_t *)(groups[row] + offset) += !checks || all_present(call, row);
    return 0;
}

static int count_update_one(const struct call *call, char *state) {
    int64_t *count = (int64_t *)state;
    if (call->arg_count <= 1)
        *count += call->arg_count ? count_present(&call->args[0], call->rows) : call->rows;
    else
        for (size_t row = 0; row < call->rows; row++)
            *count += all_present(call, row);
    return 0;
}

STATE_KERNEL(count_remove, int64_t) {
    *state -= all_present(call, row);
    return 0;
}

MERGE_KERNEL(count_merge, int64_t) {
    *state += *from;
}

STATE_KERNEL(count_finish, int64_t) {
    return give_integer(call, row, *state);
}

static const struct aggregate_kernels count = {.state_size = sizeof(int64_t),
                                               .is_bounded = true,
                                               .update = count_update,
                                               .update_one = count_update_one,
                                               .merge = count_merge,
                                               .finish = count_finish,
                                               .remove = count_remove};

enum { SUM, SUM_OR_ZERO, AVERAGE };

/* 128 bits make the answer the same in whatever order rows come: only the final sum has to fit its type. */
struct total {
    union {
        int128 exact;
        double real;
    };
    uint64_t count; /* with OVERFLOWED */
};

#define OVERFLOWED ((uint64_t)1 << 63)

static ALWAYS_INLINE void add_wide(struct total *total, int128 value) {
    __int128 sum;
    if (UNLIKELY(__builtin_add_overflow(total->exact, value, &sum)))
        total->count |= OVERFLOWED;
    total->exact = sum;
}

#define TOTAL_KERNELS(name, T, add)                                                                                    \
    static int name##_update(const struct call *call, char *const *groups, size_t offset) {                            \
        const struct vector arg = call->args[0];                                                                       \
        for (size_t row = 0, rows = call->rows; row < rows; row++) {                                                   \
            struct total *total = (struct total *)(groups[row] + offset);                                              \
            T value = ((const T *)arg.data)[row];                                                                      \
            add;                                                                                                       \
            total->count += !vector_is_null(&arg, row);                                                                \
        }                                                                                                              \
        return 0;                                                                                                      \
    }                                                                                                                  \
    static int name##_update_one(const struct call *call, char *state) {                                               \
        struct total local = *(struct total *)state, *total = &local;                                                  \
        for (const T *at = call->args[0].data, *end = at + call->rows; at < end; at++) {                               \
            T value = *at;                                                                                             \
            add;                                                                                                       \
        }                                                                                                              \
        local.count += count_present(&call->args[0], call->rows);                                                      \
        *(struct total *)state = local;                                                                                \
        return 0;                                                                                                      \
    }

TOTAL_KERNELS(short_total, int64_t, total->exact += value)
TOTAL_KERNELS(wide_total, int128, add_wide(total, value))
TOTAL_KERNELS(real_total, double, total->real += value)

/* Exact, as 128 bits hold any sum of these. */
STATE_KERNEL(short_total_remove, struct total) {
    state->exact -= bigint_at(call, 0, row);
    state->count -= !null_at(call, 0, row);
    return 0;
}

/* Hive's sum, unlike its avg, takes text that is no number for 0. */
STATE_KERNEL(text_total_update, struct total) {
    double value;
    if (parse_double(text_at(call, 0, row), &value))
        state->real += value;
    state->count += !null_at(call, 0, row);
    return 0;
}

MERGE_KERNEL(exact_total_merge, struct total) {
    add_wide(state, from->exact);
    state->count = (state->count + (from->count & ~OVERFLOWED)) | (from->count & OVERFLOWED);
}

MERGE_KERNEL(real_total_merge, struct total) {
    state->real += from->real;
    state->count += from->count;
}

static bool has_no_answer(const struct call *call, const struct total *total) {
    return total->count & OVERFLOWED || (total->count == 0 && call->function->variant != SUM_OR_ZERO);
}

STATE_KERNEL(exact_total_finish, struct total) {
    const struct type *type = call->result->type;
    if (has_no_answer(call, state))
        return give_null(call, row);
    if (type->kind == TYPE_DOUBLE)
        return give_real(call, row, (double)state->exact / (double)state->count);
    if (type->kind == TYPE_BIGINT)
        return state->exact == (int64_t)state->exact ? give_exact(call, row, state->exact)
                                                     : give_checked_integer(call, row, state->exact);
    int128 result = state->exact;
    if (call->function->variant == AVERAGE &&
        !decimal_divide(state->exact, call->function->arg_types[0]->scale, state->count, 0, type->scale, &result))
        return give_null(call, row);
    return give_decimal(call, row, result);
}

STATE_KERNEL(real_total_finish, struct total) {
    if (has_no_answer(call, state))
        return give_null(call, row);
    return give_real(call, row, call->function->variant == AVERAGE ? state->real / (double)state->count : state->real);
}

static int bind_total(struct binding *binding) {
    static const struct aggregate_kernels kernels[] = {
        [LAYOUT_INT] = {.state_size = sizeof(struct total),
                        .is_bounded = true,
                        .update = short_total_update,
                        .remove = short_total_remove,
                        .update_one = short_total_update_one,
                        .merge = exact_total_merge,
                        .finish = exact_total_finish},
        [LAYOUT_WIDE] = {.state_size = sizeof(struct total),
                         .is_bounded = true,
                         .update = wide_total_update,
                         .update_one = wide_total_update_one,
                         .merge = exact_total_merge,
                         .finish = exact_total_finish},
        [LAYOUT_REAL] = {.state_size = sizeof(struct total),
                         .is_bounded = true,
                         .update = real_total_update,
                         .update_one = real_total_update_one,
                         .merge = real_total_merge,
                         .finish = real_total_finish},
        [LAYOUT_TEXT] = {.state_size = sizeof(struct total),
                         .is_bounded = true,
                         .update = text_total_update,
                         .merge = real_total_merge,
                         .finish = real_total_finish},
    };
    struct bound_function *bound = binding->bound;
    if (bound->variant == SUM && type_is_string(binding->args[0].type))
        bound->arg_types[0] = binding->args[0].type;
    const struct type *type = bound->arg_types[0];
    bound->aggregate = &kernels[type->layout];
    if (type->kind != TYPE_DECIMAL) {
        bound->type = type_of(type_is_integer(type) && bound->variant != AVERAGE ? TYPE_BIGINT : TYPE_DOUBLE);
        return 0;
    }
    int precision = MIN(type->precision + (bound->variant == AVERAGE ? 4 : 10), DECIMAL_MAX_PRECISION);
    bound->type = type_decimal(binding->arena, precision,
                               type->scale + (bound->variant == AVERAGE ? precision - type->precision : 0));
    return 0;
}

/* The variant is 1 for max and -1 for min. */
#define EXTREME_KERNELS(name, T, less)                                                                                 \
    struct name {                                                                                                      \
        T value;                                                                                                       \
        uint64_t present; /* as wide as this to keep states aligned */                                                 \
    };                                                                                                                 \
    static ALWAYS_INLINE bool name##_beats(const struct name *state, T value, bool largest) {                          \
        T a = largest ? state->value : value, b = largest ? value : state->value;                                      \
        return (less) | !state->present;                                                                               \
    }                                                                                                                  \
    static ALWAYS_INLINE void name##_offer(struct name *state, T value, bool largest) {                                \
        T both[] = {state->value, value}; /* indexed, as a branch would be mispredicted in small groups */             \
        state->value = both[name##_beats(state, value, largest)];                                                      \
        state->present = true;                                                                                         \
    }                                                                                                                  \
    STATE_KERNEL(name##_update, struct name) {                                                                         \
        if (!null_at(call, 0, row))                                                                                    \
            name##_offer(state, ((const T *)call->args[0].data)[row], call->function->variant > 0);                    \
        return 0;                                                                                                      \
    }                                                                                                                  \
    static int name##_update_one(const struct call *call, char *state) {                                               \
        const T *values = call->args[0].data;                                                                          \
        bool largest = call->function->variant > 0;                                                                    \
        struct name local = *(struct name *)state;                                                                     \
        for (size_t row = 0; row < call->rows; row++)                                                                  \
            if (!null_at(call, 0, row) && UNLIKELY(name##_beats(&local, values[row], largest)))                        \
                local = (struct name){.value = values[row], .present = true};                                          \
        *(struct name *)state = local;                                                                                 \
        return 0;                                                                                                      \
    }                                                                                                                  \
    MERGE_KERNEL(name##_merge, struct name) {                                                                          \
        if (from->present)                                                                                             \
            name##_offer(state, from->value, call->function->variant > 0);                                             \
    }                                                                                                                  \
    STATE_KERNEL(name##_finish, struct name) {                                                                         \
        ((T *)call->result->data)[row] = state->value;                                                                 \
        return state->present ? 0 : give_null(call, row);                                                              \
    }                                                                                                                  \
    static const struct aggregate_kernels name = {.state_size = sizeof(struct name),                                   \
                                                  .is_bounded = true,                                                  \
                                                  .update = name##_update,                                             \
                                                  .update_one = name##_update_one,                                     \
                                                  .merge = name##_merge,                                               \
                                                  .finish = name##_finish};

EXTREME_KERNELS(extreme_boolean, uint8_t, a < b)
EXTREME_KERNELS(extreme_integer, int64_t, a < b)
EXTREME_KERNELS(extreme_wide, int128, a < b)
EXTREME_KERNELS(extreme_real, double, real_is_below(a, b))

/* Text or a nested value. It is overwritten in place where it fits, so that rising input does not fill the arena. */
struct borrowed {
    struct value value;
    uint32_t room; /* bytes or items; 0 once anyone else may be looking at them */
    bool present;
};

static ALWAYS_INLINE bool improves(const struct call *call, const struct borrowed *state, const struct value *value) {
    const struct type *type = call->function->type;
    if (!state->present)
        return true;
    bool largest = call->function->variant > 0;
    /* A NULL inside a value never makes it win. */
    int order = type->layout == LAYOUT_TEXT
                    ? slice_compare(value->text, state->value.text)
                    : (largest ? value_compare : value_compare_nulls_last)(type, value, &state->value);
    return largest ? order > 0 : order < 0;
}

static size_t room_of(const struct type *type, const struct value *value) {
    if (value->null || type->layout < LAYOUT_TEXT)
        return 0;
    return type->layout == LAYOUT_TEXT ? value->text.size : value->items.count;
}

/* False, perhaps after a part of it, if the kept value has no room for the other. */
static bool overwrite(const struct type *type, struct value *kept, size_t room, const struct value *value) {
    if (type->layout < LAYOUT_TEXT || value->null) {
        *kept = *value;
        return true;
    }
    size_t size = room_of(type, value);
    if (!size || size > room)
        return false;
    if (type->layout == LAYOUT_TEXT) {
        kept->text = (struct slice){memcpy((char *)kept->text.data, value->text.data, size), size};
        return true;
    }
    kept->items.count = size;
    for (size_t i = 0; i < size; i++) {
        struct value *item = (struct value *)&kept->items.values[i];
        if (!overwrite(item_type(type, i), item, room_of(item_type(type, i), item), &value->items.values[i]))
            return false;
    }
    return true;
}

STATE_KERNEL(borrowed_offer, struct borrowed) {
    const struct type *type = call->function->type;
    struct value value = value_at(call, 0, row);
    if (!value.null && improves(call, state, &value) && !overwrite(type, &state->value, state->room, &value))
        *state = (struct borrowed){
            .value = value_copy(call->arena, type, &value), .room = (uint32_t)room_of(type, &value), .present = true};
    return 0;
}

/* With many groups, what a state points to is seldom in the cache. */
static int borrowed_update(const struct call *call, char *const *groups, size_t offset) {
    for (size_t row = 0; row < call->rows; row++)
        __builtin_prefetch(((const struct borrowed *)(groups[row] + offset))->value.text.data);
    return borrowed_offer(call, groups, offset);
}

MERGE_KERNEL(borrowed_merge, struct borrowed) {
    if (from->present && improves(call, state, &from->value))
        *state = (struct borrowed){.value = from->value, .room = 0, .present = true};
}

STATE_KERNEL(borrowed_finish, struct borrowed) {
    state->room = 0;
    return give_value(call, row, state->present ? state->value : NULL_VALUE);
}

static const struct aggregate_kernels extreme_borrowed = {.state_size = sizeof(struct borrowed),
                                                          .is_bounded = true,
                                                          .update = borrowed_update,
                                                          .merge = borrowed_merge,
                                                          .finish = borrowed_finish};

static int bind_extreme(struct binding *binding) {
    static const struct aggregate_kernels *const kernels[] = {
        [LAYOUT_BOOL] = &extreme_boolean, [LAYOUT_INT] = &extreme_integer,   [LAYOUT_REAL] = &extreme_real,
        [LAYOUT_WIDE] = &extreme_wide,    [LAYOUT_TEXT] = &extreme_borrowed, [LAYOUT_NESTED] = &extreme_borrowed,
    };
    binding->bound->aggregate = kernels[binding->args[0].type->layout];
    return bind_like_first(binding);
}

static const struct function functions[] = {
    {.names = "count",
     .usage = "([ANY x, ...])",
     .help = "The number of rows in which no argument is NULL; count(*) counts all.",
     .example = "count(x)" OF_X,
     .yields = "4",
     .returns = TYPE_BIGINT,
     .aggregate = &count},
    {.names = "sum",
     .usage = "(NUMBER x)",
     .help = "The sum, or NULL if there are no values. Text that is no number counts as 0.",
     .example = "sum(x)" OF_X,
     .yields = "12",
     .variant = SUM,
     .bind = bind_total},
    {.names = "$sum0",
     .usage = "(NUMBER x)",
     .help = "The sum, or 0 if there are no values.",
     .example = "`$sum0`(x)" OF_X " WHERE x > 9",
     .yields = "0",
     .variant = SUM_OR_ZERO,
     .bind = bind_total},
    {.names = "avg",
     .usage = "(NUMBER x)",
     .help = "The mean.",
     .example = "avg(x)" OF_X,
     .yields = "3.0",
     .variant = AVERAGE,
     .bind = bind_total},
    {.names = "min",
     .usage = "(ANY x)",
     .help = "The smallest value.",
     .example = "min(x)" OF_X,
     .yields = "1",
     .variant = -1,
     .bind = bind_extreme},
    {.names = "max",
     .usage = "(ANY x)",
     .help = "The largest value.",
     .example = "max(x)" OF_X,
     .yields = "7",
     .variant = 1,
     .bind = bind_extreme},
};

FAMILY(aggregate, "Aggregate functions", FUNCTION_AGGREGATE, functions);
