/* What a script did to files: writes whose text it holds, reads, and reasons for doubt. */
#include <string.h>

#include "import/text/text.h"
#include "import/transcript/actions.h"
#include "import/transcript/shell_reads.h"

enum { DEEPEST_SCRIPT = 3, MOST_TYPED_BYTES = 1024 * 1024 };

static const char *const by_command = "a shell command may have changed the file";
static const char *const by_script = "a script may have changed the file";
static const char *const by_git = "a git command may have changed the file";

/* Text on its way through a pipeline. */
struct piped_text {
    struct str text; /* absent if unknown */
    const char *doubt;
};

struct script_walk {
    const struct tool_action *action;
    struct shell_script script;
    struct str folders[SHELL_DEEPEST];
    int depth;   /* of subshells */
    int nesting; /* of scripts inside scripts */
    bool typed;
    bool doubted_all_words;
    bool may_have_stopped; /* an earlier command of this && chain could fail */
    const char *unsure;    /* why the current command may not have run, or NULL */
    struct piped_text piped;
    const struct shell_word *words; /* of the current command, after any wrapper */
    size_t count;
};

static bool follow(const struct tool_action *action, struct shell_call call, int nesting,
                   struct buf *folder);

static struct str folder_now(const struct script_walk *walk)
{
    return walk->folders[walk->depth];
}

static bool is_option(struct shell_word word)
{
    return str_starts_with(word.text, "-") && word.text.len > 1;
}

static bool is_plain(struct shell_word word)
{
    return word.text.len && !word.expands && !strpbrk(word.text.data, "*?[{");
}

static struct workspace_file *file_of(const struct script_walk *walk, struct shell_word word)
{
    return is_plain(word) ? workspace_file(walk->action->workspace, folder_now(walk), word.text)
                          : NULL;
}

static bool has_word(const struct script_walk *walk, const char *const *wanted)
{
    for (size_t i = 1; i < walk->count; i++)
        if (str_is_any(walk->words[i].text, wanted))
            return true;
    return false;
}

static void doubt_path(const struct script_walk *walk, struct str path, const char *why)
{
    char *pattern = path_resolve(folder_now(walk), path);
    workspace_doubt_path(walk->action->workspace, walk->action->site, pattern, why);
    free(pattern);
}

/* A variable may stand for any file that the script names. */
static void doubt_all_words(struct script_walk *walk, const char *why)
{
    if (walk->doubted_all_words)
        return;
    walk->doubted_all_words = true;
    struct buf names = {0};
    VEC_EACH (command, &walk->script.commands) {
        VEC_EACH (word, &(*command)->words) {
            struct str name = path_part(word->text.data, 0);
            if (str_starts_with(name, "*."))
                workspace_doubt_path(walk->action->workspace, walk->action->site, name.data, why);
            else
                buf_printf(&names, "%s\n", name.data);
        }
    }
    workspace_doubt_named(walk->action->workspace, walk->action->site, buf_str(&names), why);
    buf_release(&names);
}

static void doubt_word(struct script_walk *walk, struct shell_word word, const char *why)
{
    struct str name = path_part(word.text.data, 0);
    if (str_contains(name, "{") || (word.expands && str_contains(name, "$"))) {
        if (!str_contains(name, ".") || str_contains(name, ".cu") || str_contains(name, ".py"))
            doubt_all_words(walk, why);
    } else if (word.expands && name.len) {
        workspace_doubt_path(walk->action->workspace, walk->action->site, name.data, why);
    } else if (word.text.len) {
        doubt_path(walk, word.text, why);
    }
}

static void doubt_operands(struct script_walk *walk, size_t from, const char *why)
{
    for (size_t i = from; i < walk->count; i++)
        if (!is_option(walk->words[i]) && !strpbrk(walk->words[i].text.data, " \n\\;"))
            doubt_word(walk, walk->words[i], why);
}

