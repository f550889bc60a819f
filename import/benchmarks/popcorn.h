/* What PopcornBench's three formats share: its tools (popcorn.c) and its pages (popcorn_page.c). */
#ifndef IMPORT_BENCHMARKS_POPCORN_H
#define IMPORT_BENCHMARKS_POPCORN_H

#include "import/format.h"

#define POPCORN_TIMER "events-flushed"

struct popcorn {
    struct run *run;
    struct turn *turn; /* the current one */
    size_t answered;   /* how many of its calls have their result */
    bool copied;       /* from a browser's window, which may have eaten the indentation */
};

struct popcorn popcorn_start(void);
void popcorn_add_turn(struct popcorn *popcorn, int64_t number);
/* An empty block is left out. */
void popcorn_add_block(struct popcorn *popcorn, enum block_kind kind, struct str text);
/* `arguments` is JSON, or absent if the log does not show them. */
void popcorn_add_call(struct popcorn *popcorn, struct str tool, struct str arguments);
/* Answers the turn's next open call of that tool, or else adds a call made by the harness. */
struct call *popcorn_add_result(struct popcorn *popcorn, struct str tool, bool ok, struct str text);
/* The kernel that a call of the current turn carries; absent for a gap. */
void popcorn_add_use(struct popcorn *popcorn, int64_t call, struct str code, const char *why_gap);
struct kernel *popcorn_add_kernel(struct popcorn *popcorn, struct str code);
void popcorn_set_reference(struct popcorn *popcorn, struct str code);
/* Finds the submitted version, and takes kernels from the replies if no call carried one. */
void popcorn_finish(struct popcorn *popcorn);

/* A time that is labelled μs but is in ms. It is left alone unless `text` gives one above 0. */
void popcorn_read_time(struct str text, double *time_us, double *rounding_us);

/* The parts of a page, each as its text. */
void popcorn_page_read_title(struct popcorn *popcorn, struct str title);
void popcorn_page_read_subtitle(struct popcorn *popcorn, struct str subtitle);
void popcorn_page_read_header_cell(struct popcorn *popcorn, struct str label, struct str value);
void popcorn_page_read_metric(struct popcorn *popcorn, struct str section, struct str label,
                              struct str value);
/* What follows the turn's number: times, tokens and flags. */
void popcorn_page_read_turn_head(struct popcorn *popcorn, struct str head);
/* `summary` is "call → TOOL" or "result ← TOOL (ok)". False if it is neither. */
bool popcorn_page_read_tool_block(struct popcorn *popcorn, struct str summary, struct str body);
void popcorn_page_read_final_listing(struct popcorn *popcorn, struct str code);
/* Hands the run to the log. */
void popcorn_page_finish(struct popcorn *popcorn, struct log *log, const char *kind);

#endif
