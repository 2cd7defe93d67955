/* Lets the format's reader convert the columns that it converts exactly, and reads the others through their text, by
 * the rules for any field. */
#include "catalog/load/convert/typed_rows.h"

#include "catalog/load/convert/refusal.h"
#include "catalog/load/detect/header.h"
#include "catalog/load/output/emit.h"
#include "codec/base/threads.h"
#include "codec/format/batch_reader.h"
#include "codec/format/split.h"
#include "codec/value/parse.h"

#include <inttypes.h>

enum { SPLIT_BYTES = 16 * MIB };

struct typed_rows {
    struct arena *arena;
    const struct target *target;
    struct stored_file file;   /* its schema has the file's columns, with the types that they are read as */
    struct file_layout layout; /* likewise */
    struct field_places places;
    bool *through_text; /* for each of the file's columns */
    bool can_stay;
    struct string_list warnings;
};

/* One thread's means of reading them. */
struct typed_cursor {
    const struct typed_rows *rows;
    struct arena *batch_arena;
    struct batch_reader *reader;
    struct vector *columns; /* for each of the target's places */
    struct vector texts;
    uint64_t count; /* of the rows before the batch */
};

static bool converts_exactly(const struct type *from, const struct type *to) {
    if (type_equal(from, to) || from->kind == TYPE_VOID || from->layout == LAYOUT_NESTED || to->layout == LAYOUT_NESTED)
        return true;
    if (to->kind == TYPE_STRING || to->kind == TYPE_BINARY)
        return from->layout == LAYOUT_TEXT;
    if (type_is_integer(from) && type_is_integer(to))
        return from->kind <= to->kind;
    return (type_is_numeric(from) && to->kind == TYPE_DOUBLE) ||
           (type_is_datetime(from) && type_is_datetime(to) && to->kind != TYPE_DATE);
}

static void plan_reading(struct typed_rows *rows, struct column_list own) {
    const struct target *target = rows->target;
    struct column_list as_read = {0};
    rows->through_text = ARENA_ARRAY(rows->arena, bool, own.count);
    for (size_t i = 0; i < own.count; i++) {
        struct column column = own.items[i];
        const struct type *wanted = rows->places.items[i] == FIELD_DROPPED
                                        ? column.type
                                        : target_column_at(target, rows->places.items[i])->type;
        rows->through_text[i] = !converts_exactly(column.type, wanted);
        if (rows->through_text[i]) /* a query would cast, and so read NA or 1,5 otherwise than a load does */
            rows->can_stay &= (type_is_numeric(column.type) && type_is_numeric(wanted)) ||
                              (column.type->layout == LAYOUT_TEXT && wanted->layout == LAYOUT_TEXT);
        else
            column.type = wanted;
        LIST_PUSH(rows->arena, &as_read, column);
    }
    rows->file.schema.columns = as_read;
    rows->layout = (struct file_layout){.format = rows->file.format, .schema = rows->file.schema};
}

static struct typed_rows *new_rows(struct arena *arena, const struct target *target, const struct stored_file *file) {
    struct typed_rows *rows = ARENA_NEW(arena, struct typed_rows);
    *rows = (struct typed_rows){
        .arena = arena, .target = target, .file = *file, .can_stay = file->format == target->layout.format};
    return rows;
}

static int place_by_position(struct typed_rows *rows, struct column_list own, struct error *err) {
    const struct target *target = rows->target;
    if (own.count > target->columns.count || (own.count < target_full_width(target) && !target->one_file))
        return fail(err, EINVAL, "it has %zu columns, and the table %zu; copy its rows with INSERT ... SELECT",
                    own.count, target->columns.count);
    rows->places.count = 0;
    for (size_t i = 0; i < own.count; i++)
        LIST_PUSH(rows->arena, &rows->places, i);
    plan_reading(rows, own);
    return 0;
}

static struct header place_by_name(struct typed_rows *rows, struct column_list own) {
    struct header header = {0};
    LIST_EACH (column, &own)
        LIST_PUSH(rows->arena, &header.names, column->name);
    header_place(rows->arena, rows->target, &header);
    rows->places = header.places;
    return header;
}

int typed_rows_match(struct arena *arena, const struct target *target, const struct stored_file *file,
                     struct typed_rows **out, struct error *err) {
    struct typed_rows *rows = *out = new_rows(arena, target, file);
    struct column_list own = target->columns;
    rows->file.schema =
        (struct file_schema){.serde = file_format_choose_serde(file->format, target->layout.schema.serde)};
    if (!file_format_lists_columns(file->format)) {
        rows->file.schema.properties = target->layout.schema.properties;
        return place_by_position(rows, own, err);
    }
    TRY(stored_file_columns(arena, file, &own, NULL, err));
    if (own.count && strcmp(own.items[0].name, "_col0") == 0) /* as Hive 1 named the columns of ORC */
        return place_by_position(rows, own, err);
    struct header header = place_by_name(rows, own);
    TRY(header_check(arena, target, &header, &rows->warnings, err));
    for (size_t i = 0; i < own.count; i++)
        rows->can_stay &= header.places.items[i] == FIELD_DROPPED ||
                          strcmp(own.items[i].name, target_column_at(target, header.places.items[i])->name) == 0;
    plan_reading(rows, own);
    return 0;
}

