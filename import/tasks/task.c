#include "import/tasks/task.h"

#include <string.h>

#include "core/system/files.h"
#include "import/limits.h"
#include "import/tasks/layouts.h"
#include "import/tasks/tree.h"
#include "import/text/text.h"

enum { FOLDER_DEPTH = 12 };

struct reading {
    struct task *task;
    struct arena *arena;
    struct bundle bundle;
    size_t bytes;
    struct error *error;
};

/* The file that shows a folder's layout, and another that has to be there too. */
static const struct {
    enum task_layout layout;
    const char *main, *also;
} layouts[] = {
    {TASK_GPUMODE, "task.yml", "task.yml"},
    {TASK_DEFINITION, "definition.json", "definition.json"},
    {TASK_HARD, "problem.yaml", "check.py"},
    {TASK_ROBUST, "func_forward.py", "config_forward.json"},
    {TASK_FILE, "func_forward.py", "func_forward.py"},
};

/* Also points *path at the task's main file. */
static enum task_layout folder_layout(struct arena *arena, const char **path)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        const char *main = path_in(arena, *path, layouts[i].main);
        if (file_exists(main) && file_exists(path_in(arena, *path, layouts[i].also))) {
            *path = main;
            return layouts[i].layout;
        }
    }
    return TASK_FOLDER;
}

static enum task_layout find_layout(struct arena *arena, const char **path)
{
    if (folder_exists(*path))
        return folder_layout(arena, path);
    if (!file_exists(*path))
        return TASK_NONE;
    struct str name = path_part(*path, 0);
    const char *main = path_folder(arena, *path);
    enum task_layout around = folder_layout(arena, &main);
    /* KernelBench-Hard's reference.py is also a KernelBench reference, and stays one. */
    bool is_part = (around == TASK_GPUMODE && str_is(name, "reference.py")) ||
                   (around == TASK_DEFINITION &&
                    (str_is(name, "reference.py") || str_is(name, "workload.jsonl")));
    if (is_part || strcmp(main, *path) == 0) {
        *path = main;
        return around;
    }
    return str_ends_with(name, ".json")                                  ? TASK_DEFINITION
           : str_ends_with(name, ".yml") || str_ends_with(name, ".yaml") ? TASK_GPUMODE
                                                                         : TASK_FILE;
}

enum task_layout task_layout_of(const char *path)
{
    struct arena arena = {0};
    path = path_absolute(&arena, path);
    enum task_layout layout = find_layout(&arena, &path);
    arena_release(&arena);
    return layout;
}

static bool add_file(struct reading *reading, const char *path, const char *name)
{
    if (!bundle_path_is_safe(str_of(name))) {
        ARENA_PUSH(reading->arena, &reading->task->left_out, path);
        return true;
    }
    struct str text = tree_read(reading->arena, path, reading->error);
    if (!text.data)
        return false;
    reading->bytes += text.len;
    if (reading->bytes > MAX_TASK_BYTES || reading->bundle.len == BUNDLE_MOST_FILES)
        return error_set(reading->error,
                         "'%s' holds more than a task may: the limit is %d text files and %d MB",
                         reading->task->path, BUNDLE_MOST_FILES, MAX_TASK_BYTES / MEGABYTE);
    bundle_add(reading->arena, &reading->bundle, name, text); /* the first of a name stays */
    return true;
}

/* `except` is where the kernel goes, so that what lies there is not checked in its place. */
static bool add_folder(struct reading *reading, const char *folder, const char *prefix,
                       const char *except)
{
    struct strings paths = {0};
    if (!tree_list(reading->arena, folder, FOLDER_DEPTH, &paths, reading->error))
        return false;
    size_t start = strlen(path_in(reading->arena, folder, ""));
    VEC_EACH (path, &paths)
        if (strcmp(*path + start, except) != 0 && !tree_is_binary(*path) &&
            !add_file(reading, *path, arena_printf(reading->arena, "%s%s", prefix, *path + start)))
            return false;
    return true;
}

