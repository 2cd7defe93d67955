/* Builds a dictionary with a hash table of open addressing, which is at most a quarter full. */
#include "codec/format/encoding/dictionary_builder.h"

#include "codec/base/memory.h"
#include "codec/base/text.h"

#include <xxhash.h>

/* A small table is kept emptier still, as each collision costs a mispredicted branch. */
enum { FIRST_SLOT_BITS = 11, SMALL_SLOT_BITS = 15, STRIP = 128, ADDRESS_SLOTS = 8 * KIB };

/* The numbers of the texts that have come from one dictionary, by their addresses. */
struct known_addresses {
    uint64_t dictionary;
    size_t used_count;
    uint16_t used[ADDRESS_SLOTS];
    struct known_address {
        const char *data;
        uint32_t size, number; /* plus one; 0 in an empty slot */
    } slots[ADDRESS_SLOTS];
};

/* The last byte of a text's digest is its size, or LONG_TEXT. */
enum { LONG_TEXT = SHORT_TEXT, SIZE_SHIFT = 56 };

static ALWAYS_INLINE struct short_text digest_of(enum layout layout, const char *value) {
    if (layout != LAYOUT_TEXT)
        return (struct short_text){.low = word_load(value), .high = layout == LAYOUT_WIDE ? word_load(value + 8) : 0};
    struct slice text = *(const struct slice *)value;
    if (text.size >= LONG_TEXT)
        return (struct short_text){.low = XXH3_64bits(text.data, text.size),
                                   .high = text.size | (uint64_t)LONG_TEXT << SIZE_SHIFT};
    struct short_text words = short_text_load(text.data, text.size);
    return (struct short_text){.low = words.low, .high = words.high | text.size << SIZE_SHIFT};
}

static ALWAYS_INLINE size_t slot_of(struct short_text digest, unsigned bits) {
    uint128 product = (uint128)(digest.low ^ UINT64_C(0xA0761D6478BD642F)) * UINT64_C(0x9E3779B97F4A7C15);
    return ((uint64_t)product ^ (uint64_t)(product >> 64) ^ digest.high) * UINT64_C(0xD6E8FEB86659FD93) >> (64 - bits);
}

static ALWAYS_INLINE struct short_text entry_digest(enum layout layout, const char *entries,
                                                    const struct short_text *digests, size_t entry) {
    return layout == LAYOUT_TEXT ? digests[entry] : digest_of(layout, entries + entry * layout_width(layout));
}

static uint32_t *start_table(struct dictionary_builder *builder, unsigned bits) {
    builder->slot_bits = bits;
    return memset(buffer_reserve(builder->slots, sizeof(uint32_t) << bits), 0, sizeof(uint32_t) << bits);
}

static void grow_table(struct dictionary_builder *builder) {
    uint32_t *slots = start_table(builder, builder->slot_bits + 2);
    const struct short_text *digests = (const struct short_text *)builder->digests->data;
    for (size_t entry = 0, mask = ((size_t)1 << builder->slot_bits) - 1; entry < builder->count; entry++) {
        size_t at = slot_of(entry_digest(builder->layout, builder->entries->data, digests, entry), builder->slot_bits);
        while (slots[at])
            at = (at + 1) & mask;
        slots[at] = (uint32_t)entry + 1;
    }
}

static ALWAYS_INLINE void add_entry(struct dictionary_builder *builder, enum layout layout, const char *value,
                                    struct short_text digest) {
    char *entry = memcpy(builder->entries->data + builder->count * layout_width(layout), value, layout_width(layout));
    if (layout == LAYOUT_TEXT) {
        struct slice *text = (struct slice *)entry;
        ((struct short_text *)builder->digests->data)[builder->count] = digest;
        builder->text_bytes += text->size;
        if (builder->copies)
            *text = arena_slice(builder->copies, *text);
    }
    builder->count++;
}

/* Takes at most STRIP values, and stops early when the table has had to grow. Returns how many it took. Two short loops
 * overlap their rounds better than a long one. */
