#include "tui/widgets/document_view.h"

void *document_view_new(struct browser *browser, const struct view_ops *ops, size_t size,
                        void (*fill)(struct document_view *self, struct document *document))
{
    struct document_view *self = view_new(browser, ops, size);
    document_init(&self->document);
    self->fill = fill;
    return self;
}

struct document *document_view_document(struct document_view *self)
{
    if (!self->is_filled) {
        struct document old = self->document;
        document_init(&self->document);
        self->fill(self, &self->document);
        document_take_state(&self->document, &old);
        document_release(&old);
        self->is_filled = true;
    }
    return &self->document;
}

void document_view_draw(struct view *view, struct area area)
{
    pane_draw(document_view_pane(view), area, true);
}

struct pane *document_view_pane(struct view *view)
{
    return &document_view_document((struct document_view *)view)->pane;
}

void document_view_refresh(struct view *view)
{
    ((struct document_view *)view)->is_filled = false;
}

void document_view_release(struct view *view)
{
    document_release(&((struct document_view *)view)->document);
}
