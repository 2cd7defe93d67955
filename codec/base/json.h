/* Walks JSON text where it lies, checking it on the way. A value is simply its own text, quotes and all. */
#pragma once

#include "codec/base/arena.h"

enum { JSON_MAX_NESTING = 1000 };

/* Takes one well-formed value, and the blanks around it, off the front of the text. */
bool json_take_value(struct slice *rest, struct slice *value);

/* Checks a whole object and, in the same pass, follows one or more keys down through it; of members with one name, the
 * last counts. It stops early, with *followed below `count`, at a value that is no object. data is NULL if a key is
 * absent or the text is malformed. */
struct slice json_find(struct arena *arena, struct slice object, const struct slice *keys, size_t count,
                       size_t *followed);

struct json_scanner {
    const char *begin, *end, *window;
    uint64_t stops; /* a bit for each quote and backslash in the window that is still to come */
};

/* A place inside an object or an array. */
struct json_cursor {
    struct slice rest; /* after the last step, what follows the object or array */
    struct json_scanner scanner;
    char closer;
    bool strict; /* set it to refuse an unknown escape, which otherwise stands for its second character */
    bool started, malformed;
};

/* `opener` is '{' or '['. Text that does not start with it is malformed. */
struct json_cursor json_open(struct slice text, char opener);
/* False at the end, or once the text proves malformed. `key` is set only in an object. */
bool json_next(struct json_cursor *cursor, struct slice *key, struct slice *value);

enum { JSON_MANY = 64 };
/* A quicker way through up to JSON_MANY objects that differ from an earlier one only in their values. `joints` is the
 * earlier one's text before, between and after its `count` values. Each value goes in its array in `values`, unless
 * that is NULL. `matches` is false for an object that is not like that, or is malformed as a strict cursor sees it; its
 * values then mean nothing. BUFFER_PADDING bytes after each object and each joint must be readable. */
void json_match(const struct slice *objects, size_t object_count, const struct slice *joints, size_t count,
                struct slice *const *values, bool *matches);

/* The text of a string or key without its quotes and escapes: borrowed if it has no escapes, else made in the arena.
 * BUFFER_PADDING bytes after a made text can be read. Any other value is returned as it is. */
struct slice json_text(struct arena *arena, struct slice value);
