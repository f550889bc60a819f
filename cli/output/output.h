/* What goes to stdout: colour where it is wanted, and log text made harmless. */
#ifndef CLI_OUTPUT_OUTPUT_H
#define CLI_OUTPUT_OUTPUT_H

#include "cli/command.h"
#include "core/base/buf.h"
#include "core/base/json.h"
#include "core/lex/highlight.h"
#include "core/query/address.h"

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_NAME,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
    STYLE_MATCH,
    STYLE_SYNTAX, /* plus an enum syntax */
    STYLE_COUNT = STYLE_SYNTAX + SYNTAX_COUNT
};

struct output {
    bool is_terminal;
    bool has_colour;
    size_t width;        /* of the terminal; SIZE_MAX in a pipe */
    struct buf line;     /* harmless text that output_newline will print */
    enum style style;    /* in force at the end of `line` */
    const char *backing; /* SGR parameters that go with every style; set by output_backing */
};

extern const struct flag colour_flags[];

/* Complains and is false if --color is wrong. */
bool output_init(struct output *out, const struct invocation *invocation);
void output_release(struct output *out);

void output_style(struct output *out, enum style style);
void output_backing(struct output *out, const char *parameters);

/* These add to the line. Line breaks and tabs in the text become spaces. */
void output_str(struct output *out, enum style style, struct str text);
void output_printf(struct output *out, enum style style, const char *format, ...) PRINTF_LIKE(3);
void output_pad(struct output *out, size_t cells);
/* One line of code, with an enum syntax for each byte. */
void output_painted(struct output *out, struct str line, const uint8_t *syntax);
void output_newline(struct output *out);

/* These print whole lines, each after `indent` spaces. Code is numbered and highlighted. */
void output_text(struct output *out, size_t indent, enum style style, struct str text);
void output_code(struct output *out, size_t indent, struct str code, enum language language);

/* A diff's hunks, or an agent's patch. */
void output_patch(struct output *out, size_t indent, struct str patch);
enum style patch_line_style(struct str line);

/* Exact bytes in a pipe; harmless ones on a terminal. */
void output_exact(struct output *out, struct str bytes);

/* One line for programs, flushed at once. Takes over `value`. */
void print_json_line(json_t *value);

enum style verdict_style(enum verdict verdict);

/* Warns on stderr if the source is not simply what the log holds, or not all that was asked for. */
void warn_of_fidelity(struct target *target);
/* Only the latter, and only once. */
void warn_of_caveat(struct target *target);

#endif