static bool was_denied(const struct script_walk *walk, struct str path)
{
    struct buf start = {0};
    buf_printf(&start, "sh: %.*s: ", STR_ARG(path));
    struct str reason = text_after(walk->action->outcome.text, start.data);
    if (!reason.data && walk->action->outcome.ending == ENDED_BADLY)
        reason = text_after(walk->action->outcome.text, start.data + strlen("sh"));
    buf_release(&start);
    return str_starts_with(reason, "No such file") ||
           str_starts_with(reason, "Permission denied") || str_starts_with(reason, "Read-only");
}

static void write_to(struct script_walk *walk, struct shell_word target, struct piped_text stream,
                     bool append)
{
    const struct tool_action *action = walk->action;
    struct workspace_file *file = file_of(walk, target);
    const char *doubt = stream.doubt ? stream.doubt : walk->unsure;
    if (is_plain(target) && (!file || was_denied(walk, target.text)))
        return;
    if (!file || !stream.text.data || action->outcome.ending == ENDED_UNSEEN) {
        doubt_word(walk, target, by_command);
    } else if (!append) {
        workspace_write(action->workspace, action->site, file, stream.text, doubt);
    } else {
        struct buf text = {0};
        buf_add(&text, buf_str(&file->text));
        buf_add(&text, stream.text);
        if (doubt)
            workspace_settle(action->workspace);
        file->doubt = doubt ? doubt : file->doubt;
        workspace_edit(action->workspace, action->site, file, &text, stream.text);
        buf_release(&text);
    }
}

static struct piped_text stream_of_file(struct script_walk *walk, struct shell_word word)
{
    const struct workspace_file *file = file_of(walk, word);
    if (!file || !file->known)
        return (struct piped_text){0};
    return (struct piped_text){arena_copy(&walk->script.arena, buf_str(&file->text)), file->doubt};
}

static void copy_file(struct script_walk *walk, struct shell_word from, struct shell_word to,
                      bool moves)
{
    struct str name = path_part(to.text.data, 0), source = path_part(from.text.data, 0);
    if (!str_contains(str_from(name, 1), ".") && !to.expands &&
        (!name.len || str_contains(source, ".")))
        to.text = str_of(arena_printf(&walk->script.arena, "%s/%s", to.text.data, source.data));
    struct piped_text stream = stream_of_file(walk, from);
    if (walk->action->outcome.ending != ENDED_WELL &&
        str_contains(walk->action->outcome.text, moves ? "mv: " : "cp: "))
        stream.doubt = by_command;
    if (stream.text.data)
        write_to(walk, to, stream, false);
    else
        doubt_word(walk, to, by_command);
    if (!stream.text.data && !moves && !walk->unsure && walk->action->outcome.ending == ENDED_WELL)
        workspace_pair(file_of(walk, from), file_of(walk, to));
    if (moves && stream.text.data && !walk->unsure && file_of(walk, from) != file_of(walk, to))
        workspace_remove(walk->action->workspace, file_of(walk, from));
}

static void follow_copy(struct script_walk *walk, bool moves)
{
    for (size_t i = 1; i + 1 < walk->count; i++)
        if (!is_option(walk->words[i]))
            copy_file(walk, walk->words[i], walk->words[walk->count - 1], moves);
}

static void follow_git(struct script_walk *walk)
{
    size_t at = 1;
    while (at < walk->count && is_option(walk->words[at]))
        at += str_is_any(walk->words[at].text, NAMES("-C", "-c")) ? 2 : 1;
    struct str verb = at < walk->count ? walk->words[at].text : (struct str){0};
    bool changes = str_is_any(verb, NAMES("checkout", "switch", "restore", "stash", "revert", "am",
                                          "apply", "merge", "pull", "rebase", "cherry-pick"));
    if (str_is(verb, "reset"))
        changes = has_word(walk, NAMES("--hard", "--merge", "--keep"));
    if (!changes || has_word(walk, NAMES("list", "show", "drop", "--check", "--stat")) ||
        (walk->count == at + 3 && str_is_any(walk->words[at + 1].text, NAMES("-b", "-c"))))
        return;
    if (at == 1 && (str_is(verb, "restore") || has_word(walk, NAMES("--"))))
        doubt_operands(walk, at + 1, by_git);
    else
        workspace_doubt_path(walk->action->workspace, walk->action->site, "", by_git);
}

