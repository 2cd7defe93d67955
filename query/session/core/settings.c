/* The settings that mean something here. Any other of Hive's or Hadoop's only tunes a cluster, and is just kept. */
#include "query/session/core/settings.h"
#include "catalog/meta/names.h"
#include "codec/base/nearest.h"
#include "codec/remote/remote.h"
#include "codec/value/parse.h"
#include "query/exec/execute.h"

#include <stdlib.h>

#define BOOLEAN "true|false"
#define COUNT "#"
#define DURATION "#s"
#define CODEC "mapreduce.output.fileoutputformat.compress.codec"
#define LAYOUT "mapreduce.output.fileoutputformat.compress.type"

#define HONOURED(NAME, INITIAL, CHOICES, HELP)                                                                         \
    { .name = (NAME), .initial = (INITIAL), .choices = (CHOICES), .help = (HELP) }
/* A setting that would change results, so that only one value is accepted. */
#define FIXED(NAME, INITIAL, ONLY_VALUE)                                                                               \
    { .name = (NAME), .initial = (INITIAL), .choices = (ONLY_VALUE) }

static const struct setting {
    const char *name, *initial;
    const char *choices; /* separated by "|"; or COUNT or DURATION; or NULL for any text */
    const char *help;    /* NULL if it is FIXED */
} settings[] = {
    HONOURED("hive.cli.errors.ignore", "false", BOOLEAN, "Whether hivefs sql goes on after a statement fails"),
    HONOURED("hive.cli.print.header", "false", BOOLEAN, "Whether the columns' names come before the rows"),
    HONOURED("hive.resultset.use.unique.column.names", "true", BOOLEAN,
             "Whether those that * gives start with their table's"),
    HONOURED(QUERY_TIMEOUT, "0s", DURATION, "How long a statement may run or wait; 0 for no limit"),
    HONOURED("hive.variable.substitute", "true", BOOLEAN, "Whether variables are replaced by their values"),
    HONOURED("hive.execution.engine", "tez", "tez|mr|spark",
             "spark runs queries on Spark; the others mean hivefs itself"),
    HONOURED("hive.default.fileformat", "TextFile", "TextFile|SequenceFile|RCfile|ORC|Parquet|Avro",
             "The format of a table that has no STORED AS"),
    HONOURED("hive.default.fileformat.managed", "none", "none|TextFile|SequenceFile|RCfile|ORC|Parquet|Avro",
             "Overrides it unless the table is EXTERNAL"),
    HONOURED("hive.exec.drop.ignorenonexistent", "true", BOOLEAN,
             "Whether DROP of a missing table, view or partition succeeds"),
    HONOURED("hive.msck.path.validation", "throw", "throw|skip|ignore",
             "Whether MSCK fails at a directory that is no partition's"),
    HONOURED("hive.exec.dynamic.partition", "true", BOOLEAN, "Whether INSERT may take partition values from its query"),
    HONOURED("hive.exec.dynamic.partition.mode", "nonstrict", NULL,
             "With strict, and no other word, the first key must be static"),
    HONOURED("hive.exec.max.dynamic.partitions", NULL, COUNT, "The most partitions that one INSERT may write"),
    HONOURED("hive.merge.cardinality.check", "true", BOOLEAN, "Whether a row that MERGE matches twice is an error"),
    HONOURED("hive.exec.compress.output", NULL, BOOLEAN, "Whether new files are compressed"),
    HONOURED(CODEC, NULL, NULL, "The Hadoop class that names their compression"),
    HONOURED(LAYOUT, NULL, "NONE|RECORD|BLOCK", "How a SequenceFile is compressed"),
    HONOURED("hive.default.nulls.last", "true", BOOLEAN, "Whether NULL sorts above every value"),
    HONOURED("hive.groupby.position.alias", "false", BOOLEAN, "Whether GROUP BY 1 means the first column"),
    HONOURED("hive.orderby.position.alias", "true", BOOLEAN, "Whether ORDER BY 1 means the first column"),
    HONOURED("hive.groupby.orderby.position.alias", "false", BOOLEAN, "Turns on both kinds of position"),
    HONOURED("hive.support.quoted.identifiers", "column", "column|none", "With none, a name in backticks is a pattern"),
    HONOURED("hive.local.time.zone", "LOCAL", NULL, "The time zone of current_timestamp and unix_timestamp"),
    HONOURED("hive.datetime.formatter", "DATETIME", "DATETIME|SIMPLE", "Which of Java's date patterns functions take"),
    HONOURED("hive.datetime.formatter.resolver.style", "SMART", "SMART|STRICT|LENIENT",
             "What becomes of a date like 31 April"),
    HONOURED("hive.strict.timestamp.conversion", "false", BOOLEAN,
             "Whether a CAST between a number and a time is an error"),
    HONOURED("hive.masking.algo", "sha256", "sha256|sha512", "The digest of mask_hash"),
    HONOURED("hive.test.currenttimestamp", "", NULL, "A time that stands for the present"),
    HONOURED("hive.error.on.empty.partition", "false", BOOLEAN,
             "Whether an INSERT into dynamic partitions must give rows"),
    HONOURED("hive.display.partition.cols.separately", "true", BOOLEAN,
             "Whether DESCRIBE lists the partition keys again"),
    HONOURED("hive.default.serde", "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", NULL,
             "The SerDe of a table that has no ROW FORMAT"),
    HONOURED("hivefs.strict", "true", BOOLEAN, "Whether losing or changing a value is an error"),
    HONOURED("hivefs.threads", NULL, NULL, "How many threads run a statement"),
    HONOURED("hivefs.memory.budget", NULL, NULL, "How much memory a statement may hold before it spills to disk"),
    HONOURED("hivefs.batch.rows", NULL, NULL, "How many rows the engine takes at a time"),
    HONOURED("hivefs.scan.skipping", NULL, NULL, "Whether statistics in Parquet and ORC files are used to skip rows"),
    HONOURED("hivefs.skip.corrupt.files", "false", BOOLEAN, "Whether queries leave out corrupt files, and name each"),
    HONOURED("hivefs.path.map", "", NULL, "Where hdfs:// and other prefixes lead"),
    HONOURED("hivefs.remote.attempts", "8", COUNT, "How often a request to S3 or HDFS is tried"),
    HONOURED("hivefs.remote.timeout.seconds", "60", COUNT, "How long such a request may stall"),
    HONOURED("hivefs.remote.ca.file", NULL, NULL, "The certificates that S3, HDFS and HBase are checked against"),
    HONOURED("hivefs.guest.paths", "", NULL, "The paths and URLs under which guests may read and write"),
    HONOURED("hivefs.trust.owner", "false", BOOLEAN, "Whether another user's warehouse may run commands as you"),
    HONOURED("hivefs.load.encoding", "", NULL, "The character set of a loaded file that has no byte-order mark"),
    HONOURED("hivefs.load.header", "auto", NULL, "Whether a loaded file starts with a header: auto, true or false"),
    HONOURED("hivefs.load.null.texts", "", NULL, "What else stands for NULL in a loaded file, between commas"),
    HONOURED("hivefs.load.decimal.mark", "auto", NULL, "How a load reads 1,234 and 1.234: auto, a point or a comma"),
    HONOURED("hivefs.load.number.units", "", NULL, "What a load drops from around numbers, such as $ or %"),
    HONOURED("hivefs.load.date.order", "auto", NULL, "How a load reads 03/04/24: auto, dmy, mdy or ymd"),
    HONOURED("hivefs.load.date.first.year", "auto", NULL,
             "The earliest year that two digits can mean in a loaded file"),
    HONOURED("hivefs.load.date.formats", "", NULL, "Java patterns for the dates and times in a loaded file"),
    HONOURED("hivefs.load.unknown.columns", "drop", NULL,
             "What a load does with a column that the table lacks: drop or error"),
    HONOURED("hivefs.load.missing.columns", "null", NULL,
             "What a load does about a column that the file lacks: null or error"),
    HONOURED("hivefs.load.short.rows", "null", NULL, "What a load does with a row of too few fields: null or error"),
    HONOURED("hivefs.load.max.bad.rows", "0", NULL, "How many bad rows of a file are set aside while the rest load"),
    HONOURED("hivefs.hbase.url", NULL, NULL, "The REST gateway of new HBase tables"),
    HONOURED("hivefs.hbase.timeout", "60", COUNT, "How many seconds that gateway may take to answer"),
    HONOURED("hivefs.hbase.as.of", NULL, COUNT, "Reads HBase cells as they were at this millisecond"),
    HONOURED("hbase.put.timestamp", NULL, NULL, "The millisecond that new HBase cells are given"),

    FIXED("hive.exec.default.partition.name", DEFAULT_PARTITION, DEFAULT_PARTITION),
    FIXED("hive.lazysimple.extended_boolean_literal", "false", "false"),
    FIXED("hive.cli.print.escape.crlf", "false", "false"),
    FIXED("hive.transform.escape.input", "false", "false"),
    FIXED("hive.int.timestamp.conversion.in.seconds", "false", "false"),
    FIXED("hive.decode.partition.name", "false", "false"),
    FIXED("hive.compat", "0.12", "0.12"),
    FIXED("hive.script.serde", NULL, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"),
    FIXED("hive.output.file.extension", NULL, ""),
    FIXED("hive.test.mode", "false", "false"),
    FIXED("hive.script.recordreader", NULL, "org.apache.hadoop.hive.ql.exec.TextRecordReader"),
    FIXED("hive.script.recordwriter", NULL, "org.apache.hadoop.hive.ql.exec.TextRecordWriter"),
    FIXED("textinputformat.record.delimiter", NULL, ""),
    FIXED("mapreduce.input.linerecordreader.line.maxlength", NULL, ""),
};

static const char *current_name(const char *name) {
    if (strcmp(name, "mapred.output.compression.codec") == 0)
        return CODEC;
    return strcmp(name, "mapred.output.compression.type") == 0 ? LAYOUT : name;
}

static const struct setting *find_setting(const char *name) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (strcmp(settings[i].name, name) == 0)
            return &settings[i];
    return NULL;
}

