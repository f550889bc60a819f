#include "gpu/sandbox/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/fs.h>
#include <nettle/base16.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gpu/sandbox/confine.h"

enum { ABI_WITH_TRUNCATE = 3, SOCKET_TYPE_MASK = 0xf };

#define LOW_32_BITS 0xffffffffU

static bool has_seccomp(void)
{
    return prctl(PR_GET_SECCOMP) >= 0;
}

struct strings sandbox_layers(struct arena *arena)
{
    struct strings layers = {0};
    if (confine_landlock_abi())
        ARENA_PUSH(arena, &layers, arena_printf(arena, "landlock %d", confine_landlock_abi()));
    if (has_seccomp())
        ARENA_PUSH(arena, &layers, "seccomp");
    return layers;
}

bool sandbox_available(struct error *error)
{
    const char *missing = !confine_landlock_abi() ? "Landlock (Linux 5.13 or later)"
                          : !has_seccomp()        ? "seccomp"
                                                  : NULL;
    return !missing || error_set(error,
                                 "no sandbox: this kernel lacks %s; pass --no-sandbox to run the "
                                 "log's code without one",
                                 missing);
}

static void add_rule(struct arena *arena, struct strings *rules, char kind, const char *path)
{
    ARENA_PUSH(arena, rules, arena_printf(arena, "%c%s", kind, path));
}

static void add_matches(struct arena *arena, struct strings *rules, char kind, const char *pattern)
{
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_rule(arena, rules, kind, found.gl_pathv[i]);
    globfree(&found);
}

/* A search path may name the home folder or one above it, and that must not open it up. */
static bool holds_home(const char *path)
{
    const char *home = getenv("HOME");
    char *real = realpath(path, NULL), *real_home = home ? realpath(home, NULL) : NULL;
    struct str rest = str_of(real_home);
    bool holds = real && (strcmp(real, "/") == 0 ||
                          (str_consume(&rest, real) && (!rest.len || rest.data[0] == '/')));
    free(real);
    free(real_home);
    return holds;
}

static struct strings *file_rules(const struct sandbox_policy *policy, struct arena *arena)
{
    struct strings *rules = arena_alloc(arena, sizeof *rules);
    add_matches(arena, rules, RULE_READ,
                "/{usr,bin,sbin,lib,lib32,lib64,sys,proc,nix/store,dev/random,dev/urandom}");
    add_matches(
        arena, rules, RULE_READ,
        "/etc/{ld.so.*,alternatives,passwd,group,nsswitch.conf,localtime,os-release,python*}");
    add_matches(arena, rules, RULE_WRITE_EXISTING, "/dev/{null,zero}");
    VEC_EACH (path, &policy->readable)
        if (!holds_home(*path))
            add_rule(arena, rules, RULE_READ, *path);
    if (policy->gpu) {
        add_matches(arena, rules, RULE_WRITE_EXISTING, "/dev/{nvidia*,dxg}");
        add_rule(arena, rules, RULE_WRITE_EXISTING, "/proc/self/task"); /* CUDA names its threads */
    }
    add_rule(arena, rules, RULE_WRITE, policy->scratch);
    if (policy->also_writable)
        add_rule(arena, rules, RULE_WRITE, policy->also_writable);
    return rules;
}

/* `calls` is separated by spaces. One that this architecture lacks is passed over. */
static void answer_if(scmp_filter_ctx filter, int error_number, const char *calls,
                      unsigned conditions, struct scmp_arg_cmp condition)
{
    char *names = xstrdup(calls), *rest = names;
    for (const char *name; (name = strsep(&rest, " "));) {
        int call = seccomp_syscall_resolve_name(name);
        if (call >= 0)
            seccomp_rule_add_array(filter, SCMP_ACT_ERRNO((unsigned)error_number), call, conditions,
                                   &condition);
    }
    free(names);
}

static void answer(scmp_filter_ctx filter, int error_number, const char *calls)
{
    answer_if(filter, error_number, calls, 0, (struct scmp_arg_cmp){0});
}

static struct scmp_arg_cmp argument_is(unsigned index, uint32_t value)
{
    return SCMP_CMP(index, SCMP_CMP_MASKED_EQ, LOW_32_BITS, value);
}

