/* A bag of doubles that can tell which one has a given rank, in logarithmic time. A zeroed struct is empty. */
#pragma once

#include "codec/base/list.h"

struct rank_tree {
    LIST_OF(struct rank_node);
    uint32_t root;
    uint64_t random;
};

struct ranked {
    double value;
    size_t below, equal; /* how many values are less than it, and how many are the same */
};

/* `change` is 1 to add the value, or -1 to take away one that is there. */
void rank_tree_change(struct arena *arena, struct rank_tree *tree, double value, int change);
size_t rank_tree_size(const struct rank_tree *tree);
/* Ranks count from 0. */
struct ranked rank_tree_select(const struct rank_tree *tree, size_t rank);
