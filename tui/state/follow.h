/* Imports paths again and again on a thread, for logs that are still being written. */
#ifndef TUI_STATE_FOLLOW_H
#define TUI_STATE_FOLLOW_H

#include <stdbool.h>
#include <stddef.h>

struct browser;

/* The paths must outlive it. */
struct follower *follower_start(struct browser *browser, const char *const *paths, size_t count);
/* Hands the browser the warnings and the runs found since the last call. True for new runs. */
bool follower_deliver(struct follower *follower, struct browser *browser);
/* Accepts NULL. */
void follower_stop(struct follower *follower);

#endif
