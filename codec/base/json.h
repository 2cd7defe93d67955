/* Walks JSON text where it lies, checking it on the way. A value is simply its own text, quotes and all. */
#pragma once

#include "codec/base/arena.h"

enum { JSON_MAX_NESTING = 1000 };

/* Takes one well-formed value, and the blanks around it, off the front of the text. */
bool json_take_value(struct slice *rest, struct slice *value);

/* A place inside an object or an array. */
struct json_cursor {
    struct slice rest; /* after the last step, what follows the object or array */
    char closer;
    int depth;
    bool strict; /* set it to refuse an unknown escape, which otherwise stands for its second character */
    bool started, malformed;
};

/* `opener` is '{' or '['. Text that does not start with it is malformed. */
struct json_cursor json_open(struct slice text, char opener);
/* False at the end, or once the text proves malformed. `key` is set only in an object. */
bool json_next(struct json_cursor *cursor, struct slice *key, struct slice *value);

/* The text of a string or key without its quotes and escapes: borrowed if it has no escapes, else made in the arena.
 * BUFFER_PADDING bytes after a made text can be read. Any other value is returned as it is. */
struct slice json_text(struct arena *arena, struct slice value);
