#include "gpu/sandbox/warm.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/system/files.h"
#include "core/system/thread.h"
#include "gpu/sandbox/python.h"

enum { DEFAULT_MINUTES = 10, ANSWER_WAIT_MS = 5000, NAME_DIGITS = 12, PROC_FILE_LIMIT = 1 << 20 };

double warm_minutes(void)
{
    const char *setting = getenv("WARPBACK_WARM_MINUTES");
    double minutes = setting && *setting ? strtod(setting, NULL) : DEFAULT_MINUTES;
    return minutes > 0 ? MIN(minutes, 1e6) : 0;
}

/* Machines may share the cache, but a FIFO reaches no further than its own. */
static char *bell_folder(void)
{
    struct utsname machine;
    uname(&machine);
    char *name =
        xasprintf("warm-%.*s", NAME_DIGITS, hash_hex(hash_of(str_of(machine.nodename))).text);
    char *folder = cache_path(name);
    free(name);
    return folder;
}

static bool is_private(const char *folder)
{
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IRWXG | S_IRWXO));
}

static struct words bells_in(const char *folder)
{
    struct words bells = {0};
    DIR *listing = is_private(folder) ? opendir(folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            words_addf(&bells, "%s/%s", folder, entry->d_name);
    if (listing)
        closedir(listing);
    return bells;
}

static struct buf read_proc(pid_t pid, const char *name)
{
    struct buf text = {0};
    char *path = xasprintf("/proc/%d/%s", pid, name);
    file_read(path, PROC_FILE_LIMIT, &text, &(struct error){0});
    free(path);
    return text;
}

static pid_t parent_of(pid_t pid)
{
    struct buf status = read_proc(pid, "status");
    const char *field = strstr(buf_cstr(&status), "\nPPid:");
    pid_t parent = field ? (pid_t)strtol(field + strlen("\nPPid:"), NULL, 10) : 0;
    buf_release(&status);
    return parent;
}

static bool started_with(pid_t pid, const char *setting)
{
    struct buf environment = read_proc(pid, "environ");
    bool found = false;
    for (size_t at = 0; !found && at < environment.len; at += strlen(environment.data + at) + 1)
        found = strcmp(environment.data + at, setting) == 0;
    buf_release(&environment);
    return found;
}

/* As in "SLURM_JOB_ID=7", or NULL outside a job. The caller frees it. */
static char *job_setting(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (getenv(names[i]))
            return xasprintf("%s=%s", names[i], getenv(names[i]));
    return NULL;
}

/* Our oldest ancestor within the job: its script or its shell. */
static pid_t job_leader(const char *setting)
{
    pid_t leader = getpid();
    for (pid_t parent; (parent = parent_of(leader)) > 0 && started_with(parent, setting);)
        leader = parent;
    return leader;
}

/* systemd gives each terminal a group of its own, but sets the limits on the user's. */
static void add_control_groups(struct hasher *hasher)
{
    static const char *const terminals[] = {"/session-", "/tmux-spawn-", "/vte-spawn-"};
    struct buf groups = read_proc(getpid(), "cgroup");
    for (struct str rest = buf_str(&groups), line; str_next_line(&rest, &line);) {
        for (size_t i = 0; i < COUNT_OF(terminals); i++)
            if (str_contains(line, "/user.slice/") && str_contains(line, terminals[i]))
                line = str_of("a terminal");
        hasher_add(hasher, line);
    }
    buf_release(&groups);
}

/* All that a fork inherits, and that would be otherwise if we started Python now. */
static struct hash environment_hash(struct str python, const char *support)
{
    static const char *const inherited[] = {
        "Uid:",        "Gid:",    "Groups:",       "Umask:",       "Cap",
        "NoNewPrivs:", "Seccomp", "Cpus_allowed:", "Mems_allowed:"};
    static const char *const namespaces[] = {"mnt", "net", "pid", "user", "ipc"};
    struct hasher hasher;
    struct words variables = python_environment();
    struct buf status = read_proc(getpid(), "status"), limits = read_proc(getpid(), "limits");
    hasher_init(&hasher);
    hasher_add(&hasher, python);
    hasher_add(&hasher, str_of(support));
    VEC_EACH (variable, &variables)
        hasher_add(&hasher, str_of(*variable));
    for (struct str rest = buf_str(&status), line; str_next_line(&rest, &line);)
        for (size_t i = 0; i < COUNT_OF(inherited); i++)
            if (str_starts_with(line, inherited[i]))
                hasher_add(&hasher, line);
    buf_printf(&limits, "%d", getpriority(PRIO_PROCESS, 0));
    for (size_t i = 0; i < COUNT_OF(namespaces); i++) {
        char *path = xasprintf("/proc/self/ns/%s", namespaces[i]);
        struct stat namespace = {0};
        stat(path, &namespace);
        buf_printf(&limits, " %llu", (unsigned long long)namespace.st_ino);
        free(path);
    }
    hasher_add(&hasher, buf_str(&limits));
    add_control_groups(&hasher);
    words_release(&variables);
    buf_release(&status);
    buf_release(&limits);
    return hasher_finish(&hasher);
}

struct warm_place warm_place_of(struct str python, const char *support)
{
    char *folder = bell_folder(), *job = job_setting();
    struct warm_place place = {.job_leader = job ? job_leader(job) : 0};
    if (warm_minutes() > 0 && python.len && place.job_leader != getpid() &&
        (mkdir(folder, S_IRWXU), is_private(folder))) {
        char *toolchain = xasprintf(
            "%.*s %s", STR_ARG(str_slice(python, 0, str_find(python, "\n"))), job ? job : "");
        place.toolchain_prefix =
            xasprintf("%s/%.*s-", folder, NAME_DIGITS, hash_hex(hash_of(str_of(toolchain))).text);
        place.prefix = xasprintf("%s%.*s-", place.toolchain_prefix, NAME_DIGITS,
                                 hash_hex(environment_hash(python, support)).text);
        free(toolchain);
    }
    free(folder);
    free(job);
    return place;
}

void warm_place_release(struct warm_place *place)
{
    free(place->toolchain_prefix);
    free(place->prefix);
}

/* A listening socket under a name that the kernel chooses, which goes into the request. */
static int listen_for_worker(json_t *request)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t len = sizeof address;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
        listen(listener, SOMAXCONN) == 0 &&
        getsockname(listener, (struct sockaddr *)&address, &len) == 0)
        json_put_string(request, "socket", address.sun_path + 1);
    return listener;
}

