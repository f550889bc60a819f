/* GPU MODE's task.yml. It holds no run, and is known only so that import can say what it is for. */
#include "import/format.h"

#include "import/tasks/parts.h"

static bool recognises(const struct log *log, struct str head)
{
    struct str path = str_of(log_path(log));
    return str_contains(head, "@SUBMISSION@") &&
           (str_ends_with(path, ".yml") || str_ends_with(path, ".yaml") ||
            str_starts_with(head, "files:") || str_contains(head, "\nfiles:"));
}

static void read_task(struct log *log)
{
    log_note_no_runs(log, "a GPU MODE task, which holds no run; give it to --ref");
    log_add_parts(log, xcalloc(1, sizeof(struct parts)));
}

const struct format gpumode_task_format = {
    .name = "gpumode",
    .recognises_text = recognises,
    .read = read_task,
};
