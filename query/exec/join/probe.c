/* Matches each batch of a join's left rows against its table of right rows. */
#include "query/exec/join/probe.h"

#include "query/exec/dense_keys.h"

enum {
    MOST_REMEMBERED_ROWS = 256 * KIB,
    MOST_DICTIONARY_ROWS = 2 * KIB,
    PREFETCHED_LEVELS = 4,
    ROWS_AHEAD = 6,
    PREFETCHED_CHAIN_BYTES = 384,
    LONGEST_WALKED_CHAIN = 24
};

/* Some variables of both sides, gathered for pairs of rows. */
struct paired_columns {
    size_t count;
    size_t *left, *right; /* each one's column on its side; SIZE_MAX on the other, and on both for the mark */
    struct vector *gathered, *vectors;
};

struct probe_lane {
    struct probe *probe;
    struct worker_thread *worker;
    struct arena *scratch;
    struct row_source *keys;
    struct dense_keys *dense; /* NULL until it is used */
    struct arena *arena;
    struct paired_columns outputs, residual_inputs;
    const struct batch *left; /* NULL when putting out right rows on their own */
    uint64_t hashes[BATCH_ROWS];
    struct join_row *chains[BATCH_ROWS]; /* what is left to try for each left row */
    char *heads[BATCH_ROWS];             /* the first of each chain, which are compared all at once */
    bool head_matches[BATCH_ROWS];
    bool matched[BATCH_ROWS];
    row_index left_rows[BATCH_ROWS]; /* the pairs that wait to be settled */
    char *right_rows[BATCH_ROWS];
    size_t pending;
    struct projection *condition; /* that they must meet, or NULL */
    struct index_cursor *cursors; /* for each left row, if the join has searches */
    size_t morsel, rows_in_morsel;
    bool gaps; /* some right_rows are NULL */
};

const struct join_rules *join_rules_of(enum join_kind kind) {
    static const struct join_rules rules[] = {
        [JOIN_INNER] = {.pairs = true},
        [JOIN_LEFT] = {.pairs = true, .unmatched_left = true},
        [JOIN_RIGHT] = {.pairs = true, .unmatched_right = true},
        [JOIN_FULL] = {.pairs = true, .unmatched_left = true, .unmatched_right = true},
        [JOIN_SEMI] = {.matched_left = true},
        [JOIN_ANTI] = {.unmatched_left = true},
        [JOIN_RIGHT_SEMI] = {.matched_right = true},
        [JOIN_RIGHT_ANTI] = {.unmatched_right = true},
        [JOIN_SINGLE] = {.pairs = true, .unmatched_left = true},
        [JOIN_MARK] = {.matched_left = true, .unmatched_left = true},
    };
    return &rules[kind];
}

static struct paired_columns pair_columns(struct arena *arena, const struct probe *probe,
                                          const struct variable_list *variables) {
    size_t count = variables->count;
    struct paired_columns columns = {.count = count,
                                     .left = ARENA_ARRAY(arena, size_t, count),
                                     .right = ARENA_ARRAY(arena, size_t, count),
                                     .gathered = ARENA_ARRAY(arena, struct vector, count),
                                     .vectors = ARENA_ARRAY(arena, struct vector, count)};
    for (size_t i = 0; i < count; i++) {
        const struct variable *variable = variables->items[i];
        columns.gathered[i] = vector_new(arena, variable->type);
        columns.left[i] = variable_list_find(&step_input(probe->step)->outputs, variable);
        columns.right[i] = variable_list_find(&probe->right_variables, variable);
    }
    return columns;
}

static void *make_lane(void *owner, struct arena *arena) {
    struct probe *probe = owner;
    struct probe_lane *lane = ARENA_NEW(arena, struct probe_lane);
    lane->probe = probe;
    lane->arena = arena;
    lane->scratch = arena_child(arena);
    lane->cursors = ARENA_ARRAY(arena, struct index_cursor, probe->step->plan->join.searches.count ? BATCH_ROWS : 0);
    lane->keys = row_source_new(arena, probe->shape);
    lane->outputs = pair_columns(arena, probe, &probe->step->plan->outputs);
    lane->residual_inputs = pair_columns(arena, probe, &probe->residual_inputs);
    return lane;
}

static bool is_identity(const row_index *rows, size_t count) {
    row_index differences = 0;
    for (size_t i = 0; i < count; i++)
        differences |= rows[i] ^ (row_index)i;
    return !differences;
}

