/* Percentiles, which keep values and select among them at the end, and histograms, which keep only their bins. */
#include "codec/value/cast.h"
#include "query/func/aggregate/aggregate.h"
#include "query/func/aggregate/rank_tree.h"
#include "query/func/number/java_random.h"

#include <math.h>

enum method { CONTINUOUS, DISCRETE, BY_HISTOGRAM };

struct percentiles {
    struct items fractions;
    bool descending;
};

struct sample {
    LIST_OF(double);
    uint64_t halvings; /* each value had one chance in 2^halvings of being kept */
    uint64_t random;
};

/* An estimate keeps no more. Its rank is then typically within 0.03% of the true one. */
enum { MOST_SAMPLED = 1 << 23 };

static void halve(struct sample *sample) {
    size_t kept = 0;
    LIST_EACH (value, sample) {
        sample->items[kept] = *value;
        kept += java_random_bits(&sample->random, 1);
    }
    sample->count = kept;
    sample->halvings++;
}

/* Offers a value that has come through so many halvings already. */
static ALWAYS_INLINE void offer(const struct call *call, struct sample *sample, double value, uint64_t halvings) {
    if (UNLIKELY(sample->count == MOST_SAMPLED && call->function->variant == BY_HISTOGRAM))
        halve(sample);
    if (sample->halvings == halvings || !java_random_bits(&sample->random, sample->halvings - halvings))
        LIST_PUSH(call->arena, sample, value);
}

STATE_KERNEL(sample_update, struct sample) {
    if (!null_at(call, 0, row))
        offer(call, state, real_at(call, 0, row), 0);
    return 0;
}

MERGE_KERNEL(sample_merge, struct sample) {
    while (state->halvings < from->halvings)
        halve(state);
    LIST_EACH (value, from)
        offer(call, state, *value, from->halvings);
}

/* Moves those values to the front that are below the pivot, or else that are not above it, and counts them. */
static ALWAYS_INLINE size_t partition(double *values, size_t count, double pivot, bool with_equals) {
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[front];
        values[front] = value;
        front += with_equals ? !real_is_below(pivot, value) : real_is_below(value, pivot);
    }
    return front;
}

/* Quickselect. Random pivots make it linear on any input. Equals are set apart only when the pivot is the least. */
static struct ranked select_rank(struct sample *sample, size_t rank) {
    uint64_t random = java_random_start((int64_t)sample->count);
    for (size_t low = 0, high = sample->count;;) {
        double pivot = sample->items[low + (size_t)(java_random_real(&random) * (double)(high - low))];
        size_t below = low + partition(sample->items + low, high - low, pivot, false);
        if (below > low) {
            *(rank < below ? &high : &low) = below;
            continue;
        }
        low = below + partition(sample->items + below, high - below, pivot, true);
        if (rank < low)
            return (struct ranked){.value = pivot, .below = below, .equal = low - below};
    }
}

/* The values of a group, or of a window's frame. */
struct population {
    struct sample *sample;
    const struct rank_tree *tree; /* if there is no sample */
    size_t count;
};

static struct ranked value_of_rank(struct population values, size_t rank) {
    return values.sample ? select_rank(values.sample, rank) : rank_tree_select(values.tree, rank);
}

/* Of the value that was just selected, which left the smaller ones at the front of a sample. There is one. */
static double largest_below(struct population values, struct ranked ranked) {
    if (!values.sample)
        return rank_tree_select(values.tree, ranked.below - 1).value;
    double largest = values.sample->items[0];
    for (size_t i = 1; i < ranked.below; i++)
        largest = real_is_below(largest, values.sample->items[i]) ? values.sample->items[i] : largest;
    return largest;
}

/* What Hive's histogram gives when it has a bin for every distinct value. */
static double histogram_percentile(struct population values, double fraction) {
    double count = (double)values.count;
    size_t rank = (size_t)MAX(fraction * count - 2, 0);
    while ((double)(rank + 1) / count < fraction)
        rank++;
    struct ranked bin = value_of_rank(values, rank);
    if (!bin.below)
        return bin.value;
    double previous = largest_below(values, bin);
    return previous + (fraction * count - (double)bin.below) * (bin.value - previous) / (double)bin.equal;
}

static double percentile(struct population values, double fraction, enum method method, bool descending) {
    if (method == BY_HISTOGRAM)
        return histogram_percentile(values, fraction);
    double last = (double)values.count - 1, position = descending ? last - last * fraction : last * fraction;
    double lower = floor(position), higher = ceil(position);
    struct ranked upper = value_of_rank(values, (size_t)(method == DISCRETE && descending ? lower : higher));
    if (method == DISCRETE || (double)upper.below <= lower)
        return upper.value;
    return (higher - position) * largest_below(values, upper) + (position - lower) * upper.value;
}

