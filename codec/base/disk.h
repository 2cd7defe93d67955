/* Lists, copies, renames and syncs local files and directories. */
#pragma once

#include "codec/base/clock.h"
#include "codec/base/error.h"
#include "codec/base/list.h"
#include "codec/base/path.h"

#include <sys/stat.h>

/* $TMPDIR, or else /tmp. */
const char *temporary_directory(void);
bool disk_exists(const char *path);
bool disk_same_file(const struct stat *a, const struct stat *b);
/* Appends the names in a directory, in no order. One that is missing is empty. */
MUST_CHECK int disk_list(struct arena *arena, const char *directory, struct string_list *names, struct error *err);
/* Makes the missing levels, durably; only the last gets `mode`. */
MUST_CHECK int disk_make_directories(struct arena *arena, const char *path, mode_t mode, struct error *err);
/* Removes a file, unless it is already gone. */
MUST_CHECK int disk_remove(const char *path, struct error *err);
MUST_CHECK int disk_rename(const char *from, const char *to, struct error *err);
/* A mode or an mtime of 0 is left as it is. */
MUST_CHECK int disk_set_attributes(const char *path, uint32_t mode, int64_t mtime, struct error *err);
/* Copies the first `length` bytes of one file to `offset` in another, which `name` is. */
MUST_CHECK int disk_copy(int from, uint64_t length, int to, uint64_t offset, const char *name, struct error *err);
/* Whether all the bytes of one file are the first bytes of another. */
bool disk_is_prefix(const char *path, const char *longer);
/* The same for the bytes of a file from `offset` on. False if it ends before that. */
bool disk_ends_with_start_of(const char *path, uint64_t offset, const char *other);
/* Sends part of a file on its way to the disk, which halves the time that syncing many takes. */
void disk_start_writing(const char *path, uint64_t offset, uint64_t size);
/* Syncs a file or a directory. One that is gone needs none. */
MUST_CHECK int disk_sync(const char *path, struct error *err);
/* Syncs them side by side, so that the filesystem can serve them with one flush. Sorts the list. */
MUST_CHECK int disk_sync_all(struct string_list *paths, struct error *err);
