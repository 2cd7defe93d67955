/* Reads numbers, dates, times and intervals from text. Doubles are read by real.c, which says why strtod is only
 * the fallback. */
#include "codec/value/parse.h"

#include "codec/base/buffer.h"
#include "codec/base/utf8.h"
#include "codec/value/calendar.h"
#include "codec/value/decimal.h"
#include "codec/value/plain.h"
#include "codec/value/real.h"
#include "codec/value/time/zone.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { WORD_DIGITS = 19, EXPONENT_LIMIT = 1 << 29 };

static inline bool at_digit(struct slice rest) {
    return rest.size && (unsigned)(rest.data[0] - '0') <= 9;
}

static inline bool take(struct slice *rest, char wanted) {
    bool present = rest->size && rest->data[0] == wanted;
    if (present)
        *rest = slice_skip(*rest, 1);
    return present;
}

/* Whether it was a minus. */
static inline bool take_sign(struct slice *rest) {
    return !take(rest, '+') && take(rest, '-');
}

static inline struct slice take_digits(struct slice *rest) {
    struct slice digits = {rest->data, 0};
    for (; at_digit(*rest); digits.size++)
        *rest = slice_skip(*rest, 1);
    return digits;
}

static inline struct slice without_leading_zeros(struct slice digits) {
    while (take(&digits, '0')) {
    }
    return digits;
}

static inline uint64_t append_digits(uint64_t value, const char *digits, size_t count) {
    for (size_t i = 0; i < count; i++)
        value = value * 10 + (uint64_t)(digits[i] - '0');
    return value;
}

bool parse_boolean(struct slice text, uint8_t *out) {
    *out = slice_is_word(text, "true");
    return *out || slice_is_word(text, "false");
}

static enum reading read_integer(struct slice text, bool takes_fraction, int64_t *out) {
    bool negative = take_sign(&text);
    struct slice whole = take_digits(&text), fraction = {0};
    bool point = takes_fraction && take(&text, '.');
    if (point)
        fraction = take_digits(&text);
    if (text.size || !(whole.size || fraction.size))
        return READ_INVALID;
    whole = without_leading_zeros(whole);
    uint64_t value = append_digits(0, whole.data, whole.size);
    if (whole.size > WORD_DIGITS || value > (uint64_t)INT64_MAX + negative)
        return READ_INVALID;
    *out = (int64_t)(negative ? -value : value);
    return without_leading_zeros(fraction).size ? READ_CUT : READ_EXACT;
}

bool parse_integer(struct slice text, int64_t *out) {
    return read_integer(text, false, out) != READ_INVALID;
}

bool parse_integer_truncating(struct slice text, int64_t *out) {
    return read_integer(text, true, out) != READ_INVALID;
}

/* Its value is the digits of both parts, read as one integer, times 10^exponent. The first digit is not zero. */
struct numeral {
    struct slice whole, fraction;
    int64_t exponent;
    bool negative;
};

static ALWAYS_INLINE bool take_numeral(struct slice *rest, struct numeral *number) {
    *number = (struct numeral){.negative = take_sign(rest)};
    number->whole = take_digits(rest);
    if (take(rest, '.'))
        number->fraction = take_digits(rest);
    if (!number->whole.size && !number->fraction.size)
        return false;
    if (take(rest, 'e') || take(rest, 'E')) {
        bool negative = take_sign(rest);
        if (!at_digit(*rest))
            return false;
        for (; at_digit(*rest); *rest = slice_skip(*rest, 1))
            number->exponent = MIN(number->exponent * 10 + rest->data[0] - '0', EXPONENT_LIMIT);
        number->exponent *= negative ? -1 : 1;
    }
    number->exponent -= (int64_t)number->fraction.size;
    number->whole = without_leading_zeros(number->whole);
    if (!number->whole.size)
        number->fraction = without_leading_zeros(number->fraction);
    return true;
}

static inline int64_t numeral_size(const struct numeral *number) {
    return (int64_t)(number->whole.size + number->fraction.size);
}

static inline int numeral_digit(const struct numeral *number, size_t index) {
    size_t whole = number->whole.size;
    return (index < whole ? number->whole.data[index] : number->fraction.data[index - whole]) - '0';
}

/* The first `count` digits, of which there are at most 38. */
static inline int128 numeral_head(const struct numeral *number, size_t count) {
    size_t quick = MIN(count, WORD_DIGITS), whole = MIN(quick, number->whole.size);
    int128 value = append_digits(append_digits(0, number->whole.data, whole), number->fraction.data, quick - whole);
    for (size_t i = quick; i < count; i++)
        value = value * 10 + numeral_digit(number, i);
    return value;
}

static bool numeral_to_double(const struct numeral *number, double *out) {
    int64_t size = numeral_size(number), kept = MIN(size, WORD_DIGITS);
    struct scientific head = {.digits = (uint64_t)numeral_head(number, (size_t)kept),
                              .exponent = (int)(number->exponent + size - kept)};
    if (!nearest_double(head, out))
        return false;
    double above;
    head.digits++;
    return kept == size || (nearest_double(head, &above) && above == *out);
}