const char *setting_get(const struct session *session, const char *name) {
    const struct setting *setting = find_setting(name = current_name(name));
    if (strcmp(name, "hive.metastore.warehouse.dir") == 0)
        return properties_get(&session->settings, name, warehouse_path(session->options.warehouse));
    return properties_get(&session->settings, name, setting ? setting->initial : NULL);
}

bool setting_is(const struct session *session, const char *name, const char *word) {
    return strcasecmp(setting_get(session, name), word) == 0;
}

static int check_name(struct arena *arena, const char *name, struct error *err) {
    struct nearest_name nearest = {.wanted = slice_of(name)};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        nearest_name_offer(&nearest, settings[i].name);
    bool is_slip = nearest.best && nearest.distance <= 2 && strncasecmp(name, "hive.", strlen("hive.")) == 0;
    if (is_slip || strncmp(name, "hivefs.", strlen("hivefs.")) == 0)
        return fail(err, EINVAL, "there is no setting \"%s\"%s", name, nearest_name_hint(arena, &nearest));
    return 0;
}

/* Gives the value the spelling of the choice that it is. */
static int check_choice(const struct setting *setting, struct slice *value, struct error *err) {
    for (struct slice rest = slice_of(setting->choices), choice; slice_next_piece(&rest, '|', &choice);)
        if (choice.size == value->size && strncasecmp(choice.data, value->data, choice.size) == 0) {
            *value = choice;
            return 0;
        }
    if (!setting->help)
        return fail(err, EOPNOTSUPP, "%s=%.*s would change results, and is not supported", setting->name,
                    SLICE_ARGS(*value));
    return fail(err, EINVAL, "%s cannot be \"%.*s\"; it takes %s", setting->name, SLICE_ARGS(*value), setting->choices);
}