/* Whether the pending pairs, of which there are several, all have one left row, or one right row. */
static bool share_row(const struct probe_lane *lane, bool right) {
    for (size_t i = lane->pending; i-- > 1;)
        if (right ? lane->right_rows[i] != lane->right_rows[0] : lane->left_rows[i] != lane->left_rows[0])
            return false;
    return lane->pending > 1;
}

/* A value that is the same in every pair is marked constant, so that what is computed from it is computed once. */
static void gather_pairs(struct probe_lane *lane, struct paired_columns *columns) {
    size_t count = lane->pending;
    bool in_place = lane->left && is_identity(lane->left_rows, count);
    bool one_left = lane->left && share_row(lane, false), one_right = share_row(lane, true);
    arena_reset(lane->scratch);
    for (size_t i = 0; i < columns->count; i++) {
        struct vector *vector = &columns->gathered[i];
        if (columns->right[i] != SIZE_MAX) {
            rows_gather(lane->probe->shape, columns->right[i], lane->right_rows, count, lane->gaps, lane->scratch,
                        vector);
            vector->constant = one_right;
            vector->dictionary = lane->probe->dictionary;
        } else if (columns->left[i] == SIZE_MAX) {
            for (size_t pair = 0; pair < count; pair++)
                vector->booleans[pair] = lane->matched[lane->left_rows[pair]];
        } else if (!lane->left) {
            vector_fill(vector, NULL_VALUE, count);
        } else if (in_place) {
            vector = (struct vector *)&lane->left->columns[columns->left[i]];
        } else {
            vector_gather(vector, &lane->left->columns[columns->left[i]], lane->left_rows, count);
            vector->constant |= one_left;
            vector->dictionary = lane->left->columns[columns->left[i]].dictionary;
        }
        columns->vectors[i] = *vector;
    }
}

static int put_out(struct probe_lane *lane, struct error *err) {
    struct batch batch = {.columns = lane->outputs.vectors, .column_count = lane->outputs.count, .rows = lane->pending};
    if (batch.rows)
        gather_pairs(lane, &lane->outputs);
    lane->pending = 0;
    lane->gaps = false;
    return consumer_push(lane->probe->step->next, lane->worker, &batch, err);
}

static int apply_residual(struct probe_lane *lane, struct error *err) {
    row_index kept[BATCH_ROWS];
    gather_pairs(lane, &lane->residual_inputs);
    TRY(project_filter(lane->condition, lane->worker, lane->residual_inputs.vectors, lane->pending, kept,
                       &lane->pending, err));
    for (size_t i = 0; i < lane->pending; i++) {
        lane->left_rows[i] = lane->left_rows[kept[i]];
        lane->right_rows[i] = lane->right_rows[kept[i]];
    }
    return 0;
}

/* Records the pending pairs that really match, and puts them out if the join does. */
static int settle_pairs(struct probe_lane *lane, struct error *err) {
    const struct probe *probe = lane->probe;
    TRY(monitor_check(probe->step->execution->options->monitor, err));
    if (lane->condition && lane->pending)
        TRY(apply_residual(lane, err));
    bool repeated = false;
    size_t recorded = probe->rules->matched_left || probe->rules->unmatched_left ? lane->pending : 0;
    for (size_t i = 0; i < recorded; i++) {
        repeated |= lane->matched[lane->left_rows[i]];
        lane->matched[lane->left_rows[i]] = true;
    }
    if (repeated && probe->step->plan->join.kind == JOIN_SINGLE)
        return fail(err, EINVAL, "a scalar subquery returned more than one row");
    if (puts_out_right_rows(probe->rules))
        for (size_t i = 0; i < lane->pending; i++)
            if (lane->right_rows[i])
                atomic_store_explicit(&((struct join_row *)lane->right_rows[i])->matched, true, memory_order_relaxed);
    if (!probe->rules->pairs)
        lane->pending = 0;
    return put_out(lane, err);
}

static ALWAYS_INLINE int add_pair(struct probe_lane *lane, size_t left, struct join_row *right, size_t batch_rows,
                                  struct error *err) {
    lane->left_rows[lane->pending] = (row_index)left;
    lane->right_rows[lane->pending] = (char *)right;
    return UNLIKELY(++lane->pending == batch_rows) ? settle_pairs(lane, err) : 0;
}

