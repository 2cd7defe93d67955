/* Looks at the tree's shape first, and at its files only if that suits. */
#include "query/plan/rereading.h"

#include "query/plan/tree.h"

enum { LEAST_ROWS = 32 * KIB };

static bool only_projects(const struct plan *plan, double *rows) {
    if (plan->kind != PLAN_SCAN && plan->kind != PLAN_PROJECT && plan->kind != PLAN_UNION_ALL)
        return false;
    *rows += plan->kind == PLAN_SCAN ? plan->scan.table_rows : 0;
    LIST_EACH (input, &plan->inputs)
        if (!only_projects(*input, rows))
            return false;
    return true;
}

static bool has_cheap_scans(const struct plan *plan) {
    LIST_EACH (input, &plan->inputs)
        if (!has_cheap_scans(*input))
            return false;
    return plan->kind != PLAN_SCAN || scan_is_cheap_to_repeat(&plan->scan.request);
}

bool plan_suits_rereading(struct plan *plan) {
    double rows = 0;
    return only_projects(plan, &rows) && rows >= LEAST_ROWS && !plan_is_volatile(plan) && has_cheap_scans(plan);
}
