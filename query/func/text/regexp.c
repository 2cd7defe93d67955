/* The functions that take a Java regular expression. One that is only plain text is searched for as such. */
#include "codec/base/regex.h"
#include "codec/value/print.h"
#include "query/func/kernel_internal.h"
#include "query/func/nested/value_set.h"

#include <ctype.h>

struct pattern {
    struct slice plain; /* what to look for when there is no regex */
    const struct regex *regex;
    struct matcher *matcher;
    struct slice match; /* the latest; data is NULL if there was none */
};

struct patterns {
    struct compile_cache first, second;
    struct buffer *buffer;
};

static bool read_plain(struct arena *arena, struct slice source, struct slice *plain) {
    char *out = arena_bytes(arena, source.size);
    *plain = (struct slice){out, 0};
    for (size_t i = 0; i < source.size; i++) {
        if (source.data[i] == '\\' ? !ispunct((uint8_t)source.data[++i])
                                   : strchr(".[]{}()*+?^$|", source.data[i]) != NULL)
            return false;
        out[plain->size++] = source.data[i];
    }
    return true;
}

static int compile_pattern(const struct call *call, struct arena *arena, struct slice source, void **compiled) {
    struct pattern *pattern = *compiled = ARENA_NEW(arena, struct pattern);
    if (read_plain(arena, source, &pattern->plain))
        return 0;
    TRY(regex_compile(arena, source, 0, &pattern->regex, call->err));
    pattern->matcher = matcher_new(arena, pattern->regex);
    return 0;
}

static ALWAYS_INLINE int pattern_at(const struct call *call, size_t row, struct pattern **out) {
    struct compile_cache *cache = &THREAD_STATE(call, struct patterns)->first;
    if (row == 0 || !call->args[1].constant)
        TRY(compile_cache_update(call, cache, text_at(call, 1, row), compile_pattern));
    *out = cache->compiled;
    return 0;
}

static ALWAYS_INLINE int find(const struct call *call, struct pattern *pattern, struct slice text, size_t from) {
    if (!pattern->regex) {
        pattern->match = (struct slice){text_find(slice_skip(text, from), pattern->plain), pattern->plain.size};
        return 0;
    }
    bool found;
    TRY(matcher_find(pattern->matcher, text, from, &found, call->err));
    pattern->match = found ? matcher_group(pattern->matcher, 0) : (struct slice){0};
    return 0;
}

/* After an empty match, the search moves on by a character. */
static ALWAYS_INLINE int find_next(const struct call *call, struct pattern *pattern, struct slice text) {
    struct slice rest = slice_between(text_end(pattern->match), text_end(text));
    if (pattern->match.size || rest.size)
        return find(call, pattern, text,
                    text.size - rest.size + (pattern->match.size ? 0 : text_first_character(rest).size));
    pattern->match.data = NULL;
    return 0;
}

static size_t group_count(const struct pattern *pattern) {
    return pattern->regex ? regex_group_count(pattern->regex) : 0;
}

static int get_group(const struct call *call, const struct pattern *pattern, int64_t number, struct slice *group) {
    if (number < 0 || (size_t)number > group_count(pattern))
        return fail(call->err, EINVAL, "%s asks for group %ld, but its pattern has %zu", call->function->name,
                    (long)number, group_count(pattern));
    *group = number ? matcher_group(pattern->matcher, number) : pattern->match;
    return 0;
}

ROW_KERNEL(rlike) {
    struct pattern *pattern;
    TRY(pattern_at(call, row, &pattern));
    TRY(find(call, pattern, text_at(call, 0, row), 0));
    return give_boolean(call, row, pattern->match.data && (pattern->regex || pattern->plain.size));
}

ROW_KERNEL(extract) {
    struct pattern *pattern;
    struct slice group = SLICE("");
    TRY(pattern_at(call, row, &pattern));
    TRY(find(call, pattern, text_at(call, 0, row), 0));
    if (pattern->match.data)
        TRY(get_group(call, pattern, call->arg_count > 2 ? int_at(call, 2, row) : 1, &group));
    return group.data ? give_text(call, row, group) : give_null(call, row);
}

/* Takes what follows a $ off the front of the replacement: as many digits as name a group, or {name}. */
static bool take_group_number(const struct call *call, const struct pattern *pattern, struct slice *rest,
                              int64_t *number) {
    const char *close = slice_starts_with(*rest, SLICE("{")) ? memchr(rest->data, '}', rest->size) : NULL;
    if (close && pattern->regex) {
        *number =
            (int64_t)regex_group_named(pattern->regex, arena_string(call->arena, slice_between(rest->data + 1, close)));
        *rest = slice_between(close + 1, text_end(*rest));
        return *number;
    }
    size_t digits = 0;
    for (*number = 0; digits < rest->size && isdigit((uint8_t)rest->data[digits]); digits++) {
        int64_t longer = *number * 10 + rest->data[digits] - '0';
        if (digits && (size_t)longer > group_count(pattern))
            break;
        *number = longer;
    }
    *rest = slice_skip(*rest, digits);
    return digits;
}

