/* One version's machine code, or its counters. */
#include "core/explain/code_sheet.h"
#include "core/explain/counters_sheet.h"
#include "tui/actions.h"
#include "tui/browser.h"
#include "tui/state/inspection.h"
#include "tui/views/labels.h"
#include "tui/views/views.h"
#include "tui/widgets/document_view.h"
#include "tui/widgets/sheet.h"

struct inspect_view {
    struct document_view base;
    struct inspection inspection;
    enum purpose shows;
    enum code_form form;
};

static void fill(struct document_view *base, struct document *document)
{
    const struct inspect_view *view = (struct inspect_view *)base;
    const struct inspection *inspection = &view->inspection;
    struct sheet sheet = {0};
    say_version_summary(&document_row(document, 0)->title, inspection->version);
    if (view->shows == FOR_COUNTERS) {
        describe_measuring(document, inspection);
        sheet_add_counters(&sheet, &inspection->figures, true);
    } else if (inspection->code) {
        sheet_add_machine_code(&sheet, inspection->code, view->form, inspection->figures.replay);
    } else {
        document_space(document);
        say_missing_code(&document_row(document, 0)->title, inspection);
    }
    document_add_sheet(document, 0, &sheet);
}

void describe_measuring(struct document *document, const struct inspection *inspection)
{
    struct line line = {0};
    say_measuring(&line, inspection);
    if (line.text.len)
        line_append(&document_row(document, 0)->title, &line);
    line_release(&line);
}

static struct version version(struct view *view)
{
    return ((struct inspect_view *)view)->inspection.version;
}

static void title(struct view *base, struct line *crumb)
{
    const struct inspect_view *view = (struct inspect_view *)base;
    line_puts(crumb, ROLE_PLAIN,
              view->shows == FOR_COUNTERS ? "Counters "
              : view->form == FORM_PTX    ? "PTX "
                                          : "SASS ");
    say_version(crumb, version(base));
}

static void status(struct view *view, struct line *out)
{
    say_inspection_progress(out, &((struct inspect_view *)view)->inspection);
}

static bool offers(struct view *base, enum request request)
{
    const struct inspect_view *view = (struct inspect_view *)base;
    bool is_busy = inspection_is_busy(&view->inspection);
    if (request == REQUEST_CANCEL || request == REQUEST_MEASURE)
        return is_busy == (request == REQUEST_CANCEL);
    if (request == REQUEST_PTX || request == REQUEST_COUNTERS)
        return view->shows == FOR_MACHINE_CODE;
    return request != REQUEST_MACHINE_CODE || view->shows == FOR_COUNTERS;
}

static void show(struct inspect_view *view, struct version version)
{
    if (!version.run || version.kernel == REFERENCE)
        return;
    inspection_open(&view->inspection, version, (struct version){0});
    /* Stepping through the versions is no reason to keep the GPU busy. */
    if (view->shows == FOR_MACHINE_CODE)
        inspection_complete(&view->inspection, view->base.view.browser, view->shows);
}

static bool handle(struct view *base, enum request request)
{
    struct inspect_view *view = (struct inspect_view *)base;
    struct version shown = version(base);
    if (request == REQUEST_NEXT_ITEM || request == REQUEST_PREVIOUS_ITEM)
        show(view, version_of(shown.run, shown.kernel + (request == REQUEST_NEXT_ITEM ? 1 : -1)));
    else if (request == REQUEST_PTX)
        view->form = view->form == FORM_PTX ? FORM_SASS : FORM_PTX;
    else if (request == REQUEST_MEASURE)
        inspection_order(&view->inspection, base->browser, view->shows);
    else if (request == REQUEST_CANCEL)
        inspection_cancel(&view->inspection);
    else
        return false;
    document_view_refresh(base);
    return true;
}

static void refresh(struct view *view)
{
    open_run_refresh(version(view).run);
    inspection_refresh(&((struct inspect_view *)view)->inspection);
    document_view_refresh(view);
}

static void release(struct view *view)
{
    document_view_release(view);
    inspection_release(&((struct inspect_view *)view)->inspection);
}

static const struct view_ops inspect_ops = {
    .name = "Machine code and counters",
    .requests =
        (const enum request[]){REQUEST_CANCEL, REQUEST_PTX, REQUEST_NEXT_ITEM,
                               REQUEST_PREVIOUS_ITEM, REQUEST_MACHINE_CODE, REQUEST_COUNTERS,
                               REQUEST_DIFF, REQUEST_MEASURE, REQUEST_SOURCE, REQUEST_MARK,
                               DOCUMENT_VIEW_REQUESTS, REQUEST_NONE},
    .offers = offers,
    .title = title,
    .status = status,
    .draw = document_view_draw,
    .pane = document_view_pane,
    .handle = handle,
    .version = version,
    .refresh = refresh,
    .release = release,
};

struct view *inspect_view_new(struct browser *browser, struct version version, enum purpose shows)
{
    struct inspect_view *view = document_view_new(browser, &inspect_ops, sizeof *view, fill);
    view->shows = shows;
    inspection_open(&view->inspection, version, (struct version){0});
    inspection_complete(&view->inspection, browser, shows);
    return &view->base.view;
}
