/* Locks between threads and processes. They go with the descriptor, so a kill leaves none. */
#ifndef CORE_SYSTEM_LOCK_H
#define CORE_SYSTEM_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

enum { LOCK_BUSY = -1, LOCK_UNAVAILABLE = -2 };

/* A descriptor that holds the lock, or one of the above. `path` is a folder, or a file to make. */
int lock_try(const char *path, bool shared);
/* The same, but waits. LOCK_BUSY then means that it was cancelled. `cancel` may be NULL. */
int lock_wait(const char *path, bool shared, const atomic_bool *cancel);
/* Accepts whatever lock_try or lock_wait returned, failures too. */
void lock_release(int lock);
/* Removes the file unless its lock is held. Whoever was about to take it gets a new file. */
void lock_remove(const char *path);

#endif
