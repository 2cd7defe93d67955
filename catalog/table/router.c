#include "catalog/table/router.h"

#include "codec/base/map.h"
#include "codec/value/cast.h"
#include "codec/value/hive_hash.h"

enum {
    DEFAULT_BUDGET = 256 * MIB,
    CACHED_BYTES = 16 * MIB, /* a lane with many files sends smaller blocks, to stay about this size */
    SMALLEST_BLOCK = 32 * KIB,
    BATCH_MAX_BYTES = GIB /* so that offsets fit 32 bits */
};

struct lane_encoder {
    const struct output_layout *layout;
    struct encoder *encoder;
};

/* A lane's rows for one file. */
struct pending {
    struct record_buffer rows;
    struct output *output;
    struct encoder *encoder;
    bool plain, due;
};

struct pending_list {
    LIST_OF(struct pending *);
};

struct ready_block {
    struct output *output;
    struct block block; /* its bytes are in the lane's ready_bytes, after those of the block before */
};

struct lane {
    struct router *router;
    struct arena *arena, *batch_arena;
    struct {
        LIST_OF(struct lane_encoder);
    } encoders;
    struct block_encoder *block_encoder;

    struct map *by_key; /* of struct pending */
    struct pending_list all, due;
    size_t block_bytes;    /* at which a buffer is due */
    size_t reserved_bytes; /* by all the buffers */
    struct {
        LIST_OF(struct ready_block);
    } ready;
    struct buffer *ready_bytes;

    /* For the batch at hand. */
    struct buffer *key, *text;
    struct vector *bucket_values;
    uint32_t buckets[BATCH_ROWS], ends[BATCH_ROWS];
    struct pending *targets[BATCH_ROWS];
    row_index selection[BATCH_ROWS];
};

static void free_buffers(void *resource) {
    struct lane *lane = resource;
    LIST_EACH (pending, &lane->all)
        record_buffer_free(&(*pending)->rows);
    lane->reserved_bytes = 0;
}

static int open_lane(struct row_sink *sink, struct arena *arena, void **out, struct error *err) {
    (void)err;
    struct router *router = (struct router *)sink;
    const struct table *table = router->table;
    struct lane *lane = *out = ARENA_NEW(arena, struct lane);
    router->lanes++;
    lane->router = router;
    lane->arena = arena;
    lane->batch_arena = arena_child(arena);
    lane->block_encoder = block_encoder_new(arena);
    lane->by_key = map_in(arena);
    lane->ready_bytes = buffer_in(arena);
    lane->key = buffer_in(arena);
    lane->text = buffer_in(arena);
    lane->bucket_values = ARENA_ARRAY(arena, struct vector, table->bucketing.columns.count);
    for (size_t i = 0; i < table->bucketing.columns.count; i++)
        lane->bucket_values[i] = vector_new(arena, table->columns.items[router->bucket_columns[i]].type);
    arena_defer(arena, free_buffers, lane);
    return 0;
}

static int find_encoder(struct lane *lane, const struct output_layout *layout, struct encoder **out,
                        struct error *err) {
    LIST_EACH (known, &lane->encoders) {
        *out = known->encoder;
        if (known->layout == layout)
            return 0;
    }
    struct encoder_options options = {lane->router->strict, .records_framed = layout->write.format != FORMAT_TEXT};
    TRY(encoder_new(lane->arena, layout->file.serde, options, out, err));
    LIST_PUSH(lane->arena, &lane->encoders, (struct lane_encoder){layout, *out});
    return 0;
}

static int add_pending(struct lane *lane, const struct vector *keys, size_t row, struct pending **out,
                       struct error *err) {
    struct router *router = lane->router;
    struct slice *texts = ARENA_ARRAY(lane->batch_arena, struct slice, router->key_count);
    for (size_t i = 0; i < router->key_count; i++)
        TRY(partition_value_text(lane->batch_arena, keys[i].type, vector_get(&keys[i], row), &texts[i], err));
    struct pending *pending = ARENA_NEW(lane->arena, struct pending);
    TRY(router->find_output(router->owner, texts, lane->buckets[row], &pending->output, err));
    TRY(find_encoder(lane, pending->output->layout, &pending->encoder, err));
    pending->plain = output_is_plain(pending->output->layout);
    LIST_PUSH(lane->arena, &lane->all, pending);
    lane->block_bytes = MIN(MAX(CACHED_BYTES / lane->all.count, SMALLEST_BLOCK), BLOCK_TEXT_BYTES);
    *map_put(lane->by_key, buffer_slice(lane->key)) = *out = pending;
    return 0;
}