static double read_by_library(struct slice text, bool single) {
    struct buffer copy = {0};
    buffer_append(&copy, text);
    buffer_append_byte(&copy, '\0');
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    double value = single ? strtof_l(copy.data, NULL, plain) : strtod_l(copy.data, NULL, plain);
    freelocale(plain);
    buffer_free(&copy);
    return value;
}

static bool read_real_word(struct slice text, double *out) {
    bool negative = take_sign(&text), infinite = slice_equal(text, SLICE("Infinity"));
    *out = !infinite ? NAN : negative ? -INFINITY : INFINITY;
    return infinite || slice_equal(text, SLICE("NaN"));
}

static enum reading read_real(struct slice text, bool single, double *out) {
    struct slice trimmed = slice_trim(text), rest = trimmed;
    struct numeral number;
    if (!take_numeral(&rest, &number))
        return read_real_word(trimmed, out) ? READ_EXACT : READ_INVALID;
    if (rest.size && (rest.size > 1 || ((rest.data[0] | 0x20) != 'd' && (rest.data[0] | 0x20) != 'f')))
        return READ_INVALID;
    if (numeral_to_double(&number, out) && (!single || nearest_float_of_double(*out, out)))
        *out = number.negative ? -*out : *out;
    else
        *out = read_by_library(trimmed, single);
    return isinf(*out) ? READ_CUT : READ_EXACT;
}

bool parse_double(struct slice text, double *out) {
    return read_real(text, false, out) != READ_INVALID;
}

bool parse_float(struct slice text, double *out) {
    return read_real(text, true, out) != READ_INVALID;
}

static bool numeral_to_decimal(const struct numeral *number, int precision, int scale, int128 *out) {
    int64_t size = numeral_size(number), wanted = size + number->exponent + scale;
    *out = 0;
    if (size == 0 || wanted < 0)
        return true;
    if (wanted > precision)
        return false;
    int128 value = wanted < size ? numeral_head(number, (size_t)wanted) + (numeral_digit(number, (size_t)wanted) >= 5)
                                 : numeral_head(number, (size_t)size) * powers_of_ten[wanted - size];
    *out = number->negative ? -value : value;
    return decimal_fits(value, precision);
}

bool parse_decimal(struct slice text, int precision, int scale, int128 *out) {
    struct numeral number;
    text = slice_trim(text);
    return take_numeral(&text, &number) && !text.size && numeral_to_decimal(&number, precision, scale, out);
}

bool parse_decimal_literal(struct slice text, int128 *out, int *precision, int *scale) {
    struct numeral number;
    if (!take_numeral(&text, &number) || text.size)
        return false;
    int64_t whole = numeral_size(&number) ? MAX(numeral_size(&number) + number.exponent, 0) : 0;
    for (; whole <= DECIMAL_MAX_PRECISION; whole++) { /* rounding may carry into one more digit */
        *scale = (int)MIN(MAX(-number.exponent, 0), DECIMAL_MAX_PRECISION - whole);
        *precision = MAX((int)whole + *scale, 1);
        if (numeral_to_decimal(&number, *precision, *scale, out))
            return true;
    }
    return false;
}

static inline bool take_field(struct slice *rest, size_t most_digits, int32_t most, int32_t *out) {
    struct slice digits = take_digits(rest);
    uint64_t value = append_digits(0, digits.data, digits.size);
    *out = (int32_t)value;
    return digits.size && digits.size <= most_digits && value <= (uint64_t)most;
}

/* Years outside 0 to 9999 are printed with a sign, and must read back. */
static bool take_year(struct slice *rest, int32_t *year) {
    if (at_digit(*rest))
        return take_field(rest, 4, 9999, year);
    bool negative = take_sign(rest);
    size_t before = rest->size;
    bool valid = take_field(rest, 6, 999999, year) && before - rest->size >= (negative ? 4 : 5);
    *year *= negative ? -1 : 1;
    return valid;
}

static bool take_date(struct slice *rest, struct civil_date *date) {
    return take_year(rest, &date->year) && take(rest, '-') && take_field(rest, 2, 12, &date->month) &&
           take(rest, '-') && take_field(rest, 2, 31, &date->day) && civil_date_is_valid(*date);
}

/* Digits past the ninth are dropped. */
static bool take_nanos(struct slice *rest, int32_t *nanos) {
    if (!take(rest, '.'))
        return true;
    struct slice digits = take_digits(rest);
    size_t kept = MIN(digits.size, 9);
    *nanos = (int32_t)(append_digits(0, digits.data, kept) * (uint64_t)powers_of_ten[9 - kept]);
    return kept;
}

static bool take_clock(struct slice *rest, struct civil_time *time) {
    return take_field(rest, 2, 23, &time->hour) && take(rest, ':') && take_field(rest, 2, 59, &time->minute) &&
           (!take(rest, ':') || (take_field(rest, 2, 59, &time->second) && take_nanos(rest, &time->nanos)));
}