static bool add_hard(struct reading *reading, const char *folder)
{
    struct arena *arena = reading->arena;
    const char *shared = path_in(arena, path_folder(arena, path_folder(arena, folder)), "src");
    if (!add_file(reading, path_in(arena, folder, "reference.py"), "problems/task/reference.py") ||
        !add_folder(reading, folder, "problems/task/", "solution.py"))
        return false;
    if (folder_exists(shared))
        return add_folder(reading, shared, "src/", "");
    return !str_contains(bundle_find(&reading->bundle, "problems/task/check.py"), "from src") ||
           error_set(reading->error, "%s/check.py imports src, but '%s' is not there", folder,
                     shared);
}

static bool add_definition(struct reading *reading, const char *path)
{
    struct part_files files = {0};
    const struct parts *file = part_files_read(&files, path);
    bool ok = !*file->fault.message || error_set(reading->error, "%s", file->fault.message);
    if (ok && file->definitions.len != 1)
        ok = error_set(reading->error, "%s: not a task: it must hold one definition", path);
    if (ok) {
        const char *name = file->definitions.items[0].name;
        const char *root = flashinfer_root(reading->arena, path);
        part_files_read_near(&files, path, name, false);
        struct defined_task found = definition_find(reading->arena, &files, name, path);
        ok = definition_add_files(reading->arena, &reading->bundle, &found, reading->error);
        reading->task->path = root ? root : reading->task->path;
    }
    part_files_release(&files);
    return ok;
}

/* It may be a pipe, so its bytes are taken as they come. */
static bool read_reference(struct task *task, const char *path, struct error *error)
{
    struct buf text = {0};
    bool ok = file_read(path, MAX_TASK_BYTES, &text, error);
    if (ok)
        task->text = arena_copy(&task->arena, buf_str(&text));
    task->path = path_absolute(&task->arena, path);
    buf_release(&text);
    return ok;
}

static bool add_layout(struct reading *reading, const char *main)
{
    const char *folder = reading->task->path;
    switch (reading->task->layout) {
    case TASK_GPUMODE:
        return gpumode_add_files(reading->arena, &reading->bundle, main, reading->error);
    case TASK_DEFINITION:
        return add_definition(reading, main);
    case TASK_HARD:
        return add_hard(reading, folder);
    case TASK_ROBUST:
        return add_file(reading, main, "func_forward.py") &&
               add_file(reading, path_in(reading->arena, folder, "config_forward.json"),
                        "config_forward.json");
    default:
        return add_folder(reading, folder, "", "");
    }
}

bool task_read(struct task *task, const char *path, bool whole_folder, struct error *error)
{
    struct arena *arena = &task->arena;
    struct reading reading = {.task = task, .arena = arena, .error = error};
    const char *main = path_absolute(arena, path);
    bool is_folder = folder_exists(path);
    task->layout = find_layout(arena, &main);
    if (task->layout == TASK_NONE || (task->layout == TASK_FILE && !(whole_folder && is_folder)))
        return read_reference(task, is_folder ? main : path, error);
    const char *folder = task->path = task->layout == TASK_FOLDER ? main : path_folder(arena, main);
    bool ok = add_layout(&reading, main);
    if (whole_folder && task->layout != TASK_HARD && task->layout != TASK_FOLDER) {
        /* The command needs no layout, and a task.yml may be some other tool's. */
        if (!ok) {
            task->layout = TASK_FOLDER;
            reading.bundle = (struct bundle){0};
        }
        ok = add_folder(&reading, folder, "", task->layout == TASK_GPUMODE ? "submission.py" : "");
    }
    if (ok && !reading.bundle.len)
        return error_set(error, "'%s' is no task: it holds no text file", path);
    if (ok)
        task->text = bundle_pack(arena, &reading.bundle);
    return ok;
}

bool task_read_beside(struct task *task, const char *kernel_path, struct error *error)
{
    const char *folder = path_folder(&task->arena, path_absolute(&task->arena, kernel_path));
    enum task_layout layout = task_layout_of(folder);
    /* These two call Python, so a .cu file there is a part of a kernel, or a program. */
    bool takes_it = layout == TASK_DEFINITION || ((layout == TASK_GPUMODE || layout == TASK_HARD) &&
                                                  str_contains(path_part(kernel_path, 0), ".py"));
    return !takes_it || task_read(task, folder, false, error);
}

void task_release(struct task *task)
{
    arena_release(&task->arena);
    *task = (struct task){0};
}
