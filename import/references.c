#include "import/references.h"

#include <dirent.h>
#include <string.h>

#include "core/lex/bundle.h"
#include "core/query/address.h"
#include "core/store/overrides.h"
#include "core/system/files.h"
#include "import/tasks/tree.h"
#include "import/text/text.h"

enum { MOST_LEVELS = 10 };

struct checkout_search {
    struct arena arena;
    const struct run_summary *run;
    const char *found;
    size_t matches;
};

static bool is_harness(const struct run_summary *run, const char *name)
{
    return str_is(str_of(run->harness), name);
}

/* Kernels of these harnesses are passed to their reference as `fn`. */
static bool is_functional(const struct run_summary *run)
{
    return is_harness(run, "ai-cuda-engineer") || is_harness(run, "robust-kbench");
}

static void try_file(struct checkout_search *search, const char *path)
{
    if (file_exists(path) && !search->matches++)
        search->found = path;
}

/* Variants number their problems alike, so a name that the log gives must match too. */
static bool is_task_file(const struct run_summary *run, struct str name)
{
    struct str problem =
        text_before(str_of(run->logged_problem ? run->logged_problem : run->problem), ".py");
    if (!str_ends_with(name, ".py"))
        return false;
    if (count_at(problem) != UNKNOWN)
        return str_equal(problem, text_before(name, ".py"));
    return run->level != UNKNOWN && run->problem_number != UNKNOWN &&
           count_at(text_before(name, "_")) == run->problem_number;
}

static void try_folder(struct checkout_search *search, const char *folder)
{
    DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (is_task_file(search->run, str_of(entry->d_name)))
            try_file(search, arena_printf(&search->arena, "%s/%s", folder, entry->d_name));
    if (entries)
        closedir(entries);
}

static void try_level(struct checkout_search *search, const char *folder)
{
    static const char *const variants[] = {"original", "popcorn", "popcorn2"};
    const struct run_summary *run = search->run;
    bool is_popcorn = is_harness(run, "popcornbench");
    if (!run->variant || strcmp(run->variant, "original") == 0)
        try_folder(search, folder);
    /* The variant comes from the log, so it must not be able to lead out of the checkout. */
    if (run->variant && !strpbrk(run->variant, "/."))
        try_folder(search, arena_printf(&search->arena, "%s/%s", folder, run->variant));
    for (size_t i = 0; !run->variant && i < (is_popcorn ? COUNT_OF(variants) : 1); i++)
        try_folder(search, arena_printf(&search->arena, "%s/%s", folder, variants[i]));
}

static void try_root(struct checkout_search *search, const char *root)
{
    const struct run_summary *run = search->run;
    struct arena *arena = &search->arena;
    bool is_backward = str_is(str_of(run->variant), "backward");
    if (is_harness(run, "robust-kbench") && run->problem && !strpbrk(run->problem, "/."))
        try_file(search, arena_printf(arena, "%s/%s/func_%s.py", root, run->problem,
                                      is_backward ? "backward" : "forward"));
    if (is_functional(run) && !search->matches)
        try_file(search, arena_printf(arena, "%s/kernelbench/level_%lld/task_%lld/func_forward.py",
                                      root, (long long)run->level, (long long)run->problem_number));
    for (int level = 1; level <= MOST_LEVELS && !is_functional(run); level++)
        if (run->level == level || run->level == UNKNOWN)
            try_level(search, arena_printf(arena, "%s/level%d", root, level));
}

static void find_task(struct checkout_search *search, const char *folder)
{
    static const char *const roots[] = {"/KernelBench", "/tasks", ""};
    for (size_t i = 0; i < COUNT_OF(roots) && !search->matches; i++)
        try_root(search, arena_printf(&search->arena, "%s%s", folder, roots[i]));
    struct str name = path_part(folder, 0);
    if (!search->matches && !is_functional(search->run) &&
        (!str_consume(&name, "level") || count_at(name) == search->run->level))
        try_level(search, folder);
}

bool run_has_own_reference(struct store *store, struct run *run)
{
    struct str text = store_text(store, run, &run->reference.text);
    bool is_partial = run->reference.fidelity == FIDELITY_DOUBTFUL && is_bundle(text);
    return text.data && !is_partial &&
           !str_starts_with(str_of(run->reference.note), "attached from ") &&
           (!is_functional(&run->summary) || str_contains(text, "fn="));
}

