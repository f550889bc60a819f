#include "gpu/progress.h"

#include <stdio.h>

const char *const replay_stage_names[STAGE_COUNT] = {"start",  "build",      "correctness",
                                                     "timing", "inspection", "strict"};

static void tell(const struct progress *progress)
{
    if (progress->watcher.on_progress)
        progress->watcher.on_progress(progress->watcher.context, &progress->now);
}

void progress_step(struct progress *progress, enum replay_stage stage, const char *detail, int done,
                   int total)
{
    progress->now.stage = stage;
    progress->now.done = MAX(done, 0);
    progress->now.total = MAX(total, 0);
    snprintf(progress->now.detail, sizeof progress->now.detail, "%s", detail ? detail : "");
    tell(progress);
}

void progress_provisional(struct progress *progress, const char *diagnostic)
{
    snprintf(progress->now.provisional, sizeof progress->now.provisional, "%s", diagnostic);
    tell(progress);
}

bool progress_cancelled(const struct progress *progress)
{
    return progress->watcher.cancel && atomic_load(progress->watcher.cancel);
}
