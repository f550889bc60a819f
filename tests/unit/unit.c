#include "tests/unit/unit.h"

#include <string.h>

#include "core/system/files.h"

static char scratch[] = "/tmp/warpback-unit-XXXXXX";

void assert_str(struct str actual, const char *expected)
{
    if (!actual.data || !str_is(actual, expected))
        fail_msg("got \"%.*s\", expected \"%s\"", STR_ARG(actual), expected);
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text ? text : "(null)");
}

static void remove_scratch(void)
{
    tree_remove(scratch);
}

char *scratch_path(const char *name)
{
    static bool made;
    if (!made) {
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
        made = true;
    }
    return xasprintf("%s/%s", scratch, name);
}
