/* Roles to colours. Private to tui/screen/terminal.c. */
#ifndef TUI_SCREEN_THEME_H
#define TUI_SCREEN_THEME_H

#include <curses.h>

#include "tui/screen/style.h"

struct look {
    attr_t attributes;
    short pair;
};

/* After curses has started. A terminal with few colours or none gets what it can show. */
void theme_apply(enum theme theme);
struct look theme_look(enum role role, enum ground ground);

#endif
