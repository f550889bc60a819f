/* The key table. Views see requests, never keys; the help and the hints are built from it. */
#ifndef TUI_KEYS_H
#define TUI_KEYS_H

#include <stdbool.h>

/* X(name, keys, hint in the bottom row or NULL, help). A key may serve several views. */
#define REQUESTS(X)                                                                                \
    X(DOWN, "j Down", NULL, "move down")                                                           \
    X(UP, "k Up", NULL, "move up")                                                                 \
    X(PAGE_DOWN, "PgDn ^F", NULL, "one page down")                                                 \
    X(PAGE_UP, "PgUp ^B", NULL, "one page up")                                                     \
    X(HALF_DOWN, "^D", NULL, "half a page down")                                                   \
    X(HALF_UP, "^U", NULL, "half a page up")                                                       \
    X(TOP, "g Home", NULL, "go to the top")                                                        \
    X(BOTTOM, "G End", NULL, "go to the bottom")                                                   \
    X(FIND, "/", "find", "find text in this view; a capital makes case count")                     \
    X(FIND_NEXT, "n", NULL, "next match")                                                          \
    X(FIND_PREVIOUS, "N", NULL, "previous match")                                                  \
    X(SEARCH, "F", "search", "search the code, reasoning and results of every run")                \
    X(COPY, "y", NULL, "copy what is under the cursor, also over ssh")                             \
    X(LAYOUT, "L", NULL, "lay flat or crammed CUDA out for reading, or show it as written")        \
    X(MOUSE, "M", NULL, "switch the mouse off or on; off lets you select text")                    \
    X(THEME, "T", NULL, "next theme: dark, light, no colour")                                      \
    X(WARNINGS, "W", NULL, "show the warnings of the import")                                      \
    X(REDRAW, "^L", NULL, "draw the screen again")                                                 \
    X(SUSPEND, "^Z", NULL, "suspend to the shell")                                                 \
    X(HELP, "?", "help", "list the keys")                                                          \
    X(BACK, "q", "back", "go back; in the first view, quit")                                       \
    X(ESCAPE, "Esc", NULL, "go back; in the runs, first clear the filter")                         \
    X(QUIT, "Q ^C", NULL, "quit")                                                                  \
    X(OPEN, "Enter", "open", "open what is under the cursor")                                      \
    X(FILTER, "f", "filter", "filter the runs")                                                    \
    X(SORT, "s", "sort", "sort by the next column")                                                \
    X(REVERSE, "i", NULL, "invert the order")                                                      \
    X(MARK_RUN, "Space", "mark", "mark the run for comparing")                                     \
    X(COMPARE, "c", "compare", "put two runs side by side")                                        \
    X(MATRIX, "p", "matrix", "problems by models")                                                 \
    X(SWEEP, "S", "stats", "pass rates, time and faults of the listed runs")                       \
    X(AUDIT, "A", "audit", "logged against replayed results of the listed runs")                   \
    X(NOTES, "O", "notes", "the notes on the listed runs")                                         \
    X(EXAMPLES, "e", "examples", "import the example logs")                                        \
    X(WRITE_NOTE, "w", "note", "write a note on what is under the cursor")                         \
    X(TAG, "#", "tag", "edit its tags")                                                            \
    X(SCOPE, "a", "all runs", "switch between the runs that you opened and all runs")              \
    X(LEFT, "h Left", "move", "move left")                                                         \
    X(RIGHT, "l Right", "move", "move right")                                                      \
    X(GROUP, "b", "group by", "group by model, problem, level, sweep or tag")                      \
    X(SEARCH_IN, "Tab", "where", "search everything, or only one kind of text")                    \
    X(PER_RUN, "p", "per run", "show every matching line, or one for each run")                    \
    X(DIFF_SIDES, "d", "diff", "diff the kernels of the two sides")                                \
    X(WITH_COMMENTS, "#", "comments", "in code, search the comments too or not")                   \
    X(EVERY_VERSION, "V", "versions", "audit every version, or only the final ones")               \
    X(TAB_TURNS, "1", NULL, "the turns")                                                           \
    X(TAB_KERNELS, "2", NULL, "the kernel versions and gaps, and their figures")                   \
    X(TAB_STATS, "3", NULL, "time, tokens and profiles")                                           \
    X(TAB_TASK, "4", NULL, "the prompt and the reference")                                         \
    X(PANE, "Tab", "pane", "switch between the list and the details")                              \
    X(NEXT_ITEM, "J", "step", "next turn or version, from either pane")                            \
    X(PREVIOUS_ITEM, "K", "step", "previous turn or version")                                      \
    X(FOLD, "Space Enter", "fold", "fold or unfold the block")                                     \
    X(FOLD_ALL, "-", "fold all", "fold every block")                                               \
    X(UNFOLD_ALL, "+ =", "fold all", "unfold every block")                                         \
    X(NEXT_BLOCK, "]", "block", "next block")                                                      \
    X(PREVIOUS_BLOCK, "[", "block", "previous block")                                              \
    X(SHOW_CODE, "Space", "code", "unfold the turn's kernel")                                      \
    X(NEXT_FAILURE, "e", "failure", "next failure, at its decisive line")                          \
    X(PREVIOUS_FAILURE, "E", NULL, "previous failure")                                             \
    X(NEXT_GAIN, "b", "best gains", "go to the edit that gained most; again for the next most")    \
    X(PREVIOUS_GAIN, "B", NULL, "go back to the gain before it")                                   \
    X(GO_TO_TURN, "t", "turn", "go to the turn that made the version or gap")                      \
    X(SERIES, "s", "series", "chart and rank the next series of figures")                          \
    X(SOURCE, "v", "view", "view the version on the whole screen")                                 \
    X(DIFF, "d", "diff", "diff with the marked version, else with the one before")                 \
    X(MARK, "m", "mark", "mark the version for a diff, in any run")                                \
    X(REPLAY, "r", "replay", "replay the version")                                                 \
    X(REPLAY_ALL, "R", "replay all", "replay every version of the run, and chart them")            \
    X(EDIT, "o", "edit", "edit a copy in $EDITOR, then replay and keep it")                        \
    X(MACHINE_CODE, "a", "asm", "the version's machine code, built if none is stored")             \
    X(COUNTERS, "C", "counters", "the version's counters, measured if none are stored")            \
    X(PTX, "p", "PTX", "switch between SASS and PTX")                                              \
    X(MEASURE, "r", "again", "build or measure it again")                                          \
    X(NEXT_PANE, "Tab", "pane", "go to the next pane")                                             \
    X(NEXT_CHANGE, "]", "change", "next change")                                                   \
    X(PREVIOUS_CHANGE, "[", "change", "previous change")                                           \
    X(LEFT_EARLIER, "<", "left", "step the left side back")                                        \
    X(LEFT_LATER, ">", "left", "step the left side forward")                                       \
    X(RIGHT_EARLIER, ",", "right", "step the right side back")                                     \
    X(RIGHT_LATER, ".", "right", "step the right side forward")                                    \
    X(BOTH_LATER, "J", NULL, "step both sides forward")                                            \
    X(BOTH_EARLIER, "K", NULL, "step both sides back")                                             \
    X(SWAP, "x", "swap", "swap the sides")                                                         \
    X(UNIFIED, "u", "unified", "unified or side by side")                                          \
    X(IGNORE_SPACE, "w", "space", "ignore white space")                                            \
    X(IGNORE_COMMENTS, "#", "comments", "ignore comments")                                         \
    X(CUDA_ONLY, "c", "CUDA", "compare only the CUDA")                                             \
    X(DIFF_CODE, "a", "asm", "switch between the sources and their machine code")                  \
    X(WHY, "C", "why", "why one side is faster: counters, reasoning and machine code")             \
    X(RACE, "r", "race", "race the two sides on the GPU")                                          \
    X(CANCEL, "^C", "cancel", "cancel the replay")                                                 \
    X(AGAIN, "r", "again", "replay again")                                                         \
    X(STRICT, "s", "strict", "replay again with the strict checks")                                \
    X(FIRST_ERROR, "e", "error", "go to the first error in the output")                            \
    X(HISTORY, "h", "history", "show or hide earlier replays")                                     \
    X(DIFF_EDIT, "d", "diff", "diff the edited copy with its original")                            \
    X(EXPORT, "x", "export", "write a folder that reruns the kernel without warpback")

enum request {
    REQUEST_NONE,
#define X(name, keys, hint, help) REQUEST_##name,
    REQUESTS(X)
#undef X
        REQUEST_COUNT
};

struct binding {
    const char *keys; /* their names, with spaces between */
    const char *hint;
    const char *help;
};

extern const struct binding bindings[REQUEST_COUNT];
/* What every view understands. Lists of requests end with REQUEST_NONE. */
extern const enum request common_requests[];

bool request_has_key(enum request request, const char *key);

#endif
