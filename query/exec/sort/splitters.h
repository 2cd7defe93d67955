/* Keys that cut the whole order into pieces of about equal size. */
#pragma once

#include "codec/base/list.h"
#include "codec/value/vector.h"

struct key_list {
    LIST_OF(struct slice);
};

struct splitters {
    struct key_list keys; /* ascending; piece i ends just before key i */
    size_t shared;        /* bytes that they all begin with */
    size_t checked;       /* how many of the shared bytes an outer search has already compared */
    uint64_t *words;      /* each key's next 8 bytes, without repeats; one spare word follows */
    size_t word_count;
    uint32_t *first_keys; /* the first key that has each word; the number of keys follows */
    size_t levels;        /* of a binary search among the words */
    /* For a word that several keys have, splitters made of just those keys; otherwise NULL. */
    struct splitters **ties;
};

/* Takes every so many of the samples, which it sorts. Copies what it keeps. */
struct splitters splitters_choose(struct arena *arena, struct key_list samples, size_t samples_per_piece);
/* For up to BATCH_ROWS keys, past each of which eight bytes must be readable. Pieces go from 0 to keys.count. */
void splitters_find_pieces(const struct splitters *splitters, const struct slice *keys, size_t count, size_t *pieces);
/* How many bytes all the keys of a piece are sure to begin with. */
size_t splitters_shared_by_piece(const struct splitters *splitters, size_t piece);
