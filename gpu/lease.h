/*
 * A job's claim on one device, shared with every warpback process of the machine.
 *
 *   a seat   lets it have a CUDA context. There are few, as each costs memory.
 *   the turn lets it compute. One job has it; the other seats get ready, or draw on the host.
 *   quiet    is held alone for timed calls, and together for making contexts, which would
 *            disturb them.
 *
 * Those that wait are false if the job is cancelled meanwhile.
 */
#ifndef GPU_LEASE_H
#define GPU_LEASE_H

#include <stdatomic.h>
#include <stdbool.h>

enum { LEASE_SEATS = 3 };

struct lease {
    char *stem; /* of the lock files' paths */
    const atomic_bool *cancel;
    int seats[LEASE_SEATS], turn, quiet;
};

/* Takes over `stem`. */
void lease_init(struct lease *lease, char *stem, const atomic_bool *cancel);
void lease_release(struct lease *lease);

/* Takes a seat only if no other job has one. */
bool lease_seat_if_idle(struct lease *lease);
/* `alone` takes all of them, and so all of the device's memory. */
bool lease_wait_for_seat(struct lease *lease, bool alone);
/* How many other jobs have a seat. */
int lease_neighbours(const struct lease *lease);
/* How many of the device's `processes` are neither this job's nor a neighbour's. May be negative.
 */
int lease_strangers(const struct lease *lease, int processes);

bool lease_wait_for_turn(struct lease *lease);
bool lease_has_turn(const struct lease *lease);
void lease_end_turn(struct lease *lease);

/* Never wait for the turn while holding this: whoever has the turn may be waiting for quiet. */
bool lease_wait_until_untimed(struct lease *lease);
bool lease_wait_for_quiet(struct lease *lease);
/* These take either. */
bool lease_holds_quiet(const struct lease *lease);
void lease_end_quiet(struct lease *lease);

/* Gives up all that it holds. */
void lease_leave(struct lease *lease);

#endif
