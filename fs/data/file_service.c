/* Receives the daemon's requests in a file worker, and hands each to the code that carries it out. */
#include "fs/data/file_service.h"

#include "codec/base/limits.h"
#include "codec/base/map.h"
#include "codec/base/memory.h"
#include "codec/base/threads.h"
#include "fs/data/file_text.h"
#include "fs/data/load_requests.h"
#include "fs/data/move.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

enum { LIKELY_WORKERS = 8 }; /* that share the machine's memory */

struct open_text {
    struct operation op; /* its snapshot is only borrowed, for the opening */
    struct file_text text;
};

struct file_service {
    struct volume volume;
    struct file_worker_memory *memory;
    struct streamed_load stream;
    struct map texts; /* struct open_text, by number */
    uint64_t texts_opened;
};

static struct slice key_of(const uint64_t *number) {
    return (struct slice){.data = (const char *)number, .size = sizeof *number};
}

static void close_text(struct open_text *opened) {
    arena_free(&opened->op.arena);
    free(opened);
}

static int open_version(struct open_text *opened, const struct file_request *request) {
    struct tree_place place;
    if (place_find(&opened->op, request->path, &place) || place.kind != PLACE_DATA ||
        file_text_version(&place) != request->version)
        return EAGAIN;
    return file_text_open(&opened->op, &place, &opened->text);
}

static int open_text(struct file_service *service, struct operation *op, const struct file_request *request,
                     struct file_reply *reply) {
    TRY(operation_take_snapshot(op));
    struct open_text *opened = memory_zeroed(sizeof *opened);
    opened->op = (struct operation){.volume = op->volume, .snapshot = op->snapshot};
    int code = open_version(opened, request);
    op->err = opened->op.err;
    reply->size = opened->text.size;
    if (code || request->kind == FILE_MEASURE) {
        close_text(opened);
        return code;
    }
    reply->text = ++service->texts_opened;
    *map_put(&service->texts, key_of(&reply->text)) = opened;
    return 0;
}

static int read_text(struct file_service *service, const struct file_request *request, struct file_reply *reply,
                     struct error *err) {
    const struct open_text *opened = map_get(&service->texts, key_of(&request->text));
    size_t got = 0;
    TRY(file_text_read(&opened->text, request->offset, request->size, service->memory->slots[request->slot], &got,
                       err));
    reply->size = got;
    return 0;
}

static int rename_path(struct operation *op, const struct file_request *request, struct file_reply *reply) {
    struct move move = {.may_replace = request->may_replace, .mode = request->mode};
    TRY(operation_take_snapshot(op));
    TRY(place_find(op, request->path, &move.from));
    TRY(place_find(op, request->to, &move.to));
    TRY(move_run(op, &move));
    reply->loaded = move.loaded;
    reply->rows = move.rows;
    snprintf(reply->name, sizeof reply->name, "%s", move.name ? move.name : "");
    return 0;
}

static int advance_stream(struct file_service *service, const struct file_request *request, struct file_reply *reply,
                          struct error *err) {
    struct slice bytes = {.data = service->memory->slots[request->slot], .size = request->size};
    int code = streamed_load_advance(&service->stream, request, bytes, reply);
    if (code)
        *err = service->stream.op.err;
    if (reply->loaded || request->kind == FILE_TRY)
        streamed_load_end(&service->stream);
    return code;
}

static int carry_out(struct file_service *service, struct operation *op, const struct file_request *request,
                     struct file_reply *reply) {
    switch (request->kind) {
    case FILE_FEED:
    case FILE_CHECK:
    case FILE_COMMIT:
    case FILE_TRY:
        return advance_stream(service, request, reply, &op->err);
    case FILE_SAVE_INPUT:
        return streamed_load_save_input(&service->stream, request->file.fd, &op->err);
    case FILE_ABANDON:
        streamed_load_end(&service->stream);
        return 0;
    case FILE_LOAD:
        return load_whole_file(op, request, reply);
    case FILE_MOVE:
        return rename_path(op, request, reply);
    case FILE_RESTORE:
        return restore_removed_file(op, request);
    case FILE_MEASURE:
    case FILE_OPEN_TEXT:
        return open_text(service, op, request, reply);
    case FILE_READ_TEXT:
        return read_text(service, request, reply, &op->err);
    case FILE_CLOSE_TEXT:
        close_text(map_remove(&service->texts, key_of(&request->text)));
        return 0;
    }
    return EINVAL;
}

/* The operation's locks and staged files are gone by the time the reply is sent. A worker that could not open the
 * warehouse gives that as its answer. */
static int answer_request(struct file_service *service, const struct error *failed_start, struct error *err) {
    struct operation op = {.volume = &service->volume, .monitor = &service->memory->monitor, .err = *failed_start};
    struct file_request request;
    struct file_reply reply = {.cannot_work = failed_start->code != 0, .code = failed_start->code};
    int code = file_request_receive(&op.arena, FILE_WORKER_SOCKET, &request, err);
    if (!code && !reply.code) {
        op.wait_limit = request.wait_limit;
        reply.code = carry_out(service, &op, &request, &reply);
    }
    if (reply.code == op.err.code)
        reply.err = op.err;
    arena_free(&op.arena);
    return code ? code : file_reply_send(FILE_WORKER_SOCKET, &reply, err);
}

int file_service_run(const char *warehouse, bool stored, struct error *err) {
    struct file_service service = {.volume = {.stored = stored}};
    service.memory = mmap(NULL, sizeof *service.memory, PROT_READ | PROT_WRITE, MAP_SHARED, FILE_WORKER_MEMORY, 0);
    if (service.memory == MAP_FAILED || fcntl(FILE_WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return fail(err, EINVAL, "only the mount runs this command");
    service.stream.op = (struct operation){.volume = &service.volume, .monitor = &service.memory->monitor};
    memory_set_budget(memory_available() / LIKELY_WORKERS / threads_available());
    volume_log_notices(&service.volume, &service.memory->monitor);

    struct arena arena = {0};
    struct error failed_start = {0};
    if (volume_open(&arena, warehouse, &service.volume, err))
        failed_start = *err;
    int code = 0;
    while (!code)
        code = answer_request(&service, &failed_start, err);

    streamed_load_end(&service.stream);
    size_t cursor = 0;
    for (struct map_entry *entry; (entry = map_next(&service.texts, &cursor));)
        close_text(entry->value);
    map_free(&service.texts);
    warehouse_close(service.volume.warehouse);
    arena_free(&arena);
    return code == EPIPE ? 0 : code;
}
