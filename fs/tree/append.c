/* Decides when an append's lines are committed. */
#include "fs/tree/append.h"

#include "codec/base/memory.h"
#include "fs/data/loading.h"
#include "fs/tree/append_batch.h"
#include "fs/tree/copy_tools.h"
#include "fs/tree/data_attributes.h"
#include "fs/tree/draft.h"
#include "fs/tree/open_writer.h"
#include "fs/tree/shown_file.h"

#define QUIET NANOSECONDS
/* A logger that is never quiet is committed this often. A copy that is under way is not, so that it stays whole. */
#define LONGEST_DELAY (2 * NANOSECONDS)
/* The timer holds up the writer while it waits for the table, so it would rather try again. */
#define TIMER_WAIT (NANOSECONDS / 20)

struct append {
    struct open_writer writer;
    struct append_batch batch;
    uint64_t size;
    mode_t new_mode;  /* of the file, until the commit that creates it; else 0 */
    bool makes_table; /* the first commit chooses the table's types, so it should have all the rows that it can */
    pid_t last_writer;
    int64_t first_write, last_write, last_commit;
    int64_t next_try;    /* of the timer, after a commit that could not be made */
    int lasting_failure; /* of a write that left a gap, and so of every later one */
    bool was_refused;    /* its last write was, so .error keeps that cause when the earlier lines are committed */
    int unseen_failure;  /* of a commit whose caller, if it had one, would not notice */

    pthread_t timer;
    pthread_cond_t changed;
    bool has_timer, closing;
};

enum commit_extent { WHOLE_LINES, EVERYTHING };

static bool has_lines(const struct append *append) {
    return append->batch.lines.size && !append->batch.is_binary;
}

static struct tree_call enter(struct append *append, struct caller *caller) {
    pthread_mutex_lock(&append->writer.lock);
    return call_of(append->writer.tree, caller);
}

static int leave(struct append *append, struct tree_call *call, int code) {
    pthread_mutex_unlock(&append->writer.lock);
    arena_free(&call->op.arena);
    return code;
}

static bool is_postponed(int code) {
    return code == EBUSY || code == ECANCELED || code == EAGAIN;
}

static int commit(struct append *append, struct tree_call *call, enum commit_extent extent) {
    struct open_writer *writer = &append->writer;
    struct append_batch *batch = &append->batch;
    if (extent == EVERYTHING)
        TRY(append_batch_close_line(batch, &call->op.err));
    if ((batch->lines.size == 0 && !append->new_mode) || (batch->is_binary && extent == WHOLE_LINES))
        return 0;
    struct file_request request = {.path = open_writer_path(writer, &call->op.arena), .permissions = append->new_mode};
    uint64_t rows = 0;
    int code = append_batch_commit(batch, call, request, extent == WHOLE_LINES, &rows);
    if (is_postponed(code)) {
        append->next_try = time_now() + QUIET;
        return code;
    }
    append->new_mode = 0;
    append->makes_table &= code != 0;
    append->last_commit = time_now();
    if (!code || rows)
        tree_report_load(writer->tree, append->was_refused ? NULL : &writer->job, request.path, rows);
    if (code)
        tree_report(writer->tree, &writer->job, request.path, &call->op.err);
    return code;
}

/* For a commit that nobody asked for: its refusal is given at the next fsync or the last close. */
static void commit_unasked(struct append *append, struct tree_call *call) {
    int code = commit(append, call, WHOLE_LINES);
    if (code && !is_postponed(code))
        append->unseen_failure = code;
}

static int take_unseen_failure(struct append *append, int code) {
    int earlier = append->unseen_failure;
    append->unseen_failure = 0;
    return code ? code : earlier;
}

/* 0 if the timer has nothing to do. */
static int64_t time_to_commit(const struct append *append) {
    if (append->makes_table || append->batch.is_binary || (!has_lines(append) && !append->new_mode))
        return 0;
    int64_t due = append->last_write + QUIET;
    if (has_lines(append) && !append->batch.is_bulk)
        due = MIN(due, append->first_write + LONGEST_DELAY);
    return MAX(due, append->next_try);
}

static void *run_timer(void *context) {
    struct append *append = context;
    struct caller nobody = {.departed = true};
    pthread_mutex_lock(&append->writer.lock);
    while (!append->closing) {
        int64_t due = time_to_commit(append);
        struct timespec until = timespec_of(due);
        if (!due) {
            pthread_cond_wait(&append->changed, &append->writer.lock);
        } else if (time_now() < due) {
            pthread_cond_timedwait(&append->changed, &append->writer.lock, &until);
        } else {
            struct tree_call call = call_of(append->writer.tree, &nobody);
            call.op.wait_limit = TIMER_WAIT;
            commit_unasked(append, &call);
            arena_free(&call.op.arena);
        }
    }
    pthread_mutex_unlock(&append->writer.lock);
    return NULL;
}

static void stop_timer(struct append *append) {
    if (!append->has_timer)
        return;
    pthread_mutex_lock(&append->writer.lock);
    append->closing = true;
    pthread_cond_signal(&append->changed);
    pthread_mutex_unlock(&append->writer.lock);
    pthread_join(append->timer, NULL);
    append->has_timer = false;
}

