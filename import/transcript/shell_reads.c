#include "import/transcript/shell_reads.h"

#include <string.h>

#include "import/text/text.h"
#include "import/transcript/patch.h"

enum { TO_THE_END = INT32_MAX };

struct range {
    int64_t first, last;
};

static struct str word_at(const struct shell_command *command, size_t index)
{
    return index < command->words.len ? command->words.items[index].text : (struct str){0};
}

/* The lines that `cat`, `head -n N` or `sed -n A,Bp` prints, given as the first `count` words. */
static struct range printed_range(const struct shell_command *command, size_t count)
{
    struct str name = word_at(command, 0), option = word_at(command, 1);
    struct str value = word_at(command, 2), end = text_after(value, ",");
    bool has_value = count == 3 && str_is(option, "-n");
    if (str_is(name, "cat") && count == 1)
        return (struct range){1, TO_THE_END};
    if (str_is(name, "head") && has_value)
        return (struct range){1, count_at(value)};
    if (str_is(name, "head") && count == 2 &&
        (str_consume(&option, "-n") || str_consume(&option, "-")))
        return (struct range){1, count_at(option)};
    if (str_is(name, "sed") && has_value && (str_is(end, "$p") || str_is(figure_at(end).rest, "p")))
        return (struct range){count_at(text_before(value, ",")),
                              str_is(end, "$p") ? TO_THE_END : count_at(end)};
    return (struct range){0};
}

static bool numbers_lines(const struct shell_command *command)
{
    struct str name = word_at(command, 0), option = word_at(command, 1);
    return command->words.len == 3 && ((str_is(name, "nl") && str_is(option, "-ba")) ||
                                       (str_is(name, "cat") && str_is(option, "-n")));
}

static bool prints_file(const struct shell_command *command)
{
    return command->words.len == 2 && str_is(word_at(command, 0), "cat");
}

bool shell_read_output(struct shell_read *read, const struct shell_command *first,
                       const struct shell_command *last, const struct outcome *outcome)
{
    bool numbered = numbers_lines(first);
    struct range range = {1, TO_THE_END};
    if (first->words.len < 2 || !outcome->output.data ||
        (first != last && !numbered && !prints_file(first)))
        return false;
    if (first != last || !numbered)
        range = printed_range(last, last->words.len - (first == last));
    if (range.first < 1 || range.last < range.first)
        return false;
    if (numbered && !excerpt_from_listing(&read->excerpt, &read->text, outcome->output, TO_THE_END))
        return false;
    if (!numbered)
        buf_add(&read->text, outcome->output);
    if (!numbered && outcome->trimmed && outcome->output.len)
        buf_putc(&read->text, '\n');
    read->file = first->words.items[first->words.len - 1];
    read->excerpt = (struct excerpt){(size_t)range.first, buf_str(&read->text),
                                     .trimmed = outcome->trimmed || numbered};
    read->excerpt.is_last = (int64_t)line_count(read->excerpt.text) <= range.last - range.first;
    /* Blank lines that were trimmed off a part would look like the end of the file. */
    return !outcome->trimmed || numbered || (range.first == 1 && range.last == TO_THE_END);
}

bool shell_read_screen(struct shell_read *read, const struct shell_command *command,
                       struct str screen)
{
    if (!prints_file(command))
        return false;
    struct buf mark = {0};
    read->file = command->words.items[1];
    buf_printf(&mark, " cat %s\n", read->file.text.data);
    struct str before = text_before(screen, mark.data), text = text_after(screen, mark.data);
    const char *line_end = before.len ? memrchr(before.data, '\n', before.len) : NULL;
    struct str prompt = str_from(before, line_end ? (size_t)(line_end - before.data) + 1 : 0);
    bool found = (str_ends_with(prompt, "#") || str_ends_with(prompt, "$")) && prompt.len > 1;
    buf_clear(&mark);
    buf_add(&mark, prompt);
    found = found && str_contains(text, mark.data) && !str_starts_with(text, "cat: ") &&
            !str_contains(text_before(text, mark.data), "[... ");
    read->excerpt = WHOLE_FILE(text_before(text, buf_cstr(&mark)));
    read->excerpt.trimmed = read->excerpt.on_screen = true;
    buf_release(&mark);
    return found;
}
