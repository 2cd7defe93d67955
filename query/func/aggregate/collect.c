/* Aggregates that keep values: lists, sets, and counts of word sequences. What a finished result points to stays as
 * it is. */
#include "query/func/aggregate/aggregate.h"
#include "query/func/nested/value_set.h"

#include <stdlib.h>

#define LIST_DROP_FIRST(list) ((list)->items++, (list)->count--, (list)->capacity--)

static struct value keep(const struct call *call, const struct type *type, struct value value) {
    return type->layout >= LAYOUT_TEXT ? value_copy(call->arena, type, &value) : value;
}

STATE_KERNEL(list_add, struct value_list) {
    if (!null_at(call, 0, row))
        LIST_PUSH(call->arena, state, keep(call, call->args[0].type, value_at(call, 0, row)));
    return 0;
}

/* With many groups, the end of each one's values is seldom in the cache. */
static int list_update(const struct call *call, char *const *groups, size_t offset) {
    for (size_t row = 0; row < call->rows; row++) {
        const struct value_list *list = (struct value_list *)(groups[row] + offset);
        if (list->items)
            __builtin_prefetch(&list->items[list->count], true);
    }
    return list_add(call, groups, offset);
}

/* An empty list takes over the other's values, with no room to spare, so that it moves them before it adds any. */
MERGE_KERNEL(list_merge, struct value_list) {
    if (!state->count)
        *state = (struct value_list){.items = from->items, .count = from->count, .capacity = from->count};
    else
        LIST_EACH (value, from)
            LIST_PUSH(call->arena, state, *value);
}

STATE_KERNEL(list_remove, struct value_list) {
    if (!null_at(call, 0, row))
        LIST_DROP_FIRST(state);
    return 0;
}

STATE_KERNEL(list_finish, struct value_list) {
    return give_items(call, row, state->items, state->count);
}

static size_t add_hashed_copy(const struct call *call, struct value_set *set, const struct type *type,
                              const struct value *value, uint32_t hash) {
    size_t count = set->count, position = value_set_add_hashed(call->arena, set, type, value, hash);
    if (position == count)
        set->values[position] = keep(call, type, *value);
    return position;
}

static size_t add_copy(const struct call *call, struct value_set *set, const struct type *type, struct value value) {
    return add_hashed_copy(call, set, type, &value, (uint32_t)value_hash(type, &value));
}

/* Each loop follows one more pointer for all the rows, so that their cache misses overlap. */
static int set_update(const struct call *call, char *const *groups, size_t offset) {
    const struct vector *arg = &call->args[0];
    uint32_t hashes[BATCH_ROWS];
    const struct value *likely[BATCH_ROWS];
    struct value value = {0};
    for (size_t row = 0; row < call->rows; row++) {
        vector_read(arg, row, &value);
        hashes[row] = (uint32_t)value_hash(arg->type, &value);
        __builtin_prefetch(groups[row] + offset);
    }
    for (size_t row = 0; row < call->rows; row++)
        value_set_prefetch_hash((struct value_set *)(groups[row] + offset), hashes[row]);
    for (size_t row = 0; row < call->rows; row++)
        likely[row] = value_set_prefetch_value((struct value_set *)(groups[row] + offset), hashes[row]);
    for (size_t row = 0; arg->type->layout >= LAYOUT_TEXT && row < call->rows; row++)
        if (likely[row])
            __builtin_prefetch(likely[row]->text.data);
    for (size_t row = 0; row < call->rows; row++) {
        vector_read(arg, row, &value);
        if (!vector_is_null(arg, row))
            add_hashed_copy(call, (struct value_set *)(groups[row] + offset), arg->type, &value, hashes[row]);
    }
    return 0;
}

MERGE_KERNEL(set_merge, struct value_set) {
    value_set_add_all(call->arena, state, call->function->arg_types[0], from);
}

STATE_KERNEL(set_finish, struct value_set) {
    return give_items(call, row, state->values, state->count);
}

/* A set from which the oldest rows leave. The rows that are not NULL are numbered as they come. */
struct moving_set {
    struct value_set seen;
    struct {
        LIST_OF(size_t);
    } last_rows, next_rows; /* the last with each seen value, plus one; and the next with each row's value, or 0 */
    size_t first_row;       /* that has not left */
    /* The values in the frame, in order, with the first row of each. */
    struct value_list values;
    struct {
        LIST_OF(size_t);
    } value_rows;
};

