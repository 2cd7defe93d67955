/* Finds where HiveQL statements end, in text that may arrive in pieces. A semicolon ends one unless it is in quotes or
 * a comment. A shell command (one that starts with !) and SET are not SQL, but are cut in the same way, as Hive does.
 */
#pragma once

#include "codec/base/slice.h"

#define STATEMENT_MAX_BYTES (64 * MIB)

/* Zeroed before the first byte. */
struct script_splitter {
    int state;
    char quote;
    bool has_statement; /* there has been more than blanks, comments and a byte order mark since the last end */
};

/* Reads on from where the last call stopped. If a statement ends in these bytes, returns true and sets *used to the
 * count up to and including its semicolon; the caller passes the rest next. Otherwise *used is bytes.size. */
bool script_split(struct script_splitter *splitter, struct slice bytes, size_t *used);
/* Whether what has been read since the last end is more than blanks and comments. */
bool script_is_pending(const struct script_splitter *splitter);
