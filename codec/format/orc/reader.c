/* Walks over the stripes and groups of rows that may pass the filter. A column stays where it was until it is asked
 * for, and then catches up, by its row index if it is far behind. The stripe is kept from one range to the next, so
 * that its footer, indexes and dictionaries are read once. */
#include "codec/format/orc/reader.h"

#include "codec/format/orc/column_values.h"
#include "codec/format/orc/skipping.h"
#include "codec/io/prefetch.h"

enum { BATCH_BYTES = 8 * MIB }; /* batches of large rows are cut to about this */

#define NOWHERE UINT64_MAX

/* Where one of the file's columns is in the stripe. */
struct orc_cursor {
    uint64_t row;    /* the next that its streams give; NOWHERE if it must seek */
    uint64_t batch;  /* the serial of the batch that it has loaded */
    bool is_partial; /* only some of its fields are wanted */
    uint32_t *codes; /* NULL until they are asked for */
};

struct orc_reader {
    struct arena *arena;
    struct orc_reading reading;
    struct typed_read read;
    const struct orc_tail *tail;
    uint64_t tail_serial;
    size_t capacity;            /* of reading.columns and cursors */
    struct orc_cursor *cursors; /* by ORC's id */
    bool has_stripe;            /* reading.stripe is of this file */

    uint64_t stripe_begin, stripe_end; /* the positions of the stripe that is being read; equal before the first */
    size_t batch_limit;                /* in rows */
    uint64_t position, rows;           /* of the batch */
    uint64_t passed_end;               /* rows from the position up to here are known to be needed */
    uint64_t batch;                    /* a serial */
    uint32_t slots[BATCH_ROWS];
};

static void free_arenas(void *resource) {
    struct orc_reading *reading = resource;
    arena_free(&reading->batch);
    arena_free(&reading->stripe.arena);
}

void *orc_reader_new(struct arena *arena) {
    struct orc_reader *reader = ARENA_NEW(arena, struct orc_reader);
    reader->arena = arena;
    orc_source_init(&reader->reading.stripe.source, arena);
    arena_defer(arena, free_arenas, &reader->reading);
    return reader;
}

/* The new items are zero. */
static void *grown(struct arena *arena, const void *items, size_t old_count, size_t count, size_t size) {
    void *copy = arena_alloc(arena, array_size(count, size));
    return old_count ? memcpy(copy, items, old_count * size) : copy;
}

static void make_room_for_columns(struct orc_reader *reader, size_t count) {
    size_t old = reader->capacity;
    if (count <= old)
        return;
    reader->capacity = MAX(count, 2 * old);
    reader->reading.columns = grown(reader->arena, reader->reading.columns, old, reader->capacity, sizeof(void *));
    reader->cursors = grown(reader->arena, reader->cursors, old, reader->capacity, sizeof *reader->cursors);
}

static struct orc_column_reader *column_reader_of(struct orc_reader *reader, uint32_t id) {
    struct orc_column_reader **column = &reader->reading.columns[id];
    if (!*column)
        *column = orc_column_reader_new(reader->arena, &reader->reading);
    return *column;
}

/* A NULL selection wants everything. */
static void want_column(struct orc_reader *reader, uint32_t id, const struct field_selection *selection) {
    const struct orc_column *column = &reader->tail->schema.columns[id];
    struct orc_column_reader *column_reader = column_reader_of(reader, id);
    column_reader->column = column;
    column_reader->is_wanted = true;
    const struct field_selection *fields = selection && column->kind == ORC_STRUCT ? selection->fields : NULL;
    for (size_t i = 0; i < column->child_count; i++)
        if (!fields || fields[i].wanted)
            want_column(reader, column->children[i], fields ? &fields[i] : NULL);
}

static int enter_stripe(struct orc_reader *reader, struct error *err);