static int give_percentiles(const struct call *call, size_t row, struct population values) {
    const struct percentiles *wanted = call->function->prepared;
    if (!values.count || !wanted->fractions.count)
        return give_null(call, row);
    if (call->result->type->kind == TYPE_DOUBLE)
        return give_real(
            call, row,
            percentile(values, wanted->fractions.values[0].real, call->function->variant, wanted->descending));
    struct value *answers = ARENA_ARRAY(call->arena, struct value, wanted->fractions.count);
    for (size_t i = 0; i < wanted->fractions.count; i++)
        answers[i].real =
            percentile(values, wanted->fractions.values[i].real, call->function->variant, wanted->descending);
    return give_items(call, row, answers, wanted->fractions.count);
}

STATE_KERNEL(sample_finish, struct sample) {
    return give_percentiles(call, row, (struct population){.sample = state, .count = state->count});
}

STATE_KERNEL(tree_update, struct rank_tree) {
    if (!null_at(call, 0, row))
        rank_tree_change(call->arena, state, real_at(call, 0, row), 1);
    return 0;
}

STATE_KERNEL(tree_remove, struct rank_tree) {
    if (!null_at(call, 0, row))
        rank_tree_change(call->arena, state, real_at(call, 0, row), -1);
    return 0;
}

STATE_KERNEL(tree_finish, struct rank_tree) {
    return give_percentiles(call, row, (struct population){.tree = state, .count = rank_tree_size(state)});
}

static const struct aggregate_kernels tree = {
    .state_size = sizeof(struct rank_tree), .update = tree_update, .remove = tree_remove, .finish = tree_finish};
static const struct aggregate_kernels sample = {.state_size = sizeof(struct sample),
                                                .update = sample_update,
                                                .merge = sample_merge,
                                                .finish = sample_finish,
                                                .in_windows = &tree};

static int bind_percentile(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    struct percentiles *wanted = ARENA_NEW(binding->arena, struct percentiles);
    bool several = binding->args[1].type->kind == TYPE_ARRAY;
    bound->type = bound->arg_types[1] =
        several ? type_array(binding->arena, type_of(TYPE_DOUBLE)) : type_of(TYPE_DOUBLE);
    if (!cast_is_possible(binding->args[1].type, bound->type))
        return bind_fail_argument(binding, 1, "a fraction or an array of them");
    struct value given = bind_constant(binding, 1);
    wanted->fractions =
        several || given.null ? given.items : (struct items){arena_copy(binding->arena, &given, sizeof given), 1};
    wanted->descending = binding->count > 2 && bound->variant != BY_HISTOGRAM && bind_constant(binding, 2).boolean;
    bound->prepared = wanted;
    for (const struct value *at = wanted->fractions.values;
         at && at < wanted->fractions.values + wanted->fractions.count; at++)
        if (at->null || !(at->real >= 0 && at->real <= 1))
            return fail(binding->err, EINVAL, "a fraction given to %s must be from 0 to 1", bound->name);
    return 0;
}

struct bin {
    double centre, height;
};

/* Ben-Haim and Tom-Tov's: whenever there is a bin too many, the two closest become one. */
struct histogram {
    LIST_OF(struct bin);
    uint64_t random; /* settles ties */
};

enum { HIVE_HISTOGRAM_SEED = 31183 };

static void join_closest_bins(struct histogram *histogram) {
    struct bin *bins = histogram->items, *closest = bins;
    for (size_t i = 1, ties = 1; i + 1 < histogram->count; i++) {
        double gap = bins[i + 1].centre - bins[i].centre, least = closest[1].centre - closest->centre;
        ties = gap < least ? 1 : ties + (gap == least);
        if (gap < least || (gap == least && java_random_real(&histogram->random) <= 1.0 / (double)ties))
            closest = &bins[i];
    }
    double height = closest->height + closest[1].height;
    *closest = (struct bin){.centre = closest->centre * (closest->height / height) +
                                      closest[1].centre / height * closest[1].height,
                            .height = height};
    memmove(closest + 1, closest + 2, (bins + --histogram->count - closest - 1) * sizeof *bins);
}

