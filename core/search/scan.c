#include "core/search/scan.h"

#include <stdatomic.h>
#include <string.h>

#include "core/store/sql.h"
#include "core/system/machine.h"
#include "core/system/thread.h"

enum { CHUNK_TEXTS = 1024, MAX_THREADS = 4 };
static const double WAIT_S = 0.003;

struct chunk {
    bool is_done; /* guarded by the lock; the findings then stay as they are */
    uint8_t findings[CHUNK_TEXTS];
};

struct text_scan {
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

static uint8_t *finding_for(const struct text_scan *scan, int64_t text)
{
    return &scan->chunks[text / CHUNK_TEXTS].findings[text % CHUNK_TEXTS];
}

static void read_texts(struct text_scan *scan, struct store *store, int64_t first, int64_t end)
{
    sqlite3_stmt *row =
        first == end ? NULL
                     : sql_prepare(store, "SELECT id, body FROM texts WHERE id >= ? AND id < ?",
                                   "ii", first, end);
    while (!scan->stopped && sql_step(store, row))
        if (pattern_may_be_in(scan->pattern, sql_bytes(row, 1)))
            *finding_for(scan, sql_count(row, 0)) = TEXT_MAY_MATCH;
    sql_done(row);
}

/* A run's versions lie together, so leaving them out saves whole pages. */
static bool read_chunk(struct text_scan *scan, struct store *store, size_t index)
{
    int64_t next = (int64_t)index * CHUNK_TEXTS, end = next + CHUNK_TEXTS;
    sqlite3_stmt *quoted =
        store->version < VERSION_WITH_NOTES
            ? NULL
            : sql_prepare(
                  store, "SELECT text FROM quoted_texts WHERE text >= ? AND text < ? ORDER BY text",
                  "ii", next, end);
    while (sql_step(store, quoted)) {
        int64_t text = sql_count(quoted, 0);
        read_texts(scan, store, next, text);
        *finding_for(scan, text) = TEXT_IS_QUOTED;
        next = text + 1;
    }
    read_texts(scan, store, next, end);
    return !store->failed;
}

static void *work(void *context)
{
    struct text_scan *scan = context;
    struct error error; /* not reported: the search meets it too when it reads the texts */
    struct store *store = store_open(scan->store_path, &error);
    if (store) /* each page is read once, and filling a large cache costs more than reading */
        sql_exec(store, "PRAGMA cache_size = 16");
    for (size_t index; !scan->stopped && (index = scan->claimed++) < scan->chunk_count;) {
        struct chunk *chunk = &scan->chunks[index];
        if (!store || !read_chunk(scan, store, index))
            memset(chunk->findings, TEXT_MAY_MATCH, sizeof chunk->findings);
        pthread_mutex_lock(&scan->lock);
        chunk->is_done = true;
        pthread_cond_signal(&scan->chunk_done);
        pthread_mutex_unlock(&scan->lock);
    }
    store_close(store);
    return NULL;
}

struct text_scan *scan_start(const char *store_path, const struct pattern *pattern,
                             int64_t last_text)
{
    struct text_scan *scan = xmalloc(sizeof *scan);
    size_t count = (size_t)last_text / CHUNK_TEXTS + 1;
    *scan = (struct text_scan){.store_path = xstrdup(store_path),
                               .pattern = pattern,
                               .chunks = xcalloc(count, sizeof *scan->chunks),
                               .chunk_count = count,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .chunk_done = PTHREAD_COND_INITIALIZER};
    size_t wanted = MIN(allowance().cores, (size_t)MAX_THREADS);
    while (scan->thread_count < wanted &&
           thread_try_start(&scan->threads[scan->thread_count], work, scan))
        scan->thread_count++;
    if (scan->thread_count)
        return scan;
    scan_stop(scan);
    return NULL;
}

void scan_stop(struct text_scan *scan)
{
    if (!scan)
        return;
    scan->stopped = true;
    for (size_t i = 0; i < scan->thread_count; i++)
        pthread_join(scan->threads[i], NULL);
    free(scan->store_path);
    free(scan->chunks);
    free(scan);
}

int64_t scan_wait(struct text_scan *scan, int64_t from)
{
    const struct chunk *chunk = &scan->chunks[from / CHUNK_TEXTS];
    double deadline = seconds_now() + WAIT_S;
    pthread_mutex_lock(&scan->lock);
    while (!chunk->is_done && thread_wait_until(&scan->chunk_done, &scan->lock, deadline))
        continue;
    bool is_done = chunk->is_done;
    pthread_mutex_unlock(&scan->lock);
    return is_done ? (from / CHUNK_TEXTS + 1) * CHUNK_TEXTS : from;
}

enum scan_finding scan_finding(const struct text_scan *scan, int64_t text)
{
    return *finding_for(scan, text);
}
