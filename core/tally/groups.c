#include "core/tally/groups.h"

#include "core/base/scan.h"

static bool grouping_has(const struct grouping *grouping, const char *name)
{
    for (size_t i = 0; i < grouping->len; i++)
        if (str_is(str_of(grouping->fields[i]->name), name))
            return true;
    return false;
}

bool grouping_add(struct grouping *grouping, const char *names, struct error *error)
{
    for (struct str rest = str_of(names); rest.data; rest = text_after(rest, ",")) {
        const struct run_field *field = run_field_named(str_trim(text_before(rest, ",")), error);
        if (!field)
            return false;
        if (grouping_has(grouping, field->name))
            continue;
        if (grouping->len == MOST_GROUP_FIELDS)
            return error_set(error, "runs can be grouped by %d fields at most", MOST_GROUP_FIELDS);
        grouping->fields[grouping->len++] = field;
    }
    return true;
}

struct grouping grouping_of(const char *names)
{
    struct grouping grouping = {0};
    struct error error;
    if (!grouping_add(&grouping, names, &error))
        fatal("%s", error.message);
    return grouping;
}

static int compare_fields(const struct grouping *by, const struct run_summary *a,
                          const struct run_summary *b)
{
    int order = 0;
    for (size_t i = 0; i < by->len && !order; i++)
        order = run_field_compare(by->fields[i], false, a, b);
    return order;
}

static int compare_runs(const void *left, const void *right, void *by)
{
    const struct run_summary *a = *(const struct run_summary *const *)left;
    const struct run_summary *b = *(const struct run_summary *const *)right;
    int order = compare_fields(by, a, b);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

static void add_for_each_tag(struct run_selection *runs, const struct run_summary *run,
                             struct arena *arena)
{
    VEC_EACH (tag, &run->tags) {
        struct run_summary *copy = arena_alloc(arena, sizeof *copy);
        *copy = *run;
        copy->tags = (struct strings){tag, 1, 1};
        ARENA_PUSH(arena, runs, copy);
    }
}

static const char *value_of(const struct run_field *field, const struct run_summary *run,
                            struct arena *arena)
{
    if (field->text)
        return field->text(run);
    return isnan(field->number(run)) ? NULL : arena_printf(arena, "%.15g", field->number(run));
}

struct run_groups group_runs(const struct run_selection *runs, const struct grouping *by,
                             struct arena *arena)
{
    struct run_groups groups = {0};
    struct run_selection sorted = {0};
    bool by_tag = grouping_has(by, "tag");
    VEC_EACH (run, runs) {
        if (by_tag && (*run)->tags.len)
            add_for_each_tag(&sorted, *run, arena);
        else if (by->len)
            ARENA_PUSH(arena, &sorted, *run);
    }
    if (sorted.len)
        qsort_r(sorted.items, sorted.len, sizeof *sorted.items, compare_runs, (void *)by);
    for (size_t start = 0, end = 0; start < sorted.len; start = end) {
        while (end < sorted.len && compare_fields(by, sorted.items[start], sorted.items[end]) == 0)
            end++;
        struct run_group group = {.runs = {sorted.items + start, end - start}};
        for (size_t i = 0; i < by->len; i++)
            group.names[i] = value_of(by->fields[i], sorted.items[start], arena);
        ARENA_PUSH(arena, &groups, group);
    }
    return groups;
}

size_t selection_drop_kept(struct run_selection *runs)
{
    size_t others = 0, before = runs->len;
    VEC_EACH (run, runs)
        if (!run_is_kept(*run))
            runs->items[others++] = *run;
    runs->len = others ? others : before;
    return before - runs->len;
}
