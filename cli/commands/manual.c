/* warpback manual: the man page and the shells' completions, both from the table of commands. */
#include <string.h>

#include "cli/command.h"
#include "cli/help/complete.h"
#include "cli/help/man_page.h"

static enum exit_status run(struct invocation *invocation)
{
    const char *const *args = invocation->args.items;
    size_t count = invocation->args.len;
    if (count == 1 && strcmp(args[0], "man") == 0) {
        man_page_print();
        return EXIT_OK;
    }
    if (count > 1 && strcmp(args[0], "complete") == 0)
        return complete_print(args + 1, count - 1) == FILES_FIT ? EXIT_NO : EXIT_OK;
    return complain("usage: warpback manual %s", invocation->command->arguments);
}

const struct command manual_command = {
    .name = "manual",
    .arguments = "man | complete -- WORD...",
    .summary = "print the man page, or what may complete a command line",
    .details = "The WORDs are those after 'warpback', up to the one being typed. Exit status 1\n"
               "tells the shell to offer file names too.",
    .min_args = 1,
    .max_args = ANY_NUMBER,
    .hidden = true,
    .run = run,
};
