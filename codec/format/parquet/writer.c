/* Encodes row groups, and ends a file with their page indexes and the footer. */
#include "codec/format/parquet/writer.h"

#include "codec/base/threads.h"
#include "codec/format/parquet/chunk_writer.h"
#include "codec/format/parquet/footer.h"

/* A smaller group is encoded before another thread could help. */
enum { LEAST_SHARED_VALUES = 64 * KIB, MOST_THREADS = 8 };

/* One thread's means of encoding columns. */
struct column_encoder {
    struct chunk_writer *chunks;
    struct leaf_data *leaves; /* as many as the widest column has */
    struct buffer *bytes, *bloom_filters;
};

struct parquet_encoder {
    struct arena *arena;
    const struct parquet_options *options;
    struct column_encoder threads[MOST_THREADS];
};

struct written_group {
    size_t rows;
    struct written_chunk *chunks;
};

struct parquet_output {
    struct arena *arena;
    struct parquet_file_meta_data footer;
    size_t old_groups; /* whose page indexes are in the file already */
    struct {
        LIST_OF(struct written_chunk *);
    } new_groups;
};

/* A thread that works alone writes straight into the group's bytes. */
struct group_job {
    const struct parquet_schema *schema;
    const struct row_group *group;
    struct written_group *written;
    struct column_encoder threads[MOST_THREADS];
    struct arena *arenas[MOST_THREADS];
    struct chunk_place {
        size_t thread, start, end;
    } * places;
};

void *parquet_encoder_new(struct arena *arena, const struct typed_options *options) {
    struct parquet_encoder encoder = {.arena = arena, .options = (const struct parquet_options *)options};
    return arena_copy(arena, &encoder, sizeof encoder);
}

static struct column_encoder new_column_encoder(struct arena *arena, const struct parquet_options *options) {
    size_t widest = 0;
    LIST_EACH (column, &options->schema.root.children)
        widest = MAX(widest, column->leaf_count);
    struct leaf_data *leaves = ARENA_ARRAY(arena, struct leaf_data, widest);
    for (size_t i = 0; i < widest; i++)
        leaves[i] = (struct leaf_data){
            .values = buffer_in(arena), .definitions = buffer_in(arena), .repetitions = buffer_in(arena)};
    return (struct column_encoder){.chunks = chunk_writer_new(arena, options),
                                   .leaves = leaves,
                                   .bytes = buffer_in(arena),
                                   .bloom_filters = buffer_in(arena)};
}

static int encode_column(void *context, size_t thread, size_t column, struct error *err) {
    const struct group_job *job = context;
    const struct column_encoder *encoder = &job->threads[thread];
    const struct parquet_node *node = &job->schema->root.children.items[column];
    int code = parquet_shred(job->group, column, node, encoder->leaves, err);
    for (size_t i = 0, leaf = node->first_leaf; !code && i < node->leaf_count; i++, leaf++) {
        struct written_chunk *chunk = &job->written->chunks[leaf];
        size_t start = encoder->bytes->size;
        code = chunk_write(encoder->chunks, leaf, &encoder->leaves[i], encoder->bytes, job->arenas[thread], chunk, err);
        job->places[leaf] = (struct chunk_place){.thread = thread, .start = start, .end = encoder->bytes->size};
        chunk->meta_data.bloom_filter_offset = (int64_t)encoder->bloom_filters->size;
        buffer_append(encoder->bloom_filters, chunk->bloom_filter);
    }
    return code ? fail_within(err, "column %s", job->schema->root.type->fields.items[column].name) : 0;
}

static void move_pages(struct written_chunk *chunk, int64_t distance) {
    chunk->meta_data.data_page_offset += distance;
    chunk->meta_data.dictionary_page_offset += distance;
    LIST_EACH (page, &chunk->offset_index.page_locations)
        page->offset += distance;
}

