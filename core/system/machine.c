#include "core/system/machine.h"

#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "core/system/files.h"

enum { SMALL_FILE = 1 << 16 };

/* The first `count` numbers in a file; 0 for those that are not there. */
static void read_numbers(const char *path, int64_t *numbers, size_t count)
{
    struct buf text = {0};
    struct error ignored;
    file_read(path, SMALL_FILE, &text, &ignored);
    buf_reserve(&text, 0);
    char *rest = text.data;
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtoll(rest, &rest, 10);
    buf_release(&text);
}

struct usage usage_of_group(pid_t group)
{
    struct usage usage = {0};
    DIR *processes = opendir("/proc");
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || getpgid(pid) != group)
            continue;
        char path[64];
        int64_t pages[2]; /* all, resident */
        snprintf(path, sizeof path, "/proc/%d/statm", pid);
        read_numbers(path, pages, COUNT_OF(pages));
        usage.resident_bytes += pages[1] * sysconf(_SC_PAGESIZE);
        usage.processes++;
    }
    if (processes)
        closedir(processes);
    return usage;
}

int64_t usable_memory(void)
{
    int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), limit;
    read_numbers("/sys/fs/cgroup/memory.max", &limit, 1);
    return limit > 0 ? MIN(machine, limit) : machine;
}
