/* Shrinks the right side of a semi, anti or MARK join on an inequality. Private to query/plan. */
#pragma once

#include "query/plan/tree.h"

/* `EXISTS (... b.k = a.k AND b.x > a.x)` holds just when max(b.x) > a.x for that key, so only the maximum is kept.
 * False if the join is not of that kind, or has too few rows for each key. */
bool join_keep_tested_extremes(const struct planner *planner, struct plan *join);
