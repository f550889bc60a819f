#include "tui/state/catalog.h"

#include <string.h>

#include "core/store/watch.h"
#include "tui/browser.h"

struct catalog *catalog_read(struct store *store, size_t limit)
{
    struct catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->is_partial = store_list_first_runs(store, &catalog->runs, limit);
    filter_select(&(struct filter){0}, &catalog->runs, &catalog->by_problem);
    filter_select(&(struct filter){0}, &catalog->runs, &catalog->by_model);
    selection_sort(&catalog->by_problem, field_named("problem"), false);
    selection_sort(&catalog->by_model, field_named("model"), false);
    return catalog_share(catalog);
}

struct catalog *catalog_share(struct catalog *catalog)
{
    catalog->users++;
    return catalog;
}

void catalog_drop(struct catalog *catalog)
{
    if (!catalog || --catalog->users)
        return;
    run_list_release(&catalog->runs);
    VEC_RELEASE(&catalog->by_problem);
    VEC_RELEASE(&catalog->by_model);
    free(catalog);
}

static int compare_keys(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

bool key_set_has(const struct key_set *set, int64_t key)
{
    return set->len && bsearch(&key, set->items, set->len, sizeof key, compare_keys);
}

bool key_set_add(struct key_set *set, const int64_t *keys, size_t count)
{
    struct key_set known = *set;
    for (size_t i = 0; i < count; i++) {
        known.items = set->items;
        if (!key_set_has(&known, keys[i]))
            VEC_PUSH(set, keys[i]);
    }
    if (set->len > known.len)
        qsort(set->items, set->len, sizeof *keys, compare_keys);
    return set->len > known.len;
}

void run_set_choose(struct run_set *set, const struct browser *browser)
{
    catalog_share(browser->catalog);
    catalog_drop(set->catalog);
    set->catalog = browser->catalog;
    struct filter filter = {0};
    struct error error;
    if (set->filter)
        filter_add_line(&filter, set->filter, &error);
    set->runs.len = 0;
    VEC_EACH (run, &set->catalog->runs)
        if ((!set->only_opened || key_set_has(&browser->opened, run->key)) &&
            (!set->keys.len || key_set_has(&set->keys, run->key)) && filter_matches(&filter, run))
            VEC_PUSH(&set->runs, run);
    filter_release(&filter);
}

bool run_set_update(struct run_set *set, const struct browser *browser)
{
    bool is_stale = set->catalog != browser->catalog;
    if (is_stale)
        run_set_choose(set, browser);
    return is_stale;
}

void run_set_sort(struct run_set *set, const char *field, bool reversed)
{
    const struct catalog *catalog = set->catalog;
    bool by_model = strcmp(field, "model") == 0;
    if (reversed || (!by_model && strcmp(field, "problem") != 0)) {
        selection_sort(&set->runs, field_named(field), reversed);
        return;
    }
    bool *is_chosen = xcalloc(catalog->runs.len, sizeof *is_chosen);
    VEC_EACH (run, &set->runs)
        is_chosen[*run - catalog->runs.items] = true;
    set->runs.len = 0;
    VEC_EACH (run, by_model ? &catalog->by_model : &catalog->by_problem)
        if (is_chosen[*run - catalog->runs.items])
            VEC_PUSH(&set->runs, *run);
    free(is_chosen);
}

struct run_set run_set_copy(const struct run_set *set)
{
    struct run_set copy = {.filter = set->filter ? xstrdup(set->filter) : NULL,
                           .only_opened = set->only_opened,
                           .catalog = catalog_share(set->catalog)};
    VEC_EACH (key, &set->keys)
        VEC_PUSH(&copy.keys, *key);
    VEC_EACH (run, &set->runs)
        VEC_PUSH(&copy.runs, *run);
    return copy;
}

struct run_set run_set_of(const struct run_set *set, const struct run_summary *const *runs,
                          size_t count)
{
    struct run_set part = {.catalog = catalog_share(set->catalog)};
    for (size_t i = 0; i < count; i++) {
        VEC_PUSH(&part.runs, runs[i]);
        VEC_PUSH(&part.keys, runs[i]->key);
    }
    if (count)
        qsort(part.keys.items, count, sizeof *part.keys.items, compare_keys);
    return part;
}

void run_set_release(struct run_set *set)
{
    free(set->filter);
    VEC_RELEASE(&set->keys);
    VEC_RELEASE(&set->runs);
    catalog_drop(set->catalog);
}

const struct run_field *field_named(const char *name)
{
    struct error error;
    const struct run_field *field = run_field_named(str_of(name), &error);
    if (!field)
        fatal("%s", error.message);
    return field;
}
