#include "catalog/load/intake.h"

#include "catalog/load/crew.h"
#include "catalog/load/unpack.h"
#include "codec/format/lines.h"

#include <inttypes.h>

enum {
    SAMPLE_BYTES = 64 * KIB,
    SAMPLE_LINES = TITLE_MAX_LINES + 4,
    PIECE_BYTES = BLOCK_TEXT_BYTES,
    PIECES_BEFORE_THREADS = 2,
    EAGER_TRIALS = 8, /* after these, the sample is tried again only once it has doubled */
};

struct intake {
    struct arena *arena;
    const struct target *target;
    struct destination *destination;
    struct unpacker *unpacker;
    struct buffer *pending; /* text that no piece has taken yet */
    size_t wanted;          /* how much of it is worth looking at again */

    struct arena *decision; /* holds the dialect and the worker, which are provisional until `decided` */
    struct dialect dialect;
    struct recipe recipe;
    struct piece_worker *worker;
    bool known, decided;
    size_t trials, tried_size;
    bool trial_passed;

    struct crew *crew;
    uint64_t pieces;
    struct tally tally;
    bool verbatim;
};

static int take_text(void *taker, struct slice text, struct error *err);

struct intake *intake_new(struct arena *arena, const struct target *target, struct destination *destination,
                          const struct dialect *dialect) {
    struct intake *intake = ARENA_NEW(arena, struct intake);
    *intake = (struct intake){.arena = arena,
                              .target = target,
                              .destination = destination,
                              .unpacker = unpacker_new(arena, target->request.name, take_text, intake),
                              .pending = buffer_in(arena),
                              .wanted = SAMPLE_BYTES,
                              .decision = arena_child(arena),
                              .recipe = {target, &intake->dialect},
                              .known = dialect,
                              .verbatim = true};
    if (dialect)
        intake->dialect = *dialect;
    return intake;
}

bool intake_is_verbatim(const struct intake *intake) {
    return intake->verbatim;
}

static struct slice whole_lines(struct slice text) {
    const char *last = memrchr(text.data, '\n', text.size);
    return (struct slice){text.data, last ? (size_t)(last + 1 - text.data) : 0};
}

/* Leaves out the lines that may turn out to be the footer. */
static struct slice without_footer(const struct intake *intake, struct slice lines) {
    for (uint64_t left = intake->target->layout.read.skip_footer; left && lines.size; left--)
        lines = whole_lines((struct slice){lines.data, lines.size - 1});
    return lines;
}

static size_t size_of_records(const struct intake *intake, struct slice text) {
    struct slice lines = without_footer(intake, whole_lines(text));
    return intake->dialect.serde ? lines.size : csv_whole_records(intake->dialect.csv, lines);
}

static int fail_at_line(const struct intake *intake, const struct piece_result *result, uint64_t lines_before,
                        struct error *err) {
    uint64_t line = lines_before + result->tally.lines + 1;
    if (result->err.code != EINVAL)
        return fail(err, result->err.code, "%s", result->err.message);
    return fail(err, EINVAL, "line %" PRIu64 ": %s%s", line, result->err.message,
                line == 1 && intake->dialect.starts_with_words
                    ? ". If this line is a header or a title, make it name the table's columns, or remove it"
                    : "");
}

static int detect(struct intake *intake, struct slice sample, struct error *err) {
    arena_reset(intake->decision);
    intake->worker = piece_worker_new(intake->decision, &intake->recipe);
    if (intake->known)
        return 0;
    return dialect_detect(intake->decision, intake->target, piece_worker_checker(intake->worker), sample,
                          &intake->dialect, err);
}

/* Reads the sample as if it were the whole input, so that a small file can be refused while its writer still listens.
 */
