/* Files that the build puts inside the binary (see EMBEDDED in the Makefile). */
#ifndef CORE_SYSTEM_EMBEDDED_H
#define CORE_SYSTEM_EMBEDDED_H

#include "core/base/str.h"

struct embedded_file {
    const char *name; /* its path in the source tree; NULL ends the table */
    const char *data; /* terminated */
    size_t len;
};

extern const struct embedded_file embedded_files[];

/* Absent if there is no such file. */
struct str embedded_find(const char *name);
/* For a file that must be there. */
struct str embedded_text(const char *name);

#endif
