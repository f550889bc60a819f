/* A process sandboxes itself. Built into the runtime library, which each fork of Python calls. */
#ifndef GPU_SANDBOX_CONFINE_H
#define GPU_SANDBOX_CONFINE_H

#include <stddef.h>

/* The first byte of a rule; the rest is a path. */
enum { RULE_READ = 'r', RULE_WRITE_EXISTING = 'e', RULE_WRITE = 'w' };

/* The filter is made before the process exists, so this stands in it for the process's id. */
#define CONFINE_OWN_PID 0x7ffe5e1f

enum { CONFINE_ABI_WITH_SCOPES = 6 };

/* The version of Landlock's ABI that the kernel really offers, or 0 if it has none. */
int confine_landlock_abi(void);

/*
 * Confines the calling process, which must have one thread, and all that it starts.
 * `rules` holds terminated rules, then an empty one; NULL leaves Landlock out. `filter` is a
 * seccomp program, changed in place; it may be empty. Gives 0 or an errno.
 */
int warpback_confine(const char *rules, void *filter, size_t filter_bytes);

#endif
