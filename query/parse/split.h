/* Finds where HiveQL statements end, in text that may arrive in pieces: at a semicolon outside quotes and comments. */
#pragma once

#include "codec/base/slice.h"

#define STATEMENT_MAX_BYTES (64 * MIB)

/* Zeroed before the first byte. */
struct splitter {
    int state;
    char quote;
    char start[4]; /* the statement's first bytes, after blanks, comments and a byte order mark */
    size_t start_size;
};

/* Reads on from where the last call stopped. If a statement ends in these bytes, returns true and sets *used to the
 * count up to and including its semicolon; the caller passes the rest next. Otherwise *used is bytes.size. */
bool splitter_read(struct splitter *splitter, struct slice bytes, size_t *used);
/* Whether what has been read since the last end is more than blanks and comments. */
bool splitter_is_pending(const struct splitter *splitter);
bool splitter_is_in_comment(const struct splitter *splitter);
