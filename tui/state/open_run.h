/* A loaded run, shared by the views, marks and replays that refer to it. */
#ifndef TUI_STATE_OPEN_RUN_H
#define TUI_STATE_OPEN_RUN_H

#include "core/model/result.h"
#include "core/query/lineage.h"
#include "core/query/timeline.h"
#include "tui/widgets/find.h"

/* What is known of a version beyond the log. */
struct version_facts {
    struct replay_result *replay;
    bool replay_is_read;
    struct str laid_out; /* absent until it is first shown so */
};

struct open_run {
    struct store *store;
    struct run *run;
    struct timeline timeline;
    const char *final_tag;       /* what is true of the final version, such as "submitted" */
    struct version_facts *facts; /* for each version, by number */
    struct background *tracing;  /* works out the lineage */
    struct buf explanation;
    int users;
};

/* The run's reference, where a version's number is wanted. */
enum { REFERENCE = 0 };

/* Borrows the run. A NULL run means none. */
struct version {
    struct open_run *run;
    int64_t kernel;
};

/* Takes over `run`; NULL gives NULL. The caller is the first user. */
struct open_run *open_run_new(struct store *store, struct run *run);
struct open_run *open_run_share(struct open_run *run);
/* Accepts NULL. */
void open_run_drop(struct open_run *run);
/* After the store has changed: its replays and notes are read again. */
void open_run_refresh(struct open_run *run);
struct str open_run_text(struct open_run *run, struct text *text);
/* Reads the text without keeping it. */
bool open_run_text_holds(struct open_run *run, struct text text, const struct find_term *term);

/* None if the run has no such version. */
struct version version_of(struct open_run *run, int64_t kernel);
/* Makes *kept hold `version`, which may be none, and drops the run that it held. */
void version_keep(struct version *kept, struct version version);
bool version_equal(struct version a, struct version b);
/* These two are NULL for the reference. */
struct kernel *version_kernel(struct version version);
const struct state *version_state(struct version version);
struct source *version_source(struct version version);
struct str version_text(struct version version);
/* The text for the screen. That is one setting for all views. */
struct str version_shown_text(struct version version);
bool code_is_laid_out(void);
void code_set_laid_out(bool is_laid_out);
const char *version_path(struct version version);
/* NULL for the reference, and until it has been worked out in the background. */
const struct lineage *version_lineage(struct version version);
/* What it was made from, else the reference. May be none. */
struct version version_before(struct version version);
/* Its stored replay that counts, borrowed, or NULL. */
const struct replay_result *version_replay(struct version version);

#endif
