#include "core/query/arguments.h"

#include "core/base/json.h"

enum { INLINE_LIMIT = 72, NESTING_LIMIT = 4 };

struct arguments_reader {
    struct arguments *arguments;
    struct store *store;
    struct run *run;
    const struct turn *turn;
    int64_t call;
    const char *path; /* of the file that the call works on */
};

static struct kernel *kernel_with_text(const struct arguments_reader *reader, struct str value)
{
    if (!reader->turn)
        return NULL;
    VEC_EACH (use, &reader->turn->uses) {
        struct kernel *kernel = run_kernel(reader->run, (*use)->kernel);
        if (!kernel || (*use)->call != reader->call || !value.len)
            continue;
        if (str_equal(value, store_text(reader->store, reader->run, &kernel->source.text)) ||
            str_equal(value, store_text(reader->store, reader->run, &kernel->source.logged)))
            return kernel;
    }
    return NULL;
}

static bool needs_block(struct str value)
{
    return value.len > INLINE_LIMIT || str_contains(value, "\n");
}

static void add_text(struct arguments_reader *reader, const char *name, struct str value)
{
    static const char *const not_code[] = {"command", "cmd",  "description", "prompt",
                                           "message", "plan", NULL};
    struct arguments *arguments = reader->arguments;
    struct argument argument = {.name = name, .kernel = kernel_with_text(reader, value)};
    if (argument.kernel) {
        argument.value = argument.kernel->source.text.body;
        argument.language = language_guess(argument.kernel->path, argument.value);
    } else {
        argument.value = arena_copy(&arguments->arena, value);
        bool is_patch =
            str_starts_with(value, "*** Begin Patch") || str_starts_with(value, "diff ");
        if (needs_block(value) && !is_patch && !str_is_any(str_of(name), not_code))
            argument.language = language_guess(reader->path, value);
    }
    argument.is_block = argument.kernel || needs_block(value);
    ARENA_PUSH(&arguments->arena, arguments, argument);
}

static void add_value(struct arguments_reader *reader, const char *name, json_t *value, int depth);

static void add_members(struct arguments_reader *reader, const char *name, json_t *value, int depth)
{
    struct arena *arena = &reader->arguments->arena;
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        add_value(reader, arena_printf(arena, "%s%s%s", name, *name ? "." : "", key), member,
                  depth);
    json_array_foreach (value, index, member)
        add_value(reader, arena_printf(arena, "%s[%zu]", name, index), member, depth);
}

/* Whether JSON would hide the value's text behind escapes or in a long line. */
static bool holds_long_text(json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        if (holds_long_text(member))
            return true;
    json_array_foreach (value, index, member)
        if (holds_long_text(member))
            return true;
    struct str text = json_as_str(value);
    return needs_block(text) || str_contains(text, "\"") || str_contains(text, "\\");
}

static void add_value(struct arguments_reader *reader, const char *name, json_t *value, int depth)
{
    if (json_is_string(value)) {
        add_text(reader, name, json_as_str(value));
    } else if (depth < NESTING_LIMIT && holds_long_text(value)) {
        add_members(reader, name, value, depth + 1);
    } else {
        char *json = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
        struct arguments *arguments = reader->arguments;
        struct str text = arena_copy(&arguments->arena, str_of(json));
        ARENA_PUSH(&arguments->arena, arguments,
                   (struct argument){name, text, LANGUAGE_JSON, needs_block(text), NULL});
        free(json);
    }
}

static void read_text(struct arguments_reader reader, struct str text)
{
    if (!text.len)
        return;
    json_t *object = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    if (json_is_object(object)) {
        reader.path = json_get_string(object, "file_path");
        if (!reader.path)
            reader.path = json_get_string(object, "path");
        add_members(&reader, "", object, 0);
    } else {
        add_text(&reader, NULL, text);
    }
    json_decref(object);
}

void arguments_read(struct arguments *arguments, struct store *store, struct run *run,
                    const struct turn *turn, size_t index)
{
    read_text((struct arguments_reader){arguments, store, run, turn, (int64_t)index, NULL},
              store_text(store, run, &turn->calls.items[index]->arguments));
}

void arguments_parse(struct arguments *arguments, struct str text)
{
    read_text((struct arguments_reader){.arguments = arguments}, text);
}

void arguments_release(struct arguments *arguments)
{
    arena_release(&arguments->arena);
    *arguments = (struct arguments){0};
}
