#include "gpu/sandbox/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Landlock's interface, stated here because distributions' headers lag behind their kernels. */
enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446, PATH_BENEATH = 1 };
enum {
    FS_EXECUTE = 1 << 0,
    FS_WRITE_FILE = 1 << 1,
    FS_READ_FILE = 1 << 2,
    FS_READ_DIR = 1 << 3,
    FS_MAKE_DEVICES = 1 << 6 | 1 << 11,
    FS_ABI_1 = (1 << 13) - 1,
    FS_REFER = 1 << 13,            /* ABI 2 */
    FS_TRUNCATE = 1 << 14,         /* ABI 3 */
    NET_TCP = 3,                   /* ABI 4 */
    SCOPE_SOCKETS_AND_SIGNALS = 3, /* ABI 6 */
};

struct ruleset {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) path_rule {
    uint64_t allowed;
    int32_t fd;
};

int confine_landlock_abi(void)
{
    long abi = syscall(CREATE_RULESET, NULL, 0, 1);
    if (abi < CONFINE_ABI_WITH_SCOPES)
        return abi > 0 ? (int)abi : 0;
    /* Some kernels of RHEL 9 claim the scopes, and refuse that of signals. */
    struct ruleset scoped = {.scopes = SCOPE_SOCKETS_AND_SIGNALS};
    int ruleset = (int)syscall(CREATE_RULESET, &scoped, sizeof scoped, 0);
    if (ruleset < 0)
        return CONFINE_ABI_WITH_SCOPES - 1;
    close(ruleset);
    return (int)abi;
}

static int add_rule(int ruleset, uint64_t handled, const char *rule)
{
    struct path_rule beneath = {FS_EXECUTE | FS_READ_FILE | FS_READ_DIR,
                                open(rule + 1, O_PATH | O_CLOEXEC)};
    struct stat status;
    if (beneath.fd < 0 || fstat(beneath.fd, &status) != 0)
        return 0; /* what is not there needs no rule */
    if (rule[0] == RULE_WRITE)
        beneath.allowed = ~(uint64_t)FS_MAKE_DEVICES;
    else if (rule[0] == RULE_WRITE_EXISTING)
        beneath.allowed |= FS_WRITE_FILE | FS_TRUNCATE;
    if (!S_ISDIR(status.st_mode))
        beneath.allowed &= FS_EXECUTE | FS_READ_FILE | FS_WRITE_FILE | FS_TRUNCATE;
    beneath.allowed &= handled;
    int failure = syscall(ADD_RULE, ruleset, PATH_BENEATH, &beneath, 0) ? errno : 0;
    /* A rule on /proc lasts only while its folder is held open. */
    if (strncmp(rule + 1, "/proc/self", strlen("/proc/self")) != 0)
        close(beneath.fd);
    return failure;
}

static int restrict_files(const char *rules)
{
    int abi = confine_landlock_abi();
    struct ruleset handled = {
        .files = FS_ABI_1 | (abi >= 2 ? FS_REFER : 0) | (abi >= 3 ? FS_TRUNCATE : 0),
        .network = abi >= 4 ? NET_TCP : 0,
        .scopes = abi >= CONFINE_ABI_WITH_SCOPES ? SCOPE_SOCKETS_AND_SIGNALS : 0,
    };
    int ruleset = (int)syscall(CREATE_RULESET, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return errno;
    int failure = 0;
    for (; *rules && !failure; rules += strlen(rules) + 1)
        failure = add_rule(ruleset, handled.files, rules);
    if (!failure && syscall(RESTRICT_SELF, ruleset, 0) != 0)
        failure = errno;
    close(ruleset);
    return failure;
}

/* Root keeps only the right to read files of other owners, within Landlock's rules. */
static int drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct held[2] = {{0}}, kept[2] = {{0}};
    if (syscall(SYS_capget, &header, held) != 0)
        return errno;
    kept[0].effective = kept[0].permitted = held[0].permitted & 1U << CAP_DAC_READ_SEARCH;
    return syscall(SYS_capset, &header, kept) ? errno : 0;
}

static int restrict_calls(struct sock_filter *filter, size_t len)
{
    for (size_t i = 0; i < len; i++)
        if (filter[i].k == CONFINE_OWN_PID)
            filter[i].k = (uint32_t)getpid();
    struct sock_fprog program = {(unsigned short)len, filter};
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) ? errno : 0;
}

int warpback_confine(const char *rules, void *filter, size_t filter_bytes)
{
    int failure = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ? errno : 0;
    if (!failure && rules)
        failure = restrict_files(rules);
    if (!failure)
        failure = drop_capabilities();
    if (!failure && filter_bytes)
        failure = restrict_calls(filter, filter_bytes / sizeof(struct sock_filter));
    return failure;
}
