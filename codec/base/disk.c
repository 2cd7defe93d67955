/* Lists, copies, renames and syncs local files and directories. */
#include "codec/base/disk.h"

#include "codec/base/io.h"
#include "codec/base/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum { SYNC_THREADS = 32 };

bool disk_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool disk_same_file(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

int disk_list(struct arena *arena, const char *directory, struct string_list *names, struct error *err) {
    DIR *stream = opendir(directory);
    if (!stream)
        return errno == ENOENT ? 0 : fail_errno(err, "could not list \"%s\"", directory);
    for (struct dirent *entry; (errno = 0, entry = readdir(stream));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            LIST_PUSH(arena, names, arena_string(arena, slice_of(entry->d_name)));
    int code = errno ? fail_errno(err, "could not list \"%s\"", directory) : 0;
    closedir(stream);
    return code;
}

int disk_make_directories(struct arena *arena, const char *path, mode_t mode, struct error *err) {
    const char *parent = path_parent(arena, path);
    if (!disk_exists(parent))
        TRY(disk_make_directories(arena, parent, 0777, err));
    if (mkdir(path, mode) == 0)
        return disk_sync(parent, err);
    return errno == EEXIST ? 0 : fail_errno(err, "could not create directory \"%s\"", path);
}

int disk_remove(const char *path, struct error *err) {
    return unlink(path) == 0 || errno == ENOENT ? 0 : fail_errno(err, "could not remove \"%s\"", path);
}

int disk_rename(const char *from, const char *to, struct error *err) {
    return rename(from, to) == 0 ? 0 : fail_errno(err, "could not rename \"%s\" to \"%s\"", from, to);
}

int disk_set_attributes(const char *path, uint32_t mode, int64_t mtime, struct error *err) {
    int64_t fraction = (mtime % NANOSECONDS + NANOSECONDS) % NANOSECONDS;
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                               {.tv_sec = (mtime - fraction) / NANOSECONDS, .tv_nsec = fraction}};
    if ((mode && chmod(path, mode & ACCESSPERMS) != 0) ||
        (mtime && utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) != 0))
        return fail_errno(err, "could not set the mode and time of \"%s\"", path);
    return 0;
}

int disk_copy(int from, uint64_t length, int to, uint64_t offset, const char *name, struct error *err) {
    if (lseek(to, (off_t)offset, SEEK_SET) < 0)
        return fail_errno(err, "could not write \"%s\"", name);
    for (off_t done = 0; (uint64_t)done < length;) {
        ssize_t copied = TEMP_FAILURE_RETRY(sendfile(to, from, &done, MIN(length - (uint64_t)done, GIB)));
        if (copied < 0)
            return fail_errno(err, "could not write \"%s\"", name);
        if (copied == 0)
            return fail(err, EIO, "could not write \"%s\": its source is cut short at byte %jd", name, (intmax_t)done);
    }
    return 0;
}

static bool starts_alike(struct arena *arena, const char *const paths[2], uint64_t skipped) {
    enum { STEP = 64 * KIB };
    struct error ignored;
    int fds[2];
    char *bytes[] = {arena_bytes(arena, STEP), arena_bytes(arena, STEP)};
    for (size_t i = 0; i < 2; i++)
        if (io_open(arena, paths[i], O_RDONLY | O_NOFOLLOW | O_NONBLOCK, &fds[i], &ignored))
            return false;
    size_t got[] = {STEP, STEP};
    for (uint64_t offset = 0; got[0] == STEP; offset += STEP) {
        for (size_t i = 0; i < 2; i++)
            if (io_read_at(fds[i], bytes[i], STEP, offset + (i ? 0 : skipped), &got[i], paths[i], &ignored))
                return false;
        if (!slice_starts_with((struct slice){bytes[1], got[1]}, (struct slice){bytes[0], got[0]}))
            return false;
    }
    return true;
}

bool disk_ends_with_start_of(const char *path, uint64_t offset, const char *other) {
    struct arena arena = {0};
    struct stat status;
    bool alike = lstat(path, &status) == 0 && (uint64_t)status.st_size >= offset &&
                 starts_alike(&arena, (const char *[]){path, other}, offset);
    arena_free(&arena);
    return alike;
}

bool disk_is_prefix(const char *path, const char *longer) {
    return disk_ends_with_start_of(path, 0, longer);
}

void disk_start_writing(const char *path, uint64_t offset, uint64_t size) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
    close(fd);
}

int disk_sync(const char *path, struct error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT ? 0 : fail_errno(err, "could not sync \"%s\"", path);
    /* EINVAL: some network filesystems have no sync for a directory. */
    int code = fsync(fd) == 0 || errno == EINVAL ? 0 : fail_errno(err, "could not sync \"%s\"", path);
    close(fd);
    return code;
}

static int sync_task(void *paths, size_t worker, size_t task, struct error *err) {
    (void)worker;
    return disk_sync(((struct string_list *)paths)->items[task], err);
}

int disk_sync_all(struct string_list *paths, struct error *err) {
    strings_sort(paths);
    return threads_run(SYNC_THREADS, paths->count, sync_task, paths, err);
}

const char *temporary_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && directory[0] ? directory : "/tmp";
}
