#include "cli/command.h"

#include <stdio.h>
#include <string.h>

#include "core/base/display.h"

const struct flag global_flags[] = {
    {"db", 0, "FILE", "the database (default: $WARPBACK_DB, else in the XDG data folder)"},
    {"help", 'h', NULL, "show this help"},
    {"version", 0, NULL, "show the version"},
    {0},
};

const char *flag_value(const struct invocation *invocation, const char *name)
{
    const char *value = NULL;
    VEC_EACH (given, &invocation->flags)
        if (strcmp(given->flag->name, name) == 0)
            value = given->value;
    return value;
}

bool flag_given(const struct invocation *invocation, const char *name)
{
    return flag_value(invocation, name) != NULL;
}

bool flag_number(const struct invocation *invocation, const char *name, double low, double high,
                 double *value)
{
    const char *text = flag_value(invocation, name);
    if (!text)
        return true;
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= low && number <= high)) {
        complain("--%s takes a number from %.10g to %.10g, not '%s'", name, low, high, text);
        return false;
    }
    *value = number;
    return true;
}

struct store *invocation_store(struct invocation *invocation)
{
    struct error error;
    if (!invocation->store &&
        !(invocation->store = store_open(flag_value(invocation, "db"), &error)))
        complain("%s", error.message);
    return invocation->store;
}

enum exit_status complain(const char *format, ...)
{
    struct buf raw = {0}, line = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&raw, format, args);
    va_end(args);
    display_line(&line, buf_str(&raw), SIZE_MAX);
    fflush(stdout);
    fprintf(stderr, "warpback: %s\n", buf_cstr(&line));
    buf_release(&raw);
    buf_release(&line);
    return EXIT_TROUBLE;
}
