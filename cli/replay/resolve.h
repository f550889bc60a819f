/* From a word on the command line to a kernel and the task that it is to be checked against. */
#ifndef CLI_REPLAY_RESOLVE_H
#define CLI_REPLAY_RESOLVE_H

#include "cli/replay/flags.h"
#include "core/query/address.h"
#include "import/import.h"

/*
 * The job for an address or a file. A file with no --ref takes the task that --tasks has for it,
 * or else that of its folder. With `remember`, a stored run that lacks a task keeps that of --ref.
 * Complains and is NULL on failure. Release the target either way.
 */
struct job *replay_job_for(const struct invocation *invocation,
                           const struct replay_settings *settings, const char *address,
                           bool remember, struct target *target);

/*
 * import_paths for the command's arguments. A source file among them that has a task of several
 * files becomes the run that replay would make of it.
 */
void import_with_tasks(const struct invocation *invocation, const struct replay_settings *settings,
                       const struct import_options *options, struct import_summary *summary);

#endif