int typed_rows_of_table(struct arena *arena, const struct target *target, const struct stored_file *file,
                        struct typed_rows **out, struct error *err) {
    struct typed_rows *rows = *out = new_rows(arena, target, file);
    struct column_list own = file->schema.columns;
    struct header header = place_by_name(rows, own);
    struct error unnamed;
    LIST_EACH (place, &header.places)
        if (*place == FIELD_DROPPED)
            return place_by_position(rows, own, err);
    if (header_check(arena, target, &header, &rows->warnings, &unnamed))
        return place_by_position(rows, own, err);
    plan_reading(rows, own);
    return 0;
}

bool typed_rows_can_stay(const struct typed_rows *rows) {
    return rows->can_stay;
}

static struct typed_cursor new_cursor(struct arena *arena, const struct typed_rows *rows) {
    size_t count = target_place_count(rows->target);
    struct field_selection *wanted = ARENA_ARRAY(arena, struct field_selection, rows->places.count);
    for (size_t i = 0; i < rows->places.count; i++)
        wanted[i].wanted = rows->places.items[i] != FIELD_DROPPED;
    struct typed_cursor cursor = {
        .rows = rows,
        .batch_arena = arena_child(arena),
        .reader = batch_reader_new(arena, &(struct batch_request){.layout = &rows->layout, .wanted = wanted}),
        .columns = ARENA_ARRAY(arena, struct vector, count),
        .texts = vector_new(arena, type_of(TYPE_STRING))};
    for (size_t i = 0; i < count; i++) {
        cursor.columns[i] = vector_new(arena, target_column_at(rows->target, i)->type);
        vector_fill(&cursor.columns[i], NULL_VALUE, BATCH_ROWS);
    }
    return cursor;
}

static int fail_in_row(const struct typed_cursor *cursor, size_t row, struct error *err) {
    return fail_within(err, "row %" PRIu64, cursor->count + row + 1);
}

static int read_through_text(struct typed_cursor *cursor, size_t field, size_t count, struct error *err) {
    const struct target *target = cursor->rows->target;
    size_t place = cursor->rows->places.items[field];
    const struct column *column = target_column_at(target, place);
    struct notation notation = {.decimal_mark = '.', .date_order = target->options.date_order, .surveyed = true};
    struct vector *out = &cursor->columns[place], *texts = out->type->kind == TYPE_STRING ? out : &cursor->texts;
    TRY(cursor->reader->column(cursor->reader, field, NULL, count, texts, err));
    if (texts == out)
        return 0;
    out->has_nulls = out->constant = false;
    for (size_t row = 0; row < count; row++) {
        struct value value = NULL_VALUE;
        struct slice text = texts->texts[row];
        bool sound = vector_is_null(texts, row) ||
                     (out->type->layout == LAYOUT_TEXT
                          ? parse_primitive(out->type, text, &value) == READ_EXACT
                          : field_read(&target->options, notation, out->type, text, &value, NULL) == 0);
        if (!sound && target->strict) {
            refuse_field(&target->options, column, notation, field, text, err);
            return fail_in_row(cursor, row, err);
        }
        if (!value.null && out->type->layout == LAYOUT_TEXT)
            value.text = arena_slice(cursor->batch_arena, value.text);
        vector_set(out, row, sound ? value : NULL_VALUE);
    }
    return 0;
}

static int check_fixed_key(const struct typed_cursor *cursor, size_t place, size_t count, struct error *err) {
    const struct target *target = cursor->rows->target;
    const struct column *key = target_column_at(target, place);
    for (size_t row = 0; row < count; row++) {
        struct value value = vector_get(&cursor->columns[place], row);
        if (value_compare(key->type, &value, &target->fixed_keys[place - target->columns.count]) == 0)
            continue;
        fail(err, EINVAL, "its %s does not belong in %s; load the file into the table's top to split it", key->name,
             target->request.partition);
        return fail_in_row(cursor, row, err);
    }
    return 0;
}

/* *count is 0 at the end of the range. */
static int read_batch(struct typed_cursor *cursor, size_t *count, struct error *err) {
    const struct typed_rows *rows = cursor->rows;
    arena_reset(cursor->batch_arena);
    TRY(monitor_check(rows->target->request.monitor, err));
    TRY(cursor->reader->next(cursor->reader, BATCH_ROWS, count, err));
    for (size_t field = 0; *count && field < rows->places.count; field++) {
        size_t place = rows->places.items[field];
        if (place == FIELD_DROPPED)
            continue;
        TRY(rows->through_text[field]
                ? read_through_text(cursor, field, *count, err)
                : cursor->reader->column(cursor->reader, field, NULL, *count, &cursor->columns[place], err));
        if (place >= rows->target->columns.count)
            TRY(check_fixed_key(cursor, place, *count, err));
    }
    if (cursor->reader->unreadable_fields(cursor->reader) && rows->target->strict)
        return fail(err, EINVAL,
                    "after row %" PRIu64
                    ": some values are not of their columns' types; was the file written for another table?",
                    cursor->count);
    return 0;
}

