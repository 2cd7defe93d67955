#include "fs/tree/caller.h"

#include "codec/base/io.h"
#include "codec/base/map.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STAT_FLAGS = 9, STAT_EXIT_CODE = 52, FLAG_SIGNALED = 0x400 };

struct proc_text {
    char text[4096];
};

static bool read_text(const char *path, struct proc_text *out) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, out->text, sizeof out->text - 1);
    close(fd);
    out->text[MAX(size, 0)] = '\0';
    return size > 0;
}

static bool read_about(pid_t thread, const char *file, struct proc_text *out) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", thread, thread, file);
    return thread > 0 && read_text(path, out);
}

static unsigned long long status_field(const struct proc_text *status, const char *label, int base) {
    const char *found = strstr(status->text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

/* Fields are numbered as in proc(5). The second is the command, which may hold spaces. */
static long stat_field(const struct proc_text *stat, int number) {
    const char *at = strrchr(stat->text, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtol(at, NULL, 10) : 0;
}

/* A clean exit of one thread also marks the others as signalled, so that mark counts only where the code is hidden. */
static bool exit_failed(pid_t thread, const struct proc_text *status) {
    struct proc_text stat;
    if (!read_about(thread, "stat", &stat))
        return false;
    bool code_hidden = geteuid() != 0 && status_field(status, "\nUid:", 10) != geteuid();
    return code_hidden ? stat_field(&stat, STAT_FLAGS) & FLAG_SIGNALED : stat_field(&stat, STAT_EXIT_CODE) != 0;
}

bool process_of(pid_t thread, struct process *out) {
    struct proc_text status;
    *out = (struct process){0};
    if (!read_about(thread, "status", &status))
        return false;
    out->id = (pid_t)status_field(&status, "\nTgid:", 10);
    out->parent = (pid_t)status_field(&status, "\nPPid:", 10);
    out->session = (pid_t)status_field(&status, "\nNSsid:", 10);
    out->exiting = !strstr(status.text, "\nVmSize:");
    out->starting = !out->exiting && status_field(&status, "\nVmExe:", 10) == 0;
    out->failed = out->exiting && exit_failed(thread, &status);
    sscanf(status.text, "Name:\t%15[^\n]", out->command);
    return true;
}

bool process_descends_from(pid_t thread, pid_t ancestor) {
    for (struct process process; process_of(thread, &process); thread = process.parent)
        if (process.id == ancestor)
            return true;
    return false;
}

bool process_is_copier(const struct process *process) {
    static const char *const copiers[] = {"cp", "install", "mv", "rsync", "scp", "tar"};
    for (size_t i = 0; i < COUNT_OF(copiers); i++)
        if (strcmp(process->command, copiers[i]) == 0)
            return true;
    return false;
}

pid_t process_newest(void) {
    struct proc_text load;
    const char *last = read_text("/proc/loadavg", &load) ? strrchr(load.text, ' ') : NULL;
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static bool is_asked_to_stop(pid_t thread) {
    static const int stopping[] = {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM};
    struct proc_text status;
    if (!read_about(thread, "status", &status))
        return true;
    unsigned long long pending = status_field(&status, "\nSigPnd:", 16) | status_field(&status, "\nShdPnd:", 16);
    pending &= ~status_field(&status, "\nSigBlk:", 16);
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        if (pending >> (stopping[i] - 1) & 1)
            return true;
    return false;
}

bool caller_gave_up(struct caller *caller) {
    if (!caller->monitor.cancelled && caller->interrupted && is_asked_to_stop(caller->thread))
        caller->monitor.cancelled = true;
    struct monitor *other = caller->also_cancelled;
    if (other && caller->monitor.cancelled)
        other->cancelled = true;
    return caller->monitor.cancelled;
}

const char *caller_directory(struct arena *arena, const struct caller *caller) {
    char path[PATH_MAX];
    ssize_t size = readlink(arena_printf(arena, "/proc/%d/cwd", caller->thread), path, sizeof path);
    return size > 0 ? arena_string(arena, (struct slice){path, (size_t)size}) : "/";
}

char **caller_environment(struct arena *arena, const struct caller *caller) {
    struct buffer *text = buffer_in(arena);
    struct error ignored;
    int fd;
    if (io_open(arena, arena_printf(arena, "/proc/%d/environ", caller->thread), O_RDONLY, &fd, &ignored) ||
        io_read_all(fd, text, 16 * MIB, "environ", &ignored))
        return environ;
    for (char **ours = environ; *ours; ours++)
        buffer_printf(text, "%c%s", '\0', *ours);

    struct string_list variables = {0};
    struct map *seen = map_in(arena);
    struct slice rest = buffer_slice(text), variable, name;
    while (slice_next_piece(&rest, '\0', &variable))
        if (slice_next_piece(&(struct slice){variable.data, variable.size}, '=', &name) && name.size &&
            !map_get(seen, name)) {
            *map_put(seen, name) = seen;
            LIST_PUSH(arena, &variables, arena_string(arena, variable));
        }
    LIST_PUSH(arena, &variables, NULL);
    return (char **)variables.items;
}
