/* Private to query/expr: the working space of one node of an expression, which evaluate.c and branches.c share. */
#pragma once

#include "query/expr/evaluate.h"
#include "query/expr/lookup.h"

struct evaluator {
    const struct expr *expr;
    struct arena *arena, *scratch;
    const size_t *scratch_limit; /* may be NULL */
    struct evaluator **args;
    struct memo *memo;    /* or NULL */
    struct vector result; /* allocated when first needed, as most branches of a long CASE may never be reached */
    union {
        size_t filled; /* CONSTANT: the rows of `result` that are set */
        size_t column; /* VARIABLE */
        struct {
            struct constant_table *table;
            bool has_null;
        } in;
        struct {
            struct vector *values;    /* of the arguments */
            struct vector *compacted; /* the same without the rows that have a NULL, and then their results */
            void *state;
        } call;
        struct {
            struct undecided *undecided, *chosen; /* off the stack, which deep nesting would overflow */
            struct lookup_run_list runs;
            struct evaluator ***keys; /* of each run */
            bool is_cheap; /* it is quicker to compute every operand for every row than to list the undecided ones */
            bool null_is_false; /* it is a filter */
        } branches;
    };
};

/* For AND, OR, CASE and COALESCE. The first is called once the arguments have their evaluators. */
void branches_prepare(struct evaluator *self, const struct variable_list *inputs);
MUST_CHECK int branches_evaluate(struct evaluator *self, const struct vector *columns, const row_index *rows,
                                 size_t count, struct error *err);
