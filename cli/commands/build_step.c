#include "cli/command.h"
#include "gpu/build/step.h"

static enum exit_status run(struct invocation *invocation)
{
    (void)invocation;
    struct error error;
    return build_step_serve(&error) ? EXIT_OK : complain("%s", error.message);
}

const struct command build_step_command = {
    .name = "build-step",
    .arguments = "",
    .summary = "compile inside the sandbox; warpback starts this itself",
    .hidden = true,
    .run = run,
};
