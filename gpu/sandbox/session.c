#include "gpu/sandbox/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/units.h"
#include "core/system/files.h"
#include "core/system/machine.h"
#include "core/system/thread.h"
#include "gpu/cache.h"
#include "gpu/sandbox/descriptors.h"
#include "gpu/sandbox/policy.h"

enum {
    READ_SIZE = 1 << 20,
    MESSAGE_LIMIT = 64 << 20,
    OUTPUT_KEPT = 32 << 10, /* at each end */
    OUTPUT_LIMIT = 256 << 20,
    PROCESS_LIMIT = 512,
    TICK_MS = 50,
    DEATH_WAIT_MS = 30 * 1000,
};

struct session {
    struct session_spec spec;
    struct scratch scratch;
    int fds[FORK_FD_COUNT];
    int received_fd;
    pid_t pid;
    struct buf input;
    size_t input_taken;
    struct buf output_head, output_tail;
    size_t output_bytes;
    double waited_s, next_usage_check;
    enum ending ending;
    struct error ending_text;
};

static void read_output(struct session *session)
{
    char chunk[1 << 16];
    ssize_t len = read(session->fds[FORK_OUTPUT], chunk, sizeof chunk);
    if (len == 0) {
        close(session->fds[FORK_OUTPUT]);
        session->fds[FORK_OUTPUT] = -1;
    }
    struct str text = {chunk, (size_t)MAX(len, 0)};
    size_t for_head = OUTPUT_KEPT - session->output_head.len;
    session->output_bytes += text.len;
    buf_add(&session->output_head, str_slice(text, 0, for_head));
    struct buf *tail = &session->output_tail;
    buf_add(tail, str_from(text, for_head));
    if (tail->len > OUTPUT_KEPT) {
        memmove(tail->data, tail->data + tail->len - OUTPUT_KEPT, OUTPUT_KEPT);
        buf_set_len(tail, OUTPUT_KEPT);
    }
}

/* The worker sends the fork's id, and later its exit code or minus its signal. */
static bool read_status(struct session *session, int *value)
{
    struct pollfd status = {.fd = session->fds[FORK_STATUS], .events = POLLIN};
    int ready;
    while ((ready = poll(&status, 1, DEATH_WAIT_MS)) < 0 && errno == EINTR)
        continue;
    return ready > 0 && recv(status.fd, value, sizeof *value, 0) == sizeof *value;
}

/* The worker kills the process group when we stop talking, and answers once it is dead. */
static bool kill_group(struct session *session, int *code)
{
    shutdown(session->fds[FORK_STATUS], SHUT_WR);
    bool reported = read_status(session, code);
    if (!reported && session->pid > 0)
        kill(-session->pid, SIGKILL);
    return reported;
}

static void end(struct session *session, enum ending ending, const char *text)
{
    if (session->ending)
        return;
    session->ending = ending;
    error_set(&session->ending_text, "%s", text);
    kill_group(session, &(int){0});
}

static void explain_death(struct session *session)
{
    struct error *text = &session->ending_text;
    int code = 0;
    if (session->ending)
        return;
    session->ending = ENDING_KILLED;
    if (!kill_group(session, &code)) {
        error_set(text, "was lost with the Python worker");
    } else if (code == -SIGKILL || code == -SIGTERM) {
        error_set(text, "was killed from outside with signal %d (%s)", -code, strsignal(-code));
    } else if (code < 0) {
        session->ending = ENDING_CRASHED;
        error_set(text, "crashed with signal %d (%s)", -code, strsignal(-code));
    } else {
        session->ending = ENDING_EXITED;
        error_set(text, "exited with status %d before it had finished", code);
    }
}

static void enforce_limits(struct session *session)
{
    const struct session_spec *spec = &session->spec;
    struct error text;
    struct usage usage = {0};
    if (seconds_now() >= session->next_usage_check) {
        usage = usage_of_group(session->pid);
        session->next_usage_check = seconds_now() + TICK_MS / 1000.0;
    }
    if (spec->cancel && atomic_load(spec->cancel)) {
        end(session, ENDING_CANCELLED, "was cancelled");
    } else if (session->waited_s > spec->limit_s) {
        error_set(&text, "did not finish within %g s", spec->limit_s);
        end(session, ENDING_TIMEOUT, text.message);
    } else if (spec->is_overdue && spec->is_overdue(spec->context, &text)) {
        end(session, ENDING_TIMEOUT, text.message);
    } else if (usage.resident_bytes > spec->memory_limit) {
        error_set(&text, "used more than %s of memory", format_bytes(spec->memory_limit).text);
        end(session, ENDING_MEMORY, text.message);
    } else if (usage.processes > PROCESS_LIMIT) {
        end(session, ENDING_MISBEHAVED, "started too many processes");
    } else if (session->output_bytes > OUTPUT_LIMIT) {
        end(session, ENDING_MISBEHAVED, "printed without end");
    }
}

