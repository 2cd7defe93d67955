/* How each session's last script and last load ended. A session with none of its own sees the owner's latest. */
#pragma once

#include "codec/base/buffer.h"
#include "fs/tree/caller.h"

#include <pthread.h>

enum { OUTCOME_SESSIONS = 256 };

struct outcome {
    bool used;
    pid_t session;
    uint64_t error_turn, rows_turn; /* when each was recorded; 0 if never */
    pid_t failed_process;
    struct error error; /* code 0 after a success */
    int rows;           /* a descriptor, or -1 */
    int rows_code;
};

struct outcomes {
    pthread_mutex_t lock;
    _Atomic uint64_t turns; /* how many have been recorded */
    struct outcome sessions[OUTCOME_SESSIONS];
};

#define OUTCOMES_INITIALIZER                                                                                           \
    { PTHREAD_MUTEX_INITIALIZER }

/* `failure` is NULL for a success. One run of cp or the like counts as one load, so its successes hide no failure. */
void outcomes_record(struct outcomes *outcomes, const struct process *process, const struct error *failure);
/* The same for a script, whose rows are in a file that is borrowed. */
void outcomes_record_script(struct outcomes *outcomes, const struct process *process, const struct error *failure,
                            int rows);
/* Appends what .error says. */
void outcomes_error(struct outcomes *outcomes, const struct caller *caller, struct buffer *out);
/* Returns the last script's errno, or else gives its rows as a descriptor for the caller to close, -1 if none ran. */
int outcomes_rows(struct outcomes *outcomes, const struct caller *caller, int *rows);
/* Forgets the sessions that have ended, but for the latest outcomes; or forgets all. */
void outcomes_trim(struct outcomes *outcomes, bool everything);
