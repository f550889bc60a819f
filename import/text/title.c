#include "import/text/title.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "import/text/text.h"

enum { LONGEST_TAG = 40, LONGEST_LABEL = 24, LONGEST_OPENING = 34, LABELS_WITHIN = 300 };
enum { MOST_LINES_SKIPPED = 20 };

static struct str first_line(struct str text)
{
    text = str_trim(text);
    while (str_consume(&text, "#"))
        continue;
    return str_trim(text_before(str_trim(text), "\n"));
}

struct str title_cut(struct str text)
{
    return str_head(first_line(text), LONGEST_TITLE);
}

/* An agent's program puts elements such as <system-reminder> before what the user typed. */
static struct str after_injected_element(struct str text)
{
    struct str tag = text_before(str_slice(text, 0, LONGEST_TAG), ">");
    if (!str_consume(&tag, "<") ||
        !(str_starts_with(tag, "ide_") || str_ends_with(tag, "reminder")))
        return (struct str){0};
    struct buf end = {0};
    buf_printf(&end, "</%.*s>", STR_ARG(tag));
    text = text_after(text, end.data);
    buf_release(&end);
    return text;
}

/* A rule, a lone tag, a message's address, or a heading that any prompt could have. */
static bool says_nothing(struct str line)
{
    static const char *const headings[] = {"task",    "your task",   "goal",         "objective",
                                           "context", "instruction", "instructions", "overview",
                                           "problem", "prompt",      "role",         "background"};
    size_t words = 0;
    for (size_t i = 0; i < line.len && !words; i++)
        words += !ispunct((unsigned char)line.data[i]) && line.data[i] != ' ';
    struct str address = line;
    if (!words || (str_consume(&address, "to: ") && !str_contains(address, " ")) ||
        (str_starts_with(line, "<") && str_ends_with(line, ">") && !str_contains(line, " ") &&
         !str_contains(line, "</")))
        return true;
    line.len -= str_ends_with(line, ":");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        if (line.len == strlen(headings[i]) && strncasecmp(line.data, headings[i], line.len) == 0)
            return true;
    return false;
}

static struct str from_telling_line(struct str prompt)
{
    struct str request = text_after(prompt, "\n## My request for Codex:"), line;
    struct str rest = str_trim(request.data ? request : prompt);
    for (int i = 0; i < MOST_LINES_SKIPPED && rest.len; i++, rest = str_trim(rest)) {
        struct str after = after_injected_element(rest);
        if (after.data)
            rest = after;
        else if (says_nothing(first_line(text_before(rest, "\n"))))
            str_next_line(&rest, &line);
        else
            return rest;
    }
    return prompt;
}

static bool add_slash_command(struct buf *out, struct str prompt)
{
    if (!str_starts_with(prompt, "<command-"))
        return false;
    struct str name = text_before(text_after(prompt, "<command-name>"), "</");
    struct str arguments = first_line(text_before(text_after(prompt, "<command-args>"), "</"));
    buf_add(out, name);
    buf_puts(out, name.len && arguments.len ? " " : "");
    buf_add(out, arguments);
    return name.len;
}

static struct str next_word(struct str *rest)
{
    size_t len = 0;
    *rest = str_trim(*rest);
    while (len < rest->len && !isspace((unsigned char)rest->data[len]))
        len++;
    struct str word = str_slice(*rest, 0, len);
    *rest = str_from(*rest, len);
    while (word.len && ispunct((unsigned char)word.data[0]))
        word = str_from(word, 1);
    while (word.len && ispunct((unsigned char)word.data[word.len - 1]))
        word.len--;
    return word;
}

/* Such as "brief-40" or "n=512". */
static bool is_label(struct str word)
{
    size_t end = word.len;
    while (end && isdigit((unsigned char)word.data[end - 1]))
        end--;
    return end > 1 && end < word.len && word.len <= LONGEST_LABEL &&
           isalpha((unsigned char)word.data[0]) && word.data[end - 1] &&
           strchr("-_=#", word.data[end - 1]);
}

/* False, with nothing added, if the plain title would lose no label. */
static bool add_opening_and_labels(struct buf *out, struct str text)
{
    struct str line = first_line(text), opening = str_head(line, LONGEST_OPENING);
    if (line.len <= LONGEST_TITLE && !str_ends_with(line, ":"))
        return false;
    while (opening.len && opening.len < line.len && line.data[opening.len] != ' ')
        opening.len--;
    text = str_head(str_from(text, (size_t)(line.data - text.data)), LABELS_WITHIN);
    size_t start = out->len;
    bool gains = false;
    buf_add(out, opening);
    buf_puts(out, "...");
    for (struct str rest = str_from(text, opening.len); rest.len;) {
        struct str word = next_word(&rest);
        if (!is_label(word) || out->len - start + word.len >= LONGEST_TITLE ||
            memmem(out->data + start, out->len - start, word.data, word.len))
            continue;
        buf_putc(out, ' ');
        buf_add(out, word);
        gains |= (size_t)(word.data - text.data) + word.len > MIN(line.len, (size_t)LONGEST_TITLE);
    }
    if (!gains)
        buf_set_len(out, start);
    return gains;
}

void title_from_prompt(struct buf *out, struct str prompt, bool of_sub_agent)
{
    prompt = str_trim(prompt);
    if (!prompt.len || add_slash_command(out, prompt))
        return;
    struct str text = from_telling_line(prompt);
    if (!of_sub_agent || !add_opening_and_labels(out, text))
        buf_add(out, title_cut(text));
}
