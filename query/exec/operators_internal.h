/* Private to query/exec. Each kind of plan node has a function that runs its inputs and pushes its outputs to
 * step->next. */
#pragma once

#include "query/exec/projection_internal.h"

MUST_CHECK int produce(struct execution *execution, const struct plan *plan, struct consumer *consumer,
                       struct error *err);

static inline const struct plan *step_input(const struct step *step) {
    return step->plan->inputs.items[0];
}

/* Whether the order of the plan's rows was asked for. */
bool plan_is_sorted(const struct plan *plan);

typedef int operator_function(const struct step *step, struct error *err);
operator_function produce_scan, produce_values, produce_filter, produce_project, produce_expand, produce_join,
    produce_aggregate, produce_window, produce_first_rows, produce_sort, produce_limit, produce_union_all,
    produce_generate, produce_script, produce_shared;
