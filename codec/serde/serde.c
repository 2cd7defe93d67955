/* Names the row formats, and opens one with the properties that all of them share. */
#include "codec/serde/charset.h"
#include "codec/serde/internal.h"
#include "codec/serde/timestamp_formats.h"

/* The first entry of each kind is the name that Hive 4 gives it. */
static const struct {
    const char *name;
    enum serde_kind kind;
} classes[] = {
    {"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", SERDE_DELIMITED},
    {"org.apache.hadoop.hive.serde2.OpenCSVSerde", SERDE_CSV},
    {"org.apache.hadoop.hive.serde2.RegexSerDe", SERDE_REGEX},
    {"org.apache.hadoop.hive.serde2.JsonSerDe", SERDE_JSON},
    {"org.apache.hadoop.hive.serde2.MultiDelimitSerDe", SERDE_MULTI_DELIMITED},
    {"org.apache.hadoop.hive.contrib.serde2.MultiDelimitSerDe", SERDE_MULTI_DELIMITED},
    {"org.apache.hadoop.hive.contrib.serde2.RegexSerDe", SERDE_REGEX},
    {"org.apache.hive.hcatalog.data.JsonSerDe", SERDE_JSON},
    {"org.openx.data.jsonserde.JsonSerDe", SERDE_OPENX_JSON},
    {"org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe", SERDE_LAZY_BINARY},
    {"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe", SERDE_PARQUET},
    {"parquet.hive.serde.ParquetHiveSerDe", SERDE_PARQUET},
    {"org.apache.hadoop.hive.ql.io.orc.OrcSerde", SERDE_ORC},
    {"org.apache.hadoop.hive.serde2.avro.AvroSerDe", SERDE_AVRO},
    {"org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe", SERDE_COLUMNAR},
    {"org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe", SERDE_BINARY_COLUMNAR},
};

static const struct row_format *const formats[] = {
    [SERDE_DELIMITED] = &delimited_format,
    [SERDE_MULTI_DELIMITED] = &delimited_format,
    [SERDE_CSV] = &csv_format,
    [SERDE_REGEX] = &pattern_format,
    [SERDE_JSON] = &json_format,
    [SERDE_OPENX_JSON] = &json_format,
    [SERDE_LAZY_BINARY] = &lazy_binary_format,
};

int serde_kind_of_class(const char *class_name, enum serde_kind *kind, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (strcmp(classes[i].name, class_name) == 0) {
            *kind = classes[i].kind;
            return 0;
        }
    }
    return fail(err, EOPNOTSUPP,
                "the SerDe %s is not supported; use LazySimpleSerDe, MultiDelimitSerDe, OpenCSVSerde, RegexSerDe or "
                "JsonSerDe, from org.apache.hadoop.hive.serde2",
                class_name);
}

const char *serde_class_name(enum serde_kind kind) {
    size_t i = 0;
    while (classes[i].kind != kind)
        i++;
    return classes[i].name;
}

bool serde_is_row_format(enum serde_kind kind) {
    return kind < COUNT_OF(formats) && formats[kind];
}

static int check_primitive_columns(struct arena *arena, enum serde_kind kind, struct column_list columns,
                                   struct error *err) {
    LIST_EACH (column, &columns)
        if (column->type->layout == LAYOUT_NESTED)
            return fail(err, EINVAL, "%s cannot hold column %s, of type %s", strrchr(serde_class_name(kind), '.') + 1,
                        column->name, type_name(arena, column->type));
    return 0;
}

int serde_open(struct arena *arena, enum serde_kind kind, const struct properties *properties,
               struct column_list columns, const struct serde **out, struct error *err) {
    if (!serde_is_row_format(kind))
        return fail(err, EINVAL, "the SerDe %s is for a file format of its own, and cannot read lines of text",
                    serde_class_name(kind));
    struct serde *serde = ARENA_NEW(arena, struct serde);
    serde->format = formats[kind];
    serde->long_delimiter = kind == SERDE_MULTI_DELIMITED;
    serde->openx.enabled = kind == SERDE_OPENX_JSON;
    enum serde_kind family = serde->long_delimiter ? SERDE_DELIMITED : serde->openx.enabled ? SERDE_JSON : kind;
    serde->syntax = (struct serde_syntax){.kind = family, .columns = columns, .escape = -1, .quote = -1};
    if (!serde->format->read_nested)
        TRY(check_primitive_columns(arena, kind, columns, err));
    TRY(charset_check(arena, properties_get(properties, "serialization.encoding", "UTF-8"), &serde->syntax.encoding,
                      err));
    const struct slice *patterns = properties_find(properties, "timestamp.formats");
    if (patterns)
        TRY(timestamp_formats_compile(arena, *patterns, 0, &serde->timestamp_formats, err));
    TRY(serde->format->configure(arena, serde, properties, err));
    *out = serde;
    return 0;
}

const struct serde *serde_in_utf8(struct arena *arena, const struct serde *serde) {
    if (!serde->syntax.encoding)
        return serde;
    struct serde *copy = arena_copy(arena, serde, sizeof *serde);
    copy->syntax.encoding = NULL;
    return copy;
}

bool serde_is_binary(const struct serde *serde) {
    return serde->format->append_record;
}

const struct serde_syntax *serde_syntax(const struct serde *serde) {
    return &serde->syntax;
}
