/* Turns a column's fields into a vector: a tight loop over codec/value/plain.h reads the usual spellings, and the
 * general parser reads the rest. */
#include "codec/base/base64.h"
#include "codec/serde/internal.h"
#include "codec/serde/timestamp_formats.h"
#include "codec/value/cast.h"
#include "codec/value/plain.h"
#include "codec/value/print.h"
#include "codec/value/real.h"

#include <float.h>

/* As OpenX reads a number: seconds since 1970, or milliseconds if it is whole and has 13 digits or more. */
static bool read_epoch_time(struct slice text, int128 *nanos) {
    bool is_millis = text.size >= 13 && !memchr(text.data, '.', text.size);
    return parse_decimal(text, 21, is_millis ? 6 : 9, nanos);
}

enum reading read_primitive_field(struct decoder *decoder, const struct type *type, struct slice text,
                                  struct value *out) {
    const struct serde *serde = decoder->serde;
    *out = (struct value){.null = (text.size == 0 && type->layout != LAYOUT_TEXT) || type->kind == TYPE_VOID};
    if (out->null)
        return READ_EXACT;
    if (type->kind == TYPE_BINARY && serde->base64 && base64_is_valid(text)) {
        char *bytes = arena_bytes(decoder->scratch, text.size);
        out->text = slice_between(bytes, base64_decode(bytes, text));
        return READ_EXACT;
    }
    if (type->kind == TYPE_TIMESTAMP && serde->timestamp_formats &&
        timestamp_formats_parse(serde->timestamp_formats, text, &out->wide))
        return READ_EXACT;
    if (type->kind == TYPE_TIMESTAMP && serde->openx.enabled && read_epoch_time(text, &out->wide))
        return READ_EXACT;
    return parse_primitive(type, text, out);
}

/* Open addressing over the entries kept so far. Returns the key's slot, which holds 0 if the key is new. */
static uint32_t *find_key(const struct type *type, const struct value *items, const struct value *key, uint32_t *slots,
                          size_t mask) {
    size_t slot = value_hash(type, key) & mask;
    while (slots[slot] && value_compare(type, &items[slots[slot] - 1], key) != 0)
        slot = (slot + 1) & mask;
    return &slots[slot];
}

enum reading finish_map(struct decoder *decoder, const struct type *type, struct value *items, size_t count,
                        struct value *out) {
    size_t mask = ((size_t)2 << (63 - __builtin_clzll(count | 1))) - 1, kept = 0;
    uint32_t *slots = ARENA_ARRAY(decoder->scratch, uint32_t, mask + 1);
    for (size_t i = 0; i < count; i += 2) {
        uint32_t *slot = find_key(type->key, items, &items[i], slots, mask);
        if (items[i].null || *slot)
            continue;
        *slot = (uint32_t)kept + 1;
        items[kept++] = items[i];
        items[kept++] = items[i + 1];
    }
    *out = (struct value){.items = {items, kept}};
    return kept == count ? READ_EXACT : READ_CUT;
}

struct column_job {
    struct decoder *decoder;
    size_t column, count;
    const row_index *rows;
    const struct type *type; /* the column's own */
    const struct slice *fields;
    struct vector *out;
    row_index **left; /* with no decoder: where to list the next field that the quick readers cannot take */
};

static bool has_short_year(const struct column_job *job, struct slice field) {
    bool is_time = job->type->kind == TYPE_DATE || job->type->kind == TYPE_TIMESTAMP;
    int128 unused;
    field = slice_trim(field);
    if (!is_time || field.size < 4 || !memchr(field.data + 1, '-', 2))
        return false;
    const struct timestamp_formats *formats = job->decoder->serde->timestamp_formats;
    return job->type->kind == TYPE_DATE || !formats || !timestamp_formats_parse(formats, field, &unused);
}

static __attribute__((noinline)) void read_generally(const struct column_job *job, size_t i) {
    struct decoder *decoder = job->decoder;
    struct slice field = job->fields[i];
    if (!decoder) {
        *(*job->left)++ = (row_index)i;
        return;
    }
    struct value value;
    bool is_binary = serde_is_binary(decoder->serde);
    enum reading reading = job->type->layout == LAYOUT_NESTED || is_binary
                               ? decoder->serde->format->read_nested(decoder, job->type, field, &value)
                               : read_primitive_field(decoder, job->type, field, &value);
    if (reading != READ_EXACT || (decoder->checks && !is_binary && has_short_year(job, field))) {
        decoder->unreadable += reading == READ_INVALID;
        decoder_note_fault(decoder, (struct row_fault){.kind = reading == READ_EXACT ? FAULT_SHORT_YEAR
                                                               : reading == READ_CUT ? FAULT_CUT
                                                                                     : FAULT_UNREADABLE,
                                                       .row = job->rows ? job->rows[i] : i,
                                                       .column = job->column,
                                                       .text = field});
    }
    if (job->out->type->kind != job->type->kind)
        value = cast_leniently(decoder->scratch, job->type, value, job->out->type);
    job->out->has_nulls |= value.null; /* every row's flag is already set */
    vector_set(job->out, i, value);
}

