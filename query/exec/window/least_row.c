/* Finds each group's least row in a batch first, and then stores only those. */
#include "query/exec/window/least_row.h"

#include "query/exec/sort/key.h"

struct least_row {
    uint64_t first_word; /* of its key, which spares reading most rows */
    char *row;
    uint32_t room;
    uint32_t rival; /* during an update, a row of the batch that is less, plus one */
};

static struct slice key_of(const struct row_shape *shape, const char *row) {
    return row_text(row, shape->fields[0].offset);
}

/* A row that outgrows its room gets more than it needs, so that little is left behind. */
static char *room_for(struct arena *arena, struct least_row *state, size_t size) {
    if (size > state->room) {
        state->room = (uint32_t)(roundup(size + state->room / 4, ROW_SLACK));
        state->row = arena_alloc_raw(arena, state->room + ROW_SLACK);
    }
    return state->row;
}

static size_t find_rivals(const struct call *call, char *const *groups, size_t offset, struct least_row **beaten) {
    const struct slice *keys = call->args[0].texts;
    size_t count = 0;
    for (size_t i = 0; i < call->rows; i++) {
        struct least_row *state = (struct least_row *)(groups[i] + offset);
        uint64_t word = key_word(keys[i].data);
        bool is_empty = !state->row & !state->rival, is_less = is_empty | (word < state->first_word);
        if (UNLIKELY((word == state->first_word) & !is_empty))
            is_less = slice_compare(keys[i], state->rival ? keys[state->rival - 1]
                                                          : key_of(call->function->prepared, state->row)) < 0;
        beaten[count] = state;
        count += is_less & !state->rival;
        state->first_word ^= (state->first_word ^ word) & -(uint64_t)is_less;
        state->rival ^= (state->rival ^ (uint32_t)(i + 1)) & -(uint32_t)is_less;
    }
    return count;
}

static int update(const struct call *call, char *const *groups, size_t offset) {
    if (!*call->state)
        *call->state = row_source_new(call->thread_arena, (struct row_shape *)call->function->prepared);
    struct row_source *source = *call->state;
    row_source_set(source, &(struct batch){.columns = call->args, .column_count = call->arg_count, .rows = call->rows});
    struct least_row *beaten[BATCH_ROWS];
    size_t total = find_rivals(call, groups, offset, beaten);
    for (size_t first = 0; first < total; first += STRIP_ROWS) {
        size_t count = MIN(total - first, STRIP_ROWS);
        row_index rivals[STRIP_ROWS];
        char *rows[STRIP_ROWS];
        for (size_t i = 0; i < count; i++) {
            struct least_row *state = beaten[first + i];
            rivals[i] = (row_index)(state->rival - 1);
            size_t size = row_source_size(source, rivals[i]);
            TRY(row_check_size(size, call->err));
            rows[i] = room_for(call->arena, state, size);
            row_prefetch(rows[i]);
            state->rival = 0;
        }
        row_source_write(source, rivals, count, rows);
    }
    return 0;
}

/* It takes over rows from `from`, which an aggregation never reads again. */
static int merge(const struct call *call, char *const *groups, char *const *from, size_t offset) {
    const struct row_shape *shape = call->function->prepared;
    for (size_t i = 0; i < call->rows; i++) {
        struct least_row *state = (struct least_row *)(groups[i] + offset);
        const struct least_row *other = (const struct least_row *)(from[i] + offset);
        if (other->first_word == state->first_word
                ? slice_compare(key_of(shape, other->row), key_of(shape, state->row)) < 0
                : other->first_word < state->first_word)
            *state = *other;
    }
    return 0;
}

static int finish(const struct call *call, char *const *groups, size_t offset) {
    for (size_t i = 0; i < call->rows; i++) {
        const char *row = ((const struct least_row *)(groups[i] + offset))->row;
        row_prefetch(row);
        call->result->texts[i] = (struct slice){.data = row, .size = 1}; /* only the address is used */
    }
    return 0;
}

const struct bound_function *least_row_function(struct arena *arena, const struct expr_list *args,
                                                const struct row_shape **shape) {
    static const struct aggregate_kernels kernels = {
        .state_size = sizeof(struct least_row), .is_bounded = true, .update = update, .merge = merge, .finish = finish};
    *shape = row_shape_new(arena, args, 0, 0);
    struct bound_function function = {.name = "least_row",
                                      .kind = FUNCTION_AGGREGATE,
                                      .type = type_of(TYPE_BINARY),
                                      .prepared = *shape,
                                      .aggregate = &kernels};
    return arena_copy(arena, &function, sizeof function);
}
