#include "tools/import/copy.h"

#include "codec/base/threads.h"
#include "codec/value/parse.h"
#include "codec/value/print.h"

enum { SQOOP_MAPPERS = 4, BATCH_BYTES = 4 * MIB };

struct mapper {
    struct transfer *transfer;
    const struct source *source;
    const struct target *target;
    struct row_sink *sink;
    void *lane;
    struct remote *remote;
    struct filter filter;
    struct arena *batch_arena;
    struct vector *columns;
    size_t rows;
};

struct filter_list {
    LIST_OF(struct filter);
};

static struct slice replace_delimiters(struct arena *arena, struct slice text, const char *replacement) {
    char *changed = arena_bytes(arena, text.size * MAX(strlen(replacement), 1) + 1), *to = changed;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n' || text.data[i] == '\r' || text.data[i] == '\1')
            to = stpcpy(to, replacement);
        else
            *to++ = text.data[i];
    }
    return slice_between(changed, to);
}

/* Whether the text has more of a fraction than the DECIMAL keeps. */
static bool would_round(struct slice text, int scale) {
    int128 digits;
    int precision, written_scale;
    if (!parse_decimal_literal(text, &digits, &precision, &written_scale))
        return true;
    for (; written_scale > scale && digits % 10 == 0; written_scale--)
        digits /= 10;
    return written_scale > scale;
}

/* Puts a field as Hive would spell it. */
static struct slice respell(struct mapper *mapper, const struct type *from, const struct type *to, struct slice field) {
    const struct transfer_options *options = &mapper->transfer->options;
    if (field.size == 1 && (from->kind == TYPE_BOOLEAN || to->kind == TYPE_BOOLEAN) && strchr("1t0f", field.data[0])) {
        bool truth = field.data[0] == '1' || field.data[0] == 't';
        return slice_of(type_is_numeric(to) ? (truth ? "1" : "0") : truth ? "true" : "false");
    }
    if (mapper->transfer->address.zero_dates_are_null && (from->kind == TYPE_DATE || from->kind == TYPE_TIMESTAMP) &&
        slice_starts_with(field, SLICE("0000-00-00")))
        return (struct slice){0};
    if (field.data && type_is_string(to) && (options->drop_delimiters || options->delimiter_replacement))
        return replace_delimiters(mapper->batch_arena, field,
                                  options->drop_delimiters ? "" : options->delimiter_replacement);
    return field;
}

static int store_field(struct mapper *mapper, size_t index, struct slice field, struct error *err) {
    const struct remote_column *from = &mapper->source->imported.items[index];
    struct vector *column = &mapper->columns[mapper->target->places[index]];
    const struct type *to = column->type;
    struct value value = NULL_VALUE;
    field = respell(mapper, from->type, to, field);
    if (field.data &&
        (parse_primitive(to, field, &value) != READ_EXACT ||
         (to->kind == TYPE_DECIMAL && !mapper->target->may_round[index] && would_round(field, to->scale)))) {
        char excerpt[EXCERPT_BYTES];
        return fail(err, EINVAL, "column %s holds %s, which does not fit %s; %s", from->name,
                    text_excerpt(excerpt, field), type_name(mapper->batch_arena, to),
                    mapper->target->is_new ? "choose a type with --map-column-hive"
                                           : "change the type of the table's column");
    }
    vector_set(column, mapper->rows, value);
    return 0;
}

static int send_batch(struct mapper *mapper, bool last, struct error *err) {
    const struct target *target = mapper->target;
    bool full = false;
    if (mapper->rows)
        TRY(mapper->sink->write(mapper->lane, &(struct batch){mapper->columns, target->columns.count, mapper->rows},
                                &full, err));
    if (full || last)
        TRY(mapper->sink->flush(mapper->lane, last, err));
    transfer_progress(mapper->transfer, mapper->rows);
    mapper->rows = 0;
    arena_free(mapper->batch_arena);
    for (size_t i = 0; i < mapper->source->imported.count; i++)
        mapper->columns[target->places[i]].has_nulls = false;
    return 0;
}

static int take_row(void *context, const struct slice *fields, struct error *err) {
    struct mapper *mapper = context;
    for (size_t i = 0; i < mapper->source->imported.count; i++)
        TRY(store_field(mapper, i, fields[i], err));
    bool full = ++mapper->rows == BATCH_ROWS || mapper->batch_arena->reserved > BATCH_BYTES;
    return full ? send_batch(mapper, false, err) : 0;
}

