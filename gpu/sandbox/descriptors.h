/* Passing open files over a Unix socket. */
#ifndef GPU_SANDBOX_DESCRIPTORS_H
#define GPU_SANDBOX_DESCRIPTORS_H

#include <sys/uio.h>

#include "core/base/str.h"

enum { MOST_DESCRIPTORS = 3 };

/* As send(2), with `count` descriptors. */
ssize_t descriptors_send(int socket, struct str bytes, const int *fds, size_t count, int flags);
/* As recv(2). A descriptor that comes along replaces *fd, which is closed unless it is -1. */
ssize_t descriptors_receive(int socket, struct iovec *buffer, int *fd, int flags);

#endif
