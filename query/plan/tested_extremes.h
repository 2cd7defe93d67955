/* Shrinks the right side of a semi, anti or MARK join on an inequality. Private to query/plan. */
#pragma once

#include "query/plan/tree.h"

/* Some row of a key has a greater value only if its greatest is greater, so the others are dropped. False if the join
 * is not of that kind, or has too few rows for each key. */
bool join_keep_tested_extremes(const struct planner *planner, struct plan *join);
