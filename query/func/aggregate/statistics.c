/* Variance, covariance and regression, by updates that stay accurate when values are large and close together. */
#include "query/func/aggregate/aggregate.h"

#include <math.h>

enum { SAMPLE = 1, ROOT = 2 };

struct spread {
    double count, sum, squares; /* the last is of distances from the mean */
};

/* How much further from their joint mean two parts' values lie than from their own, as a product over two variables. */
static double between_parts(double a_count, double b_count, double x_gap, double y_gap) {
    return a_count && b_count ? x_gap * y_gap * a_count * b_count / (a_count + b_count) : 0;
}

STATE_KERNEL(spread_update, struct spread) {
    if (null_at(call, 0, row))
        return 0;
    double value = real_at(call, 0, row), count = ++state->count, distance = count * value - (state->sum += value);
    if (count > 1)
        state->squares += distance * distance / (count * (count - 1));
    return 0;
}

MERGE_KERNEL(spread_merge, struct spread) {
    double gap = state->sum / state->count - from->sum / from->count;
    state->squares += from->squares + between_parts(state->count, from->count, gap, gap);
    state->count += from->count;
    state->sum += from->sum;
}

STATE_KERNEL(spread_finish, struct spread) {
    double freedom = state->count - (call->function->variant & SAMPLE);
    if (freedom < 1)
        return give_null(call, row);
    return give_real(call, row,
                     call->function->variant & ROOT ? sqrt(state->squares / freedom) : state->squares / freedom);
}

static const struct aggregate_kernels spread = {.state_size = sizeof(struct spread),
                                                .is_bounded = true,
                                                .update = spread_update,
                                                .merge = spread_merge,
                                                .finish = spread_finish};

enum { Y, X }; /* in the order of the arguments */
enum { COVARIANCE, SAMPLE_COVARIANCE, CORRELATION, SLOPE, INTERCEPT, R_SQUARED, MEAN_X, MEAN_Y, SXX, SYY, SXY, PAIRS };

struct pairs {
    double count, sum[2], mean[2], squares[2], products;
};

STATE_KERNEL(pairs_update, struct pairs) {
    if (null_at(call, Y, row) || null_at(call, X, row))
        return 0;
    double before[2], after[2];
    state->count++;
    for (size_t i = 0; i < 2; i++) {
        double value = real_at(call, i, row);
        before[i] = value - state->mean[i];
        state->sum[i] += value;
        state->mean[i] += before[i] / state->count;
        after[i] = value - state->mean[i];
        state->squares[i] += before[i] * after[i];
    }
    state->products += before[X] * after[Y];
    return 0;
}

MERGE_KERNEL(pairs_merge, struct pairs) {
    if (!from->count)
        return;
    double gap[] = { from->mean[Y] - state->mean[Y], from->mean[X] - state->mean[X] };
    state->products += from->products + between_parts(state->count, from->count, gap[X], gap[Y]);
    for (size_t i = 0; i < 2; i++) {
        state->squares[i] += from->squares[i] + between_parts(state->count, from->count, gap[i], gap[i]);
        state->mean[i] += gap[i] * (from->count / (state->count + from->count));
        state->sum[i] += from->sum[i];
    }
    state->count += from->count;
}

static double pairs_statistic(const struct pairs *pairs, int which) {
    double xx = pairs->squares[X], yy = pairs->squares[Y], xy = pairs->products;
    switch (which) {
    case COVARIANCE:
        return xy / pairs->count;
    case SAMPLE_COVARIANCE:
        return xy / (pairs->count - 1);
    case CORRELATION:
        return xy / sqrt(yy) / sqrt(xx);
    case SLOPE:
        return xy / xx;
    case INTERCEPT:
        return pairs->mean[Y] - xy / xx * pairs->mean[X];
    case R_SQUARED:
        return yy ? xy * xy / xx / yy : 1;
    case MEAN_X:
        return pairs->sum[X] / pairs->count;
    case MEAN_Y:
        return pairs->sum[Y] / pairs->count;
    default:
        return which == SXX ? xx : which == SYY ? yy : xy;
    }
}

STATE_KERNEL(pairs_finish, struct pairs) {
    int which = call->function->variant;
    if (which == PAIRS)
        return give_integer(call, row, (int64_t)state->count);
    bool flat = (which >= CORRELATION && which <= R_SQUARED && !state->squares[X]) ||
                (which == CORRELATION && !state->squares[Y]);
    return flat || state->count <= (which == SAMPLE_COVARIANCE) ? give_null(call, row)
                                                                : give_real(call, row, pairs_statistic(state, which));
}

static const struct aggregate_kernels pairs = {.state_size = sizeof(struct pairs),
                                               .is_bounded = true,
                                               .update = pairs_update,
                                               .merge = pairs_merge,
                                               .finish = pairs_finish};

#define SPREAD(all_names, about, call, result, how)                                                                    \
    {                                                                                                                  \
        .names = (all_names), .usage = "(DOUBLE x)", .help = (about), .example = call OF_X, .yields = (result),        \
        .returns = TYPE_DOUBLE, .variant = (how), .aggregate = &spread                                                 \
    }
#define OF_PAIRS(name, about, result, which)                                                                           \
    {                                                                                                                  \
        .names = (name), .usage = "(DOUBLE y, DOUBLE x)", .help = (about),                                             \
        .example = "round(" name "(2 * x + 1, x), 3)" OF_X, .yields = (result),                                        \
        .returns = (which) == PAIRS ? TYPE_BIGINT : TYPE_DOUBLE, .variant = (which), .aggregate = &pairs               \
    }

static const struct function functions[] = {
    SPREAD("variance var_pop", "The variance of a population.", "variance(x)", "5.5", 0),
    SPREAD("var_samp", "The variance of a sample; NULL for one value.", "round(var_samp(x), 3)", "7.333", SAMPLE),
    SPREAD("stddev std stddev_pop", "The standard deviation of a population.", "round(stddev(x), 3)", "2.345", ROOT),
    SPREAD("stddev_samp", "The standard deviation of a sample.", "round(stddev_samp(x), 3)", "2.708", SAMPLE | ROOT),
    OF_PAIRS("covar_pop", "The covariance of a population. Like those below, it skips rows in which either is NULL.",
             "11.0", COVARIANCE),
    OF_PAIRS("covar_samp", "The covariance of a sample.", "14.667", SAMPLE_COVARIANCE),
    OF_PAIRS("corr", "Pearson's correlation.", "1.0", CORRELATION),
    OF_PAIRS("regr_slope", "The slope of the least-squares line.", "2.0", SLOPE),
    OF_PAIRS("regr_intercept", "Where the least-squares line meets x = 0.", "1.0", INTERCEPT),
    OF_PAIRS("regr_r2", "The share of y's variance that the line explains.", "1.0", R_SQUARED),
    OF_PAIRS("regr_avgx", "The mean of x.", "3.0", MEAN_X),
    OF_PAIRS("regr_avgy", "The mean of y.", "7.0", MEAN_Y),
    OF_PAIRS("regr_sxx", "The sum of x's squared distances from its mean.", "22.0", SXX),
    OF_PAIRS("regr_syy", "The sum of y's squared distances from its mean.", "88.0", SYY),
    OF_PAIRS("regr_sxy", "The sum of the products of both distances.", "44.0", SXY),
    OF_PAIRS("regr_count", "The number of pairs.", "4", PAIRS),
};

FAMILY(statistics, "Aggregate functions", FUNCTION_AGGREGATE, functions);
