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

const struct flag *command_flag_at(const struct command *command, size_t index)
{
    for (size_t i = 0; i <= MAX_FLAG_LISTS; i++) {
        const struct flag *flag = i < MAX_FLAG_LISTS ? command->flags[i] : global_flags;
        for (; flag && flag->name; flag++)
            if (index-- == 0)
                return flag;
    }
    return NULL;
}

bool flag_next(struct flag_reader *reader)
{
    while (reader->next < reader->invocation->flags.len) {
        const struct given_flag *given = &reader->invocation->flags.items[reader->next++];
        if (strcmp(given->flag->name, reader->name) == 0) {
            reader->value = given->value;
            return true;
        }
    }
    return false;
}

const char *flag_value(const struct invocation *invocation, const char *name)
{
    struct flag_reader reader = {invocation, name, 0, NULL};
    while (flag_next(&reader))
        continue;
    return reader.value;
}

bool flag_given(const struct invocation *invocation, const char *name)
{
    return flag_value(invocation, name) != NULL;
}

bool flags_exclude(const struct invocation *invocation, const char *const *names)
{
    for (const char *first = NULL; *names; names++) {
        if (first && flag_given(invocation, *names))
            return !complain("choose one of --%s and --%s", first, *names);
        first = flag_given(invocation, *names) ? *names : first;
    }
    return true;
}

bool number_within(const char *name, const char *text, double low, double high, double *value)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= low && number <= high)) {
        complain("--%s takes a number from %.10g to %.10g, not '%s'", name, low, high, text);
        return false;
    }
    *value = number;
    return true;
}

bool flag_number(const struct invocation *invocation, const char *name, double low, double high,
                 double *value)
{
    const char *text = flag_value(invocation, name);
    return !text || number_within(name, text, low, high, value);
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
