#include "cli/stats/groups.h"

#include "core/base/scan.h"

enum { MOST_THRESHOLDS = 100 };

const struct thresholds default_thresholds = {(const double[]){1}, 1};

const struct flag group_flags[] = {
    {"by", 0, "FIELD,...", "a row for each value of these fields, such as model,level"},
    {"fast", 'p', "P,...", "the speedups that fast_p must exceed (default 1)"},
    {0},
};

static bool read_thresholds(const struct invocation *invocation, struct arena *arena,
                            struct thresholds *thresholds)
{
    VEC(double) values = {0};
    for (struct flag_reader fast = {invocation, "fast", 0, NULL}; flag_next(&fast);) {
        for (struct str rest = str_of(fast.value); rest.data; rest = text_after(rest, ",")) {
            double p;
            if (!number_within("fast", arena_copy(arena, str_trim(text_before(rest, ","))).data, 0,
                               1e6, &p))
                return false;
            ARENA_PUSH(arena, &values, p);
        }
    }
    if (values.len)
        *thresholds = (struct thresholds){values.items, values.len};
    return values.len <= MOST_THRESHOLDS ||
           !complain("--fast takes %d numbers at most", MOST_THRESHOLDS);
}

bool read_group_flags(const struct invocation *invocation, struct arena *arena, struct grouping *by,
                      struct thresholds *thresholds)
{
    struct error error;
    for (struct flag_reader fields = {invocation, "by", 0, NULL}; flag_next(&fields);)
        if (!grouping_add(by, fields.value, &error))
            return !complain("%s", error.message);
    return read_thresholds(invocation, arena, thresholds);
}

void leave_out_kept(struct run_selection *runs)
{
    size_t count = selection_drop_kept(runs);
    if (count)
        complain("left out: %zu run%s of your own kernels; the filter format=" KEPT_FORMAT
                 " chooses those",
                 count, plural((int64_t)count));
}

void add_group_headings(struct listing *listing, const struct grouping *by)
{
    for (size_t i = 0; i < MAX(by->len, 1U); i++)
        listing_heading(
            listing, (struct heading){
                         .title = listing_title(listing, by->len ? by->fields[i]->name : "group"),
                         .least = 16});
}

void add_group_cells(struct listing *listing, const struct grouping *by,
                     const struct run_group *group)
{
    for (size_t i = 0; i < MAX(by->len, 1U); i++)
        listing_cell(listing, group ? STYLE_NAME : STYLE_HEADING,
                     group ? group->names[i]
                     : i   ? ""
                           : "all");
}

const char *group_title(struct listing *listing, const struct grouping *by,
                        const struct run_group *group)
{
    const char *title = by->len ? "" : "all";
    for (size_t i = 0; i < by->len; i++)
        title =
            arena_printf(&listing->arena, "%s%s%s%s%s", title, i ? ", " : "",
                         by->fields[i]->number ? by->fields[i]->name : "",
                         by->fields[i]->number ? " " : "", group->names[i] ? group->names[i] : "-");
    return title;
}

static json_t *value_of(const struct run_field *field, const char *name)
{
    return field->number && name ? json_loads(name, JSON_DECODE_ANY, NULL) : json_of_string(name);
}

json_t *group_record(const struct grouping *by, const struct run_group *group)
{
    json_t *record = json_object(), *values = json_array();
    if (by->len < 2)
        json_object_set_new(record, "group",
                            by->len ? value_of(by->fields[0], group->names[0]) : json_null());
    else
        json_object_set(record, "group", values);
    for (size_t i = 0; by->len > 1 && i < by->len; i++) {
        json_t *value = value_of(by->fields[i], group->names[i]);
        json_array_append(values, value);
        json_object_set_new(record, label_of("by_%s", by->fields[i]->name).text, value);
    }
    json_decref(values);
    return record;
}

void add_rate_cell(struct listing *listing, const char *text)
{
    listing_cell(listing, STYLE_PLAIN, text);
    if (str_contains(str_of(text), AT_LEAST_MARK))
        listing_footnote(listing, at_least_mark_meaning);
    if (str_contains(str_of(text), FEW_MARK))
        listing_footnote(listing, few_mark_meaning);
}
