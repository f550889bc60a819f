#include <stdio.h>

#include "cli/output/output.h"
#include "core/base/json.h"
#include "core/base/units.h"
#include "core/system/files.h"
#include "gpu/build/cache.h"

static void print_shelf(struct output *out, enum cache_shelf shelf, bool as_json)
{
    struct cache_usage usage = cache_usage(shelf);
    char *path = cache_path(cache_shelf_names[shelf]);
    if (as_json) {
        struct buf line = {0};
        json_t *row = json_pack("{ss sI sI so}", "kind", cache_shelf_names[shelf], "entries",
                                (json_int_t)usage.entries, "bytes", (json_int_t)usage.bytes, "path",
                                json_of_string(path));
        json_append(&line, row);
        puts(line.data);
        json_decref(row);
        buf_release(&line);
    } else {
        output_printf(out, STYLE_PLAIN, "%-8s %7s %9s  %s", cache_shelf_names[shelf],
                      format_count(usage.entries).text, format_bytes(usage.bytes).text, path);
        output_newline(out);
    }
    free(path);
}

static enum exit_status run(struct invocation *invocation)
{
    struct output out;
    bool as_json = flag_given(invocation, "json");
    if (!output_init(&out, invocation))
        return EXIT_TROUBLE;
    if (flag_given(invocation, "clear") || flag_given(invocation, "clear-builds"))
        cache_trim(0, !flag_given(invocation, "clear"));
    if (!as_json) {
        output_printf(&out, STYLE_HEADING, "%-8s %7s %9s  %s", "KIND", "ENTRIES", "SIZE", "FOLDER");
        output_newline(&out);
    }
    for (int shelf = 0; shelf < SHELF_COUNT; shelf++)
        print_shelf(&out, (enum cache_shelf)shelf, as_json);
    if (!as_json) {
        output_printf(&out, STYLE_FAINT,
                      "Past %s ($WARPBACK_CACHE_GB), what was used longest ago goes.",
                      format_bytes(cache_limit()).text);
        output_newline(&out);
    }
    output_release(&out);
    return EXIT_OK;
}

static const struct flag flags[] = {
    {"clear", 0, NULL, "remove all that no replay is using"},
    {"clear-builds", 0, NULL, "the same, but keep the precompiled headers"},
    {"json", 0, NULL, "print one line of JSON for each kind"},
    {0},
};

const struct command cache_command = {
    .name = "cache",
    .arguments = "",
    .summary = "show or clear the build cache",
    .examples = "warpback cache\nwarpback cache --clear-builds",
    .flags = {flags, colour_flags},
    .run = run,
};
