#include "import/measure/command.h"

#include <ctype.h>
#include <string.h>

#include "import/measure/output.h"
#include "import/text/text.h"
#include "import/transcript/shell.h"

enum { DEEPEST_SCRIPT = 3, MOST_PROGRAMS = 64, LONGEST_SETTINGS = 400, LONGEST_PATH = 1024 };

struct command_reader {
    struct arena *arena;
    struct command command;
    const char *folder;
    struct buf exported;
    int depth;
};

static bool is_viewer(struct str name)
{
    return str_is_any(name, NAMES("cat", "head", "tail", "grep", "egrep", "rg", "sed", "awk", "cut",
                                  "sort", "uniq", "nl", "less", "more", "jq", "column", "tac",
                                  "paste", "diff"));
}

static bool measures_nothing(struct str name)
{
    return is_viewer(name) ||
           str_is_any(name,
                      NAMES("wc", "tr", "ls", "find", "git", "echo", "printf", "sleep", "pwd",
                            "test", "[", "[[", "true", "false", ":", "tee", "cmp", "date", "ps",
                            "pgrep", "kill", "pkill", "wait", "nvidia-smi", "rocm-smi", "stat",
                            "cp", "mv", "rm", "mkdir", "touch", "source", ".", "set", "unset",
                            "export", "cd", "read", "break", "continue", "exit", "seq", "xargs",
                            "basename", "dirname", "which", "bc", "chmod", "apply_patch", "mktemp",
                            "clear", "disown", "jobs", "gh", "sha256sum", "md5sum"));
}

static size_t name_length(struct str text)
{
    size_t len = 0;
    while (len < text.len && (isalnum((unsigned char)text.data[len]) || text.data[len] == '_'))
        len++;
    return len;
}

static bool is_assignment(struct str word)
{
    size_t len = name_length(word);
    return len && str_starts_with(str_from(word, len), "=");
}

/* Says where things are, not how the kernel is to run. */
static bool is_neutral(struct str assignment)
{
    struct str name = text_before(assignment, "=");
    return str_starts_with(text_after(assignment, "="), "/") ||
           str_contains_any(name, NAMES("PATH", "DIR", "HOME", "VISIBLE_DEVICES", "PYTHON",
                                        "POPCORN_FD", "MAX_JOBS", "ARCH_LIST", "NO_COLOR"));
}

static void add_setting(struct buf *settings, struct str word)
{
    if (is_assignment(word) && !is_neutral(word) && settings->len < LONGEST_SETTINGS)
        buf_printf(settings, "%s%.*s", settings->len ? " " : "",
                   STR_ARG(str_slice(word, 0, LONGEST_SETTINGS)));
}

static void add_word(struct command_reader *reader, struct strings *list, struct str word)
{
    if (word.len && word.len < LONGEST_PATH)
        ARENA_PUSH(reader->arena, list, arena_copy(reader->arena, word).data);
}

static struct str word_at(const struct shell_command *command, size_t index)
{
    return index < command->words.len ? command->words.items[index].text : str_of("");
}

static struct str name_at(const struct shell_command *command, size_t index)
{
    return path_part(word_at(command, index).data, 0);
}

/* The first word that is no setting, and no wrapper such as `timeout 60`. */
static size_t first_word(const struct shell_command *command)
{
    size_t at = 0;
    for (; at < command->words.len; at++) {
        struct str word = word_at(command, at);
        bool is_option = at && (word.data[0] == '-' || isdigit((unsigned char)word.data[0]));
        if (!is_option && !is_assignment(word) &&
            !str_is_any(name_at(command, at), NAMES("env", "timeout", "time", "nohup", "setsid",
                                                    "sudo", "stdbuf", "exec", "command", "nice")))
            break;
    }
    return at;
}

/* Launchers and interpreters come first, so the script says best what runs. */
static size_t script_word(const struct shell_command *command, size_t first)
{
    if (str_starts_with(word_at(command, first), "./"))
        return first;
    for (size_t at = first; at < command->words.len; at++) {
        struct str word = word_at(command, at);
        if (!str_contains(word, "=") && (str_ends_with(word, ".py") || str_ends_with(word, ".sh")))
            return at;
    }
    return first;
}

