#include "core/system/embedded.h"

#include <string.h>

#include "core/base/memory.h"

struct str embedded_text(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return (struct str){file->data, file->len};
    fatal("bug: '%s' is not embedded", name);
}