/* What the quick readers need of the column's type, where the compiler can keep it in registers. */
struct type_limits {
    uint64_t most; /* an integer's greatest value, or a text's length */
    size_t digits; /* how many a DECIMAL has before its point, or a FLOAT or DOUBLE always keeps */
    size_t scale;
};

static inline int64_t with_sign(uint64_t magnitude, bool negative) {
    return (int64_t)((magnitude ^ -(uint64_t)negative) + negative);
}

static ALWAYS_INLINE bool quick_boolean(struct type_limits limits, struct slice text, uint8_t *out) {
    (void)limits;
    static const char spellings[2][8] = {"true", "false"};
    size_t is_false = text.size & 1;
    *out = !is_false;
    return text.size - is_false == 4 &&
           (word_load(text.data) ^ word_load(spellings[is_false])) << (32 - 8 * is_false) == 0;
}

static ALWAYS_INLINE bool quick_integer(struct type_limits limits, struct slice text, int64_t *out) {
    struct plain_number number;
    bool plain = plain_integer(text, &number);
    *out = with_sign(number.digits, number.negative);
    return plain && number.digits <= limits.most;
}

static ALWAYS_INLINE bool fitting_decimal(struct type_limits limits, struct slice text, struct plain_number *number) {
    return plain_decimal(text, number) && number->fraction <= limits.scale &&
           (number->whole <= limits.digits || number->digits < (uint128)powers_of_ten[number->fraction]);
}

static ALWAYS_INLINE bool quick_decimal(struct type_limits limits, struct slice text, int64_t *out) {
    struct plain_number number;
    if (!fitting_decimal(limits, text, &number))
        return false;
    *out = with_sign(number.digits * (uint64_t)powers_of_ten[limits.scale - number.fraction], number.negative);
    return true;
}

static ALWAYS_INLINE bool quick_wide_decimal(struct type_limits limits, struct slice text, int128 *out) {
    struct plain_number number;
    if (!fitting_decimal(limits, text, &number))
        return false;
    int128 value = number.digits * powers_of_ten[limits.scale - number.fraction];
    *out = number.negative ? -value : value;
    return true;
}

static ALWAYS_INLINE bool quick_double(struct type_limits limits, struct slice text, double *out) {
    (void)limits;
    struct plain_number number;
    if (!plain_decimal(text, &number) ||
        !nearest_double((struct scientific){number.digits, -(int)number.fraction}, out))
        return false;
    static const double signs[] = {1, -1};
    *out *= signs[number.negative];
    return true;
}

static ALWAYS_INLINE bool quick_float(struct type_limits limits, struct slice text, double *out) {
    return quick_double(limits, text, out) && nearest_float_of_double(*out, out);
}

static ALWAYS_INLINE bool quick_date(struct type_limits limits, struct slice text, int64_t *out) {
    (void)limits;
    struct civil_date date;
    if (text.size != PLAIN_DATE_BYTES || !plain_civil_date(text.data, &date))
        return false;
    *out = date_from_civil(date);
    return true;
}

static ALWAYS_INLINE bool quick_timestamp(struct type_limits limits, struct slice text, int128 *out) {
    (void)limits;
    struct civil_time time;
    if (!plain_civil_time(text, &time))
        return false;
    *out = timestamp_from_civil(time);
    return true;
}

/* The views give the part of a field that is already what CAST(value AS STRING) would print. */

static ALWAYS_INLINE bool view_integer(struct type_limits limits, struct slice text, struct slice *out) {
    struct plain_number number;
    *out = text;
    return plain_integer(text, &number) && number.digits <= limits.most && plain_starts_canonically(text, &number);
}

static ALWAYS_INLINE bool view_decimal(struct type_limits limits, struct slice text, struct slice *out) {
    struct plain_number number;
    *out = text;
    return fitting_decimal(limits, text, &number) && number.fraction == limits.scale &&
           number.point == (limits.scale > 0) && plain_starts_canonically(text, &number);
}

