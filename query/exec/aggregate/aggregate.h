/* An aggregation for an operator that makes the input rows itself. */
#pragma once

#include "query/exec/execution_internal.h"

/* Takes batches of the outputs of the step's input. The step must outlive it. With `may_defer`, rows that are slow to
 * look up are stored, and added later. That pays unless a state is as large as a row. */
struct consumer *aggregation_new(const struct step *step, bool may_defer);
/* Pushes the groups to the step's next consumer. */
MUST_CHECK int aggregation_finish(struct consumer *consumer, struct error *err);