static void add_program(struct command_reader *reader, const struct shell_command *command,
                        size_t first)
{
    struct program program = {.folder = reader->folder};
    struct buf settings = {0};
    size_t script = script_word(command, first);
    struct str name = name_at(command, script);
    buf_add(&settings, buf_str(&reader->exported));
    for (size_t at = 0; at < script; at++)
        add_setting(&settings, word_at(command, at));
    for (size_t at = 0; at <= script; at++)
        program.is_profiled |=
            str_is_any(name_at(command, at), NAMES("ncu", "nsys", "nvprof", "compute-sanitizer",
                                                   "cuda-memcheck", "cuda-gdb", "valgrind")) ||
            str_starts_with(name_at(command, at), "rocprof");
    for (size_t at = script + 1; at < command->words.len; at++)
        ARENA_PUSH(reader->arena, &program.arguments,
                   arena_copy(reader->arena, word_at(command, at)).data);
    if (command->input.text.len)
        ARENA_PUSH(reader->arena, &program.arguments,
                   arena_copy(reader->arena, command->input.text).data);
    program.name = arena_printf(reader->arena, "%.*s", STR_ARG(str_slice(name, 0, LONGEST_PATH)));
    program.settings = arena_strdup(reader->arena, buf_cstr(&settings));
    program.builds = str_is_any(name_at(command, first),
                                NAMES("make", "cmake", "ninja", "nvcc", "hipcc", "gcc", "g++",
                                      "clang", "clang++", "nvc", "nvc++", "pip")) ||
                     str_contains_any(name, NAMES("build", "compile", "setup"));
    if (reader->command.programs.len < MOST_PROGRAMS)
        ARENA_PUSH(reader->arena, &reader->command.programs, program);
    buf_release(&settings);
}

static void change_folder(struct command_reader *reader, struct shell_word word)
{
    struct str folder = word.text;
    folder.len -= folder.len > 1 && str_ends_with(folder, "/");
    bool is_known = !word.expands && folder.len && folder.len < LONGEST_PATH;
    reader->folder =
        is_known && folder.data[0] == '/' ? arena_copy(reader->arena, folder).data : "";
}

/* A target such as "$LOG" is the path that the script has put in that variable. */
static void add_target(struct command_reader *reader, struct strings *list, struct shell_word word,
                       const struct shell_script *script)
{
    add_word(reader, list, word.text);
    for (size_t i = 0; word.expands && i < MIN(script->commands.len, (size_t)MOST_PROGRAMS); i++) {
        const struct shell_command *command = script->commands.items[i];
        if (command->words.len == 1 && is_assignment(word_at(command, 0)) &&
            str_equal(text_before(word_at(command, 0), "="), str_from(word.text, 1)))
            add_word(reader, list, text_after(word_at(command, 0), "="));
    }
}

static void read_script(struct command_reader *reader, struct str text);

/* The script that it hands to another shell, or writes to a file for one; else absent. */
static struct str inner_script(const struct shell_command *command, size_t first)
{
    if (str_is(name_at(command, first), "cat") && str_ends_with(command->output.text, ".sh"))
        return command->input.text;
    for (size_t at = first; at < command->words.len; at++) {
        if (!str_is_any(name_at(command, at), NAMES("bash", "sh", "zsh")))
            continue;
        if (str_is_any(word_at(command, at + 1), NAMES("-c", "-lc", "-ec")))
            return word_at(command, at + 2);
        return at + 1 == command->words.len ? command->input.text : (struct str){0};
    }
    return (struct str){0};
}

static void read_simple_command(struct command_reader *reader, const struct shell_script *script,
                                const struct shell_command *command)
{
    size_t first = first_word(command);
    struct str name = name_at(command, first), inner = inner_script(command, first);
    bool is_note = str_is_any(name, NAMES("echo", "printf")) ||
                   (str_is(name, "cat") && command->input.text.data);
    bool shows_files = is_viewer(name);
    add_target(reader, is_note ? &reader->command.notes : &reader->command.outputs, command->output,
               script);
    for (size_t at = 0; at < command->words.len && !is_note; at++) {
        struct str word = word_at(command, at);
        struct str value = is_assignment(word) ? text_after(word, "=") : word;
        add_word(reader, &reader->command.words, value);
        if (shows_files ? at > first && word.data[0] != '-' : !name.len)
            add_word(reader, &reader->command.inputs, value);
        if (at > first && str_is(name, "tee"))
            add_target(reader, &reader->command.outputs, command->words.items[at], script);
        else if (str_is(name, "export") || (inner.data && at < first))
            add_setting(&reader->exported, word);
    }
    if (inner.data)
        read_script(reader, inner);
    else if (str_is(name, "cd") && first + 1 < command->words.len)
        change_folder(reader, command->words.items[first + 1]);
    else if (name.len && !measures_nothing(name) && !str_is(word_at(command, 1), "in"))
        add_program(reader, command, first);
}

