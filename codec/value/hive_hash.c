/* Computes Hive's hash codes. Buckets that Hive wrote must hash as they did there, so its accidents are kept: signed
 * bytes, and floating-point bits that are converted to floating point once more. */
#include "codec/value/hive_hash.h"

#include "codec/value/calendar.h"
#include "codec/value/decimal.h"
#include "codec/value/time/zone.h"

#include <math.h>

enum { MURMUR_SEED = 104729 };

static uint32_t fold(uint64_t value) {
    return (uint32_t)(value >> 32 ^ value);
}

static uint32_t float_bits(float value) {
    uint32_t bits = 0x7FC00000;
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t double_bits(double value) {
    uint64_t bits = UINT64_C(0x7FF8000000000000);
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t hash_bytes(uint32_t hash, struct slice text) {
    const int8_t *at = (const int8_t *)text.data;
    size_t i = 0;
    for (; i + 4 <= text.size; i += 4) /* so that the multiplications do not wait for each other */
        hash = 31 * 31 * 31 * 31 * hash +
               (uint32_t)(31 * 31 * 31 * at[i] + 31 * 31 * at[i + 1] + 31 * at[i + 2] + at[i + 3]);
    for (; i < text.size; i++)
        hash = 31 * hash + (uint32_t)at[i];
    return hash;
}

/* As Java's BigDecimal. */
static uint32_t hash_decimal(int128 value, int scale) {
    decimal_normalize(&value, &scale);
    uint128 size = value < 0 ? -(uint128)value : (uint128)value;
    uint32_t hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        hash = 31 * hash + (uint32_t)(size >> shift);
    return 31 * (value < 0 ? -hash : hash) + (uint32_t)scale;
}

/* Hive makes a java.sql.Timestamp of it, which is in the machine's zone whatever the session's is. */
static uint32_t hash_timestamp(int128 local) {
    static _Thread_local const struct zone *zone;
    if (!zone && zone_load_local(NULL, &zone, &(struct error){0}))
        zone = zone_utc();
    int128 utc = zone_to_utc(zone, local);
    return fold((uint64_t)timestamp_seconds(utc) << 30 | (uint64_t)timestamp_nanos(utc));
}

static uint32_t hash_day_time(int128 nanos) {
    return (17 * 37 + fold((uint64_t)(nanos / NANOS_PER_SECOND))) * 37 + (uint32_t)(nanos % NANOS_PER_SECOND);
}

typedef int32_t hash_function(const struct type *type, const struct value *value);

static uint32_t hash_items(const struct type *type, struct items items, hash_function *hash_item) {
    if (type->is_union)
        return (uint32_t)hash_item(item_type(type, union_choice(items)), &items.values[union_choice(items)]);
    uint32_t hash = 0;
    if (type->kind == TYPE_MAP)
        for (size_t i = 0; i < items.count; i += 2)
            hash += (uint32_t)(hash_item(type->key, &items.values[i]) ^ hive_hash(type->element, &items.values[i + 1]));
    else
        for (size_t i = 0; i < items.count; i++)
            hash = 31 * hash + (uint32_t)hash_item(item_type(type, i), &items.values[i]);
    return hash;
}

static uint32_t classic_hash(const struct type *type, const struct value *value) {
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return value->boolean;
    case TYPE_BIGINT:
        return fold((uint64_t)value->integer);
    case TYPE_DECIMAL:
        return hash_decimal(decimal_of_value(type, value), type->scale);
    case TYPE_FLOAT:
        return float_bits((float)value->real);
    case TYPE_DOUBLE:
        return fold(double_bits(value->real));
    case TYPE_STRING ... TYPE_BINARY:
        return hash_bytes(type->kind != TYPE_STRING, value->text);
    case TYPE_TIMESTAMP:
        return hash_timestamp(value->wide);
    case TYPE_TIMESTAMP_TZ:
        return fold((uint64_t)timestamp_seconds(value->wide)) + 51 * (uint32_t)timestamp_nanos(value->wide);
    case TYPE_INTERVAL_DAY_TIME:
        return hash_day_time(value->wide);
    case TYPE_ARRAY ... TYPE_STRUCT:
        return hash_items(type, value->items, hive_hash);
    default:
        return (uint32_t)value->integer;
    }
}

int32_t hive_hash(const struct type *type, const struct value *value) {
    return value->null ? 0 : (int32_t)classic_hash(type, value);
}

static uint32_t rotate(uint32_t value, int bits) {
    return value << bits | value >> (32 - bits);
}

static uint32_t scramble(uint32_t block) {
    return rotate(block * 0xCC9E2D51, 15) * 0x1B873593;
}

static uint32_t murmur(struct slice bytes) {
    uint32_t hash = MURMUR_SEED, block;
    size_t at = 0;
    for (; at + 4 <= bytes.size; at += 4) {
        memcpy(&block, bytes.data + at, sizeof block);
        hash = rotate(hash ^ scramble(block), 13) * 5 + 0xE6546B64;
    }
    for (block = 0; at < bytes.size; at++)
        block ^= (uint32_t)(int8_t)bytes.data[at] << at % 4 * 8;
    hash ^= scramble(block) ^ (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

static char *put_big_endian(char *out, int128 value, int size) {
    while (size--)
        *out++ = (char)(value >> 8 * size);
    return out;
}

static uint32_t murmur_integer(int128 value, int size) {
    char bytes[16];
    return murmur(slice_between(bytes, put_big_endian(bytes, value, size)));
}

/* Hadoop's variable-length integer. */
static char *put_vlong(char *out, int64_t value) {
    if (value >= -112 && value <= 127)
        return put_big_endian(out, value, 1);
    uint64_t bits = (uint64_t)(value < 0 ? ~value : value);
    int size = 8 - __builtin_clzll(bits) / 8;
    *out++ = (char)((value < 0 ? -120 : -112) - size);
    return put_big_endian(out, bits, size);
}

/* Of the bytes of Hive's TimestampWritable: 31 bits of seconds, the nanoseconds' digits reversed, the other bits. */
static uint32_t murmur_timestamp(int128 value) {
    int64_t seconds = timestamp_seconds(value), reversed = 0;
    for (int32_t nanos = timestamp_nanos(value), i = 0; i < 9; i++, nanos /= 10)
        reversed = reversed * 10 + nanos % 10;
    bool long_seconds = seconds >> 31 != 0;
    char bytes[24], *end = put_big_endian(bytes, (seconds & INT32_MAX) | (int64_t)(reversed || long_seconds) << 31, 4);
    if (long_seconds)
        end = put_vlong(put_vlong(end, -reversed - 1), seconds >> 31);
    else if (reversed)
        end = put_vlong(end, reversed);
    return murmur(slice_between(bytes, end));
}

static uint32_t murmur_decimal(int128 value, int scale) {
    decimal_normalize(&value, &scale);
    int size = 1;
    while (value >> (8 * size - 1) != 0 && value >> (8 * size - 1) != -1)
        size++;
    return murmur_integer(value, size);
}

static uint32_t murmur_hash(const struct type *type, const struct value *value) {
    switch (type->kind) {
    case TYPE_BOOLEAN:
    case TYPE_TINYINT:
        return classic_hash(type, value);
    case TYPE_SMALLINT:
        return murmur_integer(value->integer, 2);
    case TYPE_BIGINT:
        return murmur_integer(value->integer, 8);
    case TYPE_DECIMAL:
        return murmur_decimal(decimal_of_value(type, value), type->scale);
    case TYPE_FLOAT:
        return murmur_integer(float_bits((float)(int32_t)float_bits((float)value->real)), 4);
    case TYPE_DOUBLE:
        return murmur_integer(double_bits((double)(int64_t)double_bits(value->real)), 8);
    case TYPE_STRING ... TYPE_BINARY:
        return murmur(value->text);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_TZ:
        return murmur_timestamp(value->wide);
    case TYPE_ARRAY ... TYPE_STRUCT:
        return hash_items(type, value->items, hive_murmur_hash);
    default:
        return murmur_integer(classic_hash(type, value), 4);
    }
}

int32_t hive_murmur_hash(const struct type *type, const struct value *value) {
    return value->null ? 0 : (int32_t)murmur_hash(type, value);
}