/* Anyone may connect to such a name, so the peer has to be the process that the bell names. */
static int accept_worker(int listener, int bell, pid_t worker)
{
    double deadline = seconds_now() + ANSWER_WAIT_MS / 1e3;
    struct pollfd fds[] = {{.fd = listener, .events = POLLIN}, {.fd = bell}};
    while (seconds_now() < deadline && poll(fds, COUNT_OF(fds), ANSWER_WAIT_MS) > 0 &&
           fds[0].revents) {
        int control = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        struct ucred peer = {0};
        getsockopt(control, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        if (peer.pid == worker && peer.uid == geteuid())
            return control;
        close(control);
    }
    return -1;
}

/* `wish` is "serve", "describe" or "stop". A bell that nobody answers is removed. */
static int ring(const char *path, const char *wish)
{
    const int flags = O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW;
    json_t *request = json_pack("{ss si}", "wish", wish, "pid", getpid());
    int listener = listen_for_worker(request), control = -1;
    /* `bell` shows whether the FIFO has a reader. `writer` reads too, so it raises no SIGPIPE. */
    int bell = open(path, O_WRONLY | flags), writer = bell < 0 ? -1 : open(path, O_RDWR | flags);
    struct buf line = {0};
    json_append(&line, request);
    buf_putc(&line, '\n');
    bool rang =
        writer >= 0 && json_object_get(request, "socket") && fd_write(writer, buf_str(&line));
    close(writer);
    if (rang)
        control = accept_worker(listener, bell, (pid_t)strtol(strrchr(path, '-') + 1, NULL, 10));
    if (control < 0)
        unlink(path);
    close(bell);
    close(listener);
    buf_release(&line);
    json_decref(request);
    return control;
}

int warm_connect(const struct warm_place *place)
{
    if (!place->prefix)
        return -1;
    char *folder = bell_folder();
    struct words bells = bells_in(folder);
    int control = -1;
    VEC_EACH (bell, &bells) {
        if (control < 0 && str_starts_with(str_of(*bell), place->prefix))
            control = ring(*bell, "serve");
        else if (str_starts_with(str_of(*bell), place->toolchain_prefix))
            unlink(*bell); /* a worker ends when its bell is gone */
    }
    words_release(&bells);
    free(folder);
    return control;
}

bool warm_write_stay_request(const struct warm_place *place, struct buf *out)
{
    /* Packing fails for a prefix that is NULL, or is not UTF-8. */
    json_t *request = json_pack("{s{ss sf si}}", "stay", "prefix", place->prefix, "idle_s",
                                60 * warm_minutes(), "job_leader", place->job_leader);
    json_append(out, request);
    json_decref(request);
    return out->len;
}

#define RECORD warm_worker
const struct codec warm_worker_codec =
    RECORD_CODEC(FIELD(pid), FIELD(python), FIELD(torch), FIELD(commands), FIELD(idle_left_s));

static bool receive(int control, struct arena *arena, struct warm_worker *worker)
{
    char message[8192];
    ssize_t len = poll(&(struct pollfd){.fd = control, .events = POLLIN}, 1, ANSWER_WAIT_MS) > 0
                      ? recv(control, message, sizeof message, 0)
                      : 0;
    return len > 0 &&
           codec_parse(&warm_worker_codec, (struct str){message, (size_t)len}, arena, worker);
}

struct warm_workers warm_list(bool stop, struct arena *arena)
{
    char *folder = bell_folder();
    struct words bells = bells_in(folder);
    struct warm_workers workers = {0};
    VEC_EACH (bell, &bells) {
        struct warm_worker worker;
        int control = ring(*bell, stop ? "stop" : "describe");
        if (control < 0)
            continue;
        if (receive(control, arena, &worker))
            ARENA_PUSH(arena, &workers, worker);
        receive(control, arena, &worker); /* the socket closes once it has done as it was told */
        close(control);
    }
    words_release(&bells);
    free(folder);
    return workers;
}
