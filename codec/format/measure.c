#include "codec/base/threads.h"
#include "codec/format/backend.h"
#include "codec/format/lines.h"
#include "codec/format/seek_index.h"

enum { PIECE_BYTES = 4 * MIB };

struct piece {
    uint64_t text_size, rows; /* a text file's rows are counted by their starts, less the one at the first byte */
    char first, last;
    struct buffer *points; /* of struct seek_point, with text offsets within the piece */
    struct text_losses losses;
};

struct measurement {
    const struct stored_file *file;
    uint64_t piece_bytes;
    struct piece *pieces;
    struct file_reader **readers;
};

static void count_lines(struct piece *piece, struct slice text) {
    if (piece->text_size)
        piece->rows += line_starts_between(piece->last, text.data[0]);
    else
        piece->first = text.data[0];
    piece->last = text.data[text.size - 1];
    piece->rows += count_line_ends(text) - (piece->last == '\n');
}

static int measure_piece(void *context, size_t worker, size_t task, struct error *err) {
    const struct measurement *measurement = context;
    struct piece *piece = &measurement->pieces[task];
    struct file_reader *reader = measurement->readers[worker];
    uint64_t begin = task * measurement->piece_bytes;
    TRY(file_reader_start(reader, measurement->file, &(struct read_options){.exact = true}, begin,
                          begin + measurement->piece_bytes, err));
    for (struct chunk chunk;; piece->text_size += chunk.text.size) {
        TRY(file_reader_next(reader, &chunk, err));
        if (chunk.text.size == 0)
            break;
        struct seek_point point = {piece->text_size, file_reader_restart(reader)};
        if (point.stored != NO_RESTART && (task || point.text))
            buffer_append(piece->points, (struct slice){(const char *)&point, sizeof point});
        piece->rows += chunk.records;
        if (chunk.records == 0)
            count_lines(piece, chunk.text);
    }
    piece->losses = file_reader_losses(reader);
    return 0;
}

static void join_pieces(const struct measurement *measurement, size_t count, struct buffer *index,
                        struct file_summary *summary, struct text_losses *losses) {
    char last = '\n';
    for (const struct piece *piece = measurement->pieces; piece < measurement->pieces + count; piece++) {
        const struct seek_point *points = (const struct seek_point *)piece->points->data;
        for (size_t i = 0; i < piece->points->size / sizeof *points; i++)
            seek_index_add(index, (struct seek_point){summary->text_size + points[i].text, points[i].stored});
        if (measurement->file->format == FORMAT_TEXT && piece->text_size) {
            summary->rows += line_starts_between(last, piece->first);
            last = piece->last;
        }
        summary->text_size += piece->text_size;
        summary->rows += piece->rows;
        losses->keys |= piece->losses.keys;
        losses->line_breaks |= piece->losses.line_breaks;
        losses->binary |= piece->losses.binary;
    }
}

int file_measure(struct arena *arena, const struct stored_file *file, struct file_summary *summary,
                 struct text_losses *losses, struct error *err) {
    struct arena scratch = {0};
    struct measurement measurement = {.file = file};
    measurement.piece_bytes = file_is_splittable(file, &(struct read_options){0}) ? PIECE_BYTES : MAX(file->size, 1);
    size_t count = howmany(file->size, measurement.piece_bytes), threads = MIN(threads_available(), count);
    measurement.pieces = ARENA_ARRAY(&scratch, struct piece, count);
    for (size_t i = 0; i < count; i++)
        measurement.pieces[i].points = buffer_in(&scratch);
    measurement.readers = ARENA_ARRAY(&scratch, struct file_reader *, threads);
    for (size_t i = 0; i < threads; i++)
        measurement.readers[i] = file_reader_new(&scratch);

    int code = threads_run(threads, count, measure_piece, &measurement, err);
    if (code == 0) {
        struct buffer *index = buffer_in(&scratch);
        struct text_losses found = {0};
        *summary = (struct file_summary){.stored_size = file->size};
        join_pieces(&measurement, count, index, summary, &found);
        summary->index = arena_slice(arena, buffer_slice(index));
        if (losses)
            *losses = found;
    }
    arena_free(&scratch);
    return code;
}
