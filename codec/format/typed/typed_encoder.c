/* One thread's part in writing typed files. It copies rows into a run for each file, and a flush only queues the runs.
 * The groups that a flush sealed are encoded at this thread's next call, or by a thread that waits for its turn. */
#include "codec/format/typed/typed_encoder.h"

#include "codec/base/disk.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "codec/format/writer_internal.h"
#include "codec/value/cast.h"

enum { RUN_BYTES = 2 * MIB, RUNS_PER_GROUP = 4 };
/* A group that is smaller is worth writing twice, so that it can grow. */
enum { WORTHWHILE_GROUP_BYTES = 8 * MIB };

struct pending_run {
    struct file_buffer base;
    struct typed_file *file;
    struct row_run *run; /* or NULL */
    size_t counted_bytes;
    bool due;
};

struct pending_run_list {
    LIST_OF(struct pending_run *);
};

struct typed_encoder {
    struct batch_encoder base;
    struct arena *arena, *batch_arena;
    struct encoding_request request;
    struct column_list columns;
    size_t due_rows, due_bytes;

    struct pending_run_list all, due;
    struct pending_run_list sealed; /* whose files have groups to encode */
    size_t held_bytes;

    /* For the batch at hand. */
    struct vector *vectors, *parsed;
    struct row_packer packer;
    struct row_run *runs[BATCH_ROWS];
    row_index selection[BATCH_ROWS];
};

static void free_runs(void *resource) {
    struct typed_encoder *encoder = resource;
    LIST_EACH (pending, &encoder->all)
        row_runs_free((*pending)->run);
}

static struct file_buffer *new_buffer(struct batch_encoder *base, struct file_writer *writer) {
    struct typed_encoder *encoder = (struct typed_encoder *)base;
    struct pending_run *pending = ARENA_NEW(encoder->arena, struct pending_run);
    *pending = (struct pending_run){.base = {base}, .file = file_writer_typed(writer)};
    LIST_PUSH(encoder->arena, &encoder->all, pending);
    return &pending->base;
}

/* Rows for a single file usually go in order, so a few of its groups are left as work for threads that must wait. */
static int encode_sealed(struct typed_encoder *encoder, struct error *err) {
    size_t spared = encoder->all.count == 1 ? encoder->request.budget->threads / 2 : 0;
    while (encoder->sealed.count)
        TRY(typed_file_encode(encoder->sealed.items[--encoder->sealed.count]->file, spared, err));
    return 0;
}

/* A number or a date may come as its text. */
static int take_batch(struct typed_encoder *encoder, const struct batch *batch, struct error *err) {
    TRY(encode_sealed(encoder, err));
    arena_reset(encoder->batch_arena);
    for (size_t i = 0; i < encoder->columns.count; i++) {
        const struct type *type = encoder->columns.items[i].type;
        encoder->vectors[i] = batch->columns[i];
        if (batch->columns[i].type->layout == type->layout)
            continue;
        if (!encoder->parsed[i].type)
            encoder->parsed[i] = vector_new(encoder->arena, type);
        TRY(cast_vector(encoder->batch_arena, &batch->columns[i], &encoder->parsed[i], batch->rows, CAST_LENIENT, err));
        encoder->vectors[i] = encoder->parsed[i];
    }
    return 0;
}

static struct row_run *run_of(struct file_buffer *buffer) {
    struct pending_run *pending = (struct pending_run *)buffer;
    return pending->run ? pending->run : (pending->run = row_run_new());
}

static void count_growth(struct typed_encoder *encoder, struct file_buffer *buffer) {
    struct pending_run *pending = (struct pending_run *)buffer;
    const struct row_run *run = pending->run;
    encoder->held_bytes += run->arena.reserved - pending->counted_bytes;
    pending->counted_bytes = run->arena.reserved;
    if ((run->rows >= encoder->due_rows || run->arena.reserved >= encoder->due_bytes) && !pending->due) {
        pending->due = true;
        LIST_PUSH(encoder->arena, &encoder->due, pending);
    }
}

static int deal(struct batch_encoder *base, const struct batch *batch, struct file_buffer *const *buffers,
                struct error *err) {
    struct typed_encoder *encoder = (struct typed_encoder *)base;
    TRY(take_batch(encoder, batch, err));
    size_t count = 0;
    for (size_t row = 0; row < batch->rows; row++) {
        if (buffers[row]->encoder == base) {
            encoder->runs[count] = run_of(buffers[row]);
            encoder->selection[count++] = (row_index)row;
        }
    }
    struct batch taken = {.columns = encoder->vectors, .column_count = encoder->columns.count, .rows = batch->rows};
    row_packer_start(&encoder->packer, encoder->batch_arena, &taken);
    row_runs_deal(encoder->runs, &encoder->packer, encoder->selection, count);
    for (size_t i = 0; i < count; i++)
        count_growth(encoder, buffers[encoder->selection[i]]);
    return 0;
}

