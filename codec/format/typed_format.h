/* What a format of typed values (Parquet, ORC, Avro, RCFile) implements. It deals only in a file's own columns and
 * types: matching them to a table's, converting, showing them as text, buffering rows and ordering blocks are done once
 * for all such formats, by typed_reader.c and typed_writer.c. Private to this folder and those below it.
 *
 * No count or length in a file is trusted. Damage is EBADMSG and a feature that we lack is EOPNOTSUPP, each with the
 * file and the place (see FAIL_CORRUPT); the caller adds the column's name. */
#pragma once

#include "codec/format/format.h"
#include "codec/format/selection.h"

/* What it takes to start reading within a part. */
enum part_seeking {
    SEEKS_PAST_PAGES,
    SEEKS_BY_INDEX,
    SEEKS_BY_DECODING, /* as each column is one compressed page */
};

/* A run of rows at whose start reading is cheap: a row group or a stripe. */
struct file_part {
    uint64_t begin, end;  /* positions */
    uint64_t plain_bytes; /* about its size once decompressed */
    enum part_seeking seeking;
};

/* How a file's columns, and the fields of its structs, are matched with a table's. */
enum column_matching {
    MATCH_BY_NAME,
    MATCH_BY_NAME_OR_POSITION, /* a name that the file lacks takes the column in its place, unless a name took that */
    MATCH_BY_POSITION,
};

/* What a file's header or footer says. A format embeds this, first, in its own struct. It never changes, so threads
 * share it, and it keeps no pointer to the byte source.
 *
 * A position is a row number in a format whose footer counts rows, and otherwise a byte offset. */
struct file_metadata {
    struct column_list columns; /* names are in lower case */
    enum column_matching matching;
    struct properties table_needs; /* see stored_file_table_properties */
    uint64_t rows;                 /* or UNKNOWN_COUNT */
    uint64_t end;                  /* every row lies at a position below this */
    struct {
        LIST_OF(struct file_part);
    } parts; /* in order; empty if positions are byte offsets */
};

/* Reading one range of one file. All that it points to lasts until the reader's next start. */
struct typed_read {
    const struct byte_source *source;
    const struct file_metadata *metadata;
    const struct field_selection *wanted; /* for each of the file's columns; perhaps none is wanted */
    const struct filter *filter;          /* in the file's columns and types; or NULL */
    /* Any range of positions: ranges that tile [0, end) give every row once, in order. */
    uint64_t begin, end;
};

struct typed_reading {
    /* `table` has no columns and NULL properties for a file that belongs to none. A file of no bytes is never passed.
     */
    int (*read_metadata)(struct arena *arena, const struct byte_source *source, const struct file_schema *table,
                         const struct file_metadata **out, struct error *err);
    /* One for each thread. It lives in the arena, and keeps its buffers from file to file. */
    void *(*new_reader)(struct arena *arena);
    int (*start)(void *reader, const struct typed_read *read, struct error *err);
    /* Moves to the next rows, at most max_rows of them; *rows is 0 at the range's end. It passes over rows that the
     * filter rules out, and decodes as little as it can. Earlier values become invalid. */
    int (*next)(void *reader, size_t max_rows, size_t *rows, struct error *err);
    /* Refills out[0..count) with a wanted column of the selected rows, which ascend. out->type has the layout of the
     * file's type. In one batch a column may be asked for never, once, or again with another selection. */
    int (*column)(void *reader, size_t column, const row_index *rows, size_t count, struct vector *out,
                  struct error *err);
    /* As in struct batch_reader: out->codes is NULL unless the whole batch has one dictionary. May be NULL. */
    int (*codes)(void *reader, size_t column, const row_index *rows, size_t count, struct dictionary_codes *out,
                 struct error *err);
    /* The position of the batch's first row. Where positions are row numbers, a batch's rows are consecutive. */
    uint64_t (*position)(const void *reader);
};

/* How a table's files are to be written. A format embeds this, first, in its own struct. Threads share it. */
struct typed_options {
    /* A group is encoded once it has this many rows, or takes this many bytes as vectors; sooner if memory is short. */
    size_t group_rows, group_bytes;
};

/* Rows that are encoded together: a row group, a stripe, or a run of blocks. Each vector has its column's type. */
struct row_group {
    const struct batch *batches;
    size_t batch_count;
    size_t rows;    /* in all; never 0 */
    size_t threads; /* that have nothing else to do, the caller's among them */
};

struct typed_writing {
    /* Reads the table's properties, and then the settings, which may be NULL. Fails for a bad one, and for a column's
     * type or name that the format cannot hold. */
    int (*choose_options)(struct arena *arena, const struct file_schema *table, const struct properties *settings,
                          const struct typed_options **out, struct error *err);
    /* One for each thread. It lives in the arena, and keeps its buffers from group to group. */
    void *(*new_encoder)(struct arena *arena, const struct typed_options *options);
    /* Appends bytes that may be put at any offset of any file with these options. *description, which goes in the
     * arena, is what the footer needs to know of them. */
    int (*encode)(void *encoder, const struct row_group *group, struct buffer *out, struct arena *arena,
                  void **description, struct error *err);

    /* The rest deal with one file, one call at a time. Its state lives in the arena, as do its descriptions. */
    void *(*begin_file)(struct arena *arena, const struct typed_options *options, struct buffer *header);
    /* In place of begin_file, for groups that will follow every byte of an existing file; a new footer then describes
     * them all. Gives the options with which to encode them. EOPNOTSUPP if the file must be written anew, as its
     * columns or encodings are not those that `wanted` would give. */
    int (*resume_file)(struct arena *arena, const struct typed_options *wanted, const struct byte_source *source,
                       const struct file_metadata *metadata, const struct typed_options **options, void **file,
                       struct error *err);
    /* Called in the order of the offsets. May be NULL. */
    void (*add_group)(void *file, void *description, uint64_t offset);
    /* Appends the footer, which will lie at that offset. May be NULL. */
    int (*end_file)(void *file, uint64_t offset, struct buffer *footer, struct error *err);
};

struct typed_format {
    struct typed_reading reading;
    struct typed_writing writing;
    /* For a table whose properties define its columns, as Avro's do: sets them, or leaves them alone. May be NULL. */
    int (*columns_of_properties)(struct arena *arena, const struct properties *properties, struct column_list *columns,
                                 struct error *err);
};