/* A decimal of no more digits than the type always keeps prints as itself. */
static ALWAYS_INLINE bool view_real(struct type_limits limits, struct slice text, struct slice *out) {
    struct plain_number number;
    if (text.size > limits.digits + 2 || !plain_decimal(text, &number) || !number.fraction || number.whole > 7 ||
        number.whole + number.fraction > limits.digits || !plain_starts_canonically(text, &number))
        return false;
    if (number.fraction > 3 && number.digits < (uint64_t)powers_of_ten[number.fraction - 3])
        return false;
    uint64_t tail = word_load(text.data + text.size - MIN(text.size, 8)) << 8 * (8 - MIN(text.size, 8));
    size_t zeros = (size_t)__builtin_clzll((tail ^ EVERY_BYTE('0')) | 1) / 8;
    *out = (struct slice){text.data, text.size - MIN(zeros, number.fraction - 1)};
    return zeros < 7;
}

static ALWAYS_INLINE bool view_date(struct type_limits limits, struct slice text, struct slice *out) {
    int64_t days;
    *out = text;
    return quick_date(limits, text, &days);
}

static ALWAYS_INLINE bool view_timestamp(struct type_limits limits, struct slice text, struct slice *out) {
    (void)limits;
    struct civil_time time;
    if (!plain_civil_time(text, &time))
        return false;
    *out = (struct slice){text.data, time.nanos ? text.size : PLAIN_TIME_BYTES};
    while (time.nanos && out->data[out->size - 1] == '0')
        out->size--;
    return true;
}

static ALWAYS_INLINE bool view_sized(struct type_limits limits, struct slice text, struct slice *out) {
    *out = text;
    return text.size <= limits.most && (!text.size || text.data[text.size - 1] != ' ');
}

#define READ_COLUMN(job, limits, T, quick, otherwise)                                                                  \
    do {                                                                                                               \
        T *restrict values = (job)->out->data;                                                                         \
        const struct slice *fields = (job)->fields;                                                                    \
        for (size_t i = 0, count = (job)->count; i < count; i++) {                                                     \
            T value = {0};                                                                                             \
            if (!fields[i].data || __builtin_expect(quick(limits, fields[i], &value), 1))                              \
                values[i] = value;                                                                                     \
            else                                                                                                       \
                otherwise(job, limits, i);                                                                             \
        }                                                                                                              \
    } while (0)

static void read_slowly(const struct column_job *job, struct type_limits limits, size_t i) {
    (void)limits;
    read_generally(job, i);
}

static void print_view(const struct column_job *job, size_t i, const struct value *value) {
    char *text = arena_bytes(job->decoder->scratch, PRINT_MAX_BYTES), *end = print_scalar(text, job->type, value);
    arena_give_back(job->decoder->scratch, end);
    job->out->texts[i] = slice_between(text, end);
}

/* Defines read_NAME, which fills the vector with values or with views. A field that is no view of itself may still be
 * quick to read, and is then printed. */
