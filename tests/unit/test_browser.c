/* The views, with no terminal: any keys at any size, which the sanitizers then judge. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/display.h"
#include "core/base/scan.h"
#include "core/query/address.h"
#include "core/store/replays.h"
#include "core/system/files.h"
#include "import/import.h"
#include "tui/browser.h"
#include "tui/state/background.h"
#include "tui/views/views.h"

static void ignore(void *context, const char *message)
{
    (void)context, (void)message;
}

static void add_awkward_run(struct store *store)
{
    struct buf text = {0};
    for (int i = 0; i < 1500; i++)
        buf_puts(&text, "語e\xcc\x81\033[1m\xff\t**a**`");
    buf_add(&text, (struct str){"\0\n\n\xcc\x81\r\n```\nopen fence", 21});
    struct run *run = run_new();
    run->summary.id = run_id_for(run, str_of("awkward"));
    run->summary.format = "test";
    struct turn *turn = run_add_turn(run, 7);
    run_add_block(run, turn, BLOCK_REASONING, buf_str(&text));
    run_add_block(run, turn, BLOCK_TEXT, str_of(""));
    run_add_call(run, turn, NULL)->status = CALL_FAILED;
    run_add_use(run, turn, 0, UNKNOWN);
    run_add_use(run, turn, UNKNOWN, run_intern_kernel(run, str_of(""))->number);
    run_add_turn(run, 8);
    run_intern_kernel(run, buf_str(&text));
    run_finish(run);
    struct run *empty = run_new();
    empty->summary.id = run_id_for(empty, str_of("empty"));
    empty->summary.format = "test";
    run_finish(empty);
    struct error error;
    store_begin(store);
    store_save_run(store, run);
    store_save_run(store, empty);
    assert_true(store_commit(store, &error));
    run_free(run);
    run_free(empty);
    buf_release(&text);
}

/* They are of other kernels, which does not matter to the layout. */
static void add_recorded_replays(struct store *store)
{
    struct error error;
    struct buf lines = {0};
    assert_true(file_read("fixtures/recorded/transpose.jsonl", SIZE_MAX, &lines, &error));
    struct str first = text_before(buf_str(&lines), "\n"),
               second = str_from(buf_str(&lines), first.len);
    for (int number = 1; number <= 4; number++) {
        struct target target;
        char *address = xasprintf("softmax:k%d", number);
        struct replay_result *result = result_parse(number % 2 ? first : second);
        assert_true(address_resolve_source(store, address, &target, &error));
        assert_true(store_save_replay(store, target.run->summary.key, target.source->text.body,
                                      result, &error));
        result_free(result);
        target_release(&target);
        free(address);
    }
    buf_release(&lines);
}

static int open_browser(void **state)
{
    struct error error;
    static int opened;
    char *name = xasprintf("browser-%d.db", opened++), *path = scratch_path(name);
    struct store *store = store_open(path, &error);
    free(name);
    free(path);
    assert_non_null(store);
    struct import_summary summary = {0};
    import_paths(store, (const char *[]){"fixtures/logs/softmax_trajectory.json"}, 1,
                 &(struct import_options){.report = ignore}, &summary);
    assert_int_equal(summary.added, 1);
    VEC_RELEASE(&summary.run_keys);
    add_awkward_run(store);
    add_recorded_replays(store);
    struct browser *browser = *state = xmalloc(sizeof *browser);
    browser_init(browser, store, &(struct browser_options){.python = "/nonexistent"});
    browser_read_catalog(browser, SIZE_MAX);
    browser_push(browser, runs_view_new(browser, (struct run_set){0}, NULL));
    return 0;
}

static int close_browser(void **state)
{
    struct browser *browser = *state;
    struct store *store = browser->store;
    browser_release(browser);
    while (background_is_busy())
        usleep(1000);
    store_close(store);
    free(browser);
    return 0;
}

static void press(struct browser *browser, const char *key)
{
    struct event event = {.kind = EVENT_KEY, .is_text = strlen(key) == 1};
    snprintf(event.key, sizeof event.key, "%s", key);
    browser_handle(browser, &event);
    struct view *view = view_innermost(browser_top(browser));
    while (view->ops->work && view->ops->work(view))
        continue;
}

/* Every cell is printable, and each wide character has its right half. */
static void draw(struct browser *browser, int width, int height)
{
    browser_draw(browser, width, height);
    assert_int_equal(browser->screen.height, height);
    const struct cell *cell = browser->screen.cells;
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++, cell++) {
            int cells = cell->character == L' ' ? 1 : wcwidth(cell->character);
            if (cells != 1 && (cells != 2 || ++x == width || (++cell)->character))
                fail_msg("a bad cell at %d,%d of %dx%d", x, y, width, height);
        }
    }
}

