/* Files in a table's directory that are not its data. */
#pragma once

#include <stdbool.h>

/* Whether no query reads a file or directory of this name: it is hidden, or is a tool's temporary or backup name. */
bool name_is_scratch(const char *name);
