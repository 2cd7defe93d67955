/* Prints rows as Hive's CLI does, or as TSV, CSV or JSON Lines. */
#include "codec/serde/printer.h"

#include "codec/base/base64.h"
#include "codec/base/utf8.h"
#include "codec/serde/line_writer_internal.h"
#include "codec/value/print.h"

struct printer {
    enum print_style style;
    struct column_list columns;
    struct line_writer *lines;
    struct buffer *text; /* one cell, before it is escaped */
};

bool print_style_named(const char *name, enum print_style *style) {
    static const char *const names[] = {
        [PRINT_CLI] = "cli", [PRINT_TSV] = "tsv", [PRINT_CSV] = "csv", [PRINT_JSONL] = "jsonl"};
    for (*style = 0; *style < COUNT_OF(names); ++*style)
        if (strcmp(name, names[*style]) == 0)
            return true;
    return false;
}

static void append_tsv(struct buffer *out, struct slice text, bool escapes_backslash) {
    char *start = buffer_reserve(out, 2 * text.size), *end = start;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i], letter = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : 0;
        if (letter || (byte == '\\' && escapes_backslash))
            *end++ = '\\';
        *end++ = letter ? letter : byte;
    }
    out->size += (size_t)(end - start);
}

static void append_csv(struct buffer *out, struct slice text) {
    bool quoted = text.size == 0 || slice_starts_with(text, BYTE_ORDER_MARK); /* a bare mark is a joined file's */
    for (size_t i = 0; i < text.size && !quoted; i++)
        quoted = text.data[i] == ',' || text.data[i] == '"' || text.data[i] == '\n' || text.data[i] == '\r';
    if (!quoted) {
        buffer_append(out, text);
        return;
    }
    char *start = buffer_reserve(out, 2 * text.size + 2), *end = start;
    *end++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            *end++ = '"';
        *end++ = text.data[i];
    }
    *end++ = '"';
    out->size += (size_t)(end - start);
}

static void append_text(const struct printer *printer, struct slice text, struct buffer *out) {
    if (printer->style == PRINT_TSV || printer->style == PRINT_ESCAPED_TSV)
        append_tsv(out, text, printer->style == PRINT_ESCAPED_TSV);
    else
        (printer->style == PRINT_CSV ? append_csv : buffer_append)(out, text);
}

/* To lose nothing, CSV has BINARY in base64 and nested values as true JSON. */
static int append_cell(void *context, const struct line_cell *cell, struct buffer *out, struct error *err) {
    (void)err;
    const struct printer *printer = context;
    struct buffer *text = printer->text;
    text->size = 0;
    if (printer->style == PRINT_CSV && cell->type->kind == TYPE_BINARY) {
        char *start = buffer_reserve(text, base64_encoded_size(cell->value.text.size));
        text->size = (size_t)(base64_encode(start, cell->value.text) - start);
    } else if (printer->style == PRINT_CSV && cell->type->layout == LAYOUT_NESTED) {
        value_print_json(text, cell->type, &cell->value);
    } else {
        value_print(text, cell->type, &cell->value);
    }
    append_text(printer, buffer_slice(text), out);
    return 0;
}

static struct line_style table_style(struct printer *printer) {
    struct line_style style = {.separator = SLICE("\t"),
                               .null_text = SLICE("NULL"),
                               .bare_kinds = PRIMITIVE_KINDS & ~KIND_BIT(TYPE_CHAR),
                               .append = append_cell,
                               .context = printer};
    if (printer->style == PRINT_TSV || printer->style == PRINT_ESCAPED_TSV) {
        style.null_text = SLICE("\\N");
        style.specials = printer->style == PRINT_TSV ? SLICE("\t\n\r") : SLICE("\t\n\r\\");
    } else if (printer->style == PRINT_CSV) {
        style.separator = SLICE(",");
        style.null_text = style.reserved = SLICE("");
        style.specials = SLICE(",\"\n\r\xEF"); /* the last may start a byte-order mark */
        style.bare_kinds &= ~KIND_BIT(TYPE_BINARY);
    }
    return style;
}

