#include "fs/tree/staging.h"

#include "codec/base/io.h"
#include "fs/tree/control.h"
#include "fs/tree/table_file.h"
#include "fs/view/unnamed.h"

#include <fcntl.h>
#include <unistd.h>

#define SPOOL_NAME "a temporary copy"

enum { COPY_BYTES = 256 * KIB };

static int note_overwritten(struct staging *staging, struct job *job, const struct folder *folder) {
    struct file_list files = {0};
    staging->overwritten = map_in(&staging->arena);
    TRY(snapshot_files(job->snapshot, &job->arena, folder->table, folder->partition, &files, &job->err));
    LIST_EACH (file, &files)
        *map_put(staging->overwritten, slice_of(file->shown_name)) = staging;
    return 0;
}

int staging_start(struct staging *staging, struct job *job, const struct place *place, int flags) {
    *staging = (struct staging){job->tree, {job->caller->thread, job->caller->uid}, .spool = -1};
    staging->job = (struct job){job->tree, &staging->caller};
    staging->path = arena_string(&staging->arena, slice_of(place->path));
    staging->always_spooled = place->parent.kind == FOLDER_PENDING;
    staging->has_base = place->kind == PLACE_DATA && !(flags & O_TRUNC);
    staging->changed = !staging->has_base;
    tree_listen(job->tree, &staging->caller.monitor);
    if (control_is_overwrite(place->control)) {
        staging->mode = LOAD_BESIDE;
        return note_overwritten(staging, job, &place->parent);
    }
    bool was_read = memos_get(&job->tree->reads, job->caller, tree_inode_number(place->path), NULL);
    bool appends = staging->has_base || (flags & (O_APPEND | O_TRUNC)) == O_APPEND;
    staging->mode = appends ? LOAD_APPEND : was_read ? LOAD_EDIT : LOAD_REPLACE;
    if (!staging->has_base)
        return 0;
    TRY(table_file_text(job, &staging->arena, place, &staging->base));
    staging->base_identity = place->file->identity;
    staging->size = staging->base.size;
    return 0;
}

static void end_job(struct staging *staging) {
    arena_free(&staging->job.arena);
    staging->load = NULL;
}

void staging_discard(struct staging *staging) {
    end_job(staging);
    descriptor_close(&staging->spool);
}

void staging_free(struct staging *staging) {
    staging_discard(staging);
    arena_free(&staging->arena);
}

static uint64_t base_size(const struct staging *staging) {
    return staging->has_base ? staging->base.size : 0;
}

static const char *operation_of(const struct staging *staging) {
    return staging->overwritten ? "overwrite" : staging->mode == LOAD_APPEND ? "append" : "load";
}

static int find_place(struct staging *staging) {
    struct job *job = &staging->job;
    int code = place_find(job, staging->path, &staging->place);
    if (code == ENOENT || code == ENOTDIR)
        return fail(&job->err, ENOENT, "its directory was removed or renamed while it was being written");
    TRY(code);
    code = loading_check(job, &staging->place);
    return code == EISDIR ? fail(&job->err, code, "a directory took its name while it was being written") : code;
}

static const struct load_request *request_of(struct staging *staging, enum load_mode mode, const struct stat *stat) {
    const char *name = staging->overwritten ? OVERWRITE_NAME : staging->place.name;
    return loading_request(&staging->job, &staging->place.parent, name, mode, stat);
}

static int start_stream(struct staging *staging) {
    struct job *job = &staging->job;
    TRY(job_begin_change(job, operation_of(staging), NULL, 0));
    TRY(find_place(staging));
    if (!staging->place.parent.table)
        return fail(&job->err, ENOENT, "its table was dropped while it was being written");
    return load_begin(&job->arena, request_of(staging, staging->mode, NULL), &staging->load, &job->err);
}

int staging_read(struct staging *staging, uint64_t offset, size_t size, char *into, size_t *got) {
    struct error *err = &staging->job.err;
    *got = 0;
    if (staging->spool >= 0)
        return io_read_at(staging->spool, into, size, offset, got, SPOOL_NAME, err);
    if (offset < base_size(staging))
        TRY(file_text_read(&staging->base, offset, size, into, got, err));
    size_t streamed = 0;
    if (staging->load && *got < size && offset + *got >= base_size(staging))
        TRY(load_read_input(staging->load, offset + *got - base_size(staging), size - *got, into + *got, &streamed,
                            err));
    *got += streamed;
    return 0;
}

static int start_spool(struct staging *staging) {
    if (staging->spool >= 0)
        return 0;
    struct job *job = &staging->job;
    int spool;
    TRY(unnamed_file_in(staging->tree->scratch, &spool, &job->err));
    char *piece = arena_bytes(&job->arena, COPY_BYTES);
    size_t got = COPY_BYTES;
    int code = 0;
    for (uint64_t offset = 0; !code && got == COPY_BYTES; offset += got) {
        code = staging_read(staging, offset, COPY_BYTES, piece, &got);
        if (!code)
            code = io_write(spool, (struct slice){piece, got}, SPOOL_NAME, &job->err);
    }
    end_job(staging);
    staging->spool = spool;
    return code;
}

