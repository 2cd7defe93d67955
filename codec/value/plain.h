/* Quick readers for numbers and dates in the forms that programs write. They read whole words,
 * so 16 bytes after a field must be readable, and they return false for anything else, valid or not. */
#pragma once

#include "codec/base/word.h"
#include "codec/value/calendar.h"
#include "codec/value/decimal.h"

enum { PLAIN_MAX_DIGITS = 19, PLAIN_DATE_BYTES = 10, PLAIN_TIME_BYTES = 19 };

/* Of a word from which '0' has been taken in each byte. Only its lowest set bit can be trusted. */
static inline uint64_t plain_non_digits(uint64_t word) {
    return ((word + EVERY_BYTE(0x76)) | word) & EVERY_BYTE(0x80);
}

/* Each byte becomes the two-digit number that starts there. */
static inline uint64_t plain_pairs(uint64_t digits) {
    return digits * 10 + (digits >> 8);
}

static inline uint64_t plain_word_value(uint64_t digits) {
    const uint64_t lanes = UINT64_C(0x000000FF000000FF);
    uint64_t pairs = plain_pairs(digits);
    return ((pairs & lanes) * (100 + (UINT64_C(1000000) << 32)) +
            (pairs >> 16 & lanes) * (1 + (UINT64_C(10000) << 32))) >>
           32;
}

/* From 1 to 8 digits, with zeros in front of them. */
static inline uint64_t plain_word(const char *text, size_t size) {
    return (word_load(text) ^ EVERY_BYTE('0')) << (64 - 8 * size);
}

/* Adds any number of digits to the end of *value. */
static inline bool plain_append(const char *text, size_t size, uint64_t *value) {
    uint64_t bad = 0;
    for (; size > 8; text += 8, size -= 8) {
        bad |= plain_non_digits(plain_word(text, 8));
        *value = *value * 100000000 + plain_word_value(plain_word(text, 8));
    }
    if (size) {
        bad |= plain_non_digits(plain_word(text, size));
        *value = *value * (uint64_t)powers_of_ten[size] + plain_word_value(plain_word(text, size));
    }
    return !bad;
}

struct plain_number {
    uint64_t digits;
    size_t whole, fraction; /* how many of the digits are before and after the point */
    bool negative, point;
};

static ALWAYS_INLINE bool plain_integer(struct slice text, struct plain_number *out) {
    bool negative = text.data[0] == '-';
    text = slice_skip(text, negative);
    *out = (struct plain_number){.whole = text.size, .negative = negative};
    if (__builtin_expect(text.size - 1 < 8, 1)) {
        uint64_t word = plain_word(text.data, text.size);
        out->digits = plain_word_value(word);
        return !plain_non_digits(word);
    }
    return text.size - 1 < PLAIN_MAX_DIGITS && plain_append(text.data, text.size, &out->digits);
}

static ALWAYS_INLINE bool plain_short_decimal(struct slice text, struct plain_number *out) {
    uint64_t word = plain_word(text.data, text.size), bad = plain_non_digits(word);
    uint64_t unit = bad >> 7, point_byte = unit * 0xFF; /* zero without a point */
    out->point = bad != 0;
    uint64_t before = unit - out->point;
    out->digits = plain_word_value((word & before) << 8 | (word & ~(before | point_byte)));
    out->fraction = 7 - (size_t)__builtin_ctzll(bad | UINT64_C(1) << 63) / 8;
    out->whole = text.size - out->fraction - out->point;
    return !((bad & (bad - 1)) | ((word & point_byte) ^ unit * ('.' ^ '0'))) && out->whole;
}

static inline bool plain_long_decimal(struct slice text, struct plain_number *out) {
    size_t point = word_first(word_equal(word_load(text.data), '.'));
    if (point == 8)
        point += word_first(word_equal(word_load(text.data + 8), '.'));
    out->point = point < MIN(text.size, 16);
    out->whole = out->point ? point : text.size;
    out->fraction = text.size - out->whole - out->point;
    return out->whole && text.size - out->point <= PLAIN_MAX_DIGITS &&
           plain_append(text.data, out->whole, &out->digits) &&
           plain_append(text.data + point + 1, out->fraction, &out->digits);
}

/* [-]d...[.d...] */
static ALWAYS_INLINE bool plain_decimal(struct slice text, struct plain_number *out) {
    *out = (struct plain_number){.negative = text.data[0] == '-'};
    text = slice_skip(text, out->negative);
    if (__builtin_expect(text.size - 1 < 8, 1))
        return plain_short_decimal(text, out);
    return text.size - 1 <= PLAIN_MAX_DIGITS && plain_long_decimal(text, out);
}

/* Whether Hive would write its sign and whole part just so. */
static inline bool plain_starts_canonically(struct slice text, const struct plain_number *number) {
    return (number->whole == 1 || text.data[number->negative] != '0') && (number->digits || !number->negative);
}

/* yyyy-mm-dd */
static ALWAYS_INLINE bool plain_civil_date(const char *text, struct civil_date *out) {
    uint64_t head = word_load(text) ^ word_load("0000-00-"), tail = (word_load(text + 2) >> 48) ^ 0x3030;
    uint64_t pairs = plain_pairs(head);
    *out = (struct civil_date){(int32_t)((pairs & 0xFF) * 100 + (pairs >> 16 & 0xFF)), (int32_t)(pairs >> 40 & 0xFF),
                               (int32_t)(plain_pairs(tail) & 0xFF)};
    if (plain_non_digits(head) | plain_non_digits(tail) | (head & UINT64_C(0xFF0000FF00000000)))
        return false;
    static const uint8_t month_days[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return (out->month <= 12 && (uint32_t)out->day - 1 < month_days[out->month]) || civil_date_is_valid(*out);
}

/* yyyy-mm-dd hh:mm:ss[.f...] */
static ALWAYS_INLINE bool plain_civil_time(struct slice text, struct civil_time *out) {
    if (text.size < PLAIN_TIME_BYTES || !plain_civil_date(text.data, &out->date) || text.data[10] != ' ')
        return false;
    uint64_t clock = word_load(text.data + 11) ^ word_load("00:00:00"), pairs = plain_pairs(clock), nanos = 0;
    *out = (struct civil_time){.date = out->date,
                               .hour = (int32_t)(pairs & 0xFF),
                               .minute = (int32_t)(pairs >> 24 & 0xFF),
                               .second = (int32_t)(pairs >> 48 & 0xFF)};
    if ((plain_non_digits(clock) | (clock & UINT64_C(0x0000FF0000FF0000))) || out->hour > 23 || out->minute > 59 ||
        out->second > 59)
        return false;
    if (text.size == PLAIN_TIME_BYTES)
        return true;
    size_t digits = text.size - 20;
    if (text.data[19] != '.' || digits - 1 >= 9 || !plain_append(text.data + 20, digits, &nanos))
        return false;
    out->nanos = (int32_t)(nanos * (uint64_t)powers_of_ten[9 - digits]);
    return true;
}
