/* Work that would keep a key waiting, done on a thread with a connection of its own. */
#ifndef TUI_STATE_BACKGROUND_H
#define TUI_STATE_BACKGROUND_H

#include "core/store/store.h"

struct errand_ops {
    void (*run)(struct store *store, void *job); /* not called if the database cannot be opened */
    void (*release)(void *job);                  /* on either thread */
};

/* Takes over `job`, which came from malloc. Waits a moment, so that a short job causes no flicker.
 */
struct errand *errand_start(const struct store *store, const struct errand_ops *ops, void *job);
/* The job, borrowed, once it is done; else NULL. Accepts NULL. */
void *errand_result(struct errand *errand);
void *errand_wait(struct errand *errand);
/* Frees the job now, or when it ends. Accepts NULL. */
void errand_drop(struct errand *errand);

/* Of all jobs: whether any is running, and how many have ended after their start had returned. */
bool errand_is_busy(void);
unsigned errand_late_count(void);

#endif