static ALWAYS_INLINE size_t add_while_room(struct dictionary_builder *builder, enum layout layout, const char *values,
                                           size_t count, uint32_t *codes) {
    const unsigned bits = builder->slot_bits;
    const size_t width = layout_width(layout), mask = ((size_t)1 << bits) - 1;
    struct short_text strip[STRIP];
    count = MIN(count, STRIP);
    for (size_t i = 0; i < count; i++) {
        strip[i] = digest_of(layout, values + i * width);
        codes[i] = (uint32_t)slot_of(strip[i], bits);
    }
    uint32_t *slots = (uint32_t *)builder->slots->data;
    const char *entries = builder->entries->data;
    const struct short_text *digests = (const struct short_text *)builder->digests->data;
    for (size_t i = 0; i < count; i++) {
        const char *value = values + i * width;
        struct short_text digest = strip[i];
        size_t at = codes[i], number;
        for (; !UNLIKELY(!(number = slots[at])); at = (at + 1) & mask) {
            struct short_text other = entry_digest(layout, entries, digests, number - 1);
            const struct slice *text = (const struct slice *)value;
            if (!UNLIKELY((digest.low ^ other.low) | (digest.high ^ other.high)) &&
                (layout != LAYOUT_TEXT || digest.high >> SIZE_SHIFT < LONG_TEXT ||
                 memcmp(text->data, ((const struct slice *)entries)[number - 1].data, text->size) == 0))
                break;
        }
        if (UNLIKELY(!number)) {
            if (builder->count > (bits <= SMALL_SLOT_BITS ? mask / 32 : mask / 4)) {
                grow_table(builder);
                return i;
            }
            add_entry(builder, layout, value, digest);
            number = slots[at] = (uint32_t)builder->count;
        }
        codes[i] = (uint32_t)number - 1;
    }
    return count;
}

void dictionary_builder_add(struct dictionary_builder *builder, const void *values, size_t count, uint32_t *codes) {
    size_t width = layout_width(builder->layout);
    buffer_reserve(builder->entries, count * width);
    buffer_reserve(builder->digests, count * sizeof(struct short_text));
    for (size_t done = 0; done < count;) {
        const char *rest = (const char *)values + done * width;
        if (builder->layout == LAYOUT_TEXT)
            done += add_while_room(builder, LAYOUT_TEXT, rest, count - done, codes + done);
        else if (builder->layout == LAYOUT_WIDE)
            done += add_while_room(builder, LAYOUT_WIDE, rest, count - done, codes + done);
        else
            done += add_while_room(builder, LAYOUT_INT, rest, count - done, codes + done);
    }
    builder->entries->size = builder->count * width;
    builder->digests->size = builder->layout == LAYOUT_TEXT ? builder->count * sizeof(struct short_text) : 0;
}

static struct known_address *address_slot(struct known_addresses *known, struct slice text) {
    return &known->slots[(uintptr_t)text.data % ADDRESS_SLOTS];
}

static struct known_addresses *addresses_in(struct dictionary_builder *builder, uint64_t dictionary) {
    if (!builder->known)
        arena_defer(builder->arena, free, builder->known = memory_zeroed(sizeof *builder->known));
    struct known_addresses *known = builder->known;
    while (known->dictionary != dictionary && known->used_count)
        known->slots[known->used[--known->used_count]] = (struct known_address){0};
    known->dictionary = dictionary;
    return known;
}

void dictionary_builder_add_texts(struct dictionary_builder *builder, const struct vector *vector, size_t rows,
                                  uint32_t *codes) {
    const struct slice *texts = vector->texts;
    if (!vector->dictionary) {
        dictionary_builder_add(builder, texts, rows, codes);
        return;
    }
    struct known_addresses *known = addresses_in(builder, vector->dictionary);
    struct slice missed[BATCH_ROWS];
    row_index missed_rows[BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < rows; i++) {
        struct known_address slot = *address_slot(known, texts[i]);
        codes[i] = slot.number - 1;
        if (UNLIKELY(slot.data != texts[i].data || slot.size != texts[i].size || !slot.number)) {
            missed[count] = texts[i];
            missed_rows[count++] = (row_index)i;
        }
    }
    if (!count)
        return;
    uint32_t found[BATCH_ROWS];
    dictionary_builder_add(builder, missed, count, found);
    for (size_t i = 0; i < count; i++) {
        struct known_address *slot = address_slot(known, missed[i]);
        if (!slot->number)
            known->used[known->used_count++] = (uint16_t)(slot - known->slots);
        *slot =
            (struct known_address){.data = missed[i].data, .size = (uint32_t)missed[i].size, .number = found[i] + 1};
        codes[missed_rows[i]] = found[i];
    }
}

void dictionary_builder_start(struct dictionary_builder *builder, enum layout layout) {
    builder->layout = layout;
    builder->count = builder->text_bytes = builder->entries->size = builder->digests->size = 0;
    start_table(builder, FIRST_SLOT_BITS);
    if (builder->known)
        builder->known->dictionary = 0;
}

struct dictionary_builder *dictionary_builder_new(struct arena *arena) {
    struct dictionary_builder *builder = ARENA_NEW(arena, struct dictionary_builder);
    builder->arena = arena;
    builder->entries = buffer_in(arena);
    builder->slots = buffer_in(arena);
    builder->digests = buffer_in(arena);
    return builder;
}
