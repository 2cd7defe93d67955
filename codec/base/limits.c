/* Reads the limits on memory and processor time from the kernel. */
#include "codec/base/limits.h"

#include "codec/base/io.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* Empty if it cannot be read. */
static const char *read_text(struct arena *arena, const char *path) {
    struct buffer *text = buffer_in(arena);
    struct error ignored;
    int fd;
    bool failed = io_open(arena, path, O_RDONLY, &fd, &ignored) || io_read_all(fd, text, MIB, path, &ignored);
    return failed ? "" : arena_string(arena, buffer_slice(text));
}

/* The number at a position among a file's words. UINT64_MAX for "max", for -1, and if there is no such file. */
static uint64_t read_number(struct arena *arena, struct slice directory, const char *name, size_t position) {
    struct slice rest = slice_of(read_text(arena, arena_printf(arena, "%.*s/%s", SLICE_ARGS(directory), name))), word;
    while (slice_next_piece(&rest, ' ', &word))
        if (position-- == 0 && word.size && word.data[0] >= '0' && word.data[0] <= '9')
            return strtoull(word.data, NULL, 10);
    return UINT64_MAX;
}

static void lower(uint64_t *limit, uint64_t other) {
    *limit = MIN(*limit, other);
}

static void lower_to_quota(uint64_t *cores, uint64_t quota, uint64_t period) {
    if (quota != UINT64_MAX && period && period != UINT64_MAX)
        lower(cores, MAX((quota + period - 1) / period, 1));
}

static bool has_controller(struct slice controllers, const char *wanted) {
    for (struct slice name; slice_next_piece(&controllers, ',', &name);)
        if (slice_is_word(name, wanted))
            return true;
    return false;
}

/* Version 2 has one tree, which lists no controllers. Version 1 has a tree for each list of them. */
static void read_group(struct arena *arena, struct slice controllers, struct slice group,
                       struct cgroup_limits *limits) {
    if (!controllers.size) {
        lower(&limits->memory, read_number(arena, group, "memory.max", 0));
        lower(&limits->memory, read_number(arena, group, "memory.high", 0));
        lower_to_quota(&limits->cores, read_number(arena, group, "cpu.max", 0),
                       read_number(arena, group, "cpu.max", 1));
    } else if (has_controller(controllers, "memory")) {
        lower(&limits->memory, read_number(arena, group, "memory.limit_in_bytes", 0));
    } else if (has_controller(controllers, "cpu")) {
        lower_to_quota(&limits->cores, read_number(arena, group, "cpu.cfs_quota_us", 0),
                       read_number(arena, group, "cpu.cfs_period_us", 0));
    }
}

/* Each line is "id:controllers:path". In a container the path may not exist, as the root is then its own group. */
struct cgroup_limits cgroup_limits_read(const char *membership, const char *root) {
    struct cgroup_limits limits = {.memory = UINT64_MAX, .cores = UINT64_MAX};
    struct arena arena = {0};
    for (struct slice rest = slice_of(read_text(&arena, membership)), line, id, controllers;
         slice_next_piece(&rest, '\n', &line);) {
        if (!slice_next_piece(&line, ':', &id) || !slice_next_piece(&line, ':', &controllers) || !line.size)
            continue;
        const char *group = arena_printf(&arena, "%s/%.*s%.*s%s", root, SLICE_ARGS(controllers), SLICE_ARGS(line),
                                         line.size > 1 ? "/" : "");
        for (const char *end = group + strlen(root) + 1; (end = strchr(end, '/')); end++)
            read_group(&arena, controllers, slice_between(group, end), &limits);
    }
    arena_free(&arena);
    return limits;
}

static struct cgroup_limits own_limits;

static void read_own_limits(void) {
    own_limits = cgroup_limits_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

static struct cgroup_limits own_cgroup_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}

uint64_t cores_allowed(void) {
    return own_cgroup_limits().cores;
}

/* `position` is where /proc/self/statm has the pages that already count against the limit. Stacks and files' buffers
 * count too, so a third of the rest is left for them. */
static uint64_t left_by_ulimit(int resource, size_t position) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    if (resource == RLIMIT_AS)
        mallopt(M_ARENA_MAX, 1); /* each thread's own heap would take 64 MiB of addresses */
    struct arena arena = {0};
    uint64_t pages = read_number(&arena, SLICE("/proc/self"), "statm", position);
    arena_free(&arena);
    uint64_t used = pages == UINT64_MAX ? 0 : pages * (uint64_t)sysconf(_SC_PAGESIZE);
    return (limit.rlim_cur - MIN(used, limit.rlim_cur)) / 3 * 2;
}

uint64_t memory_available(void) {
    enum { ALL_PAGES = 0, DATA_PAGES = 5 };
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    lower(&bytes, own_cgroup_limits().memory);
    lower(&bytes, left_by_ulimit(RLIMIT_AS, ALL_PAGES));
    lower(&bytes, left_by_ulimit(RLIMIT_DATA, DATA_PAGES));
    return bytes;
}

void descriptor_table_grow(void) {
    enum { USUAL_MOST = 8192 };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    int highest = fcntl(STDERR_FILENO, F_DUPFD, (int)MIN(limit.rlim_cur, USUAL_MOST) - 1);
    if (highest >= 0)
        close(highest);
}