static ALWAYS_INLINE bool keys_match(const struct probe_lane *lane, size_t left, const struct join_row *right) {
    if (lane->probe->table->is_direct)
        return true;
    if ((const char *)right == lane->heads[left])
        return lane->head_matches[left];
    return right->hash == lane->hashes[left] && row_source_matches(lane->keys, left, (const char *)right);
}

/* Where equal keys settle a match, a row with none can go out in its place. */
static bool fills_gaps(const struct probe *probe) {
    return probe->rules->pairs && probe->rules->unmatched_left && !probe->residual && !probe->earlier_matches;
}

/* Follows all the chains one step at a time, so that no cache miss waits for another, until few are left. That spoils
 * the order of the pairs, so it is only for a large table. */
static int pair_by_levels(struct probe_lane *lane, bool *found, struct error *err) {
    enum { FEW_CHAINS = 8 };
    size_t batch_rows = lane->probe->step->execution->batch_rows, count = 0;
    row_index going[BATCH_ROWS];
    for (size_t left = 0, rows = lane->left->rows; left < rows; left++) {
        going[count] = (row_index)left;
        count += lane->chains[left] != NULL;
    }
    for (size_t next; count > FEW_CHAINS; count = next) {
        next = 0;
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(lane->chains[going[i]]);
        for (size_t i = 0; i < count; i++) {
            size_t left = going[i];
            struct join_row *right = lane->chains[left];
            if (keys_match(lane, left, right)) {
                found[left] = true;
                TRY(add_pair(lane, left, right, batch_rows, err));
            }
            going[next] = (row_index)left;
            next += (lane->chains[left] = right->next) != NULL;
        }
    }
    return 0;
}

static bool is_scattered(const struct join_table *table) {
    enum { CACHED_BUCKETS = 32 * KIB };
    return table->bucket_count > CACHED_BUCKETS && !table->is_clustered;
}

static int find_all_pairs(struct probe_lane *lane, struct error *err) {
    const struct probe *probe = lane->probe;
    size_t batch_rows = probe->step->execution->batch_rows;
    bool fill_gaps = fills_gaps(probe), found[BATCH_ROWS] = {0};
    TRY(is_scattered(probe->table) ? pair_by_levels(lane, found, err) : 0);
    for (size_t left = 0, rows = lane->left->rows; left < rows; left++) {
        if (probe->table->is_clustered && left + ROWS_AHEAD < rows && lane->chains[left + ROWS_AHEAD])
            for (size_t at = 0; at < PREFETCHED_CHAIN_BYTES; at += 64)
                __builtin_prefetch((const char *)lane->chains[left + ROWS_AHEAD] + at);
        for (struct join_row *right = lane->chains[left]; right; right = right->next) {
            if (keys_match(lane, left, right)) {
                found[left] = true;
                TRY(add_pair(lane, left, right, batch_rows, err));
            }
        }
        if (fill_gaps && !found[left]) {
            lane->gaps = true;
            TRY(add_pair(lane, left, NULL, batch_rows, err));
        }
    }
    return settle_pairs(lane, err);
}

/* Tries a few candidates of each left row at a time, so that one with many equal keys stops at its first match. */
static int find_first_matches(struct probe_lane *lane, struct error *err) {
    size_t batch_rows = lane->probe->step->execution->batch_rows;
    for (size_t quota = 1, tried = 1; tried; quota *= 4) {
        tried = 0;
        for (size_t left = 0, rows = lane->left->rows; left < rows; left++) {
            struct join_row *right = lane->chains[left];
            size_t taken = 0;
            for (; right && taken < quota && !lane->matched[left]; right = right->next) {
                if (!keys_match(lane, left, right))
                    continue;
                if (!lane->probe->residual) {
                    lane->matched[left] = true;
                    break;
                }
                taken++;
                TRY(add_pair(lane, left, right, batch_rows, err));
            }
            lane->chains[left] = right;
            tried += taken;
        }
        TRY(settle_pairs(lane, err));
    }
    return 0;
}

