/* SASS and PTX, as warpback lists them. */
#ifndef CORE_LEX_ASSEMBLY_H
#define CORE_LEX_ASSEMBLY_H

#include "core/lex/highlight.h"

/* `lex` for LANGUAGE_ASSEMBLY. Registers and labels are SYNTAX_NUMBERED. */
void lex_assembly(struct str text, lexeme_sink *sink, void *context);

/* Whether the byte tells only which register or label it is, as the "12" of "R12" does. */
static inline bool is_numbering(char byte, enum syntax syntax)
{
    return syntax == SYNTAX_NUMBERED && is_digit(byte);
}

#endif
