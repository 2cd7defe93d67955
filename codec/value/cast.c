/* Converts values and vectors between types, as Hive's CAST does. */
#include "codec/value/cast.h"

#include "codec/value/calendar.h"
#include "codec/value/decimal.h"
#include "codec/value/parse.h"
#include "codec/value/print.h"
#include "codec/value/real.h"
#include "codec/value/time/zone.h"

#include <math.h>

static bool is_number_like(const struct type *type) {
    return type->kind == TYPE_BOOLEAN || type_is_numeric(type) || type->kind == TYPE_TIMESTAMP;
}

static bool nested_cast_is_possible(const struct type *from, const struct type *to) {
    if (from->kind != to->kind || from->fields.count != to->fields.count)
        return false;
    for (size_t i = 0; i < from->fields.count; i++)
        if (!cast_is_possible(from->fields.items[i].type, to->fields.items[i].type))
            return false;
    return (!from->key || cast_is_possible(from->key, to->key)) &&
           (!from->element || cast_is_possible(from->element, to->element));
}

bool cast_is_possible(const struct type *from, const struct type *to) {
    if (from->kind == TYPE_VOID || to->kind == TYPE_VOID)
        return from->kind == TYPE_VOID;
    if (from->layout == LAYOUT_NESTED || to->layout == LAYOUT_NESTED)
        return nested_cast_is_possible(from, to);
    if (from->kind == to->kind || type_is_string(from) || type_is_string(to))
        return true;
    if (type_is_datetime(from) && type_is_datetime(to))
        return true;
    if (from->kind == TYPE_DATE)
        return is_number_like(to);
    return is_number_like(from) && is_number_like(to);
}

static int64_t wrap_integer(int64_t value, enum type_kind kind) {
    int unused = 64 - (8 << (kind - TYPE_TINYINT));
    return (int64_t)((uint64_t)value << unused) >> unused;
}

static enum reading integer_to_integer(int64_t value, const struct type *to, struct value *out) {
    out->integer = wrap_integer(value, to->kind);
    return out->integer == value ? READ_EXACT : READ_CUT;
}

/* Java stops at the ends of an int or a long, and then wraps into anything narrower. */
static enum reading real_to_integer(double value, const struct type *to, struct value *out) {
    int64_t most = to->kind == TYPE_BIGINT ? INT64_MAX : INT32_MAX;
    double limit = (double)most + 1;
    if (value < limit && trunc(value) >= -limit)
        return integer_to_integer((int64_t)value, to, out);
    integer_to_integer(isnan(value) ? 0 : value > 0 ? most : -most - 1, to, out);
    return READ_CUT;
}

static enum reading store_decimal(int128 unscaled, const struct type *to, struct value *out) {
    out->wide = to->layout == LAYOUT_WIDE ? unscaled : (uint64_t)unscaled;
    return decimal_fits(unscaled, to->precision) ? READ_EXACT : READ_INVALID;
}

static enum reading store_real(double value, const struct type *to, struct value *out) {
    out->real = to->kind == TYPE_FLOAT ? (float)value : value;
    return isinf(out->real) && !isinf(value) ? READ_CUT : READ_EXACT;
}

static enum reading store_timestamp(int128 nanos, struct value *out) {
    out->wide = nanos;
    return nanos >= timestamp_from_date(DATE_MIN) && nanos < timestamp_from_date(DATE_MAX + 1) ? READ_EXACT
                                                                                               : READ_INVALID;
}

static enum reading from_decimal(int128 value, int scale, const struct type *to, struct value *out) {
    int128 result;
    switch (to->kind) {
    case TYPE_BOOLEAN:
        out->boolean = value != 0;
        return READ_EXACT;
    case TYPE_DECIMAL:
        return decimal_rescale(value, scale, to->scale, &result) ? store_decimal(result, to, out) : READ_INVALID;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return store_real(decimal_to_double(value, scale), to, out);
    case TYPE_TIMESTAMP:
        return decimal_rescale(value, scale, 9, &result) ? store_timestamp(result, out) : READ_INVALID;
    default:
        result = value / powers_of_ten[scale];
        out->integer = (int64_t)result;
        return result >= integer_min(to->kind) && result <= integer_max(to->kind) ? READ_EXACT : READ_INVALID;
    }
}

