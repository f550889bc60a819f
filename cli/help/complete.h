/* What may come next on a command line, for completion.bash and completion.zsh. */
#ifndef CLI_HELP_COMPLETE_H
#define CLI_HELP_COMPLETE_H

#include <stddef.h>

enum file_fit { FILES_DO_NOT_FIT, FILES_FIT };

/*
 * Prints what the last of `words` may become, one a line: the whole word, a tab, a description.
 * The words printed need no quoting in a shell.
 */
enum file_fit complete_print(const char *const *words, size_t count);

#endif
