/* Packs values into portable bytes, or unpacks them. One function describes a record for both directions:
 *
 *     CODE_NUMBER(coder, file->length);
 *     code_text(coder, &file->name);
 *
 * Packing only reads the value. Bytes that do not unpack give zeros, and mark the transaction as damaged. */
#pragma once

#include "catalog/meta/store.h"
#include "codec/base/list.h"

struct coder {
    struct store_txn *txn;
    struct arena *arena; /* holds what is unpacked */
    bool unpacking;
    struct slice rest;
};

/* A transaction packs one record at a time. */
struct coder coder_packing(struct store_txn *txn, struct arena *arena);
struct slice coder_packed(const struct coder *coder);
struct coder coder_unpacking(struct store_txn *txn, struct arena *arena, struct slice bytes);

/* Packs `value`, or returns the number that it unpacks, which is never above `highest`. */
uint64_t code_number(struct coder *coder, uint64_t value, uint64_t highest);
void code_bytes(struct coder *coder, struct slice *bytes);
void code_text(struct coder *coder, const char **text);
void code_optional_text(struct coder *coder, const char **text);

#define CODE_UP_TO(coder, field, highest)                                                                              \
    do {                                                                                                               \
        uint64_t coded_ = code_number(coder, (uint64_t)(field), highest);                                              \
        if ((coder)->unpacking)                                                                                        \
            (field) = (__typeof__(field))coded_;                                                                       \
    } while (0)
#define CODE_NUMBER(coder, field) CODE_UP_TO(coder, field, UINT64_MAX)

/* Codes a list's length, and makes room when unpacking. The caller then codes each item. */
#define CODE_LENGTH(coder, list)                                                                                       \
    do {                                                                                                               \
        CODE_UP_TO(coder, (list)->count, (coder)->rest.size);                                                          \
        if ((coder)->unpacking)                                                                                        \
            (list)->items = arena_alloc((coder)->arena, (list)->count * sizeof *(list)->items);                        \
    } while (0)
