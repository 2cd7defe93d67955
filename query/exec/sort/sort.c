/* The operator for ORDER BY, which puts out the rows that sorter.c has sorted. */
#include "query/exec/late_columns.h"
#include "query/exec/operators_internal.h"
#include "query/exec/sort/key.h"
#include "query/exec/sort/sorter.h"

struct ordering {
    const struct step *step;
    const struct row_shape *shape;
    size_t keyed; /* the output that is read back from the sort key, and not stored beside it; or SIZE_MAX */
    struct lanes *lanes;
};

struct ordering_lane {
    struct row_reader *reader;
    struct vector *columns;
};

static void *make_lane(void *owner, struct arena *arena) {
    const struct ordering *ordering = owner;
    const struct variable_list *outputs = &ordering->step->plan->outputs;
    struct ordering_lane lane = {.reader = row_reader_new(arena, ordering->shape, SORTED_FIRST_COLUMN,
                                                          ordering->shape->field_count - SORTED_FIRST_COLUMN),
                                 .columns = ARENA_ARRAY(arena, struct vector, outputs->count)};
    if (ordering->keyed != SIZE_MAX)
        lane.columns[ordering->keyed] = vector_new(arena, outputs->items[ordering->keyed]->type);
    return arena_copy(arena, &lane, sizeof lane);
}

static struct batch read_rows(const struct ordering *ordering, struct ordering_lane *lane, char *const *rows,
                              size_t count) {
    const struct plan *plan = ordering->step->plan;
    const struct vector *stored = row_reader_read(lane->reader, rows, count)->columns;
    for (size_t i = 0; i < plan->outputs.count; i++)
        if (i != ordering->keyed)
            lane->columns[i] = *stored++;
    if (ordering->keyed != SIZE_MAX) {
        struct vector *texts = &lane->columns[ordering->keyed];
        texts->has_nulls = false;
        for (size_t i = 0; i < count; i++)
            vector_set(texts, i,
                       key_first_text(lane->reader->scratch, sorted_key(ordering->shape, rows[i]),
                                      plan->sort.keys.items[0].descending));
    }
    return (struct batch){.columns = lane->columns, .column_count = plan->outputs.count, .rows = count};
}

static int put_out(void *context, struct worker_thread *worker, const struct piece *piece, struct error *err) {
    const struct ordering *ordering = context;
    struct ordering_lane *lane = lane_of(ordering->lanes, worker);
    char *const *rows = piece->rows;
    for (size_t first = 0, count; first < piece->count; first += count) {
        count = MIN(piece->count - first, ordering->step->execution->batch_rows);
        for (size_t i = 0; i < count; i++)
            row_prefetch(rows[first + i]);
        struct batch batch = read_rows(ordering, lane, rows + first, count);
        TRY(consumer_push(ordering->step->next, worker, &batch, err));
    }
    return 0;
}

static size_t find_keyed_output(const struct plan *plan) {
    const struct expr *key = plan->sort.keys.count ? plan->sort.keys.items[0].expr : NULL;
    bool is_text = key && key->kind == EXPR_VARIABLE && key->type->layout == LAYOUT_TEXT;
    return is_text ? variable_list_find(&plan->outputs, key->variable) : SIZE_MAX;
}

int produce_sort(const struct step *step, struct error *err) {
    TRY(step->plan->sort.keep_first == NO_LIMIT ? 0 : mark_kept_rows(step, &(bool){false}, err));
    struct ordering ordering = {.step = step, .keyed = find_keyed_output(step->plan)};
    struct sort_request request = {.order_by = step->plan->sort.keys,
                                   .keep_first = step->plan->sort.keep_first,
                                   .take_piece = put_out,
                                   .context = &ordering};
    struct variable_list stored = {0};
    for (size_t i = 0; i < step->plan->outputs.count; i++)
        if (i != ordering.keyed)
            LIST_PUSH(step->arena, &stored, step->plan->outputs.items[i]);
    exprs_add_variables(step->arena, &request.columns, &stored);
    ordering.shape = request.shape = sorted_shape(step->arena, &request.columns);
    ordering.lanes = lanes_new(step, make_lane, &ordering);
    return sort_input(step, &request, err);
}