static bool may_write(struct str code)
{
    static const char *const marks[] = {"write", "shutil.", "os.rename", "os.replace", "inplace",
                                        "'w'",   "\"w\"",   "sed -i",    "os.system(", ".rename("};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (str_contains(code, marks[i]))
            return true;
    return false;
}

/* The program that an interpreter is given: inline, in a known file, or on its input. */
static struct str program_of(struct script_walk *walk, struct piped_text input, bool *in_file)
{
    for (size_t i = 1; i < walk->count; i++) {
        struct shell_word word = walk->words[i];
        if (str_is_any(word.text, NAMES("-c", "-lc", "-ic", "-ec", "-e")) && i + 1 < walk->count)
            return walk->words[i + 1].text;
        if (!str_starts_with(word.text, "-")) {
            const struct workspace_file *file = file_of(walk, word);
            *in_file = !input.text.data;
            if (*in_file)
                return file && !file->is_kernel ? stream_of_file(walk, word).text : (struct str){0};
        }
    }
    return input.text;
}

static void follow_interpreter(struct script_walk *walk, struct piped_text input)
{
    bool in_file = false;
    struct str program = program_of(walk, input, &in_file);
    if (!may_write(program))
        return;
    workspace_doubt_named(walk->action->workspace, walk->action->site, program, by_script);
    if (str_contains(program, "argv") || str_contains(program, "argparse"))
        doubt_operands(walk, 2, by_script);
}

static void follow_inner_shell(struct script_walk *walk, struct str script, bool in_file)
{
    struct tool_action inner = *walk->action;
    if (walk->script.commands.len > 1 || in_file)
        inner.outcome.output = (struct str){0};
    if (walk->unsure || in_file)
        inner.outcome.ending = ENDED_UNSEEN;
    if (script.data && walk->nesting < DEEPEST_SCRIPT)
        follow(&inner, (struct shell_call){.script = script, .folder = folder_now(walk)},
               in_file ? DEEPEST_SCRIPT : walk->nesting + 1, NULL);
}

static void follow_patch(struct script_walk *walk, struct piped_text input)
{
    struct tool_action inner = *walk->action;
    struct str patch = input.text.data || walk->count < 2 ? input.text : walk->words[1].text;
    if (inner.outcome.ending != ENDED_UNSEEN &&
        !str_contains(inner.outcome.text, "Success. Updated")) {
        if (str_contains(inner.outcome.text, "Failed to ") ||
            str_contains(inner.outcome.text, "Invalid patch") ||
            str_contains(inner.outcome.text, "apply_patch: command not found"))
            return;
        if (inner.outcome.ending != ENDED_WELL)
            inner.outcome.ending = ENDED_UNSEEN;
    }
    action_apply_patch(&inner, folder_now(walk), patch);
}

static bool edits_in_place(const struct script_walk *walk, struct str name)
{
    if (str_is_any(name, NAMES("black", "isort", "ed", "ex", "vi", "vim", "nano", "truncate",
                               "dos2unix", "sponge")))
        return !has_word(walk, NAMES("--check", "--diff"));
    if (str_is(name, "ruff"))
        return has_word(walk, NAMES("format", "--fix"));
    if (!str_is_any(name, NAMES("sed", "perl", "awk", "gawk", "clang-format", "autopep8", "yapf")))
        return false;
    for (size_t i = 1; i < walk->count; i++) {
        struct str word = walk->words[i].text;
        if (str_starts_with(word, "--") ? str_starts_with(word, "--in-place")
                                        : is_option(walk->words[i]) && str_contains(word, "i"))
            return true;
    }
    return false;
}

static struct piped_text echoed(struct script_walk *walk)
{
    struct shell_word word = walk->words[walk->count - 1];
    if (walk->count != 2 || word.expands || is_option(word) || str_contains(word.text, "\\"))
        return (struct piped_text){0};
    return (struct piped_text){
        .text = str_of(arena_printf(&walk->script.arena, "%s\n", word.text.data))};
}

