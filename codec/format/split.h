/* Cuts a file into ranges that threads can read side by side. */
#pragma once

#include "codec/format/reader.h"

/* A weight is about the number of bytes that decoding goes through. */
struct file_split {
    struct file_range range;
    uint64_t weight;
};

struct split_list {
    LIST_OF(struct file_split);
};

struct split_sizes {
    uint64_t usual;   /* the weight to aim for */
    uint64_t largest; /* above this a row group or stripe is cut too, though starting inside one costs a little */
    /* These may be 0. */
    uint64_t largest_undivided; /* the same for a row group that each of its readers would have to decode whole */
    uint64_t most_indexed_rows; /* about how many a range takes of a row group that has an index to its pages */
};

/* Whether its ranges are of row numbers, and not of bytes. */
bool file_is_cut_by_rows(const struct stored_file *file);
/* An estimate that reads nothing. `text_size` may be UNKNOWN_COUNT. */
uint64_t file_weight(const struct stored_file *file, uint64_t text_size);
/* Appends ranges that cover the file in order. It reads nothing, so a typed file is cut only if its metadata has been
 * read. */
void file_cut(struct arena *arena, const struct stored_file *file, const struct read_options *options, uint64_t weight,
              struct split_sizes sizes, struct split_list *splits);
/* Prefetches the start of a split, once any metadata has been read. A format that has row groups does so itself, for
 * the wanted columns, when its reader starts. */
void file_prefetch_split(const struct stored_file *file, struct file_range range);