static int write_locked(struct append *append, struct tree_call *call, const char *path, struct slice bytes) {
    bool had_lines = has_lines(append);
    TRY(append->lasting_failure);
    watch_wrote(&append->writer.watch, call->caller);
    if (!append->makes_table)
        TRY(append_batch_check(&append->batch, call, path, bytes));
    append->lasting_failure = append_batch_add(&append->batch, path, bytes, &call->op.err);
    TRY(append->lasting_failure);
    append->last_writer = call->caller->thread;
    append->last_write = time_now();
    if (!had_lines) {
        append->first_write = append->last_write;
        pthread_cond_signal(&append->changed);
    }
    append->size += bytes.size;
    open_writer_show(&append->writer, &(struct attributes){.has_size = true, .size = append->size});
    return 0;
}

/* A write that the table refuses adds nothing, and leaves the file usable. */
static int write_append(struct open_file *file, struct caller *caller, uint64_t offset, struct slice bytes,
                        bool at_end) {
    (void)offset, (void)at_end;
    struct append *append = (struct append *)file;
    struct tree_call call = enter(append, caller);
    const char *path = open_writer_path(&append->writer, &call.op.arena);
    int code = write_locked(append, &call, path, bytes);
    append->was_refused = code;
    if (code && append_batch_size(&append->batch) == 0)
        append->new_mode = 0;
    if (code && code == call.op.err.code)
        tree_report(call.tree, &append->writer.job, path, &call.op.err);
    return leave(append, &call, code);
}

static int sync_append(struct open_file *file, struct caller *caller) {
    struct append *append = (struct append *)file;
    struct tree_call call = enter(append, caller);
    int code = commit(append, &call, WHOLE_LINES);
    return leave(append, &call, take_unseen_failure(append, code == EAGAIN ? 0 : code));
}

/* A dying process is not kept waiting for the table: the timer, or the release, commits instead. */
static void commit_for_dead_writer(struct append *append) {
    struct open_writer *writer = &append->writer;
    struct caller nobody = {.departed = true};
    struct tree_call call = call_of(writer->tree, &nobody);
    struct error unfinished;
    const char *path = open_writer_path(writer, &call.op.arena);
    fail(&unfinished, ECANCELED, "its writer failed or was killed in the middle of a line, which was not loaded");
    bool was_cut = append_batch_keep_unfinished(&append->batch, path, &unfinished);
    if (!has_lines(append))
        append->new_mode = 0;
    call.op.wait_limit = SHORT_WAIT;
    commit_unasked(append, &call);
    if (was_cut)
        tree_report(writer->tree, &writer->job, path, &unfinished);
    arena_free(&call.op.arena);
}

/* A shell closes a copy of the descriptor after each `echo >&3`, and a commit for each would slow a loop down. */
static bool deserves_commit(const struct append *append, const struct caller *closer) {
    bool is_a_command = closer->thread == append->last_writer && closer->thread != append->writer.job.thread;
    return has_lines(append) && !append->makes_table && (is_a_command || time_now() - append->last_commit > QUIET);
}

static int flush_locked(struct append *append, struct tree_call *call) {
    bool matters = append_batch_size(&append->batch) || append->new_mode || append->unseen_failure;
    struct watched_close close = watch_closed(&append->writer.watch, call->caller, matters);
    if (close.verdict == WATCH_DIED) {
        commit_for_dead_writer(append);
        return 0;
    }
    if (close.verdict == WATCH_FINISHED)
        return take_unseen_failure(append, commit(append, call, EVERYTHING));
    if (!deserves_commit(append, call->caller))
        return 0;
    call->op.wait_limit = SHORT_WAIT;
    int earlier = take_unseen_failure(append, 0);
    commit_unasked(append, call);
    int code = append->unseen_failure;
    append->unseen_failure = code ? code : earlier;
    return code;
}

/* Lines whose commit was put off are not lost, so that is no error. */
static int flush_append(struct open_file *file, struct caller *caller) {
    struct append *append = (struct append *)file;
    struct tree_call call = enter(append, caller);
    int code = flush_locked(append, &call);
    return leave(append, &call, is_postponed(code) ? 0 : code);
}

static void finish_append(struct open_file *file, bool abandoned) {
    struct append *append = (struct append *)file;
    stop_timer(append);
    if (append_batch_size(&append->batch) == 0 && !append->new_mode)
        return;
    struct caller nobody = {.departed = true};
    struct tree_call call = enter(append, &nobody);
    late_commit_begin(call.tree);
    if (abandoned)
        commit_for_dead_writer(append);
    commit(append, &call, EVERYTHING);
    late_commit_end(call.tree);
    leave(append, &call, 0);
}

static int read_committed(struct tree_call *call, const struct tree_place *place, const struct buffer *open_line,
                          uint64_t offset, size_t size, char *into, size_t *got) {
    struct shown_file shown = {0};
    int code = place->kind == PLACE_DATA ? shown_file_open(call, place, &shown) : 0;
    if (!code && place->kind == PLACE_DATA)
        code = shown_file_read(call, &shown, offset, size, into, got);
    uint64_t next = offset + *got;
    if (!code && next >= shown.size && next - shown.size < open_line->size) {
        size_t more = MIN(size - *got, open_line->size - (next - shown.size));
        memcpy(into + *got, open_line->data + (next - shown.size), more);
        *got += more;
    }
    shown_file_close(&shown);
    return code;
}

