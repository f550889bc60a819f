/* The table of commands. Each is defined in cli/commands/NAME.c. */
#include <string.h>

#include "cli/command.h"

extern const struct command browse_command, import_command, ls_command, show_command,
    kernels_command, cat_command, diff_command, asm_command, grep_command, note_command,
    notes_command, stats_command, compare_command, replay_command, report_command, collect_command,
    export_command, rm_command, cache_command, warm_command, doctor_command, help_command,
    build_step_command, run_job_command, manual_command;

const struct command *const commands[] = {
    &browse_command,  &import_command, &ls_command,         &show_command,    &kernels_command,
    &cat_command,     &diff_command,   &asm_command,        &grep_command,    &note_command,
    &notes_command,   &stats_command,  &compare_command,    &replay_command,  &report_command,
    &collect_command, &export_command, &rm_command,         &cache_command,   &warm_command,
    &doctor_command,  &help_command,   &build_step_command, &run_job_command, &manual_command,
};
const size_t command_count = COUNT_OF(commands);

const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(name, commands[i]->name) == 0)
            return commands[i];
    return NULL;
}