/* An integer counts milliseconds, where any other number counts seconds. */
static enum reading from_integer(int64_t value, const struct type *to, struct value *out) {
    if (type_is_integer(to))
        return integer_to_integer(value, to, out);
    if (to->kind == TYPE_FLOAT)
        return store_real((float)value, to, out);
    return from_decimal(value, to->kind == TYPE_TIMESTAMP ? 3 : 0, to, out);
}

static enum reading from_real(double value, bool single, const struct type *to, struct value *out) {
    int128 result;
    switch (to->kind) {
    case TYPE_BOOLEAN:
        out->boolean = value != 0;
        return READ_EXACT;
    case TYPE_DECIMAL:
        if (single ? decimal_from_float((float)value, to->scale, &result)
                   : decimal_from_double(value, to->scale, &result))
            return store_decimal(result, to, out);
        return READ_INVALID;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return store_real(value, to, out);
    case TYPE_TIMESTAMP:
        return decimal_from_double(value, 9, &result) ? store_timestamp(result, out) : READ_INVALID;
    default:
        return real_to_integer(value, to, out);
    }
}

static enum reading from_timestamp(int128 nanos, const struct type *to, struct value *out) {
    if (to->kind == TYPE_DATE) {
        out->integer = timestamp_to_date(nanos);
        return READ_EXACT;
    }
    if (type_is_datetime(to)) {
        out->wide = to->kind == TYPE_TIMESTAMP_TZ ? zone_to_utc(zone_of_session(), nanos) : nanos;
        return READ_EXACT;
    }
    if (type_is_numeric(to) && to->kind != TYPE_DECIMAL) /* as in Hive, these count from 1970 in UTC */
        nanos = zone_to_utc(zone_of_session(), nanos);
    if (!type_is_integer(to))
        return from_decimal(nanos, 9, to, out);
    return integer_to_integer(timestamp_seconds(nanos), to, out) == READ_EXACT ? READ_EXACT : READ_INVALID;
}

static bool text_is_true(struct slice text) {
    return text.size && !slice_is_word(text, "false") && !slice_is_word(text, "off") && !slice_is_word(text, "no") &&
           !slice_is_word(text, "0");
}

/* Hive ignores what follows a timestamp, such as its zone; UTC alone is no loss. */
static enum reading text_to_time(struct slice text, const struct type *to, struct value *out) {
    if (!parse_timestamp_prefix(&text, &out->wide))
        return READ_INVALID;
    if (to->kind == TYPE_DATE)
        *out = (struct value){.integer = timestamp_to_date(out->wide)};
    text = slice_trim(text);
    bool in_utc = slice_is_word(text, "Z") || slice_is_word(text, "UTC") || slice_is_word(text, "+00:00");
    return !text.size || in_utc ? READ_EXACT : READ_CUT;
}

static enum reading from_text(struct slice text, const struct type *to, struct value *out) {
    if (to->kind == TYPE_BOOLEAN) {
        out->boolean = text_is_true(text);
        return READ_EXACT;
    }
    if (to->kind == TYPE_DATE || to->kind == TYPE_TIMESTAMP)
        return text_to_time(slice_trim(text), to, out);
    return parse_primitive(to, type_is_integer(to) ? slice_trim(text) : text, out);
}

static struct slice scalar_to_text(struct arena *arena, const struct type *type, const struct value *value) {
    if (type->kind == TYPE_BOOLEAN)
        return value->boolean ? SLICE("TRUE") : SLICE("FALSE");
    char *text = arena_bytes(arena, PRINT_MAX_BYTES), *end = print_scalar(text, type, value);
    arena_give_back(arena, end);
    return slice_between(text, end);
}

