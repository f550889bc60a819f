/* A view that is one document. The functions that take a view fit straight into a `view_ops`. */
#ifndef TUI_WIDGETS_PAGE_H
#define TUI_WIDGETS_PAGE_H

#include "tui/view.h"
#include "tui/widgets/document.h"

struct page {
    struct view view;
    struct document document;
    void (*fill)(struct page *page, struct document *document);
    bool is_filled;
};

#define PAGE_REQUESTS                                                                              \
    REQUEST_FOLD, REQUEST_FOLD_ALL, REQUEST_UNFOLD_ALL, REQUEST_NEXT_BLOCK, REQUEST_PREVIOUS_BLOCK

/* A zeroed struct of `size` bytes that starts with a page. It is filled on first use. */
void *page_new(struct browser *browser, const struct view_ops *ops, size_t size,
               void (*fill)(struct page *page, struct document *document));
struct document *page_document(struct page *page);

void page_draw(struct view *view, struct area area);
struct pane *page_pane(struct view *view);
/* Fills the document again on its next use, and keeps the folds and the cursor. */
void page_refresh(struct view *view);
void page_release(struct view *view);

#endif
