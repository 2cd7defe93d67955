/* OpenCSVSerde, with the habits of the opencsv 2.3 inside Hive: a record is one line, nothing but a missing field is
 * NULL, and an escape that escapes nothing is dropped. */
#include "codec/base/word.h"
#include "codec/serde/internal.h"
#include "codec/value/print.h"

static int character_property(const struct properties *properties, const char *name, int *byte, struct error *err) {
    const struct slice *text = properties_find(properties, name);
    if (text && (!text->size || (text->data[0] & 0x80) || text->data[0] == '\n'))
        return fail(err, EINVAL, "%s must be one ASCII character, other than a line break", name);
    if (text)
        *byte = (uint8_t)text->data[0];
    return 0;
}

static int configure(struct arena *arena, struct serde *serde, const struct properties *properties, struct error *err) {
    (void)arena;
    struct serde_syntax *syntax = &serde->syntax;
    int separator = ',';
    syntax->quote = syntax->escape = '"';
    TRY(character_property(properties, "separatorChar", &separator, err));
    TRY(character_property(properties, "quoteChar", &syntax->quote, err));
    TRY(character_property(properties, "escapeChar", &syntax->escape, err));
    serde->doubles_quotes = syntax->escape == '"';
    if (serde->doubles_quotes)
        syntax->escape = '\\';
    if (separator == syntax->quote || separator == syntax->escape || syntax->quote == syntax->escape)
        return fail(err, EINVAL, "separatorChar, quoteChar and escapeChar must all differ");
    serde->separators[0] = (char)separator;
    syntax->field_delimiter = (struct slice){serde->separators, 1};
    return 0;
}

struct csv_record {
    struct slice text;
    char separator, quote, escape;
};

/* Where the first quote, escape or `other` is, from `at` on; or the record's end. */
static inline size_t next_stop(const struct csv_record *record, size_t at, char other) {
    for (; at < record->text.size; at += 8) {
        uint64_t word = word_load(record->text.data + at);
        uint64_t stops = word_equal(word, record->quote) | word_equal(word, record->escape) | word_equal(word, other);
        if (stops)
            return MIN(at + word_first(stops), record->text.size);
    }
    return record->text.size;
}

static inline bool ends_field(const struct csv_record *record, size_t at) {
    return at == record->text.size || record->text.data[at] == record->separator;
}

/* Takes a field with nothing to remove but quotes around it, and leaves *at on its end. */
static inline bool take_simple_field(const struct csv_record *record, size_t *at, struct slice *field) {
    const char *text = record->text.data;
    bool quoted = text[*at] == record->quote; /* the LF after the record is no quote */
    size_t start = *at + quoted, stop = next_stop(record, start, quoted ? record->quote : record->separator);
    if ((quoted && text[stop] != record->quote) || !ends_field(record, stop + quoted))
        return false;
    *field = (struct slice){text + start, stop - start};
    *at = stop + quoted;
    return true;
}

/* The same for any field. False if it leaves a quote open. */
static bool take_field(struct arena *arena, const struct csv_record *record, size_t *at, struct slice *field) {
    const char *text = record->text.data;
    char *start = arena_bytes(arena, record->text.size - *at + BUFFER_PADDING), *end = start;
    bool in_quotes = false, in_field = false;
    size_t i = *at;
    for (; i < record->text.size && (in_quotes || text[i] != record->separator); i++) {
        bool may_escape = in_quotes || in_field;
        if (text[i] != record->quote && text[i] != record->escape) {
            *end++ = text[i];
            in_field = true;
        } else if (text[i] == record->escape) {
            if (may_escape && (text[i + 1] == record->quote || text[i + 1] == record->escape))
                *end++ = text[++i];
        } else if (may_escape && text[i + 1] == record->quote) {
            *end++ = text[++i];
            in_field = !in_field;
        } else {
            bool inner = i > 2 && text[i - 1] != record->separator && !ends_field(record, i + 1);
            if (inner && end > start && !slice_trim(slice_between(start, end)).size)
                end = start;
            else if (inner)
                *end++ = text[i];
            in_quotes = !in_quotes;
            in_field = !in_field;
        }
    }
    arena_give_back(arena, end);
    *field = slice_between(start, end);
    *at = i;
    return !in_quotes;
}

static int split(struct decoder *decoder, struct slice text, struct slice *fields, struct split *out,
                 struct error *err) {
    (void)err;
    const struct serde_syntax *syntax = &decoder->serde->syntax;
    const struct csv_record record = {text, syntax->field_delimiter.data[0], (char)syntax->quote, (char)syntax->escape};
    size_t count = 0, width = syntax->columns.count;
    for (size_t at = 0; text.size && at <= text.size; at++, count++) {
        struct slice field;
        if (!take_simple_field(&record, &at, &field) && !take_field(decoder->scratch, &record, &at, &field)) {
            out->malformed = true;
            break;
        }
        if (count < width)
            fields[count] = field;
    }
    out->fields = count;
    return 0;
}

struct csv_writer {
    const struct serde *serde;
    struct encoder_options options;
    struct buffer *leaf;
};

/* Without an escapeChar, Hive writes a backslash bare and then drops it on reading. A strict writer doubles it. */
static int append_cell(void *context, const struct cell *cell, struct buffer *out, struct error *err) {
    const struct csv_writer *writer = context;
    const char quote = (char)writer->serde->syntax.quote, escape = (char)writer->serde->syntax.escape;
    const bool doubles_quotes = writer->serde->doubles_quotes, strict = writer->options.strict;
    writer->leaf->size = 0;
    value_print(writer->leaf, cell->type, &cell->value);
    struct slice text = buffer_slice(writer->leaf);
    char *start = buffer_reserve(out, 2 * text.size + 2), *end = start;
    *end++ = quote;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if ((byte == '\n' || byte == '\r') && strict)
            return fail_unwritable(err, cell->column, text, "holds a line break, which OpenCSVSerde cannot store");
        if (byte == quote || (byte == escape && (strict || !doubles_quotes)))
            *end++ = doubles_quotes ? byte : escape;
        *end++ = byte;
    }
    *end++ = quote;
    out->size += (size_t)(end - start);
    return 0;
}

static struct line_style style(struct arena *arena, const struct serde *serde, struct encoder_options options) {
    struct csv_writer writer = {serde, options, buffer_in(arena)};
    return (struct line_style){.separator = serde->syntax.field_delimiter,
                               .null_text = SLICE(""),
                               .append = append_cell,
                               .context = arena_copy(arena, &writer, sizeof writer)};
}

const struct row_format csv_format = {configure, split, .style = style};
