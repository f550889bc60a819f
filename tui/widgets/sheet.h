/* Sheets in a document. */
#ifndef TUI_WIDGETS_SHEET_H
#define TUI_WIDGETS_SHEET_H

#include "core/explain/sheet.h"
#include "tui/widgets/document.h"

enum role role_of_tone(enum tone tone);

void say_sheet_line(struct line *out, const struct sheet_line *line);
/* Each heading folds what follows it. Releases the sheet, which can then be used again. */
void document_add_sheet(struct document *document, int depth, struct sheet *sheet);

#endif
