/* What a tool call did to the workspace. Tools are known by their names and their arguments. */
#ifndef IMPORT_TRANSCRIPT_ACTIONS_H
#define IMPORT_TRANSCRIPT_ACTIONS_H

#include "import/transcript/outcome.h"
#include "import/transcript/workspace.h"

/* The state of an agent's shell. Empty when zeroed. */
struct agent_shell {
    struct buf folder;
    struct buf typed;     /* keystrokes of a here-document that is still open */
    json_t *held_changes; /* Codex's accounts of patches, which wait for their call's end */
};

void agent_shell_release(struct agent_shell *shell);

struct tool_action {
    struct workspace *workspace;
    struct agent_shell *shell;
    struct site site;
    const char *tool;
    const json_t *arguments; /* an object, or a string for a tool that takes raw text */
    struct outcome outcome;
    bool patched; /* the log has told of this call's patches in another record */
};

bool action_runs_shell(const struct tool_action *action);
/* Run when the call is made: a kernel that it hands to a tester becomes a version at once. */
void action_begin(const struct tool_action *action);
/* Run when the call is answered, or once it is known that it never will be. */
void action_end(const struct tool_action *action);

/* A "*** Begin Patch" text, or Codex's account of what one changed. */
void action_apply_patch(const struct tool_action *action, struct str folder, struct str patch);
void action_apply_changes(const struct tool_action *action, json_t *changes);
/* Applies the next account that was held back, if there is one and it is whole, or else the text.
 */
void action_apply_told_patch(const struct tool_action *action, struct str folder, struct str patch);
/* The file's text becomes what it was, with `added` after it. */
void action_append(const struct tool_action *action, struct workspace_file *file, struct str added);
/* Makes the replacement, or a gap that shows it. */
void action_replace(struct workspace *workspace, struct site site, struct workspace_file *file,
                    struct replacement replacement);

struct shell_call {
    struct str script, folder;
    bool typed;        /* into a terminal */
    bool keeps_folder; /* its `cd` lasts */
};

/* Follow the effects of a script, or of Codex's JavaScript, without running it. In import/commands.
 */
void action_follow_script(const struct tool_action *action, struct shell_call call);
void action_follow_program(const struct tool_action *action, struct str source);
/* Whether Codex's account of its patches must wait until the program itself is followed. */
bool program_needs_order(struct str source);

#endif
