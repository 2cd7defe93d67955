#include "fs/tree/script.h"

#include "codec/base/memory.h"
#include "fs/view/unnamed.h"

#include <fcntl.h>

struct script {
    struct open_file file;
    struct tree *tree;
    struct arena arena;
    const char *database;
    struct stat stat;
    atomic_int rows; /* a descriptor, from the first write on; else -1 */

    pthread_mutex_t lock; /* guards the rest */
    struct watch watch;
    struct worker *worker;
    struct error failure; /* after which nothing more runs */
    bool abandoned;       /* a writer died, so that text with no ';' may be half a statement */
    uint64_t cursor;
};

static void describe_script(struct open_file *file, struct entry *out) {
    const struct script *script = (struct script *)file;
    *out = (struct entry){ENTRY_TRANSIENT, .stat = script->stat};
    stat_set_size(&out->stat, descriptor_size(script->rows));
}

static int start_worker(struct script *script, const struct caller *caller) {
    const struct tree *tree = script->tree;
    int rows;
    TRY(unnamed_file_for_rows(tree->scratch, &rows, &script->failure));
    script->rows = rows;
    struct worker_options options = {
        .program = tree->program,
        .warehouse = warehouse_path(tree->warehouse),
        .database = script->database,
        .directory = caller_directory(&script->arena, caller),
        .format = "hive",
        .environment = caller_environment(&script->arena, caller),
        .output = rows,
    };
    return worker_start(&options, &script->worker, &script->failure);
}

static int record_outcome(struct script *script) {
    const struct error *failure = script->failure.code ? &script->failure : NULL;
    outcomes_record_script(&script->tree->outcomes, &script->watch.opener, failure, script->rows);
    if (failure) {
        worker_stop(script->worker);
        script->worker = NULL;
    }
    return script->failure.code;
}

static int send_request(struct script *script, struct caller *caller, enum worker_request request, struct slice text) {
    struct job job = {script->tree, caller};
    if (script->worker || start_worker(script, caller) == 0)
        if (worker_run(script->worker, request, text, job_patience(&job), &script->failure) == EINTR)
            script->failure.code = ECANCELED; /* programs answer EINTR by writing the same text again */
    return record_outcome(script);
}

static int write_script(struct open_file *file, struct caller *caller, uint64_t offset, struct slice bytes,
                        bool append) {
    (void)offset, (void)append;
    struct script *script = (struct script *)file;
    pthread_mutex_lock(&script->lock);
    watch_wrote(&script->watch, caller);
    int code = script->failure.code ? script->failure.code : send_request(script, caller, WORKER_TEXT, bytes);
    pthread_mutex_unlock(&script->lock);
    return code;
}

static bool is_unfinished(const struct script *script) {
    return script->worker && worker_is_unfinished(script->worker);
}

static int drop_unfinished(struct script *script, const char *reason) {
    fail(&script->failure, ECANCELED, "the text after the last \";\" was not run, as %s", reason);
    warehouse_log(script->tree->warehouse, "%s", script->failure.message);
    return record_outcome(script);
}

static int flush_locked(struct script *script, struct caller *caller) {
    TRY(script->failure.code);
    enum watch_verdict verdict = watch_closed(&script->watch, caller, is_unfinished(script));
    script->abandoned |= verdict == WATCH_DIED;
    if (!is_unfinished(script))
        return 0;
    if (script->abandoned)
        return drop_unfinished(script, "its writer died");
    return verdict == WATCH_FINISHED ? send_request(script, caller, WORKER_FINISH, SLICE("")) : 0;
}

static int flush_script(struct open_file *file, struct caller *caller) {
    struct script *script = (struct script *)file;
    pthread_mutex_lock(&script->lock);
    int code = flush_locked(script, caller);
    pthread_mutex_unlock(&script->lock);
    return code;
}

static void finish_script(struct open_file *file) {
    struct script *script = (struct script *)file;
    if (!is_unfinished(script))
        return;
    if (script->abandoned || !script->watch.opener.id) {
        drop_unfinished(script, "its writer may have died");
        return;
    }
    late_commit_begin(script->tree);
    send_request(script, &(struct caller){.uid = script->tree->owner, .departed = true}, WORKER_FINISH, SLICE(""));
    late_commit_end(script->tree);
}

/* It reads its own rows, each once. */
static int read_script(struct open_file *file, struct caller *caller, struct arena *arena, uint64_t offset, size_t size,
                       struct extent *out) {
    (void)caller, (void)arena, (void)offset;
    struct script *script = (struct script *)file;
    pthread_mutex_lock(&script->lock);
    *out = extent_within(script->rows, descriptor_size(script->rows), script->cursor, size);
    script->cursor += out->size;
    int code = script->failure.code;
    pthread_mutex_unlock(&script->lock);
    return code;
}

/* cp and sort -o truncate what they write to. */
static int ignore_attributes(struct open_file *file, struct caller *caller, const struct attributes *changes) {
    (void)file, (void)caller, (void)changes;
    return 0;
}

static void destroy_script(struct open_file *file) {
    struct script *script = (struct script *)file;
    worker_stop(script->worker);
    descriptor_close(&(int){script->rows});
    watch_free(&script->watch);
    arena_free(&script->arena);
    free(script);
}

int script_open(struct job *job, const struct place *place, const struct open_request *request,
                struct open_file **out) {
    static const struct file_operations operations = {
        .describe = describe_script,
        .read = read_script,
        .write = write_script,
        .set_attributes = ignore_attributes,
        .flush = flush_script,
        .finish = finish_script,
        .destroy = destroy_script,
    };
    struct script *script = memory_zeroed(sizeof *script);
    *script = (struct script){
        .file = {&operations, 1, .uncached = true, .stream = true},
        .tree = job->tree,
        .stat = tree_make_stat(job->tree, place->path, S_IFREG | 0600, 0, job->tree->opened),
        .rows = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    script->database = arena_string(&script->arena, slice_of(place->parent.database));
    watch_start(&script->watch, job->caller, request->mark, false);
    *out = &script->file;
    return 0;
}
