/* get_json_object and json_tuple. One pass over a document both checks it and finds the wanted members, since Hive
 * gives NULL for one that is faulty anywhere, such as a log line that was cut short. Answers are borrowed from it. */
#include "codec/base/json.h"
#include "codec/serde/lone_value.h"
#include "codec/value/parse.h"
#include "codec/value/print.h"
#include "query/func/kernel_internal.h"
#include "query/func/text/json_shape.h"

#include <ctype.h>

#define NOTHING ((struct slice){0})

enum { EVERY_ELEMENT = -1 };

/* The part of a path between two dots: a key, then any subscripts. */
struct json_step {
    struct slice key; /* empty at a root that is an array */
    LIST_OF(int64_t);
};

struct json_path {
    LIST_OF(struct json_step);
    struct slice *keys;       /* of the steps, side by side */
    struct json_shape *shape; /* NULL unless the path is only keys */
};

struct json_state {
    struct compile_cache path;
    struct buffer *buffer;
    struct slice by_shape[JSON_MANY]; /* the results for the current run of JSON_MANY rows */
};

static bool is_a(struct slice value, char opener) {
    return value.size && value.data[0] == opener;
}

static struct json_step read_step(struct arena *arena, struct slice text) {
    struct json_step step = {.key = {text.data, 0}};
    while (step.key.size < text.size &&
           (isalnum((uint8_t)text.data[step.key.size]) || memchr("_-: \t", text.data[step.key.size], 5)))
        step.key.size++;
    struct slice piece, inside;
    for (slice_next_piece(&text, '[', &piece); slice_next_piece(&text, '[', &piece);) {
        int64_t index = EVERY_ELEMENT;
        if (slice_next_piece(&piece, ']', &inside) && piece.data &&
            (slice_equal(inside, SLICE("*")) || (isdigit((uint8_t)inside.data[0]) && parse_integer(inside, &index))))
            LIST_PUSH(arena, &step, index);
    }
    return step;
}

/* A path that Hive does not take compiles to NULL, and finds nothing. */
static int compile_path(const struct call *call, struct arena *arena, struct slice source, void **compiled) {
    struct json_path *path = ARENA_NEW(arena, struct json_path);
    *compiled = NULL;
    bool whole = source.size == 1;
    if (!text_take(&source, '$') || (source.size && !text_take(&source, '.') && source.data[0] != '['))
        return 0;
    for (struct slice piece; !whole && slice_next_piece(&source, '.', &piece);) {
        struct json_step step = read_step(arena, piece);
        if (!step.key.size && (path->count || !is_a(piece, '[') || !step.count))
            return 0;
        LIST_PUSH(arena, path, step);
    }
    path->keys = ARENA_ARRAY(arena, struct slice, path->count);
    bool has_subscripts = false;
    for (size_t i = 0; i < path->count; i++) {
        path->keys[i] = path->items[i].key;
        has_subscripts |= path->items[i].count > 0;
    }
    if (path->count && !has_subscripts && call->args[1].constant)
        path->shape = json_shape_new(arena);
    *compiled = path;
    return 0;
}

/* An escape only ever makes a key longer than its text. */
static ALWAYS_INLINE bool key_is(struct arena *arena, struct slice quoted, struct slice wanted) {
    if (quoted.size == wanted.size + 2)
        return bytes_equal(quoted.data + 1, wanted.data, wanted.size) && !memchr(wanted.data, '\\', wanted.size);
    return quoted.size > wanted.size + 2 &&
           (!wanted.size || quoted.data[1] == wanted.data[0] || quoted.data[1] == '\\') &&
           text_equal(json_text(arena, quoted), wanted);
}

/* Several values that a step found, as the text of an array, so that the next step can treat them like any other. */
struct gathered {
    struct buffer *text;
    size_t count;
};

static void gather(struct gathered *all, struct slice value) {
    buffer_append_byte(all->text, all->count++ ? ',' : '[');
    buffer_append(all->text, value);
}

/* False if the text is no well-formed array. */
static bool gather_elements(struct gathered *all, struct slice array, int64_t index) {
    struct json_cursor cursor = json_open(array, '[');
    struct slice element;
    for (int64_t i = 0; json_next(&cursor, NULL, &element); i++)
        if (index == i || index == EVERY_ELEMENT)
            gather(all, element);
    return !cursor.malformed;
}

