/* A view that is one document. The functions that take a view fit straight into a `view_ops`. */
#ifndef TUI_WIDGETS_DOCUMENT_VIEW_H
#define TUI_WIDGETS_DOCUMENT_VIEW_H

#include "tui/view.h"
#include "tui/widgets/document.h"

struct document_view {
    struct view view;
    struct document document;
    void (*fill)(struct document_view *self, struct document *document);
    bool is_filled;
};

#define DOCUMENT_VIEW_REQUESTS                                                                     \
    REQUEST_FOLD, REQUEST_FOLD_ALL, REQUEST_UNFOLD_ALL, REQUEST_NEXT_BLOCK, REQUEST_PREVIOUS_BLOCK

/* A zeroed struct of `size` bytes that starts with a document view, filled on first use. */
void *document_view_new(struct browser *browser, const struct view_ops *ops, size_t size,
                        void (*fill)(struct document_view *self, struct document *document));
struct document *document_view_document(struct document_view *self);

void document_view_draw(struct view *view, struct area area);
struct pane *document_view_pane(struct view *view);
/* Fills the document again on its next use, and keeps the folds and the cursor. */
void document_view_refresh(struct view *view);
void document_view_release(struct view *view);

#endif
