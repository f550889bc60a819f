/*
 * CUDA's driver names its threads through /proc, and does not start if it cannot. The sandbox can
 * allow that to its first process alone, short of opening all of /proc to writes. So this library
 * is preloaded, and in the other processes the name is dropped.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

static FILE *open_or_drop(const char *function, const char *path, const char *mode)
{
    FILE *(*open_file)(const char *, const char *) = dlsym(RTLD_NEXT, function);
    FILE *file = open_file(path, mode);
    if (!file && errno == EACCES && fnmatch("/proc/*/task/*/comm", path, FNM_PATHNAME) == 0)
        return open_file("/dev/null", mode);
    return file;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
FILE *fopen(const char *path, const char *mode)
{
    return open_or_drop("fopen", path, mode);
}

FILE *fopen64(const char *path, const char *mode)
{
    return open_or_drop("fopen64", path, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
