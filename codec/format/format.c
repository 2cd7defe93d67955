/* The table of file formats, and how their files are named and recognised. */
#include "codec/format/avro/avro.h"
#include "codec/format/format_internal.h"
#include "codec/format/orc/orc.h"
#include "codec/format/parquet/parquet.h"
#include "codec/format/rcfile/rcfile.h"
#include "codec/format/records/sequence.h"

#define MAPRED "org.apache.hadoop.mapred."
#define HIVE_IO "org.apache.hadoop.hive.ql.io."

static const struct format_definition formats[FILE_FORMAT_COUNT] = {
    [FORMAT_TEXT] = {.name = "TEXTFILE",
                     .input_class = MAPRED "TextInputFormat",
                     .output_class = HIVE_IO "HiveIgnoreKeyTextOutputFormat",
                     .other_names = {HIVE_IO "IgnoreKeyTextOutputFormat", MAPRED "TextOutputFormat"},
                     .is_lines = true,
                     .records = &text_format},
    [FORMAT_SEQUENCE] = {.name = "SEQUENCEFILE",
                         .input_class = MAPRED "SequenceFileInputFormat",
                         .output_class = HIVE_IO "HiveSequenceFileOutputFormat",
                         .other_names = {MAPRED "SequenceFileOutputFormat"},
                         .has_signature = sequence_has_signature,
                         .records = &sequence_format},
    [FORMAT_ORC] = {.name = "ORC",
                    .is_columnar = true,
                    .input_class = HIVE_IO "orc.OrcInputFormat",
                    .output_class = HIVE_IO "orc.OrcOutputFormat",
                    .other_names = {"ORCFILE"},
                    .suffix = ".orc",
                    .has_signature = orc_has_signature,
                    .lists_columns = true,
                    .typed = &orc_format,
                    .serde = SERDE_ORC,
                    .other_serde = SERDE_ORC},
    [FORMAT_PARQUET] = {.name = "PARQUET",
                        .is_columnar = true,
                        .input_class = HIVE_IO "parquet.MapredParquetInputFormat",
                        .output_class = HIVE_IO "parquet.MapredParquetOutputFormat",
                        .other_names = {"PARQUETFILE", "parquet.hive.DeprecatedParquetInputFormat",
                                        "parquet.hive.DeprecatedParquetOutputFormat"},
                        .suffix = ".parquet",
                        .has_signature = parquet_has_signature,
                        .lists_columns = true,
                        .typed = &parquet_format,
                        .serde = SERDE_PARQUET,
                        .other_serde = SERDE_PARQUET},
    [FORMAT_AVRO] = {.name = "AVRO",
                     .input_class = HIVE_IO "avro.AvroContainerInputFormat",
                     .output_class = HIVE_IO "avro.AvroContainerOutputFormat",
                     .other_names = {"AVROFILE"},
                     .suffix = ".avro",
                     .has_signature = avro_has_signature,
                     .lists_columns = true,
                     .typed = &avro_format,
                     .serde = SERDE_AVRO,
                     .other_serde = SERDE_AVRO},
    [FORMAT_RCFILE] = {.name = "RCFILE",
                       .input_class = HIVE_IO "RCFileInputFormat",
                       .output_class = HIVE_IO "RCFileOutputFormat",
                       .suffix = ".rc",
                       .has_signature = rcfile_has_signature,
                       .typed = &rcfile_format,
                       .serde = SERDE_BINARY_COLUMNAR,
                       .other_serde = SERDE_COLUMNAR},
};

/* What Spark and others put before a typed format's suffix: x.snappy.parquet. */
static const char *const codec_infixes[] = {".snappy", ".gz",  ".gzip", ".zlib",   ".deflate", ".zstd",
                                            ".zst",    ".lz4", ".lzo",  ".lz4raw", ".brotli",  ".br"};

const struct format_definition *format_definition(enum file_format format) {
    return &formats[format];
}

bool file_format_is_lines(enum file_format format) {
    return formats[format].is_lines;
}

bool file_format_is_columnar(enum file_format format) {
    return formats[format].is_columnar;
}

