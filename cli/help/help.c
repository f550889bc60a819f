#include "cli/help/help.h"

#include <stdio.h>

#include "core/base/buf.h"

static void print_flags(const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        struct buf spelling = {0};
        if (flag->letter)
            buf_printf(&spelling, "-%c, ", flag->letter);
        buf_printf(&spelling, "--%s %s", flag->name, flag->value ? flag->value : "");
        printf("  %-22s %s\n", spelling.data, flag->help);
        buf_release(&spelling);
    }
}

static void print_commands(void)
{
    printf("\nCommands:\n");
    for (size_t i = 1; i < command_count; i++)
        if (!commands[i]->hidden)
            printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
    printf("\nAn ADDRESS is RUN, RUN:t4, RUN:k3, RUN:final, RUN:best or RUN:ref, where RUN is the\n"
           "start of an id or a part of a problem's name. 'warpback help COMMAND' says more.\n");
}

void help_print(const struct command *command)
{
    bool is_default = command == commands[0];
    if (is_default)
        printf("Usage: warpback [OPTION...] %s\n       warpback COMMAND ...\n", command->arguments);
    else
        printf("Usage: warpback %s [OPTION...] %s\n", command->name, command->arguments);
    printf("\n%c%s.\n", command->summary[0] & ~0x20, command->summary + 1);
    if (command->details)
        printf("\n%s\n", command->details);
    if (is_default)
        print_commands();
    printf("\nOptions:\n");
    for (size_t i = 0; i < MAX_FLAG_LISTS; i++)
        print_flags(command->flags[i]);
    print_flags(global_flags);

    struct str rest = str_of(command->examples), line;
    if (rest.len)
        printf("\nExamples:\n");
    while (str_next_line(&rest, &line))
        printf("  %.*s\n", STR_ARG(line));
}
