/* Checks JSON text and finds values in it, without building a tree. It is written by hand because that takes 70 ns
 * for a typical row, where yajl takes 381, and JSON tables and get_json_object spend most of their time here. */
#include "codec/base/json.h"

#include "codec/base/buffer.h"
#include "codec/base/utf8.h"
#include "codec/base/word.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LANES = 16, WINDOW = 64 };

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

#ifdef __SSE2__
/* A bit for each quote and backslash among LANES bytes. */
static ALWAYS_INLINE unsigned find_stops(const char *text) {
    __m128i bytes = _mm_loadu_si128((const void *)text);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')) |
                                       _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
}
#endif

/* Marks the quotes and backslashes among the WINDOW bytes from `from`. Near the end, loads overlap. */
static ALWAYS_INLINE void move_window(struct json_scanner *scanner, const char *from) {
    scanner->window = from;
    scanner->stops = 0;
#ifdef __SSE2__
    if (scanner->end - scanner->begin >= LANES) {
        const char *last = scanner->end - LANES, *first = MIN(from, last);
        for (ptrdiff_t i = 0; i < WINDOW; i += LANES) {
            ptrdiff_t offset = MIN(i, last - first);
            scanner->stops |= (uint64_t)find_stops(first + offset) << offset;
        }
        scanner->stops >>= from - first;
        return;
    }
#endif
    for (ptrdiff_t i = 0; i < MIN(WINDOW, scanner->end - from); i++)
        scanner->stops |= (uint64_t)(from[i] == '"' || from[i] == '\\') << i;
}

static ALWAYS_INLINE struct json_scanner start_scanner(struct slice text) {
    struct json_scanner scanner = {.begin = text.data, .end = text.data + text.size};
    move_window(&scanner, text.data);
    return scanner;
}

/* Well-formed text has stops only in strings, and every other byte is looked at, so they can be taken in turn. */
static ALWAYS_INLINE const char *next_stop(struct json_scanner *scanner) {
    while (UNLIKELY(!scanner->stops)) {
        if (scanner->end - scanner->window <= WINDOW)
            return NULL;
        move_window(scanner, scanner->window + WINDOW);
    }
    const char *stop = scanner->window + __builtin_ctzll(scanner->stops);
    scanner->stops &= scanner->stops - 1;
    return stop;
}

static ALWAYS_INLINE char peek(const struct json_scanner *scanner, const char *at) {
    return UNLIKELY(at == scanner->end) ? '!' : *at;
}

