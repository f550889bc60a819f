#include "core/base/display.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <utf8proc.h>
#include <wchar.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"

void display_init_locale(void)
{
    /* Only LC_CTYPE: numbers are read and written with a full stop everywhere. */
    if (!setlocale(LC_CTYPE, "") || strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

/* The character's length in bytes. An invalid byte gives 1, and -1 in *code. */
static size_t decode(struct str text, utf8proc_int32_t *code)
{
    utf8proc_ssize_t len =
        utf8proc_iterate((const utf8proc_uint8_t *)text.data, (utf8proc_ssize_t)text.len, code);
    if (len > 0)
        return (size_t)len;
    *code = -1;
    return 1;
}

/* These reorder what follows, so code could read as something that it is not. */
static bool is_direction_control(utf8proc_int32_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

struct glyph display_next(struct str *rest)
{
    char first = rest->data[0];
    if (first >= ' ' && first < 0x7f) {
        rest->data++, rest->len--;
        return (struct glyph){.text = {first}, .width = 1};
    }
    utf8proc_int32_t code;
    size_t len = decode(*rest, &code);
    struct glyph glyph = {.width = code < 0xa0 ? -1 : wcwidth((wchar_t)code), .replaced = true};
    if (code < 0)
        glyph = (struct glyph){.text = REPLACEMENT, .width = 1, .replaced = true};
    else if (code < 0x80)
        glyph.width = snprintf(glyph.text, sizeof glyph.text, "^%c", code ^ 0x40);
    else if (glyph.width < 0 || is_direction_control(code))
        glyph.width = snprintf(glyph.text, sizeof glyph.text, "<%x>", (unsigned)code);
    else
        glyph.replaced = false, memcpy(glyph.text, rest->data, len);
    *rest = str_from(*rest, len);
    return glyph;
}

void display_text(struct buf *out, struct str text)
{
    while (text.len) {
        if (str_consume(&text, "\n") || str_consume(&text, "\r\n"))
            buf_putc(out, '\n');
        else if (str_consume(&text, "\t"))
            buf_putc(out, '\t');
        else
            buf_puts(out, display_next(&text).text);
    }
}

static struct glyph next_on_one_line(struct str *rest)
{
    if (rest->data[0] != '\n' && rest->data[0] != '\t')
        return display_next(rest);
    *rest = str_from(*rest, 1);
    return (struct glyph){.text = " ", .width = 1};
}

/* Stops counting once past `limit`, so a huge text costs no more than a short one. */
static size_t width_up_to(struct str text, size_t limit)
{
    size_t width = 0;
    while (text.len && width <= limit)
        width += (size_t)next_on_one_line(&text).width;
    return width;
}

size_t display_width(struct str text)
{
    return width_up_to(text, SIZE_MAX);
}

size_t display_line(struct buf *out, struct str text, size_t cells)
{
    bool cut = cells && width_up_to(text, cells) > cells;
    size_t used = 0;
    while (text.len) {
        struct glyph glyph = next_on_one_line(&text);
        if (used + (size_t)glyph.width + cut > cells)
            break;
        buf_puts(out, glyph.text);
        used += (size_t)glyph.width;
    }
    if (cut)
        buf_puts(out, ELLIPSIS);
    return used + cut;
}

void utf8_repair(struct buf *out, struct str text)
{
    size_t valid = 0;
    while (valid < text.len) {
        utf8proc_int32_t code = 0;
        size_t len =
            (unsigned char)text.data[valid] < 0x80 ? 1 : decode(str_from(text, valid), &code);
        if (code >= 0) {
            valid += len;
            continue;
        }
        buf_add(out, str_slice(text, 0, valid));
        buf_puts(out, REPLACEMENT);
        text = str_from(text, valid + 1);
        valid = 0;
    }
    buf_add(out, text);
}
