#include "fs/tree/outcomes.h"

#include "fs/view/unnamed.h"

#include <signal.h>
#include <unistd.h>

static void forget(struct outcome *outcome) {
    if (outcome->used)
        descriptor_close(&outcome->rows);
    *outcome = (struct outcome){0};
}

static struct outcome *outcome_of(struct outcomes *outcomes, pid_t session) {
    struct outcome *oldest = outcomes->sessions;
    for (struct outcome *outcome = outcomes->sessions; outcome < outcomes->sessions + OUTCOME_SESSIONS; outcome++) {
        if (outcome->used && outcome->session == session)
            return outcome;
        if (outcome->error_turn < oldest->error_turn)
            oldest = outcome;
    }
    forget(oldest);
    *oldest = (struct outcome){.used = true, .session = session, .rows = -1};
    return oldest;
}

static struct outcome *record(struct outcomes *outcomes, const struct process *process, const struct error *failure) {
    struct outcome *outcome = outcome_of(outcomes, process->session);
    outcome->error_turn = ++outcomes->turns;
    if (failure) {
        outcome->error = *failure;
        outcome->failed_process = process->id;
    } else if (outcome->failed_process != process->id || !process_is_copier(process)) {
        outcome->error.code = 0;
    }
    return outcome;
}

void outcomes_record(struct outcomes *outcomes, const struct process *process, const struct error *failure) {
    pthread_mutex_lock(&outcomes->lock);
    record(outcomes, process, failure);
    pthread_mutex_unlock(&outcomes->lock);
}

void outcomes_record_script(struct outcomes *outcomes, const struct process *process, const struct error *failure,
                            int rows) {
    struct error ignored;
    int copy = -1, code = failure ? failure->code : descriptor_copy(rows, &copy, &ignored);
    pthread_mutex_lock(&outcomes->lock);
    struct outcome *outcome = record(outcomes, process, failure);
    int earlier = outcome->rows;
    outcome->rows_turn = outcome->error_turn;
    outcome->rows = copy;
    outcome->rows_code = code;
    pthread_mutex_unlock(&outcomes->lock);
    descriptor_close(&earlier);
}

static uint64_t turn_of(const struct outcome *outcome, bool of_script) {
    return of_script ? outcome->rows_turn : outcome->error_turn;
}

static const struct outcome *last_for(struct outcomes *outcomes, pid_t session, bool of_script) {
    const struct outcome *latest = outcomes->sessions;
    for (struct outcome *outcome = outcomes->sessions; outcome < outcomes->sessions + OUTCOME_SESSIONS; outcome++) {
        if (turn_of(outcome, of_script) && outcome->session == session)
            return outcome;
        if (turn_of(outcome, of_script) > turn_of(latest, of_script))
            latest = outcome;
    }
    return turn_of(latest, of_script) ? latest : NULL;
}

static pid_t session_of(const struct caller *caller) {
    return caller->thread ? getsid(caller->thread) : 0;
}

void outcomes_error(struct outcomes *outcomes, const struct caller *caller, struct buffer *out) {
    pthread_mutex_lock(&outcomes->lock);
    const struct outcome *last = last_for(outcomes, session_of(caller), false);
    if (last && last->error.code) {
        bool ends_line = slice_ends_with(slice_of(last->error.message), SLICE("\n"));
        buffer_printf(out, "%s%s", last->error.message, ends_line ? "" : "\n");
    }
    pthread_mutex_unlock(&outcomes->lock);
}

int outcomes_rows(struct outcomes *outcomes, const struct caller *caller, int *rows) {
    struct error ignored;
    *rows = -1;
    pthread_mutex_lock(&outcomes->lock);
    const struct outcome *last = last_for(outcomes, session_of(caller), true);
    int code = !last ? 0 : last->rows_code ? last->rows_code : descriptor_copy(last->rows, rows, &ignored);
    pthread_mutex_unlock(&outcomes->lock);
    return code;
}

static bool has_ended(pid_t session) {
    return session && kill(session, 0) != 0 && kill(-session, 0) != 0 && errno == ESRCH;
}

void outcomes_trim(struct outcomes *outcomes, bool everything) {
    pthread_mutex_lock(&outcomes->lock);
    const struct outcome *latest = last_for(outcomes, -1, false), *latest_script = last_for(outcomes, -1, true);
    for (struct outcome *outcome = outcomes->sessions; outcome < outcomes->sessions + OUTCOME_SESSIONS; outcome++)
        if (everything || (outcome != latest && outcome != latest_script && has_ended(outcome->session)))
            forget(outcome);
    pthread_mutex_unlock(&outcomes->lock);
}
