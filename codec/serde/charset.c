#include "codec/serde/charset.h"

#include "codec/base/memory.h"
#include "codec/base/utf8.h"

#include <iconv.h>

struct charset {
    iconv_t converter;
    bool reads;
    struct buffer *text, *ends;
};

static void close_converter(void *converter) {
    iconv_close(converter);
}

static struct charset *charset_new(struct arena *arena, const char *name, bool reads) {
    iconv_t converter = reads ? iconv_open("UTF-8", name) : iconv_open(name, "UTF-8");
    if ((intptr_t)converter == -1)
        return NULL;
    arena_defer(arena, close_converter, converter);
    struct charset charset = {converter, reads, buffer_in(arena), buffer_in(arena)};
    return arena_copy(arena, &charset, sizeof charset);
}

static struct charset *known_charset(struct arena *arena, const char *name, bool reads) {
    struct charset *charset = charset_new(arena, name, reads);
    if (!charset)
        memory_exhausted(sizeof *charset);
    return charset;
}

struct charset *charset_reader(struct arena *arena, const char *checked) {
    return known_charset(arena, checked, true);
}

struct charset *charset_writer(struct arena *arena, const char *checked) {
    return known_charset(arena, checked, false);
}

static bool convert(struct charset *charset, struct slice text, struct buffer *out) {
    bool whole = true;
    while (text.size) {
        size_t room = text.size + 16;
        char *end = buffer_reserve(out, room);
        bool stuck = iconv(charset->converter, (char **)&text.data, &text.size, &end, &room) == (size_t)-1;
        out->size = (size_t)(end - out->data);
        if (!stuck || errno == E2BIG)
            continue;
        whole = false;
        buffer_append(out, charset->reads ? SLICE("\xEF\xBF\xBD") : SLICE("?"));
        if (charset->reads)
            text = slice_skip(text, 1);
        else
            utf8_next(&text);
    }
    return whole;
}

int charset_check(struct arena *arena, const char *name, const char **checked, struct error *err) {
    *checked = NULL;
    if (slice_is_word(slice_of(name), "UTF-8") || slice_is_word(slice_of(name), "UTF8"))
        return 0;
    struct charset *charset = *name && !strchr(name, '/') ? charset_new(arena, name, true) : NULL;
    if (!charset)
        return fail(err, EINVAL, "serialization.encoding \"%s\" is not a known character set", name);
    struct slice sample = SLICE("a0,+-\t\n\033$B");
    convert(charset, sample, charset->text);
    if (!slice_equal(buffer_slice(charset->text), sample))
        return fail(err, EINVAL,
                    "serialization.encoding \"%s\" cannot be split into lines, as it does not extend ASCII", name);
    *checked = arena_string(arena, slice_of(name));
    return 0;
}

struct chunk charset_read(struct charset *charset, const struct chunk *chunk) {
    if (utf8_is_ascii(chunk->text))
        return *chunk;
    charset->text->size = 0;
    if (!chunk->ends) {
        convert(charset, chunk->text, charset->text);
        return (struct chunk){buffer_slice(charset->text), NULL, chunk->records};
    }
    uint32_t *ends = (uint32_t *)buffer_reserve(charset->ends, chunk->records * sizeof *ends);
    for (size_t i = 0, start = 0; i < chunk->records; start = chunk->ends[i++] + 1) {
        convert(charset, (struct slice){chunk->text.data + start, chunk->ends[i] - start}, charset->text);
        ends[i] = (uint32_t)charset->text->size;
        buffer_append_byte(charset->text, '\n');
    }
    return (struct chunk){buffer_slice(charset->text), ends, chunk->records};
}

bool charset_write(struct charset *charset, struct slice text, struct buffer *out) {
    return convert(charset, text, out);
}
