/* File formats: how records lie in a file. reader.h and writer.h serve them all; random_access.h shows one as text. */
#pragma once

#include "codec/base/chunk.h"
#include "codec/compress/compression.h"

enum file_format { FORMAT_TEXT, FORMAT_SEQUENCE };
enum { FILE_FORMAT_COUNT = FORMAT_SEQUENCE + 1 };

/* An open file of rows. It is only ever read by offset, so threads can share the descriptor. */
struct stored_file {
    int fd;           /* borrowed */
    uint64_t size;    /* bytes past this are not part of it, and a file that ends sooner is an error */
    const char *name; /* what errors call it */
    enum file_format format;
    enum compression compression; /* of text, from compression_of_file_name; a SequenceFile states its own */
};

/* What a catalog remembers of a file, so that it need not be decoded again. */
struct file_summary {
    uint64_t stored_size, text_size;
    uint64_t rows;      /* header and footer lines included */
    struct slice index; /* of places where decoding can start; portable bytes; empty for plain text */
};

/* Whether the file's text is just its bytes. */
static inline bool stored_file_is_plain(const struct stored_file *file) {
    return file->format == FORMAT_TEXT && file->compression == COMPRESSION_NONE;
}

/* Takes a word of STORED AS, or the Java class of an input or output format. EOPNOTSUPP names a format that we lack. */
MUST_CHECK int file_format_of_name(const char *name, enum file_format *format, struct error *err);
const char *file_format_name(enum file_format format); /* "TEXTFILE" */
const char *file_format_input_class(enum file_format format);
const char *file_format_output_class(enum file_format format);

enum { FILE_SIGNATURE_BYTES = 16 };
/* By a file's first bytes: what is no SequenceFile is text. */
enum file_format file_format_of_signature(struct slice start);
/* Describes a regular file that belongs to no table: by its first bytes, or else by its name's suffix. */
MUST_CHECK int stored_file_identify(int fd, const char *name, struct stored_file *file, struct error *err);
