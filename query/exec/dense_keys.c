/* The array has an axis for each key, on which a text's place is its number in a dictionary. An axis that a batch's
 * values outgrow is lengthened, and the array starts empty. */
#include "query/exec/dense_keys.h"

#include "codec/base/vectorised.h"
#include "codec/format/encoding/dictionary_builder.h"
#include "query/expr/keys.h"

enum { MOST_KEYS = 4, LEAST_SLOTS = 64 * KIB, MOST_SLOTS = MIB, SLOTS_PER_ROW = 64, SKIPPED_BATCHES = 16 };
enum { MOST_TEXTS = 32 * KIB, LONGEST_AVERAGE_TEXT = 32, WORTHWHILE_ROWS_PER_KEY = 8 };

struct axis {
    int64_t least, most;              /* of the values met */
    int64_t first;                    /* the value at position 1, as NULL has position 0 */
    uint64_t length;                  /* without NULL */
    struct dictionary_builder *texts; /* NULL unless the key is text */
    struct vector numbers;            /* of the batch's texts or booleans */
};

struct dense_keys {
    struct arena *arena;
    struct reservation *reservation;
    char **slots;
    size_t slot_count, rows_met, batches_to_skip;
    size_t recent_rows, recent_keys; /* met and learnt since the axes were started */
    struct axis axes[MOST_KEYS];
    struct vector unknown_keys[MOST_KEYS];
    uint32_t positions[BATCH_ROWS];
    row_index unknown_rows[BATCH_ROWS];
    size_t unknown_count;
};

void dense_keys_clear(struct dense_keys *dense) {
    if (dense->slots)
        reservation_return_array(dense->reservation, dense->slots, dense->slot_count * sizeof *dense->slots);
    dense->slots = NULL;
}

static void free_slots(void *dense) {
    dense_keys_clear(dense);
}

static void start_axes(struct dense_keys *dense) {
    dense->recent_rows = dense->recent_keys = 0;
    for (struct axis *axis = dense->axes; axis < dense->axes + MOST_KEYS; axis++) {
        *axis = (struct axis){.least = INT64_MAX, .most = INT64_MIN, .texts = axis->texts, .numbers = axis->numbers};
        if (axis->texts) {
            arena_reset(axis->texts->copies);
            dictionary_builder_start(axis->texts, LAYOUT_TEXT);
        }
    }
}

struct dense_keys *dense_keys_new(struct arena *arena, struct reservation *reservation, size_t key_count) {
    struct dense_keys *dense = ARENA_NEW(arena, struct dense_keys);
    dense->arena = arena;
    dense->reservation = reservation;
    dense->batches_to_skip = key_count && key_count <= MOST_KEYS ? 0 : SIZE_MAX;
    start_axes(dense);
    arena_defer(arena, free_slots, dense);
    return dense;
}

/* False unless every key is an integer, a boolean or text. */
static bool prepare_axes(struct dense_keys *dense, const struct batch *keys) {
    for (size_t i = 0; i < keys->column_count; i++)
        if (keys->columns[i].type->layout > LAYOUT_INT && keys->columns[i].type->layout != LAYOUT_TEXT)
            return false;
    for (size_t i = 0; i < keys->column_count; i++) {
        struct axis *axis = &dense->axes[i];
        dense->unknown_keys[i] = vector_new(dense->arena, keys->columns[i].type);
        if (keys->columns[i].type->layout != LAYOUT_INT)
            axis->numbers = vector_new(dense->arena, type_of(TYPE_INT));
        if (keys->columns[i].type->layout != LAYOUT_TEXT)
            continue;
        axis->texts = dictionary_builder_new(dense->arena);
        axis->texts->copies = arena_child(dense->arena);
    }
    start_axes(dense);
    return true;
}

/* False if they are too many or too long for that to pay. */
VECTORISED static bool number_texts(struct axis *axis, const struct vector *key, size_t rows) {
    uint32_t codes[BATCH_ROWS];
    bool is_one = is_one_text(key, rows);
    size_t bytes = 0;
    for (size_t i = 0, sampled = is_one ? 1 : rows; i < sampled; i += 16)
        bytes += key->texts[i].size;
    if (!key->dictionary && bytes > LONGEST_AVERAGE_TEXT * howmany(rows, 16))
        return false;
    dictionary_builder_add_texts(axis->texts, key, is_one ? 1 : rows, codes);
    int64_t *restrict numbers = axis->numbers.integers;
    for (size_t i = 0; i < rows; i++)
        numbers[i] = codes[is_one ? 0 : i];
    return axis->texts->count <= MOST_TEXTS && axis->texts->text_bytes <= MOST_TEXTS * LONGEST_AVERAGE_TEXT;
}

/* False if the key does not suit an axis after all. */
static bool number_key(struct axis *axis, const struct vector *key, size_t rows) {
    axis->numbers.nulls = key->nulls;
    axis->numbers.has_nulls = key->has_nulls;
    for (size_t i = 0; key->type->layout == LAYOUT_BOOL && i < rows; i++)
        axis->numbers.integers[i] = key->booleans[i];
    return !axis->texts || number_texts(axis, key, rows);
}

static const struct vector *integers_of(const struct axis *axis, const struct vector *key) {
    return key->type->layout == LAYOUT_INT ? key : &axis->numbers;
}

