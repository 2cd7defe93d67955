/* JsonSerDe: an object on each line, whose keys name the columns in any case. Other keys are ignored. The OpenX
 * JsonSerDe is the same, but can map keys to other names, and is more lenient with times and arrays. */
#include "codec/base/ascii.h"
#include "codec/base/json.h"
#include "codec/serde/internal.h"
#include "codec/serde/timestamp_formats.h"
#include "codec/value/print.h"

enum { SEARCHED_COLUMNS = 16 }; /* more are looked up by hash */

/* The type with its structs' fields named as they are in the file. */
static const struct type *with_mapped_keys(struct arena *arena, const struct serde *serde, const struct type *type) {
    struct type *mapped = arena_copy(arena, type, sizeof *type);
    if (type->element)
        mapped->element = with_mapped_keys(arena, serde, type->element);
    mapped->fields = (struct column_list){0};
    LIST_EACH (field, &type->fields)
        LIST_PUSH(arena, &mapped->fields,
                  (struct column){.name = serde_json_key(serde, field->name),
                                  .type = with_mapped_keys(arena, serde, field->type)});
    return mapped;
}

static int configure_openx(struct arena *arena, struct serde *serde, const struct properties *properties,
                           struct error *err) {
    struct openx_options *openx = &serde->openx;
    bool ignores_case = true;
    TRY(properties_get_bool(properties, "ignore.malformed.json", &serde->syntax.ignores_malformed, err));
    TRY(properties_get_bool(properties, "case.insensitive", &ignores_case, err));
    TRY(properties_get_bool(properties, "dots.in.keys", &openx->has_dots_in_keys, err));
    openx->refuses_malformed = !serde->syntax.ignores_malformed;
    openx->is_case_sensitive = !ignores_case;
    openx->names_of_keys = map_in(arena);
    openx->keys_of_names = map_in(arena);
    for (size_t i = 0; properties && i < properties->count; i++) {
        struct slice property = slice_of(properties->items[i].name), key = properties->items[i].value;
        if (!slice_starts_with(property, SLICE("mapping.")))
            continue;
        char *name = ascii_lower(arena, slice_skip(property, strlen("mapping.")));
        *map_put(openx->keys_of_names, slice_of(name)) = arena_string(arena, key);
        *map_put(openx->names_of_keys, ignores_case ? slice_of(ascii_lower(arena, key)) : key) = name;
    }
    openx->written_types = ARENA_ARRAY(arena, const struct type *, serde->syntax.columns.count);
    for (size_t i = 0; i < serde->syntax.columns.count; i++)
        openx->written_types[i] = with_mapped_keys(arena, serde, serde->syntax.columns.items[i].type);
    return serde->timestamp_formats
               ? 0
               : timestamp_formats_compile(arena, SLICE("iso8601"), 0, &serde->timestamp_formats, err);
}

static int configure(struct arena *arena, struct serde *serde, const struct properties *properties, struct error *err) {
    serde->column_names = map_in(arena);
    LIST_EACH (column, &serde->syntax.columns)
        *map_put(serde->column_names, slice_of(column->name)) = column;
    struct slice binary = slice_of(properties_get(properties, "json.binary.format", "base64"));
    serde->base64 = slice_is_word(binary, "base64");
    if (!serde->base64 && !slice_is_word(binary, "rawstring"))
        return fail(err, EINVAL, "json.binary.format must be base64 or rawstring");
    return serde->openx.enabled ? configure_openx(arena, serde, properties, err) : 0;
}

const char *serde_json_key(const struct serde *serde, const char *column) {
    const char *key = serde && serde->openx.enabled ? map_get(serde->openx.keys_of_names, slice_of(column)) : NULL;
    return key ? key : column;
}

/* The name of the column or field that a key stands for in OpenX; data is NULL if it can stand for none. */
static struct slice openx_name_of_key(const struct openx_options *openx, struct arena *scratch, struct slice key) {
    char *lower = ascii_lower(scratch, key);
    struct slice name = {lower, key.size};
    const char *mapped = map_get(openx->names_of_keys, openx->is_case_sensitive ? key : name);
    if (mapped)
        return slice_of(mapped);
    if (map_get(openx->keys_of_names, name) || (openx->is_case_sensitive && !slice_equal(key, name)))
        return (struct slice){0};
    for (char *dot = lower; openx->has_dots_in_keys && (dot = strchr(dot, '.'));)
        *dot = '_';
    return name;
}

bool serde_json_reads_key(const struct serde *serde, struct arena *scratch, struct slice key, const char *column) {
    return slice_is_word(serde->openx.enabled ? openx_name_of_key(&serde->openx, scratch, key) : key, column);
}

static bool openx_renames_keys(const struct openx_options *openx) {
    return openx->enabled && (openx->keys_of_names->count || openx->is_case_sensitive || openx->has_dots_in_keys);
}

