/* Runs the optimiser's passes in order. */
#include "query/plan/optimise.h"

#include "catalog/meta/model.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "query/plan/explain.h"
#include "query/plan/passes_internal.h"
#include "query/plan/sample.h"
#include "query/plan/survey.h"

#include <math.h>

enum { ROWS_WORTH_SAMPLING = 20000, ROWS_WORTH_HUGE_PAGES = 128 * KIB };
/* A table may be sampled to its end if it has no more rows than this, nor than this share of all that are scanned. */
static const double MOST_WHOLE_ROWS = 128 * KIB, MOST_WHOLE_SHARE = 0.1;

static struct plan *rewrite_pinned(const struct planner *planner, struct plan *plan, rewrite_function *rewrite,
                                   void *context) {
    struct variable_list outputs = plan->outputs;
    return plan_pin(planner, rewrite(context, plan), outputs);
}

void rewrite_in_place(const struct planner *planner, struct plan *plan, rewrite_function *rewrite, void *context) {
    *plan = *rewrite_pinned(planner, arena_copy(planner->arena, plan, sizeof *plan), rewrite, context);
}

void rewrite_all(const struct planner *planner, struct plan_list roots, rewrite_function *rewrite, void *context) {
    struct plan_list shared = plan_shared_inputs(planner->arena, roots);
    LIST_EACH (input, &shared)
        rewrite_in_place(planner, *input, rewrite, context);
    LIST_EACH (root, &roots)
        rewrite_in_place(planner, *root, rewrite, context);
}

struct plan *rewrite_inputs(const struct planner *planner, struct plan *plan, rewrite_function *rewrite,
                            void *context) {
    if (plan->kind == PLAN_SHARED)
        return plan;
    LIST_EACH (input, &plan->inputs)
        *input =
            plan->kind == PLAN_UNION_ALL ? rewrite_pinned(planner, *input, rewrite, context) : rewrite(context, *input);
    return plan_refresh(planner, plan);
}

/* Tells a sort how few of its rows the LIMIT above it reads. */
static void limit_sort(struct plan *limit) {
    struct plan *below = plan_input(limit);
    while (below->kind == PLAN_PROJECT)
        below = plan_input(below);
    uint64_t wanted;
    if (below->kind == PLAN_SORT && !__builtin_add_overflow(limit->limit.offset, limit->limit.count, &wanted))
        below->sort.keep_first = wanted;
}

static struct plan *polish(void *context, struct plan *plan) {
    const struct planner *planner = context;
    rewrite_inputs(planner, plan, polish, context);
    if (plan->kind == PLAN_LIMIT)
        limit_sort(plan);
    else if (plan->kind == PLAN_PROJECT || plan->kind == PLAN_AGGREGATE)
        hoist_repeated(planner, plan);
    return plan;
}

/* The scans, in lists that each read the same rows. */
struct scanned_tables {
    LIST_OF(struct plan_list);
    double whole_rows;
};

static bool is_same_table(const struct scan_request *a, const struct scan_request *b) {
    return a->snapshot == b->snapshot && a->table->id == b->table->id &&
           a->table->column_list_id == b->table->column_list_id;
}

static struct scanned_tables group_by_table(struct arena *arena, const struct plan_list *scans) {
    struct scanned_tables tables = {0};
    LIST_EACH (scan, scans) {
        const struct table *table = (*scan)->scan.request.table;
        size_t at = table->partition_keys.count || !table_has_files(table) ? tables.count : 0;
        while (at < tables.count && !is_same_table(&tables.items[at].items[0]->scan.request, &(*scan)->scan.request))
            at++;
        if (at == tables.count)
            LIST_PUSH(arena, &tables, {0});
        LIST_PUSH(arena, &tables.items[at], *scan);
    }
    return tables;
}

static int survey_table(void *tables, size_t worker, size_t task, struct error *err) {
    (void)worker, (void)err;
    scans_survey(&((struct scanned_tables *)tables)->items[task]);
    return 0;
}

static int sample_table(void *context, size_t worker, size_t task, struct error *err) {
    (void)worker, (void)err;
    const struct scanned_tables *tables = context;
    scans_sample(&tables->items[task], tables->whole_rows);
    return 0;
}

static struct plan_list list_scans(const struct planner *planner, struct plan_list roots) {
    struct plan_list scans = {0};
    plan_list_scans(planner->arena, &(struct plan){.kind = PLAN_UNION_ALL, .inputs = roots}, &scans);
    return scans;
}

static double count_scanned_rows(const struct plan_list *scans) {
    double rows = 0;
    LIST_EACH (scan, scans)
        rows += (*scan)->scan.table_rows;
    return rows;
}

static int estimate_scans(const struct planner *planner, struct plan_list roots, struct error *err) {
    struct plan_list scans = list_scans(planner, roots);
    if (count_scanned_rows(&scans) < ROWS_WORTH_HUGE_PAGES)
        memory_expect_little_work();
    if (scans.count < 2)
        return 0;
    bool is_remote = false;
    LIST_EACH (scan, &scans)
        is_remote |= scan_is_remote(&(*scan)->scan.request);
    mark_key_columns(planner, roots);
    struct scanned_tables tables = group_by_table(planner->arena, &scans);
    size_t threads = is_remote ? REMOTE_SCAN_THREADS : threads_available();
    TRY(threads_run(threads, tables.count, survey_table, &tables, err));
    double rows = count_scanned_rows(&scans);
    tables.whole_rows = is_remote ? 0 : fmin(MOST_WHOLE_ROWS, MOST_WHOLE_SHARE * rows);
    /* Small tables can be joined in any order, and two in only one, which leaves too little to wait for. */
    bool is_worthwhile = rows >= ROWS_WORTH_SAMPLING && (scans.count > 2 || !is_remote);
    return is_worthwhile ? threads_run(threads, tables.count, sample_table, &tables, err) : 0;
}

int plan_optimise(const struct planner *planner, struct plan_list roots, const bool *takes_text, struct error *err) {
    prune_columns(planner, roots);
    inline_shared(planner, roots);
    drop_needless_sorts(planner, roots);
    push_filters(planner, roots);
    prune_columns(planner, roots);
    TRY(settle_scans(planner, list_scans(planner, roots), err));
    group_whole_partitions(planner, roots);
    TRY(estimate_scans(planner, roots, err));
    order_joins(planner, roots);
    aggregate_early(planner, roots);
    rewrite_all(planner, roots, polish, (void *)planner);
    for (size_t i = 0; i < roots.count; i++)
        if (takes_text[i])
            *roots.items[i] = *copy_as_text(planner, arena_copy(planner->arena, roots.items[i], sizeof(struct plan)));
    prune_columns(planner, roots);
    choose_wanted_fields(planner, roots);
    return 0;
}