bool file_format_is_typed(enum file_format format) {
    return formats[format].typed != NULL;
}

bool file_format_lists_columns(enum file_format format) {
    return formats[format].lists_columns;
}

static bool is_called(const struct format_definition *format, const char *name) {
    for (size_t i = 0; i < COUNT_OF(format->other_names) && format->other_names[i]; i++)
        if (strcasecmp(name, format->other_names[i]) == 0)
            return true;
    return strcasecmp(name, format->name) == 0 || strcasecmp(name, format->input_class) == 0 ||
           strcasecmp(name, format->output_class) == 0;
}

int file_format_of_name(const char *name, enum file_format *format, struct error *err) {
    for (enum file_format each = 0; each < FILE_FORMAT_COUNT; each++) {
        if (is_called(&formats[each], name)) {
            *format = each;
            return 0;
        }
    }
    struct buffer known = {0};
    for (enum file_format each = 0; each < FILE_FORMAT_COUNT; each++)
        buffer_printf(&known, "%s%s", !each ? "" : each + 1 < FILE_FORMAT_COUNT ? ", " : " or ", formats[each].name);
    fail(err, EOPNOTSUPP, "file format %s is not supported; use %.*s", name, SLICE_ARGS(buffer_slice(&known)));
    buffer_free(&known);
    return EOPNOTSUPP;
}

const char *file_format_name(enum file_format format) {
    return formats[format].name;
}

const char *file_format_input_class(enum file_format format) {
    return formats[format].input_class;
}

const char *file_format_output_class(enum file_format format) {
    return formats[format].output_class;
}

enum serde_kind file_format_choose_serde(enum file_format format, enum serde_kind present) {
    if (!formats[format].typed)
        return serde_is_row_format(present) ? present : SERDE_DELIMITED;
    return present == formats[format].other_serde ? present : formats[format].serde;
}

enum compression file_compression_of_name(enum file_format format, const char *name) {
    return formats[format].is_lines ? compression_of_file_name(name) : COMPRESSION_NONE;
}

static bool drop_suffix(struct slice *name, const char *suffix) {
    bool drops = name->size > strlen(suffix) && slice_ends_with(*name, slice_of(suffix));
    name->size -= drops ? strlen(suffix) : 0;
    return drops;
}

struct slice file_name_stem(enum file_format format, const char *name) {
    struct slice stem = slice_of(name);
    drop_suffix(&stem, compression_suffix(file_compression_of_name(format, name)));
    if (formats[format].suffix && drop_suffix(&stem, formats[format].suffix))
        for (size_t i = 0; i < COUNT_OF(codec_infixes) && !drop_suffix(&stem, codec_infixes[i]);)
            i++;
    return stem;
}

void file_name_suffixes(struct arena *arena, enum file_format format, struct string_list *suffixes) {
    for (enum compression each = COMPRESSION_NONE + 1; formats[format].is_lines && each < COMPRESSION_COUNT; each++)
        LIST_PUSH(arena, suffixes, compression_suffix(each));
    if (!formats[format].suffix)
        return;
    LIST_PUSH(arena, suffixes, formats[format].suffix);
    for (size_t i = 0; i < COUNT_OF(codec_infixes); i++)
        LIST_PUSH(arena, suffixes, arena_printf(arena, "%s%s", codec_infixes[i], formats[format].suffix));
}

enum file_format file_format_of_signature(struct slice start) {
    for (enum file_format each = 0; each < FILE_FORMAT_COUNT; each++)
        if (formats[each].has_signature && formats[each].has_signature(start))
            return each;
    return FORMAT_TEXT;
}

int stored_file_identify(struct byte_source source, struct stored_file *file, struct error *err) {
    char bytes[FILE_SIGNATURE_BYTES];
    struct slice start = {bytes, MIN(sizeof bytes, source.size)};
    TRY(byte_source_read(&source, 0, start.size, bytes, err));
    *file = (struct stored_file){.source = source, .format = file_format_of_signature(start)};
    if (file_format_is_lines(file->format)) {
        enum compression signed_as = compression_of_signature(start);
        file->compression = signed_as ? signed_as : compression_of_file_name(source.name);
    }
    return 0;
}
