/* Computes AND, OR, CASE and COALESCE, whose later arguments see only the rows that the earlier ones left undecided. */
#include "query/expr/evaluator_internal.h"

#include <stdlib.h>

/* The rows that have not got their value yet: where they are in the batch, and where in the result. */
struct undecided {
    row_index rows[BATCH_ROWS], positions[BATCH_ROWS];
    size_t count;
};

static void prepare_runs(struct evaluator *self, const struct variable_list *inputs) {
    bool is_case = self->expr->kind == EXPR_CASE;
    struct lookup_run_list runs =
        lookup_runs(self->arena, &self->expr->args, 1 + is_case, self->expr->args.count - is_case);
    self->branches.runs = runs;
    self->branches.keys = ARENA_ARRAY(self->arena, struct evaluator **, runs.count);
    for (size_t run = 0; run < runs.count; run++) {
        const struct expr_list *keys = &runs.items[run].keys;
        self->branches.keys[run] = ARENA_ARRAY(self->arena, struct evaluator *, keys->count);
        for (size_t i = 0; i < keys->count; i++)
            self->branches.keys[run][i] = evaluator_new(self->arena, self->scratch, keys->items[i], inputs);
    }
}

/* Whether it applies only trivial functions, none of which can fail, to numbers. */
static bool is_plain_arithmetic(const struct expr *expr) {
    if (expr->type->layout > LAYOUT_REAL)
        return false;
    if (expr->kind != EXPR_CALL)
        return expr->kind == EXPR_VARIABLE || expr->kind == EXPR_CONSTANT;
    LIST_EACH (arg, &expr->args)
        if (!is_plain_arithmetic(*arg))
            return false;
    return expr->function->is_trivial && !expr->function->can_fail;
}

static bool has_cheap_operands(const struct evaluator *self) {
    for (size_t i = 0; i < self->expr->args.count; i++) {
        const struct expr *arg = self->args[i]->expr;
        if (!(arg->kind == EXPR_AND || arg->kind == EXPR_OR ? self->args[i]->branches.is_cheap
                                                            : is_plain_arithmetic(arg)))
            return false;
    }
    return self->branches.runs.count == 0;
}

void branches_prepare(struct evaluator *self, const struct variable_list *inputs) {
    enum expr_kind kind = self->expr->kind;
    if (kind == EXPR_OR || kind == EXPR_CASE)
        prepare_runs(self, inputs);
    self->branches.is_cheap = (kind == EXPR_AND || kind == EXPR_OR) && has_cheap_operands(self);
}

static struct undecided *start_undecided(struct evaluator *self, const row_index *rows, size_t count) {
    if (!self->branches.undecided) {
        self->branches.undecided = ARENA_NEW(self->arena, struct undecided);
        self->branches.chosen = self->expr->kind == EXPR_CASE || self->branches.runs.count
                                    ? ARENA_NEW(self->arena, struct undecided)
                                    : NULL;
    }
    struct undecided *undecided = self->branches.undecided;
    for (size_t i = 0; i < count; i++)
        undecided->positions[i] = (row_index)i;
    memcpy(undecided->rows, rows ? rows : undecided->positions, count * sizeof *rows);
    undecided->count = count;
    self->result.has_nulls = self->result.constant = false;
    return undecided;
}

/* NULL while every row of a whole batch is undecided, which spares gathering the columns. */
static const row_index *undecided_rows(const struct undecided *undecided) {
    return undecided->count && undecided->rows[undecided->count - 1] == undecided->count - 1 ? NULL : undecided->rows;
}

static ALWAYS_INLINE void keep_row_if(struct undecided *undecided, size_t from, size_t *kept, bool keep) {
    undecided->rows[*kept] = undecided->rows[from];
    undecided->positions[*kept] = undecided->positions[from];
    *kept += keep;
}

/* The run of conditions that starts at this argument, or NULL. *next counts the runs that have been passed. */
static const struct lookup_run *run_at(const struct evaluator *self, size_t arg, size_t *next) {
    const struct lookup_run_list *runs = &self->branches.runs;
    return *next < runs->count && runs->items[*next].first == arg ? &runs->items[(*next)++] : NULL;
}

