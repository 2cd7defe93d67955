/* Guesses at sizes and costs, from the catalog's row counts alone. */
#pragma once

#include "query/plan/tree.h"

/* The work for one row, in units of one addition. */
double estimate_cost(const struct expr *expr);
/* The share of rows that meet a condition. */
double estimate_selectivity(const struct expr *predicate);
/* Puts first the conditions that drop most rows for least work. */
void order_conditions(const struct planner *planner, struct expr_list *conditions);
/* A bound on the different values of an expression over a plan's outputs, before any filter. */
double estimate_domain(const struct plan *plan, const struct expr *expr);
/* Sets estimated_rows from that of the node's inputs. */
struct plan *estimate_rows(struct plan *plan);
