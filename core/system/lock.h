/* Locks between threads and processes. They go with the descriptor, so a kill leaves none. */
#ifndef CORE_SYSTEM_LOCK_H
#define CORE_SYSTEM_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

enum { LOCK_BUSY = -1, LOCK_UNAVAILABLE = -2 };

/* A descriptor that holds the lock on `path`, a file made if need be or a folder; or one of the
 * above. */
int lock_try(const char *path, bool shared);
/* The same, but waits. LOCK_BUSY then means that it was cancelled. `cancel` may be NULL. */
int lock_wait(const char *path, bool shared, const atomic_bool *cancel);
/* Accepts whatever lock_try or lock_wait returned, failures too. */
void lock_release(int lock);

#endif
