/* Computes an expression for a batch of rows, node by node. */
#include "query/expr/evaluate.h"

#include "query/expr/evaluator_internal.h"
#include "query/expr/memo.h"

static size_t evaluated_args(const struct expr *expr) {
    return expr->kind == EXPR_IN ? 1 : expr->args.count;
}

static void prepare_in(struct evaluator *self) {
    const struct expr_list *args = &self->expr->args;
    self->in.table = constant_table_new(self->arena, &args->items[0]->type, 1, args->count);
    for (size_t i = 1; i < args->count; i++) {
        self->in.has_null |= args->items[i]->constant.null;
        if (!args->items[i]->constant.null)
            constant_table_add(self->in.table, &args->items[i]->constant, 0);
    }
}

static struct evaluator *make_evaluator(struct arena *arena, struct arena *scratch, const struct expr *expr,
                                        const struct variable_list *inputs, bool is_below_memo) {
    struct evaluator *self = ARENA_NEW(arena, struct evaluator);
    *self = (struct evaluator){.expr = expr, .arena = arena, .scratch = scratch};
    self->memo = is_below_memo ? NULL : memo_new(arena, scratch, expr, inputs);
    size_t arg_count = evaluated_args(expr);
    self->args = ARENA_ARRAY(arena, struct evaluator *, arg_count);
    for (size_t i = 0; i < arg_count; i++)
        self->args[i] = make_evaluator(arena, scratch, expr->args.items[i], inputs, is_below_memo || self->memo);
    if (expr->kind == EXPR_VARIABLE) {
        self->column = variable_list_find(inputs, expr->variable);
        assert(self->column != SIZE_MAX);
    } else if (expr->kind == EXPR_IN) {
        prepare_in(self);
    } else if (expr->kind == EXPR_CALL) {
        self->call.values = ARENA_ARRAY(arena, struct vector, arg_count);
    } else if (expr->kind != EXPR_CONSTANT && expr->kind != EXPR_CAST) {
        branches_prepare(self, inputs);
    }
    return self;
}

struct evaluator *evaluator_new(struct arena *arena, struct arena *scratch, const struct expr *expr,
                                const struct variable_list *inputs) {
    return make_evaluator(arena, scratch, expr, inputs, false);
}

void evaluator_limit_scratch(struct evaluator *self, const size_t *limit) {
    self->scratch_limit = limit;
    for (size_t i = 0; i < evaluated_args(self->expr); i++)
        evaluator_limit_scratch(self->args[i], limit);
}

static int run_kernel(struct evaluator *self, const struct vector *args, size_t rows, struct vector *result,
                      struct error *err) {
    result->has_nulls = result->constant = false;
    struct call call = {.function = self->expr->function,
                        .args = args,
                        .arg_count = self->expr->args.count,
                        .rows = rows,
                        .result = result,
                        .arena = self->scratch,
                        .thread_arena = self->arena,
                        .state = &self->call.state,
                        .arena_limit = self->scratch_limit ? *self->scratch_limit : 0,
                        .err = err};
    return rows ? call.function->kernel(&call) : 0;
}

static bool merge_nulls(const struct vector *args, size_t arg_count, size_t rows, uint8_t *restrict nulls) {
    bool any = false;
    for (const struct vector *arg = args; arg < args + arg_count; arg++) {
        if (!arg->has_nulls)
            continue;
        if (!any)
            memset(nulls, 0, rows);
        any = true;
        const uint8_t *arg_nulls = arg->nulls;
        for (size_t i = 0; i < rows; i++)
            nulls[i] |= arg_nulls[i];
    }
    return any;
}

static void mask_result(struct vector *result, const uint8_t *restrict nulls, size_t rows) {
    vector_allow_nulls(result);
    result->constant = false;
    uint8_t *restrict result_nulls = result->nulls;
    for (size_t i = 0; i < rows; i++)
        result_nulls[i] |= nulls[i];
    size_t width = layout_width(result->type->layout);
    uint8_t *restrict bytes = result->booleans;
    int64_t *restrict words = result->integers;
    if (width == 1)
        for (size_t i = 0; i < rows; i++)
            bytes[i] &= (uint8_t)(nulls[i] - 1);
    else if (width == 8)
        for (size_t i = 0; i < rows; i++)
            words[i] &= (int64_t)nulls[i] - 1;
    else
        for (size_t i = 0; i < 2 * rows; i++)
            words[i] &= (int64_t)nulls[i / 2] - 1;
}

static int run_kernel_without_nulls(struct evaluator *self, const uint8_t *nulls, size_t rows, struct error *err) {
    size_t arg_count = self->expr->args.count, count = 0;
    if (!self->call.compacted) {
        self->call.compacted = ARENA_ARRAY(self->arena, struct vector, arg_count + 1);
        for (size_t i = 0; i <= arg_count; i++)
            self->call.compacted[i] = vector_new(self->arena, (i < arg_count ? self->args[i] : self)->expr->type);
    }
    row_index present[BATCH_ROWS];
    for (size_t i = 0; i < rows; i++) {
        present[count] = (row_index)i;
        count += !nulls[i];
    }
    struct vector *compacted = self->call.compacted;
    for (size_t i = 0; i < arg_count; i++)
        vector_gather(&compacted[i], &self->call.values[i], present, count);
    TRY(run_kernel(self, compacted, count, &compacted[arg_count], err));
    vector_fill(&self->result, NULL_VALUE, rows);
    vector_scatter(&self->result, &compacted[arg_count], present, count);
    return 0;
}

