/* How much memory a process group holds, and how much there is. */
#ifndef CORE_SYSTEM_MACHINE_H
#define CORE_SYSTEM_MACHINE_H

#include <stdint.h>
#include <sys/types.h>

struct usage {
    int64_t resident_bytes, processes;
};

struct usage usage_of_group(pid_t group);
/* The machine's memory, or the control group's limit if that is lower. */
int64_t usable_memory(void);

#endif