enum { NULL_KEY = NOT_LISTED - 1 };

/* Sets, for each undecided row, the position of the run's first condition that holds, or NOT_LISTED, or NULL_KEY. */
static int look_up(struct evaluator *self, const struct lookup_run *run, const struct vector *columns,
                   const struct undecided *undecided, int32_t **found, struct error *err) {
    struct vector *keys = ARENA_ARRAY(self->scratch, struct vector, run->keys.count);
    for (size_t i = 0; i < run->keys.count; i++) {
        const struct vector *key;
        TRY(evaluate(self->branches.keys[run - self->branches.runs.items][i], columns, undecided_rows(undecided),
                     undecided->count, &key, err));
        keys[i] = *key;
    }
    *found = arena_alloc_raw(self->scratch, undecided->count * sizeof **found);
    lookup_find(run, keys, undecided->count, *found);
    for (const struct vector *key = keys; key < keys + run->keys.count; key++)
        for (size_t i = 0; key->has_nulls && i < undecided->count; i++)
            (*found)[i] = key->nulls[i] ? NULL_KEY : (*found)[i];
    return 0;
}

static void add_row(struct undecided *to, const struct undecided *from, size_t index) {
    to->rows[to->count] = from->rows[index];
    to->positions[to->count++] = from->positions[index];
}

/* OR is decided by a true, and AND by a false. */
static int apply_operand(struct evaluator *self, size_t arg, const struct vector *columns, struct undecided *undecided,
                         struct error *err) {
    uint8_t decisive = self->expr->kind == EXPR_OR;
    struct vector *result = &self->result;
    const struct vector *value;
    TRY(evaluate(self->args[arg], columns, undecided_rows(undecided), undecided->count, &value, err));
    result->has_nulls |= value->has_nulls;
    size_t kept = 0;
    for (size_t i = 0; i < undecided->count; i++) {
        bool null = vector_is_null(value, i), decided = !null & (value->booleans[i] == decisive);
        size_t position = undecided->positions[i];
        result->booleans[position] = decided == decisive;
        result->nulls[position] = (result->nulls[position] | null) & (decided ^ 1);
        keep_row_if(undecided, i, &kept, !decided);
    }
    undecided->count = kept;
    return 0;
}

/* A NULL key makes no condition true. If it is one of several, whether it makes one NULL takes trying them all. */
static int apply_or_run(struct evaluator *self, const struct lookup_run *run, const struct vector *columns,
                        struct undecided *undecided, struct error *err) {
    struct undecided *unknown = self->branches.chosen;
    int32_t *found;
    size_t kept = unknown->count = 0;
    TRY(look_up(self, run, columns, undecided, &found, err));
    for (size_t i = 0; i < undecided->count; i++) {
        if (found[i] == NULL_KEY && !self->branches.null_is_false)
            add_row(unknown, undecided, i);
        self->result.booleans[undecided->positions[i]] = found[i] >= 0;
        self->result.nulls[undecided->positions[i]] &= found[i] < 0;
        keep_row_if(undecided, i, &kept, found[i] < 0);
    }
    undecided->count = kept;
    size_t end = run->keys.count == 1 ? run->first + 1 : run->end;
    for (size_t arg = run->first; arg < end && unknown->count; arg++)
        TRY(apply_operand(self, arg, columns, unknown, err));
    return 0;
}

static int evaluate_logic(struct evaluator *self, const struct vector *columns, struct undecided *undecided,
                          struct error *err) {
    struct vector *result = &self->result;
    size_t count = undecided->count, next_run = 0;
    memset(result->booleans, self->expr->kind == EXPR_AND, count);
    memset(result->nulls, 0, count);
    for (size_t arg = 0; arg < self->expr->args.count && undecided->count;) {
        const struct lookup_run *run = run_at(self, arg, &next_run);
        TRY(run ? apply_or_run(self, run, columns, undecided, err) : apply_operand(self, arg, columns, undecided, err));
        arg = run ? run->end : arg + 1;
    }
    if (result->has_nulls)
        for (size_t i = 0; i < count; i++)
            result->booleans[i] &= !result->nulls[i];
    return 0;
}

