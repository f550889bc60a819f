/* A line of text that the user types in the bottom row. */
#ifndef TUI_WIDGETS_PROMPT_H
#define TUI_WIDGETS_PROMPT_H

#include "tui/screen/terminal.h"
#include "tui/view.h"

enum prompt_step { PROMPT_TYPING, PROMPT_ACCEPTED, PROMPT_CANCELLED };

typedef void prompt_fn(struct view *view, struct str text, enum prompt_step step);

struct prompt {
    prompt_fn *listener; /* NULL while nothing is being asked */
    struct view *view;
    const char *label;
    struct buf text;
    size_t cursor;
};

void prompt_set_text(struct prompt *prompt, const char *text);
void prompt_key(struct prompt *prompt, const struct event *event);
void prompt_draw(const struct prompt *prompt, struct area row);

#endif
