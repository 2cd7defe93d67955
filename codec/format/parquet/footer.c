/* Reads and checks a file's footer, and works out which calendar and time zone its writer used. */
#include "codec/format/parquet/footer.h"

#include <stdatomic.h>

enum { TAIL_BYTES = 4 + PARQUET_MAGIC_BYTES };
/* Runs let a few bytes stand for many rows. Real files stay far below this, and it bounds the work of a small one. */
enum { MAX_ROWS_PER_BYTE = 1 << 18 };

static int load_footer(struct arena *arena, const struct byte_source *source, struct parquet_file *file,
                       struct error *err) {
    char tail[TAIL_BYTES] = {0};
    uint64_t tail_offset = source->size - MIN(source->size, TAIL_BYTES);
    if (tail_offset >= PARQUET_MAGIC_BYTES)
        TRY(byte_source_read(source, tail_offset, TAIL_BYTES, tail, err));
    if (memcmp(tail + 4, "PARE", PARQUET_MAGIC_BYTES) == 0)
        return fail(err, EOPNOTSUPP, "\"%s\" is an encrypted Parquet file, which is not supported", source->name);
    if (memcmp(tail + 4, PARQUET_MAGIC, PARQUET_MAGIC_BYTES) != 0)
        return FAIL_CORRUPT(source, tail_offset, err, "no Parquet footer: the file is cut short, or is not Parquet");
    uint32_t size;
    memcpy(&size, tail, sizeof size);
    if (size > tail_offset - PARQUET_MAGIC_BYTES || size > PARQUET_MAX_FOOTER_BYTES)
        return FAIL_CORRUPT(source, tail_offset, err, "the Parquet footer cannot have %u bytes", size);
    file->footer_offset = tail_offset - size;
    struct buffer *bytes = buffer_in(arena);
    TRY(byte_source_append(source, file->footer_offset, size, bytes, err));
    struct slice rest = buffer_slice(bytes);
    if (!parquet_take_message(arena, &rest, &parquet_thrift_file_meta_data, &file->footer, err))
        return 0;
    fail_within(err, "the Parquet footer is damaged");
    err->code = EBADMSG;
    return byte_source_locate(source, file->footer_offset, err);
}

static int check_row_group(const struct parquet_file *file, const struct parquet_row_group *group, struct error *err) {
    if (group->columns.count != file->schema.leaves.count)
        return fail(err, EBADMSG, "a row group has %zu columns, but the schema has %zu", group->columns.count,
                    file->schema.leaves.count);
    for (size_t i = 0; i < group->columns.count; i++) {
        const struct parquet_column_chunk *chunk = &group->columns.items[i];
        const struct parquet_leaf *leaf = &file->schema.leaves.items[i];
        int64_t entries = chunk->meta_data.num_values;
        if (chunk->is_encrypted)
            continue;
        if (!chunk->has_meta_data || chunk->meta_data.type != (int32_t)leaf->physical || entries < group->num_rows ||
            (!leaf->max_repetition && entries != group->num_rows))
            return fail(err, EBADMSG, "column %.*s has the wrong type or number of values in a row group",
                        SLICE_ARGS(leaf->path.items[0]));
    }
    return 0;
}

/* DuckDB writes a chunk as one page, of up to 100 MB. */
static enum part_seeking seeking_in(const struct parquet_file *file, const struct parquet_row_group *group) {
    if (parquet_created_by(file, "DuckDB"))
        return SEEKS_BY_DECODING;
    return group->columns.count && group->columns.items[0].has_offset_index_offset ? SEEKS_BY_INDEX : SEEKS_PAST_PAGES;
}

/* The footer's own count of rows is ignored, as some writers got it wrong. */
static int list_parts(struct arena *arena, const struct byte_source *source, struct parquet_file *file,
                      struct error *err) {
    struct file_metadata *metadata = &file->metadata;
    LIST_EACH (group, &file->footer.row_groups) {
        if (!group->num_rows)
            continue;
        uint64_t end = metadata->rows + (uint64_t)group->num_rows;
        if (group->num_rows < 0 || end > INT64_MAX || end / MAX_ROWS_PER_BYTE > source->size)
            return fail(err, EBADMSG, "a row group cannot have %lld rows", (long long)group->num_rows);
        TRY(check_row_group(file, group, err));
        file->footer.row_groups.items[metadata->parts.count] = *group;
        LIST_PUSH(arena, &metadata->parts,
                  (struct file_part){.begin = metadata->rows,
                                     .end = end,
                                     .plain_bytes = MAX(group->total_byte_size, 0),
                                     .seeking = seeking_in(file, group)});
        metadata->rows = metadata->end = end;
    }
    file->footer.row_groups.count = metadata->parts.count;
    return 0;
}