static void append_key(struct buffer *key, const struct vector *vector, size_t row) {
    if (vector->type->layout == LAYOUT_TEXT) {
        buffer_append(key, (struct slice){(const char *)&vector->texts[row].size, sizeof(size_t)});
        buffer_append(key, vector->texts[row]);
    } else {
        struct value value = vector_get(vector, row);
        buffer_append(key, (struct slice){(const char *)&value, offsetof(struct value, null) + 1});
    }
}

static int find_pending(struct lane *lane, const struct vector *keys, size_t row, struct error *err) {
    struct buffer *key = lane->key;
    key->size = 0;
    buffer_append(key, (struct slice){(const char *)&lane->buckets[row], sizeof lane->buckets[row]});
    for (size_t i = 0; i < lane->router->key_count; i++)
        append_key(key, &keys[i], row);
    lane->targets[row] = map_get(lane->by_key, buffer_slice(key));
    return lane->targets[row] ? 0 : add_pending(lane, keys, row, &lane->targets[row], err);
}

static int hash_buckets(struct lane *lane, const struct batch *batch, struct error *err) {
    const struct router *router = lane->router;
    const struct bucketing *bucketing = &router->table->bucketing;
    memset(lane->buckets, 0, batch->rows * sizeof *lane->buckets);
    for (size_t i = 0; i < bucketing->columns.count; i++) {
        const struct vector *column = &batch->columns[router->bucket_columns[i]];
        if (column->type->kind != lane->bucket_values[i].type->kind) {
            TRY(cast_vector(lane->batch_arena, column, &lane->bucket_values[i], batch->rows, CAST_LENIENT, err));
            column = &lane->bucket_values[i];
        }
        for (size_t row = 0; row < batch->rows; row++) {
            struct value value = vector_get(column, row);
            lane->buckets[row] =
                (uint32_t)hive_hash_combine((int32_t)lane->buckets[row], router->hash(column->type, &value));
        }
    }
    for (size_t row = 0; row < batch->rows; row++)
        lane->buckets[row] = (lane->buckets[row] & INT32_MAX) % bucketing->count;
    return 0;
}

static size_t reserved_by(const struct pending *pending) {
    return pending->rows.text.capacity + pending->rows.ends.capacity;
}

static void note_if_due(struct lane *lane, struct pending *pending) {
    if (pending->rows.text.size >= lane->block_bytes && !pending->due) {
        pending->due = true;
        LIST_PUSH(lane->arena, &lane->due, pending);
    }
}

/* No reader would take a longer line. */
static int check_size(const struct buffer *text, struct error *err) {
    for (struct slice rest = buffer_slice(text), line;
         rest.size > RECORD_MAX_BYTES && slice_next_piece(&rest, '\n', &line);)
        if (line.size > RECORD_MAX_BYTES)
            return fail(err, EFBIG, "a row is longer than the limit of %d bytes", RECORD_MAX_BYTES);
    if (text->size > BATCH_MAX_BYTES)
        return fail(err, EFBIG, "%d rows take more than the limit of 1 GiB; set hivefs.batch.rows lower", BATCH_ROWS);
    return 0;
}

static int encode_together(struct lane *lane, const struct batch *batch, struct pending *pending, struct error *err) {
    struct record_buffer *rows = &pending->rows;
    size_t before = reserved_by(pending), ends_size = pending->plain ? 0 : batch->rows * sizeof(uint32_t);
    uint32_t *ends = pending->plain ? NULL : (uint32_t *)buffer_reserve(&rows->ends, ends_size);
    TRY(encoder_write(pending->encoder, batch->columns, NULL, batch->rows, &rows->text, ends, err));
    rows->ends.size += ends_size;
    rows->records += batch->rows;
    lane->reserved_bytes += reserved_by(pending) - before;
    note_if_due(lane, pending);
    return check_size(&rows->text, err);
}

static void add_record(struct lane *lane, struct pending *pending, struct slice record) {
    struct record_buffer *rows = &pending->rows;
    size_t before = reserved_by(pending);
    buffer_append(&rows->text, record);
    if (!pending->plain) {
        uint32_t end = (uint32_t)rows->text.size - 1;
        buffer_append(&rows->ends, (struct slice){(const char *)&end, sizeof end});
    }
    rows->records++;
    lane->reserved_bytes += reserved_by(pending) - before;
    note_if_due(lane, pending);
}