STATE_KERNEL(moving_set_add, struct moving_set) {
    if (null_at(call, 0, row))
        return 0;
    size_t position = add_copy(call, &state->seen, call->args[0].type, value_at(call, 0, row));
    if (position == state->last_rows.count)
        LIST_PUSH(call->arena, &state->last_rows, 0);
    size_t *last = &state->last_rows.items[position], number = state->next_rows.count;
    if (*last > state->first_row) {
        state->next_rows.items[*last - 1] = number;
    } else {
        LIST_PUSH(call->arena, &state->values, state->seen.values[position]);
        LIST_PUSH(call->arena, &state->value_rows, number);
    }
    LIST_PUSH(call->arena, &state->next_rows, 0);
    *last = number + 1;
    return 0;
}

/* The oldest row has the first value, which moves back to where its next row is. */
STATE_KERNEL(moving_set_remove, struct moving_set) {
    if (null_at(call, 0, row))
        return 0;
    size_t next = state->next_rows.items[state->first_row++], *rows = state->value_rows.items, at = 0;
    struct value *values = state->values.items, value = values[0];
    if (!next) {
        LIST_DROP_FIRST(&state->values);
        LIST_DROP_FIRST(&state->value_rows);
        return 0;
    }
    while (at + 1 < state->values.count && rows[at + 1] < next)
        at++;
    memmove(values, values + 1, at * sizeof *values);
    memmove(rows, rows + 1, at * sizeof *rows);
    values[at] = value;
    rows[at] = next;
    return 0;
}

STATE_KERNEL(moving_set_finish, struct moving_set) {
    size_t count = state->values.count;
    return give_items(call, row,
                      count ? arena_copy(call->arena, state->values.items, count * sizeof(struct value)) : NULL, count);
}

static const struct aggregate_kernels moving_set = {.state_size = sizeof(struct moving_set),
                                                    .order_matters = true,
                                                    .update = moving_set_add,
                                                    .finish = moving_set_finish,
                                                    .remove = moving_set_remove};
static const struct aggregate_kernels list = {.state_size = sizeof(struct value_list),
                                              .order_matters = true,
                                              .update = list_update,
                                              .merge = list_merge,
                                              .finish = list_finish,
                                              .remove = list_remove};
static const struct aggregate_kernels set = {.state_size = sizeof(struct value_set),
                                             .order_matters = true,
                                             .update = set_update,
                                             .merge = set_merge,
                                             .finish = set_finish,
                                             .in_moving_frames = &moving_set};

static int bind_collect(struct binding *binding) {
    binding->bound->type = type_array(binding->arena, binding->args[0].type);
    return 0;
}

/* ngrams(n) is context_ngrams with a context of n blanks. */
struct ngram_query {
    const struct type *words;
    struct items context;
    size_t wanted;
};

struct ngram_counts {
    struct value_set ngrams;
    LIST_OF(double);
};

static void count_ngram(const struct call *call, struct ngram_counts *counts, struct value ngram, double times) {
    const struct ngram_query *query = call->function->prepared;
    size_t position = add_copy(call, &counts->ngrams, query->words, ngram);
    if (position == counts->count)
        LIST_PUSH(call->arena, counts, 0);
    counts->items[position] += times;
}

static void count_sentence(const struct call *call, struct ngram_counts *counts, struct items words) {
    const struct ngram_query *query = call->function->prepared;
    struct items context = query->context;
    struct value *blanks = (struct value *)buffer_reserve(thread_buffer(call), context.count * sizeof *blanks);
    for (size_t start = 0; start + context.count <= words.count; start++) {
        size_t count = 0, i = 0;
        for (; i < context.count && (context.values[i].null ||
                                     values_equal(query->words->element, &context.values[i], &words.values[start + i]));
             i++)
            if (context.values[i].null)
                blanks[count++] = words.values[start + i];
        if (i == context.count)
            count_ngram(call, counts, (struct value){.items = {blanks, count}}, 1);
    }
}

STATE_KERNEL(ngram_update, struct ngram_counts) {
    struct items items = items_at(call, 0, row);
    if (call->args[0].type->element->kind != TYPE_ARRAY)
        count_sentence(call, state, items);
    else
        for (size_t i = 0; i < items.count; i++)
            count_sentence(call, state, items.values[i].items);
    return 0;
}

MERGE_KERNEL(ngram_merge, struct ngram_counts) {
    for (size_t i = 0; i < from->count; i++)
        count_ngram(call, state, from->ngrams.values[i], from->items[i]);
}

static int compare_ranked(const void *left, const void *right, void *words) {
    const struct value *a = ((const struct value *)left)->items.values,
                       *b = ((const struct value *)right)->items.values;
    return a[1].real != b[1].real ? (a[1].real < b[1].real ? 1 : -1) : value_compare(words, a, b);
}

