#include "tui/widgets/page.h"

void *page_new(struct browser *browser, const struct view_ops *ops, size_t size,
               void (*fill)(struct page *page, struct document *document))
{
    struct page *page = view_new(browser, ops, size);
    document_init(&page->document);
    page->fill = fill;
    return page;
}

struct document *page_document(struct page *page)
{
    if (!page->is_filled) {
        struct document old = page->document;
        document_init(&page->document);
        page->fill(page, &page->document);
        document_take_state(&page->document, &old);
        document_release(&old);
        page->is_filled = true;
    }
    return &page->document;
}

void page_draw(struct view *view, struct area area)
{
    pane_draw(page_pane(view), area, true);
}

struct pane *page_pane(struct view *view)
{
    return &page_document((struct page *)view)->pane;
}

void page_refresh(struct view *view)
{
    ((struct page *)view)->is_filled = false;
}

void page_release(struct view *view)
{
    document_release(&((struct page *)view)->document);
}