/* Adds an axis to each position. False if a value lies outside it. */
VECTORISED static bool place_on_axis(const struct axis *axis, const struct vector *key, size_t rows,
                                     uint32_t *restrict positions) {
    static const uint8_t no_nulls[BATCH_ROWS];
    const uint8_t *nulls = key->has_nulls ? key->nulls : no_nulls;
    const uint64_t *values = key->data, first = (uint64_t)axis->first;
    uint32_t length = (uint32_t)axis->length, outside = 0;
    for (size_t i = 0; i < rows; i++) {
        uint64_t offset = values[i] - first;
        uint32_t present = (uint32_t)nulls[i] - 1;
        outside |= ((uint32_t)(offset >> 32) | ((uint32_t)offset >= length)) & present;
        positions[i] = positions[i] * (length + 1) + (((uint32_t)offset + 1) & present);
    }
    return !outside;
}

static bool place_rows(struct dense_keys *dense, const struct batch *keys) {
    memset(dense->positions, 0, keys->rows * sizeof *dense->positions);
    bool inside = true;
    for (size_t i = 0; i < keys->column_count; i++)
        inside &= place_on_axis(&dense->axes[i], integers_of(&dense->axes[i], &keys->columns[i]), keys->rows,
                                dense->positions);
    return inside;
}

/* Leaves room on both sides, so that an axis is lengthened only a few times. */
static void lengthen(struct axis *axis, const struct vector *key, size_t rows) {
    if (axis->texts) {
        while (axis->length < axis->texts->count)
            axis->length = 2 * axis->length + 1;
        return;
    }
    for (size_t i = 0; i < rows; i++) {
        if (!vector_is_null(key, i)) {
            axis->least = MIN(axis->least, key->integers[i]);
            axis->most = MAX(axis->most, key->integers[i]);
        }
    }
    if (axis->least > axis->most || ((uint64_t)axis->least - (uint64_t)axis->first < axis->length &&
                                     (uint64_t)axis->most - (uint64_t)axis->first < axis->length))
        return;
    uint64_t span = MIN((uint64_t)axis->most - (uint64_t)axis->least, MOST_SLOTS) + 1;
    axis->first = (int64_t)((uint64_t)axis->least - span / 4);
    axis->length = span + span / 2;
}

/* Keys that have outgrown the array may yet be few in each stretch of rows, as those of partitions are. */
static bool give_up(struct dense_keys *dense) {
    bool has_paid = dense->recent_keys && dense->recent_rows >= WORTHWHILE_ROWS_PER_KEY * dense->recent_keys &&
                    dense->recent_rows >= MOST_SLOTS / 4;
    dense_keys_clear(dense);
    start_axes(dense);
    dense->batches_to_skip = has_paid ? 0 : SIZE_MAX;
    return false;
}

/* False if the array would be too large for the memory, or so far for the rows. */
static bool make_room(struct dense_keys *dense, const struct batch *keys) {
    dense_keys_clear(dense);
    double slots = 1;
    for (size_t i = 0; i < keys->column_count; i++) {
        lengthen(&dense->axes[i], integers_of(&dense->axes[i], &keys->columns[i]), keys->rows);
        slots *= (double)dense->axes[i].length + 1;
    }
    size_t most = MIN(MOST_SLOTS, reservation_share(dense->reservation) / 64 / sizeof *dense->slots);
    if (slots > (double)most)
        return give_up(dense);
    if (slots > (double)MAX(LEAST_SLOTS, SLOTS_PER_ROW * dense->rows_met)) {
        dense->batches_to_skip = SKIPPED_BATCHES;
        return false;
    }
    dense->slot_count = (size_t)slots;
    dense->slots = reservation_take_array(dense->reservation, dense->slot_count * sizeof *dense->slots, true);
    return place_rows(dense, keys);
}

bool dense_keys_find(struct dense_keys *dense, const struct batch *keys, char **meanings, struct batch *unknown) {
    dense->rows_met += keys->rows;
    if (dense->batches_to_skip) {
        dense->batches_to_skip--;
        return false;
    }
    if (!dense->unknown_keys[0].type && !prepare_axes(dense, keys))
        return give_up(dense);
    for (size_t i = 0; i < keys->column_count; i++)
        if (!number_key(&dense->axes[i], &keys->columns[i], keys->rows))
            return give_up(dense);
    if (!(dense->slots && place_rows(dense, keys)) && !make_room(dense, keys))
        return false;
    char *const *slots = dense->slots;
    uint8_t is_unknown[BATCH_ROWS];
#pragma GCC unroll 4
    for (size_t i = 0, rows = keys->rows; i < rows; i++)
        is_unknown[i] = !(meanings[i] = slots[dense->positions[i]]);
    size_t count = dense->unknown_count = select_flagged(is_unknown, keys->rows, dense->unknown_rows);
    dense->recent_rows += keys->rows;
    dense->recent_keys += count;
    for (size_t i = 0; i < keys->column_count; i++)
        vector_gather(&dense->unknown_keys[i], &keys->columns[i], dense->unknown_rows, count);
    *unknown = (struct batch){.columns = dense->unknown_keys, .column_count = keys->column_count, .rows = count};
    return true;
}

void dense_keys_learn(struct dense_keys *dense, char *const *found, char **meanings) {
    for (size_t i = 0; i < dense->unknown_count; i++)
        dense->slots[dense->positions[dense->unknown_rows[i]]] = meanings[dense->unknown_rows[i]] = found[i];
}
