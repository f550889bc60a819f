/* A version's machine code, for people. */
#ifndef CORE_EXPLAIN_CODE_SHEET_H
#define CORE_EXPLAIN_CODE_SHEET_H

#include "core/explain/sheet.h"

enum code_form { FORM_SASS, FORM_PTX };

const struct code_blocks *code_in_form(const struct kernel_code *kernel, enum code_form form);

/* Each kernel's resources, its mix and its instructions. `replay` marks hot lines, or is NULL. */
void sheet_add_machine_code(struct sheet *sheet, const struct machine_code *code,
                            enum code_form form, const struct replay_result *replay);

/* "line 12" and the line's text, from `column` on. */
void sheet_add_place(struct sheet *sheet, const struct source_place *place, int column);

/* Why a job that disassembles has found no kernel. The result's own arena holds it. */
const char *why_no_machine_code(const struct replay_result *result);

#endif
