#include "import/transcript/pages.h"

#include <ctype.h>

#include "import/text/text.h"
#include "import/transcript/patch.h"

enum { MOST_PAGES = 200, LONGEST_LISTED_LINE = 2000 };

void pages_clear(struct pages *pages)
{
    arena_release(&pages->arena);
    *pages = (struct pages){0};
}

/* The newest page that holds the line, or that shows the file to end just before it. */
static const struct page *page_with_line(const struct pages *pages, size_t line, struct str *rest)
{
    for (size_t i = pages->seen.len; i--;) {
        const struct page *page = &pages->seen.items[i];
        if (page->first_line > line)
            continue;
        *rest = page->text;
        take_lines(rest, line - page->first_line);
        if (rest->len || page->is_last)
            return page;
    }
    return NULL;
}

static bool join(struct pages *pages, struct page *whole)
{
    struct buf text = {0};
    struct str rest;
    const struct page *page;
    bool trimmed = false;
    for (size_t line = 1; (page = page_with_line(pages, line, &rest)); line += line_count(rest)) {
        buf_add(&text, rest);
        trimmed |= page->trimmed;
        if (page->is_last)
            break;
    }
    if (page) {
        *whole = WHOLE_FILE(arena_copy(&pages->arena, buf_str(&text)));
        whole->trimmed = trimmed;
    }
    buf_release(&text);
    return page;
}

bool pages_add(struct pages *pages, struct page page, struct page *whole)
{
    if (page.first_line == 1 && page.is_last) {
        *whole = page;
        return true;
    }
    if (pages->seen.len == MOST_PAGES)
        pages_clear(pages);
    page.text = arena_copy(&pages->arena, page.text);
    ARENA_PUSH(&pages->arena, &pages->seen, page);
    VEC_EACH (seen, &pages->seen)
        if (seen->is_last)
            return join(pages, whole);
    return false;
}

bool page_agrees(struct page page, struct str text)
{
    take_lines(&text, page.first_line - 1);
    if (!page.is_last)
        text = take_lines(&text, line_count(page.text));
    if (page.trimmed) {
        text = str_trim(text);
        page.text = str_trim(page.text);
    }
    /* Tools show CRLF as a plain line end. */
    size_t shown = 0;
    if (str_equal(text, page.text))
        return true;
    for (size_t i = 0; i < text.len; i++) {
        if (shown < page.text.len && text.data[i] == page.text.data[shown])
            shown++;
        else if (text.data[i] != '\r')
            return false;
    }
    return shown == page.text.len;
}

/* Takes the number off a listed line, or returns 0. */
static size_t take_number(struct str *line, bool *shows_final_newline)
{
    struct str rest = *line;
    size_t number = 0;
    while (str_consume(&rest, " "))
        continue;
    for (int i = 0; i < 9 && rest.len && isdigit((unsigned char)rest.data[0]); i++) {
        number = number * 10 + (size_t)(rest.data[0] - '0');
        rest = str_from(rest, 1);
    }
    bool plain = str_consume(&rest, "\t") || str_consume(&rest, "\xe2\x86\x92");
    if (!number || !(plain || str_consume(&rest, ": ") || str_consume(&rest, "| ")))
        return 0;
    *shows_final_newline = plain;
    *line = rest;
    return number;
}

static bool says_partial(struct str remark)
{
    static const char *const marks[] = {"PARTIAL", "truncated", "clipped", "offset", "omitted"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(remark, marks[i]))
            return true;
    return false;
}

bool page_from_listing(struct page *page, struct buf *text, struct str listing, size_t limit)
{
    bool partial = str_starts_with(listing, "<system-reminder>"), exact_end = false, over = false;
    size_t count = 0;
    *page = (struct page){0};
    for (struct str line; str_next_line(&listing, &line);) {
        size_t number = over ? 0 : take_number(&line, &exact_end);
        if (!number) {
            partial |= says_partial(line);
            over = count;
            continue;
        }
        page->first_line = count ? page->first_line : number;
        if (number != page->first_line + count++ || line.len >= LONGEST_LISTED_LINE)
            return false;
        buf_add(text, line);
        buf_putc(text, '\n');
    }
    page->is_last = !partial && count < limit;
    page->trimmed = page->is_last && !exact_end;
    page->text = str_slice(buf_str(text), 0, text->len - (page->is_last && exact_end));
    return count;
}
