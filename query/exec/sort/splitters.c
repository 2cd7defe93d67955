/* Chooses, from a sample, the keys that cut a sort into ranges, and finds the range of a key. */
#include "query/exec/sort/splitters.h"

#include "codec/base/text.h"
#include "query/exec/sort/key.h"

#include <stdlib.h>

enum { FEW_TIES = 2, MOST_DEPTH = 8 };

static int compare_samples(const void *a, const void *b) {
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* With zeros for the bytes past the key's end. */
static ALWAYS_INLINE uint64_t word_at(struct slice key, size_t offset) {
    return be64toh(short_text_load(key.data + offset, MIN(key.size - offset, sizeof(uint64_t))).low);
}

static size_t shared_bytes(struct slice a, struct slice b) {
    size_t shared = 0;
    while (shared < MIN(a.size, b.size) && a.data[shared] == b.data[shared])
        shared++;
    return shared;
}

/* Keys that tie on their word, as URLs do, get an index of their own on the bytes where they differ. */
static void index_keys(struct arena *arena, struct splitters *splitters, size_t depth) {
    const struct key_list *keys = &splitters->keys;
    splitters->shared = shared_bytes(keys->items[0], keys->items[keys->count - 1]);
    splitters->words = ARENA_ARRAY(arena, uint64_t, keys->count + 1);
    splitters->first_keys = ARENA_ARRAY(arena, uint32_t, keys->count + 1);
    splitters->ties = ARENA_ARRAY(arena, struct splitters *, keys->count);
    size_t count = 0;
    for (size_t start = 0, end = 0; start < keys->count; start = end, count++) {
        uint64_t word = splitters->words[count] = word_at(keys->items[start], splitters->shared);
        while (end < keys->count && word_at(keys->items[end], splitters->shared) == word)
            end++;
        splitters->first_keys[count + 1] = (uint32_t)end;
        if (end - start <= FEW_TIES || depth == MOST_DEPTH)
            continue;
        struct splitters *ties = splitters->ties[count] = ARENA_NEW(arena, struct splitters);
        ties->keys = (struct key_list){.items = keys->items + start, .count = end - start};
        index_keys(arena, ties, depth + 1);
        ties->checked = MIN(ties->shared, splitters->shared + sizeof word);
    }
    splitters->word_count = count;
    splitters->levels = (size_t)(63 - __builtin_clzll(2 * count - 1));
}

struct splitters splitters_choose(struct arena *arena, struct key_list samples, size_t samples_per_piece) {
    struct splitters splitters = {0};
    if (samples.count <= samples_per_piece)
        return splitters;
    qsort(samples.items, samples.count, sizeof *samples.items, compare_samples);
    struct key_list *keys = &splitters.keys;
    for (size_t i = samples_per_piece; i < samples.count; i += samples_per_piece) {
        struct slice sample = samples.items[i];
        if (keys->count && slice_equal(sample, keys->items[keys->count - 1]))
            continue;
        char *copy = arena_alloc(arena, sample.size + sizeof(uint64_t));
        LIST_PUSH(arena, keys, {memcpy(copy, sample.data, sample.size), sample.size});
    }
    index_keys(arena, &splitters, 0);
    return splitters;
}

size_t splitters_shared_by_piece(const struct splitters *splitters, size_t piece) {
    const struct key_list *keys = &splitters->keys;
    return piece && piece < keys->count ? shared_bytes(keys->items[piece - 1], keys->items[piece]) : 0;
}

/* The search for one key's piece, within one index. */
struct search {
    const struct splitters *index;
    uint64_t word;
    uint32_t low, left; /* the words among which it lies */
    size_t row;
};

/* False if the key lies outside what all of the index's keys begin with, and so is done with. */
static ALWAYS_INLINE bool begin_search(struct search *search, struct slice key, size_t *piece) {
    const struct splitters *index = search->index;
    struct slice shared = {.data = index->keys.items[0].data, .size = index->shared};
    if (UNLIKELY(key.size < shared.size ||
                 !text_equal((struct slice){.data = key.data + index->checked, .size = shared.size - index->checked},
                             slice_skip(shared, index->checked)))) {
        *piece += slice_compare(key, shared) < 0 ? 0 : index->keys.count;
        return false;
    }
    search->word = word_at(key, shared.size);
    search->low = 0;
    search->left = (uint32_t)index->word_count;
    return true;
}

/* How many keys, from the first with the search's word on, are not above this one. */
static size_t count_not_above(const struct search *search, struct slice key) {
    const struct splitters *index = search->index;
    size_t first = index->first_keys[search->low], low = first;
    for (size_t high = index->first_keys[search->low + 1]; low < high;) {
        size_t middle = (low + high) / 2;
        if (slice_compare(index->keys.items[middle], key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low - first;
}

/* All the searches take each step together, so that no step waits for the one before. Returns how many end on their
 * own word; those come first. */
static size_t search_words(struct search *searches, size_t count, size_t levels, size_t *pieces) {
    for (; levels; levels--)
        for (struct search *search = searches; search < searches + count; search++) {
            uint32_t half = search->left / 2;
            search->low += half & -(uint32_t)(search->index->words[search->low + half] < search->word);
            search->left -= half;
        }
    size_t tied = 0;
    for (size_t i = 0; i < count; i++) {
        struct search search = searches[i];
        const uint64_t *words = search.index->words;
        search.low += words[search.low] < search.word;
        pieces[search.row] += search.index->first_keys[search.low];
        searches[tied] = search;
        tied += (words[search.low] == search.word) & (search.low < search.index->word_count);
    }
    return tied;
}

void splitters_find_pieces(const struct splitters *splitters, const struct slice *keys, size_t count, size_t *pieces) {
    struct search searches[BATCH_ROWS];
    size_t going = 0, levels = splitters->levels;
    memset(pieces, 0, count * sizeof *pieces);
    for (size_t row = 0; splitters->keys.count && row < count; row++) {
        searches[going].index = splitters;
        searches[going].row = row;
        going += begin_search(&searches[going], keys[row], &pieces[row]);
    }
    while (going) {
        size_t tied = search_words(searches, going, levels, pieces);
        going = levels = 0;
        for (size_t i = 0; i < tied; i++) {
            const struct splitters *ties = searches[i].index->ties[searches[i].low];
            size_t row = searches[i].row;
            if (!ties) {
                pieces[row] += count_not_above(&searches[i], keys[row]);
                continue;
            }
            searches[going].index = ties;
            searches[going].row = row;
            going += begin_search(&searches[going], keys[row], &pieces[row]);
            levels = MAX(levels, ties->levels);
        }
    }
}
