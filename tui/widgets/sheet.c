#include "tui/widgets/sheet.h"

#include "tui/screen/paint.h"

enum role role_of_tone(enum tone tone)
{
    static const enum role roles[] = {
        [TONE_PLAIN] = ROLE_PLAIN,     [TONE_GOOD] = ROLE_GOOD,      [TONE_BAD] = ROLE_BAD,
        [TONE_WARNING] = ROLE_WARNING, [TONE_FAINT] = ROLE_FAINT,    [TONE_NAME] = ROLE_ACCENT,
        [TONE_STRONG] = ROLE_STRONG,   [TONE_HEADING] = ROLE_HEADING};
    return roles[tone];
}

void say_sheet_line(struct line *out, const struct sheet_line *line)
{
    VEC_EACH (span, &line->spans) {
        struct str text = str_of(span->text);
        if (!span->language) {
            line_add(out, role_of_tone(span->tone), text);
            continue;
        }
        char *roles = paint_code(text, span->language);
        line_add_painted(out, text, roles);
        free(roles);
    }
}

void document_add_sheet(struct document *document, int depth, struct sheet *sheet)
{
    bool is_under_heading = false;
    VEC_EACH (line, &sheet->lines) {
        if (line->is_heading && !depth)
            document_space(document);
        struct section *section =
            document_row(document, depth + (is_under_heading && !line->is_heading));
        section->foldable = line->is_heading;
        section->hang = line->hang;
        say_sheet_line(&section->title, line);
        is_under_heading |= line->is_heading;
    }
    arena_release(&sheet->arena);
    *sheet = (struct sheet){0};
}
