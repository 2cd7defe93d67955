/* Counts the distinct integers of one block. A state lists up to five of them, and then points to a bitmap. */
#include "query/func/aggregate/aggregate.h"

enum { BLOCK = 1 << DISTINCT_BLOCK_BITS, COUNT_BITS = 3, MOST_LISTED = (64 - COUNT_BITS) / DISTINCT_BLOCK_BITS };

/* The low bits of a list are its length, and those of an address are 0. */
union block_set {
    uint64_t list;
    uint64_t *bitmap;
};

static size_t listed_count(union block_set set) {
    return set.list % (1 << COUNT_BITS);
}

static size_t listed_at(union block_set set, size_t index) {
    return (set.list >> (COUNT_BITS + index * DISTINCT_BLOCK_BITS)) % BLOCK;
}

static bool is_bitmap(union block_set set) {
    return set.list && !listed_count(set);
}

static void set_bit(uint64_t *bitmap, size_t member) {
    bitmap[member / 64] |= (uint64_t)1 << member % 64;
}

static void make_bitmap(struct arena *arena, union block_set *set) {
    uint64_t *bitmap = arena_alloc(arena, BLOCK / 8);
    for (size_t i = 0; i < listed_count(*set); i++)
        set_bit(bitmap, listed_at(*set, i));
    set->bitmap = bitmap;
}

static ALWAYS_INLINE void add_member(struct arena *arena, union block_set *set, size_t member) {
    if (!is_bitmap(*set)) {
        size_t count = listed_count(*set);
        for (size_t i = 0; i < count; i++)
            if (listed_at(*set, i) == member)
                return;
        if (count < MOST_LISTED) {
            set->list += ((uint64_t)member << (COUNT_BITS + count * DISTINCT_BLOCK_BITS)) + 1;
            return;
        }
        make_bitmap(arena, set);
    }
    set_bit(set->bitmap, member);
}

/* A later row's state, and a nearer one's bitmap, are fetched while this row is added. */
static int block_update(const struct call *call, char *const *groups, size_t offset) {
    enum { AHEAD = 32 };
    const struct vector numbers = call->args[0];
    const uint64_t *values = numbers.data;
    size_t rows = call->rows;
    for (size_t row = 0; row < rows + 2 * AHEAD; row++) {
        size_t nearer = row - AHEAD, added = row - 2 * AHEAD; /* these wrap at first */
        if (row < rows)
            __builtin_prefetch(groups[row] + offset);
        if (nearer < rows) {
            uint64_t state = *(const uint64_t *)(groups[nearer] + offset);
            uint64_t word = state + values[nearer] % BLOCK / 8, is_list = state % (1 << COUNT_BITS);
            __builtin_prefetch(is_list || !state ? (const void *)values : (const void *)(uintptr_t)word, true);
        }
        if (added < rows && !vector_is_null(&numbers, added))
            add_member(call->arena, (union block_set *)(groups[added] + offset), values[added] % BLOCK);
    }
    return 0;
}

MERGE_KERNEL(block_merge, union block_set) {
    for (size_t i = 0; i < listed_count(*from); i++)
        add_member(call->arena, state, listed_at(*from, i));
    if (is_bitmap(*from) && !is_bitmap(*state))
        make_bitmap(call->arena, state);
    for (size_t i = 0; is_bitmap(*from) && i < BLOCK / 64; i++)
        state->bitmap[i] |= from->bitmap[i];
}

STATE_KERNEL(block_finish, union block_set) {
    int64_t count = (int64_t)listed_count(*state);
    for (size_t i = 0; is_bitmap(*state) && i < BLOCK / 64; i++)
        count += __builtin_popcountll(state->bitmap[i]);
    return give_integer(call, row, count);
}

const struct bound_function *function_count_in_block(struct arena *arena, const struct bound_function *count) {
    static const struct aggregate_kernels kernels = {
        .state_size = sizeof(union block_set), .update = block_update, .merge = block_merge, .finish = block_finish};
    struct bound_function *function = arena_copy(arena, count, sizeof *count);
    function->name = "count_distinct";
    function->aggregate = &kernels;
    return function;
}
