/* Learns a shape, and learns another less and less often while documents keep differing. */
#include "query/func/text/json_shape.h"

#include "codec/base/buffer.h"
#include "codec/base/json.h"
#include "codec/base/text.h"

enum { MOST_VALUES = 128, LONGEST_DOCUMENT = 16 * KIB, LONGEST_PAUSE = 16 * KIB };

struct json_shape {
    struct buffer *example;
    struct arena *copies;
    struct slice joints[MOST_VALUES + 1], values[MOST_VALUES]; /* the joints are in the example */
    size_t count, wanted;                                      /* count is 0 while there is no shape */
    bool opens_arrays;                                         /* or else an array is one value, of any length */
    size_t pause, pause_left;                                  /* documents to pass over before learning again */
};

struct json_shape *json_shape_new(struct arena *arena) {
    struct json_shape *shape = ARENA_NEW(arena, struct json_shape);
    shape->example = buffer_in(arena);
    shape->copies = arena_child(arena);
    return shape;
}

static struct slice with_padding(struct arena *copies, struct slice text) {
    if (!text.size || text.size > LONGEST_DOCUMENT)
        return (struct slice){0};
    if (can_read_past(text_end(text), BUFFER_PADDING))
        return text;
    return (struct slice){.data = memcpy(arena_bytes(copies, text.size + BUFFER_PADDING), text.data, text.size),
                          .size = text.size};
}

void json_shape_find(struct json_shape *shape, const struct slice *documents, size_t count, struct slice *found) {
    if (!shape->count) {
        memset(found, 0, count * sizeof *found);
        return;
    }
    struct slice texts[JSON_MANY] = {0};
    arena_reset(shape->copies);
    for (size_t i = 0; i < count; i++)
        texts[i] = with_padding(shape->copies, documents[i]);
    struct slice *values[shape->count];
    for (size_t i = 0; i < shape->count; i++)
        values[i] = i == shape->wanted ? found : NULL;
    bool is_match[JSON_MANY];
    json_match(texts, count, shape->joints, shape->count, values, is_match);
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        matches += is_match[i];
        found[i].data = is_match[i] ? documents[i].data + (found[i].data - texts[i].data) : NULL;
    }
    shape->pause_left = shape->pause = 2 * matches > count ? 0 : MIN(2 * shape->pause + JSON_MANY, LONGEST_PAUSE);
    shape->count = shape->pause ? 0 : shape->count;
}

/* False if there are too many values. Each container counts as one, which also bounds the depth. */
static bool list_values(struct json_shape *shape, struct slice value, const char *wanted, size_t *room) {
    char opener = value.data[0];
    if (!(*room)--)
        return false;
    if (value.data == wanted || !(opener == '{' || (opener == '[' && shape->opens_arrays))) {
        shape->wanted = value.data == wanted ? shape->count : shape->wanted;
        shape->values[shape->count++] = value;
        return true;
    }
    struct json_cursor cursor = json_open(value, opener);
    for (struct slice key, member; json_next(&cursor, &key, &member);)
        if (!list_values(shape, member, wanted, room))
            return false;
    return !cursor.malformed;
}

void json_shape_offer(struct json_shape *shape, struct slice document, struct slice wanted) {
    if (shape->count || document.size > LONGEST_DOCUMENT || (shape->pause_left && shape->pause_left--))
        return;
    shape->example->size = 0;
    buffer_append(shape->example, document);
    shape->opens_arrays = !shape->opens_arrays;
    shape->wanted = SIZE_MAX;
    const char *at = shape->example->data, *end = at + document.size;
    if (!list_values(shape, buffer_slice(shape->example), at + (wanted.data - document.data), &(size_t){MOST_VALUES}) ||
        shape->wanted == SIZE_MAX) {
        shape->count = 0;
        shape->pause_left = LONGEST_PAUSE;
        return;
    }
    for (size_t i = 0; i < shape->count; at = shape->values[i].data + shape->values[i].size, i++)
        shape->joints[i] = slice_between(at, shape->values[i].data);
    shape->joints[shape->count] = slice_between(at, end);
}
