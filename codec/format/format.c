#include "codec/format/format.h"

#include "codec/base/io.h"
#include "codec/format/backend.h"

#include <sys/stat.h>

#define MAPRED "org.apache.hadoop.mapred."
#define HIVE_IO "org.apache.hadoop.hive.ql.io."

static const struct {
    const char *name, *input_class, *output_class, *older_output_classes[2];
    const struct backend *backend;
} formats[FILE_FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"TEXTFILE",
                     MAPRED "TextInputFormat",
                     HIVE_IO "HiveIgnoreKeyTextOutputFormat",
                     {HIVE_IO "IgnoreKeyTextOutputFormat", MAPRED "TextOutputFormat"},
                     &text_backend},
    [FORMAT_SEQUENCE] = {"SEQUENCEFILE",
                         MAPRED "SequenceFileInputFormat",
                         HIVE_IO "HiveSequenceFileOutputFormat",
                         {MAPRED "SequenceFileOutputFormat"},
                         &sequence_backend},
};

int file_format_of_name(const char *name, enum file_format *format, struct error *err) {
    for (int i = 0; i < FILE_FORMAT_COUNT; i++) {
        const char *names[] = {formats[i].name, formats[i].input_class, formats[i].output_class,
                               formats[i].older_output_classes[0], formats[i].older_output_classes[1]};
        for (size_t n = 0; n < COUNT_OF(names); n++) {
            if (names[n] && strcasecmp(name, names[n]) == 0) {
                *format = (enum file_format)i;
                return 0;
            }
        }
    }
    return fail(err, EOPNOTSUPP, "file format %s is not supported; use TEXTFILE or SEQUENCEFILE", name);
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

const struct backend *file_format_backend(enum file_format format) {
    return formats[format].backend;
}

/* Text may well start with "SEQ" and a tab or ^A, so the start of a class name must follow the version. */
enum file_format file_format_of_signature(struct slice start) {
    if (start.size < 4 || !slice_starts_with(start, SLICE("SEQ")))
        return FORMAT_TEXT;
    uint8_t version = (uint8_t)start.data[3];
    bool is_sequence = version >= 1 && version <= 3 ? start.size > 4 && start.data[4] == '\0' : version < '\t';
    return is_sequence ? FORMAT_SEQUENCE : FORMAT_TEXT;
}

int stored_file_identify(int fd, const char *name, struct stored_file *file, struct error *err) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail_errno(err, "could not read \"%s\"", name);
    char bytes[FILE_SIGNATURE_BYTES];
    struct slice start = {bytes, 0};
    TRY(io_read_at(fd, bytes, sizeof bytes, 0, &start.size, name, err));
    *file = (struct stored_file){fd, (uint64_t)status.st_size, name, file_format_of_signature(start)};
    if (file->format == FORMAT_TEXT) {
        enum compression signed_as = compression_of_signature(start);
        file->compression = signed_as ? signed_as : compression_of_file_name(name);
    }
    return 0;
}
