/* Opens one version of a data file, wherever commits have moved its bytes. */
#include "catalog/txn/internal/object_name.h"
#include "catalog/txn/internal/remote_reader.h"
#include "catalog/txn/snapshot.h"
#include "codec/base/disk.h"
#include "codec/base/links.h"
#include "codec/remote/remote.h"

#include <fcntl.h>
#include <unistd.h>

/* A new file may get the inode number of one that was just removed. */
static bool is_born_later(int fd, const struct data_file *file) {
    struct statx status;
    return file->internal.ctime && statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
           (status.stx_mask & STATX_BTIME) &&
           status.stx_btime.tv_sec * NANOSECONDS + status.stx_btime.tv_nsec > file->internal.ctime;
}

/* -1, with errno set, unless the file at its path has its inode, and its bytes if not more. */
static int open_in_directory(const struct data_file *file, bool must_be_unchanged) {
    int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat status;
    if (fd < 0 ||
        (fstat(fd, &status) == 0 && status.st_ino == file->internal.inode && (uint64_t)status.st_size >= file->length &&
         (must_be_unchanged ? time_of(status.st_mtim) == file->mtime : !is_born_later(fd, file))))
        return fd;
    close(fd);
    errno = ENOENT;
    return -1;
}

/* A commit may move the file from its directory to its object at any moment, so the object is tried last. It is also
 * tried before a file that has changed, whose inode proves little. One that has only grown still holds the version's
 * bytes. */
static int open_shared(struct arena *arena, const struct data_file *file, int *fd, struct error *err) {
    const char *object = path_of_object(arena, file->internal.object_dir, file->internal.object);
    int cause = 0;
    for (int must_be_unchanged = true; must_be_unchanged >= false; must_be_unchanged--) {
        *fd = open_in_directory(file, must_be_unchanged);
        cause = errno;
        if (*fd >= 0 || (*fd = open(object, O_RDONLY | O_CLOEXEC | O_NOFOLLOW)) >= 0)
            return 0;
    }
    if (cause == ELOOP)
        return fail_symbolic_link(err, file->path);
    if (cause == ENOENT)
        return fail(err, ESTALE, "\"%s\" has been changed or removed by another program", file->path);
    errno = cause;
    return fail_errno(err, "could not open \"%s\"", file->path);
}

static int open_file(struct arena *arena, const struct data_file *file, int *fd, struct error *err) {
    if (data_file_is_remote(file)) {
        struct byte_source source = remote_reader_open(arena, file);
        return remote_download(&source, fd, err);
    }
    if (file->internal.inode)
        return open_shared(arena, file, fd, err);
    const char *object = path_of_object(arena, file->internal.object_dir, file->internal.object);
    *fd = open(object, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (*fd < 0 && errno == ENOENT)
        return fail(err, EIO, "the bytes of \"%s\" are missing from \"%s\"; run \"hivefs fsck\"", file->path, object);
    return *fd < 0 ? fail_errno(err, "could not open \"%s\"", file->path) : 0;
}

int data_file_open_local(const struct data_file *file, int *fd, struct error *err) {
    struct arena arena = {0};
    int code = open_file(&arena, file, fd, err);
    arena_free(&arena);
    return code;
}

int data_file_open(struct arena *arena, const struct data_file *file, struct byte_source *source, struct error *err) {
    if (data_file_is_remote(file)) {
        *source = remote_reader_open(arena, file);
        return 0;
    }
    int fd;
    TRY(data_file_open_local(file, &fd, err));
    arena_defer_close(arena, fd);
    *source = byte_source_of_descriptor(fd, file->length, file->path);
    return 0;
}
