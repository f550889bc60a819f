#include "core/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONTROL_FD = 3, OUTPUT_LIMIT = 4 << 20 };

pid_t process_start(const struct process_spec *spec, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (spec->input_fd)
        posix_spawn_file_actions_adddup2(&actions, *spec->input_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, spec->output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, spec->error_fd ? spec->error_fd : spec->output_fd,
                                     STDERR_FILENO);
    if (spec->control_fd)
        posix_spawn_file_actions_adddup2(&actions, spec->control_fd, CONTROL_FD);
    if (!spec->input_fd)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* Whatever our own parent left open must not reach a log's code. */
    posix_spawn_file_actions_addclosefrom_np(&actions,
                                             spec->control_fd ? CONTROL_FD + 1 : CONTROL_FD);

    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              (spec->detached ? POSIX_SPAWN_SETSID : 0));

    pid_t pid;
    const char *program = spec->argv->items[0];
    int failure = posix_spawnp(&pid, program, &actions, &attributes, spec->argv->items,
                               spec->env ? spec->env->items : environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (failure)
        error_set(error, "cannot run '%s': %s", program, strerror(failure));
    return failure ? -1 : pid;
}

int process_wait(pid_t pid, void (*on_signal)(void))
{
    int status = -1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        if (on_signal)
            on_signal();
    return WIFEXITED(status) ? WEXITSTATUS(status) : WIFSIGNALED(status) ? -WTERMSIG(status) : -1;
}

struct capture capture_start(struct words *argv)
{
    struct capture capture = {.output_fd = memfd_create("output", MFD_CLOEXEC)};
    struct process_spec spec = {.argv = argv, .output_fd = capture.output_fd};
    capture.pid = process_start(&spec, &capture.error);
    words_release(argv);
    return capture;
}

bool capture_finish(struct capture *capture, struct buf *output)
{
    int status = capture->pid > 0 ? process_wait(capture->pid, NULL) : 1;
    if (capture->pid < 0)
        buf_printf(output, "error: %s\n", capture->error.message);
    size_t len = (size_t)MIN(MAX(lseek(capture->output_fd, 0, SEEK_END), 0), OUTPUT_LIMIT);
    buf_reserve(output, len);
    ssize_t got = pread(capture->output_fd, output->data + output->len, len, 0);
    buf_set_len(output, output->len + (size_t)MAX(got, 0));
    close(capture->output_fd);
    if (status < 0)
        buf_printf(output, "\nerror: the program died due to signal %d (%s)\n", -status,
                   strsignal(-status));
    return status == 0;
}

char *own_executable(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : xstrdup("warpback");
}