static void add_bin(const struct call *call, struct histogram *histogram, struct bin bin) {
    if (!histogram->count)
        histogram->random = java_random_start(HIVE_HISTOGRAM_SEED);
    size_t at = 0;
    while (at < histogram->count && histogram->items[at].centre < bin.centre)
        at++;
    if (at < histogram->count && histogram->items[at].centre == bin.centre) {
        histogram->items[at].height += bin.height;
        return;
    }
    LIST_PUSH(call->arena, histogram, bin);
    memmove(histogram->items + at + 1, histogram->items + at, (histogram->count - 1 - at) * sizeof bin);
    histogram->items[at] = bin;
    if (histogram->count > (size_t)call->function->variant)
        join_closest_bins(histogram);
}

STATE_KERNEL(histogram_update, struct histogram) {
    if (!null_at(call, 0, row))
        add_bin(call, state, (struct bin){.centre = real_at(call, 0, row), .height = 1});
    return 0;
}

MERGE_KERNEL(histogram_merge, struct histogram) {
    LIST_EACH (bin, from)
        add_bin(call, state, *bin);
}

STATE_KERNEL(histogram_finish, struct histogram) {
    struct value_list bins = {0};
    LIST_EACH (bin, state) {
        struct value fields[] = {{.real = bin->centre}, {.real = bin->height}};
        LIST_PUSH(call->arena, &bins,
                  (struct value){.items = {arena_copy(call->arena, fields, sizeof fields), COUNT_OF(fields)}});
    }
    return bins.count ? give_items(call, row, bins.items, bins.count) : give_null(call, row);
}

static const struct aggregate_kernels histogram = {.state_size = sizeof(struct histogram),
                                                   .order_matters = true,
                                                   .update = histogram_update,
                                                   .merge = histogram_merge,
                                                   .finish = histogram_finish};

/* The variant becomes the number of bins. */
static int bind_histogram(struct binding *binding) {
    int64_t bins = bind_constant(binding, 1).integer;
    if (bins < 2)
        return fail(binding->err, EINVAL, "histogram_numeric needs at least 2 bins");
    binding->bound->variant = (int)MIN(bins, INT32_MAX);
    struct column_list fields = {0};
    LIST_PUSH(binding->arena, &fields, (struct column){.name = "x", .type = type_of(TYPE_DOUBLE)});
    LIST_PUSH(binding->arena, &fields, (struct column){.name = "y", .type = type_of(TYPE_DOUBLE)});
    binding->bound->type = type_array(binding->arena, type_struct(binding->arena, fields));
    return 0;
}

#define PERCENTILE(method) .variant = (method), .bind = bind_percentile, .aggregate = &sample

static const struct function functions[] = {
    {.names = "percentile",
     .usage = "(DOUBLE x, constant ANY fraction)",
     .help = "The value so far through the sorted values, interpolated. An array of fractions gives an array.",
     .example = "percentile(x, array(0.5, 0.75))" OF_X,
     .yields = "[2.0,3.25]",
     PERCENTILE(CONTINUOUS)},
    {.names = "percentile_cont",
     .usage = "(DOUBLE x, constant ANY fraction [, constant BOOLEAN descending])",
     .help = "As percentile. It is also written percentile_cont(fraction) WITHIN GROUP (ORDER BY x).",
     .example = "percentile_cont(x, 0.75)" OF_X,
     .yields = "3.25",
     PERCENTILE(CONTINUOUS)},
    {.names = "percentile_disc",
     .usage = "(DOUBLE x, constant ANY fraction [, constant BOOLEAN descending])",
     .help = "As percentile_cont, taking the later value where that one interpolates.",
     .example = "percentile_disc(x, 0.75)" OF_X,
     .yields = "7.0",
     PERCENTILE(DISCRETE)},
    {.names = "percentile_approx",
     .usage = "(DOUBLE x, constant ANY fraction [, constant INT bins])",
     .help = "Hive's estimate of a percentile, as it is with a bin for every value, whatever bins says. Past 8 million "
             "values "
             "it works from a random sample.",
     .example = "percentile_approx(x, 0.5)" OF_X,
     .yields = "1.5",
     PERCENTILE(BY_HISTOGRAM)},
    {.names = "histogram_numeric",
     .usage = "(DOUBLE x, constant INT bins)",
     .help = "The centres (x) and heights (y) of so many uneven bins.",
     .example = "histogram_numeric(x, 2).y" OF_X,
     .yields = "[3.0,1.0]",
     .bind = bind_histogram,
     .aggregate = &histogram},
};

FAMILY(distribution, "Aggregate functions", FUNCTION_AGGREGATE, functions);