STATE_KERNEL(ngram_finish, struct ngram_counts) {
    const struct ngram_query *query = call->function->prepared;
    if (!state->count)
        return give_null(call, row);
    struct value *ranked = ARENA_ARRAY(call->arena, struct value, state->count);
    for (size_t i = 0; i < state->count; i++) {
        struct value fields[] = {state->ngrams.values[i], {.real = state->items[i]}};
        ranked[i].items = (struct items){arena_copy(call->arena, fields, sizeof fields), COUNT_OF(fields)};
    }
    qsort_r(ranked, state->count, sizeof *ranked, compare_ranked, (void *)query->words);
    return give_items(call, row, ranked, MIN(state->count, query->wanted));
}

static const struct aggregate_kernels ngrams = {
    .state_size = sizeof(struct ngram_counts), .update = ngram_update, .merge = ngram_merge, .finish = ngram_finish};

enum { LONGEST_NGRAM = 1000 };

static int bind_ngram_context(struct binding *binding, struct ngram_query *query) {
    if (binding->bound->arg_types[1]->kind != TYPE_ARRAY) {
        int64_t n = bind_constant(binding, 1).integer;
        if (n < 1 || n > LONGEST_NGRAM)
            return fail(binding->err, EINVAL, "the n of ngrams must be from 1 to %d", LONGEST_NGRAM);
        struct value_list blanks = {0};
        while (blanks.count < (size_t)n)
            LIST_PUSH(binding->arena, &blanks, NULL_VALUE);
        query->context = (struct items){blanks.items, blanks.count};
        return 0;
    }
    binding->bound->arg_types[1] = query->words;
    query->context = bind_constant(binding, 1).items;
    for (size_t i = 0; i < query->context.count; i++)
        if (query->context.values[i].null)
            return 0;
    return bind_fail_argument(binding, 1, "an array of words with a NULL for each blank");
}

static int bind_ngrams(struct binding *binding) {
    struct bound_function *bound = binding->bound;
    struct ngram_query *query = ARENA_NEW(binding->arena, struct ngram_query);
    const struct type *element = bound->arg_types[0]->element;
    if (!type_is_string(element->kind == TYPE_ARRAY ? element->element : element))
        return bind_fail_argument(binding, 0, "an array of strings, or an array of those");
    if (bind_constant(binding, 2).integer < 1)
        return fail(binding->err, EINVAL, "the k of %s must be 1 or more", bound->name);
    *query = (struct ngram_query){.words = type_array(binding->arena, type_of(TYPE_STRING)),
                                  .wanted = bind_constant(binding, 2).integer};
    struct column_list fields = {0};
    LIST_PUSH(binding->arena, &fields, (struct column){.name = "ngram", .type = query->words});
    LIST_PUSH(binding->arena, &fields, (struct column){.name = "estfrequency", .type = type_of(TYPE_DOUBLE)});
    bound->type = type_array(binding->arena, type_struct(binding->arena, fields));
    bound->prepared = query;
    return bind_ngram_context(binding, query);
}

static const struct function functions[] = {
    {.names = "collect_list",
     .usage = "(ANY x)",
     .help = "The values that are not NULL, in the order of the rows.",
     .example = "collect_list(x)" OF_X,
     .yields = "[1,2,2,7]",
     .bind = bind_collect,
     .aggregate = &list},
    {.names = "collect_set",
     .usage = "(ANY x)",
     .help = "As collect_list, with each value once.",
     .example = "collect_set(x)" OF_X,
     .yields = "[1,2,7]",
     .bind = bind_collect,
     .aggregate = &set},
    {.names = "ngrams",
     .usage = "(ARRAY words, constant INT n, constant INT k [, constant INT precision])",
     .help = "The k commonest runs of n words. The counts are exact, whatever the precision.",
     .example = "ngrams(split('a b a b', ' '), 2, 1)",
     .yields = "[{\"ngram\":[\"a\",\"b\"],\"estfrequency\":2.0}]",
     .bind = bind_ngrams,
     .aggregate = &ngrams},
    {.names = "context_ngrams",
     .usage = "(ARRAY words, constant ARRAY context, constant INT k [, constant INT precision])",
     .help = "The k commonest ways in which the words fill the context's NULLs.",
     .example = "context_ngrams(split('a b a b', ' '), array('a', NULL), 1)",
     .yields = "[{\"ngram\":[\"b\"],\"estfrequency\":2.0}]",
     .bind = bind_ngrams,
     .aggregate = &ngrams},
};

FAMILY(collect, "Aggregate functions", FUNCTION_AGGREGATE, functions);
