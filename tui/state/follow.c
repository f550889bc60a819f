#include "tui/state/follow.h"

#include <unistd.h>

#include "core/base/map.h"
#include "core/system/thread.h"
#include "import/import.h"
#include "tui/browser.h"

#define SHORTEST_REST_S 0.5
#define LONGEST_REST_S 10.0
#define REST_PER_WORK 5 /* a large folder is looked through less often */

struct follower {
    pthread_t thread;
    char *database;
    const char *const *paths;
    size_t count;
    const char *python;
    atomic_bool stop;

    /* Only the importing thread uses these. */
    struct import_summary summary;
    struct map told; /* the warnings given so far */

    pthread_mutex_t lock;
    VEC(char *) warnings;
    struct key_set keys;
};

static void report(void *context, const char *message)
{
    struct follower *follower = context;
    if (!map_add(&follower->told, str_of(message)))
        return;
    pthread_mutex_lock(&follower->lock);
    VEC_PUSH(&follower->warnings, xstrdup(message));
    pthread_mutex_unlock(&follower->lock);
}

static void pass_on_runs(void *context, const struct import_progress *progress)
{
    (void)progress;
    struct follower *follower = context;
    pthread_mutex_lock(&follower->lock);
    key_set_add(&follower->keys, follower->summary.run_keys.items, follower->summary.run_keys.len);
    pthread_mutex_unlock(&follower->lock);
}

static void import_once(struct follower *follower, struct store *store)
{
    struct import_options options = {.report = report,
                                     .progress = pass_on_runs,
                                     .context = follower,
                                     .cancel = &follower->stop,
                                     .python = follower->python};
    follower->summary = (struct import_summary){0};
    import_paths(store, follower->paths, follower->count, &options, &follower->summary);
    pass_on_runs(follower, NULL);
    import_summary_release(&follower->summary);
}

static void *follow(void *context)
{
    enum { NAP_US = 20000 };
    struct follower *follower = context;
    struct error error;
    struct store *store = store_open(follower->database, &error);
    if (!store)
        report(follower, error.message);
    while (store && !follower->stop) {
        double start = seconds_now();
        import_once(follower, store);
        double rest = fmax(REST_PER_WORK * (seconds_now() - start), SHORTEST_REST_S);
        for (double end = seconds_now() + fmin(rest, LONGEST_REST_S);
             !follower->stop && seconds_now() < end;)
            usleep(NAP_US);
    }
    store_close(store);
    return NULL;
}

struct follower *follower_start(struct browser *browser, const char *const *paths, size_t count)
{
    struct follower *follower = xcalloc(1, sizeof *follower);
    follower->database = xstrdup(store_path(browser->store));
    follower->paths = paths;
    follower->count = count;
    follower->python = browser->options.python;
    pthread_mutex_init(&follower->lock, NULL);
    follower->thread = thread_start(follow, follower);
    return follower;
}

bool follower_deliver(struct follower *follower, struct browser *browser)
{
    pthread_mutex_lock(&follower->lock);
    VEC_EACH (warning, &follower->warnings)
        VEC_PUSH(&browser->warnings, *warning);
    browser->changes += follower->warnings.len > 0;
    bool found_more = key_set_add(&browser->opened, follower->keys.items, follower->keys.len);
    follower->warnings.len = follower->keys.len = 0;
    pthread_mutex_unlock(&follower->lock);
    return found_more;
}

void follower_stop(struct follower *follower)
{
    if (!follower)
        return;
    follower->stop = true;
    pthread_join(follower->thread, NULL);
    pthread_mutex_destroy(&follower->lock);
    map_release(&follower->told);
    VEC_EACH (warning, &follower->warnings)
        free(*warning);
    VEC_RELEASE(&follower->warnings);
    VEC_RELEASE(&follower->keys);
    free(follower->database);
    free(follower);
}