static int try_sample(struct intake *intake, struct error *err) {
    struct slice sample = without_footer(intake, whole_lines(buffer_slice(intake->pending)));
    if (sample.size == 0 || (sample.size == intake->tried_size && intake->trial_passed))
        return 0;
    intake->trials++;
    intake->tried_size = sample.size;
    intake->trial_passed = false;
    TRY(detect(intake, sample, err));
    struct slice rows = slice_skip(sample, MIN(sample.size, intake->dialect.start));
    struct piece_result result;
    if (!intake->dialect.serde)
        rows.size = csv_whole_records(intake->dialect.csv, rows);
    piece_from_text(intake->worker, rows, &result);
    intake->trial_passed = result.err.code == 0;
    return intake->trial_passed ? 0 : fail_at_line(intake, &result, intake->dialect.start_line, err);
}

static int put_header(struct intake *intake, struct slice start, struct error *err) {
    const struct dialect *dialect = &intake->dialect;
    if (unpacker_change(intake->unpacker) || (dialect->start && !dialect->keeps_start))
        destination_forgo_spool(intake->destination);
    if (intake->target->header_lines == 0)
        return 0;
    return destination_put_skipped(intake->destination, true, dialect->keeps_start ? &start : NULL, err);
}

static int decide(struct intake *intake, struct error *err) {
    struct slice sample = without_footer(intake, whole_lines(buffer_slice(intake->pending)));
    /* A trial's worker has no lane in the sink. */
    if (!intake->trial_passed || sample.size != intake->tried_size || !intake->target->one_file)
        TRY(detect(intake, sample, err));
    intake->decided = true;
    intake->wanted = PIECE_BYTES;
    intake->tally.lines = intake->dialect.start_line;
    sample.size = MIN(intake->pending->size, intake->dialect.start);
    if (intake->destination) {
        destination_describe(intake->destination, &intake->recipe);
        TRY(put_header(intake, sample, err));
    }
    buffer_consume(intake->pending, sample.size);
    return 0;
}

static int deliver(struct intake *intake, const struct piece_result *result, struct error *err) {
    if (result->err.code)
        return fail_at_line(intake, result, intake->tally.lines, err);
    tally_add(&intake->tally, &result->tally);
    intake->verbatim &= result->verbatim;
    if (intake->destination)
        TRY(destination_put(intake->destination, &result->block, result->verbatim, err));
    return monitor_check(intake->target->request.monitor, err);
}

static int drain(struct intake *intake, struct error *err) {
    for (const struct piece_result *result; intake->crew && (result = crew_collect(intake->crew));)
        TRY(deliver(intake, result, err));
    return 0;
}

/* Reads the first `size` pending bytes on this thread, after all that came before them. */
static int read_now(struct intake *intake, size_t size, struct error *err) {
    struct piece_result result;
    TRY(drain(intake, err));
    if (size == 0)
        return 0;
    piece_from_text(intake->worker, (struct slice){intake->pending->data, size}, &result);
    TRY(deliver(intake, &result, err));
    buffer_consume(intake->pending, size);
    return 0;
}

static int read_soon(struct intake *intake, size_t size, struct error *err) {
    /* A sink has one lane, which keeps the rows in their order. */
    if (intake->pieces++ == PIECES_BEFORE_THREADS && !intake->recipe.sink)
        intake->crew = crew_start(intake->arena, &intake->recipe);
    if (!intake->crew)
        return read_now(intake, size, err);
    if (crew_is_busy(intake->crew))
        TRY(deliver(intake, crew_collect(intake->crew), err));
    crew_give(intake->crew, intake->pending, size);
    return 0;
}

/* Looking again only after the text has doubled keeps a very long row from costing its square. */
static int wait_for_more(struct intake *intake, struct error *err) {
    intake->wanted = MIN(2 * intake->pending->size, RECORD_MAX_BYTES + 1);
    if (intake->pending->size <= RECORD_MAX_BYTES)
        return 0;
    TRY(drain(intake, err));
    return fail(err, EFBIG, "line %" PRIu64 ": the row is longer than the limit of %zu MiB%s", intake->tally.lines + 1,
                RECORD_MAX_BYTES / MIB, intake->decided && !intake->dialect.serde ? "; is a quote left open?" : "");
}

