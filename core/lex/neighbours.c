#include "core/lex/neighbours.h"

#include <string.h>

#include "core/base/lists.h"
#include "core/base/map.h"
#include "core/lex/cpp.h"
#include "core/lex/mentions.h"
#include "core/lex/source.h"

/* MOST_TRIES bounds the work that a source of nothing but names can cause. */
enum { MOST_FOLDERS = 32, MOST_TRIES = 100000, LONGEST_STEM = 200 };

const char *const task_signs[] = {"task.yml", "problem.yaml", "definition.json", NULL};

bool is_task_file(const char *path, const char *sign)
{
    static const char *const owned[][8] = {
        {"reference.py", "task.py", "utils.py", "eval.py", "task.h", "utils.h", "reference.cuh"},
        {"reference.py", "shapes.py", "check.py", "benchmark.py", "sota.py"},
        {"reference.py"},
    };
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        if (strcmp(sign, task_signs[i]) == 0)
            return str_is_any(str_of(path), owned[i]);
    return false;
}

struct gatherer {
    struct arena *arena;
    const struct neighbourhood *around;
    struct bundle *bundle;
    struct strings folders; /* to look in: the entry's, then those that Python quotes */
    struct map tried;       /* whether each path is in the bundle */
    struct map modules;     /* those sought, each with the number of folders there were then */
    size_t tries, bytes;
    bool is_full;
};

static struct str folder_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return (struct str){path, slash ? (size_t)(slash + 1 - path) : 0};
}

/* Without "." and "..". NULL if it leads out, is hidden or is unsafe. */
static const char *joined(struct gatherer *gatherer, struct str folder, struct str path)
{
    struct str home = folder_of(gatherer->around->entry_path);
    if (str_starts_with(path, "/")) {
        if (!home.len || !str_equal(str_slice(path, 0, home.len), home))
            return NULL;
        path = str_from(path, home.len);
        folder.len = 0;
    }
    struct buf out = {0};
    buf_add(&out, str_slice(folder, 0, folder.len - str_ends_with(folder, "/")));
    bool ok = true;
    while (ok && path.len) {
        struct str name = str_slice(path, 0, str_find(path, "/"));
        path = str_from(path, name.len + 1);
        if (str_is(name, "..") && out.len) {
            buf_set_len(&out, MAX(folder_of(out.data).len, 1) - 1);
        } else if (name.len && !str_is(name, ".")) {
            ok = name.data[0] != '.';
            buf_puts(&out, out.len ? "/" : "");
            buf_add(&out, name);
        }
    }
    ok &= bundle_path_is_safe(buf_str(&out));
    const char *whole = ok ? arena_strdup(gatherer->arena, out.data) : NULL;
    buf_release(&out);
    return whole;
}

static struct str read_text(const struct gatherer *gatherer, const char *path)
{
    struct str text = gatherer->around->read(gatherer->around->context, path);
    return text.len && memchr(text.data, '\0', text.len) ? (struct str){0} : text;
}

static bool keep(struct gatherer *gatherer, const char *path, struct str text)
{
    gatherer->bytes += text.len;
    gatherer->is_full |= text.data && (gatherer->bundle->len == BUNDLE_MOST_FILES ||
                                       gatherer->bytes > (size_t)NEIGHBOURS_MOST_MEGABYTES << 20);
    bool kept = text.data && bundle_add(gatherer->arena, gatherer->bundle, path, text);
    map_put(&gatherer->tried, str_of(path), kept);
    return kept;
}

/* Whether the file is in the bundle now. */
static bool bring(struct gatherer *gatherer, struct str folder, struct str name)
{
    gatherer->is_full |= gatherer->tries++ == MOST_TRIES;
    const char *path = gatherer->is_full ? NULL : joined(gatherer, folder, name);
    if (!path)
        return false;
    int64_t known = map_get(&gatherer->tried, str_of(path));
    return known >= 0 ? known : keep(gatherer, path, read_text(gatherer, path));
}

/* Brings each package on the way, as Python runs each. False if no file was found. */
static bool bring_module(struct gatherer *gatherer, struct str folder, struct str module)
{
    bool found = false;
    struct buf name = {0};
    for (size_t end = 1; end <= module.len && !gatherer->is_full; end++) {
        if (end < module.len && module.data[end] != '/')
            continue;
        buf_clear(&name);
        buf_printf(&name, "%.*s/__init__.py", (int)end, module.data);
        /* The entry's own folder is no package. */
        const char *package = joined(gatherer, folder, buf_str(&name));
        bool is_package =
            package && strchr(package, '/') && bring(gatherer, folder, buf_str(&name));
        buf_set_len(&name, end);
        buf_puts(&name, ".py");
        found |= is_package || bring(gatherer, folder, buf_str(&name));
    }
    buf_release(&name);
    return found;
}

/* A kernel named after its language, such as triton.py, is not what `import triton` means. */
static bool is_library(struct str module)
{
    static const char *const libraries[] = {"torch",   "triton", "numpy",    "cuda", "cupy",
                                            "cutlass", "helion", "tilelang", NULL};
    return str_is_any(str_slice(module, 0, str_find(module, "/")), libraries);
}

