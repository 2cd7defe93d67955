/* The byte sink into a local file. */
#include "codec/io/byte_sink.h"

#include "codec/base/io.h"
#include "codec/io/overflow.h"
#include "codec/io/write_behind.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_HELD_DESCRIPTORS = 4096,
    WRITE_BACK_UNIT = 64 * KIB,
    LEAST_WRITE_BACK = 256 * KIB,
    MOST_WRITE_BACK = 4 * MIB,
};

struct overflowed_range {
    uint64_t offset;
    size_t size;
};

struct local_sink {
    struct byte_sink base;
    struct local_sink_options file; /* its fd is -1 if the path is opened for each write */
    _Atomic uint64_t written_back;

    /* What the full disk did not take, at the same offsets in another file (overflow.h), until the sink is closed. */
    pthread_mutex_t overflow_mutex;
    int overflow_fd;               /* -1 until it is needed */
    struct buffer overflow_ranges; /* of struct overflowed_range */
    _Atomic uint64_t overflow_bytes;
};

static atomic_size_t held_descriptors;
static _Atomic uint64_t overflow_of_all_sinks;

/* Sinks leave most of the process's descriptors for its readers and spill files. */
static size_t descriptors_to_hold(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur / 3, MAX_HELD_DESCRIPTORS);
}

static void release_descriptor(void *resource) {
    struct local_sink *sink = resource;
    if (sink->file.fd < 0)
        return;
    close(sink->file.fd);
    sink->file.fd = -1;
    held_descriptors--;
}

/* The steps grow with the file, so that hundreds of small files also reach the disk while they are written. */
static void start_write_back(struct local_sink *sink, uint64_t end) {
    uint64_t from = sink->written_back, to = end / WRITE_BACK_UNIT * WRITE_BACK_UNIT;
    if (end >= from + MIN(MAX(from / 4, LEAST_WRITE_BACK), MOST_WRITE_BACK) &&
        atomic_compare_exchange_strong(&sink->written_back, &from, to))
        write_behind(sink->file.path, from, to - from);
}

static void release_overflow(void *resource) {
    struct local_sink *sink = resource;
    if (sink->overflow_fd >= 0)
        close(sink->overflow_fd);
    sink->overflow_fd = -1;
    buffer_free(&sink->overflow_ranges);
    overflow_of_all_sinks -= sink->overflow_bytes;
    sink->overflow_bytes = 0;
}

static bool write_to_overflow(struct local_sink *sink, uint64_t offset, struct slice bytes) {
    struct overflowed_range range = {.offset = offset, .size = bytes.size};
    struct error ignored;
    pthread_mutex_lock(&sink->overflow_mutex);
    if (sink->overflow_fd < 0)
        sink->overflow_fd = overflow_file_open(sink->file.path);
    bool written = sink->overflow_fd >= 0 && io_write_at(sink->overflow_fd, bytes, offset, "", &ignored) == 0;
    if (written) {
        buffer_append(&sink->overflow_ranges, (struct slice){.data = (const char *)&range, .size = sizeof range});
        *sink->file.is_incomplete = true;
        sink->overflow_bytes += bytes.size;
        overflow_of_all_sinks += bytes.size;
    }
    pthread_mutex_unlock(&sink->overflow_mutex);
    return written;
}

static int write_to_file(struct local_sink *sink, uint64_t offset, struct slice bytes, struct error *err) {
    const struct local_sink_options *file = &sink->file;
    int fd = file->fd >= 0 ? file->fd : open(file->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "could not open \"%s\"", file->path);
    int code = io_write_at(fd, bytes, offset, file->name, err);
    if (code == 0 && !sink->base.is_temporary)
        start_write_back(sink, offset + bytes.size);
    if (fd != file->fd)
        close(fd);
    return code;
}

static int write_local(struct byte_sink *base, uint64_t offset, struct slice bytes, struct error *err) {
    struct local_sink *sink = (struct local_sink *)base;
    const struct disk_room *room = sink->file.room;
    for (;;) {
        /* Once it has overflowed the file stays short, and does not get a hole that would read as zeros. */
        int code = sink->overflow_bytes
                       ? fail(err, ENOSPC, "could not write \"%s\": %s", sink->file.name, strerror(ENOSPC))
                       : write_to_file(sink, offset, bytes, err);
        if (code != ENOSPC || !room || overflow_of_all_sinks > room->at_most(sink->file.context))
            return code;
        if (write_to_overflow(sink, offset, bytes))
            return 0;
        if (sink->overflow_bytes || !room->make_some(sink->file.context, offset + bytes.size))
            return code;
    }
}

/* Now the size is known, so room is made for all of it or for none. */
static int take_back_overflow(struct local_sink *sink, struct buffer *bytes, struct error *err) {
    const struct overflowed_range *ranges = (const struct overflowed_range *)sink->overflow_ranges.data;
    uint64_t left = sink->overflow_bytes;
    for (size_t i = 0; left; left -= ranges[i++].size) {
        bytes->size = 0;
        char *into = buffer_reserve(bytes, ranges[i].size);
        TRY(io_read_at(sink->overflow_fd, into, ranges[i].size, ranges[i].offset, &bytes->size, sink->file.name, err));
        int code;
        do
            code = write_to_file(sink, ranges[i].offset, buffer_slice(bytes), err);
        while (code == ENOSPC && sink->file.room->make(sink->file.context, left));
        TRY(code);
    }
    return 0;
}

static int flush_local(struct byte_sink *base, struct error *err) {
    struct local_sink *sink = (struct local_sink *)base;
    if (!sink->overflow_bytes)
        return 0;
    struct buffer bytes = {0};
    int code = take_back_overflow(sink, &bytes, err);
    buffer_free(&bytes);
    TRY(code);
    release_overflow(sink);
    *sink->file.is_incomplete = false;
    return 0;
}

static int close_local(struct byte_sink *sink, struct error *err) {
    int code = flush_local(sink, err);
    release_descriptor(sink);
    return code;
}

struct byte_sink *local_sink_new(struct arena *arena, const struct local_sink_options *options) {
    struct local_sink *sink = ARENA_NEW(arena, struct local_sink);
    *sink = (struct local_sink){.base = {.write = write_local, .flush = flush_local, .close = close_local},
                                .file = *options,
                                .overflow_mutex = PTHREAD_MUTEX_INITIALIZER,
                                .overflow_fd = -1};
    arena_defer(arena, release_overflow, sink);
    arena_defer(arena, release_descriptor, sink);
    if (++held_descriptors > descriptors_to_hold())
        release_descriptor(sink);
    return &sink->base;
}
