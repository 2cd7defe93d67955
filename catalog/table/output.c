#include "catalog/table/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { MAX_HELD_DESCRIPTORS = 512 };

static atomic_size_t held_descriptors;

int output_layout_open(struct arena *arena, const struct table *table, const struct storage *storage,
                       const struct properties *settings, struct output_layout *layout, struct error *err) {
    TRY(file_layout_open(arena, table, storage, &layout->file, err));
    return write_options_choose(storage->format, settings, &layout->write, err);
}

const char *output_usual_name(struct arena *arena, uint32_t number) {
    return arena_printf(arena, "%06" PRIu32 "_0", number);
}

static void release_descriptor(void *resource) {
    struct output *output = resource;
    if (output->fd < 0)
        return;
    close(output->fd);
    output->fd = -1;
    held_descriptors--;
}

static int borrow_descriptor(const struct output *output, int *fd, struct error *err) {
    *fd = output->fd >= 0 ? output->fd : open(output->path, O_WRONLY | O_CLOEXEC);
    return *fd < 0 ? fail_errno(err, "could not open \"%s\"", output->path) : 0;
}

static void return_descriptor(const struct output *output, int fd) {
    if (fd != output->fd)
        close(fd);
}

int output_append(struct output *output, const struct block *block, struct error *err) {
    int fd;
    TRY(borrow_descriptor(output, &fd, err));
    int code = file_writer_append(output->writer, fd, block, err);
    return_descriptor(output, fd);
    return code;
}

static int write_filler(struct output *output, bool header, struct error *err) {
    struct arena arena = {0};
    struct buffer *text = buffer_in(&arena);
    file_layout_filler(&output->layout->file, header, text);
    struct block block;
    struct chunk chunk = {.text = buffer_slice(text)};
    int code = block_encode(block_encoder_new(&arena), &output->layout->write, &chunk, &block, err);
    if (code == 0)
        code = output_append(output, &block, err);
    arena_free(&arena);
    return code;
}

int output_open(struct arena *arena, const struct output_layout *layout, const char *name, const char *path, int fd,
                struct output **out, struct error *err) {
    const char *suffix = layout->write.format == FORMAT_TEXT ? compression_suffix(layout->write.compression) : "";
    struct output *output = *out = ARENA_NEW(arena, struct output);
    *output = (struct output){layout, arena_printf(arena, "%s%s", name, suffix), path, fd};
    output->writer = file_writer_new(arena, output->name, &layout->write);
    arena_defer(arena, release_descriptor, output);
    if (++held_descriptors > MAX_HELD_DESCRIPTORS)
        release_descriptor(output);
    return write_filler(output, true, err);
}

static bool make_room(void *warehouse, uint64_t bytes) {
    return warehouse_make_room(warehouse, bytes);
}

int output_stage(struct arena *arena, const struct output_layout *layout, const char *name, struct txn *txn,
                 const struct table *table, const struct partition *partition, struct output **out, struct error *err) {
    struct staged_file *staged;
    int fd;
    TRY(txn_stage(txn, table, partition, &staged, &fd, err));
    TRY(output_open(arena, layout, name, staged->path, fd, out, err));
    (*out)->staged = staged;
    file_writer_on_full_disk((*out)->writer, make_room, snapshot_warehouse(txn_snapshot(txn)));
    return 0;
}

void output_follow(struct output *output, const struct file_summary *earlier) {
    file_writer_follow(output->writer, earlier);
}

int output_finish(struct output *output, struct error *err) {
    const struct read_options *skipped = &output->layout->file.read;
    int fd;
    TRY(write_filler(output, false, err));
    TRY(borrow_descriptor(output, &fd, err));
    int code = file_writer_finish(output->writer, fd, &output->summary, err);
    return_descriptor(output, fd);
    release_descriptor(output);
    output->rows = output->summary.rows - skipped->skip_header - skipped->skip_footer;
    return code;
}

struct new_file output_describe(const struct output *output) {
    return (struct new_file){output->name, CLASH_RENAME, output->summary.text_size, output->rows,
                             output->summary.index};
}

void record_buffer_free(struct record_buffer *buffer) {
    buffer_free(&buffer->text);
    buffer_free(&buffer->ends);
    buffer->records = 0;
}

/* The next records from *first on, with their ends made relative to *offset, where they start. Advances both. */
static struct chunk take_chunk(struct record_buffer *buffer, size_t *first, size_t *offset) {
    uint32_t *ends = (uint32_t *)buffer->ends.data + *first;
    size_t left = buffer->text.size - *offset, count = 0;
    size_t most = left < BLOCK_TEXT_BYTES * 3 / 2 ? left : BLOCK_TEXT_BYTES;
    do
        ends[count] -= (uint32_t)*offset;
    while (ends[count++] + 1 < most);
    struct chunk chunk = {{buffer->text.data + *offset, ends[count - 1] + 1}, ends, count};
    *first += count;
    *offset += chunk.text.size;
    return chunk;
}

int output_encode(struct output *output, struct block_encoder *encoder, struct record_buffer *buffer,
                  block_function *take, void *context, struct error *err) {
    for (size_t first = 0, offset = 0; first < buffer->records;) {
        struct block block = {buffer_slice(&buffer->text), buffer->text.size, buffer->records};
        if (output_is_plain(output->layout)) {
            first = buffer->records;
        } else {
            struct chunk chunk = take_chunk(buffer, &first, &offset);
            TRY(block_encode(encoder, &output->layout->write, &chunk, &block, err));
        }
        TRY(take ? take(context, output, &block, err) : output_append(output, &block, err));
    }
    buffer->text.size = buffer->ends.size = buffer->records = 0;
    return 0;
}
