/* What the user may have meant by a word that names no command or flag. */
#ifndef CLI_HELP_SUGGEST_H
#define CLI_HELP_SUGGEST_H

#include "cli/command.h"

/* NULL if none is near. */
const struct command *nearest_command(const char *word);

/* The end of a message: "; did you mean 'warpback stats'?", or else where to look. */
struct label suggest_command(const char *word);
struct label suggest_flag(const struct command *command, const char *word);

#endif
