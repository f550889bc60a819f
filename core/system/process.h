/* Starting programs, and waiting for them. */
#ifndef CORE_SYSTEM_PROCESS_H
#define CORE_SYSTEM_PROCESS_H

#include <sys/types.h>

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/words.h"

struct process_spec {
    struct words *argv;
    struct words *env;   /* NULL inherits ours */
    const int *input_fd; /* its stdin; NULL for none */
    int output_fd;       /* its stdout */
    int error_fd;        /* its stderr, or 0 to share output_fd */
    int control_fd;      /* its descriptor 3, or 0 for none */
    bool detached;       /* in a session of its own, away from the terminal */
};

/* The child's id, or -1. */
pid_t process_start(const struct process_spec *spec, struct error *error);
/* Its exit status, or minus the signal that ended it. `on_signal` hears of ours, or is NULL. */
int process_wait(pid_t pid, void (*on_signal)(void));

/* A program whose output is collected while other work goes on. */
struct capture {
    pid_t pid;
    int output_fd;
    struct error error;
};

/* Releases `argv`. A program that cannot start fails in capture_finish. */
struct capture capture_start(struct words *argv);
/* Waits, and appends what it printed, and the signal if one ended it. */
bool capture_finish(struct capture *capture, struct buf *output);

/* The path of this program. The caller frees it. */
char *own_executable(void);

#endif
