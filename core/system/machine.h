/* The memory and cores that this process may use, and what a process group does use. */
#ifndef CORE_SYSTEM_MACHINE_H
#define CORE_SYSTEM_MACHINE_H

#include <stdint.h>
#include <sys/types.h>

#include "core/base/str.h"

struct allowance {
    int64_t bytes;
    size_t cores;
};

/* The machine's, less what our affinity and our control groups, such as a Slurm job's, withhold. */
struct allowance allowance(void);
/* Applies the limits of `groups`, the text of /proc/PID/cgroup, and of the groups above them. */
void allowance_lower(struct allowance *limits, const char *mount, struct str groups);

struct usage {
    int64_t resident_bytes, processes;
};

struct usage usage_of_group(pid_t group);

#endif
