/* Reads what /proc says about the processes that use the mount. */
#include "fs/tree/caller.h"

#include "codec/base/io.h"
#include "codec/base/map.h"
#include "fs/path/attributes.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_PARENT = 4, STAT_SESSION = 6, STAT_FLAGS = 9, STAT_START_TIME = 22, STAT_EXIT_CODE = 52 };
enum { FLAG_SIGNALED = 0x400 };

/* A status lists every group of its process, so it has no useful bound. NULL if the file cannot be read. */
static const char *read_text(struct arena *arena, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    char *text;
    size_t room = KIB;
    ssize_t size;
    do {
        room *= 2;
        text = arena_bytes(arena, room);
        size = pread(fd, text, room, 0);
    } while (size == (ssize_t)room);
    close(fd);
    text[MAX(size, 0)] = '\0';
    return size > 0 ? text : NULL;
}

static const char *read_about(struct arena *arena, pid_t thread, const char *file) {
    return thread > 0 ? read_text(arena, arena_printf(arena, "/proc/%d/task/%d/%s", thread, thread, file)) : NULL;
}

static unsigned long long status_field(const char *status, const char *label, int base) {
    const char *found = strstr(status, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

/* The second field is the command, which may hold spaces. */
static long long stat_field(const char *stat, int number) {
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

/* A clean exit of one thread also marks the others as signalled, so that mark counts only where the code is hidden. */
static int exit_status_of(struct arena *arena, pid_t thread, const char *status) {
    const char *stat = read_about(arena, thread, "stat");
    if (!stat)
        return 0;
    if (geteuid() != 0 && status_field(status, "\nUid:", 10) != geteuid())
        return stat_field(stat, STAT_FLAGS) & FLAG_SIGNALED ? SIGKILL : 0;
    return (int)stat_field(stat, STAT_EXIT_CODE);
}

bool process_of(pid_t thread, struct process *out) {
    struct arena arena = {0};
    const char *status = read_about(&arena, thread, "status");
    *out = (struct process){0};
    if (status) {
        out->id = (pid_t)status_field(status, "\nTgid:", 10);
        out->parent = (pid_t)status_field(status, "\nPPid:", 10);
        out->exiting = !strstr(status, "\nVmSize:");
        out->starting = !out->exiting && status_field(status, "\nVmExe:", 10) == 0;
        out->exit_status = out->exiting ? exit_status_of(&arena, thread, status) : 0;
        sscanf(status, "Name:\t%15[^\n]", out->command);
    }
    arena_free(&arena);
    return out->id;
}

bool process_descends_from(pid_t thread, pid_t ancestor) {
    for (struct process process; process_of(thread, &process); thread = process.parent)
        if (process.id == ancestor)
            return true;
    return false;
}

bool process_exists(pid_t id) {
    return id > 0 && (kill(id, 0) == 0 || errno == EPERM);
}

bool process_has_thread(pid_t process, pid_t thread) {
    return tgkill(process, thread, 0) == 0 || errno == EPERM;
}

uint64_t process_descriptor_offset(pid_t process, const char *descriptor) {
    struct arena arena = {0};
    const char *about = read_about(&arena, process, arena_printf(&arena, "fdinfo/%s", descriptor));
    uint64_t offset = about ? status_field(about, "pos:", 10) : 0;
    arena_free(&arena);
    return offset;
}

static void *give_own_id(void *id) {
    *(pid_t *)id = gettid();
    return NULL;
}

/* Where /proc shows only processes, as under systemd's ProcSubset=pid, a new thread's id tells as much. */
pid_t process_newest(void) {
    struct arena arena = {0};
    const char *load = read_text(&arena, "/proc/loadavg"), *last = load ? strrchr(load, ' ') : NULL;
    pid_t newest = last ? (pid_t)strtol(last, NULL, 10) : 0;
    pthread_t thread;
    if (!newest && pthread_create(&thread, NULL, give_own_id, &newest) == 0)
        pthread_join(thread, NULL);
    arena_free(&arena);
    return newest;
}

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

/* A script's process is named after the script, so it is the program's file that tells. BusyBox is every program. */
bool process_is_shell(const struct process *process) {
    static const char *const shells[] = {"ash",   "bash", "bsd-csh", "csh",  "dash", "fish", "ksh",
                                         "ksh93", "mksh", "sh",      "tcsh", "yash", "zsh",  NULL};
    char link[32], program[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/exe", process->id);
    ssize_t size = readlink(link, program, sizeof program - 1);
    program[MAX(size, 0)] = '\0';
    return is_one_of(path_last(program), shells) || is_one_of(process->command, shells);
}

bool process_is_mirror(const struct process *process) {
    return is_one_of(process->command, (const char *[]){"rclone", "rsync", NULL});
}

bool process_is_downloader(const struct process *process) {
    return is_one_of(process->command, (const char *[]){"curl", "wget", NULL});
}

bool process_is_rotator(const struct process *process) {
    return strcmp(process->command, "logrotate") == 0;
}

bool process_copies_verbatim(const struct process *process) {
    return is_one_of(process->command, (const char *[]){"cp", "install", "mv", NULL});
}

bool process_is_copier(const struct process *process) {
    static const char *const others[] = {"bsdtar", "cpio", "scp", "tar", "unzip", NULL};
    return process_copies_verbatim(process) || process_is_mirror(process) || is_one_of(process->command, others);
}

/* A process with id N has the order 2N, and the moments until the next one is born have 2N + 1. */
struct process_moment process_moment_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (struct process_moment){.ticks = (uint64_t)(time_of(now) / (NANOSECONDS / sysconf(_SC_CLK_TCK))),
                                   .order = 2 * (uint64_t)process_newest() + 1};
}

int process_moment_compare(struct process_moment a, struct process_moment b) {
    enum { MOST_BORN_IN_A_TICK = 10000 };
    if (a.ticks != b.ticks)
        return a.ticks > b.ticks ? 1 : -1;
    /* Ids that lie further apart have wrapped around, and the lower one is the later. */
    bool wrapped = MAX(a.order, b.order) - MIN(a.order, b.order) > 2 * (uint64_t)MOST_BORN_IN_A_TICK;
    return ((a.order > b.order) - (a.order < b.order)) * (wrapped ? -1 : 1);
}

void lineage_of(const struct caller *caller, struct lineage *out) {
    struct arena arena = {0};
    struct process process;
    process_of(caller->thread, &process);
    /* rsync writes in a grandchild, which can outlive it after a failure. */
    for (struct process parent;
         process_is_mirror(&process) && process_of(process.parent, &parent) && process_is_mirror(&parent);)
        process = parent;
    *out = (struct lineage){.thread = caller->thread, .user = caller->uid, .is_copier = process_is_copier(&process)};
    pid_t id = process.id;
    for (const char *stat; out->count < COUNT_OF(out->items) && (stat = read_about(&arena, id, "stat"));) {
        pid_t session = (pid_t)stat_field(stat, STAT_SESSION);
        if (out->count && session != out->session)
            break;
        out->session = session;
        out->items[out->count++] = (struct ancestor){
            .id = id, .born = {.ticks = (uint64_t)stat_field(stat, STAT_START_TIME), .order = 2 * (uint64_t)id}};
        id = id == session ? 0 : (pid_t)stat_field(stat, STAT_PARENT);
    }
    out->count = MAX(out->count, 1);
    arena_free(&arena);
}

static bool is_asked_to_stop(pid_t thread) {
    static const int stopping[] = {SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM};
    struct arena arena = {0};
    const char *status = read_about(&arena, thread, "status");
    unsigned long long pending = ~0ULL;
    if (status)
        pending = (status_field(status, "\nSigPnd:", 16) | status_field(status, "\nShdPnd:", 16)) &
                  ~status_field(status, "\nSigBlk:", 16);
    arena_free(&arena);
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        if (pending >> (stopping[i] - 1) & 1)
            return true;
    return false;
}

bool caller_gave_up(struct caller *caller) {
    if (!caller->monitor.cancelled && caller->interrupted && is_asked_to_stop(caller->thread))
        caller->monitor.cancelled = true;
    return caller->monitor.cancelled;
}

bool caller_is_in_group(const struct caller *caller, gid_t group) {
    struct arena arena = {0};
    const char *status = read_about(&arena, caller->thread, "status");
    const char *at = status ? strstr(status, "\nGroups:") : NULL;
    bool is_member = caller->gid == group;
    at = at ? at + strlen("\nGroups:") : "";
    for (char *end; !is_member && isdigit((unsigned char)*(at += strspn(at, " \t"))); at = end)
        is_member = strtoul(at, &end, 10) == group;
    arena_free(&arena);
    return is_member;
}

const char *caller_directory(struct arena *arena, const struct caller *caller) {
    char path[PATH_MAX];
    ssize_t size = readlink(arena_printf(arena, "/proc/%d/cwd", caller->thread), path, sizeof path);
    return size > 0 ? arena_string(arena, (struct slice){.data = path, .size = (size_t)size}) : "/";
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
        if (slice_next_piece(&(struct slice){.data = variable.data, .size = variable.size}, '=', &name) && name.size &&
            !map_get(seen, name)) {
            *map_put(seen, name) = seen;
            LIST_PUSH(arena, &variables, arena_string(arena, variable));
        }
    LIST_PUSH(arena, &variables, NULL);
    return (char **)variables.items;
}