static int append_replacement(const struct call *call, const struct pattern *pattern, struct slice replacement,
                              struct buffer *out) {
    for (struct slice rest = replacement, group = {0}; rest.size;) {
        char byte = rest.data[0], excerpt[EXCERPT_BYTES];
        rest = slice_skip(rest, 1);
        int64_t number = 0;
        if (byte == '$' && take_group_number(call, pattern, &rest, &number)) {
            TRY(get_group(call, pattern, number, &group));
            buffer_append(out, group);
        } else if (byte == '\\' && rest.size) {
            buffer_append_byte(out, rest.data[0]);
            rest = slice_skip(rest, 1);
        } else if (byte == '$' || byte == '\\') {
            return fail(call->err, EINVAL, "the replacement %s has a %c that %s; put a backslash before it",
                        text_excerpt(excerpt, replacement), byte, byte == '$' ? "names no group" : "escapes nothing");
        } else {
            buffer_append_byte(out, byte);
        }
    }
    return 0;
}

ROW_KERNEL(replace_all) {
    struct pattern *pattern;
    struct slice text = text_at(call, 0, row);
    TRY(pattern_at(call, row, &pattern));
    TRY(find(call, pattern, text, 0));
    if (!pattern->match.data)
        return give_text(call, row, text);
    struct buffer *out = scratch_buffer(call, &THREAD_STATE(call, struct patterns)->buffer);
    const char *copied = text.data;
    while (pattern->match.data) {
        buffer_append(out, slice_between(copied, pattern->match.data));
        TRY(append_replacement(call, pattern, text_at(call, 2, row), out));
        TRY(check_text_size(call, out->size));
        copied = text_end(pattern->match);
        TRY(find_next(call, pattern, text));
    }
    buffer_append(out, slice_between(copied, text_end(text)));
    return give_buffer(call, row, out);
}

/* As in Java, an empty match at the start parts nothing. */
static ALWAYS_INLINE int find_first_separator(const struct call *call, struct pattern *pattern, struct slice text) {
    TRY(find(call, pattern, text, 0));
    return pattern->match.data == text.data && !pattern->match.size ? find_next(call, pattern, text) : 0;
}

/* A member at a time, as moving a value that was just put together stalls the processor. */
static ALWAYS_INLINE void set_text(struct value *value, struct slice text) {
    value->text.data = text.data;
    value->text.size = text.size;
    value->null = false;
}

static ALWAYS_INLINE void append_value(struct buffer *values, struct slice text) {
    set_text((struct value *)buffer_reserve(values, sizeof(struct value)), text);
    values->size += sizeof(struct value);
}

/* The pieces last until the thread's buffer is next used. */
static int split_text(const struct call *call, struct pattern *pattern, struct slice text, struct items *pieces) {
    struct buffer *values = scratch_buffer(call, &THREAD_STATE(call, struct patterns)->buffer);
    const char *start = text.data;
    TRY(find_first_separator(call, pattern, text));
    while (pattern->match.data) {
        append_value(values, slice_between(start, pattern->match.data));
        start = text_end(pattern->match);
        TRY(find_next(call, pattern, text));
    }
    append_value(values, slice_between(start, text_end(text)));
    *pieces = (struct items){(struct value *)values->data, values->size / sizeof(struct value)};
    return 0;
}

/* The text is at most 64 bytes long. */
static ALWAYS_INLINE struct items split_short_text(struct arena *arena, struct slice text, char separator) {
    uint64_t places = text_places_of(text, separator);
    size_t start = 0;
    struct value *values = arena_alloc_raw(arena, (text.size + 1) * sizeof *values), *next = values;
    for (; places; places &= places - 1) {
        size_t end = (size_t)__builtin_ctzll(places);
        set_text(next++, (struct slice){.data = text.data + start, .size = end - start});
        start = end + 1;
    }
    set_text(next++, slice_skip(text, start));
    arena_give_back(arena, (char *)next);
    return (struct items){.values = values, .count = (size_t)(next - values)};
}

