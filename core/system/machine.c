#include "core/system/machine.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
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

/* In a folder of either version of control groups. A missing file, "max" and -1 give no limit. */
static void lower_to_group(struct allowance *limits, const char *folder)
{
    static const char *const files[] = {"memory.max", "memory.limit_in_bytes", "cpu.max",
                                        "cpu.cfs_quota_us", "cpu.cfs_period_us"};
    int64_t numbers[COUNT_OF(files)][2];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char *path = xasprintf("%s/%s", folder, files[i]);
        read_numbers(path, numbers[i], 2);
        free(path);
    }
    int64_t bytes = MAX(numbers[0][0], numbers[1][0]), quota = MAX(numbers[2][0], numbers[3][0]),
            period = MAX(numbers[2][1], numbers[4][0]);
    if (bytes > 0)
        limits->bytes = MIN(limits->bytes, bytes);
    if (quota > 0 && period > 0)
        limits->cores = MIN(limits->cores, (size_t)((quota - 1) / period + 1));
}

void allowance_lower(struct allowance *limits, const char *mount, struct str groups)
{
    /* Lines such as "0::/job_7/step_0", and in version 1 "4:memory:/job_7". */
    for (struct str line; str_next_line(&groups, &line);) {
        line = str_from(line, str_find(line, ":") + 1);
        struct str controllers = str_slice(line, 0, str_find(line, ":"));
        if (controllers.len && !str_is(controllers, "memory") && !str_is(controllers, "cpu") &&
            !str_is(controllers, "cpu,cpuacct"))
            continue;
        char *folder = xasprintf("%s/%.*s%.*s/", mount, STR_ARG(controllers),
                                 STR_ARG(str_from(line, controllers.len + 1)));
        for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
            *slash = '\0';
            lower_to_group(limits, folder);
        }
        free(folder);
    }
}

static struct allowance own;

static void read_own_allowance(void)
{
    cpu_set_t cores;
    struct buf groups = {0};
    own.bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    own.cores = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    file_read("/proc/self/cgroup", SMALL_FILE, &groups, &(struct error){0});
    allowance_lower(&own, "/sys/fs/cgroup", buf_str(&groups));
    buf_release(&groups);
}

struct allowance allowance(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_allowance);
    return own;
}
