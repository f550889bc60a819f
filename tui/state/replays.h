/* The browser's replays. They run in the background, a few at a time, whichever view is open. */
#ifndef TUI_STATE_REPLAYS_H
#define TUI_STATE_REPLAYS_H

#include "core/store/kept.h"
#include "gpu/replay.h"
#include "import/tasks/finder.h"
#include "tui/state/open_run.h"

struct browser;

enum purpose { FOR_VERDICT, FOR_COUNTERS, FOR_MACHINE_CODE, PURPOSE_COUNT };

/* What to replay. An edited copy is stored in a kept run, and a race beside both its sides. */
struct replay_order {
    struct version version;
    struct version edited;      /* source to run in its place, or none */
    struct version rival;       /* to race against, or none */
    struct version edited_from; /* an earlier edited copy, or none for `version` itself */
    bool strict;
    enum purpose purpose;
};

struct replay {
    struct replay_order order;
    struct replay_thread *thread; /* NULL while it waits its turn, and after it has ended */
    struct replay_progress progress;
    struct replay_result *result; /* NULL until it has ended */
    struct background *saving;    /* stores the result, which may have to wait for an import */
    struct arena arena;
    struct kept_state copy; /* of an edited copy, once it has started */
    const char *kept_as;    /* its address, once it is stored */
    double started_s, ended_s;
    bool is_cancelling;
    bool is_of_batch; /* ordered with all versions of its run */
    int users;
};

/* Empty when zeroed. */
struct replay_queue {
    struct replayer *replayer; /* made for the first replay */
    struct task_finder finder; /* for --tasks */
    VEC(struct replay *) unfinished;
    unsigned ended; /* how many have */
};

/* Joins the same replay if that is under way. The caller drops its share. */
struct replay *replay_order(struct browser *browser, struct replay_order order);
void replay_cancel(struct replay *replay);
/* False if no batch of the run is under way. */
bool replay_cancel_batch(struct replay_queue *queue, const struct open_run *run);
void replay_drop(struct replay *replay);

/* A new job, or NULL. */
struct job *replay_make_job(struct browser *browser, const struct replay_order *order,
                            struct error *error);
/* The version's plain replay that is waiting or running, or NULL. */
struct replay *replay_under_way(const struct replay_queue *queue, struct version version);
/* Starts what can start and stores what has ended. True if anything was under way. */
bool replay_queue_advance(struct browser *browser);
/* Cancels what is left, and waits for that and for the results that are still to be stored. */
void replay_queue_release(struct replay_queue *queue);

#endif