static void every_view_fits_every_size(void **state)
{
    struct browser *browser = *state;
    static const char *const tour[] = {
        "Enter", "Enter", "+", "2", "d",     "u", "?",     "q",     "C", "Tab", "Tab",
        "Tab",   "q",     "a", "q", "a",     "q", "C",     "q",     "3", "4",   "q",
        "p",     "q",     "S", "b", "q",     "A", "q",     "Space", "j", "c",   "q",
        "f",     "Esc",   "F", "a", "Enter", "q", "Enter", "Enter", "+", "2",   "v"};
    for (size_t i = 0; i <= COUNT_OF(tour); i++) {
        for (int width = 0; width < 170; width += width < 30 ? 1 : 23)
            for (int height = 0; height < 30; height += height < 6 ? 1 : 11)
                draw(browser, width, height);
        if (i < COUNT_OF(tour))
            press(browser, tour[i]);
    }
}

static unsigned next_random(unsigned *seed, size_t limit)
{
    *seed = *seed * 1103515245u + 12345u;
    return (*seed >> 16) % (unsigned)limit;
}

static void any_keys_are_survived(void **state)
{
    /* Not the keys that need a terminal or an editor, or that only start a replay. */
    static const char *const keys[] = {
        "j",   "k",   "j",   "g",     "G", "PgDn", "PgUp", "^D", "Enter", "Enter", "Enter", "Esc",
        "Esc", "Esc", "Tab", "Space", "1", "2",    "3",    "4",  "J",     "K",     "+",     "-",
        "]",   "[",   "e",   "E",     "d", "d",    "v",    "m",  "<",     ">",     ",",     ".",
        "u",   "w",   "#",   "c",     "x", "/",    "n",    "N",  "?",     "W",     "a",     "f",
        "s",   "i",   "p",   "S",     "b", "F",    "h",    "l",  "A",     "V",     "C",
    };
    struct browser *browser = *state;
    unsigned seed = 1;
    int width = 80, height = 24;
    for (int i = 0; i < 6000; i++) {
        if (!next_random(&seed, 20))
            width = 20 + (int)next_random(&seed, 150), height = 5 + (int)next_random(&seed, 30);
        browser->changes += !next_random(&seed, 30);
        while (browser->stack.len > 4 && !browser->prompt.listener)
            press(browser, "Esc");
        draw(browser, width, height);
        struct event mouse = {.kind = i % 2 ? EVENT_CLICK : EVENT_WHEEL,
                              .x = (int)next_random(&seed, (size_t)width),
                              .y = (int)next_random(&seed, (size_t)height),
                              .rows = i % 4 ? 3 : -3};
        if (next_random(&seed, 10))
            press(browser, keys[next_random(&seed, COUNT_OF(keys))]);
        else
            browser_handle(browser, &mouse);
    }
}

TEST(wrapping_loses_nothing)
{
    struct line line = {0};
    line_puts(&line, ROLE_PLAIN,
              "some words, 漢字漢字漢字 and_a_very_long_name_without_any_space ^");
    struct canvas canvas = {0};
    for (int width = 2; width < 70; width++) {
        area_wrap(canvas_reset_growing(&canvas, width), &line, 3);
        wchar_t seen[80] = {0}, *end = seen;
        for (int i = 0; i < canvas.width * canvas.height; i++)
            if (canvas.cells[i].character > L' ')
                *end++ = canvas.cells[i].character;
        assert_int_equal(
            wcscmp(seen, L"somewords,漢字漢字漢字and_a_very_long_name_without_any_space^"), 0);
    }
    canvas_release(&canvas);
    line_release(&line);
}

TEST(the_manual_lists_every_key)
{
    struct buf manual = {0};
    struct error error;
    assert_true(file_read("docs/browsing.md", SIZE_MAX, &manual, &error));
    for (enum request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++) {
        char *row = xasprintf("| `%s` | %s |", bindings[request].keys, bindings[request].help);
        assert_contains(manual.data, row);
        free(row);
    }
    buf_release(&manual);
}

int main(void)
{
    display_init_locale();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_view_fits_every_size, open_browser, close_browser),
        cmocka_unit_test_setup_teardown(any_keys_are_survived, open_browser, close_browser),
        cmocka_unit_test(wrapping_loses_nothing),
        cmocka_unit_test(the_manual_lists_every_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
