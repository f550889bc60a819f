/* What a command is, and what every command may use. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "core/store/store.h"

enum exit_status {
    EXIT_OK,
    EXIT_NO, /* a negative answer: versions differ, no match, the kernel failed, input refused */
    EXIT_TROUBLE, /* wrong usage, or could not run */
};

struct flag {
    const char *name;  /* without the dashes; NULL ends a list */
    char letter;       /* its short form, or 0 */
    const char *value; /* what it takes, such as "FILE", or "DIR..." if it may be repeated; NULL for
                          a switch */
    const char *help;
};

enum { MAX_FLAG_LISTS = 5 };

struct given_flag {
    const struct flag *flag;
    const char *value; /* "" for a switch */
};

/* One parsed command line. */
struct invocation {
    const struct command *command;
    VEC(const char *) args;
    size_t args_before_dashes; /* the rest came after "--" */
    VEC(struct given_flag) flags;
    struct store *store;
};

struct command {
    const char *name;
    const char *arguments; /* as in "RUN[:tN]" */
    const char *summary;
    const char *details;  /* paragraphs for --help, or NULL */
    const char *examples; /* one a line */
    const struct flag *flags[MAX_FLAG_LISTS];
    size_t min_args, max_args;
    bool hidden; /* warpback's own child processes */
    enum exit_status (*run)(struct invocation *invocation);
};

#define ANY_NUMBER SIZE_MAX

/* The first runs when no command is named. */
extern const struct command *const commands[];
extern const size_t command_count;
extern const struct flag global_flags[];

/* NULL if there is none. */
const struct command *command_named(const char *name);
/* The command's flags and then the global ones; NULL after the last. */
const struct flag *command_flag_at(const struct command *command, size_t index);

/* The value of a flag's last use, or NULL if it was not given. */
const char *flag_value(const struct invocation *invocation, const char *name);
bool flag_given(const struct invocation *invocation, const char *name);

/* Goes through every use of a flag. */
struct flag_reader {
    const struct invocation *invocation;
    const char *name;
    size_t next;
    const char *value;
};

bool flag_next(struct flag_reader *reader);
/* Complains and is false if more than one of these is given. The list ends with NULL. */
bool flags_exclude(const struct invocation *invocation, const char *const *names);
/* Complains, of the flag `name`, and is false unless the text is such a number. */
bool number_within(const char *name, const char *text, double low, double high, double *value);
/* Leaves *value alone if the flag was not given. Complains and is false if it is out of range. */
bool flag_number(const struct invocation *invocation, const char *name, double low, double high,
                 double *value);

/* The database, opened on first use. Complains and is NULL if that fails. */
struct store *invocation_store(struct invocation *invocation);

/* Prints one harmless line on stderr. Returns EXIT_TROUBLE. */
enum exit_status complain(const char *format, ...) PRINTF_LIKE(1);

#endif