static struct slice padded_text(struct arena *arena, const struct type *type, struct slice text) {
    size_t size = text.size + char_padding(type, text);
    char *copy = memset(arena_bytes(arena, size), ' ', size);
    return (struct slice){text.size ? memcpy(copy, text.data, text.size) : copy, size};
}

static enum reading convert(struct arena *arena, const struct type *from, const struct value *value,
                            const struct type *to, struct value *out);

static enum reading convert_items(struct arena *arena, const struct type *from, struct items items,
                                  const struct type *to, struct value *out) {
    struct value *converted = ARENA_ARRAY(arena, struct value, items.count);
    enum reading reading = READ_EXACT;
    for (size_t i = 0; i < items.count; i++)
        if (convert(arena, item_type(from, i), &items.values[i], item_type(to, i), &converted[i]) != READ_EXACT)
            reading = READ_CUT;
    out->items = (struct items){converted, items.count};
    return reading;
}

static ALWAYS_INLINE enum reading convert_present(struct arena *arena, const struct type *from,
                                                  const struct value *value, const struct type *to, struct value *out) {
    if (from->layout == LAYOUT_NESTED)
        return convert_items(arena, from, value->items, to, out);
    if (from->kind == TYPE_CHAR && to->kind == TYPE_BINARY)
        return from_text(padded_text(arena, from, value->text), to, out);
    if (from->layout == LAYOUT_TEXT)
        return from_text(value->text, to, out);
    if (to->kind == TYPE_STRING) {
        out->text = scalar_to_text(arena, from, value);
        return READ_EXACT;
    }
    if (to->layout == LAYOUT_TEXT)
        return from_text(scalar_to_text(arena, from, value), to, out);
    if (from->kind == to->kind && from->kind != TYPE_DECIMAL) {
        *out = *value;
        return READ_EXACT;
    }
    switch (from->kind) {
    case TYPE_BOOLEAN:
        return from_integer(value->boolean, to, out);
    case TYPE_TINYINT ... TYPE_BIGINT:
        return from_integer(value->integer, to, out);
    case TYPE_DECIMAL:
        return from_decimal(decimal_of_value(from, value), from->scale, to, out);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return from_real(value->real, from->kind == TYPE_FLOAT, to, out);
    case TYPE_TIMESTAMP:
        return from_timestamp(value->wide, to, out);
    case TYPE_TIMESTAMP_TZ:
        return from_timestamp(zone_to_local(zone_of_session(), value->wide), to, out);
    default: /* a DATE is no number */
        return type_is_datetime(to) ? from_timestamp(timestamp_from_date(value->integer), to, out) : READ_INVALID;
    }
}

static enum reading convert(struct arena *arena, const struct type *from, const struct value *value,
                            const struct type *to, struct value *out) {
    *out = (struct value){.null = value->null || from->kind == TYPE_VOID};
    enum reading reading = out->null ? READ_EXACT : convert_present(arena, from, value, to, out);
    if (reading == READ_INVALID)
        *out = NULL_VALUE;
    return reading;
}

static int fail_cast(struct arena *arena, const struct type *from, const struct value *value, const struct type *to,
                     struct error *err) {
    struct buffer text = {0};
    char excerpt[EXCERPT_BYTES];
    value_print(&text, from, value);
    text_excerpt(excerpt, buffer_slice(&text));
    buffer_free(&text);
    return fail(err, EINVAL, "the value %s does not fit the type %s (CAST it, or SET hivefs.strict=false)", excerpt,
                type_name(arena, to));
}

