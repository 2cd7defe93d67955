/* Sends new bytes to the disk on a thread of its own, so that writers never wait for the drive and the commit's sync
 * has little left to do. It promises nothing: a failure shows at that sync. */
#pragma once

#include "codec/base/common.h"

void write_behind(const char *path, uint64_t offset, uint64_t size);