/* For fopen's "a+". */
static int read_append(struct open_file *file, struct caller *caller, struct arena *arena, uint64_t offset, size_t size,
                       struct extent *out) {
    struct append *append = (struct append *)file;
    struct tree_call call = enter(append, caller), reading;
    struct tree_place place;
    const char *path = open_writer_path(&append->writer, &call.op.arena);
    char *bytes = arena_bytes(arena, size);
    *out = (struct extent){.fd = -1, .bytes = bytes};
    if (has_lines(append))
        commit_unasked(append, &call);
    int code = call_begin(&reading, call.tree, caller, path, &place);
    if (!code)
        code = read_committed(&reading, &place, &append->batch.open_line, offset, size, bytes, &out->size);
    return leave(append, &call, call_end(&reading, path, code));
}

static int truncate_at(struct tree *tree, struct caller *caller, const char *path, const struct attributes *changes) {
    struct tree_call call;
    struct tree_place place;
    int code = call_begin(&call, tree, caller, path, &place);
    if (!code && place.kind == PLACE_DATA)
        code = draft_truncate(&call, &place, changes);
    return call_end(&call, path, code);
}

static int change_locked(struct append *append, struct tree_call *call, const struct attributes *changes) {
    const char *path = open_writer_path(&append->writer, &call->op.arena);
    TRY(commit(append, call, EVERYTHING));
    if (changes->has_size) {
        TRY(truncate_at(call->tree, call->caller, path, changes));
        append->size = changes->size;
    } else {
        int code = data_attributes_change_at(call->tree, call->caller, path, changes);
        TRY(code == ENOENT ? 0 : code); /* its rows may have gone to several partitions */
    }
    open_writer_show(&append->writer, changes);
    return 0;
}

static int change_append(struct open_file *file, struct caller *caller, const struct attributes *changes) {
    struct append *append = (struct append *)file;
    struct tree_call call = enter(append, caller);
    return leave(append, &call, change_locked(append, &call, changes));
}

/* Lines that are written later make the file again. */
static void unlink_append(struct open_file *file) {
    struct append *append = (struct append *)file;
    pthread_mutex_lock(&append->writer.lock);
    append_batch_free(&append->batch);
    append->new_mode = 0;
    open_writer_deactivate(&append->writer);
    pthread_mutex_unlock(&append->writer.lock);
}

static int rename_append(struct open_file *file, struct caller *caller, const char *path) {
    (void)caller;
    open_writer_set_path((struct open_writer *)file, path);
    return 0;
}

static void destroy_append(struct open_file *file) {
    struct append *append = (struct append *)file;
    stop_timer(append);
    open_writer_end(&append->writer);
    append_batch_free(&append->batch);
    free(append);
}

int append_open(struct tree_call *call, const struct tree_place *place, const struct open_request *request,
                struct open_file **out) {
    static const struct file_operations operations = {
        .describe = open_writer_describe,
        .read = read_append,
        .write = write_append,
        .set_attributes = change_append,
        .sync = sync_append,
        .flush = flush_append,
        .unlink = unlink_append,
        .rename = rename_append,
        .finish = finish_append,
        .destroy = destroy_append,
    };
    struct volume *volume = &call->tree->volume;
    uint64_t size = 0;
    TRY(place_check_loadable(&call->op, place));
    if (place->file)
        TRY(shown_file_size(call, place, false, &size));
    struct process opener;
    if (copy_tools_cannot_resume(place->file, size) && process_of(call->caller->thread, &opener) &&
        process_is_downloader(&opener))
        return copy_tools_refuse_resume(&call->op.err);
    struct append *append = memory_zeroed(sizeof *append);
    *append = (struct append){
        .writer = {.file = {.operations = &operations, .references = 1, .uncached = true}, .follows_renames = true},
        .batch = {.lines = write_spool_empty(volume)},
        .size = size == UNKNOWN_COUNT ? place->file->length : size,
        .new_mode = place->kind == PLACE_NOTHING && (!place->parent.table || folder_is_leaf(&place->parent))
                        ? request->mode
                        : 0,
        .makes_table = !place->parent.table,
        .last_write = time_now(),
        /* The more rows there are to choose types by, the better. */
        .last_commit = loading_chooses_types(&place->parent) ? time_now() : 0,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    mode_t mode = place->file ? place->file->mode : request->mode;
    append->writer.stat =
        volume_stat(volume, place->path, S_IFREG | mode, append->size, place->file ? place->file->mtime : time_now());
    int code = open_writer_begin(&append->writer, call, place->path, request);
    if (!code)
        code = tree_start_thread(&append->timer, run_timer, append, &call->op.err);
    append->has_timer = !code;
    if (code)
        destroy_append(&append->writer.file);
    *out = code ? NULL : &append->writer.file;
    return code;
}
