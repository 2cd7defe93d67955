#include "query/session/run.h"

#include <ctype.h>
#include <unistd.h>

static void pass_on_notice(void *listener, const char *text) {
    struct session *session = listener;
    if (!session->options.unlogged)
        warehouse_log(session->options.warehouse, "%s", text);
    if (session->output->notice)
        session->output->notice(session->output, text);
}

struct session *session_new(struct arena *arena, const struct session_options *options) {
    struct session *session = ARENA_NEW(arena, struct session);
    *session = (struct session){
        .arena = arena,
        .options = *options,
        .output = options->output ? options->output : ARENA_NEW(arena, struct session_output),
        .monitor = {.notice = pass_on_notice, .listener = session},
        .database = DEFAULT_DATABASE,
        .failure = buffer_in(arena),
    };
    return session;
}

int session_start(struct session *session, struct error *err) {
    const char *path = arena_printf(session->arena, "%s/.hiverc", warehouse_path(session->options.warehouse));
    return access(path, F_OK) == 0 ? session_run_file(session, path, err) : 0;
}

struct monitor *session_monitor(struct session *session) {
    return &session->monitor;
}

int session_use(struct session *session, const char *database, struct error *err) {
    struct arena arena = {0};
    struct run run = {.session = session, .arena = &arena};
    char *name = arena_string(&arena, slice_of(database));
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const struct database *found;
    int code = snapshot_open(&arena, session->options.warehouse, &run.snapshot, err);
    if (!code && !(code = find_database(&run, (struct ast_name){name, -1}, &found, err)))
        session->database = arena_string(session->arena, slice_of(name));
    arena_free(&arena);
    return code;
}

int run_use(struct run *run, struct error *err) {
    return at_offset(session_use(run->session, run->statement->name.text, err), run->statement->name.offset, err);
}

const char *session_database(const struct session *session) {
    return session->database;
}

int run_quit(struct run *run, struct error *err) {
    (void)err;
    run->session->has_quit = true;
    return 0;
}

int run_nothing(struct run *run, struct error *err) {
    (void)run;
    (void)err;
    return 0;
}

bool session_has_quit(const struct session *session) {
    return session->has_quit;
}