bool path_map_next(struct slice *map, struct slice *prefix, struct slice *directory) {
    if (!slice_trim(*map).size || !slice_next_piece(map, ',', directory))
        return false;
    slice_next_piece(directory, '=', prefix);
    *prefix = slice_trim(*prefix);
    *directory = slice_trim(*directory);
    return true;
}

static int check_path_map(struct slice map, struct error *err) {
    for (struct slice prefix, directory; path_map_next(&map, &prefix, &directory);)
        if (!prefix.size ||
            !(slice_starts_with(directory, SLICE("/")) || (directory.size && uri_is_remote(directory.data))))
            return fail(err, EINVAL,
                        "hivefs.path.map must be a list of prefix=/directory or prefix=URI, separated by commas");
    return 0;
}

static int check_value(struct arena *arena, const struct setting *setting, struct slice *value, struct error *err) {
    struct properties alone = {0};
    uint64_t count;
    properties_set(arena, &alone, setting->name, *value);
    if (setting->choices && strcmp(setting->choices, COUNT) == 0)
        return properties_get_count(&alone, setting->name, &count, err);
    if (setting->choices && strcmp(setting->choices, DURATION) == 0)
        return setting_parse_seconds(arena_string(arena, *value), &(double){0})
                   ? 0
                   : fail(err, EINVAL, "%s must be a time such as 90, 90s or 5min", setting->name);
    if (setting->choices)
        return check_choice(setting, value, err);
    if (strcmp(setting->name, "hivefs.path.map") == 0)
        return check_path_map(*value, err);
    if (strcmp(setting->name, "hive.default.serde") == 0)
        return serde_kind_of_class(arena_string(arena, *value), &(enum serde_kind){0}, err);
    if (strcmp(setting->name, "hive.test.currenttimestamp") == 0 && value->size &&
        parse_primitive(type_of(TYPE_TIMESTAMP), *value, &(struct value){0}) == READ_INVALID)
        return fail(err, EINVAL, "%s must be a time such as 2024-01-31 06:00:00", setting->name);
    return execute_check_settings(&alone, err);
}