static int mark_right_rows(struct probe_lane *lane, struct error *err) {
    size_t batch_rows = lane->probe->step->execution->batch_rows;
    for (size_t left = 0, rows = lane->left->rows; left < rows; left++) {
        for (struct join_row *right = lane->chains[left]; right; right = right->next) {
            if (!keys_match(lane, left, right))
                continue;
            if (!atomic_load_explicit(&right->matched, memory_order_relaxed))
                TRY(add_pair(lane, left, right, batch_rows, err));
            else if (!lane->probe->residual)
                break; /* whoever marked this row marks the rest of its key */
        }
    }
    return settle_pairs(lane, err);
}

/* Where each chain is one matching row or none, the pairs are listed without a branch, and without reading the rows. */
static int pair_with_chains(struct probe_lane *lane, struct error *err) {
    bool fill_gaps = fills_gaps(lane->probe);
    uint8_t is_paired[BATCH_ROWS];
    for (size_t left = 0, rows = lane->left->rows; left < rows; left++)
        is_paired[left] = fill_gaps | (lane->chains[left] != NULL);
    size_t count = lane->pending = select_flagged(is_paired, lane->left->rows, lane->left_rows);
    for (size_t i = 0; i < count; i++)
        lane->right_rows[i] = (char *)lane->chains[lane->left_rows[i]];
    lane->gaps = fill_gaps;
    return settle_pairs(lane, err);
}

static void hash_left_keys(struct probe_lane *lane, const struct batch *keys) {
    hash_keys(keys->columns, keys->column_count, keys->rows, lane->hashes);
    row_source_set(lane->keys, keys);
}

static void find_heads(struct probe_lane *lane, const struct batch *keys) {
    hash_left_keys(lane, keys);
    join_table_find(lane->probe->table, lane->hashes, keys->rows, (struct join_row **)lane->heads);
    row_source_match_all(lane->keys, lane->heads, keys->rows, lane->head_matches);
}

/* In a table without repeats, sets each chain to the one row that matches, or NULL. */
static void find_only_matches(struct probe_lane *lane, const struct batch *keys) {
    static char no_match;
    char **matches = (char **)lane->chains;
    struct batch unknown = *keys;
    if (!keys->column_count) { /* as for a scalar subquery */
        find_heads(lane, &(struct batch){.rows = 1});
        for (size_t i = 0, rows = keys->rows; i < rows; i++)
            matches[i] = lane->heads[0];
        return;
    }
    if (!lane->dense && lane->probe->remembers_matches)
        lane->dense = dense_keys_new(lane->arena, lane->probe->table->reservation, keys->column_count);
    bool is_dense = lane->dense && dense_keys_find(lane->dense, keys, matches, &unknown);
    find_heads(lane, &unknown);
    if (!is_dense) {
        for (size_t i = 0, rows = keys->rows; i < rows; i++)
            matches[i] = (char *)((uintptr_t)lane->heads[i] & -(uintptr_t)lane->head_matches[i]);
        return;
    }
    for (size_t i = 0; i < unknown.rows; i++)
        lane->heads[i] = lane->head_matches[i] ? lane->heads[i] : &no_match;
    dense_keys_learn(lane->dense, lane->heads, matches);
    for (size_t i = 0, rows = keys->rows; i < rows; i++)
        matches[i] = matches[i] == &no_match ? NULL : matches[i];
}

static int search_table(struct probe_lane *lane, const struct batch *keys, struct error *err) {
    const struct join_table *table = lane->probe->table;
    const struct join_rules *rules = lane->probe->rules;
    lane->condition = lane->probe->residual;
    if (table->is_direct) {
        join_table_find_direct(table, keys->columns, keys->rows, lane->chains);
    } else if (!table->has_repeats) {
        find_only_matches(lane, keys);
    } else {
        find_heads(lane, keys);
        memcpy(lane->chains, lane->heads, keys->rows * sizeof *lane->heads);
    }
    if (!table->has_repeats)
        return pair_with_chains(lane, err);
    if (rules->pairs)
        return find_all_pairs(lane, err);
    if (lane->probe->residual && is_scattered(table))
        join_chains_prefetch(lane->chains, keys->rows, PREFETCHED_LEVELS);
    return rules->matched_left || rules->unmatched_left ? find_first_matches(lane, err) : mark_right_rows(lane, err);
}