static void read_channel(struct session *session)
{
    struct buf *input = &session->input;
    buf_reserve(input, READ_SIZE);
    ssize_t len = descriptors_receive(session->fds[FORK_CHANNEL],
                                      &(struct iovec){input->data + input->len, READ_SIZE},
                                      &session->received_fd, MSG_DONTWAIT);
    if (len > 0) {
        buf_set_len(input, input->len + (size_t)len);
    } else if (len == 0 || errno == ECONNRESET) {
        close(session->fds[FORK_CHANNEL]); /* its exit status follows, or the time limit does */
        session->fds[FORK_CHANNEL] = -1;
    }
}

/* Waits a moment for the channel, and keeps watch meanwhile. */
static void wait_once(struct session *session, short channel_events)
{
    struct pollfd fds[FORK_FD_COUNT];
    for (int i = 0; i < FORK_FD_COUNT; i++)
        fds[i] = (struct pollfd){.fd = session->fds[i],
                                 .events = i == FORK_CHANNEL ? channel_events : POLLIN};
    double start = seconds_now();
    poll(fds, FORK_FD_COUNT, TICK_MS);
    if (fds[FORK_OUTPUT].revents)
        read_output(session);
    if (fds[FORK_CHANNEL].revents & ~POLLOUT)
        read_channel(session);
    else if (fds[FORK_STATUS].revents)
        explain_death(session);
    enforce_limits(session);
    session->waited_s += seconds_now() - start;
}

static void drop_taken_input(struct session *session)
{
    struct buf *input = &session->input;
    if (session->input_taken) {
        memmove(input->data, input->data + session->input_taken, input->len - session->input_taken);
        buf_set_len(input, input->len - session->input_taken);
    }
    session->input_taken = 0;
}

static json_t *receive_message(struct session *session)
{
    drop_taken_input(session);
    size_t searched = 0, newline;
    while ((newline = str_find(str_from(buf_str(&session->input), searched), "\n")) ==
           STR_NOT_FOUND) {
        searched = session->input.len;
        if (searched > MESSAGE_LIMIT)
            end(session, ENDING_MISBEHAVED, "sent an endless message");
        if (session->ending)
            return NULL;
        wait_once(session, POLLIN);
    }
    session->input_taken = searched + newline + 1;
    json_t *message = json_loadb(session->input.data, session->input_taken, JSON_ALLOW_NUL, NULL);
    if (json_is_object(message))
        return message;
    json_decref(message);
    end(session, ENDING_MISBEHAVED, "wrote nonsense to its supervisor");
    return NULL;
}

json_t *session_receive(struct session *session)
{
    json_t *message;
    while ((message = receive_message(session)) && json_object_get(message, "event")) {
        if (session->spec.on_event)
            session->spec.on_event(session->spec.context, session, message);
        json_decref(message);
    }
    return message;
}

void session_send_with_file(struct session *session, json_t *message, int fd)
{
    struct buf text = {0};
    json_append(&text, message);
    buf_putc(&text, '\n');
    for (struct str rest = buf_str(&text); rest.len && !session->ending;) {
        ssize_t sent = descriptors_send(session->fds[FORK_CHANNEL], rest, &fd,
                                        fd >= 0 && rest.len == text.len, MSG_DONTWAIT);
        if (sent > 0)
            rest = str_from(rest, (size_t)sent);
        else
            wait_once(session, POLLOUT);
    }
    buf_release(&text);
    json_decref(message);
}

void session_send(struct session *session, json_t *message)
{
    session_send_with_file(session, message, -1);
}

int session_received_file(const struct session *session)
{
    return session->received_fd;
}

json_t *session_call(struct session *session, json_t *message)
{
    session_send(session, message);
    return session->ending ? NULL : session_receive(session);
}

struct fork_request {
    const char *scratch, *gpu;
    struct confinement sandbox;
    struct strings includes;
    struct strings exec; /* a command that takes Python's place, or empty */
};

#define RECORD fork_request
static const struct codec fork_request_codec = RECORD_CODEC(
    FIELD(scratch), FIELD(gpu), FIELD_NAMED("rules", sandbox.rules, POINTER_TO(&strings_codec)),
    FIELD_NAMED("filter", sandbox.filter, &string_codec), FIELD(includes), FIELD(exec));

