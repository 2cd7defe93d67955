/* A drive may hold hundreds of megabytes of writes in its own cache, and the next sync waits for them all. Having it
 * store them while the work goes on leaves a commit's sync little to wait for. It promises nothing by itself. */
#pragma once

#include "codec/base/common.h"

/* Counts bytes that were sent to the drive of a file. Now and then it starts a flush, on another thread. */
void drive_cache_add(const char *path, size_t bytes);
