#include "tests/unit/unit.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "core/system/files.h"
#include "core/system/lock.h"
#include "core/system/thread.h"
#include "gpu/cache.h"

static void use_new_cache(const char *name, const char *limit_gb)
{
    char *folder = scratch_path(name);
    setenv("XDG_CACHE_HOME", folder, 1);
    setenv("WARPBACK_CACHE_GB", limit_gb, 1);
    free(folder);
}

/* Opens an entry, fills it with 100 bytes if it is missing, and says whether it was. */
static bool fill(struct cache_entry *entry, const char *key, time_t used_at)
{
    struct error error;
    assert_true(cache_open(entry, CACHE_BUILDS, hash_of(str_of(key)), false, NULL, &error));
    if (!entry->draft)
        return false;
    char *path = xasprintf("%s/module.so", entry->draft);
    assert_true(file_write(path, (struct str){(char[100]){0}, 100}, &error) &&
                cache_publish(entry, &error));
    utimensat(AT_FDCWD, entry->path, (struct timespec[]){{used_at, 0}, {used_at, 0}}, 0);
    free(path);
    return true;
}

static void add(int number)
{
    struct cache_entry entry;
    char *key = xasprintf("%d", number);
    assert_true(fill(&entry, key, number));
    cache_close(&entry);
    free(key);
}

static size_t count_locks(void)
{
    glob_t found;
    char *pattern = cache_path("builds/*.{using,making}");
    size_t count = glob(pattern, GLOB_BRACE, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    free(pattern);
    return count;
}

/* Only a walk of the cache removes it. */
static void leave_stale_lock(void)
{
    char *path = cache_path("builds/killed.using");
    assert_true(folder_make_parent(path, &(struct error){0}) &&
                file_write(path, str_of(""), &(struct error){0}));
    free(path);
}

TEST(it_evicts_the_oldest_that_is_not_in_use)
{
    use_new_cache("evicting", "1");
    struct cache_entry in_use, old, recent;
    assert_true(fill(&in_use, "in use", 1) && fill(&old, "old", 2) && fill(&recent, "recent", 3));
    cache_close(&old);
    cache_close(&recent);
    cache_trim(250, false);
    assert_int_equal(cache_usage(CACHE_BUILDS).bytes, 200);
    assert_true(folder_exists(in_use.path));
    assert_false(fill(&recent, "recent", 3));
    assert_true(fill(&old, "old", 2));
    cache_close(&in_use);
    cache_close(&old);
    cache_close(&recent);
    assert_int_equal(count_locks(), 0);
}

TEST(it_is_walked_only_at_first_and_when_it_is_full)
{
    use_new_cache("walking", "0.00000305"); /* 30 entries */
    int walks = 0;
    for (int build = 1; build <= 60; build++) {
        leave_stale_lock();
        add(build);
        bool was_walked = count_locks() == 0;
        assert_int_equal(was_walked, build == 1 || (build > 30 && build % 4 == 3));
        assert_in_range(cache_usage(CACHE_BUILDS).entries, MIN(build, 27), 30);
        walks += was_walked;
    }
    assert_int_equal(walks, 9);
}

static atomic_int holders, overlaps;

static void *take_and_remove(void *path)
{
    for (int i = 0; i < 3000; i++) {
        int lock = lock_try(path, false);
        if (lock >= 0) {
            overlaps += ++holders > 1;
            sched_yield();
            holders--;
        }
        lock_release(lock);
        lock_remove(path);
    }
    return NULL;
}

TEST(removing_a_lock_file_never_gives_the_lock_to_two)
{
    char *path = scratch_path("contested");
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = thread_start(take_and_remove, path);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(overlaps, 0);
    assert_false(file_exists(path));
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_evicts_the_oldest_that_is_not_in_use),
        cmocka_unit_test(it_is_walked_only_at_first_and_when_it_is_full),
        cmocka_unit_test(removing_a_lock_file_never_gives_the_lock_to_two),
    };
    return cmocka_run_group_tests_name("cache", tests, NULL, NULL);
}