/* Encodes the rows whose files have this row format all at once, then deals them out. */
static int encode_apart(struct lane *lane, const struct batch *batch, struct encoder *encoder, struct error *err) {
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        lane->selection[count] = (row_index)row;
        count += lane->targets[row]->encoder == encoder;
    }
    if (count == 0)
        return 0;
    lane->text->size = 0;
    TRY(encoder_write(encoder, batch->columns, count == batch->rows ? NULL : lane->selection, count, lane->text,
                      lane->ends, err));
    TRY(check_size(lane->text, err));
    for (size_t i = 0, start = 0; i < count; start = lane->ends[i++] + 1)
        add_record(lane, lane->targets[lane->selection[i]],
                   (struct slice){lane->text->data + start, lane->ends[i] + 1 - start});
    return 0;
}

static bool is_over_budget(const struct lane *lane) {
    return lane->all.count > 1 && lane->reserved_bytes > lane->router->context.memory_budget / lane->router->lanes;
}

static int write_batch(void *state, const struct batch *batch, bool *full, struct error *err) {
    struct lane *lane = state;
    const struct table *table = lane->router->table;
    const struct vector *keys = batch->columns + table->columns.count;
    if (batch->rows == 0)
        return 0;
    arena_reset(lane->batch_arena);
    bool together = table->bucketing.count == 0;
    if (!together)
        TRY(hash_buckets(lane, batch, err));
    for (size_t i = 0; i < lane->router->key_count; i++)
        together &= keys[i].constant;
    for (size_t row = 0; row < (together ? 1 : batch->rows); row++)
        TRY(find_pending(lane, keys, row, err));
    if (together)
        TRY(encode_together(lane, batch, lane->targets[0], err));
    for (size_t i = 0; !together && i < lane->encoders.count; i++)
        TRY(encode_apart(lane, batch, lane->encoders.items[i].encoder, err));
    *full = lane->due.count || is_over_budget(lane);
    return 0;
}

static int keep_block(void *context, struct output *output, const struct block *block, struct error *err) {
    (void)err;
    struct lane *lane = context;
    buffer_append(lane->ready_bytes, block->stored);
    LIST_PUSH(lane->arena, &lane->ready, (struct ready_block){output, *block});
    return 0;
}

static int prepare(void *state, bool everything, struct error *err) {
    struct lane *lane = state;
    struct pending_list *leaving = everything ? &lane->all : &lane->due;
    LIST_EACH (pending, leaving)
        if (!(*pending)->plain)
            TRY(output_encode((*pending)->output, lane->block_encoder, &(*pending)->rows, keep_block, lane, err));
    return 0;
}

static int flush(void *state, bool everything, struct error *err) {
    struct lane *lane = state;
    TRY(monitor_check(lane->router->context.monitor, err));
    const char *bytes = lane->ready_bytes->data;
    LIST_EACH (ready, &lane->ready) {
        ready->block.stored.data = bytes;
        bytes += ready->block.stored.size;
        TRY(output_append(ready->output, &ready->block, err));
    }
    lane->ready.count = lane->ready_bytes->size = 0;

    bool over_budget = is_over_budget(lane);
    struct pending_list *leaving = everything || over_budget ? &lane->all : &lane->due;
    LIST_EACH (pending, leaving) {
        TRY(output_encode((*pending)->output, lane->block_encoder, &(*pending)->rows, NULL, NULL, err));
        (*pending)->due = false;
    }
    lane->due.count = 0;
    if (over_budget)
        free_buffers(lane);
    return 0;
}

static int find_bucket_columns(struct arena *arena, struct router *router, struct error *err) {
    const struct table *table = router->table;
    router->bucket_columns = ARENA_ARRAY(arena, size_t, table->bucketing.columns.count);
    for (size_t i = 0; i < table->bucketing.columns.count; i++) {
        const char *name = table->bucketing.columns.items[i];
        size_t *column = &router->bucket_columns[i];
        while (*column < table->columns.count && strcmp(table->columns.items[*column].name, name) != 0)
            ++*column;
        if (*column == table->columns.count)
            return fail(err, EINVAL, "table %s is clustered by \"%s\", which is not one of its columns", table->name,
                        name);
    }
    return 0;
}

int router_init(struct arena *arena, struct router *router, struct error *err) {
    const struct table *table = router->table;
    bool one_file = router->key_count == 0 && table->bucketing.count == 0;
    router->sink = (struct row_sink){open_lane, write_batch, prepare, flush, .prefers_order = one_file};
    bool old_hash = strcmp(properties_get(&table->properties, "bucketing_version", "2"), "1") == 0;
    router->hash = old_hash ? hive_hash : hive_murmur_hash;
    if (router->context.memory_budget == 0)
        router->context.memory_budget = DEFAULT_BUDGET;
    return find_bucket_columns(arena, router, err);
}