static void follow(struct gatherer *gatherer, struct str folder, const struct mention *mention)
{
    bool is_module = mention->kind == MENTION_MODULE;
    if (is_module && map_get(&gatherer->modules, mention->path) == (int64_t)gatherer->folders.len)
        return;
    if (is_module)
        map_put(&gatherer->modules, mention->path, (int64_t)gatherer->folders.len);
    if (mention->kind == MENTION_SIBLING)
        bring_module(gatherer, folder, mention->path);
    if (mention->kind == MENTION_SIBLING || mention->kind == MENTION_FOLDER ||
        (is_module ? is_library(mention->path) : bring(gatherer, folder, mention->path)))
        return;
    VEC_EACH (other, &gatherer->folders)
        if ((is_module ? bring_module : bring)(gatherer, str_of(*other), mention->path))
            return;
}

static void add_folder(struct gatherer *gatherer, struct str folder, struct str name)
{
    const char *path = gatherer->folders.len < MOST_FOLDERS ? joined(gatherer, folder, name) : NULL;
    VEC_EACH (known, &gatherer->folders)
        if (path && strcmp(*known, path) == 0)
            return;
    if (path)
        ARENA_PUSH(gatherer->arena, &gatherer->folders, path);
}

/* Whether the source is a program, or defines a function of the header that the entry does too. */
static bool rivals_entry(struct str source, struct str header, struct str entry)
{
    struct definitions theirs = cpp_definitions(source), ours = cpp_definitions(entry);
    struct map defined = {0};
    bool is_rival = false;
    VEC_EACH (name, &ours)
        map_add(&defined, *name);
    VEC_EACH (name, &theirs)
        is_rival |=
            str_is(*name, "main") ||
            (map_has(&defined, *name) && (str_is(*name, "PYBIND11_MODULE") ||
                                          memmem(header.data, header.len, name->data, name->len)));
    map_release(&defined);
    VEC_RELEASE(&theirs);
    VEC_RELEASE(&ours);
    return is_rival;
}

/* No one lists a C++ entry's other sources, so a.h stands for a.cu and a.cpp too. */
static void bring_definitions(struct gatherer *gatherer, struct bundle_file header)
{
    static const char *const headers[] = {".h", ".cuh", ".hpp", NULL};
    static const char *const sources[] = {".cu", ".cpp", ".cc"};
    const char *dot = strrchr(header.path, '.');
    for (size_t i = 0; i < COUNT_OF(sources) && str_is_any(str_of(dot), headers); i++) {
        const char *path = arena_printf(gatherer->arena, "%.*s%s", (int)(dot - header.path),
                                        header.path, sources[i]);
        if (map_has(&gatherer->tried, str_of(path)) || !bundle_path_is_safe(str_of(path)))
            continue;
        struct str text = read_text(gatherer, path);
        if (text.data && !rivals_entry(text, header.text, gatherer->bundle->items[0].text))
            keep(gatherer, path, text);
    }
}

static void bring_neighbours_of(struct gatherer *gatherer, struct bundle_file file)
{
    bool is_python = str_ends_with(str_of(file.path), ".py");
    struct mentions mentions =
        mentions_in(gatherer->arena, file.text, is_python ? LANGUAGE_PYTHON : LANGUAGE_CPP);
    struct str folder = folder_of(file.path);
    VEC_EACH (mention, &mentions)
        if (mention->kind == MENTION_FOLDER)
            add_folder(gatherer, folder, mention->path);
    VEC_EACH (mention, &mentions)
        follow(gatherer, folder, mention);
    if (!str_ends_with(str_of(gatherer->bundle->items[0].path), ".py"))
        bring_definitions(gatherer, file);
}

const char *entry_name(struct arena *arena, const char *path, struct str text)
{
    struct str name = str_from(str_of(path), folder_of(path).len);
    name.len -= str_ends_with(name, ".txt") ? strlen(".txt") : 0;
    bool is_cuda = source_is_cuda(path, text);
    struct str ending = str_of(is_cuda ? ".cu" : ".py");
    if (is_cuda ? is_source_name(name) : str_ends_with(name, ".py")) {
        ending = str_from(name, (size_t)((char *)memrchr(name.data, '.', name.len) - name.data));
        name.len -= ending.len;
    }
    struct buf safe = {0};
    for (size_t i = 0; i < MIN(name.len, (size_t)LONGEST_STEM); i++) {
        char c = name.data[i];
        buf_putc(&safe, (is_word_byte(c) && !(c & 0x80)) || (i && strchr(".-+", c)) ? c : '_');
    }
    const char *whole = arena_printf(arena, "%s%.*s", safe.len ? safe.data : "_", STR_ARG(ending));
    buf_release(&safe);
    return whole;
}

bool neighbours_gather(struct arena *arena, const struct neighbourhood *around, struct str entry,
                       struct bundle *bundle)
{
    struct gatherer gatherer = {.arena = arena, .around = around, .bundle = bundle};
    const char *name = entry_name(arena, around->entry_path, entry);
    ARENA_PUSH(arena, &gatherer.folders, "");
    ARENA_PUSH(arena, bundle, (struct bundle_file){name, entry});
    map_put(&gatherer.tried, str_of(name), true);
    for (size_t i = 0; i < bundle->len && !gatherer.is_full; i++)
        bring_neighbours_of(&gatherer, bundle->items[i]);
    map_release(&gatherer.tried);
    map_release(&gatherer.modules);
    return !gatherer.is_full;
}
