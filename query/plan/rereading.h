/* Whether an operator may read its input twice, in place of keeping the rows. */
#pragma once

#include "query/plan/plan.h"

/* True if the tree is only scans, projections and UNION ALL, gives the same rows each time, and reads files that are
 * cheap to read again. It must also give many rows: the few that pass a narrow filter are cheaper to keep. */
bool plan_suits_rereading(struct plan *plan);
