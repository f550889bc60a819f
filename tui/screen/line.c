#include "tui/screen/line.h"

#include <limits.h>
#include <string.h>

#include "core/base/display.h"

static void fill_to(struct buf *buf, size_t len, int byte)
{
    size_t extra = len - buf->len;
    buf_reserve(buf, extra);
    memset(buf->data + buf->len, byte, extra);
    buf_set_len(buf, len);
}

static void style_rest(struct line *line, enum role role)
{
    fill_to(&line->roles, line->text.len, (int)role);
    fill_to(&line->grounds, line->text.len, GROUND_NONE);
}

void line_add(struct line *line, enum role role, struct str text)
{
    buf_add(&line->text, text);
    style_rest(line, role);
}

void line_puts(struct line *line, enum role role, const char *text)
{
    bool unknown = !text || strcmp(text, "-") == 0;
    line_add(line, unknown ? ROLE_FAINT : role, str_of(unknown ? "-" : text));
}

void line_printf(struct line *line, enum role role, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(&line->text, format, args);
    va_end(args);
    style_rest(line, role);
}

void line_add_painted(struct line *line, struct str text, const char *roles)
{
    buf_add(&line->roles, (struct str){roles, text.len});
    line_add(line, ROLE_PLAIN, text);
}

void line_append(struct line *line, const struct line *other)
{
    buf_add(&line->text, buf_str(&other->text));
    buf_add(&line->roles, buf_str(&other->roles));
    buf_add(&line->grounds, buf_str(&other->grounds));
}

void line_gap(struct line *line)
{
    if (line->text.len)
        line_puts(line, ROLE_PLAIN, "  ");
}

void line_pad(struct line *line, int cells)
{
    line_printf(line, ROLE_PLAIN, "%*s", MAX(cells - line_width(line), 0), "");
}

void line_ground(struct line *line, size_t start, size_t end, enum ground ground)
{
    for (size_t i = start; i < MIN(end, line->text.len); i++)
        line->grounds.data[i] = (char)ground;
}

int line_width(const struct line *line)
{
    size_t width = display_width(buf_str(&line->text));
    return (int)MIN(width, INT_MAX / 2);
}

void line_clear(struct line *line)
{
    buf_clear(&line->text);
    buf_clear(&line->roles);
    buf_clear(&line->grounds);
}

void line_release(struct line *line)
{
    buf_release(&line->text);
    buf_release(&line->roles);
    buf_release(&line->grounds);
}
