#include "core/system/embedded.h"

#include <string.h>

#include "core/base/memory.h"

struct str embedded_find(const char *name)
{
    for (const struct embedded_file *file = embedded_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return (struct str){file->data, file->len};
    return (struct str){0};
}

struct str embedded_text(const char *name)
{
    struct str text = embedded_find(name);
    if (!text.data)
        fatal("bug: '%s' is not embedded", name);
    return text;
}