static void change_folder(struct script_walk *walk)
{
    struct shell_word word = walk->words[walk->count - 1];
    char *path = path_resolve(folder_now(walk), word.text);
    bool known = walk->count > 1 && is_plain(word) && !str_is(word.text, "-");
    walk->folders[walk->depth] = arena_copy(&walk->script.arena, str_of(known ? path : ""));
    free(path);
}

static void follow_other_program(struct script_walk *walk, struct str name, struct piped_text input)
{
    const struct tool_action *action = walk->action;
    bool in_file = false;
    if (str_is_any(name, NAMES("bash", "sh", "zsh", "dash", "source", "."))) {
        struct str script = program_of(walk, input, &in_file);
        follow_inner_shell(walk, script, in_file);
    } else if (str_ends_with(name, ".sh")) {
        follow_inner_shell(walk, stream_of_file(walk, walk->words[0]).text, true);
    } else if (edits_in_place(walk, name)) {
        doubt_operands(walk, 1, by_command);
    } else if (str_starts_with(name, "python") || str_is_any(name, NAMES("perl", "node", "ruby"))) {
        follow_interpreter(walk, input);
    } else if (str_is(name, "patch") && input.text.data) {
        workspace_doubt_named(action->workspace, action->site, input.text, by_command);
    } else if (str_is(name, "patch")) {
        workspace_doubt_path(action->workspace, action->site, "", by_command);
    } else if (str_is_any(name, NAMES("find", "xargs")) &&
               has_word(walk, NAMES("-i", "-pi", "cp", "mv"))) {
        doubt_all_words(walk, by_command);
    } else if (str_is_any(name, NAMES("tar", "unzip", "dd", "pre-commit"))) {
        workspace_doubt_all(action->workspace, by_command);
    }
}

/* Returns what the program prints, if that is known. */
static struct piped_text follow_program(struct script_walk *walk, struct piped_text input)
{
    struct str name = path_part(walk->words[0].text.data, 0);
    if (str_is(name, "cat"))
        return walk->count == 1   ? input
               : walk->count == 2 ? stream_of_file(walk, walk->words[1])
                                  : (struct piped_text){0};
    if (str_is(name, "echo"))
        return echoed(walk);
    if (str_is(name, "tee")) {
        for (size_t i = 1; i < walk->count; i++)
            if (!is_option(walk->words[i]))
                write_to(walk, walk->words[i], input, has_word(walk, NAMES("-a", "--append")));
        return input;
    }
    if (str_is_any(name, NAMES("cd", "pushd", "popd")))
        change_folder(walk);
    else if (str_is_any(name, NAMES("cp", "mv", "install", "rsync", "scp", "ln")))
        follow_copy(walk, str_is(name, "mv"));
    else if (str_is(name, "rm"))
        for (size_t i = 1; i < walk->count; i++)
            workspace_remove(walk->action->workspace,
                             walk->unsure ? NULL : file_of(walk, walk->words[i]));
    else if (str_is(name, "git"))
        follow_git(walk);
    else if (str_is_any(name, NAMES("apply_patch", "applypatch")))
        follow_patch(walk, input);
    else
        follow_other_program(walk, name, input);
    return (struct piped_text){0};
}

static void skip_wrappers(struct script_walk *walk, const struct shell_command *command)
{
    walk->words = command->words.items;
    walk->count = command->words.len;
    for (bool wrapped = false; walk->count; walk->words++, walk->count--) {
        struct str word = walk->words->text;
        bool wraps = str_is_any(word, NAMES("sudo", "env", "time", "timeout", "nohup", "nice",
                                            "command", "exec", "uv", "run"));
        bool belongs_to_wrapper = wrapped && word.len && strchr("-0123456789", word.data[0]);
        if (!wraps && !belongs_to_wrapper && !str_contains(text_before(word, "/"), "="))
            return;
        wrapped |= wraps;
    }
}

static bool is_preparation(const struct script_walk *walk)
{
    return !walk->count ||
           str_is_any(walk->words->text, NAMES("cd", "mkdir", "set", "export", "pushd"));
}

