/* Whether an operator may read its input twice, in place of keeping the rows. */
#pragma once

#include "query/plan/plan.h"

/* True if the tree is only scans, projections and UNION ALL, gives the same rows each time, and reads many rows from
 * files that are cheap to read again. */
bool plan_suits_rereading(struct plan *plan);
