/* Looks at the tree's shape first, and at its files only if that suits. */
#include "query/plan/rereading.h"

#include "query/plan/estimate.h"

enum { LEAST_ROWS = 32 * KIB, MOST_SCANNED_PER_KEPT = 4 };

struct row_counts {
    double scanned, kept;
};

static void count_rows(const struct scan_plan *scan, struct row_counts *rows) {
    double kept = scan->table_rows;
    LIST_EACH (filter, &scan->filters)
        kept *= estimate_selectivity(*filter);
    rows->scanned += scan->table_rows;
    rows->kept += kept;
}

static bool only_projects(const struct plan *plan, struct row_counts *rows) {
    if (plan->kind == PLAN_SCAN)
        count_rows(&plan->scan, rows);
    else if (plan->kind != PLAN_PROJECT && plan->kind != PLAN_UNION_ALL)
        return false;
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
    struct row_counts rows = {0};
    return only_projects(plan, &rows) && rows.kept >= LEAST_ROWS && rows.scanned <= MOST_SCANNED_PER_KEPT * rows.kept &&
           !plan_is_volatile(plan) && has_cheap_scans(plan);
}