/* Passes over blanks, and returns the byte after them. */
static ALWAYS_INLINE char next_byte(const struct json_scanner *scanner, const char **at) {
    char byte = peek(scanner, *at);
    while (UNLIKELY(byte <= ' ') && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r'))
        byte = peek(scanner, ++*at);
    return byte;
}

/* Each skip_ function returns the end of what it passes over, or NULL if that is malformed. */
static ALWAYS_INLINE const char *skip_string(struct json_scanner *scanner, bool strict, bool *escaped) {
    next_stop(scanner);
    for (const char *stop; (stop = next_stop(scanner)); *escaped = true) {
        if (!UNLIKELY(*stop == '\\'))
            return stop + 1;
        struct slice escape = slice_between(stop, scanner->end);
        if (escape.size < 2 || (stop[1] == 'u' ? code_unit(escape) < 0 : strict && !escaped_bytes[(uint8_t)stop[1]]))
            return NULL;
        if (stop[1] == '"' || stop[1] == '\\')
            next_stop(scanner);
    }
    return NULL;
}

static ALWAYS_INLINE const char *skip_digits(const struct json_scanner *scanner, const char *start) {
    const char *at = start;
    for (size_t digits = 8; digits == 8 && scanner->end - at >= 8; at += digits)
        digits = word_first(word_below(word_load(at) ^ EVERY_BYTE('0'), 10) ^ EVERY_BYTE(0x80));
    while ((unsigned)(peek(scanner, at) - '0') <= 9)
        at++;
    return at > start ? at : NULL;
}

static ALWAYS_INLINE const char *skip_number(const struct json_scanner *scanner, const char *start) {
    start += peek(scanner, start) == '-';
    const char *at = skip_digits(scanner, start);
    if (!at || ((*start == '0') & (at > start + 1)))
        return NULL;
    if (peek(scanner, at) == '.' && !(at = skip_digits(scanner, at + 1)))
        return NULL;
    if ((peek(scanner, at) | 0x20) != 'e')
        return at;
    at++;
    return skip_digits(scanner, at + (peek(scanner, at) == '+' || peek(scanner, at) == '-'));
}

/* A number, true, false or null. */
static ALWAYS_INLINE const char *skip_literal(const struct json_scanner *scanner, const char *at) {
    char first = peek(scanner, at);
    if (first <= '9')
        return skip_number(scanner, at);
    size_t size = 4 + (first == 'f');
    const char *last_four = first == 'f' ? "alse" : first == 't' ? "true" : "null";
    return (size_t)(scanner->end - at) >= size && memcmp(at + size - 4, last_four, 4) == 0 ? at + size : NULL;
}

static ALWAYS_INLINE const char *skip_scalar(struct json_scanner *scanner, const char *at, bool strict) {
    return peek(scanner, at) == '"' ? skip_string(scanner, strict, &(bool){false}) : skip_literal(scanner, at);
}

/* Passes over a key, its colon and the blanks around them. */
static ALWAYS_INLINE const char *skip_key(struct json_scanner *scanner, const char *at, bool strict, struct slice *key,
                                          bool *escaped) {
    const char *end = next_byte(scanner, &at) == '"' ? skip_string(scanner, strict, escaped) : NULL;
    if (!end)
        return NULL;
    *key = slice_between(at, end);
    if (next_byte(scanner, &end) != ':')
        return NULL;
    end++;
    next_byte(scanner, &end);
    return end;
}

struct json_search {
    struct arena *arena;
    const struct slice *keys;
    size_t count;
    size_t on_path;  /* the depth of the innermost open object that the keys lead to */
    size_t awaited;  /* the depth at which the found value will end, or 0 */
    size_t followed; /* the keys that led to it */
    struct slice found;
};

/* Keys are short, and most differ in size or at once. */
static ALWAYS_INLINE bool key_equal(struct slice a, struct slice b) {
    if (a.size != b.size)
        return false;
    size_t same = 0;
    while (same < a.size && a.data[same] == b.data[same])
        same++;
    return same == a.size;
}

static ALWAYS_INLINE void consider_member(struct json_search *search, struct slice key, bool escaped, const char *value,
                                          char first) {
    key = UNLIKELY(escaped) ? json_text(search->arena, key) : (struct slice){key.data + 1, key.size - 2};
    if (!key_equal(key, search->keys[search->on_path - 1]))
        return;
    bool descends = first == '{' && search->on_path < search->count;
    search->found.data = descends ? NULL : value;
    search->followed = search->on_path;
    search->awaited = descends ? 0 : search->on_path;
    search->on_path += descends;
}

/* After a value or an opener, passes over closers, and then the comma before the next item. */
static ALWAYS_INLINE const char *skip_closers(struct json_scanner *scanner, const char *at, const char *closers,
                                              size_t *depth, struct json_search *search) {
    for (; *depth; at++, --*depth) {
        if (search && search->awaited == *depth) {
            search->found.size = at - search->found.data;
            search->awaited = 0;
        }
        char byte = next_byte(scanner, &at);
        if (byte == ',')
            return at + 1;
        if (byte != closers[*depth - 1])
            return NULL;
        if (search)
            search->on_path -= search->on_path == *depth;
    }
    return at;
}

/* `search` may be NULL. */
static ALWAYS_INLINE const char *skip_value(struct json_scanner *scanner, const char *at, bool strict,
                                            struct json_search *search) {
    char closers[JSON_MAX_NESTING];
    for (size_t depth = 0; at;) {
        char first = next_byte(scanner, &at);
        bool opens = (first | 0x20) == '{';
        if (opens && depth == JSON_MAX_NESTING)
            return NULL;
        if (opens)
            closers[depth++] = (char)(first + 2);
        at = opens ? at + 1 : skip_scalar(scanner, at, strict);
        if (at && (!opens || next_byte(scanner, &at) == first + 2))
            at = skip_closers(scanner, at, closers, &depth, search);
        if (!at || !depth)
            return at;
        if (closers[depth - 1] != '}')
            continue;
        struct slice key;
        bool escaped = false;
        at = skip_key(scanner, at, strict, &key, &escaped);
        if (at && search && search->on_path == depth)
            consider_member(search, key, escaped, at, peek(scanner, at));
    }
    return NULL;
}

static const char *skip_container(struct json_scanner *scanner, const char *at, bool strict) {
    struct json_scanner in_registers = *scanner;
    at = skip_value(&in_registers, at, strict, NULL);
    *scanner = in_registers;
    return at;
}

static ALWAYS_INLINE bool take_value(struct json_scanner *scanner, const char *at, bool strict, struct slice *value,
                                     struct slice *rest) {
    const char *end = (next_byte(scanner, &at) | 0x20) == '{' ? skip_container(scanner, at, strict)
                                                              : skip_scalar(scanner, at, strict);
    if (!end)
        return false;
    *value = slice_between(at, end);
    next_byte(scanner, &end);
    *rest = slice_between(end, scanner->end);
    return true;
}

bool json_take_value(struct slice *rest, struct slice *value) {
    struct json_scanner scanner = start_scanner(*rest);
    return take_value(&scanner, rest->data, false, value, rest);
}

struct slice json_find(struct arena *arena, struct slice object, const struct slice *keys, size_t count,
                       size_t *followed) {
    struct json_scanner scanner = start_scanner(object);
    struct json_search search = {.arena = arena, .keys = keys, .count = count, .on_path = 1};
    if (next_byte(&scanner, &object.data) != '{' || !skip_value(&scanner, object.data, false, &search) ||
        !search.found.data)
        return (struct slice){0};
    *followed = search.followed;
    return search.found;
}

struct json_cursor json_open(struct slice text, char opener) {
    struct json_scanner scanner = start_scanner(text);
    const char *at = text.data;
    bool opened = next_byte(&scanner, &at) == opener;
    at += opened;
    next_byte(&scanner, &at);
    return (struct json_cursor){
        .rest = slice_between(at, scanner.end), .scanner = scanner, .closer = (char)(opener + 2), .malformed = !opened};
}

bool json_next(struct json_cursor *cursor, struct slice *key, struct slice *value) {
    const char *at = cursor->rest.data;
    if (cursor->malformed)
        return false;
    if (peek(&cursor->scanner, at) == cursor->closer) {
        cursor->rest = slice_skip(cursor->rest, 1);
        return false;
    }
    if (cursor->started)
        at = peek(&cursor->scanner, at) == ',' ? at + 1 : NULL;
    if (at && cursor->closer == '}')
        at = skip_key(&cursor->scanner, at, cursor->strict, key, &(bool){false});
    cursor->started = true;
    cursor->malformed = !at || !take_value(&cursor->scanner, at, cursor->strict, value, &cursor->rest);
    return !cursor->malformed;
}

/* NULL unless the joint is there. */
static ALWAYS_INLINE const char *skip_joint(const char *at, const char *end, struct slice joint) {
    if ((size_t)(end - at) < joint.size)
        return NULL;
    for (; joint.size > 8; at += 8, joint = slice_skip(joint, 8))
        if (word_load(at) != word_load(joint.data))
            return NULL;
    return (word_load(at) ^ word_load(joint.data)) << (64 - 8 * joint.size) ? NULL : at + joint.size;
}

/* In padded text. NULL if it has an escape or no end. */
static ALWAYS_INLINE const char *skip_plain_string(const char *at, const char *end) {
#ifdef __SSE2__
    for (at++; at < end; at += LANES) {
        unsigned stops = find_stops(at);
        if (stops) {
            at += __builtin_ctz(stops);
            return at < end && *at == '"' ? at + 1 : NULL;
        }
    }
#else
    (void)at, (void)end;
#endif
    return NULL;
}

static __attribute__((noinline)) const char *skip_any_value(const char *at, const char *end) {
    struct json_scanner scanner = start_scanner(slice_between(at, end));
    return skip_container(&scanner, at, true);
}

/* Returns the end of the value that follows the joint, or NULL. */
static ALWAYS_INLINE const char *match_value(const char *at, const char *end, struct slice joint) {
    const char *start = skip_joint(at, end, joint);
    if (!start || (uint8_t)*start <= ' ')
        return NULL;
    at = *start == '"' ? skip_plain_string(start, end) : skip_literal(&(struct json_scanner){.end = end}, start);
    return UNLIKELY(!at) ? skip_any_value(start, end) : at;
}

/* A value at a time through all the objects, as within one each step must wait for the last. */
void json_match(const struct slice *objects, size_t object_count, const struct slice *joints, size_t count,
                struct slice *const *values, bool *restrict matches) {
    const char *places[JSON_MANY];
    for (size_t row = 0; row < object_count; row++)
        places[row] = objects[row].data;
    for (size_t i = 0; i < count; i++) {
        const struct slice joint = joints[i];
        struct slice *restrict found = values[i];
        for (size_t row = 0; row < object_count; row++) {
            const char *at = places[row];
            if (at && (places[row] = match_value(at, objects[row].data + objects[row].size, joint)) && found)
                found[row] = slice_between(at + joint.size, places[row]);
        }
    }
    for (size_t row = 0; row < object_count; row++) {
        const char *end = objects[row].data + objects[row].size;
        matches[row] = places[row] && skip_joint(places[row], end, joints[count]) == end;
    }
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
