#include "import/transcript/workspace.h"

#include <fnmatch.h>
#include <string.h>

#include "import/text/text.h"
#include "import/transcript/patch.h"

enum { LONGEST_PATH = 4096 };

static const char *const cuda_endings[] = {".cu", ".cuh", ".hip", NULL};
static const char *const host_endings[] = {".py", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", NULL};

void workspace_release(struct workspace *workspace)
{
    VEC_EACH (file, &workspace->files) {
        buf_release(&(*file)->text);
        excerpts_clear(&(*file)->excerpts);
    }
    VEC_RELEASE(&workspace->files);
    arena_release(&workspace->arena);
    map_release(&workspace->by_name);
    *workspace = (struct workspace){.all_files = workspace->all_files};
}

static void add_path_parts(struct buf *out, struct str path)
{
    while (path.len) {
        struct str part = text_before(path, "/"), last = path_part(buf_cstr(out), 0);
        path = str_from(path, part.len + 1);
        if (str_is(part, "..") && last.len && !str_is(last, "..")) {
            size_t len = out->len - last.len;
            buf_set_len(out, len > 1 ? len - 1 : len);
        } else if (part.len && !str_is(part, ".") && !memchr(part.data, '\0', part.len)) {
            if (last.len)
                buf_putc(out, '/');
            buf_add(out, part);
        }
    }
}

char *path_resolve(struct str folder, struct str path)
{
    struct buf out = {0};
    if (str_starts_with(path, "/") || str_starts_with(path, "~"))
        folder = (struct str){0};
    buf_puts(&out, str_starts_with(folder.len ? folder : path, "/") ? "/" : "");
    add_path_parts(&out, str_slice(folder, 0, LONGEST_PATH));
    add_path_parts(&out, str_slice(path, 0, LONGEST_PATH));
    return buf_detach(&out);
}

static struct str ending_of(const char *path)
{
    return str_of(strrchr(path_part(path, 0).data, '.'));
}

/* Whether `tail`, from a folder that the log does not name, could be `path`. */
static bool is_tail_of(const char *tail, const char *path)
{
    size_t len = strlen(tail), whole = strlen(path);
    return tail[0] != '/' && whole > len && path[whole - len - 1] == '/' &&
           strcmp(path + whole - len, tail) == 0;
}

static struct workspace_file *find_file(struct workspace_file *namesakes, const char *path)
{
    struct workspace_file *likely = NULL;
    for (struct workspace_file *file = namesakes; file; file = file->namesake) {
        if (strcmp(file->path, path) == 0)
            return file;
        if ((path[0] == '/' && is_tail_of(file->path, path)) ||
            (file->path[0] == '/' && is_tail_of(path, file->path)))
            likely = file;
    }
    return likely;
}

static struct workspace_file *file_at(struct workspace *workspace, const char *path)
{
    const char *name = path_part(path, 0).data;
    int64_t newest = map_get(&workspace->by_name, str_of(name));
    struct workspace_file *namesakes = newest == UNKNOWN ? NULL : workspace->files.items[newest];
    struct workspace_file *file = find_file(namesakes, path);
    if (!file) {
        file = arena_alloc(&workspace->arena, sizeof *file);
        file->namesake = namesakes;
        file->version = UNKNOWN;
        file->is_kernel = str_is_any(ending_of(path), cuda_endings);
        map_put(&workspace->by_name, str_of(name), (int64_t)workspace->files.len);
        VEC_PUSH(&workspace->files, file);
    }
    if (!file->path || (path[0] == '/' && file->path[0] != '/'))
        file->path = arena_strdup(&workspace->arena, path);
    return file;
}

/* Scripts and backup copies are followed too: they may change or restore a kernel file. */
static bool is_followed(const struct workspace *workspace, const char *path)
{
    struct str name = path_part(path, 0), ending = ending_of(path);
    return name.len && !str_starts_with(str_of(path), "/dev/") &&
           (workspace->all_files || str_is_any(ending, cuda_endings) ||
            str_is_any(ending, host_endings) || str_is(ending, ".sh") || str_is(ending, ".bak") ||
            str_is(ending, ".orig") || str_contains(name, ".cu.") || str_contains(name, ".py."));
}

struct workspace_file *workspace_file(struct workspace *workspace, struct str folder,
                                      struct str path)
{
    if (!path.len)
        return NULL;
    char *resolved = path_resolve(folder, path);
    struct workspace_file *file =
        is_followed(workspace, resolved) ? file_at(workspace, resolved) : NULL;
    free(resolved);
    return file;
}

static void classify(struct workspace_file *file, struct str code)
{
    if (!file->is_kernel && str_is_any(ending_of(file->path), host_endings))
        file->is_kernel = is_kernel_code(code);
    if (file->is_kernel && !file->defines_model)
        file->defines_model = str_contains(code, "class ModelNew");
}

static bool has_versions(const struct workspace *workspace, const struct workspace_file *file)
{
    return file->is_kernel || workspace->all_files;
}

/* The answer is likelier in a file that the prompt asks for than in a scratch file. */
static void offer_final(struct site site, const struct workspace_file *file, const struct use *use)
{
    int rank = 0;
    if (file->is_kernel)
        rank = 1 + file->defines_model + 2 * versions_prompt_names(site.versions, file->path);
    site.versions->in_calls |= file->is_kernel;
    versions_offer_final(site.versions, use, rank);
}

/* The version of the file's present text in the site's run, which gets one now if need be. */
static int64_t base_version(struct site site, const struct workspace_file *file)
{
    bool same_run = file->origin.versions == site.versions;
    if (!file->known || (same_run && file->version != UNKNOWN))
        return file->known ? file->version : UNKNOWN;
    return versions_add(same_run ? file->origin : site, file->path, buf_str(&file->text),
                        file->doubt)
        ->kernel;
}

/* Forgets the excerpts seen of the file, and its link to a twin, since it has changed. */
static void forget_clues(struct workspace_file *file)
{
    excerpts_clear(&file->excerpts);
    if (file->twin)
        file->twin->twin = NULL;
    file->twin = NULL;
}

void workspace_pair(struct workspace_file *original, struct workspace_file *copy)
{
    if (!original || !copy || original == copy || original->twin)
        return;
    forget_clues(copy);
    original->twin = copy;
    copy->twin = original;
}

static void set_text(struct workspace_file *file, struct site site, struct str text,
                     const char *doubt)
{
    struct buf copy = {0}; /* `text` may be the file's own */
    buf_add(&copy, text);
    buf_release(&file->text);
    file->text = copy;
    file->known = true;
    file->doubt = doubt;
    file->origin = site;
    file->version = UNKNOWN;
    forget_clues(file);
}

static void record(struct workspace *workspace, struct workspace_file *file, int64_t previous)
{
    if (!has_versions(workspace, file))
        return;
    struct use *use = versions_add(file->origin, file->path, buf_str(&file->text), file->doubt);
    use->previous = previous == use->kernel ? UNKNOWN : previous;
    file->version = use->kernel;
    offer_final(file->origin, file, use);
}

static int64_t version_here(struct site site, const struct workspace_file *file)
{
    return file->origin.versions == site.versions ? file->version : UNKNOWN;
}

void workspace_write(struct workspace *workspace, struct site site, struct workspace_file *file,
                     struct str text, const char *doubt)
{
    if (!file)
        return;
    if (file->known && !file->changed)
        classify(file, buf_str(&file->text));
    /* A kernel that was read and is now rewritten is where the run started from. */
    if (file->is_kernel && !file->changed && file->origin.versions == site.versions)
        base_version(site, file);
    classify(file, text);
    set_text(file, site, text, doubt);
    file->changed = true;
    record(workspace, file, UNKNOWN);
}

static bool is_named_like_kernel(const struct workspace_file *file)
{
    static const char *const words[] = {"kernel", "solution", "submission", "model_new", "triton"};
    struct str name = path_part(file->path, 0);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_starts_with(name, words[i]) && str_ends_with(name, ".py"))
            return true;
    return false;
}

