/* Creates the objects that a transaction writes before it commits, and sees that they will be durable. */
#include "catalog/txn/internal/acid_guard.h"
#include "catalog/txn/internal/change.h"
#include "catalog/txn/internal/object_name.h"
#include "catalog/txn/internal/owner.h"
#include "catalog/txn/internal/space.h"
#include "codec/base/disk.h"
#include "codec/base/io.h"

#include <fcntl.h>
#include <unistd.h>

/* With a source, links it; otherwise creates an empty file. Returns errno. */
static int create(const char *path, const char *source, int *fd) {
    if (source)
        return link(source, path) == 0 ? 0 : errno;
    *fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return *fd < 0 ? errno : 0;
}

const char *staging_dir_for(const struct txn *txn, const char *object_dir) {
    return location_is_remote(object_dir) ? txn->warehouse->objects : object_dir;
}

static int stage(struct txn *txn, const char *object_dir, const char *source, struct staged **out, int *fd,
                 struct error *err) {
    enum { ATTEMPTS = 4 };
    TXN_HOLD(txn);
    object_dir = staging_dir_for(txn, object_dir);
    struct staged *staged = ARENA_NEW(&txn->arena, struct staged);
    for (int attempt = 1;; attempt++) {
        int code = owner_use_object_dir(txn->warehouse, &txn->arena, object_dir, err);
        if (!code) {
            staged->object = owner_new_object(txn->warehouse);
            staged->file.path = path_of_object(&txn->arena, object_dir, staged->object);
            code = create(staged->file.path, source, fd);
            if (!code)
                break;
            fail(err, code, "could not create a file in \"%s\": %s", object_dir, strerror(code));
        }
        /* ENOENT: a store is removed whenever its last object is. */
        bool curable = code == EEXIST || code == ENOENT ||
                       (is_disk_full(code) && warehouse_make_room(txn->warehouse, object_dir, 256 * KIB));
        if (!curable || attempt == ATTEMPTS)
            return code;
    }
    staged->object_dir = object_dir;
    LIST_PUSH(&txn->arena, &txn->staged, *out = staged);
    return 0;
}

int stage_empty(struct txn *txn, const char *object_dir, struct staged **out, int *fd, struct error *err) {
    return stage(txn, object_dir, NULL, out, fd, err);
}

struct staged *stage_link(struct txn *txn, const char *object_dir, const char *path) {
    struct staged *staged;
    struct error ignored;
    return stage(txn, object_dir, path, &staged, NULL, &ignored) ? NULL : staged;
}

int txn_stage(struct txn *txn, const struct table *table, const struct partition *partition, struct staged_file **out,
              int *fd, struct error *err) {
    TXN_HOLD(txn);
    struct staged *staged;
    int opened;
    if (table && !txn->options.copies_warehouse)
        TRY(acid_guard_check(&txn->acid_guard, table, partition, err));
    TRY(stage_empty(txn, object_dir_of(txn->warehouse, &txn->arena, table, partition), &staged, &opened, err));
    if (fd)
        *fd = opened;
    else
        close(opened);
    *out = &staged->file;
    return 0;
}

struct data_file staged_as_file(const struct staged *staged) {
    return (struct data_file){.path = staged->file.path,
                              .length = (uint64_t)staged->status.st_size,
                              .mtime = time_of(staged->status.st_mtim),
                              .mode = staged->status.st_mode & ACCESSPERMS,
                              .internal = {.object = staged->object, .object_dir = staged->object_dir}};
}

static int copy_into(struct txn *txn, const struct data_file *file, int to, uint64_t offset, const char *name,
                     struct error *err) {
    int from;
    TRY(data_file_open_local(file, &from, err));
    int code = disk_copy(from, file->length, to, offset, name, err);
    while (is_disk_full(code) &&
           warehouse_make_room(txn->warehouse, name, offset + file->length - (uint64_t)lseek(to, 0, SEEK_END)))
        code = disk_copy(from, file->length, to, offset, name, err);
    close(from);
    return code;
}

int stage_copy(struct txn *txn, const char *object_dir, const struct data_file *file, const struct staged *tail,
               struct staged **out, struct error *err) {
    int fd;
    TRY(stage_empty(txn, object_dir, out, &fd, err));
    int code = copy_into(txn, file, fd, 0, (*out)->file.path, err);
    if (!code && tail) {
        struct data_file rest = staged_as_file(tail);
        code = copy_into(txn, &rest, fd, file->length, (*out)->file.path, err);
    }
    close(fd);
    return code;
}

int stage_measure(struct staged *staged, struct error *err) {
    if (staged->file.is_incomplete)
        return fail(err, ENOSPC, "could not write all of \"%s\": %s", staged->file.path, strerror(ENOSPC));
    if (lstat(staged->file.path, &staged->status) != 0)
        return fail_errno(err, "could not read \"%s\"", staged->file.path);
    if (!S_ISREG(staged->status.st_mode))
        return fail(err, EINVAL, "only a regular file can be a table's");
    if (staged->dropped_off)
        staged->status.st_size = (off_t)staged->dropped_size;
    return 0;
}

static int carry(struct txn *txn, struct staged *staged, struct error *err) {
    enum { MOST_FILES = 4, MOST_BYTES = 16 * KIB };
    TXN_HOLD(txn);
    size_t size = (size_t)staged->status.st_size;
    if (txn->staged.count > MOST_FILES || size > MOST_BYTES || staged->status.st_nlink > 1)
        return 0;
    struct arena *file = arena_child(&txn->arena);
    char *bytes = arena_bytes(&txn->arena, size);
    int fd;
    TRY(io_open(file, staged->file.path, O_RDONLY, &fd, err));
    TRY(io_read_at(fd, bytes, size, 0, &size, staged->file.path, err));
    arena_free(file);
    staged->bytes = (struct slice){bytes, size};
    return 0;
}

int stage_secure(struct txn *txn, struct staged *staged, bool may_carry, struct error *err) {
    if (may_carry)
        TRY(carry(txn, staged, err));
    staged->needs_sync = !staged->bytes.data;
    if (staged->needs_sync)
        disk_start_writing(staged->file.path, 0, (uint64_t)staged->status.st_size);
    return 0;
}

int stage_same_bytes(struct txn *txn, const char *object_dir, const struct data_file *source, bool may_link,
                     struct staged **out, bool *linked, struct error *err) {
    struct staged *link = may_link && !data_file_is_remote(source) ? stage_link(txn, object_dir, source->path) : NULL;
    struct stat status;
    *linked = link && lstat(link->file.path, &status) == 0 && S_ISREG(status.st_mode) &&
              status.st_ino == source->internal.inode && (uint64_t)status.st_size == source->length;
    *out = link;
    return *linked ? 0 : stage_copy(txn, object_dir, source, NULL, out, err);
}
