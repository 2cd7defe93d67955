#include "catalog/table/storage.h"

#include "codec/base/utf8.h"
#include "codec/value/cast.h"

enum { MAX_SKIPPED_LINES = 1000000 };

int file_layout_open(struct arena *arena, const struct table *table, const struct storage *storage,
                     struct file_layout *layout, struct error *err) {
    struct properties *properties = ARENA_NEW(arena, struct properties);
    properties_set_all(arena, properties, &storage->serde_properties);
    properties_set_all(arena, properties, &table->properties);
    *layout = (struct file_layout){.format = storage->format};
    TRY(properties_get_count(properties, "skip.header.line.count", &layout->read.skip_header, err));
    TRY(properties_get_count(properties, "skip.footer.line.count", &layout->read.skip_footer, err));
    if (MAX(layout->read.skip_header, layout->read.skip_footer) > MAX_SKIPPED_LINES)
        return fail(err, EINVAL, "a table can skip at most %d header or footer lines", MAX_SKIPPED_LINES);
    return serde_open(arena, storage->serde, properties, table->columns, &layout->serde, err);
}

void file_layout_filler(const struct file_layout *layout, bool header, struct buffer *text) {
    size_t lines = header ? layout->read.skip_header : layout->read.skip_footer, start = text->size;
    if (lines == 0)
        return;
    const struct serde_syntax *syntax = serde_syntax(layout->serde);
    for (size_t i = 0; header && i < syntax->columns.count; i++) {
        if (i)
            buffer_append(text, syntax->field_delimiter.size ? syntax->field_delimiter : SLICE(","));
        buffer_append(text, slice_of(syntax->columns.items[i].name));
    }
    for (size_t i = start; i < text->size; i++)
        if (text->data[i] == '\n' || text->data[i] == '\r')
            text->data[i] = ' ';
    memset(buffer_reserve(text, lines), '\n', lines);
    text->size += lines;
}

int table_is_strict(const struct table *table, const struct properties *settings, bool *strict, struct error *err) {
    bool in_settings = true, in_table = true;
    TRY(properties_get_bool(settings, "hivefs.strict", &in_settings, err));
    TRY(properties_get_bool(&table->properties, "hivefs.strict", &in_table, err));
    *strict = in_settings && in_table;
    return 0;
}

/* Where Hive's directories differ from its CAST to STRING. */
static struct slice respell(struct arena *arena, const struct type *type, struct value value, struct slice text) {
    if (type->kind == TYPE_BOOLEAN)
        return value.boolean ? SLICE("true") : SLICE("false");
    if (type->kind == TYPE_CHAR && text.size)
        return slice_of(arena_printf(arena, "%.*s%*s", SLICE_ARGS(text), (int)(type->length - utf8_length(text)), ""));
    if (type->kind == TYPE_DECIMAL && type->scale) {
        while (text.data[text.size - 1] == '0')
            text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    return text;
}

int partition_value_text(struct arena *arena, const struct type *type, struct value value, struct slice *text,
                         struct error *err) {
    struct value spelled;
    TRY(cast_value(arena, type, value, type_of(TYPE_STRING), CAST_LENIENT, &spelled, err));
    *text = spelled.null ? SLICE("") : respell(arena, type, value, spelled.text);
    return 0;
}
