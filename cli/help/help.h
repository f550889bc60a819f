/* --help, built from the table of commands. */
#ifndef CLI_HELP_HELP_H
#define CLI_HELP_HELP_H

#include "cli/command.h"

/* The first command's help also lists the others. */
void help_print(const struct command *command);

#endif
