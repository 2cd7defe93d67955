/* Reads a file's records in order, a cache-sized chunk at a time. A file that is corrupt or cut short is EBADMSG,
 * naming it and the offset. To scan in parallel, cut [0, size) anywhere and give each piece to a reader: every record
 * is read once, and damage fails at least one of them. */
#pragma once

#include "codec/format/format.h"

struct read_options {
    /* Text comes as it is stored, in chunks that may end anywhere. Without this it comes in whole lines as Hadoop sees
     * them: CR and CRLF become LF, a leading BOM goes, and the last line gets its LF. */
    bool exact;
    bool keys;                         /* SequenceFile records come as `hadoop fs -text` prints them */
    uint64_t skip_header, skip_footer; /* records left out at each end of the file; not with `exact` */
};

/* One thread per reader; it lives in the arena, and keeps its buffers from file to file. */
struct file_reader;

/* If not, a reader is given the whole file. */
bool file_is_splittable(const struct stored_file *file, const struct read_options *options);

struct file_reader *file_reader_new(struct arena *arena);
/* Covers the lines, or the runs of records after a sync mark, that start in [begin, end). Copies both structs. */
MUST_CHECK int file_reader_start(struct file_reader *reader, const struct stored_file *file,
                                 const struct read_options *options, uint64_t begin, uint64_t end, struct error *err);
/* The chunk is valid until the next call; its text is empty at the end. */
MUST_CHECK int file_reader_next(struct file_reader *reader, struct chunk *chunk, struct error *err);
/* About how far into the stored bytes it has read, for progress. */
uint64_t file_reader_position(const struct file_reader *reader);
/* Hive's BLOCK__OFFSET__INSIDE__FILE for each record of the latest chunk: refills the buffer with uint64_ts. */
void file_reader_offsets(const struct file_reader *reader, struct buffer *offsets);

/* What a SequenceFile's records so far held that their text does not show. */
struct text_losses {
    bool keys;        /* some key is not empty */
    bool line_breaks; /* some value holds LF or CR */
    bool binary;      /* the values are numbers, not Text or BytesWritable */
};

struct text_losses file_reader_losses(const struct file_reader *reader);

/* Decodes the whole file, on all cores where it can, and so proves it sound. The index goes in the arena. `losses` may
 * be NULL. */
MUST_CHECK int file_measure(struct arena *arena, const struct stored_file *file, struct file_summary *summary,
                            struct text_losses *losses, struct error *err);

/* chunk->records, counted if need be. */
size_t chunk_count_records(const struct chunk *chunk);
