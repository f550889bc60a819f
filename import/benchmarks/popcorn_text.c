/*
 * Text copied from a PopcornBench page. Labels are glued to what follows them, folded blocks are
 * missing, and a block either became one line or kept its lines but lost their indentation.
 */
#include "import/benchmarks/popcorn.h"

#include <ctype.h>

#include "import/text/text.h"

#define DOT " \xc2\xb7 "

enum page_part { HEADER, TURN_HEAD, REFERENCE, REASONING, REPLY, FEEDBACK, CALL, RESULT, LISTING };

struct copied_page {
    struct popcorn popcorn;
    enum page_part part; /* that is being read */
    struct str summary;  /* its first line */
    const char *start;   /* of its text */
    bool only_summary;   /* all that was seen of the current turn is the line of a folded one */
    size_t folded_turns;
};

static const char *const header_labels[] = {
    "model",   "turns / max", "tool calls",  "tokens (total)", "wall clock", "truncated", "backend",
    "variant", "runtime",     "ref runtime", "speedup",        "started",    NULL};
static const char *const outcomes[] = {"correct", "incorrect",   "compile_fail", "error",
                                       "timeout", "in_progress", "skipped",      "unknown",
                                       "pending", NULL};
static const char *const sections[] = {
    "timing", "numerical precision",  "gpu memory",           "kernel launches / fusion",
    "energy", "SOL (speed-of-light)", "roofline / occupancy", "warp stalls (top 5)",
    "flags"};

static struct str section_in(struct str line)
{
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        if (str_starts_with(line, sections[i]))
            return str_of(sections[i]);
    return (struct str){0};
}

static bool next_filled_line(struct str *rest, struct str *line)
{
    while (str_next_line(rest, line))
        if ((*line = str_trim(*line)).len)
            return true;
    return false;
}

static void read_heading(struct popcorn *popcorn, struct str line)
{
    struct run *run = popcorn->run;
    struct str word = text_before(line, " "), rest = str_trim(str_from(line, word.len));
    if (!run->summary.outcome && str_is_any(word, outcomes) &&
        (!rest.len || str_ends_with(rest, ".py"))) {
        run->summary.outcome = run_name(run, word);
        line = rest;
    }
    if (str_ends_with(line, ".py") && !str_contains(line, " "))
        run->summary.problem = run_name(run, line);
    else if (str_starts_with(line, "L") && count_at(str_from(line, 1)) != UNKNOWN)
        popcorn_page_read_title(popcorn, line);
    else if (str_contains(text_after(line, DOT), DOT) && !run->summary.sweep)
        popcorn_page_read_subtitle(popcorn, line);
}

/* A cell is a label and, unless the copy lost it, a value on the next line. */
static void read_header(struct popcorn *popcorn, struct str rest)
{
    struct str line, label = {0}, section = {0};
    while (next_filled_line(&rest, &line)) {
        bool is_value = !isnan(figure_at(line).value) || str_starts_with(line, "—") ||
                        str_is(label, "bottleneck") || str_is(label, "dominant pipe");
        if (section_in(line).data) {
            section = section_in(line);
            line = (struct str){0};
        } else if (section.data && label.data && is_value) {
            popcorn_page_read_metric(popcorn, section, label, line);
            line = (struct str){0};
        } else if (!section.data && !str_is_any(line, header_labels)) {
            if (label.data)
                popcorn_page_read_header_cell(popcorn, label, line);
            else
                read_heading(popcorn, line);
            line = (struct str){0};
        }
        label = line;
    }
}

static struct str listing_in(struct str text)
{
    while (str_consume(&text, "\n"))
        continue;
    while (str_ends_with(text, "\n\n"))
        text.len--;
    return text;
}

static void close_part(struct copied_page *page, const char *end)
{
    struct popcorn *popcorn = &page->popcorn;
    struct str text = {page->start, (size_t)(end - page->start)};
    if (page->part == HEADER)
        read_header(popcorn, text);
    else if (page->part == REFERENCE)
        popcorn_set_reference(popcorn, listing_in(text));
    else if (page->part == LISTING)
        popcorn_page_read_final_listing(popcorn, listing_in(text));
    else if (page->part == CALL || page->part == RESULT)
        popcorn_page_read_tool_block(popcorn, page->summary, text);
    else if (page->part == TURN_HEAD)
        popcorn_page_read_turn_head(popcorn, text);
    else
        popcorn_add_block(popcorn,
                          page->part == REASONING ? BLOCK_REASONING
                          : page->part == REPLY   ? BLOCK_TEXT
                                                  : BLOCK_FEEDBACK,
                          text);
}

static void open_part(struct copied_page *page, enum page_part part, struct str line,
                      const char *start)
{
    close_part(page, line.data);
    page->part = part;
    page->summary = str_trim(line);
    page->start = start;
}

static void leave_turn(struct copied_page *page)
{
    if (page->only_summary) {
        popcorn_add_block(&page->popcorn, BLOCK_NOTE,
                          str_of("this turn was folded when the page was copied"));
        page->folded_turns++;
    }
    page->only_summary = false;
}

/*
 * "turn 1011.9s" is turn 10 if turn 9 came before. So the number is the shortest start of the
 * digits that is not below `lowest` and leaves a well-formed time.
 */
