/* Restores the indentation that Python loses when it is copied from a web page. */
#ifndef IMPORT_TEXT_INDENT_H
#define IMPORT_TEXT_INDENT_H

#include "core/base/buf.h"
#include "core/model/model.h"

/*
 * False, and nothing is written, unless the code lost its indentation (all of it, or each run of
 * spaces became one) and Python would reject it for that. Only the blanks at the start of lines
 * change, and never those inside a string. `note` names each line that has two readings.
 */
bool indent_repair(struct str code, struct buf *repaired, struct buf *note);

/* Copied Python as a source: repaired if it needs that, with the logged text beside it. */
struct source source_of_copy(struct run *run, struct str code);

#endif
