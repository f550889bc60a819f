/* The flags that say how to replay, and the options that they give. */
#ifndef CLI_REPLAY_FLAGS_H
#define CLI_REPLAY_FLAGS_H

#include "cli/command.h"
#include "core/query/filter.h"
#include "gpu/job.h"
#include "import/tasks/finder.h"

extern const struct flag task_flags[], replay_flags[];

struct replay_settings {
    struct replay_options options;
    struct task_finder *tasks; /* in --tasks, or in a --ref that holds many; or NULL */
    /* The options point to these. */
    struct task task; /* of --ref */
    struct arena arena;
    struct overrides overrides;
};

/* Complains and is false if a flag is wrong. Release the settings either way. */
bool replay_settings_read(struct replay_settings *settings, const struct invocation *invocation);
void replay_settings_release(struct replay_settings *settings);

/* Whether --keep or --watch is given. */
bool keeps_files(const struct invocation *invocation);
/* task_read for --ref. Complains and is false if that fails, or the task is empty. */
bool replay_read_ref(struct task *task, const char *path, bool whole_folder);

/* Attaches the reference that the flags offer to a stored run that has none of its own. */
bool replay_supply_reference(const struct invocation *invocation,
                             const struct replay_options *options, struct run *run,
                             struct error *error);
/* Attaches what --tasks has for the runs, if it is given. Load them afterwards. */
bool replay_attach_tasks(const struct invocation *invocation, const struct run_selection *runs,
                         struct error *error);

#endif
