/* How the daemon talks to a file worker: the process that loads and decodes files, so that no file can take the mount
 * down. The daemon starts it as
 *
 *     hivefs file-worker WAREHOUSE text|stored
 *
 * Requests arrive on FILE_WORKER_SOCKET. Each gets one reply, in order. The bytes of files pass through the memory at
 * FILE_WORKER_MEMORY, which both processes map. The worker exits when the socket closes. */
#pragma once

#include "catalog/load/load.h"
#include "fs/path/attributes.h"

#include <limits.h>

enum { FILE_WORKER_SOCKET = 3, FILE_WORKER_MEMORY = 4 };

/* With several slots, the daemon can take the next write from the kernel while the worker checks the last. */
enum { SLOT_COUNT = 32, SLOT_BYTES = TREE_IO_BYTES };

struct file_worker_memory {
    struct monitor monitor; /* the daemon sets `cancelled`; the rest is the worker's */
    _Alignas(64) char slots[SLOT_COUNT][SLOT_BYTES];
};

enum file_request_kind {
    /* A streamed load. The first three begin one if none is under way, and feed it the slot's bytes. A failure of
     * FILE_FEED or FILE_COMMIT is also the answer to every later one. The request that begins it may bring a
     * `file` that has the same bytes as the stream. */
    FILE_FEED,
    FILE_CHECK,      /* fails if the whole lines so far would be refused */
    FILE_COMMIT,     /* on success the load is over */
    FILE_SAVE_INPUT, /* writes all that was fed to `file` */
    FILE_ABANDON,

    FILE_LOAD,    /* loads and commits all of `file` */
    FILE_TRY,     /* fails if the slot's bytes would be refused, and changes nothing */
    FILE_MOVE,    /* renames `path` to `to` */
    FILE_RESTORE, /* puts back the data file that was at `path` in that `version` of its table; `file` has its bytes */

    /* Decoding. The first two fail with EAGAIN unless `path` still has that `version`. */
    FILE_MEASURE,
    FILE_OPEN_TEXT,
    FILE_READ_TEXT, /* fills the slot with `size` bytes from `offset` of `text` */
    FILE_CLOSE_TEXT,
};

/* A descriptor that a request may carry. */
struct passed_file {
    bool present;
    int fd;
};

struct file_request {
    enum file_request_kind kind;
    const char *path, *to; /* on the mount */
    int64_t wait_limit;    /* see struct operation */
    uint32_t slot, size;
    struct passed_file file;

    enum load_mode mode;
    int64_t mtime;                  /* 0 for now */
    uint32_t permissions;           /* 0 for the file's own, or 0644 */
    struct passed_file overwritten; /* for .overwrite: the names that were there at its opening, each ending in NUL */
    bool may_replace;
    uint64_t version; /* for FILE_LOAD, unless 0: the file_text_version that was edited, which must still be there */

    uint64_t text, offset;
};

struct file_reply {
    bool loaded; /* rows were read and committed */
    uint64_t rows;
    char name[NAME_MAX + 1]; /* that the loaded file shows under; "" if it is in pieces or has no file */
    uint64_t text, size;
    bool cannot_work; /* the worker could not open the warehouse, and must be replaced */
    int code;
    struct error err; /* its code is 0 for an everyday failure, which needs no message */
};

MUST_CHECK int file_request_send(int socket, const struct file_request *request, struct error *err);
/* Its paths and descriptors last as long as the arena. EPIPE once the socket is closed. */
MUST_CHECK int file_request_receive(struct arena *arena, int socket, struct file_request *request, struct error *err);
MUST_CHECK int file_reply_send(int socket, const struct file_reply *reply, struct error *err);
/* EPIPE if the worker has gone. */
MUST_CHECK int file_reply_receive(int socket, struct file_reply *reply, struct error *err);