static int apply_function(struct evaluator *self, size_t rows, struct error *err) {
    const struct bound_function *function = self->expr->function;
    const struct vector *values = self->call.values;
    uint8_t nulls[BATCH_ROWS];
    if (function->nulls == NULLS_PASSED || !merge_nulls(values, self->expr->args.count, rows, nulls))
        return run_kernel(self, values, rows, &self->result, err);
    /* A failure may have come from a NULL's zero, as in 0 - MIN, so it counts only if it recurs without them. */
    if (function->nulls == NULLS_HIDDEN || run_kernel(self, values, rows, &self->result, err))
        return run_kernel_without_nulls(self, nulls, rows, err);
    mask_result(&self->result, nulls, rows);
    return 0;
}

/* Where no argument varies in the batch, as a partition key does not, one row stands for all. */
static void repeat_first_row(struct vector *result, size_t rows) {
    vector_fill(result, vector_get(result, 0), rows);
}

static int evaluate_call(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                         struct error *err) {
    bool constant = count > 1 && !self->expr->function->is_volatile;
    for (size_t i = 0; i < self->expr->args.count; i++) {
        const struct vector *value;
        TRY(evaluate(self->args[i], columns, rows, count, &value, err));
        self->call.values[i] = *value;
        constant &= value->constant;
    }
    TRY(apply_function(self, constant ? 1 : count, err));
    if (constant)
        repeat_first_row(&self->result, count);
    return 0;
}

static int evaluate_cast(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                         struct error *err) {
    const struct vector *value;
    TRY(evaluate(self->args[0], columns, rows, count, &value, err));
    bool constant = value->constant && count > 1;
    if (cast_vector(self->scratch, value, &self->result, constant ? 1 : count, self->expr->cast.mode, err))
        return self->expr->cast.target ? fail_within(err, "column \"%s\"", self->expr->cast.target) : err->code;
    self->result.constant = false;
    if (constant)
        repeat_first_row(&self->result, count);
    return 0;
}

static void test_membership(struct evaluator *self, const struct vector *values, size_t rows) {
    struct vector *found = &self->result;
    int32_t numbers[BATCH_ROWS];
    constant_table_find(self->in.table, values, rows, numbers);
    for (size_t i = 0; i < rows; i++)
        found->booleans[i] = numbers[i] != NOT_LISTED;
    found->has_nulls = values->has_nulls || self->in.has_null;
    for (size_t i = 0; found->has_nulls && i < rows; i++)
        found->nulls[i] = vector_is_null(values, i) || (self->in.has_null && !found->booleans[i]);
}

static int compute(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                   const struct vector **out, struct error *err) {
    const struct expr *expr = self->expr;
    if (expr->kind == EXPR_VARIABLE && !rows) {
        *out = &columns[self->column];
        return 0;
    }
    if (!self->result.type)
        self->result = vector_new(self->arena, expr->type);
    *out = &self->result;
    const struct vector *value;
    switch (expr->kind) {
    case EXPR_CONSTANT:
        if (self->filled < count) {
            vector_fill(&self->result, expr->constant, count);
            self->filled = count;
        }
        return 0;
    case EXPR_VARIABLE:
        vector_gather(&self->result, &columns[self->column], rows, count);
        self->result.dictionary = columns[self->column].dictionary;
        return 0;
    case EXPR_CALL:
        return evaluate_call(self, columns, rows, count, err);
    case EXPR_CAST:
        return evaluate_cast(self, columns, rows, count, err);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_CASE:
    case EXPR_COALESCE:
        return branches_evaluate(self, columns, rows, count, err);
    case EXPR_IN:
        TRY(evaluate(self->args[0], columns, rows, count, &value, err));
        test_membership(self, value, count);
        return 0;
    }
    return 0;
}

int evaluate(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
             const struct vector **out, struct error *err) {
    return self->memo ? memo_evaluate(self->memo, compute, self, columns, rows, count, out, err)
                      : compute(self, columns, rows, count, out, err);
}

int evaluate_filter(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                    row_index *kept, size_t *kept_count, struct error *err) {
    *kept_count = count;
    if (self->expr->kind == EXPR_AND) {
        for (size_t arg = 0; arg < self->expr->args.count && *kept_count; arg++) {
            TRY(evaluate_filter(self->args[arg], columns, rows, *kept_count, kept, kept_count, err));
            rows = !rows && *kept_count == count ? NULL : kept;
        }
        return 0;
    }
    if (self->expr->kind == EXPR_OR)
        self->branches.null_is_false = true;
    const struct vector *condition;
    TRY(evaluate(self, columns, rows, count, &condition, err));
    const uint8_t *holds = condition->booleans; /* false where it is NULL */
    row_index holding[BATCH_ROWS];
    size_t found = *kept_count = select_flagged(holds, count, rows ? holding : kept);
    for (size_t i = 0; rows && i < found; i++)
        kept[i] = rows[holding[i]];
    return 0;
}

int evaluate_constant(struct arena *arena, const struct expr *expr, struct value *out, struct error *err) {
    if (expr->kind == EXPR_CONSTANT) {
        *out = expr->constant;
        return 0;
    }
    struct arena scratch = {0};
    const struct vector *result;
    struct evaluator *evaluator = evaluator_new(&scratch, &scratch, expr, &(struct variable_list){0});
    int code = evaluate(evaluator, NULL, NULL, 1, &result, err);
    if (!code) {
        struct value value = vector_get(result, 0);
        *out = value_copy(arena, expr->type, &value);
    }
    arena_free(&scratch);
    return code;
}
