/* Numbers a column's texts or dates, and keeps the expression's result under each number. NULL has the number 0. */
#include "query/expr/memo.h"

#include "codec/base/threads.h"
#include "codec/format/encoding/dictionary_builder.h"
#include "codec/format/encoding/gather.h"

#include <stdatomic.h>

enum { LEAST_ROWS = 4 * BATCH_ROWS, MOST_TEXTS = 32 * KIB, MOST_BYTES = 2 * MIB, MOST_MEMOS_PER_CORE = 8 };
enum { FIRST_DAY = -10 * 365, DAYS = 32 * KIB }; /* from 1960 to 2049 */
enum result_state { RESULT_UNKNOWN, RESULT_AWAITED, RESULT_PRESENT, RESULT_NULL };

struct memo {
    struct arena *arena;
    const struct type *type;
    const struct expr *input; /* a variable, or a TIMESTAMP variable cast to DATE */
    size_t column, rows_met;
    bool has_given_up, has_nulls;
    struct arena *copies;             /* NULL until enough rows have been met */
    struct dictionary_builder *texts; /* for an input of text */
    struct evaluator *dates;          /* for any other */
    struct buffer *results, *states;  /* by number; the results are in the type's layout */
    struct vector selected, out;
};

/* A query may have hundreds of expressions, and memos are not counted in its budget. */
static atomic_size_t memos_in_use;

static bool is_input(const struct expr *expr) {
    if (expr->kind == EXPR_CAST)
        return expr->type->kind == TYPE_DATE && expr->args.items[0]->kind == EXPR_VARIABLE &&
               expr->args.items[0]->type->kind == TYPE_TIMESTAMP;
    return expr->kind == EXPR_VARIABLE && (expr->type->layout == LAYOUT_TEXT || expr->type->kind == TYPE_DATE);
}

static bool is_widened_date(const struct expr *cast) {
    return cast->type->kind == TYPE_TIMESTAMP && cast->args.items[0]->type->kind == TYPE_DATE;
}

/* False unless it reads one input at most. Sets *works if it does more than a look-up would. */
static bool find_input(const struct expr *expr, const struct expr **input, bool *works) {
    if (is_input(expr)) {
        *input = *input ?: expr;
        return expr_equal(*input, expr);
    }
    if (expr->kind == EXPR_VARIABLE || (expr->kind == EXPR_CALL && expr->function->is_volatile))
        return false;
    *works |= (expr->kind == EXPR_CALL && !expr->function->is_trivial) ||
              (expr->kind == EXPR_CAST && !is_widened_date(expr)) || expr->kind == EXPR_CASE;
    LIST_EACH (arg, &expr->args)
        if (!find_input(*arg, input, works))
            return false;
    return true;
}

struct memo *memo_new(struct arena *arena, struct arena *scratch, const struct expr *expr,
                      const struct variable_list *inputs) {
    const struct expr *input = NULL;
    bool works = false;
    if (expr->type->layout == LAYOUT_NESTED || !find_input(expr, &input, &works) || !input || !works)
        return NULL;
    const struct expr *column = input->kind == EXPR_CAST ? input->args.items[0] : input;
    struct memo memo = {
        .arena = arena, .type = expr->type, .input = input, .column = variable_list_find(inputs, column->variable)};
    if (input->type->kind == TYPE_DATE)
        memo.dates = evaluator_new(arena, scratch, input, inputs);
    return arena_copy(arena, &memo, sizeof memo);
}

static void release_memo(void *unused) {
    (void)unused;
    memos_in_use--;
}

static void allow_numbers(struct memo *memo, size_t greatest) {
    size_t added = greatest + 1 - memo->states->size, width = layout_width(memo->type->layout);
    memset(buffer_reserve(memo->states, added), RESULT_UNKNOWN, added);
    buffer_reserve(memo->results, added * width);
    memo->states->size += added;
    memo->results->size += added * width;
}

static bool start(struct memo *memo) {
    arena_defer(memo->arena, release_memo, NULL);
    if (++memos_in_use > MOST_MEMOS_PER_CORE * threads_available())
        return false;
    memo->copies = arena_child(memo->arena);
    memo->results = buffer_in(memo->arena);
    memo->states = buffer_in(memo->arena);
    memo->out = vector_new(memo->arena, memo->type);
    memo->out.dictionary = memo->type->layout == LAYOUT_TEXT ? vector_new_dictionary() : 0;
    if (memo->dates) {
        allow_numbers(memo, DAYS);
        return true;
    }
    memo->texts = dictionary_builder_new(memo->arena);
    memo->texts->copies = memo->copies;
    dictionary_builder_start(memo->texts, LAYOUT_TEXT);
    memo->selected = vector_new(memo->arena, memo->input->type);
    return true;
}

