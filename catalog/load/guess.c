#include "catalog/load/guess.h"

#include "catalog/load/field.h"
#include "codec/value/decimal.h"
#include "codec/value/parse.h"

#include <ctype.h>

enum { DOUBLE_EXACT_DIGITS = 15 };

#define KIND(name) (1u << TYPE_##name)

static const enum type_kind preferred[] = {TYPE_BOOLEAN, TYPE_BIGINT, TYPE_DOUBLE,
                                           TYPE_DECIMAL, TYPE_DATE,   TYPE_TIMESTAMP};

static size_t take_digits(struct slice *text) {
    size_t count = 0;
    while (count < text->size && isdigit((unsigned char)text->data[count]))
        count++;
    *text = slice_skip(*text, count);
    return count;
}

static bool take_one_of(struct slice *text, const char *bytes) {
    if (text->size == 0 || !text->data[0] || !strchr(bytes, text->data[0]))
        return false;
    *text = slice_skip(*text, 1);
    return true;
}

static bool double_holds(struct slice text) {
    int128 written, held;
    int precision, scale;
    double number;
    return parse_decimal_literal(text, &written, &precision, &scale) && parse_double(text, &number) &&
           decimal_from_double(number, scale, &held) && held == written;
}

/* An exponent makes a number only beside a point or a sign: 12E3 may well be a code. */
static unsigned kinds_with_exponent(struct slice text, struct slice exponent, bool has_point, size_t digits) {
    double number;
    bool has_sign = take_one_of(&exponent, "+-");
    if (!(has_point || has_sign) || take_digits(&exponent) == 0 || exponent.size || digits > DOUBLE_EXACT_DIGITS + 4)
        return 0;
    return parse_double(text, &number) && number - number == 0 ? KIND(DOUBLE) : 0;
}

/* A leading zero or plus sign is part of a code or a telephone number, and a number would lose it. */
static unsigned kinds_of_number(struct guess *guess, struct slice text) {
    struct slice rest = text;
    take_one_of(&rest, "-");
    bool zero_first = slice_starts_with(rest, SLICE("0"));
    size_t whole = take_digits(&rest);
    bool has_point = take_one_of(&rest, ".");
    size_t fraction = take_digits(&rest);
    if ((zero_first && whole > 1) || (has_point ? fraction : whole) == 0)
        return 0;
    if (take_one_of(&rest, "eE"))
        return kinds_with_exponent(text, rest, has_point, whole + fraction);
    if (rest.size || whole + fraction > DECIMAL_MAX_PRECISION)
        return 0;
    guess->whole_digits = MAX(guess->whole_digits, (int)whole);
    guess->scale = MAX(guess->scale, (int)fraction);
    int64_t integer;
    return KIND(DECIMAL) | (!has_point && parse_integer(text, &integer) ? KIND(BIGINT) : 0) |
           (whole + fraction <= DOUBLE_EXACT_DIGITS || double_holds(text) ? KIND(DOUBLE) : 0);
}

/* Only in the spellings that programs print: Nan is a name. */
static bool is_special_real(struct slice text) {
    static const char *const spellings[] = {"NaN", "nan", "Infinity", "-Infinity", "inf", "-inf"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (slice_equal(text, slice_of(spellings[i])))
            return true;
    return false;
}

static unsigned kinds_of(struct guess *guess, struct slice text) {
    struct value value;
    unsigned kinds = kinds_of_number(guess, text);
    if (kinds)
        return kinds;
    if (parse_boolean(text, &value.boolean))
        return KIND(BOOLEAN);
    if (is_special_real(text))
        return KIND(DOUBLE);
    bool dated = text.size >= 8 && (text.data[4] == '-' || text.data[4] == '/');
    if (!dated || !field_repair(type_of(TYPE_TIMESTAMP), DATES_YEAR_FIRST, text, &value))
        return 0;
    return KIND(TIMESTAMP) | (text.size <= strlen("yyyy-MM-dd") ? KIND(DATE) : 0);
}

void guess_add(struct guess *guess, struct slice text, uint64_t line) {
    text = slice_trim(text);
    if (field_is_null(text) || (guess->first_text_line && guess->typed_values))
        return;
    unsigned kinds = kinds_of(guess, text);
    guess->excluded |= ~kinds;
    guess->values++;
    guess->typed_values += kinds != 0;
    if (kinds || guess->first_text_line)
        return;
    guess->first_text_line = line;
    guess->first_text_has_digits = isdigit((unsigned char)text.data[0]);
    text_excerpt(guess->first_text, text);
}

const struct type *guess_type(struct arena *arena, const struct guess *guess) {
    for (size_t i = 0; guess->values && i < COUNT_OF(preferred); i++) {
        if (guess->excluded & 1u << preferred[i])
            continue;
        if (preferred[i] != TYPE_DECIMAL)
            return type_of(preferred[i]);
        if (guess->whole_digits + guess->scale <= DECIMAL_MAX_PRECISION)
            return type_decimal(arena, DECIMAL_MAX_PRECISION, guess->scale);
    }
    return type_of(TYPE_STRING);
}

bool guess_may_surprise(const struct guess *guess) {
    return guess->first_text_line && (guess->typed_values || guess->first_text_has_digits);
}