/* Where one match is enough, it goes in rounds as find_first_matches does. */
static int search_index(struct probe_lane *lane, const struct prepared_search *search, struct error *err) {
    const struct join_rules *rules = lane->probe->rules;
    size_t batch_rows = lane->probe->step->execution->batch_rows;
    struct batch values;
    TRY(project(search->left, lane->worker, lane->left->columns, NULL, lane->left->rows, &values, err));
    join_index_find(search->index, &values, lane->hashes, lane->cursors);
    lane->condition = search->condition;
    bool needs_all = rules->pairs || puts_out_right_rows(rules);
    for (size_t quota = needs_all ? SIZE_MAX : 1, tried = 1; tried; quota *= 4) {
        tried = 0;
        for (size_t left = 0; left < values.rows; left++) {
            struct join_row *right;
            for (size_t taken = 0; taken < quota && (needs_all || !lane->matched[left]) &&
                                   (right = join_index_next(search->index, &lane->cursors[left]));
                 taken++, tried++)
                if (row_source_matches(lane->keys, left, (const char *)right))
                    TRY(add_pair(lane, left, right, batch_rows, err));
        }
        TRY(settle_pairs(lane, err));
    }
    return 0;
}

/* Where the batch's rows have their flags among those of its left block. They are false at first. */
static char *earlier_matches_of(struct probe_lane *lane) {
    struct buffer *flags = lane->probe->earlier_matches[lane->worker->morsel - lane->probe->first_morsel];
    size_t start = lane->morsel == lane->worker->morsel ? lane->rows_in_morsel : 0;
    lane->morsel = lane->worker->morsel;
    lane->rows_in_morsel = start + lane->left->rows;
    while (flags->size < lane->rows_in_morsel)
        buffer_append_byte(flags, false);
    return flags->data + start;
}

static int push_left(struct consumer *consumer, struct worker_thread *worker, const struct batch *batch,
                     struct error *err) {
    struct probe *probe = (struct probe *)consumer;
    const struct join_rules *rules = probe->rules;
    struct probe_lane *lane = lane_of(probe->lanes, worker);
    struct batch keys;
    TRY(project_or_split(probe->keys, worker, batch, &keys, err));
    if (probe->uses_indexes)
        hash_left_keys(lane, &keys);
    lane->worker = worker;
    lane->left = batch;
    char *earlier = probe->earlier_matches ? earlier_matches_of(lane) : NULL;
    if (earlier)
        memcpy(lane->matched, earlier, batch->rows);
    else
        memset(lane->matched, 0, batch->rows);

    if (!probe->uses_indexes)
        TRY(search_table(lane, &keys, err));
    for (size_t i = 0; probe->uses_indexes && i < probe->step->plan->join.searches.count; i++)
        TRY(search_index(lane, &probe->searches[i], err));
    if (earlier)
        memcpy(earlier, lane->matched, batch->rows);
    if (probe->more_loads || !(rules->matched_left || rules->unmatched_left))
        return 0;
    size_t count = 0;
    for (size_t left = 0; left < batch->rows; left++) {
        lane->left_rows[count] = (row_index)left;
        count += lane->matched[left] ? rules->matched_left : rules->unmatched_left;
    }
    memset(lane->right_rows, 0, count * sizeof *lane->right_rows);
    lane->pending = count;
    lane->gaps = true;
    return put_out(lane, err);
}

/* A variable that is there twice is read from the later column, as a key may be stored in a form of its own. */
static struct variable_list variables_of_columns(struct arena *arena, struct expr_list columns) {
    struct variable_list variables = {0};
    LIST_EACH (column, &columns) {
        const struct variable *variable = (*column)->kind == EXPR_VARIABLE ? (*column)->variable : NULL;
        size_t earlier = variable_list_find(&variables, variable);
        if (earlier != SIZE_MAX)
            variables.items[earlier] = NULL;
        LIST_PUSH(arena, &variables, variable);
    }
    return variables;
}

