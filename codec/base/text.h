/* Comparing, copying and searching text that is usually short, where a call into libc would cost more than the work. */
#pragma once

#include "codec/base/utf8.h"
#include "codec/base/word.h"

#define HIGH_BITS EVERY_BYTE(0x80)

static inline uint32_t half_word_load(const char *at) {
    uint32_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Two words that overlap cover any size from one word to two. */
static ALWAYS_INLINE bool bytes_equal(const char *a, const char *b, size_t size) {
    if (size >= 8)
        return !((word_load(a) ^ word_load(b)) | (word_load(a + size - 8) ^ word_load(b + size - 8))) &&
               (size <= 16 || memcmp(a, b, size) == 0);
    if (size >= 4)
        return !((half_word_load(a) ^ half_word_load(b)) |
                 (half_word_load(a + size - 4) ^ half_word_load(b + size - 4)));
    return size == 0 || !((a[0] ^ b[0]) | (a[size / 2] ^ b[size / 2]) | (a[size - 1] ^ b[size - 1]));
}

enum { SHORT_TEXT = 16 };

/* Text of at most SHORT_TEXT bytes, padded with zeros. */
struct short_text {
    uint64_t low, high;
};

/* Whether reading so many bytes at `data` cannot fault, even past the end of the text there. That is so if they are in
 * the same page as the byte before `data`. It spares a branch on the text's length. Sanitizers never allow it. */
static ALWAYS_INLINE bool can_read_past(const char *data, size_t bytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    (void)data, (void)bytes;
    return false;
#else
    enum { SMALLEST_PAGE = 4096 };
    return !UNLIKELY(((uintptr_t)data - 1) % SMALLEST_PAGE >= SMALLEST_PAGE - bytes);
#endif
}

static ALWAYS_INLINE struct short_text short_text_load(const char *data, size_t size) {
    static const uint8_t masks[2 * SHORT_TEXT] = {255, 255, 255, 255, 255, 255, 255, 255,
                                                  255, 255, 255, 255, 255, 255, 255, 255};
    struct short_text text = {0}, mask;
    __asm__("" : "+r"(data)); /* so that the compiler does not know how long a literal is */
    if (can_read_past(data, SHORT_TEXT)) {
        memcpy(&text, data, sizeof text);
    } else if (size) {
        char padded[SHORT_TEXT] = {0};
        memcpy(&text, memcpy(padded, data, size), sizeof text);
    }
    memcpy(&mask, masks + SHORT_TEXT - size, sizeof mask);
    return (struct short_text){.low = text.low & mask.low, .high = text.high & mask.high};
}

static ALWAYS_INLINE bool text_equal(struct slice a, struct slice b) {
    if (a.size != b.size)
        return false;
    if (a.size > SHORT_TEXT)
        return memcmp(a.data, b.data, a.size) == 0;
    struct short_text x = short_text_load(a.data, a.size), y = short_text_load(b.data, a.size);
    return ((x.low ^ y.low) | (x.high ^ y.high)) == 0;
}

/* Returns the end of the copy. */
static ALWAYS_INLINE char *text_put(char *out, struct slice text) {
    size_t size = text.size;
    if (size > 16) {
        memcpy(out, text.data, size);
    } else if (size >= 8) {
        memcpy(out, text.data, 8);
        memcpy(out + size - 8, text.data + size - 8, 8);
    } else {
        for (size_t i = 0; i < size; i++)
            out[i] = text.data[i];
    }
    return out + size;
}

static ALWAYS_INLINE bool text_is_ascii(struct slice text) {
    if (text.size > 16)
        return utf8_is_ascii(text);
    uint64_t seen = 0;
    if (text.size >= 8)
        seen = word_load(text.data) | word_load(text.data + text.size - 8);
    else if (text.size >= 4)
        seen = half_word_load(text.data) | half_word_load(text.data + text.size - 4);
    else if (text.size)
        seen = (uint8_t)(text.data[0] | text.data[text.size / 2] | text.data[text.size - 1]);
    return !(seen & HIGH_BITS);
}

static ALWAYS_INLINE size_t text_length(struct slice text) {
    return text.size <= 16 && text_is_ascii(text) ? text.size : utf8_length(text);
}

/* Up to so many characters from the front. */
static ALWAYS_INLINE struct slice text_prefix(struct slice text, size_t characters) {
    if (characters >= text.size)
        return text;
    return text_is_ascii((struct slice){text.data, characters + 1}) ? (struct slice){text.data, characters}
                                                                    : utf8_prefix(text, characters);
}

static inline const char *text_end(struct slice text) {
    return text.data + text.size;
}

/* The bytes of the first character, or of the last, of text that is not empty. */
static inline struct slice text_first_character(struct slice text) {
    size_t size = 1;
    while (size < text.size && utf8_is_continuation(text.data[size]))
        size++;
    return (struct slice){text.data, size};
}

static inline struct slice text_last_character(struct slice text) {
    size_t start = text.size - 1;
    while (start && utf8_is_continuation(text.data[start]))
        start--;
    return slice_skip(text, start);
}

/* Takes the byte off the front, if it is there. */
static inline bool text_take(struct slice *text, char byte) {
    bool there = text->size && text->data[0] == byte;
    *text = slice_skip(*text, there);
    return there;
}

/* A bit for each place that has the byte, in text of at most 64 bytes. */
static ALWAYS_INLINE uint64_t text_places_of(struct slice text, char byte) {
    const uint64_t GATHER_TOP_BITS = UINT64_C(0x0002040810204081);
    uint64_t places = 0;
    for (size_t at = 0; at < text.size; at += SHORT_TEXT) {
        struct short_text words = short_text_load(text.data + at, MIN(text.size - at, SHORT_TEXT));
        places |= (word_equal(words.low, byte) * GATHER_TOP_BITS >> 56 |
                   word_equal(words.high, byte) * GATHER_TOP_BITS >> 56 << 8)
                  << at;
    }
    return text.size < 64 ? places & ((UINT64_C(1) << text.size) - 1) : places;
}

/* Where `wanted` first occurs, or NULL. */
const char *text_find(struct slice text, struct slice wanted);
/* Writes two digits for each byte, and returns their end. */
char *text_put_hex(char *out, struct slice bytes, bool upper);
