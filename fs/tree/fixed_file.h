/* A read-only file whose contents were settled when it was opened. */
#pragma once

#include "fs/tree/file.h"

/* Takes over the descriptor, which may be -1 if the size is 0. Unless `failure` is 0, every read fails with it. */
struct open_file *fixed_file_new(const struct stat *stat, int fd, int failure);