/* A NULL holds false, so the values alone say where the result is true. It is NULL where it is not true but may be. */
static int evaluate_cheap_logic(struct evaluator *self, const struct vector *columns, const row_index *rows,
                                size_t count, struct error *err) {
    uint8_t is_or = self->expr->kind == EXPR_OR;
    /* Both are kept inverted for OR, which is then an AND. */
    uint8_t *restrict holds = memset(self->result.booleans, 1, count), *restrict may_hold =
                                                                           memset(self->result.nulls, 1, count);
    for (size_t arg = 0; arg < self->expr->args.count; arg++) {
        const struct vector *value;
        TRY(evaluate(self->args[arg], columns, rows, count, &value, err));
        const uint8_t *trues = value->booleans, *nulls = value->has_nulls ? value->nulls : trues;
        for (size_t i = 0; i < count; i++) {
            holds[i] &= trues[i] ^ is_or;
            may_hold[i] &= (trues[i] | nulls[i]) ^ is_or;
        }
    }
    uint8_t any_null = 0;
    for (size_t i = 0; i < count; i++) {
        any_null |= may_hold[i] ^= holds[i];
        holds[i] ^= is_or;
    }
    self->result.has_nulls = any_null;
    return 0;
}

static int evaluate_coalesce(struct evaluator *self, const struct vector *columns, struct undecided *undecided,
                             struct error *err) {
    for (size_t arg = 0; arg < self->expr->args.count && undecided->count; arg++) {
        const struct vector *value;
        TRY(evaluate(self->args[arg], columns, undecided_rows(undecided), undecided->count, &value, err));
        vector_scatter(&self->result, value, undecided->positions, undecided->count);
        size_t kept = 0;
        for (size_t i = 0; value->has_nulls && i < undecided->count; i++)
            keep_row_if(undecided, i, &kept, value->nulls[i]);
        undecided->count = kept;
    }
    if (!undecided->count)
        self->result.has_nulls = false;
    return 0;
}

static int settle(struct evaluator *self, struct evaluator *branch, const struct vector *columns,
                  const struct undecided *chosen, struct error *err) {
    if (!chosen->count)
        return 0;
    const struct vector *value;
    TRY(evaluate(branch, columns, undecided_rows(chosen), chosen->count, &value, err));
    vector_scatter(&self->result, value, chosen->positions, chosen->count);
    return 0;
}