static struct piped_text input_of(const struct script_walk *walk,
                                  const struct shell_command *command)
{
    struct piped_text input = {.text = command->input.text};
    if (!input.text.data)
        return command->joint == SHELL_PIPE ? walk->piped : input;
    if (command->input.expands)
        input.doubt = "the shell expanded parts of this here-document";
    else if (walk->script.open_document)
        input.doubt = "a here-document of this command has no end";
    else if (walk->typed && str_contains(input.text, "\t"))
        input.doubt = "it was typed into a terminal, where tabs do not arrive as tabs";
    return input;
}

static void follow_command(struct script_walk *walk, const struct shell_command *command)
{
    while (walk->depth < command->depth) {
        walk->folders[walk->depth + 1] = folder_now(walk);
        walk->depth++;
    }
    walk->depth = command->depth;
    if (command->joint != SHELL_PIPE) {
        walk->may_have_stopped &= command->joint == SHELL_AND;
        bool unsure = command->in_block || command->joint == SHELL_OR ||
                      (walk->may_have_stopped && walk->action->outcome.ending != ENDED_WELL);
        walk->unsure = unsure ? "the command that wrote it may not have run" : NULL;
    }
    skip_wrappers(walk, command);
    struct piped_text output = {0};
    if (walk->count)
        output = follow_program(walk, input_of(walk, command));
    if (command->output.text.data)
        write_to(walk, command->output, output, command->appends);
    walk->piped = command->output.text.data ? (struct piped_text){0} : output;
    walk->may_have_stopped |=
        !is_preparation(walk) && !output.text.data && !str_is(walk->words->text, "cp");
}

/* `command` ends a pipeline that starts at `first`. */
static void follow_read(const struct script_walk *walk, const struct shell_command *first,
                        const struct shell_command *command, bool is_all_output)
{
    const struct outcome *outcome = &walk->action->outcome;
    struct shell_read read = {0};
    if (walk->typed ? first == command && shell_read_screen(&read, command, outcome->text)
                    : is_all_output && shell_read_output(&read, first, command, outcome))
        workspace_show(walk->action->workspace, walk->action->site, file_of(walk, read.file),
                       read.excerpt);
    buf_release(&read.text);
}

/* False if the script was typed and is not over yet. `folder` gets where it ended. */
static bool follow(const struct tool_action *action, struct shell_call call, int nesting,
                   struct buf *folder)
{
    struct script_walk walk = {action, shell_parse(call.script), .nesting = nesting,
                               .typed = call.typed};
    bool waits = call.typed && walk.script.open_document, silent = true;
    walk.folders[0] = arena_copy(&walk.script.arena, call.folder);
    struct shell_command *const *commands = walk.script.commands.items;
    for (size_t i = 0, first = 0, count = walk.script.commands.len; !waits && i < count; i++) {
        bool redirected = commands[i]->output.text.data;
        follow_command(&walk, commands[i]);
        if (i + 1 < count && commands[i + 1]->joint == SHELL_PIPE)
            continue;
        if (!redirected && i <= first + 1)
            follow_read(&walk, commands[first], commands[i], silent && i + 1 == count);
        silent &= is_preparation(&walk) || redirected;
        first = i + 1;
    }
    if (folder) {
        buf_clear(folder);
        buf_add(folder, walk.folders[0]);
    }
    shell_release(&walk.script);
    return !waits;
}

void action_follow_script(const struct tool_action *action, struct shell_call call)
{
    struct buf *typed = &action->shell->typed;
    if (call.typed) {
        if (str_is(str_trim(call.script), "C-c") || typed->len > MOST_TYPED_BYTES)
            buf_clear(typed);
        buf_add(typed, call.script);
        call.script = buf_str(typed);
    }
    bool lasts = call.keeps_folder && action->outcome.ending != ENDED_UNSEEN;
    if (follow(action, call, 0, lasts ? &action->shell->folder : NULL))
        buf_clear(typed);
    versions_read_output(action->site.versions, action->outcome.text);
}
