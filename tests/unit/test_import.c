#include "tests/unit/unit.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/system/files.h"
#include "import/import.h"

static void refuse_reports(void *context, const char *message)
{
    (void)context;
    fail_msg("%s", message);
}

static void cancel_at_second_file(void *cancel, const struct import_progress *progress)
{
    *(atomic_bool *)cancel = progress->files_done == 1;
}

TEST(cancelling_ends_the_wait_for_a_pipe_and_keeps_what_is_whole)
{
    struct error error;
    char *database = scratch_path("cancel.db"), *kernel = scratch_path("kernel.py");
    char *silent = scratch_path("pipe");
    assert_true(file_write(kernel, str_of("class ModelNew: pass\n"), &error));
    assert_int_equal(mkfifo(silent, 0600), 0);
    int writer = open(silent, O_RDWR);
    struct store *store = store_open(database, &error);
    atomic_bool cancel = false;
    struct import_options options = {.report = refuse_reports,
                                     .progress = cancel_at_second_file,
                                     .context = &cancel,
                                     .cancel = &cancel};
    struct import_summary summary = {0};
    import_paths(store, (const char *[]){kernel, silent}, 2, &options, &summary);

    struct run_list runs = {0};
    assert_true(store_list_runs(store, &runs));
    assert_int_equal(runs.len, 1);
    assert_int_equal(summary.added, 1);
    run_list_release(&runs);
    VEC_RELEASE(&summary.run_keys);
    store_close(store);
    close(writer);
    free(database);
    free(kernel);
    free(silent);
}

TEST(the_texts_of_a_very_large_run_read_back)
{
    enum { TEXT_BYTES = 3 << 20, TEXTS = 26 }; /* more than one map of the spill holds */
    struct run *run = run_new();
    struct str kept[TEXTS];
    char *bytes = xmalloc(TEXT_BYTES);
    for (int i = 0; i < TEXTS; i++)
        kept[i] = run_text(run, (struct str){memset(bytes, 'a' + i, TEXT_BYTES), TEXT_BYTES}).body;
    spill_evict(&run->spill, 0);
    for (int i = 0; i < TEXTS; i++) {
        assert_true(
            str_equal(kept[i], (struct str){memset(bytes, 'a' + i, TEXT_BYTES), TEXT_BYTES}));
        assert_int_equal(kept[i].data[TEXT_BYTES], '\0');
    }
    free(bytes);
    run_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cancelling_ends_the_wait_for_a_pipe_and_keeps_what_is_whole),
        cmocka_unit_test(the_texts_of_a_very_large_run_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
