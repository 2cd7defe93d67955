/* Java's regular expressions, run by PCRE2's compiled code. Text that is not UTF-8 is searched safely, and its
 * malformed bytes match nothing. */
#pragma once

#include "codec/base/arena.h"
#include "codec/base/error.h"

/* It never changes, so threads share it. */
struct regex;

enum regex_flags {
    REGEX_WHOLE = 1,       /* must match all of the text, as Java's matches() */
    REGEX_IGNORE_CASE = 2, /* as Pattern.CASE_INSENSITIVE */
    REGEX_DOT_ALL = 4,     /* as Pattern.DOTALL */
};

/* Lives in the arena. EINVAL quotes the pattern and says what is wrong with it. */
MUST_CHECK int regex_compile(struct arena *arena, struct slice java_pattern, unsigned flags, const struct regex **out,
                             struct error *err);
/* Not counting group 0. */
size_t regex_group_count(const struct regex *regex);
/* The number of a named group, or 0 if there is none. */
size_t regex_group_named(const struct regex *regex, const char *name);

/* One thread's room for matching one regex. It lives in the arena. */
struct matcher;

struct matcher *matcher_new(struct arena *arena, const struct regex *regex);
/* Looks for the first match that starts at or after byte `from`. E2BIG if the pattern backtracks without end. */
MUST_CHECK int matcher_find(struct matcher *matcher, struct slice text, size_t from, bool *found, struct error *err);
/* Part of the text that last matched; group 0 is the whole match. data is NULL for a group that took no part. */
struct slice matcher_group(const struct matcher *matcher, size_t group);
