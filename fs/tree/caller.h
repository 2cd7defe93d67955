/* Who is asking, and what /proc says of them. A caller is blocked in its request, so these facts hold still. */
#pragma once

#include "codec/base/list.h"
#include "codec/base/monitor.h"

#include <sys/types.h>

struct caller {
    pid_t thread; /* 0 if it is outside our pid namespace */
    uid_t uid;
    bool departed;                          /* it closed its file and went on, trusting that the work gets done */
    atomic_bool interrupted;                /* by any signal, even SIGCHLD */
    struct monitor monitor;                 /* for the work done in this request */
    struct monitor *_Atomic also_cancelled; /* of longer work that this request takes part in; or NULL */
};

struct process {
    pid_t id, parent, session;
    bool starting; /* it is in exec, with no program yet */
    bool exiting;
    bool failed; /* it is exiting by a signal or with a status other than 0 */
    char command[16];
};

/* Describes the process that a thread belongs to. False, and zeroes, if /proc does not show it. */
bool process_of(pid_t thread, struct process *out);
/* Whether the thread belongs to that process or to one of its descendants. */
bool process_descends_from(pid_t thread, pid_t ancestor);
/* Whether it is cp, mv, rsync or the like, which copy many files whole in one run. */
bool process_is_copier(const struct process *process);
/* The id that was given out last. */
pid_t process_newest(void);

/* Whether the caller was interrupted by a signal that asks it to stop. If so, its monitor is cancelled. */
bool caller_gave_up(struct caller *caller);
/* "/" if unknown. */
const char *caller_directory(struct arena *arena, const struct caller *caller);
/* Its variables, and those of ours that it lacks. Ends in NULL. */
char **caller_environment(struct arena *arena, const struct caller *caller);
