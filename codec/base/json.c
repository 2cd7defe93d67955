#include "codec/base/json.h"

#include "codec/base/buffer.h"
#include "codec/base/utf8.h"
#include "codec/base/word.h"

static inline void skip_blanks(struct slice *rest) {
    while (rest->size && rest->data[0] <= ' ' &&
           (rest->data[0] == ' ' || rest->data[0] == '\t' || rest->data[0] == '\n' || rest->data[0] == '\r'))
        *rest = slice_skip(*rest, 1);
}

static inline bool take(struct slice *rest, char wanted) {
    bool present = rest->size && rest->data[0] == wanted;
    if (present)
        *rest = slice_skip(*rest, 1);
    return present;
}

/* Of the \uXXXX that starts the text; -1 if there is none. */
static int32_t code_unit(struct slice text) {
    if (text.size < 6 || text.data[0] != '\\' || text.data[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (size_t i = 2; i < 6; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0'), letter = (unsigned)((text.data[i] | 0x20) - 'a');
        if (digit > 9 && letter > 5)
            return -1;
        unit = unit << 4 | (int32_t)(digit <= 9 ? digit : letter + 10);
    }
    return unit;
}

static const char escaped_bytes[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};

static inline void skip_plain_bytes(struct slice *rest) {
    while (rest->size >= 8) {
        uint64_t word = word_load(rest->data), stops = word_equal(word, '"') | word_equal(word, '\\');
        if (stops) {
            *rest = slice_skip(*rest, word_first(stops));
            return;
        }
        *rest = slice_skip(*rest, 8);
    }
    while (rest->size && rest->data[0] != '"' && rest->data[0] != '\\')
        *rest = slice_skip(*rest, 1);
}

static inline bool skip_string(struct slice *rest, bool strict) {
    if (!take(rest, '"'))
        return false;
    for (;;) {
        skip_plain_bytes(rest);
        if (take(rest, '"'))
            return true;
        if (rest->size < 2)
            return false;
        if (rest->data[1] == 'u' ? code_unit(*rest) < 0 : strict && !escaped_bytes[(uint8_t)rest->data[1]])
            return false;
        *rest = slice_skip(*rest, 2);
    }
}

static inline bool skip_digits(struct slice *rest) {
    size_t before = rest->size;
    while (rest->size && (unsigned)(rest->data[0] - '0') <= 9)
        *rest = slice_skip(*rest, 1);
    return rest->size < before;
}

static inline bool skip_number(struct slice *rest) {
    take(rest, '-');
    if (!(take(rest, '0') || skip_digits(rest)) || (take(rest, '.') && !skip_digits(rest)))
        return false;
    if (!take(rest, 'e') && !take(rest, 'E'))
        return true;
    (void)(take(rest, '+') || take(rest, '-'));
    return skip_digits(rest);
}

static inline bool skip_word(struct slice *rest, struct slice word) {
    bool present = slice_starts_with(*rest, word);
    if (present)
        *rest = slice_skip(*rest, word.size);
    return present;
}

static bool skip_container(struct slice *rest, const struct json_cursor *outer) {
    struct json_cursor cursor = json_open(*rest, rest->data[0]);
    struct slice key, value;
    cursor.depth = outer->depth + 1;
    cursor.strict = outer->strict;
    cursor.malformed |= outer->depth >= JSON_MAX_NESTING;
    while (json_next(&cursor, &key, &value)) {
    }
    *rest = cursor.rest;
    return !cursor.malformed;
}

static ALWAYS_INLINE bool skip_value(struct slice *rest, const struct json_cursor *outer) {
    struct slice inner;
    bool valid;
    switch (rest->size ? rest->data[0] : 0) {
    case '"':
        return skip_string(rest, outer->strict);
    case '{':
    case '[':
        inner = *rest; /* lets the caller's slice stay in registers */
        valid = skip_container(&inner, outer);
        *rest = inner;
        return valid;
    case 't':
        return skip_word(rest, SLICE("true"));
    case 'f':
        return skip_word(rest, SLICE("false"));
    case 'n':
        return skip_word(rest, SLICE("null"));
    default:
        return skip_number(rest);
    }
}

static ALWAYS_INLINE bool take_value(struct slice *rest, const struct json_cursor *outer, struct slice *value) {
    skip_blanks(rest);
    const char *start = rest->data;
    if (!skip_value(rest, outer))
        return false;
    *value = slice_between(start, rest->data);
    skip_blanks(rest);
    return true;
}

bool json_take_value(struct slice *rest, struct slice *value) {
    return take_value(rest, &(struct json_cursor){0}, value);
}

struct json_cursor json_open(struct slice text, char opener) {
    skip_blanks(&text);
    bool opened = take(&text, opener);
    skip_blanks(&text);
    return (struct json_cursor){text, opener == '{' ? '}' : ']', .malformed = !opened};
}

static inline bool take_key(struct slice *rest, bool strict, struct slice *key) {
    skip_blanks(rest);
    const char *start = rest->data;
    if (!skip_string(rest, strict))
        return false;
    *key = slice_between(start, rest->data);
    skip_blanks(rest);
    return take(rest, ':');
}

bool json_next(struct json_cursor *cursor, struct slice *key, struct slice *value) {
    if (cursor->malformed || take(&cursor->rest, cursor->closer))
        return false;
    struct slice rest = cursor->rest;
    bool valid = (!cursor->started || take(&rest, ',')) &&
                 (cursor->closer == ']' || take_key(&rest, cursor->strict, key)) && take_value(&rest, cursor, value);
    cursor->rest = rest;
    cursor->started = true;
    cursor->malformed = !valid;
    return valid;
}

/* Half of a surrogate pair, alone, is no character. */
static uint32_t take_character(struct slice *rest) {
    int32_t unit = code_unit(*rest);
    *rest = slice_skip(*rest, 6);
    if (unit >> 11 != 0x1B)
        return (uint32_t)unit;
    int32_t low = code_unit(*rest);
    if (unit >> 10 != 0x36 || low >> 10 != 0x37)
        return '?';
    *rest = slice_skip(*rest, 6);
    return (uint32_t)(0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF)));
}

struct slice json_text(struct arena *arena, struct slice value) {
    if (value.data[0] != '"')
        return value;
    struct slice rest = {value.data + 1, value.size - 2};
    if (!memchr(rest.data, '\\', rest.size))
        return rest;
    char *text = arena_bytes(arena, rest.size + BUFFER_PADDING), *end = text;
    while (rest.size) {
        bool escaped = rest.data[0] == '\\';
        if (escaped && rest.data[1] == 'u') {
            end = utf8_put(end, take_character(&rest));
        } else {
            char byte = rest.data[escaped];
            *end++ = escaped && escaped_bytes[(uint8_t)byte] ? escaped_bytes[(uint8_t)byte] : byte;
            rest = slice_skip(rest, 1 + escaped);
        }
    }
    arena_give_back(arena, end);
    return slice_between(text, end);
}
