#include "cli/output/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/display.h"
#include "core/lex/bundle.h"

enum { USUAL_WIDTH = 80 };

const struct flag colour_flags[] = {
    {"color", 0, "WHEN", "auto (on a terminal, unless $NO_COLOR is set), always or never"},
    {0},
};

/* The terminal's own palette, so that dark and light themes both work. */
static const char *const style_codes[STYLE_COUNT] = {
    [STYLE_HEADING] = "1",
    [STYLE_FAINT] = "2",
    [STYLE_NAME] = "36",
    [STYLE_GOOD] = "32",
    [STYLE_BAD] = "31",
    [STYLE_WARNING] = "33",
    [STYLE_MATCH] = "1;31",
    [STYLE_SYNTAX + SYNTAX_KEYWORD] = "35",
    [STYLE_SYNTAX + SYNTAX_TYPE] = "36",
    [STYLE_SYNTAX + SYNTAX_GPU] = "1;33",
    [STYLE_SYNTAX + SYNTAX_FUNCTION] = "94",
    [STYLE_SYNTAX + SYNTAX_NUMBER] = "33",
    [STYLE_SYNTAX + SYNTAX_STRING] = "32",
    [STYLE_SYNTAX + SYNTAX_COMMENT] = "2",
    [STYLE_SYNTAX + SYNTAX_DIRECTIVE] = "35",
    [STYLE_SYNTAX + SYNTAX_NUMBERED] = "36",
    [STYLE_SYNTAX + SYNTAX_FILE] = "1;4;36",
};

static size_t terminal_width(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

bool output_init(struct output *out, const struct invocation *invocation)
{
    *out = (struct output){.is_terminal = isatty(STDOUT_FILENO)};
    out->width = out->is_terminal ? terminal_width() : SIZE_MAX;
    const char *when = flag_value(invocation, "color");
    if (!when || strcmp(when, "auto") == 0) {
        out->has_colour = out->is_terminal && !str_of(getenv("NO_COLOR")).len &&
                          !str_is(str_of(getenv("TERM")), "dumb");
    } else if (strcmp(when, "always") == 0) {
        out->has_colour = true;
    } else if (strcmp(when, "never") != 0) {
        complain("--color takes auto, always or never, not '%s'", when);
        return false;
    }
    return true;
}

void output_release(struct output *out)
{
    buf_release(&out->line);
}

static void add_sgr(struct output *out)
{
    const char *parameters[] = {style_codes[out->style], out->backing};
    if (!out->has_colour)
        return;
    buf_puts(&out->line, "\033[0");
    for (size_t i = 0; i < COUNT_OF(parameters); i++) {
        if (parameters[i]) {
            buf_putc(&out->line, ';');
            buf_puts(&out->line, parameters[i]);
        }
    }
    buf_putc(&out->line, 'm');
}

void output_style(struct output *out, enum style style)
{
    bool differs = style_codes[style] != style_codes[out->style];
    out->style = style;
    if (differs)
        add_sgr(out);
}

void output_backing(struct output *out, const char *parameters)
{
    bool differs = parameters != out->backing;
    out->backing = parameters;
    if (differs)
        add_sgr(out);
}

void output_str(struct output *out, enum style style, struct str text)
{
    output_style(out, style);
    display_line(&out->line, text, SIZE_MAX);
}

void output_printf(struct output *out, enum style style, const char *format, ...)
{
    struct buf text = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    output_str(out, style, buf_str(&text));
    buf_release(&text);
}

void output_pad(struct output *out, size_t cells)
{
    buf_reserve(&out->line, cells);
    memset(out->line.data + out->line.len, ' ', cells);
    buf_set_len(&out->line, out->line.len + cells);
}

void output_newline(struct output *out)
{
    output_style(out, STYLE_PLAIN);
    output_backing(out, NULL);
    buf_putc(&out->line, '\n');
    fwrite(out->line.data, 1, out->line.len, stdout);
    buf_clear(&out->line);
}

static bool next_line(struct str *rest, struct str *line)
{
    if (!str_next_line(rest, line))
        return false;
    line->len -= str_ends_with(*line, "\r");
    return true;
}

void output_text(struct output *out, size_t indent, enum style style, struct str text)
{
    for (struct str line; next_line(&text, &line); output_newline(out)) {
        if (!line.len)
            continue;
        output_pad(out, indent);
        output_style(out, style);
        display_text(&out->line, line);
    }
}

void output_painted(struct output *out, struct str line, const uint8_t *syntax)
{
    for (size_t start = 0, end = 0; start < line.len; start = end) {
        while (end < line.len && syntax[end] == syntax[start])
            end++;
        output_style(out, STYLE_SYNTAX + syntax[start]);
        display_text(&out->line, str_slice(line, start, end));
    }
}

void output_code(struct output *out, size_t indent, struct str code, enum language language)
{
    uint8_t *syntax = highlight(code, out->has_colour ? language : LANGUAGE_TEXT);
    for (struct line_reader reader = line_reader_of(code); line_reader_next(&reader);) {
        struct str line = reader.line;
        line.len -= str_ends_with(line, "\r");
        const uint8_t *roles = syntax + (line.data - code.data);
        output_pad(out, reader.number || line.len ? indent : 0);
        if (reader.number)
            output_printf(out, STYLE_FAINT, "%4zu%s", reader.number, line.len ? "  " : "");
        output_painted(out, line, roles);
        output_newline(out);
    }
    free(syntax);
}

enum style patch_line_style(struct str line)
{
    if (str_starts_with(line, "diff ") || str_starts_with(line, "--- ") ||
        str_starts_with(line, "+++ ") || str_starts_with(line, "*** "))
        return STYLE_HEADING;
    return str_starts_with(line, "+")   ? STYLE_GOOD
           : str_starts_with(line, "-") ? STYLE_BAD
           : str_starts_with(line, "@") ? STYLE_NAME
                                        : STYLE_PLAIN;
}

void output_patch(struct output *out, size_t indent, struct str patch)
{
    for (struct str line; next_line(&patch, &line); output_newline(out)) {
        output_pad(out, line.len ? indent : 0);
        output_style(out, patch_line_style(line));
        display_text(&out->line, line);
    }
}

void output_exact(struct output *out, struct str bytes)
{
    if (out->is_terminal)
        output_text(out, 0, STYLE_PLAIN, bytes);
    else if (bytes.len)
        fwrite(bytes.data, 1, bytes.len, stdout);
}

enum style verdict_style(enum verdict verdict)
{
    if (verdict == VERDICT_CORRECT)
        return STYLE_GOOD;
    return verdict_is_failure(verdict) ? STYLE_BAD : STYLE_PLAIN;
}

void warn_of_caveat(struct target *target)
{
    if (target->caveat)
        complain("%s is %s", target->name, target->caveat);
    target->caveat = NULL;
}

void warn_of_fidelity(struct target *target)
{
    const struct source *source = target->source;
    if (source->fidelity != FIDELITY_EXACT)
        complain("%s is %s%s%s", target->name, fidelity_names[source->fidelity],
                 source->note ? ": " : "", source->note ? source->note : "");
    warn_of_caveat(target);
}

void print_json_line(json_t *value)
{
    struct buf line = {0};
    json_append(&line, value);
    puts(line.data);
    fflush(stdout);
    buf_release(&line);
    json_decref(value);
}
