/* The formats of general coding agents. They are tried after the benchmarks' formats. */
#include "import/format.h"

extern const struct format claude_session_format, claude_stream_format, codex_rollout_format,
    codex_exec_format, atif_format, mini_swe_agent_format, message_list_format;

const struct format *const agent_formats[] = {
    &claude_session_format, /* ~/.claude/projects */
    &claude_stream_format,  /* claude --output-format stream-json */
    &codex_rollout_format,  /* ~/.codex/sessions */
    &codex_exec_format,     /* codex exec --json */
    &atif_format,           /* Harbor's trajectory.json */
    &mini_swe_agent_format, /* NAME.traj.json */
    &message_list_format,   /* last, since other formats hold such lists */
    NULL,
};
