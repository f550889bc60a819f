#include "gpu/sandbox/descriptors.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
};

ssize_t descriptors_send(int socket, struct str bytes, const int *fds, size_t count, int flags)
{
    union rights rights = {.bytes = {0}};
    rights.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof *fds),
                                     .cmsg_level = SOL_SOCKET,
                                     .cmsg_type = SCM_RIGHTS};
    if (count)
        memcpy(CMSG_DATA(&rights.header), fds, count * sizeof *fds);
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)bytes.data, bytes.len},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = count ? CMSG_SPACE(count * sizeof *fds) : 0};
    return sendmsg(socket, &message, flags | MSG_NOSIGNAL);
}

ssize_t descriptors_receive(int socket, struct iovec *buffer, int *fd, int flags)
{
    union rights rights = {.bytes = {0}};
    /* Room for exactly one: the kernel drops any others. */
    struct msghdr message = {.msg_iov = buffer,
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(sizeof *fd)};
    ssize_t len = recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
    if (len >= 0 && rights.header.cmsg_type == SCM_RIGHTS &&
        rights.header.cmsg_len == CMSG_LEN(sizeof *fd)) {
        if (*fd >= 0)
            close(*fd);
        memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
    }
    return len;
}
