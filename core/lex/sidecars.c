#include "core/lex/sidecars.h"

/* Each follows a blank line and three comments: a rule, a heading and a rule. */
#define RULE "# =================================================================="
#define BEFORE_HEADING "\n\n" RULE "\n# "

/* Takes the text up to the next heading off *rest, and leaves that at the heading. */
static struct str next_part(struct str *rest)
{
    static const char *const headings[] = {
        BEFORE_HEADING "===== sidecar: ", BEFORE_HEADING "WARNING: solution loads sidecar ",
        BEFORE_HEADING "sidecar '"};
    size_t end = rest->len;
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        end = MIN(end, str_find(str_slice(*rest, 0, end + str_of(headings[i]).len), headings[i]));
    struct str part = str_slice(*rest, 0, end);
    *rest = str_from(*rest, end);
    str_consume(rest, BEFORE_HEADING);
    return part;
}

struct bundle sidecars_split(struct arena *arena, struct str text)
{
    struct bundle bundle = {0};
    struct str heading;
    bundle_add(arena, &bundle, "solution.py", next_part(&text));
    for (int i = 0; i < BUNDLE_MOST_FILES && str_next_line(&text, &heading); i++) {
        struct str file = next_part(&text);
        /* The other headings say that a file is not there. */
        if (str_consume(&heading, "===== sidecar: ") && str_consume(&file, RULE "\n\n"))
            bundle_add(arena, &bundle,
                       arena_copy(arena, str_slice(heading, 0, str_find(heading, " ("))).data,
                       file);
    }
    return bundle.len > 1 ? bundle : (struct bundle){0};
}