/* A row group's Bloom filters follow its last chunk. */
static void join_chunks(const struct group_job *job, struct buffer *out, size_t group_start) {
    for (size_t leaf = 0; leaf < job->schema->leaves.count; leaf++) {
        struct chunk_place place = job->places[leaf];
        const struct buffer *bytes = job->threads[place.thread].bytes;
        move_pages(&job->written->chunks[leaf], (int64_t)((bytes == out ? place.start : out->size) - group_start));
        if (bytes != out)
            buffer_append(out, slice_between(bytes->data + place.start, bytes->data + place.end));
    }
    for (size_t leaf = 0; leaf < job->schema->leaves.count; leaf++) {
        struct parquet_column_meta_data *chunk = &job->written->chunks[leaf].meta_data;
        struct slice filter = slice_skip(buffer_slice(job->threads[job->places[leaf].thread].bloom_filters),
                                         (size_t)chunk->bloom_filter_offset);
        filter.size = job->written->chunks[leaf].bloom_filter.size;
        chunk->bloom_filter_offset = (int64_t)(out->size - group_start);
        chunk->bloom_filter_length = (int32_t)filter.size;
        chunk->has_bloom_filter_offset = chunk->has_bloom_filter_length = filter.size > 0;
        buffer_append(out, filter);
    }
}

int parquet_encode(void *state, const struct row_group *group, struct buffer *out, struct arena *arena,
                   void **description, struct error *err) {
    struct parquet_encoder *encoder = state;
    const struct parquet_schema *schema = &encoder->options->schema;
    struct group_job job = {.schema = schema,
                            .group = group,
                            .written = *description = ARENA_NEW(arena, struct written_group),
                            .places = ARENA_ARRAY(arena, struct chunk_place, schema->leaves.count)};
    *job.written = (struct written_group){.rows = group->rows,
                                          .chunks = ARENA_ARRAY(arena, struct written_chunk, schema->leaves.count)};
    size_t threads = group->rows * schema->leaves.count < LEAST_SHARED_VALUES ? 1 : MIN(group->threads, MOST_THREADS);
    for (size_t i = 0; i < threads; i++) {
        if (!encoder->threads[i].chunks)
            encoder->threads[i] = new_column_encoder(encoder->arena, encoder->options);
        job.threads[i] = encoder->threads[i];
        job.threads[i].bytes->size = job.threads[i].bloom_filters->size = 0;
        job.arenas[i] = i ? arena_child(arena) : arena;
    }
    size_t start = out->size;
    if (threads == 1)
        job.threads[0].bytes = out;
    TRY(threads_run(threads, schema->root.children.count, encode_column, &job, err));
    join_chunks(&job, out, start);
    return 0;
}

/* Spark takes dates and INT96 as proleptic only from files that name a release of its own from 3.1 on. */
static struct parquet_output *new_output(struct arena *arena, const struct parquet_options *options) {
    static const char *const marks[][2] = {{"writer.date.proleptic", "true"},
                                           {"writer.time.zone", "UTC"},
                                           {"writer.zone.conversion.legacy", "false"},
                                           {"org.apache.spark.version", "3.1.0"}};
    struct parquet_output *output = ARENA_NEW(arena, struct parquet_output);
    output->arena = arena;
    output->footer = (struct parquet_file_meta_data){
        .version = 1, .schema = options->elements, .created_by = SLICE(PARQUET_CREATOR "1.0.0 (build 0)")};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        LIST_PUSH(arena, &output->footer.key_value_metadata,
                  (struct parquet_key_value){.key = slice_of(marks[i][0]), .value = slice_of(marks[i][1])});
    for (size_t leaf = 0; leaf < options->schema.leaves.count; leaf++)
        LIST_PUSH(arena, &output->footer.column_orders, (struct parquet_column_order){.type_defined = true});
    return output;
}

void *parquet_begin_file(struct arena *arena, const struct typed_options *options, struct buffer *header) {
    buffer_append(header, SLICE(PARQUET_MAGIC));
    return new_output(arena, (const struct parquet_options *)options);
}

static bool have_same_schema(struct arena *arena, const struct parquet_schema_elements *a,
                             const struct parquet_schema_elements *b) {
    struct buffer *first = buffer_in(arena), *second = buffer_in(arena);
    thrift_write(THRIFT_COMPACT, THRIFT_LIST(&parquet_thrift_schema_element), a, first);
    thrift_write(THRIFT_COMPACT, THRIFT_LIST(&parquet_thrift_schema_element), b, second);
    return slice_equal(buffer_slice(first), buffer_slice(second));
}

