/* Gathers a typed file's rows into groups, has the format encode them on any thread, and writes them in order. */
#include "codec/format/typed/typed_file.h"

#include "codec/base/threads.h"
#include "codec/format/format_internal.h"
#include "codec/format/typed/spilled_rows.h"

#include <pthread.h>
#include <stdatomic.h>

/* The format's encoder, and room for what it makes. */
struct group_encoder {
    void *state;
    struct buffer *bytes, *batches;
    struct group_encoder *next_idle;
};

struct typed_encoding {
    const struct typed_writing *methods;
    const struct typed_options *options;
    struct column_list columns;
    atomic_size_t queued_bytes, file_count;
    struct spill_file *spill;
    pthread_mutex_t lock; /* guards the rest */
    struct arena *arena;
    struct group_encoder *idle;
};

struct queued_group {
    struct spilled_rows spilled; /* these come before the runs */
    struct row_run *first, *last;
    size_t rows;
    size_t bytes;           /* that the runs take */
    size_t unpacking_bytes; /* that its packed rows will add */
    bool is_last;           /* no row group of any file follows */
    struct arena *arena;    /* of its description, which lasts until the footer is written */
    void *description;
    struct group_encoder *encoded; /* holds its bytes, once it is encoded */
    struct queued_group *next;
};

struct typed_file {
    struct typed_encoding *encoding;
    struct byte_sink *sink;
    uint64_t tail_offset; /* in the file, of the sink's first byte */

    pthread_mutex_t lock; /* guards the rest */
    struct arena *arena;
    void *state; /* the format's */
    uint64_t size, rows;
    struct queued_group open;
    /* The sealed groups that are not yet written, oldest first. No thread has taken those from `untaken` on. */
    struct queued_group *oldest, *untaken, *newest;
    size_t untaken_count;
};