static size_t number_length(struct str digits, int64_t lowest)
{
    for (size_t len = 1; len < digits.len; len++)
        if (count_at(str_slice(digits, 0, len)) >= lowest &&
            (digits.data[len] != '0' || len + 1 == digits.len))
            return len;
    return 1;
}

/* The digits after "turn ", if the line starts a turn; `following` is the text from there on. */
static struct str turn_digits(struct str line, struct str following)
{
    if (!str_consume(&line, "turn "))
        return (struct str){0};
    size_t len = 0;
    while (len < line.len && len < 12 && isdigit((unsigned char)line.data[len]))
        len++;
    struct str rest = str_trim(str_from(line, len));
    if (!rest.len)
        rest = text_before(str_trim(following), "\n");
    bool is_head =
        (str_contains(str_slice(rest, 0, 48), "s turn" DOT) && str_contains(rest, "s LLM")) ||
        str_starts_with(rest, "llm latency:") || str_ends_with(rest, "chars (click to expand)");
    return len && is_head ? str_slice(line, 0, len) : (struct str){0};
}

static bool open_turn(struct copied_page *page, struct str line, struct str following)
{
    struct str digits = turn_digits(line, following);
    if (!digits.len)
        return false;
    const struct turn *last = page->popcorn.turn;
    if (digits.data + digits.len < line.data + line.len && digits.data[digits.len] == '.')
        digits.len = number_length(digits, last ? last->number + !page->only_summary : 0);
    int64_t number = count_at(digits);
    bool is_summary = str_contains(line, "(click to expand)");
    open_part(page, TURN_HEAD, line, digits.data + digits.len);
    if (!last || !page->only_summary || last->number != number) {
        leave_turn(page);
        popcorn_add_turn(&page->popcorn, number);
    }
    page->only_summary = is_summary;
    return true;
}

/* Prose may start with the same word, but does not glue a capital or a sign to it. */
static bool has_label(const struct copied_page *page, struct str line, const char *label)
{
    if (!str_consume(&line, label))
        return false;
    return page->part == TURN_HEAD || page->part == CALL || !line.len ||
           !(islower((unsigned char)line.data[0]) || line.data[0] == ' ' || line.data[0] == '_');
}

static bool is_tool_summary(struct str line)
{
    if (str_consume(&line, "call → "))
        return !str_contains(line, " ");
    return str_starts_with(line, "result ← ") &&
           (str_ends_with(line, " (ok)") || str_ends_with(line, " (fail)"));
}

static void read_line(struct copied_page *page, struct str line, struct str following)
{
    struct str words = str_trim(line);
    if (page->part == LISTING || open_turn(page, words, following))
        return;
    if (page->part == HEADER && str_starts_with(words, "reference PyTorch source"))
        open_part(page, REFERENCE, line, following.data);
    else if (str_starts_with(words, "final submitted kernel (") && str_contains(words, " chars)"))
        open_part(page, LISTING, line, following.data);
    else if (!page->popcorn.turn)
        return;
    else if (is_tool_summary(words))
        open_part(page, words.data[0] == 'c' ? CALL : RESULT, line, following.data);
    else if (page->part != RESULT && str_is(words, "reasoning"))
        open_part(page, REASONING, line, following.data);
    else if (page->part != RESULT && has_label(page, words, "assistant"))
        open_part(page, REPLY, line, text_after(words, "assistant").data);
    else if ((page->part == TURN_HEAD || page->part == RESULT) &&
             has_label(page, words, "feedback"))
        open_part(page, FEEDBACK, line, text_after(words, "feedback").data);
}

static bool recognises(const struct log *log, struct str head)
{
    (void)log;
    struct str line;
    while (str_next_line(&head, &line)) {
        line = str_trim(line);
        if (turn_digits(line, head).len ||
            str_starts_with(line, "reference PyTorch source (the prompt the agent sees)"))
            return true;
    }
    return false;
}

static void warn_of_two_readings(struct log *log, const char *name, const struct source *source)
{
    if (str_contains(str_of(source->note), "two readings"))
        log_warn(log, "%s: %s", name, source->note);
}

static void warn_of_losses(struct log *log, const struct copied_page *page)
{
    struct run *run = page->popcorn.run;
    if (page->folded_turns)
        log_warn(log, "%zu turns were folded when the page was copied, so their text is missing",
                 page->folded_turns);
    warn_of_two_readings(log, "the reference", &run->reference);
    VEC_EACH (kernel, &run->kernels)
        warn_of_two_readings(log, arena_printf(&run->arena, "k%d", (int)(*kernel)->number),
                             &(*kernel)->source);
}

static void read_page(struct log *log)
{
    struct str rest = log_text(log), line;
    struct copied_page page = {.popcorn = popcorn_start(), .start = rest.data};
    page.popcorn.copied = true;
    while (str_next_line(&rest, &line))
        read_line(&page, line, rest);
    close_part(&page, rest.data);
    leave_turn(&page);
    warn_of_losses(log, &page);
    popcorn_page_finish(&page.popcorn, log, "popcornbench-text");
}

const struct format popcorn_text_format = {
    .name = "popcornbench-text",
    .recognises_text = recognises,
    .read = read_page,
};