/* The name is in lower case. */
static inline bool key_names(struct slice key, const char *name) {
    for (size_t i = 0; i < key.size; i++) {
        char byte = key.data[i];
        if (!name[i] || name[i] != ((unsigned)(byte - 'A') < 26 ? byte | 0x20 : byte))
            return false;
    }
    return !name[key.size];
}

/* Searches from where the key is if they come in order. Returns columns.count for a key that names none. */
static size_t column_of_key(struct decoder *decoder, struct column_list columns, struct slice key, size_t expected) {
    bool renames = openx_renames_keys(&decoder->serde->openx);
    if (!renames && expected < columns.count &&
        key_names((struct slice){key.data + 1, key.size - 2}, columns.items[expected].name))
        return expected;
    key = json_text(decoder->scratch, key);
    if (renames && !(key = openx_name_of_key(&decoder->serde->openx, decoder->scratch, key)).data)
        return columns.count;
    bool is_wide_row = columns.count > SEARCHED_COLUMNS && columns.items == decoder->serde->syntax.columns.items;
    if (is_wide_row) {
        struct slice name = {ascii_lower(decoder->scratch, key), key.size};
        const struct column *column = map_get(decoder->serde->column_names, name);
        if (column)
            return (size_t)(column - columns.items);
    }
    for (size_t step = 0, i = expected; !is_wide_row && step < columns.count; step++, i++) {
        i = i < columns.count ? i : 0;
        if (key_names(key, columns.items[i].name))
            return i;
    }
    int64_t position; /* Hive 2 wrote columns under such internal names */
    if (slice_starts_with(key, SLICE("_col")) && parse_integer(slice_skip(key, 4), &position) && position >= 0)
        return MIN((size_t)position, columns.count);
    return columns.count;
}

static bool split_object(struct decoder *decoder, struct column_list columns, struct slice text, struct slice *fields) {
    struct json_cursor cursor = json_open(text, '{');
    cursor.strict = true;
    size_t expected = 0;
    for (struct slice key, value; json_next(&cursor, &key, &value);) {
        size_t column = column_of_key(decoder, columns, key, expected);
        if (column == columns.count) {
            decoder->unknown_members++;
            continue;
        }
        fields[column] = value.data[0] == 'n' ? (struct slice){0} : value;
        expected = column + 1;
    }
    return !cursor.malformed && !slice_trim(cursor.rest).size;
}

static int split(struct decoder *decoder, struct slice record, struct slice *fields, struct record_split *out,
                 struct error *err) {
    struct column_list columns = decoder->serde->syntax.columns;
    if (split_object(decoder, columns, record, fields)) {
        out->fields = columns.count;
    } else {
        memset(fields, 0, columns.count * sizeof *fields);
        out->malformed = slice_trim(record).size > 0 && !decoder->serde->syntax.ignores_malformed;
    }
    char excerpt[EXCERPT_BYTES];
    if (out->malformed && decoder->serde->openx.refuses_malformed && !decoder->checks)
        return fail(err, EBADMSG,
                    "%s is not a JSON object; correct it, or set the SerDe property ignore.malformed.json to true",
                    text_excerpt(excerpt, record));
    return 0;
}

static struct slice unquote(struct decoder *decoder, struct slice field) {
    return json_text(decoder->scratch, field);
}

static enum reading read_value(struct decoder *decoder, const struct type *type, struct slice text, struct value *out);

static enum reading read_struct(struct decoder *decoder, const struct type *type, struct slice text,
                                struct value *out) {
    size_t count = type->fields.count;
    struct slice *fields = ARENA_ARRAY(decoder->scratch, struct slice, count);
    struct value *items = ARENA_ARRAY(decoder->scratch, struct value, count);
    enum reading reading = READ_EXACT;
    split_object(decoder, type->fields, text, fields);
    for (size_t i = 0; i < count; i++)
        reading = worse_reading(reading, read_value(decoder, item_type(type, i), fields[i], &items[i]));
    *out = (struct value){.items = {items, count}};
    return reading;
}

static enum reading read_collection(struct decoder *decoder, const struct type *type, struct slice text,
                                    struct value *out) {
    struct json_cursor cursor = json_open(text, text.data[0]);
    struct {
        LIST_OF(struct value);
    } items = {0};
    enum reading reading = READ_EXACT;
    struct value item;
    for (struct slice key, value; json_next(&cursor, &key, &value);) {
        if (!items_fit(decoder, 0))
            return READ_INVALID;
        if (type->kind == TYPE_MAP) {
            reading = worse_reading(reading, read_value(decoder, type->key, key, &item));
            LIST_PUSH(decoder->scratch, &items, item);
        }
        reading = worse_reading(reading, read_value(decoder, type->element, value, &item));
        LIST_PUSH(decoder->scratch, &items, item);
    }
    if (type->kind == TYPE_MAP)
        return worse_reading(reading, finish_map(decoder, type, items.items, items.count, out));
    *out = (struct value){.items = {items.items, items.count}};
    return reading;
}

