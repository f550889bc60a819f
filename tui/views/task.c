/* The Task tab: where the run came from, the prompt and the reference. */
#include "core/base/units.h"
#include "tui/actions.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"

struct task_tab {
    struct document_view base;
    struct open_run *const *run;
};

static void add_facts(struct document *document, const struct run_summary *run)
{
    struct label level = format_count(run->level), max_turns = format_count(run->max_turns);
    const struct {
        const char *label, *value;
    } facts[] = {
        {"id", run->id},
        {"parent", run->parent_id},
        {"problem", run->problem},
        {"level", run->level == UNKNOWN ? NULL : level.text},
        {"model", run->model},
        {"logged", run->outcome},
        {"happened", run->happened},
        {"error", run->logged.error},
        {"turn limit", run->max_turns == UNKNOWN ? NULL : max_turns.text},
        {"sweep", run->sweep},
        {"variant", run->variant},
        {"harness", run->harness},
        {"backend", run->backend},
        {"precision", run->precision},
        {"GPU", run->gpu},
        {"started", run->started_at},
        {"finished", run->finished_at},
        {"format", run->format},
        {"file", run->source},
        {"baseline", run->baseline},
    };
    document_heading(document, "run");
    document_add_note(document, 1, notes_on_run(&run->notes));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].value)
            line_puts(&document_field(document, 1, facts[i].label)->title, ROLE_PLAIN,
                      facts[i].value);
}

static struct version reference(struct view *view)
{
    return version_of(*((struct task_tab *)view)->run, REFERENCE);
}

static struct note_place note_place(struct view *view)
{
    return (struct note_place){&(*((struct task_tab *)view)->run)->run->summary, UNKNOWN, UNKNOWN,
                               NULL};
}

static void fill(struct document_view *base, struct document *document)
{
    enum { LONG_PROMPT = 20 };
    struct open_run *run = *((struct task_tab *)base)->run;
    add_facts(document, &run->run->summary);
    bool has_reference = reference(&base->view).run;
    if (text_exists(&run->run->prompt)) {
        struct section *prompt = document_heading(document, "prompt");
        section_set_text(prompt, open_run_text(run, &run->run->prompt), FORMAT_MARKDOWN,
                         has_reference ? LONG_PROMPT : NEVER_FOLD);
        prompt->origin.place = PLACE_PROMPT;
    }
    struct section *section = document_heading(document, "reference");
    if (has_reference)
        section_set_version(section, reference(&base->view), NEVER_FOLD);
    else
        line_puts(&section->title, ROLE_FAINT, "  the log holds none");
    if (run->run->reference.note)
        line_printf(&section->title, ROLE_FAINT, ": %s", run->run->reference.note);
}

static const struct view_ops task_ops = {
    .name = "Task",
    .requests = (const enum request[]){DOCUMENT_VIEW_REQUESTS, REQUEST_SOURCE, REQUEST_MARK,
                                       NOTE_REQUESTS, REQUEST_NONE},
    .status = say_file_in_document,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .version = reference,
    .note_place = note_place,
    .refresh = document_view_refresh,
    .release = document_view_release,
};

struct view *task_tab_new(struct browser *browser, struct open_run *const *run)
{
    struct task_tab *tab = document_view_new(browser, &task_ops, sizeof *tab, fill);
    tab->run = run;
    return &tab->base.view;
}