static bool is_full(const struct memo *memo) {
    return (memo->texts && memo->texts->count > MOST_TEXTS) || memo->copies->reserved > MOST_BYTES;
}

static bool can_help(struct memo *memo, const struct vector *column, size_t count) {
    if (memo->has_given_up || !(column->dictionary || memo->dates) || column->constant ||
        (memo->rows_met += count) < (memo->dates ? DAYS : LEAST_ROWS))
        return false;
    memo->has_given_up = memo->copies ? is_full(memo) : !start(memo);
    return !memo->has_given_up;
}

static void number_texts(struct memo *memo, const struct vector *column, const row_index *rows, size_t count,
                         uint32_t *restrict numbers) {
    if (rows) {
        vector_gather(&memo->selected, column, rows, count);
        memo->selected.dictionary = column->dictionary;
        column = &memo->selected;
    }
    dictionary_builder_add_texts(memo->texts, column, count, numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = vector_is_null(column, i) ? 0 : numbers[i] + 1;
    allow_numbers(memo, memo->texts->count);
}

/* False if one of them lies outside the memo's years. */
static bool number_dates(const struct vector *dates, size_t count, uint32_t *restrict numbers) {
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t day = (uint64_t)(dates->integers[i] - FIRST_DAY);
        all |= day;
        numbers[i] = (uint32_t)day + 1;
    }
    for (size_t i = 0, checked = dates->has_nulls ? count : 0; i < checked; i++)
        numbers[i] = dates->nulls[i] ? 0 : numbers[i];
    return all < DAYS;
}

/* Lists one row for each number that has no result yet. */
static size_t find_new_rows(struct memo *memo, const uint32_t *numbers, size_t count, row_index *found) {
    char *states = memo->states->data;
    size_t new_rows = 0;
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(states[numbers[i]] == RESULT_UNKNOWN)) {
            states[numbers[i]] = RESULT_AWAITED;
            found[new_rows++] = (row_index)i;
        }
    }
    return new_rows;
}

static void keep_result(struct memo *memo, size_t number, struct value result) {
    size_t width = layout_width(memo->type->layout);
    result = value_copy(memo->copies, memo->type, &result);
    memcpy(memo->results->data + number * width, &result, width);
    memo->states->data[number] = result.null ? RESULT_NULL : RESULT_PRESENT;
    memo->has_nulls |= result.null;
}

static void look_up_results(struct memo *memo, const uint32_t *numbers, size_t count) {
    struct vector *out = &memo->out;
    gather_entries(out->data, memo->results->data, layout_width(memo->type->layout), numbers, NULL, 0, count);
    out->has_nulls = memo->has_nulls;
    for (size_t i = 0; memo->has_nulls && i < count; i++)
        out->nulls[i] = memo->states->data[numbers[i]] == RESULT_NULL;
}

int memo_evaluate(struct memo *memo, evaluate_function *compute, struct evaluator *evaluator,
                  const struct vector *columns, const row_index *rows, size_t count, const struct vector **out,
                  struct error *err) {
    if (!can_help(memo, &columns[memo->column], count))
        return compute(evaluator, columns, rows, count, out, err);
    uint32_t numbers[BATCH_ROWS];
    row_index found[BATCH_ROWS], new_rows[BATCH_ROWS];
    if (memo->dates) {
        TRY(evaluate(memo->dates, columns, rows, count, out, err));
        if (!number_dates(*out, count, numbers))
            return compute(evaluator, columns, rows, count, out, err);
    } else {
        number_texts(memo, &columns[memo->column], rows, count, numbers);
    }
    size_t new_count = find_new_rows(memo, numbers, count, found);
    for (size_t i = 0; i < new_count; i++)
        new_rows[i] = rows ? rows[found[i]] : found[i];
    int code = new_count ? compute(evaluator, columns, new_rows, new_count, out, err) : 0;
    memo->has_given_up = code != 0; /* the batch may come again, in parts, while results are still awaited */
    TRY(code);
    for (size_t i = 0; i < new_count; i++)
        keep_result(memo, numbers[found[i]], vector_get(*out, i));
    look_up_results(memo, numbers, count);
    *out = &memo->out;
    return 0;
}
