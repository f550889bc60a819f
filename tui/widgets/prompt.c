#include "tui/widgets/prompt.h"

#include <string.h>

#include "core/base/display.h"

enum { LONGEST_TEXT = 4096 };

void prompt_set_text(struct prompt *prompt, const char *text)
{
    buf_clear(&prompt->text);
    buf_puts(&prompt->text, text);
    prompt->cursor = prompt->text.len;
}

static size_t next_character(const struct prompt *prompt, size_t at, int step)
{
    if (at == (step < 0 ? 0 : prompt->text.len))
        return at;
    do
        at += (size_t)step;
    while (at && at < prompt->text.len && (prompt->text.data[at] & 0xc0) == 0x80);
    return at;
}

static size_t word_start(const struct prompt *prompt)
{
    size_t at = prompt->cursor;
    while (at && prompt->text.data[at - 1] == ' ')
        at--;
    while (at && prompt->text.data[at - 1] != ' ')
        at--;
    return at;
}

static void replace(struct prompt *prompt, size_t start, size_t end, const char *text)
{
    struct buf edited = {0};
    buf_add(&edited, str_slice(buf_str(&prompt->text), 0, start));
    buf_puts(&edited, text);
    prompt->cursor = edited.len;
    buf_add(&edited, str_from(buf_str(&prompt->text), end));
    buf_release(&prompt->text);
    prompt->text = edited;
    prompt->listener(prompt->view, buf_str(&prompt->text), PROMPT_TYPING);
}

/* The listener may ask a new question, so the prompt is closed first. */
static void finish(struct prompt *prompt, enum prompt_step step)
{
    struct prompt asked = *prompt;
    *prompt = (struct prompt){0};
    asked.listener(asked.view, buf_str(&asked.text), step);
    buf_release(&asked.text);
}

static bool is_one_of(const struct event *event, const char *name, const char *other)
{
    return strcmp(event->key, name) == 0 || strcmp(event->key, other) == 0;
}

void prompt_key(struct prompt *prompt, const struct event *event)
{
    size_t at = prompt->cursor;
    if (event->is_text && prompt->text.len < LONGEST_TEXT)
        replace(prompt, at, at, strcmp(event->key, "Space") == 0 ? " " : event->key);
    else if (strcmp(event->key, "Enter") == 0)
        finish(prompt, PROMPT_ACCEPTED);
    else if (is_one_of(event, "Esc", "^C"))
        finish(prompt, PROMPT_CANCELLED);
    else if (strcmp(event->key, "Backspace") == 0)
        replace(prompt, next_character(prompt, at, -1), at, "");
    else if (is_one_of(event, "Delete", "^D"))
        replace(prompt, at, next_character(prompt, at, 1), "");
    else if (is_one_of(event, "^U", "^W"))
        replace(prompt, event->key[1] == 'U' ? 0 : word_start(prompt), at, "");
    else if (is_one_of(event, "Left", "^B"))
        prompt->cursor = next_character(prompt, at, -1);
    else if (is_one_of(event, "Right", "^F"))
        prompt->cursor = next_character(prompt, at, 1);
    else if (is_one_of(event, "Home", "^A"))
        prompt->cursor = 0;
    else if (is_one_of(event, "End", "^E"))
        prompt->cursor = prompt->text.len;
}

void prompt_draw(const struct prompt *prompt, struct area row)
{
    area_take_left(&row, area_printf(row, ROLE_KEY, " %s ", prompt->label));
    struct str text = buf_str(&prompt->text);
    size_t start = 0;
    while (start < prompt->cursor &&
           (int)display_width(str_slice(text, start, prompt->cursor)) + 3 > row.width)
        start = next_character(prompt, start, 1);

    struct line line = {0};
    line_printf(&line, ROLE_PLAIN, "%.*s ", STR_ARG(str_from(text, start)));
    size_t end = MAX(next_character(prompt, prompt->cursor, 1), prompt->cursor + 1);
    line_ground(&line, prompt->cursor - start, end - start, GROUND_SELECTED);
    area_put(row, &line);
    line_release(&line);
}
