#include "gpu/sandbox/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/system/embedded.h"
#include "core/system/files.h"
#include "core/system/thread.h"
#include "gpu/cache.h"
#include "gpu/sandbox/descriptors.h"
#include "gpu/sandbox/python.h"
#include "gpu/sandbox/warm.h"

enum { MESSAGE_LIMIT = 128 * 1024, CANCEL_CHECK_MS = 50, START_LIMIT_S = 600 };

struct worker {
    struct capture process;
    int control;
    bool stays; /* after we have gone */
    bool has_greeted;
    struct toolchain toolchain; /* from its greeting */
    struct arena arena;
    struct cache_entry support;
    char *support_folder;
};

static bool is_support_file(const struct embedded_file *file)
{
    return str_starts_with(str_of(file->name), "gpu/");
}

static bool unpack_support(struct cache_entry *entry, const atomic_bool *cancel,
                           struct error *error)
{
    struct hasher hasher;
    hasher_init(&hasher);
    for (const struct embedded_file *file = embedded_files; file->name; file++) {
        if (is_support_file(file)) {
            hasher_add(&hasher, str_of(file->name));
            hasher_add(&hasher, (struct str){file->data, file->len});
        }
    }
    bool ok = cache_open(entry, CACHE_SUPPORT, hasher_finish(&hasher), false, cancel, error);
    if (!ok || !entry->draft)
        return ok;
    for (const struct embedded_file *file = embedded_files; ok && file->name; file++) {
        char *path = xasprintf("%s/%s", entry->draft, file->name);
        ok = !is_support_file(file) ||
             (folder_make_parent(path, error) &&
              file_write(path, (struct str){file->data, file->len}, error));
        free(path);
    }
    return ok && cache_publish(entry, error);
}

static bool launch(struct worker *worker, const char *python, const struct words *wrapper,
                   struct error *error)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0)
        return error_set(error, "cannot start Python: %s", strerror(errno));
    struct words argv = {0}, env = python_environment();
    if (wrapper)
        words_append(&argv, wrapper);
    words_add(&argv, python);
    words_addf(&argv, "%s/runner/__main__.py", worker->support_folder);
    /* For thread_names.c and renames.c in gpu/runtime. The loader would split the path at these. */
    if (!strpbrk(worker->support_folder, " :")) {
        words_addf(&env, "LD_PRELOAD=%s/runtime.so", worker->support_folder);
        if (!wrapper) /* under the sanitizer, Python must not start anew */
            words_addf(&env, "WARPBACK_PRELOAD=%s/runtime.so", worker->support_folder);
    }
    worker->control = pair[0];
    worker->process.output_fd = memfd_create("worker", MFD_CLOEXEC);
    struct process_spec spec = {.argv = &argv,
                                .env = &env,
                                .output_fd = worker->process.output_fd,
                                .control_fd = pair[1],
                                .detached = true};
    worker->process.pid = process_start(&spec, error);
    close(pair[1]);
    words_release(&argv);
    words_release(&env);
    return worker->process.pid > 0;
}

static bool await_greeting(struct worker *worker, const atomic_bool *cancel)
{
    double deadline = seconds_now() + START_LIMIT_S;
    struct pollfd control = {.fd = worker->control, .events = POLLIN};
    while (poll(&control, 1, CANCEL_CHECK_MS) <= 0)
        if ((cancel && atomic_load(cancel)) || seconds_now() > deadline)
            return false;
    char *message = xmalloc(MESSAGE_LIMIT);
    ssize_t len = recv(worker->control, message, MESSAGE_LIMIT, 0);
    worker->has_greeted =
        len > 0 && codec_parse(&toolchain_codec, (struct str){message, (size_t)len}, &worker->arena,
                               &worker->toolchain);
    free(message);
    return worker->has_greeted;
}

static struct str last_line(struct str text)
{
    struct str line = str_of("it gave no reason");
    for (text = str_trim(text); str_next_line(&text, &line);)
        continue;
    return line;
}

static struct worker *worker_new(const atomic_bool *cancel, struct error *error)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->control = worker->process.output_fd = worker->process.pid = -1;
    if (!unpack_support(&worker->support, cancel, error)) {
        worker_stop(worker, NULL);
        return NULL;
    }
    worker->support_folder = xasprintf("%s/gpu", worker->support.path);
    return worker;
}

/* Frees the worker on failure. */
static bool start(struct worker *worker, const char *python, const struct words *wrapper,
                  const atomic_bool *cancel, struct error *error)
{
    bool launched = launch(worker, python, wrapper, error);
    if (launched && await_greeting(worker, cancel))
        return true;
    struct buf output = {0};
    worker_stop(worker, &output);
    if (launched)
        error_set(error, "'%s' could not import PyTorch: %.*s", python,
                  STR_ARG(last_line(buf_str(&output))));
    buf_release(&output);
    return false;
}

struct worker *worker_start(const char *python, const struct words *wrapper,
                            const atomic_bool *cancel, struct error *error)
{
    struct worker *worker = worker_new(cancel, error);
    return worker && start(worker, python, wrapper, cancel, error) ? worker : NULL;
}

struct worker *worker_find_or_start(const char *python, struct str description,
                                    const atomic_bool *cancel, struct error *error)
{
    struct worker *worker = worker_new(cancel, error);
    if (!worker)
        return NULL;
    struct warm_place place = warm_place_of(description, worker->support_folder);
    worker->control = warm_connect(&place);
    /* A kept worker whose toolchain has changed hangs up instead of greeting. */
    if (worker->control < 0 || !await_greeting(worker, cancel)) {
        close(worker->control);
        worker->control = -1;
        if (!start(worker, python, NULL, cancel, error))
            worker = NULL;
    }
    struct buf stay = {0};
    if (worker && warm_write_stay_request(&place, &stay))
        worker->stays = descriptors_send(worker->control, buf_str(&stay), NULL, 0, 0) >= 0;
    buf_release(&stay);
    warm_place_release(&place);
    return worker;
}

void worker_stop(struct worker *worker, struct buf *output)
{
    if (!worker)
        return;
    struct buf unwanted = {0};
    close(worker->control);
    if (worker->process.pid > 0 && !worker->has_greeted)
        kill(-worker->process.pid, SIGKILL); /* it reads no socket until it has imported */
    if (worker->stays)
        close(worker->process.output_fd);
    else
        capture_finish(&worker->process, output ? output : &unwanted);
    buf_release(&unwanted);
    arena_release(&worker->arena);
    cache_close(&worker->support);
    free(worker->support_folder);
    free(worker);
}

bool worker_is_alive(const struct worker *worker)
{
    struct pollfd control = {.fd = worker->control};
    return poll(&control, 1, 0) <= 0;
}

const struct toolchain *worker_toolchain(const struct worker *worker)
{
    return &worker->toolchain;
}

const char *worker_support(const struct worker *worker)
{
    return worker->support_folder;
}

bool worker_fork(struct worker *worker, struct str request, const int fds[FORK_FD_COUNT],
                 struct error *error)
{
    return descriptors_send(worker->control, request, fds, FORK_FD_COUNT, 0) >= 0 ||
           error_set(error, "the Python worker has gone: %s", strerror(errno));
}
