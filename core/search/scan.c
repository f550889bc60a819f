#include "core/search/scan.h"

#include <stdatomic.h>
#include <string.h>

#include "core/store/sql.h"
#include "core/system/machine.h"
#include "core/system/thread.h"

enum { CHUNK_TEXTS = 1024, MAX_THREADS = 4 };
static const double WAIT_S = 0.003;

struct chunk {
    bool is_done; /* guarded by the lock; the bits then stay as they are */
    uint8_t may_match[CHUNK_TEXTS / 8];
};

struct sweep {
    char *store_path;
    const struct pattern *pattern;
    struct chunk *chunks;
    size_t chunk_count;
    atomic_size_t claimed;
    atomic_bool stopped;
    pthread_mutex_t lock;
    pthread_cond_t chunk_done;
    pthread_t threads[MAX_THREADS];
    size_t thread_count;
};

static bool read_chunk(struct sweep *sweep, struct store *store, size_t index)
{
    int64_t first = (int64_t)index * CHUNK_TEXTS;
    sqlite3_stmt *row = sql_prepare(store, "SELECT id, body FROM texts WHERE id >= ? AND id < ?",
                                    "ii", first, first + CHUNK_TEXTS);
    while (!sweep->stopped && sql_step(store, row)) {
        if (pattern_may_be_in(sweep->pattern, sql_bytes(row, 1))) {
            size_t bit = (size_t)sql_count(row, 0) % CHUNK_TEXTS;
            sweep->chunks[index].may_match[bit / 8] |= (uint8_t)(1 << bit % 8);
        }
    }
    sql_done(row);
    return !store->failed;
}

static void *work(void *context)
{
    struct sweep *sweep = context;
    struct error error; /* the search meets the same trouble when it reads the texts itself */
    struct store *store = store_open(sweep->store_path, &error);
    if (store) /* each page is read once, and filling a large cache costs more than reading */
        sql_exec(store, "PRAGMA cache_size = 16");
    for (size_t index; !sweep->stopped && (index = sweep->claimed++) < sweep->chunk_count;) {
        struct chunk *chunk = &sweep->chunks[index];
        if (!store || !read_chunk(sweep, store, index))
            memset(chunk->may_match, 0xff, sizeof chunk->may_match);
        pthread_mutex_lock(&sweep->lock);
        chunk->is_done = true;
        pthread_cond_signal(&sweep->chunk_done);
        pthread_mutex_unlock(&sweep->lock);
    }
    store_close(store);
    return NULL;
}

struct sweep *sweep_start(const char *store_path, const struct pattern *pattern, int64_t last_text)
{
    struct sweep *sweep = xmalloc(sizeof *sweep);
    size_t count = (size_t)last_text / CHUNK_TEXTS + 1;
    *sweep = (struct sweep){.store_path = xstrdup(store_path),
                            .pattern = pattern,
                            .chunks = xcalloc(count, sizeof *sweep->chunks),
                            .chunk_count = count,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .chunk_done = PTHREAD_COND_INITIALIZER};
    size_t wanted = MIN(allowance().cores, (size_t)MAX_THREADS);
    while (sweep->thread_count < wanted &&
           thread_try_start(&sweep->threads[sweep->thread_count], work, sweep))
        sweep->thread_count++;
    if (sweep->thread_count)
        return sweep;
    sweep_stop(sweep);
    return NULL;
}

void sweep_stop(struct sweep *sweep)
{
    if (!sweep)
        return;
    sweep->stopped = true;
    for (size_t i = 0; i < sweep->thread_count; i++)
        pthread_join(sweep->threads[i], NULL);
    free(sweep->store_path);
    free(sweep->chunks);
    free(sweep);
}

int64_t sweep_wait(struct sweep *sweep, int64_t from)
{
    const struct chunk *chunk = &sweep->chunks[from / CHUNK_TEXTS];
    double deadline = seconds_now() + WAIT_S;
    pthread_mutex_lock(&sweep->lock);
    while (!chunk->is_done && thread_wait_until(&sweep->chunk_done, &sweep->lock, deadline))
        continue;
    bool is_done = chunk->is_done;
    pthread_mutex_unlock(&sweep->lock);
    return is_done ? (from / CHUNK_TEXTS + 1) * CHUNK_TEXTS : from;
}

bool sweep_may_match(const struct sweep *sweep, int64_t text)
{
    return sweep->chunks[text / CHUNK_TEXTS].may_match[text % CHUNK_TEXTS / 8] >> text % 8 & 1;
}