/* Only our own files are resumed, as a footer has one calendar, one zone and one creator for all of its row groups.
 * Each append strands a footer, so a file is written anew once less than half of it is rows. */
int parquet_resume_file(struct arena *arena, const struct typed_options *wanted, const struct byte_source *source,
                        const struct file_metadata *metadata, const struct typed_options **options, void **state,
                        struct error *err) {
    const struct parquet_file *file = (const struct parquet_file *)metadata;
    struct parquet_output *output = new_output(arena, (const struct parquet_options *)wanted);
    uint64_t row_bytes = 0;
    LIST_EACH (group, &file->footer.row_groups) {
        LIST_PUSH(arena, &output->footer.row_groups, *group);
        row_bytes += (uint64_t)group->total_compressed_size;
    }
    if (!parquet_created_by(file, PARQUET_CREATOR) || row_bytes < source->size / 2 ||
        !have_same_schema(arena, &file->footer.schema, &output->footer.schema))
        return fail(err, EOPNOTSUPP, "\"%s\" cannot be added to in place", source->name);
    output->old_groups = output->footer.row_groups.count;
    output->footer.num_rows = (int64_t)metadata->rows;
    *options = wanted;
    *state = output;
    return 0;
}

void parquet_add_group(void *state, void *description, uint64_t offset) {
    struct parquet_output *output = state;
    const struct written_group *written = description;
    struct parquet_row_group group = {.num_rows = (int64_t)written->rows, .file_offset = (int64_t)offset};
    group.columns.count = output->footer.column_orders.count;
    group.columns.items = ARENA_ARRAY(output->arena, struct parquet_column_chunk, group.columns.count);
    for (size_t leaf = 0; leaf < group.columns.count; leaf++) {
        move_pages(&written->chunks[leaf], group.file_offset);
        struct parquet_column_meta_data chunk = written->chunks[leaf].meta_data;
        chunk.bloom_filter_offset += group.file_offset;
        group.total_byte_size += chunk.total_uncompressed_size;
        group.total_compressed_size += chunk.total_compressed_size;
        group.columns.items[leaf] = (struct parquet_column_chunk){.meta_data = chunk, .has_meta_data = true};
    }
    LIST_PUSH(output->arena, &output->footer.row_groups, group);
    LIST_PUSH(output->arena, &output->new_groups, written->chunks);
    output->footer.num_rows += group.num_rows;
}

/* `base` is where in the file the buffer's first byte would lie. */
static void append_page_indexes(const struct written_chunk *written, struct parquet_column_chunk *chunk, int64_t base,
                                struct buffer *out) {
    chunk->has_column_index_offset = chunk->has_column_index_length = written->column_index.size > 0;
    chunk->column_index_offset = base + (int64_t)out->size;
    chunk->column_index_length = (int32_t)written->column_index.size;
    buffer_append(out, written->column_index);
    chunk->has_offset_index_offset = chunk->has_offset_index_length = true;
    chunk->offset_index_offset = base + (int64_t)out->size;
    thrift_write(THRIFT_COMPACT, &parquet_thrift_offset_index, &written->offset_index, out);
    chunk->offset_index_length = (int32_t)(base + (int64_t)out->size - chunk->offset_index_offset);
}

int parquet_end_file(void *state, uint64_t offset, struct buffer *out, struct error *err) {
    struct parquet_output *output = state;
    int64_t base = (int64_t)offset - (int64_t)out->size;
    for (size_t i = 0; i < output->new_groups.count; i++) {
        struct parquet_row_group *group = &output->footer.row_groups.items[output->old_groups + i];
        for (size_t leaf = 0; leaf < group->columns.count; leaf++)
            append_page_indexes(&output->new_groups.items[i][leaf], &group->columns.items[leaf], base, out);
    }
    size_t start = out->size;
    thrift_write(THRIFT_COMPACT, &parquet_thrift_file_meta_data, &output->footer, out);
    if (out->size - start > PARQUET_MAX_FOOTER_BYTES)
        return fail(err, EFBIG, "the Parquet footer would be too large to read; raise parquet.block.size");
    uint32_t size = (uint32_t)(out->size - start);
    buffer_append(out, (struct slice){.data = (const char *)&size, .size = sizeof size});
    buffer_append(out, SLICE(PARQUET_MAGIC));
    return 0;
}