int orc_reader_start(void *state, const struct typed_read *read, struct error *err) {
    struct orc_reader *reader = state;
    const struct orc_tail *tail = reader->tail = (const struct orc_tail *)read->metadata;
    reader->has_stripe &= reader->tail_serial == tail->serial;
    reader->tail_serial = tail->serial;
    reader->read = *read;
    reader->read.end = MIN(read->end, tail->metadata.end);
    reader->position = reader->passed_end = read->begin;
    reader->rows = reader->stripe_begin = reader->stripe_end = 0;
    orc_source_use(&reader->reading.stripe.source, read->source, tail->postscript);
    make_room_for_columns(reader, tail->schema.count);
    for (size_t id = 0; id < tail->schema.count; id++)
        if (reader->reading.columns[id])
            reader->reading.columns[id]->is_wanted = false;
    for (size_t i = 0; i < tail->metadata.columns.count; i++) {
        if (!read->wanted[i].wanted)
            continue;
        struct orc_cursor *cursor = &reader->cursors[tail->column_ids[i]];
        want_column(reader, tail->column_ids[i], &read->wanted[i]);
        /* Fields that were not wanted before have been left behind. */
        cursor->row = cursor->is_partial ? NOWHERE : cursor->row;
        cursor->is_partial = read->wanted[i].fields;
    }
    /* So that the first stripe's streams are on their way. */
    return byte_source_is_distant(read->source) && reader->position < reader->read.end ? enter_stripe(reader, err) : 0;
}

static bool is_wanted(const struct orc_reader *reader, size_t id) {
    return reader->reading.columns[id] && reader->reading.columns[id]->is_wanted;
}

/* By the stripe's statistics, or else the file's. */
static size_t choose_batch_limit(struct orc_reader *reader) {
    const struct orc_stripe *stripe = &reader->reading.stripe;
    const Orc__Footer *footer = reader->tail->footer;
    Orc__PackedList of_file = {.n_items = footer->n_statistics, .items = footer->statistics};
    double bytes = 0, rows = (double)(stripe->statistics ? stripe->rows : reader->tail->metadata.rows);
    for (size_t id = 0; id < reader->tail->schema.count; id++) {
        if (!is_wanted(reader, id))
            continue;
        const Orc__Statistics *statistics = orc_unpack_item(&reader->reading.batch, &orc__statistics__descriptor,
                                                            stripe->statistics ? stripe->statistics : &of_file, id);
        if (!statistics)
            continue;
        bytes += MAX((double)statistics->value_count - rows, 0) * sizeof(struct value);
        bytes += statistics->strings ? (double)MAX(statistics->strings->total_bytes, 0) : 0;
        bytes += statistics->binaries ? (double)MAX(statistics->binaries->total_bytes, 0) : 0;
    }
    return bytes * BATCH_ROWS <= BATCH_BYTES * rows ? BATCH_ROWS : 1 + (size_t)(BATCH_BYTES * rows / bytes);
}

/* The columns' streams have a slot for every row only if no row is NULL as a whole. */
static int check_rows_present(struct orc_reader *reader, const struct orc_column *row, struct error *err) {
    struct orc_stripe *stripe = &reader->reading.stripe;
    struct orc_extent present = stripe->columns[row->id].streams[STREAM_PRESENT];
    if (!present.size)
        return 0;
    struct run_decoder *decoder = &column_reader_of(reader, row->id)->present;
    run_open(decoder, &stripe->source, present, false, false);
    uint8_t nulls[BATCH_ROWS + BUFFER_PADDING];
    for (uint64_t done = 0; done < stripe->rows; done += BATCH_ROWS) {
        size_t count = MIN(stripe->rows - done, BATCH_ROWS);
        TRY(run_read_bits(decoder, count, true, nulls, err));
        if (memchr(nulls, 1, count))
            return orc_input_fail(&decoder->input,
                                  row->id ? "it holds a transactional table's deletions, which are not rows"
                                          : "a row is NULL as a whole, which no table can hold",
                                  err);
    }
    return 0;
}

