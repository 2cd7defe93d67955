/* Runs HiveQL statements one after another, keeping what lasts between them: settings, variables, the current database,
 * temporary tables and macros. One thread uses a session at a time. */
#pragma once

#include "catalog/table/sink.h"
#include "codec/base/monitor.h"

struct warehouse;
struct session;

/* Where a statement's rows go. Embedded in whatever implements it. */
struct session_output {
    /* Called for each statement that has rows. The sink lives in the arena, which lasts until `end` has returned. */
    int (*begin)(struct session_output *output, struct arena *arena, struct column_list columns,
                 const struct properties *settings, struct row_sink **sink, struct error *err);
    /* Called after the last row, unless the statement failed. May be NULL. */
    int (*end)(struct session_output *output, struct row_sink *sink, struct error *err);
};

struct session_options {
    struct warehouse *warehouse;
    struct session_output *output; /* NULL drops the rows */
    struct monitor *monitor;       /* may be NULL */
    const char *directory;         /* what relative local paths start from; NULL for the working directory */
};

/* The session lives in the arena; its temporary tables go when that is freed. */
MUST_CHECK int session_open(struct arena *arena, const struct session_options *options, struct session **out,
                            struct error *err);
/* As SET name=value does. The name may start with hivevar:, hiveconf: or system:. */
MUST_CHECK int session_set(struct session *session, const char *name, struct slice value, struct error *err);
MUST_CHECK int session_use(struct session *session, const char *database, struct error *err);
const char *session_database(const struct session *session);

/* Where some HiveQL came from, for messages. */
struct script_origin {
    const char *file; /* or NULL */
    uint64_t line;    /* of the text's first byte, from 1 */
};

/* Runs each statement of the text, and stops at the first that fails. The last needs no semicolon. */
MUST_CHECK int session_run(struct session *session, struct slice text, struct script_origin origin, struct error *err);
/* Likewise, for a file's. */
MUST_CHECK int session_run_file(struct session *session, const char *path, struct error *err);
/* After a failure: err's message with the file and line, the statement's line and a caret. It ends in a newline. */
struct slice session_describe_error(struct session *session, const struct error *err);