static bool defines_model(const struct task *task, struct error *error)
{
    return (task->layout != TASK_FILE && task->layout != TASK_ROBUST) ||
           str_contains(task->text, "Model") ||
           error_set(error, "'%s' is no reference: it does not define Model", task->path);
}

bool reference_is_checkout(const char *path)
{
    static const char *const signs[] = {"KernelBench", "level1", "level2", "level3", "level4"};
    struct task_finder finder = {0};
    if (task_layout_of(path) != TASK_FOLDER)
        return false;
    finder.folder = path_absolute(&finder.arena, path);
    bool found = count_at(text_after(path_part(finder.folder, 0), "level")) != UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        found |= folder_exists(path_in(&finder.arena, path, signs[i]));
    found = found || task_finder_has_any(&finder);
    task_finder_release(&finder);
    return found;
}

bool reference_find(struct task_finder *finder, const struct run_summary *run, struct str kernel,
                    struct task *task, struct error *error)
{
    struct checkout_search search = {.run = run};
    find_task(&search, finder->folder);
    bool ok = search.matches == 1
                  ? task_read(task, search.found, false, error) && defines_model(task, error)
                  : search.matches || task_finder_read(finder, run, kernel, task, error);
    if (ok && !task->layout)
        error_set(error, "'%s' has %s task for %s%s (%s); pass --ref", finder->folder,
                  search.matches ? "more than one" : "no", run->id ? "run " : "the file",
                  run->id ? run->id : "", run->problem ? run->problem : "its log names none");
    arena_release(&search.arena);
    return ok;
}

static bool has_only_number(const struct run_summary *run)
{
    return run->logged_problem ||
           (run_has_kernelbench_number(run) && str_starts_with(str_of(run->problem), "level_"));
}

void name_problem(struct store *store, const struct run_summary *run, const char *path)
{
    struct str name = path_part(path, 0);
    if (has_only_number(run) && count_at(text_before(name, "_")) == run->problem_number &&
        !str_is(name, run->problem))
        store_set_name(store, run->key, "problem", name.data);
}

static void name_from_checkout(struct store *store, const struct run_summary *run,
                               const char *folder)
{
    struct checkout_search search = {.run = run};
    if (has_only_number(run))
        find_task(&search, folder);
    if (search.matches == 1)
        name_problem(store, run, search.found);
    arena_release(&search.arena);
}

static bool attach_from_checkout(struct store *store, struct run *run, struct task_finder *finder,
                                 struct error *error)
{
    struct kernel *kernel = run_final_kernel(run);
    struct str source = kernel ? store_text(store, run, &kernel->source.text) : (struct str){0};
    struct task task = {0};
    bool ok = reference_find(finder, &run->summary, source, &task, error) && task.layout;
    if (ok)
        store_attach_reference(store, run->summary.key, task.text, task.path);
    task_release(&task);
    return ok;
}

bool reference_attach_checkout(struct store *store, const int64_t *keys, size_t count,
                               const char *folder, struct attach_outcome *outcome,
                               struct error *error)
{
    struct task_finder finder = {.folder = folder};
    *outcome = (struct attach_outcome){0};
    store_begin(store);
    for (size_t i = 0; i < count; i++) {
        struct run *run = store_load_run(store, keys[i]);
        struct error why;
        if (run)
            name_from_checkout(store, &run->summary, folder);
        if (run && !run_has_own_reference(store, run)) {
            if (attach_from_checkout(store, run, &finder, &why))
                outcome->attached++;
            else if (!text_exists(&run->reference.text) && !outcome->missing++)
                *error = why;
        }
        run_free(run);
    }
    task_finder_release(&finder);
    return store_commit(store, error);
}

bool reference_attach_task(struct store *store, const int64_t *keys, size_t count,
                           const struct task *task, bool replace, size_t *attached,
                           struct error *error)
{
    *attached = 0;
    if (!defines_model(task, error))
        return false;
    store_begin(store);
    for (size_t i = 0; i < count; i++) {
        struct run *run = store_load_run(store, keys[i]);
        if (run && (replace || !run_has_own_reference(store, run))) {
            store_attach_reference(store, keys[i], task->text, task->path);
            ++*attached;
        }
        run_free(run);
    }
    return store_commit(store, error);
}