static void limit_sockets(scmp_filter_ctx filter, bool traced)
{
    answer_if(filter, EACCES, "socket socketpair", 1, SCMP_A0(SCMP_CMP_NE, AF_UNIX));
    /* A datagram needs no connection to reach a socket outside. Unix takes "raw" as datagram. */
    answer_if(filter, EACCES, "socket socketpair", 1,
              SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_DGRAM));
    answer_if(filter, EACCES, "socket socketpair", 1,
              SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, SOCK_RAW));
    if (!traced)
        answer(filter, ENOENT, "connect");
}

static void limit_other_processes(scmp_filter_ctx filter, int64_t landlock_abi)
{
    /* All stay in one process group, so that one signal ends them. Tools expect these to work. */
    answer(filter, 0, "setsid setpgid");
    answer(
        filter, 0,
        "setpriority ioprio_set sched_setparam sched_setscheduler sched_setattr sched_setaffinity");
    answer_if(filter, EPERM, "prlimit64 migrate_pages move_pages", 1, SCMP_A0(SCMP_CMP_NE, 0));
    answer(filter, EPERM, "ptrace process_vm_readv process_vm_writev pidfd_getfd");
    answer(filter, EPERM,
           "shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl mq_open "
           "mq_unlink");
    if (landlock_abi >= CONFINE_ABI_WITH_SCOPES)
        return;
    answer_if(filter, EPERM, "kill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", 1,
              SCMP_A0(SCMP_CMP_NE, CONFINE_OWN_PID));
    answer(filter, EPERM, "tkill pidfd_send_signal");
    answer_if(filter, EPERM, "fcntl", 1, argument_is(1, F_SETOWN));
    answer_if(filter, EPERM, "fcntl", 1, argument_is(1, F_SETOWN_EX));
}

/* Landlock guards the contents of files, not their modes, owners or times. */
static void limit_metadata(scmp_filter_ctx filter, int64_t landlock_abi)
{
    enum { FCHMODAT2 = 452, SETXATTRAT = 463, REMOVEXATTRAT = 466, FILE_SETATTR = 469 };
    const int too_new_for_names[] = {FCHMODAT2, SETXATTRAT, REMOVEXATTRAT, FILE_SETATTR};
    answer(filter, 0,
           "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes utimensat futimesat");
    answer(filter, ENOTSUP, "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr");
    for (size_t i = 0; i < COUNT_OF(too_new_for_names); i++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), too_new_for_names[i], 0);
    answer_if(filter, EPERM, "ioctl", 1, argument_is(1, FS_IOC_SETFLAGS));
    if (landlock_abi < ABI_WITH_TRUNCATE) {
        answer(filter, EPERM, "truncate");
        answer(filter, ENOSYS, "openat2");
        answer_if(filter, EPERM, "open", 1,
                  SCMP_A1(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, O_TRUNC));
        answer_if(filter, EPERM, "openat", 1,
                  SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, O_TRUNC));
    }
}

static const char *filter_in_hex(const struct sandbox_policy *policy, struct arena *arena)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    limit_sockets(filter, policy->traced);
    limit_other_processes(filter, policy->landlock_abi);
    limit_metadata(filter, policy->landlock_abi);
    answer(filter, ENOSYS, "io_uring_setup"); /* its operations would bypass this filter */
    answer(filter, EPERM, "open_by_handle_at unshare setns bpf keyctl add_key request_key syslog");
    answer_if(filter, EPERM, "ioctl", 1, argument_is(1, TIOCSTI));

    int fd = memfd_create("filter", MFD_CLOEXEC);
    uint8_t program[16384];
    ssize_t len = seccomp_export_bpf(filter, fd) == 0 ? pread(fd, program, sizeof program, 0) : -1;
    if (len <= 0 || (size_t)len == sizeof program)
        fatal("cannot make the sandbox's system call filter");
    close(fd);
    seccomp_release(filter);
    char *hex = arena_alloc(arena, 2 * (size_t)len + 1);
    base16_encode_update(hex, (size_t)len, program);
    return hex;
}

struct confinement sandbox_confinement(const struct sandbox_policy *policy, struct arena *arena)
{
    return (struct confinement){confine_landlock_abi() ? file_rules(policy, arena) : NULL,
                                has_seccomp() ? filter_in_hex(policy, arena) : NULL};
}