struct printer *printer_new(struct arena *arena, enum print_style style, struct column_list columns) {
    struct printer *printer = ARENA_NEW(arena, struct printer);
    *printer = (struct printer){.style = style, .columns = columns, .text = buffer_in(arena)};
    printer->lines = line_writer_new(
        arena, columns, style == PRINT_JSONL ? json_line_style(arena, columns, NULL) : table_style(printer));
    return printer;
}

void printer_header(struct printer *printer, struct buffer *out) {
    if (printer->style == PRINT_JSONL)
        return;
    for (size_t i = 0; i < printer->columns.count; i++) {
        if (i > 0)
            buffer_append_byte(out, printer->style == PRINT_CSV ? ',' : '\t');
        append_text(printer, slice_of(printer->columns.items[i].name), out);
    }
    buffer_append_byte(out, '\n');
}

bool text_labels_totals(struct slice text) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum", "all"};
    for (size_t i = 0; text.size && i < COUNT_OF(labels); i++)
        if ((text.data[0] | 0x20) == labels[i][0] && slice_is_word(text, labels[i]))
            return true;
    return false;
}

/* Bare, such a word at the start of the last line would make it a spreadsheet's row of totals. */
static void quote_labels(struct printer *printer, const struct vector *first_column, const row_index *rows,
                         size_t count, struct buffer *out, size_t start, uint32_t *ends) {
    struct buffer *text = printer->text;
    size_t done = start, added = 0;
    text->size = 0;
    for (size_t i = 0, at = start; i < count; i++) {
        struct slice label = first_column->texts[rows ? rows[i] : i];
        if (text_labels_totals(slice_trim(label)) &&
            slice_starts_with(slice_between(out->data + at, out->data + ends[i]), label)) {
            buffer_append(text, slice_between(out->data + done, out->data + at));
            size_t size = strcspn(out->data + at, ",\n");
            buffer_printf(text, "\"%.*s\"", (int)size, out->data + at);
            done = at + size;
            added += 2;
        }
        at = ends[i] + 1;
        ends[i] += (uint32_t)added;
    }
    if (!added)
        return;
    buffer_append(text, slice_skip(buffer_slice(out), done));
    out->size = start;
    buffer_append(out, buffer_slice(text));
}

/* A row of only NULLs would be a line of only commas, which loaders take for a spreadsheet's blank row. So the first
 * of its columns that cannot hold an empty string is written as "". */
static void mark_null_rows(struct printer *printer, struct buffer *out, size_t start, const uint32_t *ends,
                           size_t count) {
    size_t width = printer->columns.count, marked = 0, null_rows = 0;
    while (marked < width && (printer->columns.items[marked].type->layout == LAYOUT_TEXT ||
                              printer->columns.items[marked].type->kind == TYPE_VOID))
        marked++;
    for (size_t i = 0, at = start; marked < width && i < count; at = ends[i++] + 1)
        null_rows += ends[i] - at == width - 1;
    if (null_rows == 0)
        return;
    struct buffer *text = printer->text;
    text->size = 0;
    for (size_t i = 0, at = start; i < count; at = ends[i++] + 1) {
        buffer_append(text, (struct slice){out->data + at, marked});
        buffer_append(text, ends[i] - at == width - 1 ? SLICE("\"\"") : SLICE(""));
        buffer_append(text, slice_between(out->data + at + marked, out->data + ends[i] + 1));
    }
    out->size = start;
    buffer_append(out, buffer_slice(text));
}

void printer_write(struct printer *printer, const struct vector *columns, const row_index *rows, size_t count,
                   struct buffer *out) {
    struct error unused;
    uint32_t ends[BATCH_ROWS];
    size_t start = out->size;
    int code = line_writer_write(printer->lines, columns, rows, count, out, ends, &unused);
    assert(code == 0);
    (void)code;
    if (printer->style != PRINT_CSV || out->size + 2 * count > UINT32_MAX)
        return;
    if (printer->columns.count > 1 && type_is_string(columns[0].type))
        quote_labels(printer, columns, rows, count, out, start, ends);
    mark_null_rows(printer, out, start, ends, count);
}

bool printer_takes_text(const struct printer *printer, size_t column) {
    const struct type *type = printer->columns.items[column].type;
    return type_is_numeric(type) || type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP;
}
