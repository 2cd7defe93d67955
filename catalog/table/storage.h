/* What a table's definition says about reading and writing its files. As in Hive, a table property overrides a SerDe
 * property of the same name. */
#pragma once

#include "catalog/meta/model.h"
#include "codec/format/reader.h"

struct file_layout {
    enum file_format format;
    const struct serde *serde;
    struct read_options read; /* the header and footer counts */
};

MUST_CHECK int file_layout_open(struct arena *arena, const struct table *table, const struct storage *storage,
                                struct file_layout *layout, struct error *err);
/* Appends the lines that a reader will skip at a file's start, or at its end. They are empty, except that a header
 * starts with the columns' names. */
void file_layout_filler(const struct file_layout *layout, bool header, struct buffer *text);
/* hivefs.strict: true unless the settings, which may be NULL, or the table's properties turn it off. */
MUST_CHECK int table_is_strict(const struct table *table, const struct properties *settings, bool *strict,
                               struct error *err);

/* A partition key's value as its directory spells it before escaping. */
MUST_CHECK int partition_value_text(struct arena *arena, const struct type *type, struct value value,
                                    struct slice *text, struct error *err);

/* `fd` is from data_file_open. */
static inline struct stored_file stored_file_of(const struct data_file *file, enum file_format format, int fd) {
    enum compression compression = format == FORMAT_TEXT ? compression_of_file_name(file->name) : COMPRESSION_NONE;
    return (struct stored_file){fd, file->length, file->path, format, compression};
}
