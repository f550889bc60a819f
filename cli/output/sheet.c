#include "cli/output/sheet.h"

enum { INDENT = 2 };

enum style style_of_tone(enum tone tone)
{
    static const enum style styles[] = {
        [TONE_PLAIN] = STYLE_PLAIN,     [TONE_GOOD] = STYLE_GOOD,      [TONE_BAD] = STYLE_BAD,
        [TONE_WARNING] = STYLE_WARNING, [TONE_FAINT] = STYLE_FAINT,    [TONE_NAME] = STYLE_NAME,
        [TONE_STRONG] = STYLE_HEADING,  [TONE_HEADING] = STYLE_HEADING};
    return styles[tone];
}

void output_sheet(struct output *out, struct sheet *sheet)
{
    size_t indent = 0;
    VEC_EACH (line, &sheet->lines) {
        if (line->is_heading && line != sheet->lines.items)
            output_newline(out);
        output_pad(out, line->is_heading || !line->spans.len ? 0 : indent);
        indent = line->is_heading ? INDENT : indent;
        VEC_EACH (span, &line->spans) {
            struct str text = str_of(span->text);
            if (!span->language || !out->has_colour) {
                output_str(out, style_of_tone(span->tone), text);
                continue;
            }
            uint8_t *syntax = highlight(text, span->language);
            output_painted(out, text, syntax);
            free(syntax);
        }
        output_newline(out);
    }
    arena_release(&sheet->arena);
    *sheet = (struct sheet){0};
}
