#include "gpu/lease.h"

#include <unistd.h>

#include "core/base/memory.h"
#include "core/system/lock.h"

enum { RETRY_US = 5000 };

void lease_init(struct lease *lease, char *stem, const atomic_bool *cancel)
{
    *lease = (struct lease){.stem = stem, .cancel = cancel, .turn = LOCK_BUSY, .quiet = LOCK_BUSY};
    for (int seat = 0; seat < LEASE_SEATS; seat++)
        lease->seats[seat] = LOCK_BUSY;
}

static void unlock(int *lock)
{
    lock_release(*lock);
    *lock = LOCK_BUSY;
}

void lease_leave(struct lease *lease)
{
    unlock(&lease->quiet);
    unlock(&lease->turn);
    for (int seat = 0; seat < LEASE_SEATS; seat++)
        unlock(&lease->seats[seat]);
}

void lease_release(struct lease *lease)
{
    lease_leave(lease);
    free(lease->stem);
}

static bool wait_for(const struct lease *lease, const char *suffix, bool shared, int *lock)
{
    char *path = xasprintf("%s%s.lock", lease->stem, suffix);
    if (*lock == LOCK_BUSY)
        *lock = lock_wait(path, shared, lease->cancel);
    free(path);
    return *lock != LOCK_BUSY;
}

static int try_seat(const struct lease *lease, int seat)
{
    char *path = xasprintf("%s-seat%d.lock", lease->stem, seat);
    int lock = lock_try(path, false);
    free(path);
    return lock;
}

static bool take_seats(struct lease *lease, int wanted)
{
    for (int seat = 0; seat < LEASE_SEATS && wanted; seat++) {
        if (lease->seats[seat] == LOCK_BUSY)
            lease->seats[seat] = try_seat(lease, seat);
        wanted -= lease->seats[seat] != LOCK_BUSY;
    }
    return !wanted;
}

int lease_neighbours(const struct lease *lease)
{
    int count = 0;
    for (int seat = 0; seat < LEASE_SEATS; seat++) {
        if (lease->seats[seat] != LOCK_BUSY)
            continue;
        int lock = try_seat(lease, seat);
        count += lock == LOCK_BUSY;
        lock_release(lock);
    }
    return count;
}

int lease_strangers(const struct lease *lease, int processes)
{
    return processes - 1 - lease_neighbours(lease);
}

bool lease_seat_if_idle(struct lease *lease)
{
    return !lease_neighbours(lease) && take_seats(lease, 1);
}

/* One job at a time looks for seats, so that one which needs them all gets them. */
bool lease_wait_for_seat(struct lease *lease, bool alone)
{
    int door = LOCK_BUSY;
    bool seated = false;
    if (wait_for(lease, "-door", false, &door))
        while (!(seated = take_seats(lease, alone ? LEASE_SEATS : 1)) &&
               !(lease->cancel && atomic_load(lease->cancel)))
            usleep(RETRY_US);
    lock_release(door);
    return seated;
}

bool lease_wait_for_turn(struct lease *lease)
{
    return wait_for(lease, "", false, &lease->turn);
}

bool lease_has_turn(const struct lease *lease)
{
    return lease->stem && lease->turn != LOCK_BUSY;
}

void lease_end_turn(struct lease *lease)
{
    unlock(&lease->turn);
}

/* A timer holds the queue while it waits, or a stream of newcomers could put it off for ever. */
static bool queue_for_quiet(struct lease *lease, bool shared)
{
    int queue = LOCK_BUSY;
    bool ok = wait_for(lease, "-queue", shared, &queue) &&
              wait_for(lease, "-quiet", shared, &lease->quiet);
    lock_release(queue);
    return ok;
}

bool lease_wait_until_untimed(struct lease *lease)
{
    return queue_for_quiet(lease, true);
}

bool lease_wait_for_quiet(struct lease *lease)
{
    return queue_for_quiet(lease, false);
}

bool lease_holds_quiet(const struct lease *lease)
{
    return lease->quiet != LOCK_BUSY;
}

void lease_end_quiet(struct lease *lease)
{
    unlock(&lease->quiet);
}
