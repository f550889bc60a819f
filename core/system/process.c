#include "core/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CONTROL_FD = 3, OUTPUT_LIMIT = 4 << 20 };

/* The list stays terminated, as exec needs. */
static void words_take(struct words *words, char *word)
{
    VEC_PUSH(words, word);
    VEC_PUSH(words, NULL);
    words->len--;
}

void words_add(struct words *words, const char *word)
{
    words_take(words, xstrdup(word));
}

void words_addf(struct words *words, const char *format, ...)
{
    struct buf word = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&word, format, args);
    va_end(args);
    words_take(words, buf_detach(&word));
}

void words_split(struct words *words, const char *list)
{
    while (*list) {
        size_t len = strcspn(list, " ");
        if (len)
            words_addf(words, "%.*s", (int)len, list);
        list += len + (list[len] == ' ');
    }
}

void words_append(struct words *words, const struct words *more)
{
    VEC_EACH (word, more)
        words_add(words, *word);
}

bool words_contain(const struct words *words, const char *word)
{
    VEC_EACH (each, words)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

void words_release(struct words *words)
{
    VEC_EACH (word, words)
        free(*word);
    VEC_RELEASE(words);
}

pid_t process_start(const struct process_spec *spec, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, spec->output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, spec->output_fd, STDERR_FILENO);
    if (spec->control_fd)
        posix_spawn_file_actions_adddup2(&actions, spec->control_fd, CONTROL_FD);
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

bool process_wait(pid_t pid)
{
    int status = 1;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}

struct background background_start(struct words *argv)
{
    struct background background = {.output_fd = memfd_create("output", MFD_CLOEXEC)};
    struct process_spec spec = {.argv = argv, .output_fd = background.output_fd};
    background.pid = process_start(&spec, &background.error);
    words_release(argv);
    return background;
}

bool background_finish(struct background *background, struct buf *output)
{
    bool ok = background->pid > 0 && process_wait(background->pid);
    if (background->pid < 0)
        buf_printf(output, "error: %s\n", background->error.message);
    size_t len = (size_t)MIN(MAX(lseek(background->output_fd, 0, SEEK_END), 0), OUTPUT_LIMIT);
    buf_reserve(output, len);
    ssize_t got = pread(background->output_fd, output->data + output->len, len, 0);
    buf_set_len(output, output->len + (size_t)MAX(got, 0));
    close(background->output_fd);
    return ok;
}

char *own_executable(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    return path ? path : xstrdup("warpback");
}

size_t core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
