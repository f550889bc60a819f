/* A run's page in a PopcornBench report. The report's index pages hold no run. */
#include "import/benchmarks/popcorn.h"

#include "import/decode/html.h"
#include "import/limits.h"
#include "import/text/text.h"

static bool recognises(const struct log *log, struct str head)
{
    (void)log;
    return str_contains(head, "</head>") && !str_contains(text_before(head, "</head>"), "\"\"\"") &&
           (str_contains(head, "class=\"site-subtitle\"") || str_contains(head, "class=\"tldr\""));
}

static void read_badge(struct run *run, const struct element *row)
{
    run->summary.outcome = run_name(run, element_text_of(row, "outcome-badge"));
    if (row && row->children.len > 1)
        run->summary.problem = run_name(run, str_trim(row->children.items[1]->text));
}

static void read_metrics(struct popcorn *popcorn, const struct element *section)
{
    struct str title = element_text_of(element_find(section, "metrics-head"), "span");
    const struct element *grid = element_find(section, "metrics-grid");
    for (size_t i = 0; grid && title.data && i < grid->children.len; i++) {
        const struct element *cell = grid->children.items[i];
        if (element_find(cell, "l"))
            popcorn_page_read_metric(popcorn, title, element_text_of(cell, "l"),
                                     element_text_of(cell, "v"));
    }
}

static void read_turn(struct popcorn *popcorn, const struct element *turn)
{
    struct str name = element_text_of(turn, "turn-id");
    int64_t number = count_at(text_after(name, "turn "));
    popcorn_add_turn(popcorn, number == UNKNOWN ? (int64_t)popcorn->run->turns.len : number);
    popcorn_page_read_turn_head(popcorn, str_from(element_text_of(turn, "turn-head"), name.len));
    VEC_EACH (part, &turn->children) {
        struct str summary = element_text_of(*part, "summary");
        struct str body = element_text_of(*part, "block"), text = str_trim((*part)->text);
        if (str_is(summary, "reasoning"))
            popcorn_add_block(popcorn, BLOCK_REASONING, body);
        else if (popcorn_page_read_tool_block(popcorn, summary, body))
            continue;
        else if (str_consume(&text, "assistant"))
            popcorn_add_block(popcorn, BLOCK_TEXT, text);
        else if (str_consume(&text, "feedback"))
            popcorn_add_block(popcorn, BLOCK_FEEDBACK, text);
    }
}

static void read_listing(struct popcorn *popcorn, const struct element *details)
{
    struct str summary = element_text_of(details, "summary");
    const struct element *code = element_find(details, "pre");
    if (code && str_starts_with(summary, "reference"))
        popcorn_set_reference(popcorn, code->text);
    else if (code && str_starts_with(summary, "final submitted kernel"))
        popcorn_page_read_final_listing(popcorn, code->text);
}

static void read_element(struct popcorn *popcorn, const struct element *element)
{
    if (element_has_class(element, "turn"))
        read_turn(popcorn, element);
    else if (element_has_class(element, "ref-source"))
        read_listing(popcorn, element);
    else if (element_has_class(element, "metrics-section"))
        read_metrics(popcorn, element);
    else if (element_has_class(element, "tldr-cell"))
        popcorn_page_read_header_cell(popcorn, element_text_of(element, "l"),
                                      element_text_of(element, "v"));
    else
        VEC_EACH (child, &element->children)
            read_element(popcorn, *child);
}

static void read_page(struct log *log)
{
    struct arena arena = {0};
    struct str text = log_bytes(log);
    const struct element *page = html_parse(&arena, text);
    const struct element *header = element_find(page, "tldr");
    if (!page) {
        log_refuse(log, "the HTML is nested deeper than the limit of %d", MAX_NESTING);
    } else if (!element_find(header, "outcome-badge")) {
        log_note_no_runs(log, "an index page holds no run; import the folder that it is in");
    } else {
        struct popcorn popcorn = popcorn_start();
        if (!str_contains(text, "</html>"))
            log_warn(log, "the page is cut off; read up to there");
        popcorn_page_read_title(&popcorn, element_text_of(page, "title"));
        if (element_find(page, "site-subtitle"))
            popcorn_page_read_subtitle(&popcorn, element_text_of(page, "site-subtitle"));
        read_badge(popcorn.run, element_find(header, "card-row"));
        read_element(&popcorn, page);
        popcorn_page_finish(&popcorn, log, "popcornbench-html");
    }
    arena_release(&arena);
}

const struct format popcorn_html_format = {
    .name = "popcornbench-html",
    .recognises_text = recognises,
    .read = read_page,
};