static int read_stripe_footer(struct orc_reader *reader, struct error *err) {
    struct orc_stripe *stripe = &reader->reading.stripe;
    if (stripe->footer)
        return 0;
    TRY(orc_stripe_read_footer(stripe, err));
    int code = reader->tail->row ? check_rows_present(reader, reader->tail->row, err) : 0;
    reader->has_stripe = !code;
    return code;
}

static void prefetch_streams(const struct orc_reader *reader) {
    const struct orc_stripe *stripe = &reader->reading.stripe;
    struct prefetch_run run = {.source = reader->read.source};
    uint64_t offset = stripe->offset;
    for (size_t i = 0; i < stripe->footer->n_streams; offset += stripe->footer->streams[i++]->length) {
        const Orc__Stream *stream = stripe->footer->streams[i];
        if (stream->column < reader->tail->schema.count && is_wanted(reader, stream->column) &&
            (stream->kind <= STREAM_ROW_INDEX || reader->read.filter))
            prefetch_run_add(&run, offset, stream->length);
    }
    prefetch_run_finish(&run);
}

/* The footers of the range's next stripes. A small stripe comes whole, which saves a wait. */
static void prefetch_footers(const struct orc_reader *reader, size_t first) {
    enum { MOST_STRIPES = 8, SMALL_STRIPE_BYTES = 256 * KIB };
    const struct file_metadata *metadata = &reader->tail->metadata;
    struct prefetch_run run = {.source = reader->read.source};
    for (size_t i = first;
         i < MIN(first + MOST_STRIPES, metadata->parts.count) && metadata->parts.items[i].begin < reader->read.end;
         i++) {
        const Orc__Stripe *place = reader->tail->footer->stripes[i];
        uint64_t body = place->index_length + place->data_length, skipped = body > SMALL_STRIPE_BYTES ? body : 0;
        prefetch_run_add(&run, place->offset + skipped, body - skipped + place->footer_length);
    }
    prefetch_run_finish(&run);
}

/* Moves to the stripe that holds the position, or past it if the filter rules it out. */
static int enter_stripe(struct orc_reader *reader, struct error *err) {
    struct orc_stripe *stripe = &reader->reading.stripe;
    const struct file_part *parts = reader->tail->metadata.parts.items;
    size_t number = 0;
    for (size_t high = reader->tail->metadata.parts.count - 1; number < high;) {
        size_t middle = (number + high) / 2;
        if (parts[middle].end <= reader->position)
            number = middle + 1;
        else
            high = middle;
    }
    if (!reader->has_stripe || stripe->number != number) {
        orc_stripe_open(stripe, reader->tail, number);
        for (size_t i = 0; i < reader->tail->metadata.columns.count; i++)
            reader->cursors[reader->tail->column_ids[i]].row = NOWHERE;
    }
    reader->has_stripe = true;
    reader->stripe_begin = parts[number].begin;
    reader->stripe_end = parts[number].end;
    if (!orc_stripe_may_match(stripe, reader->read.filter, &reader->reading.batch)) {
        reader->position = reader->stripe_end;
        return 0;
    }
    bool is_distant = byte_source_is_distant(reader->read.source);
    if (is_distant)
        prefetch_footers(reader, number);
    TRY(read_stripe_footer(reader, err));
    reader->batch_limit = choose_batch_limit(reader);
    if (is_distant && reader->position == reader->stripe_begin && reader->stripe_end <= reader->read.end)
        prefetch_streams(reader);
    return 0;
}

/* Tests the group that holds the position, and either passes over it or notes that it is needed. */
static int enter_group(struct orc_reader *reader, struct error *err) {
    struct orc_stripe *stripe = &reader->reading.stripe;
    if (!reader->read.filter) {
        reader->passed_end = reader->stripe_end;
        return 0;
    }
    size_t group = (reader->position - reader->stripe_begin) / stripe->group_rows;
    bool may_match;
    TRY(orc_group_may_match(stripe, group, reader->read.filter, &reader->reading.batch, &may_match, err));
    reader->passed_end = MIN(reader->stripe_begin + (group + 1) * stripe->group_rows, reader->stripe_end);
    reader->position = may_match ? reader->position : reader->passed_end;
    return 0;
}