struct probe *probe_new(const struct step *step, struct row_shape *shape, struct expr_list right_columns) {
    const struct join_plan *join = &step->plan->join;
    struct expr_list keys = {0};
    LIST_EACH (key, &join->keys)
        LIST_PUSH(step->arena, &keys, key->left);
    struct probe *probe = ARENA_NEW(step->arena, struct probe);
    *probe = (struct probe){.consumer = {.push = push_left, .next = step->next},
                            .step = step,
                            .rules = join_rules_of(join->kind),
                            .shape = shape,
                            .right_variables = variables_of_columns(step->arena, right_columns),
                            .searches = ARENA_ARRAY(step->arena, struct prepared_search, join->searches.count),
                            .keys = projection_new(step, keys, &step_input(step)->outputs),
                            .lanes = lanes_new(step, make_lane, probe)};
    if (join->residual) {
        expr_collect_variables(step->arena, join->residual, &probe->residual_inputs);
        probe->residual = projection_of_condition(step, join->residual, &probe->residual_inputs);
    }
    for (size_t i = 0; i < join->searches.count; i++) {
        const struct join_search *search = &join->searches.items[i];
        probe->searches[i] = (struct prepared_search){
            .left = projection_new(step, join_search_exprs(step->arena, search, false), &step_input(step)->outputs),
            .right = projection_new(step, join_search_exprs(step->arena, search, true), &probe->right_variables),
            .condition = projection_of_condition(step, search->condition, &probe->residual_inputs)};
    }
    return probe;
}

static bool has_text_key(const struct join_key_list *keys) {
    LIST_EACH (key, keys)
        if (key->left->type->layout == LAYOUT_TEXT)
            return true;
    return false;
}

/* Copying a row costs about as much as one visit to it out of the cache, so it pays if each will get several. */
static bool is_worth_clustering(const struct probe *probe, struct row_store *right, double chain) {
    enum { LEAST_BYTES = 16 * MIB, LEAST_VISITS = 4 };
    struct plan *const *inputs = probe->step->plan->inputs.items;
    return probe->rules->pairs && !puts_out_right_rows(probe->rules) && store_bytes(right) > LEAST_BYTES &&
           2 * right->reservation->bytes < reservation_share(right->reservation) && chain >= LEAST_VISITS &&
           inputs[0]->estimated_rows * chain >= LEAST_VISITS * inputs[1]->estimated_rows;
}

int probe_load(struct probe *probe, struct arena *arena, struct row_store *right, struct block_list blocks, size_t rows,
               const struct key_range *ranges, struct error *err) {
    const struct join_search_list *searches = &probe->step->plan->join.searches;
    struct join_table *table;
    const struct join_key_list *keys = &probe->step->plan->join.keys;
    bool may_be_direct = keys->count == 1 && !keys->items[0].null_safe && !searches->count;
    TRY(join_table_build(arena, right, blocks, rows, may_be_direct ? ranges : NULL, &table, err));
    probe->table = table;
    probe->dictionary = rows <= MOST_DICTIONARY_ROWS ? vector_new_dictionary() : 0;
    probe->remembers_matches = ranges && rows <= MOST_REMEMBERED_ROWS && has_text_key(keys);
    double chain = table->has_repeats ? join_table_usual_chain(table, right->shape, blocks) : 1;
    probe->uses_indexes = searches->count && chain > LONGEST_WALKED_CHAIN;
    bool is_only_load = ranges;
    if (is_only_load && !probe->uses_indexes && is_worth_clustering(probe, right, chain)) {
        TRY(join_table_cluster(table, right, err));
        store_release(right, blocks);
    }
    for (size_t i = 0; probe->uses_indexes && i < searches->count; i++)
        TRY(join_index_build(arena, right, blocks, rows, &searches->items[i], probe->searches[i].right,
                             &probe->searches[i].index, err));
    return 0;
}

struct leftovers {
    struct probe *probe;
    struct block_list blocks;
};

static int put_out_right_rows(void *context, struct worker_thread *worker, size_t index, struct error *err) {
    const struct leftovers *leftovers = context;
    const struct probe *probe = leftovers->probe;
    struct probe_lane *lane = lane_of(probe->lanes, worker);
    lane->worker = worker;
    lane->left = NULL;
    struct block_cursor cursor = block_cursor(leftovers->blocks.items[index]);
    char **rows = lane->right_rows;
    for (size_t count; (count = block_next_rows(&cursor, probe->shape, rows, probe->step->execution->batch_rows));) {
        for (size_t i = 0; i < count; i++)
            if (((struct join_row *)rows[i])->matched == probe->rules->matched_right)
                rows[lane->pending++] = rows[i];
        TRY(put_out(lane, err));
    }
    return 0;
}

int probe_finish(struct probe *probe, struct block_list blocks, struct error *err) {
    if (!puts_out_right_rows(probe->rules))
        return 0;
    return run_morsels(probe->step->execution, blocks.count, put_out_right_rows,
                       &(struct leftovers){.probe = probe, .blocks = blocks}, probe->step->next, err);
}
