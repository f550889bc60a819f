
#include "gpu/cache.h"
#include "cli/output/output.h"
#include "core/base/units.h"
#include "core/system/files.h"

static void print_kind(struct output *out, enum cache_kind kind, bool as_json)
{
    struct cache_usage usage = cache_usage(kind);
    char *path = cache_path(cache_kind_names[kind]);
    if (as_json) {
        print_json_line(json_pack("{ss sI sI so}", "kind", cache_kind_names[kind], "entries",
                                  (json_int_t)usage.entries, "bytes", (json_int_t)usage.bytes,
                                  "path", json_of_string(path)));
    } else {
        output_printf(out, STYLE_PLAIN, "%-8s %7s %9s  %s", cache_kind_names[kind],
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
    for (int kind = 0; kind < CACHE_KIND_COUNT; kind++)
        print_kind(&out, (enum cache_kind)kind, as_json);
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