static enum reading read_value(struct decoder *decoder, const struct type *type, struct slice text, struct value *out) {
    *out = NULL_VALUE;
    if (!text.data || text.data[0] == 'n')
        return READ_EXACT;
    if (type->layout != LAYOUT_NESTED)
        return read_primitive_field(decoder, type, unquote(decoder, text), out);
    if (type->kind == TYPE_ARRAY && text.data[0] != '[' && decoder->serde->openx.enabled) { /* an array of one */
        struct value *item = ARENA_NEW(decoder->scratch, struct value);
        *out = (struct value){.items = {item, 1}};
        return read_value(decoder, type->element, text, item);
    }
    if (text.data[0] != (type->kind == TYPE_ARRAY ? '[' : '{'))
        return READ_INVALID;
    return type->kind == TYPE_STRUCT ? read_struct(decoder, type, text, out)
                                     : read_collection(decoder, type, text, out);
}

static int append_cell(void *context, const struct line_cell *cell, struct buffer *out, struct error *err) {
    (void)err;
    const struct serde *serde = context;
    bool printed_real = cell->column->type->layout == LAYOUT_REAL && cell->type->kind == TYPE_STRING;
    if (printed_real && cell->value.text.data[cell->value.text.size - 1] <= '9') /* not NaN or Infinity */
        buffer_append(out, cell->value.text);
    else if (cell->type->kind == TYPE_BINARY && serde && !serde->base64)
        json_print_string(out, cell->value.text);
    else if (serde && serde->openx.enabled)
        value_print_json(out,
                         cell->type->layout == LAYOUT_NESTED
                             ? serde->openx.written_types[cell->column - serde->syntax.columns.items]
                             : cell->type,
                         &cell->value);
    else
        value_print_json(out, cell->type, &cell->value);
    return 0;
}

struct line_style json_line_style(struct arena *arena, struct column_list columns, const struct serde *serde) {
    struct slice *joints = ARENA_ARRAY(arena, struct slice, columns.count + 1);
    struct buffer text = {0};
    for (size_t i = 0; i < columns.count; i++, text.size = 0) {
        buffer_append_byte(&text, i ? ',' : '{');
        json_print_string(&text, slice_of(serde_json_key(serde, columns.items[i].name)));
        buffer_append_byte(&text, ':');
        joints[i] = arena_slice(arena, buffer_slice(&text));
    }
    buffer_free(&text);
    joints[columns.count] = SLICE("}\n");
    return (struct line_style){.opening = joints[0],
                               .joints = joints + 1,
                               .null_text = SLICE("null"),
                               .bare_kinds = KIND_BIT(TYPE_FLOAT) - 1,
                               .append = append_cell,
                               .context = (void *)serde};
}

static struct line_style style(struct arena *arena, const struct serde *serde, struct encoder_options options) {
    (void)options;
    return json_line_style(arena, serde->syntax.columns, serde);
}

/* Assigned members change where they stand, and those that the old object lacks go at its end. */
static bool splice_record(struct decoder *decoder, struct splice splice, struct buffer *out) {
    struct column_list columns = decoder->serde->syntax.columns;
    struct slice *keys = ARENA_ARRAY(decoder->scratch, struct slice, 2 * columns.count), *values = keys + columns.count;
    struct json_cursor fresh = json_open(splice.fresh, '{'), old = json_open(splice.old, '{');
    for (size_t i = 0; i < columns.count; i++)
        if (!json_next(&fresh, &keys[i], &values[i]))
            return false;
    old.strict = true;
    const char *copied = splice.old.data, *last_end = NULL;
    size_t column = SIZE_MAX;
    for (struct slice key, value; json_next(&old, &key, &value);) {
        last_end = value.data + value.size;
        column = column_of_key(decoder, columns, key, column + 1);
        if (column == columns.count || !splice.assigned[column])
            continue;
        buffer_append(out, slice_between(copied, value.data));
        buffer_append(out, values[column]);
        copied = last_end;
        keys[column].size = 0;
    }
    if (old.malformed || slice_trim(old.rest).size || !last_end)
        return false;
    buffer_append(out, slice_between(copied, last_end));
    for (size_t i = 0; i < columns.count; i++)
        if (splice.assigned[i] && keys[i].size) {
            buffer_append_byte(out, ',');
            buffer_append(out, slice_between(keys[i].data, values[i].data + values[i].size));
        }
    buffer_append(out, slice_between(last_end, splice.old.data + splice.old.size));
    return true;
}

const struct row_format json_format = {.configure = configure,
                                       .split = split,
                                       .unwrap = unquote,
                                       .read_nested = read_value,
                                       .style = style,
                                       .splice = splice_record};