static int compare_words(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Rows whose result is a constant or a column get it at once. The others are sorted by their WHEN. */
static int apply_case_run(struct evaluator *self, const struct lookup_run *run, const struct vector *columns,
                          struct undecided *undecided, struct error *err) {
    int32_t *found;
    TRY(look_up(self, run, columns, undecided, &found, err));
    uint64_t *waiting = arena_alloc_raw(self->scratch, undecided->count * sizeof *waiting);
    size_t kept = 0, count = 0;
    for (size_t i = 0; i < undecided->count; i++) {
        const struct evaluator *branch = found[i] >= 0 ? self->args[found[i] + 1] : NULL;
        if (branch && branch->expr->kind == EXPR_CONSTANT)
            vector_set(&self->result, undecided->positions[i], branch->expr->constant);
        else if (branch && branch->expr->kind == EXPR_VARIABLE)
            vector_set(&self->result, undecided->positions[i],
                       vector_get(&columns[branch->column], undecided->rows[i]));
        else if (branch)
            waiting[count++] = (uint64_t)found[i] << 32 | (uint64_t)undecided->rows[i] << 16 | undecided->positions[i];
        keep_row_if(undecided, i, &kept, !branch);
    }
    undecided->count = kept;
    qsort(waiting, count, sizeof *waiting, compare_words);
    struct undecided *chosen = self->branches.chosen;
    for (size_t i = 0; i < count;) {
        size_t arg = waiting[i] >> 32;
        for (chosen->count = 0; i < count && waiting[i] >> 32 == arg; i++) {
            chosen->rows[chosen->count] = (row_index)(waiting[i] >> 16);
            chosen->positions[chosen->count++] = (row_index)waiting[i];
        }
        TRY(settle(self, self->args[arg + 1], columns, chosen, err));
    }
    return 0;
}

/* One WHEN between two numbers that cost nothing to compute for every row. */
static bool is_plain_choice(const struct expr *expr) {
    return expr->args.count == 3 && layout_width(expr->type->layout) == sizeof(int64_t) &&
           !expr->args.items[1]->args.count && !expr->args.items[2]->args.count &&
           expr->args.items[1]->kind != EXPR_CALL && expr->args.items[2]->kind != EXPR_CALL;
}

static int evaluate_plain_choice(struct evaluator *self, const struct vector *columns, const row_index *rows,
                                 size_t count, struct error *err) {
    const struct vector *values[3];
    for (size_t i = 0; i < COUNT_OF(values); i++)
        TRY(evaluate(self->args[i], columns, rows, count, &values[i], err));
    const uint8_t *holds = values[0]->booleans;
    const int64_t *then = values[1]->integers, *otherwise = values[2]->integers;
    int64_t *restrict out = self->result.integers;
    for (size_t i = 0; i < count; i++)
        out[i] = otherwise[i] ^ ((then[i] ^ otherwise[i]) & -(int64_t)holds[i]);
    self->result.has_nulls = values[1]->has_nulls || values[2]->has_nulls;
    if (!self->result.has_nulls)
        return 0;
    uint8_t *restrict nulls = memset(self->result.nulls, 0, count);
    for (uint8_t side = 0; side < 2; side++) {
        const uint8_t *own = values[1 + side]->nulls;
        for (size_t i = 0, checked = values[1 + side]->has_nulls ? count : 0; i < checked; i++)
            nulls[i] |= own[i] & (holds[i] ^ side);
    }
    return 0;
}

static int evaluate_case(struct evaluator *self, const struct vector *columns, struct undecided *undecided,
                         struct error *err) {
    struct undecided *chosen = self->branches.chosen;
    size_t otherwise = self->expr->args.count - 1, next_run = 0;
    for (size_t arg = 0; arg < otherwise && undecided->count; arg += 2) {
        const struct lookup_run *run = run_at(self, arg, &next_run);
        if (run) {
            TRY(apply_case_run(self, run, columns, undecided, err));
            arg = run->end - 2;
            continue;
        }
        const struct vector *condition;
        TRY(evaluate(self->args[arg], columns, undecided_rows(undecided), undecided->count, &condition, err));
        size_t kept = 0, taken = 0;
        for (size_t i = 0; i < undecided->count; i++) {
            chosen->rows[taken] = undecided->rows[i];
            chosen->positions[taken] = undecided->positions[i];
            taken += condition->booleans[i];
            keep_row_if(undecided, i, &kept, !condition->booleans[i]);
        }
        undecided->count = kept;
        chosen->count = taken;
        TRY(settle(self, self->args[arg + 1], columns, chosen, err));
    }
    return settle(self, self->args[otherwise], columns, undecided, err);
}

int branches_evaluate(struct evaluator *self, const struct vector *columns, const row_index *rows, size_t count,
                      struct error *err) {
    enum expr_kind kind = self->expr->kind;
    if (self->branches.is_cheap)
        return evaluate_cheap_logic(self, columns, rows, count, err);
    if (kind == EXPR_CASE && is_plain_choice(self->expr))
        return evaluate_plain_choice(self, columns, rows, count, err);
    struct undecided *undecided = start_undecided(self, rows, count);
    if (kind == EXPR_CASE)
        return evaluate_case(self, columns, undecided, err);
    return (kind == EXPR_COALESCE ? evaluate_coalesce : evaluate_logic)(self, columns, undecided, err);
}