static struct slice finish_gathering(struct arena *arena, struct gathered *all) {
    buffer_append_byte(all->text, ']');
    struct slice text = all->count ? arena_slice(arena, buffer_slice(all->text)) : NOTHING;
    all->text->size = all->count = 0;
    return text;
}

/* In an array, a key picks from every object, and the arrays that it finds run together. */
static struct slice pick_from_each(struct arena *arena, struct gathered *all, struct slice value, struct slice key) {
    struct json_cursor cursor = json_open(value, '[');
    for (struct slice element; json_next(&cursor, NULL, &element);) {
        struct slice member = json_find(arena, element, &key, 1, &(size_t){0});
        if (member.data && !is_a(member, 'n') && !gather_elements(all, member, EVERY_ELEMENT))
            gather(all, member);
    }
    return finish_gathering(arena, all);
}

static struct slice follow_subscripts(struct arena *arena, struct gathered *all, struct slice value,
                                      const struct json_step *step) {
    if (!gather_elements(all, value, step->items[0]))
        all->count = 0;
    for (size_t i = 1; i < step->count; i++) {
        struct json_cursor cursor = json_open(finish_gathering(arena, all), '[');
        for (struct slice array; json_next(&cursor, NULL, &array);)
            gather_elements(all, array, step->items[i]);
    }
    bool alone = all->count == 1;
    struct slice found = finish_gathering(arena, all);
    return alone ? (struct slice){found.data + 1, found.size - 2} : found;
}

static bool is_real_number(struct slice value) {
    if (value.data[0] != '-' && !isdigit((uint8_t)value.data[0]))
        return false;
    for (size_t i = 1; i < value.size; i++)
        if (value.data[i] == '.' || (value.data[i] | 0x20) == 'e')
            return true;
    return false;
}

/* As Java writes what it has read: without blanks, with the plainest escapes, and 2.50 as 2.5. */
static void append_compact(struct arena *arena, struct buffer *out, struct slice rest) {
    while (rest.size) {
        struct slice scalar;
        double real;
        if (strchr("{}[],:", rest.data[0]) || (uint8_t)rest.data[0] <= ' ' || !json_take_value(&rest, &scalar)) {
            if ((uint8_t)rest.data[0] > ' ')
                buffer_append_byte(out, rest.data[0]);
            rest = slice_skip(rest, 1);
        } else if (is_a(scalar, '"')) {
            json_print_string(out, json_text(arena, scalar));
        } else if (is_real_number(scalar) && parse_double(scalar, &real)) {
            out->size = print_double(buffer_reserve(out, PRINT_MAX_BYTES), real) - out->data;
        } else {
            buffer_append(out, scalar);
        }
    }
}

static ALWAYS_INLINE struct value as_answer(const struct call *call, struct slice value) {
    if (!value.data || is_a(value, 'n'))
        return NULL_VALUE;
    if (!is_a(value, '{') && !is_a(value, '[') && !is_real_number(value))
        return text_value(json_text(call->arena, value));
    struct buffer *out = scratch_buffer(call, &THREAD_STATE(call, struct json_state)->buffer);
    append_compact(call->arena, out, value);
    return text_value(arena_slice(call->arena, buffer_slice(out)));
}

static ALWAYS_INLINE struct slice follow_path(struct arena *arena, struct buffer *scratch, const struct json_path *path,
                                              struct slice value) {
    struct gathered all = {.text = scratch};
    for (size_t at = 0, taken; value.data && at < path->count; at += taken) {
        taken = 1;
        if (at > 0 && is_a(value, '[')) {
            value = pick_from_each(arena, &all, value, path->keys[at]);
        } else if (path->keys[at].size) {
            while (at + taken < path->count && !path->items[at + taken - 1].count)
                taken++;
            value = json_find(arena, value, path->keys + at, taken, &taken);
        }
        if (value.data && path->items[at + taken - 1].count)
            value = follow_subscripts(arena, &all, value, &path->items[at + taken - 1]);
    }
    return value;
}