/* For CAST_TO_COMPARE. NaN is above every number. */
static enum reading text_to_comparable(struct slice text, const struct type *to, struct value *out) {
    int128 result, largest = powers_of_ten[to->precision] - 1;
    int64_t whole;
    double real;
    if (parse_integer(text, &whole) && decimal_rescale(whole, 0, to->scale, &result))
        return store_decimal(result, to, out);
    if (!parse_double(text, &real))
        return READ_INVALID;
    if (!parse_decimal(text, to->precision, to->scale, &result) && !decimal_from_double(real, to->scale, &result))
        return store_decimal(real < 0 ? -largest : largest, to, out);
    double kept = decimal_to_double(result, to->scale);
    return store_decimal(result % 10 ? result : result + (real > kept) - (real < kept), to, out);
}

static bool compares_text(const struct type *from, const struct type *to, enum cast_mode mode) {
    return mode == CAST_TO_COMPARE && type_is_string(from) && to->kind == TYPE_DECIMAL &&
           to->precision == DECIMAL_MAX_PRECISION;
}

int cast_value(struct arena *arena, const struct type *from, struct value value, const struct type *to,
               enum cast_mode mode, struct value *out, struct error *err) {
    if (compares_text(from, to, mode)) {
        *out = (struct value){0};
        out->null = value.null || text_to_comparable(value.text, to, out) == READ_INVALID;
        return 0;
    }
    if (convert(arena, from, &value, to, out) != READ_EXACT && mode == CAST_CHECKED)
        return fail_cast(arena, from, &value, to, err);
    return 0;
}

struct value cast_leniently(struct arena *arena, const struct type *from, struct value value, const struct type *to) {
    struct value out;
    convert(arena, from, &value, to, &out);
    return out;
}

/* The quick loops below run over NULL rows too, which hold zero and yield zero. Each returns false if some row needs
 * the general path, which then does the whole vector again. */

static bool integers_within(const int64_t *values, size_t rows, int64_t most) {
    int64_t outside = 0;
    for (size_t i = 0; i < rows; i++)
        outside |= (int64_t)((uint64_t)most - (uint64_t)values[i]) | (int64_t)((uint64_t)most + (uint64_t)values[i]);
    return outside >= 0;
}

static bool same_representation(const struct type *from, const struct type *to) {
    if (type_is_integer(from) && type_is_integer(to))
        return from->kind <= to->kind;
    if (from->kind == TYPE_DECIMAL && to->kind == TYPE_DECIMAL)
        return from->layout == to->layout && from->scale == to->scale && from->precision <= to->precision;
    return (from->layout == LAYOUT_TEXT && to->kind == TYPE_STRING) ||
           (from->layout == LAYOUT_REAL && to->kind == TYPE_DOUBLE) || type_equal(from, to);
}

static bool scale_up_integers(const struct vector *from, struct vector *to, size_t rows) {
    int shift = to->type->scale - from->type->scale, room = to->type->precision - shift;
    if (shift < 0 || shift > DECIMAL_INT_PRECISION)
        return false;
    if (room <= DECIMAL_INT_PRECISION && !integers_within(from->integers, rows, (int64_t)powers_of_ten[room] - 1))
        return false;
    const int64_t *in = from->integers, factor = (int64_t)powers_of_ten[shift];
    int64_t *restrict narrow = to->integers;
    int128 *restrict wide = to->wides;
    if (to->type->layout == LAYOUT_INT)
        for (size_t i = 0; i < rows; i++)
            narrow[i] = in[i] * factor;
    else
        for (size_t i = 0; i < rows; i++)
            wide[i] = (int128)in[i] * factor;
    return true;
}

static bool integers_to_doubles(const struct vector *from, double *restrict out, size_t rows) {
    const int64_t *in = from->integers;
    double unit = real_powers_of_ten[from->type->scale];
    if (from->type->scale == 0)
        for (size_t i = 0; i < rows; i++)
            out[i] = (double)in[i];
    else if (integers_within(in, rows, INT64_C(1) << 53))
        for (size_t i = 0; i < rows; i++)
            out[i] = (double)in[i] / unit;
    else
        return false;
    return true;
}