static int add(struct batch_encoder *base, const struct batch *batch, struct file_buffer *buffer, struct error *err) {
    struct typed_encoder *encoder = (struct typed_encoder *)base;
    if (run_of(buffer)->packed_rows) {
        struct file_buffer *buffers[BATCH_ROWS];
        for (size_t row = 0; row < batch->rows; row++)
            buffers[row] = buffer;
        return deal(base, batch, buffers, err);
    }
    TRY(take_batch(encoder, batch, err));
    row_run_add(run_of(buffer), encoder->columns, encoder->vectors, batch->rows);
    count_growth(encoder, buffer);
    return 0;
}

/* A quarter of the budget is for the threads' runs, a half for the files' queues, and the rest for encoding. */
static bool holds_too_much(const struct typed_encoder *encoder) {
    return encoder->held_bytes > encoder->request.budget->bytes / 4 / encoder->request.budget->threads;
}

static bool is_full(const struct batch_encoder *base) {
    const struct typed_encoder *encoder = (const struct typed_encoder *)base;
    return encoder->due.count || holds_too_much(encoder);
}

static int prepare(struct batch_encoder *base, bool everything, struct error *err) {
    (void)everything;
    struct typed_encoder *encoder = (struct typed_encoder *)base;
    return encoder->all.count == 1 ? typed_file_encode(encoder->all.items[0]->file, 0, err)
                                   : encode_sealed(encoder, err);
}

/* Empties the longer queues. Every thread must have room to read a spilled group back and encode it. */
static int shorten_queues(struct typed_encoder *encoder, struct error *err) {
    const struct typed_encoding *encoding = encoder->request.options->typed;
    size_t queued = typed_encoding_queued_bytes(encoding);
    const struct write_budget *budget = encoder->request.budget;
    if (queued <= budget->bytes / 2)
        return 0;
    size_t group_bytes = MIN(budget->bytes / 8 / budget->threads, WORTHWHILE_GROUP_BYTES);
    const char *directory = budget->spill_directory ?: temporary_directory();
    LIST_EACH (pending, &encoder->all) {
        TRY(typed_file_make_room((*pending)->file, queued / encoder->all.count / 2, group_bytes, directory, err));
        TRY(typed_file_encode((*pending)->file, 0, err));
    }
    return 0;
}

static int flush(struct batch_encoder *base, bool everything, struct error *err) {
    struct typed_encoder *encoder = (struct typed_encoder *)base;
    struct pending_run_list *leaving = everything || holds_too_much(encoder) ? &encoder->all : &encoder->due;
    LIST_EACH (item, leaving) {
        struct pending_run *pending = *item;
        if (pending->run && typed_file_queue(pending->file, pending->run))
            LIST_PUSH(encoder->arena, &encoder->sealed, pending);
        encoder->held_bytes -= pending->counted_bytes;
        *pending = (struct pending_run){.base = pending->base, .file = pending->file};
    }
    encoder->due.count = 0;
    return shorten_queues(encoder, err);
}

struct batch_encoder *typed_encoder_new(struct arena *arena, const struct encoding_request *request) {
    const struct typed_options *options = typed_encoding_options(request->options->typed);
    struct column_list columns = request->layout->schema.columns;
    struct typed_encoder *encoder = ARENA_NEW(arena, struct typed_encoder);
    *encoder = (struct typed_encoder){
        .base = {.new_buffer = new_buffer,
                 .add = add,
                 .deal = deal,
                 .is_full = is_full,
                 .prepare = prepare,
                 .flush = flush},
        .arena = arena,
        .batch_arena = arena_child(arena),
        .request = *request,
        .columns = columns,
        .due_rows = options->group_rows / RUNS_PER_GROUP,
        .due_bytes = MIN(options->group_bytes / RUNS_PER_GROUP, RUN_BYTES),
        .vectors = ARENA_ARRAY(arena, struct vector, columns.count),
        .parsed = ARENA_ARRAY(arena, struct vector, columns.count),
    };
    arena_defer(arena, free_runs, encoder);
    memory_keep_freed(request->budget->bytes / 8 /
                      threads_available()); /* each group's runs take the place of the last's */
    return &encoder->base;
}