int setting_put(struct session *session, const char *name, struct slice value, struct error *err) {
    const struct setting *setting = find_setting(name = current_name(name));
    TRY(setting ? check_value(session->arena, setting, &value, err) : check_name(session->arena, name, err));
    properties_set(session->arena, &session->settings, name, value);
    return 0;
}

struct properties settings_in_effect(const struct session *session, struct arena *arena) {
    struct properties all = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].initial)
            properties_set(arena, &all, settings[i].name, slice_of(settings[i].initial));
    properties_set_all(arena, &all, &session->settings);
    return all;
}

void setting_reset(struct session *session, const char *name) {
    properties_unset(&session->settings, current_name(name));
}

bool setting_describe(const char *name, struct setting_description *out) {
    const struct setting *setting = find_setting(current_name(name));
    if (!setting)
        return false;
    const char *choices = setting->choices ? setting->choices : "";
    *out = (struct setting_description){
        .initial = setting->initial ? setting->initial : "",
        .type = strcmp(choices, BOOLEAN) == 0 ? "BOOLEAN"
                : strcmp(choices, COUNT) == 0 ? "INT"
                                              : "STRING",
        .help = setting->help ? setting->help : "Cannot be changed",
    };
    return true;
}

bool setting_parse_seconds(const char *text, double *seconds) {
    static const struct {
        const char *letters, *word;
        double seconds;
    } units[] = {{.letters = "", .word = "sec", .seconds = 1},       {.letters = "s", .word = "sec", .seconds = 1},
                 {.letters = "ms", .word = "msec", .seconds = 1e-3}, {.letters = "m", .word = "min", .seconds = 60},
                 {.letters = "h", .word = "hour", .seconds = 3600},  {.letters = "d", .word = "day", .seconds = 86400}};
    char *unit;
    long long count = strtoll(text, &unit, 10);
    for (size_t i = 0; unit > text && i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].letters) == 0 || strncasecmp(unit, units[i].word, strlen(units[i].word)) == 0) {
            *seconds = (double)count * units[i].seconds;
            return true;
        }
    return false;
}
