#include "gpu/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/system/files.h"
#include "core/system/lock.h"

enum { KEY_DIGITS = 24, DEFAULT_LIMIT_GB = 8, SCRATCH_GRACE_S = 10 };

const char *const cache_kind_names[CACHE_KIND_COUNT] = {"support", "headers", "builds"};

/* Beside an entry lie ENTRY.making and ENTRY.using, its locks, and perhaps ENTRY.draft. */
static int lock_beside(const char *path, const char *suffix, bool shared, bool wait,
                       const atomic_bool *cancel)
{
    char *lock_path = xasprintf("%s.%s", path, suffix);
    int lock = wait ? lock_wait(lock_path, shared, cancel) : lock_try(lock_path, shared);
    free(lock_path);
    return lock;
}

static void remove_locks(const char *path)
{
    static const char *const suffixes[] = {"making", "using"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *lock_path = xasprintf("%s.%s", path, suffixes[i]);
        lock_remove(lock_path);
        free(lock_path);
    }
}

static char *entry_path(enum cache_kind kind, struct hash key)
{
    char *folder = cache_path(cache_kind_names[kind]);
    char *path = xasprintf("%s/%.*s", folder, KEY_DIGITS, hash_hex(key).text);
    free(folder);
    return path;
}

bool cache_has(enum cache_kind kind, struct hash key)
{
    char *path = entry_path(kind, key);
    bool found = folder_exists(path);
    free(path);
    return found;
}

bool cache_open(struct cache_entry *entry, enum cache_kind kind, struct hash key, bool remake,
                const atomic_bool *cancel, struct error *error)
{
    *entry = (struct cache_entry){.path = entry_path(kind, key), .making = -1, .using = -1};
    if (!folder_make_parent(entry->path, error))
        return false;
    entry->using = lock_beside(entry->path, "using", true, true, cancel);
    if (remake || !folder_exists(entry->path)) {
        entry->making = lock_beside(entry->path, "making", false, true, cancel);
        if (entry->making == LOCK_BUSY)
            return error_set(error, "cancelled");
    }
    if (!remake && folder_exists(entry->path)) {
        lock_release(entry->making);
        entry->making = -1;
        utimensat(AT_FDCWD, entry->path, NULL, 0);
        return true;
    }
    entry->draft = xasprintf("%s.draft", entry->path);
    tree_remove(entry->draft);
    return folder_make(entry->draft, error);
}

static int64_t tree_bytes(char *path)
{
    int64_t bytes = 0;
    FTS *walk = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *file; walk && (file = fts_read(walk));)
        if (file->fts_info == FTS_F)
            bytes += file->fts_statp->st_size;
    if (walk)
        fts_close(walk);
    return bytes;
}

/*
 * The file "size" holds a running total of the cache's bytes, so that a build need not walk it.
 * Adds `bytes`, or with `is_total` sets them. Gives the total, or -1 while it is unknown.
 */
static int64_t count_bytes(int64_t bytes, bool is_total)
{
    char *path = cache_path("size"), text[24] = "";
    int file = lock_wait(path, false, NULL);
    if (!is_total)
        bytes = pread(file, text, sizeof text - 1, 0) > 0 ? bytes + strtoll(text, NULL, 10) : -1;
    int len = snprintf(text, sizeof text, "%20lld\n", (long long)bytes);
    if (bytes >= 0 && pwrite(file, text, (size_t)len, 0) != len)
        bytes = -1;
    lock_release(file);
    free(path);
    return bytes;
}

bool cache_publish(struct cache_entry *entry, struct error *error)
{
    /* A remade entry is swapped in, so that a reader always finds one. */
    if (renameat2(AT_FDCWD, entry->draft, AT_FDCWD, entry->path, RENAME_EXCHANGE) == 0) {
        tree_remove(entry->draft);
    } else {
        tree_remove(entry->path);
        if (rename(entry->draft, entry->path) != 0)
            return error_set(error, "cannot write '%s': %s", entry->path, strerror(errno));
    }
    free(entry->draft);
    entry->draft = NULL;
    lock_release(entry->making);
    entry->making = -1;
    int64_t total = count_bytes(tree_bytes(entry->path), false), limit = cache_limit();
    /* A full cache is trimmed by a tenth more, or the next build would walk it again. */
    if (total < 0 || total >= limit)
        cache_trim(total < 0 ? limit : limit - limit / 10, false);
    return true;
}

void cache_close(struct cache_entry *entry)
{
    if (!entry->path)
        return;
    if (entry->draft)
        tree_remove(entry->draft);
    lock_release(entry->making);
    lock_release(entry->using);
    remove_locks(entry->path);
    free(entry->draft);
    free(entry->path);
    *entry = (struct cache_entry){0};
}