void workspace_remove(struct workspace_file *file)
{
    if (!file)
        return;
    file->known = false;
    file->version = UNKNOWN;
    buf_release(&file->text);
    forget_clues(file);
}

void workspace_edit(struct workspace *workspace, struct site site, struct workspace_file *file,
                    const struct buf *edited, struct str fragment)
{
    if (!file)
        return;
    file->changed = true;
    if (edited && file->known && edited->len <= LARGEST_FILE) {
        classify(file, buf_str(edited));
        int64_t previous = has_versions(workspace, file) ? base_version(site, file) : UNKNOWN;
        set_text(file, site, buf_str(edited), file->doubt);
        record(workspace, file, previous);
        return;
    }
    classify(file, file->known ? buf_str(&file->text) : fragment);
    const char *why = !fragment.data          ? "the log does not hold this change's text"
                      : edited && file->known ? "the file is too large to follow"
                      : file->known ? "this edit does not fit the file as the log last showed it"
                                    : "the log does not show the whole file before this edit";
    if (has_versions(workspace, file) || (!file->known && is_named_like_kernel(file)))
        offer_final(site, file, versions_add_gap(site, file->path, why));
    workspace_remove(file);
}

static struct str last_line(struct str text)
{
    const char *end = text.len ? memrchr(text.data, '\n', text.len) : NULL;
    return end ? str_from(text, (size_t)(end - text.data)) : text;
}