static struct typed_encoding *new_encoding(struct arena *arena, const struct typed_writing *methods) {
    struct typed_encoding *encoding = ARENA_NEW(arena, struct typed_encoding);
    *encoding =
        (struct typed_encoding){.methods = methods, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
    return encoding;
}

int typed_encoding_new(struct arena *arena, const struct file_layout *layout, const struct properties *settings,
                       struct typed_encoding **out, struct error *err) {
    struct typed_encoding *encoding = *out = new_encoding(arena, &format_definition(layout->format)->typed->writing);
    const struct file_schema *schema = arena_copy(arena, &layout->schema, sizeof *schema);
    encoding->columns = schema->columns;
    encoding->spill = spill_file_new(arena);
    return encoding->methods->choose_options(arena, schema, settings, &encoding->options, err);
}

const struct typed_options *typed_encoding_options(const struct typed_encoding *encoding) {
    return encoding->options;
}

size_t typed_encoding_queued_bytes(const struct typed_encoding *encoding) {
    return encoding->queued_bytes;
}

static struct group_encoder *take_encoder(struct typed_encoding *encoding) {
    pthread_mutex_lock(&encoding->lock);
    struct group_encoder *encoder = encoding->idle;
    if (encoder) {
        encoding->idle = encoder->next_idle;
    } else {
        struct arena *arena = arena_child(encoding->arena);
        encoder = ARENA_NEW(arena, struct group_encoder);
        *encoder = (struct group_encoder){.state = encoding->methods->new_encoder(arena, encoding->options),
                                          .bytes = buffer_in(arena),
                                          .batches = buffer_in(arena)};
    }
    pthread_mutex_unlock(&encoding->lock);
    encoder->bytes->size = encoder->batches->size = 0;
    return encoder;
}

static void return_encoder(struct typed_encoding *encoding, struct group_encoder *encoder) {
    pthread_mutex_lock(&encoding->lock);
    encoder->next_idle = encoding->idle;
    encoding->idle = encoder;
    pthread_mutex_unlock(&encoding->lock);
}

static void free_unwritten(void *resource) {
    struct typed_file *file = resource;
    row_runs_free(file->open.first);
    for (struct queued_group *group = file->oldest; group; group = group->next)
        row_runs_free(group->first);
}

static struct typed_file *new_file(struct arena *arena, struct byte_sink *sink, struct typed_encoding *encoding) {
    struct typed_file *file = ARENA_NEW(arena, struct typed_file);
    *file = (struct typed_file){
        .encoding = encoding, .sink = sink, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena_child(arena)};
    arena_defer(arena, free_unwritten, file);
    encoding->file_count++;
    return file;
}

/* Returns their offset in the sink. */
static uint64_t claim_bytes(struct typed_file *file, size_t size) {
    file->size += size;
    return file->size - size - file->tail_offset;
}

static int write_bytes(struct typed_file *file, const struct buffer *bytes, struct error *err) {
    return file->sink->write(file->sink, claim_bytes(file, bytes->size), buffer_slice(bytes), err);
}

int typed_file_open(struct arena *arena, struct byte_sink *sink, struct typed_encoding *encoding,
                    struct typed_file **out, struct error *err) {
    struct typed_file *file = *out = new_file(arena, sink, encoding);
    struct buffer header = {0};
    file->state = encoding->methods->begin_file(file->arena, encoding->options, &header);
    int code = write_bytes(file, &header, err);
    buffer_free(&header);
    return code;
}

int typed_file_resume(struct arena *arena, struct byte_sink *sink, const struct stored_file *base, uint64_t base_rows,
                      struct typed_encoding **encoding, struct typed_file **out, struct error *err) {
    const struct typed_options *wanted = (*encoding)->options;
    struct stored_file *earlier = arena_copy(arena, base, sizeof *base);
    TRY(stored_file_read_metadata(arena, earlier, err));
    const struct typed_encoding *usual = *encoding;
    *encoding = new_encoding(arena, usual->methods);
    (*encoding)->columns = usual->columns;
    (*encoding)->spill = usual->spill;
    struct typed_file *file = *out = new_file(arena, sink, *encoding);
    file->size = file->tail_offset = base->source.size;
    file->rows = earlier->metadata->rows == UNKNOWN_COUNT ? base_rows : earlier->metadata->rows;
    return (*encoding)->methods->resume_file(file->arena, wanted, &earlier->source, earlier->metadata,
                                             &(*encoding)->options, &file->state, err);
}

static void seal_locked(struct typed_file *file) {
    struct queued_group *group = arena_copy(file->arena, &file->open, sizeof *group);
    group->arena = arena_child(file->arena);
    *(file->oldest ? &file->newest->next : &file->oldest) = group;
    file->newest = group;
    if (!file->untaken)
        file->untaken = group;
    file->untaken_count++;
    file->open = (struct queued_group){0};
}

static size_t vector_row_bytes(const struct typed_encoding *encoding) {
    size_t bytes = 0;
    LIST_EACH (column, &encoding->columns)
        bytes += layout_width(column->type->layout);
    return bytes;
}

static size_t bytes_to_encode(const struct queued_group *group) {
    return group->bytes + group->spilled.bytes + group->unpacking_bytes;
}

bool typed_file_queue(struct typed_file *file, struct row_run *run) {
    const struct typed_options *options = file->encoding->options;
    struct queued_group *open = &file->open;
    file->encoding->queued_bytes += run->arena.reserved;
    pthread_mutex_lock(&file->lock);
    *(open->first ? &open->last->next : &open->first) = run;
    open->last = run;
    open->rows += run->rows;
    open->bytes += run->arena.reserved;
    open->unpacking_bytes += run->packed_rows * vector_row_bytes(file->encoding);
    bool seals = open->rows >= options->group_rows || bytes_to_encode(open) >= options->group_bytes;
    if (seals)
        seal_locked(file);
    pthread_mutex_unlock(&file->lock);
    return seals;
}

static void free_runs(struct typed_encoding *encoding, struct queued_group *group) {
    row_runs_free(group->first);
    encoding->queued_bytes -= group->bytes;
    group->first = NULL;
    group->bytes = 0;
}

static int make_room_locked(struct typed_file *file, size_t group_bytes, const char *directory, struct error *err) {
    struct queued_group *open = &file->open;
    if (bytes_to_encode(open) >= group_bytes) {
        seal_locked(file);
        return 0;
    }
    TRY(spilled_rows_add(file->encoding->spill, directory, &open->spilled, open->first, err));
    open->unpacking_bytes = open->rows * vector_row_bytes(file->encoding);
    free_runs(file->encoding, open);
    return 0;
}

int typed_file_make_room(struct typed_file *file, size_t least_bytes, size_t group_bytes, const char *directory,
                         struct error *err) {
    pthread_mutex_lock(&file->lock);
    bool holds_enough = file->open.first && file->open.bytes >= least_bytes;
    int code = holds_enough ? make_room_locked(file, group_bytes, directory, err) : 0;
    pthread_mutex_unlock(&file->lock);
    return code;
}

static int encode_group(struct typed_encoding *encoding, struct group_encoder *encoder, struct queued_group *group,
                        struct error *err) {
    if (group->spilled.bytes) {
        struct row_run *earlier = row_run_new();
        earlier->next = group->first;
        group->first = earlier;
        TRY(spilled_rows_take(encoding->spill, group->spilled, earlier, err));
    }
    for (struct row_run *run = group->first; run; run = run->next) {
        row_run_unpack(run, encoding->columns);
        buffer_append(encoder->batches,
                      (struct slice){(const char *)run->batches.items, run->batches.count * sizeof(struct batch)});
    }
    struct row_group rows = {.batches = (const struct batch *)encoder->batches->data,
                             .batch_count = encoder->batches->size / sizeof(struct batch),
                             .rows = group->rows,
                             .threads = group->is_last ? threads_available() : 1};
    int code = encoding->methods->encode(encoder->state, &rows, encoder->bytes, group->arena, &group->description, err);
    free_runs(encoding, group);
    return code;
}

/* Lets go of the lock while it writes, so that other threads can queue their rows meanwhile. */
static int write_encoded_locked(struct typed_file *file, struct error *err) {
    for (struct queued_group *group; (group = file->oldest) && group->encoded;) {
        struct slice bytes = buffer_slice(group->encoded->bytes);
        file->oldest = group->next;
        if (file->encoding->methods->add_group)
            file->encoding->methods->add_group(file->state, group->description, file->size);
        if (file->rows != UNKNOWN_COUNT)
            file->rows += group->rows;
        uint64_t offset = claim_bytes(file, bytes.size);
        pthread_mutex_unlock(&file->lock);
        int code = file->sink->write(file->sink, offset, bytes, err);
        pthread_mutex_lock(&file->lock);
        TRY(code);
        return_encoder(file->encoding, group->encoded);
    }
    return 0;
}

int typed_file_encode(struct typed_file *file, size_t spared, struct error *err) {
    int code = 0;
    pthread_mutex_lock(&file->lock);
    while (code == 0 && file->untaken_count > spared) {
        struct queued_group *group = file->untaken;
        file->untaken = group->next;
        file->untaken_count--;
        pthread_mutex_unlock(&file->lock);
        struct group_encoder *encoder = take_encoder(file->encoding);
        code = encode_group(file->encoding, encoder, group, err);
        pthread_mutex_lock(&file->lock);
        if (code == 0) {
            group->encoded = encoder;
            code = write_encoded_locked(file, err);
        }
    }
    pthread_mutex_unlock(&file->lock);
    return code;
}

int typed_file_finish(struct typed_file *file, struct file_summary *summary, struct error *err) {
    const struct typed_writing *methods = file->encoding->methods;
    file->open.is_last = file->encoding->file_count == 1;
    if (file->open.rows)
        seal_locked(file);
    TRY(typed_file_encode(file, 0, err));
    assert(!file->oldest);
    struct buffer footer = {0};
    int code = methods->end_file ? methods->end_file(file->state, file->size, &footer, err) : 0;
    if (code == 0)
        code = write_bytes(file, &footer, err);
    buffer_free(&footer);
    *summary = (struct file_summary){.stored_size = file->size, .text_size = UNKNOWN_COUNT, .rows = file->rows};
    return code;
}
