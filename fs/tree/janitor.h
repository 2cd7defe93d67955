/* A thread that gives back, every few seconds, what nobody needs any more. */
#pragma once

#include "fs/tree/job.h"

MUST_CHECK int janitor_start(struct tree *tree, struct janitor **out, struct error *err);
/* Accepts NULL. */
void janitor_stop(struct janitor *janitor);