bool parse_date(struct slice text, int64_t *out) {
    struct civil_date date;
    bool is_plain = text.size == PLAIN_DATE_BYTES && plain_civil_date(text.data, &date);
    if (!is_plain && (!take_date(&text, &date) || text.size))
        return false;
    *out = date_from_civil(date);
    return true;
}

bool parse_timestamp_prefix(struct slice *text, int128 *out) {
    struct civil_time time = {0};
    /* With no fraction, the quick reader stays within the text. */
    if (text->size == PLAIN_TIME_BYTES && plain_civil_time(*text, &time)) {
        *text = slice_skip(*text, text->size);
        *out = timestamp_from_civil(time);
        return true;
    }
    time = (struct civil_time){0};
    if (!take_date(text, &time.date))
        return false;
    struct slice rest = *text;
    if ((take(&rest, ' ') || take(&rest, 'T')) && take_clock(&rest, &time))
        *text = rest;
    else
        time = (struct civil_time){.date = time.date};
    *out = timestamp_from_civil(time);
    return true;
}

bool parse_timestamp(struct slice text, int128 *out) {
    return parse_timestamp_prefix(&text, out) && !text.size;
}

bool parse_timestamp_tz(struct slice text, int128 *utc) {
    if (!parse_timestamp_prefix(&text, utc))
        return false;
    text = slice_trim(text);
    const struct zone *zone = text.size ? zone_find(text) : zone_of_session();
    if (zone)
        *utc = zone_to_utc(zone, *utc);
    return zone;
}

bool parse_interval_year_month(struct slice text, int64_t *out) {
    bool negative = take_sign(&text);
    int32_t years, months;
    if (!take_field(&text, 10, INT32_MAX / 12 - 1, &years) || !take(&text, '-') || !take_field(&text, 2, 11, &months))
        return false;
    *out = (years * 12 + months) * (negative ? -1 : 1);
    return !text.size;
}

bool parse_interval_day_time(struct slice text, int128 *out) {
    bool negative = take_sign(&text);
    int32_t days;
    struct civil_time time = {.date = {.year = 1970, .month = 1, .day = 1}};
    if (!take_field(&text, 10, INT32_MAX, &days) || !take(&text, ' ') || !take_clock(&text, &time))
        return false;
    *out = (timestamp_from_date(days) + timestamp_from_civil(time)) * (negative ? -1 : 1);
    return !text.size;
}

static struct slice without_trailing_spaces(struct slice text) {
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static enum reading read_sized(const struct type *type, struct slice text, struct slice *out) {
    if (type->kind == TYPE_CHAR)
        text = without_trailing_spaces(text);
    *out = utf8_prefix(text, (size_t)type->length);
    if (out->size == text.size)
        return READ_EXACT;
    if (type->kind == TYPE_CHAR)
        *out = without_trailing_spaces(*out);
    return READ_CUT;
}

static enum reading read_date(struct slice text, int64_t *out) {
    int128 nanos;
    if (!parse_timestamp_prefix(&text, &nanos))
        return READ_INVALID;
    *out = timestamp_to_date(nanos);
    return text.size || nanos != timestamp_from_date(*out) ? READ_CUT : READ_EXACT;
}

static enum reading exact_if(bool valid) {
    return valid ? READ_EXACT : READ_INVALID;
}

static enum reading read_primitive(const struct type *type, struct slice text, struct value *out) {
    int128 unscaled = 0;
    enum reading reading;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return exact_if(parse_boolean(text, &out->boolean));
    case TYPE_TINYINT ... TYPE_BIGINT:
        reading = read_integer(text, true, &out->integer);
        return out->integer >= integer_min(type->kind) && out->integer <= integer_max(type->kind) ? reading
                                                                                                  : READ_INVALID;
    case TYPE_DECIMAL:
        reading = exact_if(parse_decimal(text, type->precision, type->scale, &unscaled));
        out->wide = type->layout == LAYOUT_WIDE ? unscaled : (uint64_t)unscaled;
        return reading;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return read_real(text, type->kind == TYPE_FLOAT, &out->real);
    case TYPE_STRING:
    case TYPE_BINARY:
        out->text = text;
        return READ_EXACT;
    case TYPE_VARCHAR:
    case TYPE_CHAR:
        return read_sized(type, text, &out->text);
    case TYPE_DATE:
        return read_date(slice_trim(text), &out->integer);
    case TYPE_TIMESTAMP:
        return exact_if(parse_timestamp(slice_trim(text), &out->wide));
    case TYPE_TIMESTAMP_TZ:
        return exact_if(parse_timestamp_tz(slice_trim(text), &out->wide));
    case TYPE_INTERVAL_YEAR_MONTH:
        return exact_if(parse_interval_year_month(slice_trim(text), &out->integer));
    case TYPE_INTERVAL_DAY_TIME:
        return exact_if(parse_interval_day_time(slice_trim(text), &out->wide));
    default:
        return READ_INVALID;
    }
}

enum reading parse_primitive(const struct type *type, struct slice text, struct value *out) {
    *out = (struct value){0};
    enum reading reading = read_primitive(type, text, out);
    if (reading == READ_INVALID)
        *out = NULL_VALUE;
    return reading;
}
