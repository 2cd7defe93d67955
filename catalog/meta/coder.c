#include "catalog/meta/coder.h"

/* Numbers go seven bits to a byte, the lowest first. */
enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

struct coder coder_packing(struct store_txn *txn, struct arena *arena) {
    txn->packed.size = 0;
    return (struct coder){.txn = txn, .arena = arena};
}

struct slice coder_packed(const struct coder *coder) {
    return buffer_slice(&coder->txn->packed);
}

struct coder coder_unpacking(struct store_txn *txn, struct arena *arena, struct slice bytes) {
    return (struct coder){.txn = txn, .arena = arena, .unpacking = true, .rest = bytes};
}

static uint64_t unpack_number(struct coder *coder, uint64_t highest) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && coder->rest.size; shift += DIGIT_BITS) {
        unsigned char digit = (unsigned char)coder->rest.data[0];
        coder->rest = slice_skip(coder->rest, 1);
        value |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS && value <= highest)
            return value;
    }
    store_mark_damaged(coder->txn);
    return 0;
}

uint64_t code_number(struct coder *coder, uint64_t value, uint64_t highest) {
    if (coder->unpacking)
        return unpack_number(coder, highest);
    uint64_t rest = value;
    for (; rest >= MORE_DIGITS; rest >>= DIGIT_BITS)
        buffer_append_byte(&coder->txn->packed, (char)(rest | MORE_DIGITS));
    buffer_append_byte(&coder->txn->packed, (char)rest);
    return value;
}

void code_bytes(struct coder *coder, struct slice *bytes) {
    size_t size = code_number(coder, bytes->size, SIZE_MAX);
    if (!coder->unpacking) {
        buffer_append(&coder->txn->packed, *bytes);
        return;
    }
    if (size > coder->rest.size) {
        store_mark_damaged(coder->txn);
        size = 0;
    }
    *bytes = (struct slice){arena_string(coder->arena, (struct slice){coder->rest.data, size}), size};
    coder->rest = slice_skip(coder->rest, size);
}

void code_text(struct coder *coder, const char **text) {
    struct slice bytes = coder->unpacking ? SLICE("") : slice_of(*text);
    code_bytes(coder, &bytes);
    if (coder->unpacking)
        *text = bytes.data;
}

void code_optional_text(struct coder *coder, const char **text) {
    if (code_number(coder, *text != NULL, true))
        code_text(coder, text);
}