int orc_reader_next(void *state, size_t max_rows, size_t *rows, struct error *err) {
    struct orc_reader *reader = state;
    reader->position += reader->rows;
    reader->rows = *rows = 0;
    reader->batch++;
    reader->reading.batch_bytes = 0;
    arena_reset(&reader->reading.batch);
    while (reader->position >= reader->passed_end && reader->position < reader->read.end) {
        TRY(reader->position >= reader->stripe_end ? enter_stripe(reader, err) : enter_group(reader, err));
        arena_reset(&reader->reading.batch);
    }
    if (reader->position < reader->read.end)
        reader->rows = *rows =
            MIN(MIN(max_rows, reader->batch_limit), MIN(reader->passed_end, reader->read.end) - reader->position);
    return 0;
}

static int move_to_row(struct orc_column_reader *column, uint64_t from, uint64_t to, struct error *err) {
    uint64_t group_rows = column->reading->stripe.group_rows, group = to / group_rows;
    if (from == NOWHERE)
        TRY(orc_column_open(column, err));
    bool can_seek = false;
    if (group && (from > to || from < group * group_rows))
        TRY(orc_column_can_seek(column, group, &can_seek, err));
    if (can_seek || from > to) {
        group = can_seek ? group : 0;
        TRY(orc_column_seek(column, group, err));
        from = group * group_rows;
    }
    return orc_column_skip(column, to - from, err);
}

/* Loads the batch's rows of a column, unless it has them already. */
static int load_column(struct orc_reader *reader, uint32_t id, struct error *err) {
    struct orc_column_reader *column = reader->reading.columns[id];
    struct orc_cursor *cursor = &reader->cursors[id];
    if (cursor->batch == reader->batch)
        return 0;
    uint64_t from = cursor->row, to = reader->position - reader->stripe_begin;
    int code = from == to ? 0 : move_to_row(column, from, to, err);
    code = code ? code : orc_column_load(column, reader->rows, err);
    cursor->row = to + reader->rows;
    cursor->batch = code ? 0 : reader->batch;
    reader->has_stripe &= !code; /* its streams are in no known state */
    return code;
}

static const uint32_t *widen_rows(struct orc_reader *reader, const row_index *rows, size_t count) {
    if (!rows || count == reader->rows)
        return NULL;
    for (size_t i = 0; i < count; i++)
        reader->slots[i] = rows[i];
    return reader->slots;
}

int orc_reader_column(void *state, size_t column, const row_index *rows, size_t count, struct vector *out,
                      struct error *err) {
    struct orc_reader *reader = state;
    uint32_t id = reader->tail->column_ids[column];
    TRY(load_column(reader, id, err));
    return orc_column_values(reader->reading.columns[id], widen_rows(reader, rows, count), count, out, err);
}

int orc_reader_codes(void *state, size_t column, const row_index *rows, size_t count, struct dictionary_codes *out,
                     struct error *err) {
    struct orc_reader *reader = state;
    uint32_t id = reader->tail->column_ids[column];
    *out = (struct dictionary_codes){0};
    TRY(load_column(reader, id, err));
    const struct orc_column_reader *loaded = reader->reading.columns[id];
    if (loaded->storage != STORED_CODES)
        return 0;
    struct orc_cursor *cursor = &reader->cursors[id];
    if (!cursor->codes)
        cursor->codes = ARENA_ARRAY(reader->arena, uint32_t, BATCH_ROWS);
    orc_column_codes(loaded, widen_rows(reader, rows, count), count, cursor->codes);
    *out = (struct dictionary_codes){.codes = cursor->codes,
                                     .entries = loaded->entries.data,
                                     .entry_count = loaded->entry_count,
                                     .serial = loaded->dictionary_serial};
    return 0;
}

uint64_t orc_reader_position(const void *state) {
    return ((const struct orc_reader *)state)->position;
}
