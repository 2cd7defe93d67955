/* Hadoop's compression codecs, and the names that they go by. */
#pragma once

#include "codec/base/error.h"
#include "codec/base/slice.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_ZLIB,
    COMPRESSION_GZIP,
    COMPRESSION_BZIP2,
    COMPRESSION_ZSTD,
    COMPRESSION_SNAPPY, /* these two in Hadoop's framing, not their own projects' */
    COMPRESSION_LZ4,
    COMPRESSION_COUNT
};

/* Takes Hadoop's class name, or a short one such as "snappy". EOPNOTSUPP, naming it, for a codec that we lack. */
MUST_CHECK int compression_of_class(struct slice name, enum compression *out, struct error *err);
const char *compression_class(enum compression compression);
/* By suffix, as Hadoop decides for a text file. */
enum compression compression_of_file_name(const char *name);
/* ".gz"; "" for none. */
const char *compression_suffix(enum compression compression);
/* By a file's first ten bytes. Only gzip, bzip2 and zstd have a signature that text cannot be taken for. */
enum compression compression_of_signature(struct slice start);