static bool sample_is_enough(const struct intake *intake) {
    size_t lines = count_line_feeds(buffer_slice(intake->pending));
    uint64_t skipped = intake->target->header_lines + intake->target->layout.read.skip_footer;
    return lines >= skipped + SAMPLE_LINES || (lines > skipped + 1 && intake->pending->size >= 16 * MIB);
}

static int cut_piece(struct intake *intake, struct error *err) {
    if (!intake->decided)
        return sample_is_enough(intake) ? decide(intake, err) : wait_for_more(intake, err);
    size_t size = size_of_records(intake, buffer_slice(intake->pending));
    if (size == 0)
        return wait_for_more(intake, err);
    TRY(read_soon(intake, size, err));
    intake->wanted = MAX(PIECE_BYTES, 2 * intake->pending->size);
    return 0;
}

static int take_text(void *taker, struct slice text, struct error *err) {
    struct intake *intake = taker;
    while (text.size) {
        size_t room = intake->wanted - MIN(intake->wanted, intake->pending->size), size = MIN(text.size, room);
        buffer_append(intake->pending, (struct slice){text.data, size});
        text = slice_skip(text, size);
        if (size == room)
            TRY(cut_piece(intake, err));
    }
    return 0;
}

int intake_feed(void *taker, struct slice bytes, struct error *err) {
    struct intake *intake = taker;
    TRY(unpacker_feed(intake->unpacker, bytes, err));
    bool due = intake->trials < EAGER_TRIALS || intake->pending->size >= 2 * intake->tried_size;
    if (intake->decided || intake->pending->size >= SAMPLE_BYTES || !due || try_sample(intake, err) == 0 ||
        intake->dialect.provisional)
        return 0;
    return err->code;
}

int intake_records(struct intake *intake, struct chunk records, struct error *err) {
    struct piece_result result;
    if (!intake->decided)
        TRY(decide(intake, err));
    piece_from_records(intake->worker, records, &result);
    return deliver(intake, &result, err);
}

int intake_check(struct intake *intake, bool *final, struct error *err) {
    int code = intake->decided ? read_now(intake, size_of_records(intake, buffer_slice(intake->pending)), err)
                               : try_sample(intake, err);
    *final = intake->decided || !intake->dialect.provisional;
    return code;
}

static int read_rest(struct intake *intake, struct error *err) {
    struct buffer *pending = intake->pending;
    TRY(unpacker_finish(intake->unpacker, err));
    if (pending->size && pending->data[pending->size - 1] != '\n')
        buffer_append_byte(pending, '\n');
    if (!intake->decided)
        TRY(decide(intake, err));
    TRY(read_now(intake, without_footer(intake, buffer_slice(pending)).size, err));
    if (intake->tally.totals_line)
        return fail(err, EINVAL, "line %" PRIu64 ": this looks like a row of totals, not of data; remove it",
                    intake->tally.totals_line);
    if (intake->known && intake->dialect.serde && intake->tally.rows && intake->tally.short_rows == intake->tally.rows)
        return fail(err, EINVAL, "line 1: no row has the table's %zu fields; copy its rows with INSERT ... SELECT",
                    intake->target->columns.count);
    if (!intake->destination || intake->target->layout.read.skip_footer == 0)
        return 0;
    struct slice footer = buffer_slice(pending);
    return destination_put_skipped(intake->destination, false, intake->known ? NULL : &footer, err);
}

static void give_notices(const struct intake *intake) {
    const struct load_request *request = &intake->target->request;
    if (unpacker_change(intake->unpacker))
        monitor_notice(request->monitor, "%s: %s", request->name, unpacker_change(intake->unpacker));
    LIST_EACH (note, &intake->dialect.notes)
        monitor_notice(request->monitor, "%s: %s", request->name, *note);
    tally_report(&intake->tally, request->monitor, request->name);
}

int intake_finish(struct intake *intake, uint64_t *rows, struct error *err) {
    TRY(read_rest(intake, err));
    *rows = intake->tally.rows;
    if (!intake->destination)
        return 0;
    TRY(piece_worker_finish(intake->worker, err));
    TRY(destination_finish(intake->destination, *rows, err));
    give_notices(intake);
    return 0;
}
