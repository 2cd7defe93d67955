/* Hashes the key columns of a batch. */
#include "query/expr/keys.h"

static ALWAYS_INLINE uint64_t hash_one(const struct vector *key, enum layout layout, size_t row) {
    switch (layout) {
    case LAYOUT_BOOL:
        return key->booleans[row];
    case LAYOUT_INT:
        return (uint64_t)key->integers[row];
    case LAYOUT_REAL:
        return real_key(key->reals[row]);
    case LAYOUT_WIDE:
        return hash_word(0, (uint64_t)(key->wides[row] >> 64)) + (uint64_t)key->wides[row];
    default: {
        struct value value = vector_get(key, row);
        return value_hash(key->type, &value);
    }
    }
}

static bool have_one_address(const struct slice *texts, size_t rows) {
    enum { STEP = 16 };
    for (size_t first = 0; first < rows; first += STEP) {
        uintptr_t differences = 0;
        for (size_t i = first, end = MIN(first + STEP, rows); i < end; i++)
            differences |= ((uintptr_t)texts[i].data ^ (uintptr_t)texts[0].data) | (texts[i].size ^ texts[0].size);
        if (differences)
            return false;
    }
    return true;
}

static bool are_one_short_text(const struct slice *texts, size_t rows) {
    size_t size = texts[0].size;
    if (size > SHORT_TEXT || !text_equal(texts[0], texts[rows - 1]))
        return false;
    struct short_text first = short_text_load(texts[0].data, size);
    for (size_t i = 1; i < rows; i++) {
        if (texts[i].size != size)
            return false;
        struct short_text other = short_text_load(texts[i].data, size);
        if ((other.low ^ first.low) | (other.high ^ first.high))
            return false;
    }
    return true;
}

bool is_one_text(const struct vector *key, size_t rows) {
    return key->constant || have_one_address(key->texts, rows) || are_one_short_text(key->texts, rows);
}

/* Each key's hash is added to a multiple of those before it, so that a constant key is hashed once. */
static ALWAYS_INLINE void mix_key(struct vector key, enum layout layout, size_t rows, uint64_t *restrict hashes) {
    enum { STEP = 0x2545f491 };
    uint64_t hash = 0;
    size_t hashed = key.constant || (layout == LAYOUT_TEXT && is_one_text(&key, rows)) ? MIN(rows, 1) : rows;
    for (size_t i = 0; i < hashed; i++) {
        hash = layout == LAYOUT_TEXT ? hash_text(0, key.texts[i]) : hash_word(0, hash_one(&key, layout, i));
        hashes[i] = hashes[i] * STEP + hash;
    }
    for (size_t i = hashed; i < rows; i++)
        hashes[i] = hashes[i] * STEP + hash;
}

void hash_keys(const struct vector *keys, size_t key_count, size_t rows, uint64_t *hashes) {
    memset(hashes, 0, rows * sizeof *hashes);
    for (const struct vector *key = keys; key < keys + key_count; key++) {
        if (key->type->layout == LAYOUT_INT)
            mix_key(*key, LAYOUT_INT, rows, hashes);
        else if (key->type->layout == LAYOUT_TEXT)
            mix_key(*key, LAYOUT_TEXT, rows, hashes);
        else
            mix_key(*key, key->type->layout, rows, hashes);
    }
}