static void write_fork_request(const struct session *session, const struct worker *worker,
                               struct buf *out)
{
    const struct session_spec *spec = &session->spec;
    struct arena arena = {0};
    char *executable = own_executable();
    struct fork_request request = {session->scratch.path, .gpu = spec->gpu ? spec->gpu : ""};
    struct sandbox_policy policy = {.scratch = session->scratch.path,
                                    .also_writable = spec->also_writable,
                                    .gpu = spec->gpu != NULL,
                                    .traced = spec->traced,
                                    .landlock_abi = worker_toolchain(worker)->landlock_abi};
    VEC_EACH (path, &worker_toolchain(worker)->readable)
        ARENA_PUSH(&arena, &policy.readable, *path);
    VEC_EACH (path, &worker_toolchain(worker)->profiler_folders)
        if (spec->traced)
            ARENA_PUSH(&arena, &policy.readable, *path);
    if (spec->also_readable)
        ARENA_PUSH(&arena, &policy.readable, spec->also_readable);
    request.includes = spec->includes;
    VEC_EACH (folder, &spec->includes)
        ARENA_PUSH(&arena, &policy.readable, *folder);
    for (int kind = 0; kind < CACHE_KIND_COUNT; kind++) {
        char *folder = cache_path(cache_kind_names[kind]);
        /* A rule needs its folder now. If it cannot be made, the first build will say so. */
        folder_make(folder, &(struct error){0});
        ARENA_PUSH(&arena, &policy.readable, arena_strdup(&arena, folder));
        free(folder);
    }
    if (spec->runs_build_step) {
        ARENA_PUSH(&arena, &policy.readable, executable);
        ARENA_PUSH(&arena, &request.exec, executable);
        ARENA_PUSH(&arena, &request.exec, "build-step");
    }
    request.sandbox = sandbox_confinement(&policy, &arena);
    codec_append(out, &fork_request_codec, &request);
    arena_release(&arena);
    free(executable);
}

static bool request_fork(struct session *session, struct worker *worker, struct error *error)
{
    int theirs[FORK_FD_COUNT];
    bool ok = true;
    for (int i = 0; i < FORK_FD_COUNT; i++) {
        int pair[2] = {-1, -1};
        int type = i == FORK_STATUS ? SOCK_SEQPACKET : SOCK_STREAM;
        if (i == FORK_OUTPUT ? pipe2(pair, O_CLOEXEC)
                             : socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, pair))
            ok = error_set(error, "cannot start a process: %s", strerror(errno));
        session->fds[i] = pair[0];
        theirs[i] = pair[1];
    }
    fcntl(session->fds[FORK_OUTPUT], F_SETFL, O_NONBLOCK);
    struct buf request = {0};
    write_fork_request(session, worker, &request);
    ok = ok && worker_fork(worker, buf_str(&request), theirs, error);
    buf_release(&request);
    for (int i = 0; i < FORK_FD_COUNT; i++)
        close(theirs[i]);
    return ok && (read_status(session, &session->pid) ||
                  error_set(error, "the Python worker did not answer"));
}

/* The fork's first message says whether it could sandbox itself. No log's code has run yet. */
static bool await_confinement(struct session *session, struct error *error)
{
    json_t *greeting = session_receive(session);
    bool ok = json_get_flag(greeting, "ready");
    if (!ok)
        error_set(error, "a sandboxed process could not start: %s",
                  greeting ? json_get_string(greeting, "error") : session->ending_text.message);
    json_decref(greeting);
    return ok;
}

struct session *session_start(struct worker *worker, const struct session_spec *spec,
                              struct error *error)
{
    if (!spec->sandbox_optional && !sandbox_available(error))
        return NULL;
    struct session *session = xcalloc(1, sizeof *session);
    *session = (struct session){.spec = *spec, .fds = {-1, -1, -1}, .received_fd = -1};
    if (!spec->memory_limit)
        session->spec.memory_limit = allowance().bytes / 4 * 3;
    if (scratch_make(&session->scratch, error) && request_fork(session, worker, error) &&
        await_confinement(session, error))
        return session;
    session_free(session);
    return NULL;
}

void session_stop(struct session *session)
{
    if (session->pid > 0)
        end(session, ENDING_CANCELLED, "was stopped");
}

/* A descriptor that is on its way keeps its lock until the worker closes the socket. */
void session_stop_holding(struct session *session, int lock)
{
    if (!session->ending && lock >= 0 && usage_of_group(session->pid).processes == 1 &&
        descriptors_send(session->fds[FORK_STATUS], str_of("stop"), &lock, 1, 0) > 0)
        session->ending = ENDING_CANCELLED;
    session_stop(session);
}

void session_free(struct session *session)
{
    if (!session)
        return;
    session_stop(session);
    close(session->received_fd);
    for (int i = 0; i < FORK_FD_COUNT; i++)
        close(session->fds[i]);
    scratch_remove(&session->scratch);
    buf_release(&session->input);
    buf_release(&session->output_head);
    buf_release(&session->output_tail);
    free(session);
}

void session_renew_limit(struct session *session)
{
    session->waited_s = 0;
}

enum ending session_ending(const struct session *session)
{
    return session->ending;
}

const char *session_ending_text(const struct session *session)
{
    return session->ending_text.message;
}

void session_output(struct session *session, struct buf *out)
{
    read_output(session);
    size_t kept = session->output_head.len + session->output_tail.len;
    buf_add(out, buf_str(&session->output_head));
    if (session->output_bytes > kept)
        buf_printf(out, "\n[%s left out]\n",
                   format_bytes((int64_t)(session->output_bytes - kept)).text);
    buf_add(out, buf_str(&session->output_tail));
}

const char *session_scratch(const struct session *session)
{
    return session->scratch.path;
}