struct stored {
    char *path; /* of the entry, also where only its draft is left */
    int64_t bytes;
    time_t used_at;
};

struct stored_list {
    struct stored *items;
    size_t len, capacity;
};

static void list_kind(enum cache_kind kind, struct stored_list *list)
{
    char *folder = cache_path(cache_kind_names[kind]);
    FTS *walk =
        fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (FTSENT *file; walk && (file = fts_read(walk));) {
        struct str name = str_of(file->fts_name);
        if (file->fts_level == 1 &&
            (str_ends_with(name, ".making") || str_ends_with(name, ".using")))
            lock_remove(file->fts_path); /* left by a process that was killed */
        if (file->fts_level != 1 || file->fts_info != FTS_D)
            continue;
        fts_set(walk, file, FTS_SKIP);
        bool is_draft = str_ends_with(name, ".draft");
        char *path = xasprintf("%s/%.*s", folder, KEY_DIGITS, file->fts_name);
        VEC_PUSH(list, (struct stored){path, tree_bytes(file->fts_path),
                                       is_draft ? 0 : file->fts_statp->st_mtime});
    }
    if (walk)
        fts_close(walk);
    free(folder);
}

static void release_list(struct stored_list *list)
{
    VEC_EACH (stored, list)
        free(stored->path);
    VEC_RELEASE(list);
}

struct cache_usage cache_usage(enum cache_kind kind)
{
    struct stored_list list = {0};
    list_kind(kind, &list);
    struct cache_usage usage = {.entries = (int64_t)list.len};
    VEC_EACH (stored, &list)
        usage.bytes += stored->bytes;
    release_list(&list);
    return usage;
}

int64_t cache_limit(void)
{
    const char *setting = getenv("WARPBACK_CACHE_GB");
    double gigabytes = setting ? strtod(setting, NULL) : 0;
    return (int64_t)((gigabytes > 0 && gigabytes < 1e6 ? gigabytes : DEFAULT_LIMIT_GB) * 1e9);
}

static int compare_age(const void *left, const void *right)
{
    const struct stored *a = left, *b = right;
    return (a->used_at > b->used_at) - (a->used_at < b->used_at);
}

static bool evict(const char *path)
{
    int lock = lock_beside(path, "using", false, false, NULL);
    if (lock == LOCK_BUSY)
        return false;
    char *draft = xasprintf("%s.draft", path);
    tree_remove(draft);
    if (rename(path, draft) == 0)
        tree_remove(draft);
    free(draft);
    lock_release(lock);
    remove_locks(path);
    return true;
}

void cache_trim(int64_t limit, bool builds_only)
{
    struct stored_list list = {0};
    int64_t bytes = 0;
    for (int kind = builds_only ? CACHE_BUILDS : 0; kind < CACHE_KIND_COUNT; kind++)
        list_kind((enum cache_kind)kind, &list);
    VEC_EACH (stored, &list)
        bytes += stored->bytes;
    if (list.len)
        qsort(list.items, list.len, sizeof *list.items, compare_age);
    VEC_EACH (stored, &list)
        if (bytes >= limit && evict(stored->path))
            bytes -= stored->bytes;
    release_list(&list);
    if (builds_only)
        bytes += cache_usage(CACHE_SUPPORT).bytes + cache_usage(CACHE_HEADERS).bytes;
    count_bytes(bytes, true);
}

static void remove_abandoned(const char *pattern)
{
    glob_t found;
    size_t count = glob(pattern, GLOB_ONLYDIR, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        const char *path = found.gl_pathv[i];
        if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
            time(NULL) - status.st_ctime < SCRATCH_GRACE_S)
            continue;
        int lock = lock_try(path, false);
        if (lock >= 0)
            tree_remove(path);
        lock_release(lock);
    }
    globfree(&found);
}

bool scratch_make(struct scratch *scratch, struct error *error)
{
    const char *base = getenv("TMPDIR");
    char *real = realpath(base && *base ? base : "/tmp", NULL);
    char *pattern = xasprintf("%s/warpback-scratch-??????", real ? real : "/tmp");
    free(real);
    remove_abandoned(pattern);
    memset(pattern + strlen(pattern) - 6, 'X', 6);
    if (!mkdtemp(pattern)) {
        error_set(error, "cannot make a scratch folder like '%s': %s", pattern, strerror(errno));
        free(pattern);
        *scratch = (struct scratch){0};
        return false;
    }
    *scratch = (struct scratch){pattern, lock_try(pattern, false)};
    return true;
}

void scratch_remove(struct scratch *scratch)
{
    if (!scratch->path)
        return;
    tree_remove(scratch->path);
    lock_release(scratch->lock);
    free(scratch->path);
    *scratch = (struct scratch){0};
}
