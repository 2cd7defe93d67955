/* .query, opened for writing: one script, run by a worker that starts with the first write. */
#pragma once

#include "fs/tree/place.h"

int script_open(struct job *job, const struct place *place, const struct open_request *request, struct open_file **out);
