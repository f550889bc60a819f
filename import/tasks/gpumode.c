/* A GPU MODE task is the files that its task.yml lists, as the server copies them to one folder. */
#include "import/tasks/layouts.h"

#include <string.h>

#include "core/base/yaml.h"
#include "import/limits.h"
#include "import/tasks/tree.h"

static bool add_file(struct arena *arena, struct bundle *bundle, const char *folder,
                     const json_t *file, struct error *error)
{
    const char *name = json_get_string(file, "name"), *source = json_get_string(file, "source");
    if (!name || !source)
        return error_set(error, "it needs a name and a source");
    if (strcmp(source, "@SUBMISSION@") == 0)
        return true;
    if (source[0] == '/')
        return error_set(error, "the source '%s' is not relative", source);
    struct str text = tree_read(arena, path_in(arena, folder, source), error);
    size_t bytes = text.len;
    VEC_EACH (other, bundle)
        bytes += other->text.len;
    if (bytes > MAX_TASK_BYTES)
        return error_set(error, "the files pass the limit of %d MB", MAX_TASK_BYTES / MEGABYTE);
    return text.data &&
           (bundle_add(arena, bundle, arena_strdup(arena, name), text) ||
            error_set(error, "the name '%s' is taken, or is not a plain relative one", name));
}

static void put_reference_first(struct bundle *bundle)
{
    for (size_t i = 0; i < bundle->len; i++) {
        struct bundle_file file = bundle->items[i];
        if (strcmp(file.path, "reference.py") == 0) {
            memmove(bundle->items + 1, bundle->items, i * sizeof file);
            bundle->items[0] = file;
        }
    }
}

bool gpumode_add_files(struct arena *arena, struct bundle *bundle, const char *path,
                       struct error *error)
{
    struct str text = tree_read(arena, path, error);
    if (!text.data)
        return false;
    struct error why;
    json_t *settings = yaml_parse(text, &why);
    const json_t *files = json_object_get(settings, "files");
    bool ok = json_array_size(files) ||
              error_set(error, "%s: %s", path,
                        settings ? "not a GPU MODE task: it lists no files" : why.message);
    bundle_add(arena, bundle, "task.yml", text);
    for (size_t i = 0; ok && i < json_array_size(files); i++)
        ok = add_file(arena, bundle, path_folder(arena, path), json_array_get(files, i), &why) ||
             error_set(error, "%s: item %zu of files: %s", path, i + 1, why.message);
    json_decref(settings);
    put_reference_first(bundle);
    return ok;
}
