/* Starting programs, and the clock that limits them. */
#ifndef CORE_SYSTEM_PROCESS_H
#define CORE_SYSTEM_PROCESS_H

#include <sys/types.h>

#include "core/base/buf.h"
#include "core/base/error.h"

/* An argument or environment list that owns its words. Empty when zeroed. */
struct words {
    char **items;
    size_t len, capacity;
};

void words_add(struct words *words, const char *word);
void words_addf(struct words *words, const char *format, ...) PRINTF_LIKE(2);
/* `list` is separated by single spaces. */
void words_split(struct words *words, const char *list);
void words_append(struct words *words, const struct words *more);
bool words_contain(const struct words *words, const char *word);
void words_release(struct words *words);

struct process_spec {
    struct words *argv;
    struct words *env; /* NULL inherits ours */
    int output_fd;     /* its stdout and stderr; it has no stdin */
    int control_fd;    /* its descriptor 3, or 0 for none */
    bool detached;     /* in a session of its own, away from the terminal */
};

/* The child's id, or -1. */
pid_t process_start(const struct process_spec *spec, struct error *error);
/* Whether it ended with status 0. */
bool process_wait(pid_t pid);

/* A program whose output is collected while other work goes on. */
struct background {
    pid_t pid;
    int output_fd;
    struct error error;
};

/* Releases `argv`. A program that cannot start fails in background_finish. */
struct background background_start(struct words *argv);
/* Waits, and appends what it printed. */
bool background_finish(struct background *background, struct buf *output);

/* The path of this program. The caller frees it. */
char *own_executable(void);
size_t core_count(void);
double seconds_now(void);

#endif
