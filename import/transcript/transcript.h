/* Builds one agent's run from the events of its log, which every format reports in file order. */
#ifndef IMPORT_TRANSCRIPT_TRANSCRIPT_H
#define IMPORT_TRANSCRIPT_TRANSCRIPT_H

#include "core/base/map.h"
#include "import/format.h"
#include "import/transcript/actions.h"

struct asked_call {
    struct tool_action action;
    json_t *arguments; /* held until it is answered */
    bool carries_kernel;
};

struct transcript {
    struct log *log;
    struct run *run;
    struct turn *turn; /* the latest, or NULL */
    bool replying;     /* nothing has answered that turn yet */
    bool splits_time;  /* the log's times separate the model's time from the tools' */
    struct versions versions;
    struct workspace *workspace;
    struct agent_shell shell;
    struct buf prompt, scratch;
    VEC(struct block *) waiting; /* for the next turn */
    VEC(struct asked_call) calls;
    struct map calls_by_id;
    size_t first_open; /* calls before this one are answered or given up */
    double now, first_time, last_time, last_event, turn_start, reply_end;
};

/* Sub-agents share their parent's workspace. */
struct transcript *transcript_new(struct log *log, struct workspace *workspace);
/* Hands the run to the log and frees the rest. */
void transcript_finish(struct transcript *transcript, struct str identity);
void transcript_discard(struct transcript *transcript);

/* The time of the next events: ISO 8601 or seconds since 1970. NULL if they have none. */
void transcript_set_time(struct transcript *transcript, const json_t *time);
void transcript_set_folder(struct transcript *transcript, struct str folder);
/* The first name given stays. */
void transcript_set_model(struct transcript *transcript, struct str model);
void transcript_set_problem(struct transcript *transcript, struct str problem);
/* A name that the user gave, which replaces any other. */
void transcript_rename(struct transcript *transcript, struct str name);
/* A fact about the run. Other values than text and numbers are left out. */
void transcript_add_fact(struct transcript *transcript, const char *name, const json_t *value);

/* From the user. What comes before the first turn is the prompt. */
void transcript_add_input(struct transcript *transcript, struct str text);
/* A system prompt, or text that the agent's program put in. */
void transcript_add_context(struct transcript *transcript, struct str text);
void transcript_add_feedback(struct transcript *transcript, struct str text);
void transcript_add_note(struct transcript *transcript, struct str text);
/* Notes "Turns 2 to 5 were FATE" of the turns from index `first` on, if there are any. */
void transcript_note_turns(struct transcript *transcript, size_t first, const char *fate);
/* All so far was a copy of the parent's history, so its tokens and time are not this run's. */
void transcript_end_copy(struct transcript *transcript);

/* The next two start a turn by themselves if the latest has been answered. */
void transcript_start_turn(struct transcript *transcript);
void transcript_add_reply(struct transcript *transcript, enum block_kind kind, struct str text);
/* `arguments` is an object, or a string of JSON or of raw text. `id` may be NULL. */
void transcript_add_call(struct transcript *transcript, const char *id, const char *tool,
                         json_t *arguments);

struct answer {
    const char *id; /* NULL answers the first open call */
    struct str text;
    enum logged_status flag;
    const json_t *details;
    bool is_whole_output; /* of a command, byte for byte */
    bool is_shared;       /* it also answers every other open call */
};

void transcript_add_answer(struct transcript *transcript, struct answer answer);
/* NULL if no call has that id. Valid until the next call is added. */
struct asked_call *transcript_call(const struct transcript *transcript, const char *id);
bool transcript_has_open_call(struct transcript *transcript);

#endif