static int run_mapper(void *context, size_t worker, size_t task, struct error *err) {
    (void)worker;
    struct mapper *mapper = (struct mapper *)context + task;
    TRY(source_each_row(mapper->source, mapper->remote, mapper->filter, mapper->batch_arena, take_row, mapper, err));
    return send_batch(mapper, true, err);
}

/* *out stays NULL if the rows are to be read over one connection, and so from one snapshot of the database. */
static int choose_split_column(struct transfer *transfer, const struct source *source, const struct remote_column **out,
                               struct error *err) {
    const char *name = transfer->options.split_by;
    struct string_list key = {0};
    *out = NULL;
    if (transfer->mappers == 1 || (!name && transfer->mappers == 0))
        return 0;
    if (!name && transfer->options.table)
        TRY(remote_primary_key(transfer->arena, transfer->remote, transfer->options.table, &key, err));
    if (name || key.count)
        TRY(source_column(source, name ? name : key.items[0], "--split-by", out, err));
    if (*out && (*out)->type->layout != LAYOUT_INT && (*out)->type->layout != LAYOUT_WIDE)
        *out = NULL;
    if (!*out)
        transfer_report(transfer,
                        "Reading over one connection, for want of a whole number, decimal or date to split by");
    return 0;
}

static int find_bound(struct transfer *transfer, const struct source *source, const struct remote_column *column,
                      const char *function, int128 *bound, bool *found, struct error *err) {
    struct slice text;
    struct value value = {0};
    TRY(source_extreme(transfer, source, source->filter, function, column, true, &text, err));
    *found &= text.data && parse_primitive(column->type, text, &value) == READ_EXACT;
    *bound = column->type->layout == LAYOUT_INT ? value.integer : value.wide;
    return 0;
}

/* Cuts the column's range evenly. The outer parts are open-ended, and the first has the NULLs, so no row is missed. */
static int split_source(struct transfer *transfer, const struct source *source, struct filter_list *parts,
                        struct error *err) {
    struct arena *arena = transfer->arena;
    const struct remote_column *column;
    TRY(choose_split_column(transfer, source, &column, err));
    int128 least = 0, greatest = 0;
    bool bounded = column != NULL;
    if (column) {
        TRY(find_bound(transfer, source, column, "MIN", &least, &bounded, err));
        TRY(find_bound(transfer, source, column, "MAX", &greatest, &bounded, err));
    }
    int count = transfer->mappers ? (int)transfer->mappers : SQOOP_MAPPERS;
    int128 step = bounded ? greatest / count - least / count : 0;
    struct filter rest = source->filter;
    for (int i = 1; step > 0 && i < count; i++) {
        struct parameter cut = {column->type};
        least += step;
        if (column->type->layout == LAYOUT_INT)
            cut.value.integer = (int64_t)least;
        else
            cut.value.wide = column->type->kind == TYPE_TIMESTAMP ? least - least % NANOSECONDS : least;
        LIST_PUSH(arena, parts,
                  filter_and(arena, rest, arena_printf(arena, "%1$s < ? OR %1$s IS NULL", column->sql), &cut, 1));
        rest = filter_and(arena, source->filter, arena_printf(arena, "%s >= ?", column->sql), &cut, 1);
    }
    LIST_PUSH(arena, parts, rest);
    return 0;
}

int copy_rows(struct transfer *transfer, const struct source *source, const struct target *target,
              struct row_sink *sink, struct error *err) {
    struct filter_list parts = {0};
    TRY(split_source(transfer, source, &parts, err));
    struct mapper *mappers = ARENA_ARRAY(transfer->arena, struct mapper, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        struct arena *arena = arena_child(transfer->arena);
        struct mapper *mapper = &mappers[i];
        *mapper = (struct mapper){transfer,
                                  source,
                                  target,
                                  sink,
                                  .remote = transfer->remote,
                                  .filter = parts.items[i],
                                  .batch_arena = arena_child(arena),
                                  .columns = ARENA_ARRAY(arena, struct vector, target->columns.count)};
        for (size_t c = 0; c < target->columns.count; c++) {
            mapper->columns[c] = vector_new(arena, target->columns.items[c].type);
            vector_fill(&mapper->columns[c], NULL_VALUE, BATCH_ROWS);
            mapper->columns[c].constant = false;
        }
        if (i > 0)
            TRY(remote_connect(arena, &transfer->address, &mapper->remote, err));
        TRY(sink->open_lane(sink, arena, &mapper->lane, err));
    }
    return threads_run(parts.count, parts.count, run_mapper, mappers, err);
}
