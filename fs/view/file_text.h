/* A data file as the text that the mount shows. */
#pragma once

#include "catalog/txn/snapshot.h"
#include "codec/base/map.h"
#include "codec/format/random_access.h"

#include <pthread.h>

/* What decoding has found out about files that other programs wrote, of which the catalog has no summary. */
struct summary_cache {
    pthread_mutex_t lock;
    struct arena arena;
    struct map by_identity;
};

#define SUMMARY_CACHE_INITIALIZER                                                                                      \
    { PTHREAD_MUTEX_INITIALIZER }
void summary_cache_clear(struct summary_cache *cache);

struct file_text {
    struct stored_file stored;
    uint64_t size;
    struct random_access *decoded; /* NULL where the text is the stored bytes */
};

/* May decode the whole file, once. EBADMSG if it is corrupt. */
MUST_CHECK int file_text_size(struct arena *arena, struct summary_cache *cache, const struct data_file *file,
                              enum file_format format, uint64_t *size, struct error *err);
/* It is closed with the arena, and needs the snapshot no further. Threads may share it. */
MUST_CHECK int file_text_open(struct arena *arena, struct summary_cache *cache, struct snapshot *snapshot,
                              const struct data_file *file, enum file_format format, struct file_text *out,
                              struct error *err);
/* *got is short of size only at the end. */
MUST_CHECK int file_text_read(const struct file_text *text, uint64_t offset, size_t size, char *into, size_t *got,
                              struct error *err);
/* Writes all of it to a descriptor. */
MUST_CHECK int file_text_copy(const struct file_text *text, int fd, const char *name, struct error *err);
