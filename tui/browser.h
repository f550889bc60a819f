/* The frame: the stack of views, what they share, and where each key goes. */
#ifndef TUI_BROWSER_H
#define TUI_BROWSER_H

#include "gpu/job.h"
#include "tui/state/catalog.h"
#include "tui/state/follow.h"
#include "tui/state/note_edits.h"
#include "tui/state/replays.h"
#include "tui/widgets/prompt.h"

struct browser_options {
    enum theme theme;
    bool mouse;
    const char *python; /* NULL to search */
    const char *tasks;  /* absolute: where to look for a task that a run lacks, or NULL */
    struct replay_options replay;
};

struct browser {
    struct store *store;
    struct browser_options options;
    VEC(struct view *) stack; /* the browser ends when this is empty */
    struct catalog *catalog;
    int64_t store_version;     /* as of the catalog */
    struct key_set opened;     /* the runs of the paths that the browser was given */
    struct follower *follower; /* NULL unless those are followed */
    struct canvas screen;
    struct prompt prompt;
    struct line message; /* until the next key */
    struct find_term term;
    struct version mark;
    struct replay_queue replays;
    struct note_edits note_edits;
    VEC(char *) warnings;
    unsigned changes; /* counts changes to the database, and ends of replays and other work */
    unsigned keys;    /* counts keys, so that long work can tell that the user has moved on */
};

void browser_init(struct browser *browser, struct store *store,
                  const struct browser_options *options);
/* Before the first view. With a limit, the rest is read once the first screen is up. */
void browser_read_catalog(struct browser *browser, size_t limit);
void browser_release(struct browser *browser);

/* Takes over the view. NULL is ignored. */
void browser_push(struct browser *browser, struct view *view);
void browser_pop(struct browser *browser);
struct view *browser_top(const struct browser *browser);

/* Puts a message above the hints. Returns true, for a handler to end with. */
bool browser_say(struct browser *browser, enum role role, const char *format, ...) PRINTF_LIKE(3);
/* Keeps a warning for the warnings view. */
void browser_warn(struct browser *browser, const char *message);
void browser_ask(struct view *view, const char *label, const char *text, prompt_fn *listener);
/* NULL, with a message, if the run cannot be read. */
struct open_run *browser_open_run(struct browser *browser, int64_t key);
/* Switches code_is_laid_out, and has the views follow. */
void browser_lay_out(struct browser *browser, bool lays_out);
/* Tells the user the result of finding text in a view. */
void browser_report_find(struct browser *browser, bool found, bool wrapped);

void browser_handle(struct browser *browser, const struct event *event);
/* Draws everything on `screen`. */
void browser_draw(struct browser *browser, int width, int height);
/* Shows the views on the terminal until the user quits. */
bool browser_run(struct browser *browser, struct error *error);

#endif
