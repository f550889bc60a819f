#include "cli/help/complete.h"

#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "core/base/display.h"
#include "core/system/files.h"

enum { DESCRIPTION_CELLS = 80 };

#define CHOICE_BYTES "abcdefghijklmnopqrstuvwxyz0123456789"
#define NAME_BYTES CHOICE_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZ_.-"

struct command_line {
    const struct command *command;
    const char *db;
    bool may_name_command;
    const struct flag *wants_value;
    struct str head, typed; /* the last word: what stays as it is, and what is being completed */
};

static void offer(const struct command_line *line, struct str word, const char *description)
{
    if (!str_equal(str_slice(word, 0, line->typed.len), line->typed))
        return;
    struct buf harmless = {0};
    display_line(&harmless, str_of(description), DESCRIPTION_CELLS);
    printf("%.*s%.*s\t%s\n", STR_ARG(line->head), STR_ARG(word), buf_cstr(&harmless));
    buf_release(&harmless);
}

static const struct flag *flag_with_value(const struct command *command, struct str word)
{
    bool is_long = str_consume(&word, "--");
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag_at(command, i)); i++)
        if (is_long ? str_is(word, flag->name)
                    : word.len == 2 && word.data[0] == '-' && word.data[1] == flag->letter)
            return flag->value ? flag : NULL;
    return NULL;
}

static void read_word(struct command_line *line, const char *word)
{
    const struct flag *flag = line->wants_value;
    line->wants_value = flag ? NULL : flag_with_value(line->command, str_of(word));
    if (flag && strcmp(flag->name, "db") == 0) {
        line->db = word;
    } else if (str_starts_with(str_of(word), "--db=")) {
        line->db = strchr(word, '=') + 1;
    } else if (line->may_name_command && strcmp(word, "--db") != 0) {
        line->may_name_command = false;
        for (size_t i = 1; i < command_count; i++)
            if (strcmp(word, commands[i]->name) == 0)
                line->command = commands[i];
    }
}

/* Takes the next of "auto (the default), nvrtc or stock", and the remark on it. */
static struct str take_choice(struct str *help)
{
    struct str choice = str_slice(*help, 0, strspn(help->data, CHOICE_BYTES));
    *help = str_from(*help, choice.len);
    if (str_starts_with(*help, " (") && str_contains(*help, ")"))
        *help = str_from(*help, str_find(*help, ")") + 1);
    return choice;
}

/* A flag has choices if its help starts by listing them. */
static void offer_choices(const struct command_line *line, const struct flag *flag)
{
    VEC(struct str) choices = {0};
    struct str help = str_of(flag->help);
    do
        VEC_PUSH(&choices, take_choice(&help));
    while (str_consume(&help, ", "));
    if (str_consume(&help, " or ")) {
        VEC_PUSH(&choices, take_choice(&help));
        VEC_EACH (choice, &choices)
            offer(line, *choice, "");
    }
    VEC_RELEASE(&choices);
    const char *alternative = strchr(flag->value, '|'); /* as in "N|cpu" */
    if (alternative && strspn(alternative + 1, CHOICE_BYTES) == strlen(alternative + 1))
        offer(line, str_of(alternative + 1), "");
}

static enum file_fit offer_values(const struct command_line *line, const struct flag *flag)
{
    static const char *const paths[] = {"FILE", "DIR", "DIR...", "EXE", "PATH", NULL};
    if (str_is_any(str_of(flag->value), paths))
        return FILES_FIT;
    offer_choices(line, flag);
    return FILES_DO_NOT_FIT;
}

static void offer_flags(const struct command_line *line)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag_at(line->command, i)); i++) {
        char *spelling = xasprintf("--%s", flag->name);
        offer(line, str_of(spelling), flag->help);
        free(spelling);
    }
}

/* Names come from logs, so only plain ones may reach a shell's line. */
static void offer_name(const struct command_line *line, const char *name, const char *description)
{
    if (name && name[0] != '-' && strspn(name, NAME_BYTES) == strlen(name))
        offer(line, str_of(name), description);
}

static void offer_runs(const struct command_line *line)
{
    struct error error;
    struct store *store = line->db && !file_exists(line->db) ? NULL : store_open(line->db, &error);
    struct run_list runs = {0};
    if (store && store_list_runs(store, &runs)) {
        VEC_EACH (run, &runs) {
            offer_name(line, run->problem, "");
            if (line->typed.len)
                offer_name(line, run->id, run->problem);
        }
    }
    run_list_release(&runs);
    store_close(store);
}

/* Moves what is typed up to and with `mark` into the head, if it is there. */
static bool split_after(struct command_line *line, const char *mark)
{
    size_t at = str_find(line->typed, mark);
    if (at == STR_NOT_FOUND)
        return false;
    line->head = str_slice(line->typed, 0, at + 1);
    line->typed = str_from(line->typed, at + 1);
    return true;
}

static enum file_fit offer_arguments(struct command_line *line)
{
    static const char *const versions[] = {"final", "best", "ref"};
    struct str takes = str_of(line->command->arguments);
    bool takes_sources = str_contains(takes, "ADDRESS") || str_is(takes, "A B");
    if (line->may_name_command) {
        for (size_t i = 1; i < command_count; i++)
            if (!commands[i]->hidden)
                offer(line, str_of(commands[i]->name), commands[i]->summary);
        if (!line->typed.len)
            return FILES_DO_NOT_FIT;
    }
    if (takes_sources && split_after(line, ":")) {
        for (size_t i = 0; i < COUNT_OF(versions); i++)
            offer(line, str_of(versions[i]), "");
        return FILES_DO_NOT_FIT;
    }
    if (takes_sources || str_contains(takes, "RUN") || str_contains(takes, "FILTER"))
        offer_runs(line);
    return takes_sources || str_contains(takes, "PATH") || str_contains(takes, "DIR")
               ? FILES_FIT
               : FILES_DO_NOT_FIT;
}

enum file_fit complete_print(const char *const *words, size_t count)
{
    struct command_line line = {
        .command = commands[0], .may_name_command = true, .typed = str_of(words[count - 1])};
    for (size_t i = 0; i + 1 < count; i++)
        read_word(&line, words[i]);
    if (line.wants_value)
        return offer_values(&line, line.wants_value);
    if (!str_starts_with(line.typed, "-"))
        return offer_arguments(&line);
    if (!split_after(&line, "=")) {
        offer_flags(&line);
        return FILES_DO_NOT_FIT;
    }
    const struct flag *flag =
        flag_with_value(line.command, str_slice(line.head, 0, line.head.len - 1));
    return flag ? offer_values(&line, flag) : FILES_DO_NOT_FIT;
}