/* Puts back the outer blanks that a tool trimmed, if the first and last lines are as known. */
static bool restore_ends(struct buf *out, struct str shown, struct str known)
{
    struct str core = str_trim(known);
    shown = str_trim(shown);
    if (!core.len || !str_equal(text_before(shown, "\n"), text_before(core, "\n")) ||
        !str_equal(last_line(shown), last_line(core)))
        return false;
    size_t start = (size_t)(core.data - known.data);
    buf_add(out, str_slice(known, 0, start));
    buf_add(out, shown);
    buf_add(out, str_from(known, start + core.len));
    return true;
}

static void take_shown_text(struct site site, struct workspace_file *file, struct excerpt whole,
                            bool same)
{
    struct buf restored = {0};
    struct workspace_file *twin = file->twin;
    if (same)
        set_text(file, site, buf_str(&file->text), NULL);
    else if (whole.on_screen)
        set_text(file, site, whole.text, "a terminal showed it, and may have changed its layout");
    else if (!whole.trimmed)
        set_text(file, site, whole.text, NULL);
    else if (restore_ends(&restored, whole.text, buf_str(&file->text)))
        set_text(file, site, buf_str(&restored), NULL);
    else
        set_text(file, site, whole.text, "the tool that showed it drops blanks at a file's ends");
    if (twin)
        set_text(twin, site, buf_str(&file->text), file->doubt);
    buf_release(&restored);
}

static void show_whole(struct workspace *workspace, struct site site, struct workspace_file *file,
                       struct excerpt whole)
{
    bool same = file->known && excerpt_agrees(whole, buf_str(&file->text));
    if (file->known && !file->doubt && (same || whole.on_screen))
        return;
    int64_t previous = version_here(site, file);
    take_shown_text(site, file, whole, same);
    if (!file->changed) {
        if (!whole.on_screen)
            versions_read_file(site.versions, file->path, buf_str(&file->text));
        return;
    }
    classify(file, buf_str(&file->text));
    record(workspace, file, previous);
}

void workspace_show(struct workspace *workspace, struct site site, struct workspace_file *file,
                    struct excerpt excerpt)
{
    struct excerpt whole;
    if (!file || !excerpt.first_line)
        return;
    if (excerpts_add(&file->excerpts, excerpt, &whole)) {
        show_whole(workspace, site, file, whole);
        excerpts_clear(&file->excerpts);
    } else if (file->known && !file->doubt && !excerpt_agrees(excerpt, buf_str(&file->text))) {
        file->doubt = "a later look at a part of the file showed other text";
    }
}

void workspace_doubt(struct workspace *workspace, struct site site, struct workspace_file *file,
                     const char *why)
{
    if (!file)
        return;
    forget_clues(file);
    file->doubt = why;
    if (file->changed && has_versions(workspace, file))
        offer_final(site, file, versions_add_gap(site, file->path, why));
}

static bool path_matches(const char *pattern, const char *path)
{
    if (!pattern[0] || fnmatch(pattern, path, FNM_LEADING_DIR) == 0 || is_tail_of(path, pattern))
        return true;
    for (const char *at = path; pattern[0] != '/' && (at = strchr(at, '/'));)
        if (fnmatch(pattern, ++at, FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

void workspace_doubt_path(struct workspace *workspace, struct site site, const char *pattern,
                          const char *why)
{
    VEC_EACH (file, &workspace->files)
        if (path_matches(pattern, (*file)->path))
            workspace_doubt(workspace, site, *file, why);
}

void workspace_doubt_named(struct workspace *workspace, struct site site, struct str text,
                           const char *why)
{
    VEC_EACH (file, &workspace->files)
        if (str_contains(text, path_part((*file)->path, 0).data))
            workspace_doubt(workspace, site, *file, why);
}

void workspace_doubt_all(struct workspace *workspace, const char *why)
{
    VEC_EACH (file, &workspace->files) {
        forget_clues(*file);
        (*file)->doubt = why;
    }
}
