/* The keys of the view below, and the import's warnings. */
#include "tui/browser.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"

struct help_view {
    struct document_view base;
    struct view *subject;
};

static void add_keys(struct document *document, const char *heading, const enum request *requests)
{
    enum { KEYS_WIDTH = 13 };
    if (*requests)
        document_heading(document, heading);
    for (; *requests; requests++) {
        struct section *row = document_row(document, 1);
        line_printf(&row->title, ROLE_KEY, "%-*s", KEYS_WIDTH, bindings[*requests].keys);
        line_puts(&row->title, ROLE_PLAIN, bindings[*requests].help);
        row->hang = KEYS_WIDTH;
    }
}

static void fill_help(struct document_view *base, struct document *document)
{
    struct view *subject = ((struct help_view *)base)->subject;
    if (subject->inner)
        add_keys(document, subject->inner->ops->name, subject->inner->ops->requests);
    add_keys(document, subject->ops->name, subject->ops->requests);
    add_keys(document, "Everywhere", common_requests);
}

static bool handle_help(struct view *view, enum request request)
{
    if (request == REQUEST_HELP)
        browser_pop(view->browser);
    return request == REQUEST_HELP;
}

static const enum request no_requests[] = {REQUEST_NONE};

static const struct view_ops help_ops = {
    .name = "Keys",
    .requests = no_requests,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .handle = handle_help,
    .release = document_view_release,
};

struct view *help_view_new(struct view *subject)
{
    struct help_view *help =
        document_view_new(subject->browser, &help_ops, sizeof *help, fill_help);
    help->subject = subject;
    return &help->base.view;
}

static void fill_warnings(struct document_view *base, struct document *document)
{
    VEC_EACH (warning, &base->view.browser->warnings) {
        struct section *row = document_row(document, 0);
        line_puts(&row->title, ROLE_WARNING, "! ");
        line_puts(&row->title, ROLE_PLAIN, *warning);
        row->hang = 2;
    }
    if (!document->sections.len)
        line_puts(&document_row(document, 0)->title, ROLE_FAINT, "There were no warnings.");
}

static const struct view_ops warnings_ops = {
    .name = "Warnings",
    .requests = no_requests,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .refresh = document_view_refresh,
    .release = document_view_release,
};

struct view *warnings_view_new(struct browser *browser)
{
    return document_view_new(browser, &warnings_ops, sizeof(struct document_view), fill_warnings);
}
