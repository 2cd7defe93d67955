/* Keeps the values of a window frame in rank order. The tree is a treap with a node for each different value, in which
 * each node counts the values at and below it. Nodes are known by their positions, and the one at 0 stands for none. */
#include "query/func/aggregate/rank_tree.h"

#include "codec/value/real.h"
#include "query/func/number/java_random.h"

struct rank_node {
    double value;
    uint64_t order; /* of the value, which compares without a branch */
    uint32_t children[2], priority;
    uint32_t copies, total;
};

/* Lifts a node's child into its place, and returns that child. */
static uint32_t rotate(struct rank_node *nodes, uint32_t at, bool side) {
    uint32_t lifted = nodes[at].children[side], moved = nodes[lifted].children[!side], total = nodes[at].total;
    nodes[at].children[side] = moved;
    nodes[at].total += nodes[moved].total - nodes[lifted].total;
    nodes[lifted].children[!side] = at;
    nodes[lifted].total = total;
    return lifted;
}

/* Joins two trees, all of whose values are in order. */
static uint32_t join(struct rank_node *nodes, uint32_t low, uint32_t high) {
    if (!low || !high)
        return low | high;
    bool low_leads = nodes[low].priority > nodes[high].priority;
    uint32_t top = low_leads ? low : high;
    nodes[top].total = nodes[low].total + nodes[high].total;
    nodes[top].children[low_leads] =
        low_leads ? join(nodes, nodes[low].children[1], high) : join(nodes, low, nodes[high].children[0]);
    return top;
}

/* The unused nodes are chained from the first child of node 0. */
static uint32_t change_below(struct rank_node *nodes, uint32_t at, double value, uint64_t order, int change,
                             uint64_t *random) {
    if (!at) {
        at = nodes[0].children[0];
        nodes[0].children[0] = nodes[at].children[0];
        nodes[at] = (struct rank_node){.value = value,
                                       .order = order,
                                       .priority = (uint32_t)java_random_bits(random, 32),
                                       .copies = 1,
                                       .total = 1};
        return at;
    }
    struct rank_node *node = &nodes[at];
    node->total += (uint32_t)change;
    if (order != node->order) {
        size_t side = node->order < order;
        uint32_t child = node->children[side] = change_below(nodes, node->children[side], value, order, change, random);
        return nodes[child].priority > node->priority ? rotate(nodes, at, side) : at;
    }
    node->copies += (uint32_t)change;
    if (node->copies)
        return at;
    uint32_t rest = join(nodes, node->children[0], node->children[1]);
    node->children[0] = nodes[0].children[0];
    nodes[0].children[0] = at;
    return rest;
}

void rank_tree_change(struct arena *arena, struct rank_tree *tree, double value, int change) {
    while (!tree->count || !tree->items[0].children[0]) {
        LIST_PUSH(arena, tree, {0});
        tree->items[0].children[0] = (uint32_t)tree->count - 1;
    }
    tree->root = change_below(tree->items, tree->root, value, real_order(value), change, &tree->random);
}

size_t rank_tree_size(const struct rank_tree *tree) {
    return tree->root ? tree->items[tree->root].total : 0;
}

struct ranked rank_tree_select(const struct rank_tree *tree, size_t rank) {
    size_t passed = 0;
    for (const struct rank_node *node = &tree->items[tree->root];;) {
        size_t below = passed + tree->items[node->children[0]].total;
        if (rank - below < node->copies)
            return (struct ranked){.value = node->value, .below = below, .equal = node->copies};
        passed += (below + node->copies - passed) & -(size_t)(rank >= below);
        node = &tree->items[node->children[rank >= below]];
    }
}
