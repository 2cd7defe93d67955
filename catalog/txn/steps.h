/* Takes the steps of an intent. */
#pragma once

#include "catalog/txn/intent.h"

MUST_CHECK int step_take(struct warehouse *warehouse, struct arena *arena, const struct step *step, struct error *err);
/* Whether the step is a rename that has happened, after which the paths of earlier steps mean other things. */
bool step_is_past_rename(const struct step *step);
/* Adds the directories that must be synced for the step to last. */
void step_list_directories(struct warehouse *warehouse, struct arena *arena, const struct step *step,
                           struct string_list *directories);
