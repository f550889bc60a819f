/* 0x01 bytes part the input into a file, an edit of it and a replacement text. */
#include <stdint.h>

#include "import/text/text.h"
#include "import/transcript/excerpts.h"
#include "import/transcript/patch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct str take_part(struct str *rest)
{
    struct str part = text_before(*rest, "\x01");
    *rest = str_from(*rest, part.len + 1);
    return part;
}

static void apply_sections(struct str text, struct str patch)
{
    struct patch_section section = {.body = patch};
    do {
        struct buf out = {0};
        if (patch_apply_hunks(&out, text, section.body) && out.len && out.data[out.len - 1] != '\n')
            abort();
        patch_added_text(&out, section.body);
        buf_release(&out);
    } while (patch_next_section(&patch, &section));
}

/* A text that is read in two parts, the second first, must come out whole. */
static void join_excerpts(struct str text, size_t lines)
{
    struct excerpts excerpts = {0};
    struct str rest = text, head = take_lines(&rest, lines);
    struct excerpt whole, last = {line_count(head) + 1, rest, .is_last = true};
    if (!excerpts_add(&excerpts, last, &whole) &&
        !excerpts_add(&excerpts, (struct excerpt){.first_line = 1, .text = head}, &whole))
        abort();
    if (!str_equal(whole.text, text) || !excerpt_agrees(last, text))
        abort();
    excerpts_clear(&excerpts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str rest = {(const char *)data, size};
    struct str text = take_part(&rest), edit = take_part(&rest);
    struct buf out = {0};
    struct excerpt excerpt;
    struct replacement same = {edit, edit, .everywhere = true};
    if (patch_replace(&out, text, same) && !str_equal(buf_str(&out), text))
        abort();
    patch_replace(&out, text, (struct replacement){edit, rest, size & 1, size & 2});
    patch_apply_unified(&out, text, edit);
    buf_clear(&out);
    if (excerpt_from_listing(&excerpt, &out, edit, size % 7))
        excerpt_agrees(excerpt, text);
    buf_release(&out);
    apply_sections(text, edit);
    join_excerpts(text, size % 5);
    return 0;
}
