/* Commands that print a file, and the part of it that their output shows. */
#ifndef IMPORT_TRANSCRIPT_SHELL_READS_H
#define IMPORT_TRANSCRIPT_SHELL_READS_H

#include "import/transcript/excerpts.h"
#include "import/transcript/outcome.h"
#include "import/transcript/shell.h"

struct shell_read {
    struct shell_word file;
    struct excerpt excerpt;
    struct buf text; /* for the excerpt; the caller releases it */
};

/* For a pipeline that printed all of the output. `first` and `last` may be one command. */
bool shell_read_output(struct shell_read *read, const struct shell_command *first,
                       const struct shell_command *last, const struct outcome *outcome);
/* For `cat FILE` in a terminal: what lies between its prompt and the next. */
bool shell_read_screen(struct shell_read *read, const struct shell_command *command,
                       struct str screen);

#endif