static const struct slice *find_mark(const struct parquet_file *file, const char *key) {
    LIST_EACH (pair, &file->footer.key_value_metadata)
        if (slice_equal(pair->key, slice_of(key)))
            return &pair->value;
    return NULL;
}

/* How a writer stored dates and times. */
struct parquet_time_marks {
    bool hybrid_dates, hybrid_int64, hybrid_int96;
    bool shifts_int96, has_legacy_offsets;
    const struct slice *zone_name; /* or NULL if the file does not say */
};

/* Hive's INT96 days are hybrid whatever its mark says. Of other writers only parquet-mr's are taken to shift. */
static struct parquet_time_marks find_time_marks(const struct parquet_file *file) {
    struct parquet_time_marks marks = {.shifts_int96 = parquet_created_by(file, "parquet-mr"),
                                       .zone_name = find_mark(file, "writer.time.zone")};
    if (!marks.shifts_int96)
        return marks;
    const struct slice *spark = find_mark(file, "org.apache.spark.version");
    struct slice root = file->footer.schema.items[0].name;
    if (spark || slice_equal(root, SLICE("spark_schema"))) {
        bool is_old = !spark || slice_starts_with(*spark, SLICE("2."));
        marks.hybrid_dates = marks.hybrid_int64 = is_old || find_mark(file, "org.apache.spark.legacyDateTime");
        marks.hybrid_int96 =
            is_old || slice_starts_with(*spark, SLICE("3.0.")) || find_mark(file, "org.apache.spark.legacyINT96");
        marks.has_legacy_offsets = marks.hybrid_int96;
    } else if (slice_equal(root, SLICE("hive_schema"))) {
        const struct slice *proleptic = find_mark(file, "writer.date.proleptic");
        const struct slice *legacy = find_mark(file, "writer.zone.conversion.legacy");
        marks.hybrid_dates = !proleptic || !slice_is_word(*proleptic, "true");
        marks.hybrid_int96 = true;
        marks.has_legacy_offsets = legacy ? slice_is_word(*legacy, "true") : !marks.zone_name;
    }
    return marks;
}

static int apply_time_convention(struct parquet_file *file, const struct file_schema *table, struct error *err) {
    struct parquet_time_marks marks = find_time_marks(file);
    const struct zone *zone = NULL;
    LIST_EACH (leaf, &file->schema.leaves) {
        if (leaf->conversion != CONVERT_INT96) {
            leaf->times.hybrid =
                leaf->type->kind == TYPE_DATE ? marks.hybrid_dates : type_is_datetime(leaf->type) && marks.hybrid_int64;
            continue;
        }
        if (marks.shifts_int96 && !zone)
            TRY(marks.zone_name ? zone_load(*marks.zone_name, &zone, err)
                                : zone_of_unmarked_files(table->properties, &zone, err));
        leaf->times = (struct time_convention){.hybrid = marks.hybrid_int96,
                                               .zone = zone && !zone_is_utc(zone) ? zone : NULL,
                                               .legacy_offsets = marks.has_legacy_offsets,
                                               .shifted_first = !marks.has_legacy_offsets};
    }
    return 0;
}

int parquet_read_footer(struct arena *arena, const struct byte_source *source, const struct file_schema *table,
                        const struct file_metadata **out, struct error *err) {
    static atomic_uint_fast64_t files_read;
    struct parquet_file *file = ARENA_NEW(arena, struct parquet_file);
    TRY(load_footer(arena, source, file, err));
    if (parquet_schema_build(arena, &file->footer.schema, &table->columns, &file->schema, err) ||
        list_parts(arena, source, file, err) || apply_time_convention(file, table, err))
        return byte_source_locate(source, file->footer_offset, err);
    file->metadata.columns = file->schema.root.type->fields;
    bool by_position = false;
    TRY(properties_get_bool(table->properties, "parquet.column.index.access", &by_position, err));
    file->metadata.matching = by_position ? MATCH_BY_POSITION : MATCH_BY_NAME;
    file->serial = ++files_read;
    *out = &file->metadata;
    return 0;
}
