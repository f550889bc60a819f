/* Whatever a source names, only safe and unhidden paths are read. Some hold the same text again. */
#include <stdint.h>
#include <string.h>

#include "core/lex/neighbours.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct folder {
    struct str text;
    size_t files;
};

static struct str read_file(void *context, const char *path)
{
    struct folder *folder = context;
    if (!bundle_path_is_safe(str_of(path)) || path[0] == '.' || strstr(path, "/."))
        abort();
    return strlen(path) % 3 && folder->files++ < 8 ? folder->text : (struct str){0};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct str text = {(const char *)data, size};
    const char *paths[] = {"/w/a.py", "a.cu", arena_copy(&arena, str_slice(text, 0, 300)).data};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct bundle bundle = {0};
        struct folder folder = {text, 0};
        neighbours_gather(&arena, &(struct neighbourhood){read_file, &folder, paths[i]}, text,
                          &bundle);
        if (bundle_unpack(&arena, bundle_pack(&arena, &bundle), NULL).len != bundle.len ||
            !bundle_path_is_safe(str_of(bundle.items[0].path)))
            abort();
    }
    arena_release(&arena);
    return 0;
}
