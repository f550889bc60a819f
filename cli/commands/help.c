/* warpback help: the same as --help. */
#include "cli/help/help.h"
#include "cli/help/suggest.h"

static enum exit_status print_help(struct invocation *invocation)
{
    const char *name = invocation->args.len ? invocation->args.items[0] : commands[0]->name;
    const struct command *command = command_named(name);
    if (!command)
        return complain("'%s' is no command%s", name, suggest_command(name).text);
    help_print(command);
    return EXIT_OK;
}

const struct command help_command = {
    .name = "help",
    .arguments = "[COMMAND]",
    .summary = "list the commands, or explain one",
    .examples = "warpback help stats",
    .max_args = 1,
    .run = print_help,
};
