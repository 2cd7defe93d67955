/* Describes finished plans. */
#pragma once

#include "codec/base/buffer.h"
#include "query/plan/plan.h"

/* Appends the operator tree under Hive's names, a line at a time, each indented by at least `indent` spaces. */
void plan_explain(struct arena *arena, const struct plan *plan, int indent, struct buffer *out);

/* Adds each of the plan's SCAN nodes to the list, once. */
void plan_list_scans(struct arena *arena, struct plan *plan, struct plan_list *scans);
