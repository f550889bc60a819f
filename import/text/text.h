/* Picking errors, paths and code out of a log's prose. */
#ifndef IMPORT_TEXT_TEXT_H
#define IMPORT_TEXT_TEXT_H

#include "core/base/scan.h"
#include "core/lex/source.h"
#include "core/model/model.h"

/* Part `up` of a path, counted from its end: 0 is the file's name. Absent if there is none. */
struct str path_part(const char *path, int up);

bool equal_but_for_spaces(struct str a, struct str b);

/* The line of a failure's output that says most about its cause, or NULL. */
const char *decisive_line(struct run *run, struct str output);

/* Takes the next fenced listing off *rest. One that is never closed does not count. */
bool next_listing(struct str *rest, struct str *code);
/* A task: Python that defines Model and get_inputs, but not ModelNew. */
bool is_reference_code(struct str code);
/* The task in a prompt, fenced or not; absent if there is none. Examples are passed over. */
struct str reference_in_prompt(struct str prompt);

#endif