static void give_warnings(const struct typed_rows *rows) {
    LIST_EACH (warning, &rows->warnings)
        monitor_notice(rows->target->request.monitor, "%s: %s", rows->target->request.name, *warning);
}

struct typed_check {
    const struct typed_rows *rows;
    struct split_list splits;
    struct typed_cursor *cursors; /* for each thread */
};

static int check_range(struct typed_cursor *cursor, struct file_range range, struct error *err) {
    TRY(cursor->reader->start(cursor->reader, &cursor->rows->file, range, err));
    for (size_t count = 1; count; cursor->count += count)
        TRY(read_batch(cursor, &count, err));
    return 0;
}

static int check_split(void *context, size_t worker, size_t task, struct error *err) {
    struct typed_check *check = context;
    return check_range(&check->cursors[worker], check->splits.items[task].range, err);
}

int typed_rows_check(struct typed_rows *rows, uint64_t *count, struct error *err) {
    struct typed_check check = {.rows = rows};
    TRY(stored_file_read_metadata(rows->arena, &rows->file, err));
    file_cut(rows->arena, &rows->file, &rows->layout.read, file_weight(&rows->file, UNKNOWN_COUNT),
             (struct split_sizes){.usual = SPLIT_BYTES, .largest = 4 * SPLIT_BYTES}, &check.splits);
    size_t threads = MAX(MIN(threads_available(), check.splits.count), 1);
    check.cursors = ARENA_ARRAY(rows->arena, struct typed_cursor, threads);
    for (size_t i = 0; i < threads; i++)
        check.cursors[i] = new_cursor(arena_child(rows->arena), rows);
    int code = threads_run(threads, check.splits.count, check_split, &check, err);
    if (code == EINVAL && threads > 1) { /* only a reading from the start knows the row's number */
        struct typed_cursor alone = new_cursor(rows->arena, rows);
        TRY(check_range(&alone, WHOLE_FILE, err));
    }
    TRY(code);
    *count = 0;
    for (size_t i = 0; i < threads; i++)
        *count += check.cursors[i].count;
    give_warnings(rows);
    return 0;
}

static int write_batch(struct typed_cursor *cursor, struct emitter *emitter, size_t count, struct error *err) {
    struct error of_row;
    if (emitter_write(emitter, cursor->columns, count, err) == 0)
        return 0;
    for (size_t row = 0; row < count; row++) {
        if (emitter_check_row(emitter, cursor->columns, row, &of_row)) {
            *err = of_row;
            return fail_in_row(cursor, row, err);
        }
    }
    return err->code;
}

static int send_on(struct destination *destination, struct emitter *emitter, struct block_encoder *encoder,
                   struct error *err) {
    const struct write_options *options = destination_block_options(destination);
    struct block block;
    if (!options)
        return emitter_flush(emitter, err);
    struct chunk records = emitter_take(emitter);
    TRY(block_encode(encoder, options, &records, &block, err));
    return destination_put(destination, &block, false, err);
}

int typed_rows_convert(struct typed_rows *rows, const struct destination_request *request, struct loaded_input input,
                       struct load_result *result, struct error *err) {
    enum { BATCHES_IN_A_BLOCK = 4 };
    const struct target *target = rows->target;
    struct typed_cursor cursor = new_cursor(rows->arena, rows);
    struct block_encoder *encoder = block_encoder_new(rows->arena);
    struct destination *destination;
    struct emitter *emitter;
    TRY(destination_open(rows->arena, request, &destination, err));
    TRY(emitter_new(rows->arena, target, destination_sink(destination), &emitter, err));
    if (target->header_lines)
        TRY(destination_put_skipped(destination, true, NULL, err));
    TRY(cursor.reader->start(cursor.reader, &rows->file, WHOLE_FILE, err));
    for (size_t count = 1, batches = 1; count; cursor.count += count, batches++) {
        TRY(read_batch(&cursor, &count, err));
        if (count)
            TRY(write_batch(&cursor, emitter, count, err));
        if (count == 0 || (target->one_file && batches % BATCHES_IN_A_BLOCK == 0))
            TRY(send_on(destination, emitter, encoder, err));
    }
    if (target->layout.read.skip_footer)
        TRY(destination_put_skipped(destination, false, NULL, err));
    TRY(destination_finish(destination, &(struct finished_input){.input = input, .rows = cursor.count}, result, err));
    give_warnings(rows);
    return 0;
}
