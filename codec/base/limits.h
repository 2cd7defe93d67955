/* How much of the machine this process may use, given its ulimits and its control groups. systemd's MemoryMax and
 * CPUQuota, and a container's limits, are those of control groups. */
#pragma once

#include "codec/base/common.h"

/* In bytes: the least of the machine's memory, the control groups' limits, and what ulimit -v and -d still leave. */
uint64_t memory_available(void);
/* The cores' worth of time that the control groups allow; UINT64_MAX if they set no limit. */
uint64_t cores_allowed(void);
/* Call it before any thread starts. Afterwards, each doubling of the kernel's table of descriptors stalls for about
 * 15 ms. */
void descriptor_table_grow(void);

struct cgroup_limits {
    uint64_t memory, cores; /* UINT64_MAX where there is no limit */
};

/* The tightest limits of the groups that `membership` names and of their ancestors, in either version of control
 * groups. The arguments are /proc/self/cgroup and /sys/fs/cgroup, except in tests. */
struct cgroup_limits cgroup_limits_read(const char *membership, const char *root);