#define COLUMN_READER(name, T, view)                                                                                   \
    static void reprint_##name(const struct column_job *job, struct type_limits limits, size_t i) {                    \
        struct value value = {0};                                                                                      \
        if (quick_##name(limits, job->fields[i], (T *)&value))                                                         \
            print_view(job, i, &value);                                                                                \
        else                                                                                                           \
            read_generally(job, i);                                                                                    \
    }                                                                                                                  \
    static void read_##name(const struct column_job *job, struct type_limits limits) {                                 \
        if (job->out->type->layout == LAYOUT_TEXT)                                                                     \
            READ_COLUMN(job, limits, struct slice, view, reprint_##name);                                              \
        else                                                                                                           \
            READ_COLUMN(job, limits, T, quick_##name, read_slowly);                                                    \
    }

COLUMN_READER(integer, int64_t, view_integer)
COLUMN_READER(decimal, int64_t, view_decimal)
COLUMN_READER(wide_decimal, int128, view_decimal)
COLUMN_READER(float, double, view_real)
COLUMN_READER(double, double, view_real)
COLUMN_READER(date, int64_t, view_date)
COLUMN_READER(timestamp, int128, view_timestamp)

static void read_others(const struct column_job *job) {
    for (size_t i = 0; i < job->count; i++) {
        if (job->fields[i].data)
            read_generally(job, i);
        else if (job->decoder)
            vector_set_null(job->out, i);
        else
            memset((char *)job->out->data + i * layout_width(job->type->layout), 0, layout_width(job->type->layout));
    }
}

static struct type_limits limits_of_decimal(const struct type *type) {
    return (struct type_limits){.digits = (size_t)(type->precision - type->scale), .scale = (size_t)type->scale};
}

static void read_column(const struct column_job *job) {
    const struct type *type = job->type;
    if (type_is_integer(type))
        read_integer(job, (struct type_limits){.most = (uint64_t)integer_max(type->kind)});
    else if (type->kind == TYPE_DECIMAL)
        (type->layout == LAYOUT_INT ? read_decimal : read_wide_decimal)(job, limits_of_decimal(type));
    else if (type->kind == TYPE_FLOAT)
        read_float(job, (struct type_limits){.digits = FLT_DIG});
    else if (type->kind == TYPE_DOUBLE)
        read_double(job, (struct type_limits){.digits = DBL_DIG});
    else if (type->kind == TYPE_DATE)
        read_date(job, (struct type_limits){0});
    else if (type->kind == TYPE_TIMESTAMP && !(job->decoder && job->decoder->serde->timestamp_formats))
        read_timestamp(job, (struct type_limits){0});
    else if (type->kind == TYPE_VARCHAR || type->kind == TYPE_CHAR)
        READ_COLUMN(job, (struct type_limits){.most = (uint64_t)type->length}, struct slice, view_sized, read_slowly);
    else if (type->kind == TYPE_BOOLEAN && job->out->type->kind == TYPE_BOOLEAN)
        READ_COLUMN(job, (struct type_limits){0}, uint8_t, quick_boolean, read_slowly);
    else
        read_others(job);
}

size_t read_plain_fields(const struct slice *fields, size_t count, struct vector *out, row_index *left) {
    row_index *end = left;
    read_column(&(struct column_job){.count = count, .type = out->type, .fields = fields, .out = out, .left = &end});
    return (size_t)(end - left);
}

void decoder_column(struct decoder *decoder, size_t column, const row_index *rows, size_t count, struct vector *out) {
    const struct type *type = decoder->serde->syntax.columns.items[column].type;
    bool is_binary = serde_is_binary(decoder->serde), fields_are_values = type->kind == TYPE_STRING && !is_binary;
    decoder_fields(decoder, column, rows, count, fields_are_values ? out->texts : decoder->fields, out);
    if (fields_are_values)
        return;
    (is_binary ? read_others : read_column)(&(struct column_job){.decoder = decoder,
                                                                 .column = column,
                                                                 .count = count,
                                                                 .rows = rows,
                                                                 .type = type,
                                                                 .fields = decoder->fields,
                                                                 .out = out});
}

/* These say whether a quick reader would take a field. The value is not needed, so the compiler does not work it out.
 */
typedef bool plain_test(struct type_limits limits, struct slice text);

static ALWAYS_INLINE bool is_plain_integer(struct type_limits limits, struct slice text) {
    struct plain_number number;
    if (text.size <= limits.digits)
        return plain_integer(text, &number);
    return quick_integer(limits, text, &(int64_t){0});
}

static ALWAYS_INLINE bool is_plain_decimal(struct type_limits limits, struct slice text) {
    return fitting_decimal(limits, text, &(struct plain_number){0});
}

static ALWAYS_INLINE bool is_plain_real(struct type_limits limits, struct slice text) {
    (void)limits;
    return plain_decimal(text, &(struct plain_number){0});
}

static ALWAYS_INLINE bool is_plain_date(struct type_limits limits, struct slice text) {
    return quick_date(limits, text, &(int64_t){0});
}

static ALWAYS_INLINE bool is_plain_timestamp(struct type_limits limits, struct slice text) {
    return quick_timestamp(limits, text, &(int128){0});
}

static ALWAYS_INLINE bool all_are_plain(const struct decoder *decoder, size_t column, struct type_limits limits,
                                        plain_test *is_plain) {
    const struct slice null_text = decoder->serde->syntax.null_text;
    const size_t width = decoder->serde->syntax.columns.count;
    const char *text = decoder->chunk.text.data;
    const uint32_t *mark = decoder->marks + column;
    for (size_t left = decoder->rows; left; left--, mark += width) {
        uint32_t start = mark[0] + 1;
        struct slice field = {text + start, mark[1] - start};
        if (UNLIKELY(!is_plain(limits, field)) && field.size && !slice_equal(field, null_text))
            return false;
    }
    return true;
}

bool decoder_column_is_plain(const struct decoder *decoder, size_t column) {
    const struct type *type = decoder->serde->syntax.columns.items[column].type;
    if (type_is_integer(type)) {
        size_t safe_digits = type->kind >= TYPE_INT ? 8 : 2;
        struct type_limits limits = {.most = (uint64_t)integer_max(type->kind), .digits = safe_digits};
        return all_are_plain(decoder, column, limits, is_plain_integer);
    }
    if (type->kind == TYPE_DECIMAL)
        return all_are_plain(decoder, column, limits_of_decimal(type), is_plain_decimal);
    if (type->layout == LAYOUT_REAL)
        return all_are_plain(decoder, column, (struct type_limits){0}, is_plain_real);
    if (type->kind == TYPE_DATE)
        return all_are_plain(decoder, column, (struct type_limits){0}, is_plain_date);
    return type->kind == TYPE_TIMESTAMP && !decoder->serde->timestamp_formats &&
           all_are_plain(decoder, column, (struct type_limits){0}, is_plain_timestamp);
}