static bool reals_to_integers(const double *in, struct vector *to, size_t rows) {
    double limit = (double)integer_max(to->type->kind);
    int64_t *restrict out = to->integers;
    for (size_t i = 0; i < rows; i++) {
        if (UNLIKELY(!(fabs(in[i]) < limit)))
            return false;
        out[i] = (int64_t)in[i];
    }
    return true;
}

/* Word by word, for the reason that vector_read gives. */
static inline void write_row(struct vector *vector, size_t row, const struct value *value) {
    const volatile int64_t *words = (const volatile int64_t *)value;
    if (vector->type->layout == LAYOUT_BOOL) {
        vector->booleans[row] = value->boolean;
    } else if (vector->type->layout <= LAYOUT_REAL) {
        vector->integers[row] = words[0];
    } else {
        vector->integers[2 * row] = words[0];
        vector->integers[2 * row + 1] = words[1];
    }
}

static int cast_rows(struct arena *arena, const struct vector *from, struct vector *to, size_t rows,
                     enum cast_mode mode, struct error *err) {
    struct value in = {0};
    bool compares = compares_text(from->type, to->type, mode);
    for (size_t i = 0; i < rows; i++) {
        struct value out = {0};
        vector_read(from, i, &in);
        bool null = vector_is_null(from, i);
        if (from->type->layout == LAYOUT_NESTED && i && in.items.count && from->wides[i] == from->wides[i - 1]) {
            to->nested[i] = to->nested[i - 1]; /* the very same items, which a join has repeated */
            to->nulls[i] = false;
            continue;
        }
        enum reading reading = null       ? READ_EXACT
                               : compares ? text_to_comparable(in.text, to->type, &out)
                                          : convert_present(arena, from->type, &in, to->type, &out);
        if (UNLIKELY(reading != READ_EXACT) && mode == CAST_CHECKED)
            return fail_cast(arena, from->type, &in, to->type, err);
        to->has_nulls |= to->nulls[i] = null || reading == READ_INVALID;
        write_row(to, i, reading == READ_INVALID ? &NULL_VALUE : &out);
    }
    return 0;
}

static bool cast_quickly(const struct vector *from, struct vector *to, size_t rows) {
    const struct type *source = from->type, *target = to->type;
    if (same_representation(source, target) || (type_is_integer(source) && type_is_integer(target) &&
                                                integers_within(from->integers, rows, integer_max(target->kind)))) {
        memmove(to->data, from->data, rows * layout_width(source->layout));
        return true;
    }
    if (source->kind == TYPE_DATE && target->kind == TYPE_TIMESTAMP) {
        for (size_t i = 0; i < rows; i++)
            to->wides[i] = timestamp_from_date(from->integers[i]);
        return true;
    }
    if (source->kind == TYPE_TIMESTAMP && target->kind == TYPE_DATE) {
        for (size_t i = 0; i < rows; i++)
            to->integers[i] = timestamp_to_date(from->wides[i]);
        return true;
    }
    if (type_is_exact(source) && source->layout == LAYOUT_INT && target->kind == TYPE_DECIMAL)
        return scale_up_integers(from, to, rows);
    if (type_is_exact(source) && source->layout == LAYOUT_INT && target->kind == TYPE_DOUBLE)
        return integers_to_doubles(from, to->reals, rows);
    return source->layout == LAYOUT_REAL && type_is_integer(target) && reals_to_integers(from->reals, to, rows);
}

int cast_vector(struct arena *arena, const struct vector *from, struct vector *to, size_t rows, enum cast_mode mode,
                struct error *err) {
    struct value value;
    to->has_nulls = to->constant = false;
    if (rows && (from->constant || from->type->kind == TYPE_VOID)) {
        TRY(cast_value(arena, from->type, vector_get(from, 0), to->type, mode, &value, err));
        vector_fill(to, value, rows);
    } else if (cast_quickly(from, to, rows)) {
        to->has_nulls = from->has_nulls;
        if (from->has_nulls)
            memcpy(to->nulls, from->nulls, rows);
    } else {
        return cast_rows(arena, from, to, rows, mode, err);
    }
    return 0;
}
