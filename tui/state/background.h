/* Work that would delay a key, done on a thread with a database connection of its own. */
#ifndef TUI_STATE_BACKGROUND_H
#define TUI_STATE_BACKGROUND_H

#include "core/store/store.h"

struct background_ops {
    void (*run)(struct store *store, void *work); /* not called if the database cannot be opened */
    void (*release)(void *work);                  /* on either thread */
};

/* Takes over `work`, from malloc. Waits a moment, so that short work causes no flicker. */
struct background *background_start(const struct store *store, const struct background_ops *ops,
                                    void *work);
/* The work, borrowed, once it is done; else NULL. Accepts NULL. */
void *background_result(struct background *background);
void *background_wait(struct background *background);
/* Frees the work now, or when it ends. Accepts NULL. */
void background_drop(struct background *background);

/* Whether any work is running, and how many pieces have ended after background_start returned. */
bool background_is_busy(void);
unsigned background_late_count(void);

#endif
