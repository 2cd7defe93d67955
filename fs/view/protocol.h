/* How the mount talks to the process that runs one script, which it starts as
 *
 *     hivefs worker WAREHOUSE DATABASE DIRECTORY FORMAT
 *
 * DATABASE is the current one. DIRECTORY is where relative paths start; it may lie on the mount, so the worker does
 * not enter it. FORMAT is "hive" (rows as `hivefs sql` prints them), "tsv", "csv" or "jsonl". With any but "hive" the
 * script renders a control file, and stays out of the activity log.
 *
 * Rows go to standard output, a regular file. Requests arrive on WORKER_SOCKET, and each gets one reply, sent once its
 * rows are flushed and its commits durable. SIGINT cancels the running statement, whose reply is then ECANCELED. After
 * a failure no request follows. When the socket closes, the worker cleans up and exits without running anything more;
 * between requests it holds no lock that a writer waits for. */
#pragma once

#include "codec/base/buffer.h"

enum { WORKER_SOCKET = 3 };

enum worker_request {
    WORKER_TEXT,   /* more of the script, cut anywhere: run each statement whose ';' has now arrived */
    WORKER_FINISH, /* run the text after the last ';' */
    WORKER_HANGUP, /* never sent: the socket was closed */
};

struct worker_reply {
    bool unfinished;    /* something other than blanks and comments follows the last ';' */
    struct error error; /* code 0 for success; the message is what .error shows, so it says where in the script */
};

MUST_CHECK int worker_send_request(int socket, enum worker_request request, struct slice text, struct error *err);
/* Replaces the buffer's contents. Signals do not interrupt it. */
MUST_CHECK int worker_receive_request(int socket, enum worker_request *request, struct buffer *text, struct error *err);
MUST_CHECK int worker_send_reply(int socket, const struct worker_reply *reply, struct error *err);
/* EPIPE if the worker has gone. */
MUST_CHECK int worker_receive_reply(int socket, struct worker_reply *reply, struct error *err);
