/* Private to query/plan: the optimiser's passes, in the order that they first run. Each keeps every root's outputs as
 * they are. */
#pragma once

#include "query/plan/tree.h"

/* Drops every column that nothing reads, and the work that makes it. */
void prune_columns(const struct planner *planner, struct plan_list roots);
/* Replaces a SHARED node by a copy of its input where that has one reader or is cheap to repeat. */
void inline_shared(const struct planner *planner, struct plan_list roots);
/* Removes the sorts whose order nothing can see. */
void drop_needless_sorts(const struct planner *planner, struct plan_list roots);
/* Moves conditions towards the scans, infers more of them, and simplifies the joins that they pass. */
void push_filters(const struct planner *planner, struct plan_list roots);
/* Prunes each SCAN's partitions, orders its filters, and finds its filter on statistics and its table's size. */
MUST_CHECK int settle_scans(const struct planner *planner, struct plan_list scans, struct error *err);
/* Turns a window over whole partitions of a large table into a join with their totals. */
void group_whole_partitions(const struct planner *planner, struct plan_list roots);
/* Sets is_key on the scans' columns. */
void mark_key_columns(const struct planner *planner, struct plan_list roots);
/* Estimates rows, orders joins, and chooses each join's build side and keys. */
void order_joins(const struct planner *planner, struct plan_list roots);
/* Aggregates rows before they are joined, where that leaves far fewer. */
void aggregate_early(const struct planner *planner, struct plan_list roots);
/* Computes, below a PROJECT or AGGREGATE, what its expressions have in common. */
void hoist_repeated(const struct planner *planner, struct plan *plan);
/* Makes STRING those outputs that are a table's numbers or dates, untouched. */
struct plan *copy_as_text(const struct planner *planner, struct plan *root);
/* Tells each scan which fields of its STRUCT columns are read. It runs last. */
void choose_wanted_fields(const struct planner *planner, struct plan_list roots);

/* A pass over one tree, which stops at SHARED nodes. */
typedef struct plan *rewrite_function(void *context, struct plan *plan);
/* Runs it on a root or a shared input. The node keeps its address and its outputs. */
void rewrite_in_place(const struct planner *planner, struct plan *plan, rewrite_function *rewrite, void *context);
/* Runs it on every shared input, lowest first, and then on the roots. */
void rewrite_all(const struct planner *planner, struct plan_list roots, rewrite_function *rewrite, void *context);
/* Runs it on a node's inputs, keeping the order of their outputs where that matters. */
struct plan *rewrite_inputs(const struct planner *planner, struct plan *plan, rewrite_function *rewrite, void *context);