static struct slice whole_container(struct slice document) {
    struct slice value;
    return json_take_value(&document, &value) && (is_a(value, '{') || is_a(value, '[')) ? value : NOTHING;
}

ROW_KERNEL(get_object) {
    struct json_state *state = THREAD_STATE(call, struct json_state);
    if (row == 0 || !call->args[1].constant)
        TRY(compile_cache_update(call, &state->path, text_at(call, 1, row), compile_path));
    const struct json_path *path = state->path.compiled;
    struct slice document = text_at(call, 0, row);
    if (!path)
        return give_null(call, row);
    struct json_shape *shape = call->args[1].constant ? path->shape : NULL;
    if (shape && row % JSON_MANY == 0)
        json_shape_find(shape, call->args[0].texts + row, MIN(call->rows - row, JSON_MANY), state->by_shape);
    struct slice found = shape ? state->by_shape[row % JSON_MANY] : NOTHING;
    if (!found.data) {
        found = path->count ? follow_path(call->arena, scratch_buffer(call, &state->buffer), path, document)
                            : whole_container(document);
        if (shape && (uintptr_t)found.data - (uintptr_t)document.data < document.size)
            json_shape_offer(shape, document, found);
    }
    struct value answer = as_answer(call, found);
    return answer.null ? give_null(call, row) : give_text(call, row, answer.text);
}

static int emit_members(const struct call *call, size_t row, emit_function *emit, void *receiver) {
    size_t count = call->arg_count - 1;
    struct value *values = ARENA_ARRAY(call->arena, struct value, count);
    struct json_cursor cursor = json_open(text_at(call, 0, row), '{');
    for (struct slice key, value; json_next(&cursor, &key, &value);)
        for (size_t i = 0; i < count; i++)
            if (key_is(call->arena, key, text_at(call, i + 1, row)) && !null_at(call, i + 1, row))
                values[i].text = value;
    for (size_t i = 0; i < count; i++)
        values[i] = as_answer(call, cursor.malformed ? NOTHING : values[i].text);
    return emit(receiver, values, call->err);
}

ROW_KERNEL(read_typed) {
    struct slice text = slice_trim(text_at(call, 0, row));
    struct column column = {.name = "json", .type = call->result->type};
    struct value value = NULL_VALUE;
    if (!*call->state)
        TRY(lone_value_open(call->thread_arena, SERDE_JSON, NULL, column, (struct lone_value **)call->state,
                            call->err));
    if (!text.size || lone_value_read(*call->state, call->arena, text, &value))
        return give_value(call, row, value);
    char excerpt[EXCERPT_BYTES];
    return fail(call->err, EINVAL, "json_read cannot read %s as %s", text_excerpt(excerpt, text),
                type_name(call->arena, column.type));
}

static int bind_typed(struct binding *binding) {
    return type_parse(binding->arena, bind_constant(binding, 1).text, &binding->bound->type, binding->err);
}

static const struct function functions[] = {
    {.names = "get_json_object",
     .usage = "(STRING json, STRING path)",
     .help = "What lies at a path of $, .key, [n] and [*], as text. NULL if nothing does, or the JSON is faulty.",
     .example = "get_json_object('{\"a\": [{\"b\": 5}]}', '$.a[0].b')",
     .yields = "5",
     .returns = TYPE_STRING,
     .kernel = get_object},
    {.names = "json_read",
     .usage = "(STRING json, constant STRING type)",
     .help = "The JSON as a value of the type. It is an error if it does not fit.",
     .example = "json_read('{\"a\": [1, 2]}', 'struct<a:array<int>>').a[1]",
     .yields = "2",
     .kernel = read_typed,
     .bind = bind_typed,
     .risky_args = ARG(0)},
};

FAMILY(json, "JSON, URLs and XML", FUNCTION_SCALAR, functions);

static const struct function table_functions[] = {
    {.names = "json_tuple",
     .usage = "(STRING json, STRING key, ...)",
     .help = "One row with the values of an object's keys, as text.",
     .example = "json_tuple('{\"a\": 1, \"b\": \"x\"}', 'b', 'c')",
     .yields = "x\tNULL",
     .bind = bind_string_tuple,
     .generate = emit_members},
};

FAMILY(json_table, "Table functions", FUNCTION_TABLE, table_functions);