ROW_KERNEL(split) {
    struct pattern *pattern;
    struct items pieces;
    TRY(pattern_at(call, row, &pattern));
    if (!pattern->regex && pattern->plain.size == 1 && text_at(call, 0, row).size <= 64) {
        pieces = split_short_text(call->arena, text_at(call, 0, row), pattern->plain.data[0]);
        return give_items(call, row, pieces.values, pieces.count);
    }
    TRY(split_text(call, pattern, text_at(call, 0, row), &pieces));
    return give_items(call, row, arena_copy(call->arena, pieces.values, pieces.count * sizeof *pieces.values),
                      pieces.count);
}

static struct slice text_or(const struct call *call, size_t arg, size_t row, struct slice otherwise) {
    return arg < call->arg_count && !null_at(call, arg, row) ? text_at(call, arg, row) : otherwise;
}

ROW_KERNEL(text_to_map) {
    if (null_at(call, 0, row))
        return give_items(call, row, NULL, 0);
    struct patterns *patterns = THREAD_STATE(call, struct patterns);
    struct slice text = text_at(call, 0, row);
    struct items pairs;
    TRY(compile_cache_update(call, &patterns->first, text_or(call, 1, row, SLICE(",")), compile_pattern));
    TRY(compile_cache_update(call, &patterns->second, text_or(call, 2, row, SLICE(":")), compile_pattern));
    TRY(split_text(call, patterns->first.compiled, text, &pairs));
    while (text.size && pairs.count && !pairs.values[pairs.count - 1].text.size)
        pairs.count--;
    struct map_builder map = {.entries = ARENA_ARRAY(call->arena, struct value, 2 * pairs.count)};
    struct pattern *within = patterns->second.compiled;
    for (size_t i = 0; i < pairs.count; i++) {
        struct slice pair = pairs.values[i].text;
        TRY(find_first_separator(call, within, pair));
        struct slice at = within->match;
        map_builder_put(call->arena, &map, call->result->type->key,
                        text_value(at.data ? slice_between(pair.data, at.data) : pair),
                        at.data ? text_value(slice_between(text_end(at), text_end(pair))) : NULL_VALUE);
    }
    return give_items(call, row, map.entries, 2 * (size_t)map.keys.count);
}

static int bind_pattern(struct binding *binding) {
    return bind_try_compile(binding, 1, compile_pattern);
}

static int bind_split(struct binding *binding) {
    TRY(bind_pattern(binding));
    return bind_string_array(binding);
}

static int bind_text_to_map(struct binding *binding) {
    binding->bound->type = type_map(binding->arena, type_of(TYPE_STRING), type_of(TYPE_STRING));
    TRY(bind_pattern(binding));
    return bind_try_compile(binding, 2, compile_pattern);
}

static const struct function functions[] = {
    {.names = "rlike regexp",
     .usage = "STRING str RLIKE STRING regex",
     .help = "Whether a Java regular expression matches any part of the text.",
     .example = "'order 42' RLIKE '[0-9]+$'",
     .yields = "true",
     .returns = TYPE_BOOLEAN,
     .kernel = rlike,
     .bind = bind_pattern,
     .risky_args = ARG(1)},
    {.names = "regexp_extract",
     .usage = "(STRING str, STRING regex [, INT group])",
     .help = "A group (1 unless given) of the first match, or empty text if there is no match.",
     .example = "regexp_extract('id=42;', '=([0-9]+)')",
     .yields = "42",
     .returns = TYPE_STRING,
     .kernel = extract,
     .bind = bind_pattern,
     .risky_args = ARG(1) | ARG(2)},
    {.names = "regexp_replace",
     .usage = "(STRING str, STRING regex, STRING new)",
     .help = "The text with every match replaced. $1 in the new text stands for group 1.",
     .example = "regexp_replace('a-b', '(.)-(.)', '$2+$1')",
     .yields = "b+a",
     .returns = TYPE_STRING,
     .kernel = replace_all,
     .bind = bind_pattern,
     .risky_args = ARG(1) | ARG(2)},
    {.names = "split",
     .usage = "(STRING str, STRING regex)",
     .help = "The pieces between matches, empty ones included.",
     .example = "split('a,b;;c', '[,;]')",
     .yields = "[\"a\",\"b\",\"\",\"c\"]",
     .kernel = split,
     .bind = bind_split,
     .risky_args = ARG(1)},
    {.names = "str_to_map",
     .usage = "(STRING str [, STRING between_pairs [, STRING within_pair]])",
     .help = "Splits text into a map, by regular expressions that are ',' and ':' unless given.",
     .example = "str_to_map('a:1,b:2')",
     .yields = "{\"a\":\"1\",\"b\":\"2\"}",
     .kernel = text_to_map,
     .nulls = NULLS_PASSED,
     .bind = bind_text_to_map,
     .risky_args = ARG(1) | ARG(2)},
};

FAMILY(regexp, "Patterns", FUNCTION_SCALAR, functions);
