/* The only module that speaks to the terminal. It is restored on every way out, crashes too. */
#ifndef TUI_SCREEN_TERMINAL_H
#define TUI_SCREEN_TERMINAL_H

#include "core/base/error.h"
#include "tui/screen/canvas.h"

enum event_kind { EVENT_NONE, EVENT_KEY, EVENT_CLICK, EVENT_WHEEL, EVENT_RESIZE, EVENT_QUIT };

struct event {
    enum event_kind kind;
    char key[12]; /* "j", "Space", "^C", "PgDn": as the key table names it */
    bool is_text; /* the key types a character */
    int x, y;
    int rows; /* of a wheel; negative is up */
};

bool terminal_start(enum theme theme, bool mouse, struct error *error);
void terminal_stop(void);
/* If a signal asked us to quit, raises it again, so that the parent sees how we ended. */
void terminal_pass_on_signal(void);

void terminal_size(int *width, int *height);
void terminal_show(const struct canvas *canvas);
struct event terminal_next_event(int timeout_ms);

/* Runs `command` in a shell with `argument` as $1. Returns its exit status, or -1. */
int terminal_run(const char *command, const char *argument);
void terminal_suspend(void);
void terminal_redraw(void);

/* These return the new state. */
bool terminal_toggle_mouse(void);
enum theme terminal_next_theme(void);

/* Sends text to the clipboard of the user's own machine (OSC 52). */
void terminal_copy(struct str text);

#endif