/* The shell's reader keeps neither `2> FILE` nor `&`. */
static void read_marks(struct command_reader *reader, struct str text)
{
    for (struct str rest = text; (rest = text_after(rest, " 2>")).data;) {
        str_consume(&rest, ">");
        rest = str_trim(rest);
        str_consume(&rest, "\"");
        size_t len = 0;
        while (len < rest.len && !strchr(" \t\n;&|)\"", rest.data[len]))
            len++;
        add_word(reader, &reader->command.outputs, str_slice(rest, 0, len));
        rest = str_from(rest, len);
    }
    reader->command.detaches |=
        str_contains_any(text, NAMES(" & ", " &\n", " &)")) || str_ends_with(str_trim(text), " &");
}

static void read_script(struct command_reader *reader, struct str text)
{
    if (reader->depth >= DEEPEST_SCRIPT)
        return;
    reader->depth++;
    struct shell_script script = shell_parse(text);
    VEC_EACH (command, &script.commands)
        read_simple_command(reader, &script, *command);
    read_marks(reader, text);
    shell_release(&script);
    reader->depth--;
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'' || c == '`';
}

/* Takes a command off *rest: a string, or a list of its words. */
static void take_script(struct str *rest, struct buf *script)
{
    bool is_list = str_consume(rest, "[");
    for (*rest = str_trim(*rest); rest->len && is_quote(rest->data[0]); *rest = str_trim(*rest)) {
        if (str_ends_with(buf_str(script), "sh -lc ") || str_ends_with(buf_str(script), "sh -c "))
            buf_clear(script);
        take_quoted(rest, script);
        if (!is_list || !str_consume(rest, ","))
            return;
        buf_putc(script, ' ');
    }
}

/* Takes the next key off JSON or JavaScript, up to its value. Other strings are passed over. */
static bool take_key(struct str *rest, struct str *key)
{
    while (rest->len) {
        struct str start = *rest;
        size_t len = name_length(start);
        if (is_quote(start.data[0]))
            take_quoted(rest, NULL);
        else
            *rest = str_from(start, MAX(len, 1U));
        *key = len ? str_slice(start, 0, len) : str_slice(start, 1, start.len - rest->len - 1);
        *rest = str_trim(*rest);
        if (key->len && (str_consume(rest, ":") || str_consume(rest, "="))) {
            *rest = str_trim(*rest);
            return true;
        }
    }
    return false;
}

/* False if the arguments hold no command. */
static bool read_arguments(struct command_reader *reader, struct str arguments)
{
    struct buf value = {0};
    bool found = false;
    const char *folder = "";
    for (struct str key, rest = arguments; take_key(&rest, &key); buf_clear(&value)) {
        if (str_is_any(key, NAMES("workdir", "cwd", "directory")) && !*folder) {
            take_script(&rest, &value);
            change_folder(reader, (struct shell_word){buf_str(&value),
                                                      .expands = strchr(buf_cstr(&value), '$')});
            folder = reader->folder;
        }
    }
    for (struct str key, rest = arguments; take_key(&rest, &key); buf_clear(&value)) {
        if (str_is_any(key, NAMES("command", "cmd", "keystrokes", "chars"))) {
            take_script(&rest, &value);
            reader->folder = folder;
            read_script(reader, buf_str(&value));
            found = true;
        } else if (rest.len && is_quote(rest.data[0])) {
            take_quoted(&rest, &value);
            add_word(reader, &reader->command.words, buf_str(&value));
            if (str_contains_any(key, NAMES("path", "file", "Path")))
                add_word(reader, &reader->command.inputs, buf_str(&value));
        }
    }
    buf_release(&value);
    return found;
}

static bool tool_runs_code(const char *tool)
{
    for (const char *const *part = NAMES("bench", "eval", "run", "test", "profil", "submit",
                                         "verif", "measur", "exec", "check", "python");
         *part; part++)
        if (strcasestr(tool, *part))
            return true;
    return false;
}

struct command command_read(struct arena *arena, const struct call *call)
{
    struct command_reader reader = {.arena = arena, .folder = ""};
    struct str arguments = str_trim(call->arguments.body);
    bool is_structured = str_starts_with(arguments, "{") || str_contains(arguments, "tools.");
    if (!is_structured && (strcasestr(call->tool, "bash") || strcasestr(call->tool, "shell"))) {
        read_script(&reader, arguments);
    } else if (!strcasestr(call->tool, "edit") && !read_arguments(&reader, arguments) &&
               tool_runs_code(call->tool)) {
        struct program tool = {call->tool, .settings = "", .folder = "",
                               .is_profiled = strcasestr(call->tool, "profil")};
        ARENA_PUSH(arena, &reader.command.programs, tool);
    }
    buf_release(&reader.exported);
    return reader.command;
}
