/* serialization.encoding: files in another character set than UTF-8. */
#pragma once

#include "codec/base/chunk.h"

/* Takes Java's name for it and gives iconv's, or NULL for UTF-8. EINVAL if it is unknown or does not extend ASCII. */
MUST_CHECK int charset_check(struct arena *arena, const char *name, const char **checked, struct error *err);

/* One direction of conversion, for one thread. It lives in the arena. */
struct charset;

struct charset *charset_reader(struct arena *arena, const char *checked);
/* The chunk in UTF-8, valid until the next call. As in Java, a malformed byte becomes U+FFFD. */
struct chunk charset_read(struct charset *charset, const struct chunk *chunk);

struct charset *charset_writer(struct arena *arena, const char *checked);
/* Appends the text, and returns whether the character set has all of its characters; others become '?'. */
bool charset_write(struct charset *charset, struct slice text, struct buffer *out);
