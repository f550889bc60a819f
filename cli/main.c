/* Picks the command, parses its line and runs it. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "cli/help/help.h"
#include "cli/help/suggest.h"
#include "core/base/buf.h"
#include "core/base/display.h"

enum { FIRST_FLAG_CODE = 256 };

struct grammar {
    VEC(const struct flag *) flags;
    VEC(struct option) options;
    struct buf letters;
};

static void grammar_add(struct grammar *grammar, const struct flag *flag)
{
    for (; flag && flag->name; flag++) {
        int code = FIRST_FLAG_CODE + (int)grammar->flags.len;
        VEC_PUSH(&grammar->flags, flag);
        VEC_PUSH(
            &grammar->options,
            (struct option){flag->name, flag->value ? required_argument : no_argument, NULL, code});
        if (flag->letter)
            buf_printf(&grammar->letters, "%c%s", flag->letter, flag->value ? ":" : "");
    }
}

static const struct flag *grammar_find(const struct grammar *grammar, int code)
{
    for (size_t i = 0; i < grammar->flags.len; i++)
        if (code == FIRST_FLAG_CODE + (int)i || code == grammar->flags.items[i]->letter)
            return grammar->flags.items[i];
    return NULL;
}

/* getopt takes abbreviations, which a flag added later could break, so they are refused. */
static bool is_spelled_out(const struct flag *flag, const char *word)
{
    struct str rest = str_of(word);
    return !str_consume(&rest, "--") ||
           (str_consume(&rest, flag->name) && (!rest.len || rest.data[0] == '='));
}

/* A script may repeat a flag to override an alias, so that is no error. */
static void add_flag(struct invocation *invocation, const struct flag *flag, const char *value)
{
    const char *earlier = flag_value(invocation, flag->name);
    if (earlier && strcmp(earlier, value) != 0 && !str_ends_with(str_of(flag->value), "..."))
        complain("--%s takes one value: '%s' counts, and '%s' does not", flag->name, value,
                 earlier);
    VEC_PUSH(&invocation->flags, (struct given_flag){flag, value});
}

static void complain_of_flag(const struct invocation *invocation, const char *word)
{
    const char *first = invocation->command == commands[0] && invocation->args.len
                            ? invocation->args.items[0]
                            : NULL;
    if (first && nearest_command(first))
        complain("'%s' is no command%s", first, suggest_command(first).text);
    else
        complain("unknown option '%s'%s", word, suggest_flag(invocation->command, word).text);
}

static bool parse_words(struct invocation *invocation, const struct grammar *grammar, int argc,
                        char **argv)
{
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, grammar->letters.data, grammar->options.items, NULL);
        if (code == -1)
            break;
        const struct flag *flag = grammar_find(grammar, code);
        if (code == 1) {
            VEC_PUSH(&invocation->args, optarg);
        } else if (flag && is_spelled_out(flag, word)) {
            add_flag(invocation, flag, flag->value ? optarg : "");
        } else {
            if (code == ':')
                complain("'%s' needs a value; see --help", word);
            else
                complain_of_flag(invocation, word);
            return false;
        }
    }
    invocation->args_before_dashes = invocation->args.len;
    for (; optind < argc; optind++)
        VEC_PUSH(&invocation->args, argv[optind]);
    return true;
}

static bool parse(struct invocation *invocation, int argc, char **argv)
{
    struct grammar grammar = {0};
    buf_puts(&grammar.letters, "-:"); /* keep the order of words; tell a missing value apart */
    for (size_t i = 0; i < MAX_FLAG_LISTS; i++)
        grammar_add(&grammar, invocation->command->flags[i]);
    grammar_add(&grammar, global_flags);
    VEC_PUSH(&grammar.options, (struct option){0});
    bool ok = parse_words(invocation, &grammar, argc, argv);
    VEC_RELEASE(&grammar.flags);
    VEC_RELEASE(&grammar.options);
    buf_release(&grammar.letters);
    return ok;
}

/* The command's name may follow --db. It is taken out of argv. */
static const struct command *take_command(int *argc, char **argv)
{
    int at = 1;
    while (at < *argc &&
           (strcmp(argv[at], "--db") == 0 || str_starts_with(str_of(argv[at]), "--db=")))
        at += strchr(argv[at], '=') ? 1 : 2;
    const struct command *command = at < *argc ? command_named(argv[at]) : NULL;
    if (!command || command == commands[0])
        return commands[0];
    memmove(argv + at, argv + at + 1, (size_t)(*argc - at) * sizeof *argv);
    --*argc;
    return command;
}

static enum exit_status run(struct invocation *invocation)
{
    const struct command *command = invocation->command;
    if (flag_given(invocation, "help")) {
        help_print(command);
        return EXIT_OK;
    }
    if (flag_given(invocation, "version")) {
        puts("warpback " WARPBACK_VERSION);
        return EXIT_OK;
    }
    if (invocation->args.len < command->min_args || invocation->args.len > command->max_args)
        return complain("usage: warpback %s %s; see --help", command->name, command->arguments);

    enum exit_status status = command->run(invocation);
    struct error error;
    if (invocation->store && !store_check(invocation->store, &error))
        status = complain("%s", error.message);
    if (invocation->store && command != commands[0] && !store_was_read_whole(invocation->store))
        status = complain("database '%s': its owner wrote to it while it was being read; try again",
                          store_path(invocation->store));
    return status;
}

int main(int argc, char **argv)
{
    display_init_locale();
    struct invocation invocation = {.command = take_command(&argc, argv)};
    enum exit_status status = parse(&invocation, argc, argv) ? run(&invocation) : EXIT_TROUBLE;
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE)
        status = complain("cannot write the output: %s", strerror(errno));
    store_close(invocation.store);
    VEC_RELEASE(&invocation.args);
    VEC_RELEASE(&invocation.flags);
    return (int)status;
}
