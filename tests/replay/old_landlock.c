/*
 * Preloaded, it makes Landlock look as on an older kernel. It claims the ABI version CLAIMED_ABI,
 * and refuses the scope of signals, as some kernels of RHEL 9 do although they claim version 6.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <unistd.h>

#ifndef CLAIMED_ABI
#define CLAIMED_ABI 6
#endif

enum { CREATE_RULESET = 444, ARGUMENTS = 6, SCOPE_SIGNAL = 2 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's is reserved */
long syscall(long number, ...)
{
    void *words[ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < ARGUMENTS; i++)
        words[i] = va_arg(rest, void *);
    va_end(rest);

    const uint64_t *ruleset = words[0];
    if (number == CREATE_RULESET && !ruleset)
        return CLAIMED_ABI;
    if (number == CREATE_RULESET && ruleset[2] & SCOPE_SIGNAL) {
        errno = EINVAL;
        return -1;
    }
    long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
