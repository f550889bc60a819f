/* A version's machine code, for the commands that show it. */
#ifndef CLI_REPLAY_MACHINE_CODE_H
#define CLI_REPLAY_MACHINE_CODE_H

#include "cli/replay/flags.h"
#include "core/query/address.h"
#include "gpu/replay.h"

/* Those of replay's flags that bear on a build. */
extern const struct flag build_flags[];

/* Zeroed but for the invocation. It starts nothing until code is missing from the store. */
struct code_finder {
    struct invocation *invocation;
    struct replay_settings settings;
    struct replayer *replayer;
};

/*
 * The stored code, unless the flags ask for another build. Otherwise it builds the kernel in the
 * sandbox, and stores its code. That lives as long as the target's run. Complains and is NULL if
 * there is none.
 */
const struct machine_code *machine_code_for(struct code_finder *finder, struct target *target);
void code_finder_release(struct code_finder *finder);

#endif
