/* Copies a step's plan with only its keys and each row's place, runs that copy, and marks the places that it gives. */
#include "query/exec/late_columns.h"

#include "query/exec/operators_internal.h"
#include "query/plan/rereading.h"
#include "query/plan/tree.h"

enum { LEAST_ROWS_PER_SORTED_ROW = 16, TEXT_WEIGHT = 3 };

struct marking {
    struct consumer consumer;
    const struct step *step;
    const struct variable *place;
    struct marked_scan *scans;
    struct {
        LIST_OF(struct split_marks);
    } splits;
    double rows, spared_weight, repeated_weight; /* a weight is of some columns, over all the rows */
};

static double weight_of(const struct variable_list *columns) {
    double weight = 0;
    LIST_EACH (column, columns)
        weight += (*column)->type->layout < LAYOUT_TEXT ? 1 : TEXT_WEIGHT;
    return weight;
}

static void add_scan(struct marking *marking, const struct plan *plan, const struct plan *copy) {
    struct marked_scan scan = {.first_pass = copy, .second_pass = plan, .earlier = marking->scans};
    marking->scans = arena_copy(marking->step->arena, &scan, sizeof scan);
    marking->rows += plan->estimated_rows;
    marking->repeated_weight += plan->estimated_rows * weight_of(&copy->outputs);
    marking->spared_weight += plan->estimated_rows * (weight_of(&plan->outputs) - weight_of(&copy->outputs));
}

static struct plan *narrow(struct marking *marking, const struct plan *plan, struct variable_list needed);

static void narrow_project(struct marking *marking, const struct plan *plan, struct plan *copy) {
    struct arena *arena = marking->step->arena;
    struct variable_list reads = {0};
    copy->project = (struct assignment_list){0};
    LIST_EACH (assignment, &plan->project) {
        if (!variable_list_has(&copy->outputs, assignment->variable))
            continue;
        LIST_PUSH(arena, &copy->project, *assignment);
        expr_collect_variables(arena, assignment->expr, &reads);
    }
    LIST_PUSH(arena, &copy->project, {.variable = marking->place, .expr = expr_variable(arena, marking->place)});
    LIST_PUSH(arena, &copy->inputs, narrow(marking, plan->inputs.items[0], reads));
}

static void narrow_union(struct marking *marking, const struct plan *plan, struct plan *copy,
                         struct variable_list needed) {
    struct arena *arena = marking->step->arena;
    LIST_EACH (input, &plan->inputs) {
        struct variable_list reads = {0};
        LIST_EACH (variable, &needed)
            LIST_PUSH(arena, &reads, (*input)->outputs.items[variable_list_find(&plan->outputs, *variable)]);
        LIST_PUSH(arena, &copy->inputs, narrow(marking, *input, reads));
    }
}

/* With no inputs yet. It gives these outputs, and then the place. */
static struct plan *copy_node(const struct marking *marking, const struct plan *plan, struct variable_list outputs) {
    struct plan *copy = arena_copy(marking->step->arena, plan, sizeof *plan);
    copy->inputs = (struct plan_list){0};
    copy->profile = NULL;
    copy->outputs = (struct variable_list){.items = outputs.items, .count = outputs.count};
    LIST_PUSH(marking->step->arena, &copy->outputs, marking->place);
    return copy;
}

static struct plan *narrow(struct marking *marking, const struct plan *plan, struct variable_list needed) {
    struct plan *copy = copy_node(marking, plan, needed);
    if (plan->kind == PLAN_SCAN)
        add_scan(marking, plan, copy);
    else if (plan->kind == PLAN_PROJECT)
        narrow_project(marking, plan, copy);
    else
        narrow_union(marking, plan, copy, needed);
    return copy;
}

/* NULL if two passes cannot be made, or would not pay. */
static struct plan *plan_first_pass(struct marking *marking) {
    const struct step *step = marking->step;
    const struct plan *plan = step->plan;
    bool is_sort = plan->kind == PLAN_SORT;
    if (!plan_suits_rereading(plan_input(plan)))
        return NULL;
    struct expr_list keys = is_sort ? (struct expr_list){0} : plan->window.partition_by;
    keys.capacity = 0;
    LIST_EACH (key, is_sort ? &plan->sort.keys : &plan->window.order_by)
        LIST_PUSH(step->arena, &keys, key->expr);
    struct variable_list reads = {0};
    LIST_EACH (key, &keys) {
        if (expr_is_volatile(*key))
            return NULL;
        expr_collect_variables(step->arena, *key, &reads);
    }
    struct plan *copy = copy_node(marking, plan, (struct variable_list){0});
    LIST_PUSH(step->arena, &copy->inputs, narrow(marking, plan_input(plan), reads));
    bool pays = marking->spared_weight >= marking->repeated_weight &&
                (!is_sort || marking->rows / LEAST_ROWS_PER_SORTED_ROW >= (double)plan->sort.keep_first);
    return pays ? copy : NULL;
}

static int mark_rows(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                     struct error *err) {
    (void)worker, (void)err;
    const struct marking *marking = (struct marking *)consumer;
    for (size_t i = 0; i < batch->rows; i++) {
        uint64_t place = (uint64_t)batch->columns[0].integers[i];
        split_marks_set(&marking->splits.items[place >> PLACE_ROW_BITS], place % (UINT64_C(1) << PLACE_ROW_BITS));
    }
    return 0;
}

static void forget_marks(void *resource) {
    struct marking *marking = resource;
    LIST_EACH (split, &marking->splits)
        split_marks_free(split);
    marking->step->execution->marked_scans = NULL;
}

static int open_scans(struct marking *marking, struct error *err) {
    const struct step *step = marking->step;
    struct reservation *reservation = reservation_new(step->arena, step->execution->budget);
    for (struct marked_scan *scan = marking->scans; scan; scan = scan->earlier) {
        TRY(scan_open(&(struct step){.execution = step->execution, .plan = scan->second_pass, .arena = step->arena},
                      &scan->opened, err));
        scan->first_split = marking->splits.count;
        for (size_t i = 0; i < table_scan_splits(scan->opened); i++)
            LIST_PUSH(step->arena, &marking->splits, {.reservation = reservation});
    }
    for (struct marked_scan *scan = marking->scans; scan && marking->splits.count; scan = scan->earlier)
        scan->splits = marking->splits.items + scan->first_split;
    return 0;
}

int mark_kept_rows(const struct step *step, bool *marked, struct error *err) {
    *marked = false;
    if (step->execution->marked_scans) /* the step is the copy that makes a first pass */
        return 0;
    struct marking *marking = ARENA_NEW(step->arena, struct marking);
    *marking = (struct marking){.consumer = {.push = mark_rows},
                                .step = step,
                                .place = variable_new(step->arena, "_place", type_of(TYPE_BIGINT))};
    const struct plan *first_pass = plan_first_pass(marking);
    if (!first_pass)
        return 0;
    TRY(open_scans(marking, err));
    *marked = true;
    step->execution->marked_scans = marking->scans;
    arena_defer(step->arena, forget_marks, marking);
    return produce(step->execution, first_pass, &marking->consumer, err);
}
