/* hivefs worker: the process that the mount starts for each script. fs/view/protocol.h is its contract. */
#include "fs/view/protocol.h"
#include "tools/command.h"
#include "tools/sql/console.h"

#include <fcntl.h>

/* The reply's message says where in the script. */
static void describe(struct session *session, struct worker_reply *reply) {
    struct error cause = reply->error;
    if (cause.code)
        fail(&reply->error, cause.code, "%.*s", SLICE_ARGS(session_describe_error(session, &cause)));
}

static int start(struct arena *arena, char **argv, struct session **session, struct error *err) {
    const char *warehouse = argv[1], *database = argv[2], *directory = argv[3], *format = argv[4];
    struct console *console = ARENA_NEW(arena, struct console);
    struct session_options options = {.directory = directory, .unlogged = strcmp(format, "hive") != 0};
    TRY(console_init(console, format, err));
    TRY(console_open_session(arena, console, warehouse, false, options, session, err));
    if (!options.unlogged)
        TRY(session_start(*session, err));
    return session_use(*session, database, err);
}

/* A failure to start is the answer to the first request. */
static int serve(struct arena *arena, char **argv, struct error *err) {
    struct session *session = NULL;
    struct worker_reply reply = {0};
    struct buffer *text = buffer_in(arena);
    struct script *script = start(arena, argv, &session, &reply.error) ? NULL : script_new(arena, session, NULL);
    for (enum worker_request request;;) {
        TRY(worker_receive_request(WORKER_SOCKET, &request, text, err));
        if (request == WORKER_HANGUP)
            return 0;
        if (script) {
            reply.error.code = request == WORKER_TEXT ? script_feed(script, buffer_slice(text), &reply.error)
                                                      : script_finish(script, &reply.error);
            reply.unfinished = script_is_unfinished(script);
            session_monitor(session)->cancelled = false;
        }
        if (session)
            describe(session, &reply);
        TRY(worker_send_reply(WORKER_SOCKET, &reply, err));
    }
}

static int run(int argc, char **argv, struct error *err) {
    if (argc != 5 || fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC) != 0)
        return fail(err, EINVAL, "only the mount runs this command");
    struct arena arena = {0};
    int code = serve(&arena, argv, err);
    arena_free(&arena);
    return code;
}

const struct command worker_command = {
    .name = "worker",
    .help = "The mount runs this command for each script that is written to .query.\n",
    .run = run,
};