int staging_write(struct staging *staging, uint64_t offset, struct slice bytes) {
    staging->changed = true;
    if (staging->spool < 0 && !staging->always_spooled && offset == staging->size) {
        if (!staging->load)
            TRY(start_stream(staging));
        TRY(load_feed(staging->load, bytes, &staging->job.err));
    } else {
        TRY(start_spool(staging));
        TRY(io_write_at(staging->spool, bytes, offset, SPOOL_NAME, &staging->job.err));
    }
    staging->size = MAX(staging->size, offset + bytes.size);
    return 0;
}

int staging_resize(struct staging *staging, uint64_t size) {
    if (size == staging->size)
        return 0;
    staging->changed = true;
    if (size == 0) {
        staging_discard(staging);
        staging->has_base = false;
        staging->mode = staging->mode == LOAD_APPEND ? LOAD_EDIT : staging->mode;
    } else {
        TRY(start_spool(staging));
        if (ftruncate(staging->spool, (off_t)size) != 0)
            return fail_errno(&staging->job.err, "could not resize %s", SPOOL_NAME);
    }
    staging->size = size;
    return 0;
}

int staging_check(struct staging *staging) {
    return staging->load ? load_check(staging->load, &staging->job.err) : 0;
}

int staging_rename(struct staging *staging, const char *path) {
    TRY(start_spool(staging));
    staging->path = arena_string(&staging->arena, slice_of(path));
    staging->mode = LOAD_REPLACE;
    return 0;
}

static bool is_statement_output(const char *name) {
    return strspn(name, "0123456789") == 6 && name[6] == '_';
}

/* What statements wrote meanwhile goes too, as if they had come first; a file loaded meanwhile survives. */
static int clear_overwritten(struct staging *staging) {
    struct job *job = &staging->job;
    struct file_list files = {0};
    TRY(find_place(staging));
    const struct folder *folder = &staging->place.parent;
    TRY(snapshot_files(job->snapshot, &job->arena, folder->table, folder->partition, &files, &job->err));
    LIST_EACH (file, &files)
        if (map_get(staging->overwritten, slice_of(file->shown_name)) || is_statement_output(file->shown_name))
            TRY(txn_remove_file(job->txn, folder->table, folder->partition, file, &job->err));
    return 0;
}

static int lock_table(struct staging *staging) {
    struct table_name table = folder_table_name(&staging->place.parent);
    return txn_lock(staging->job.txn, &table, 1, &staging->job.err);
}

static int finish_stream(struct staging *staging, const struct stat *stat, struct load_result *result) {
    if (!staging->load)
        TRY(start_stream(staging));
    load_set_attributes(staging->load, catalog_time_of(stat->st_mtim), stat->st_mode & ACCESSPERMS);
    if (staging->overwritten) {
        TRY(lock_table(staging));
        TRY(clear_overwritten(staging));
    }
    return load_finish(staging->load, result, &staging->job.err);
}

static int finish_spool(struct staging *staging, const struct stat *stat, struct load_result *result) {
    struct job *job = &staging->job;
    enum load_mode mode = staging->has_base ? LOAD_EDIT : staging->mode;
    TRY(start_spool(staging));
    TRY(job_begin_change(job, operation_of(staging), NULL, 0));
    TRY(find_place(staging));
    if (staging->has_base || staging->overwritten || !staging->place.parent.table) {
        TRY(lock_table(staging));
        TRY(staging->overwritten ? clear_overwritten(staging) : find_place(staging));
        if (mode == LOAD_APPEND) /* the loader would lock again, and nobody else can add this file now */
            mode = staging->place.file ? LOAD_BESIDE : LOAD_REPLACE;
    }
    if (staging->has_base && (!staging->place.file || staging->place.file->identity != staging->base_identity))
        return fail(&job->err, EBUSY, "it was changed while this edit was open, and the edit would undo that");
    return loading_from(job, &staging->place.parent, request_of(staging, mode, stat), staging->spool, result);
}

int staging_commit(struct staging *staging, const struct process *writer, const struct stat *stat) {
    struct job *job = &staging->job;
    struct load_result result;
    bool spooled = staging->spool >= 0 || staging->always_spooled;
    TRY(spooled ? finish_spool(staging, stat, &result) : finish_stream(staging, stat, &result));
    if (staging->overwritten)
        TRY(loading_check_rows(job, &result));
    TRY(loading_commit(job, &staging->place.parent));
    loading_announce(job, writer, &staging->place, &result, stat);
    return 0;
}
