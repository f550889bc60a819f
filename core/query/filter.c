#include "core/query/filter.h"

#include <string.h>
#include <strings.h>

#include "core/base/scan.h"
#include "core/model/ending.h"
#include "core/query/describe.h"

static double known(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

#define READ_TEXT(name, value)                                                                     \
    static const char *name(const struct run_summary *run)                                         \
    {                                                                                              \
        return value;                                                                              \
    }
#define READ_NUMBER(name, value)                                                                   \
    static double name(const struct run_summary *run)                                              \
    {                                                                                              \
        return value;                                                                              \
    }

static const char *const answers[] = {
    [STANDING_UNJUDGED] = NULL, [STANDING_PASSED] = "yes", [STANDING_FAILED] = "no"};

/* A script that knows a problem by the log's stand-in still finds it once it has its name. */
static const char *each_problem(const struct run_summary *run, size_t index)
{
    return index > 1 ? NULL : index ? run->logged_problem : run->problem;
}

static const char *each_tag(const struct run_summary *run, size_t index)
{
    return index < run->tags.len ? run->tags.items[index] : NULL;
}

static const char *each_note(const struct run_summary *run, size_t index)
{
    VEC_EACH (note, &run->notes)
        if (note->text && index-- == 0)
            return note->text;
    return NULL;
}

READ_TEXT(tag_of, each_tag(run, 0))
READ_TEXT(note_of, each_note(run, 0))
READ_TEXT(cause_of, run_cause(run))
READ_TEXT(id_of, run->id)
READ_TEXT(problem_of, run->problem)
READ_TEXT(model_of, run->model)
READ_TEXT(sweep_of, run->sweep)
READ_TEXT(variant_of, run->variant)
READ_TEXT(source_of, run->source)
READ_TEXT(format_of, run->format)
READ_TEXT(parent_of, run->parent_id)
READ_TEXT(started_of, run->started_at)
READ_TEXT(happened_of, run->happened)
READ_TEXT(outcome_of, run->outcome)
READ_TEXT(verdict_of, verdict_names[run->logged.verdict])
READ_TEXT(fault_of, fault_names[run->fault])
READ_TEXT(passed_of, answers[run_standing(run)])
READ_TEXT(disagrees_of, run->disagrees ? "yes" : "no")
READ_NUMBER(level_of, known(run->level))
READ_NUMBER(speedup_of, run->logged.speedup)
READ_NUMBER(best_of, run->best_us)
READ_NUMBER(turns_of, known(run->turns))
READ_NUMBER(calls_of, known(run->calls))
READ_NUMBER(kernels_of, known(run->kernels))
READ_NUMBER(tokens_of, known(run_tokens(run)))
READ_NUMBER(wall_of, run->wall_s)

const struct run_field run_fields[] = {
    {"problem", FIELD_NAME, .text = problem_of, .each = each_problem},
    {"model", FIELD_NAME, .text = model_of},
    {"happened", FIELD_NAME, .text = happened_of},
    {"cause", FIELD_NAME, .text = cause_of},
    {"sweep", FIELD_NAME, .text = sweep_of},
    {"variant", FIELD_NAME, .text = variant_of},
    {"source", FIELD_NAME, .text = source_of},
    {"format", FIELD_NAME, .text = format_of},
    {"id", FIELD_NAME, .text = id_of},
    {"parent", FIELD_NAME, .text = parent_of},
    {"note", FIELD_NAME, .text = note_of, .each = each_note},
    {"started", FIELD_DATE, .text = started_of},
    {"tag", FIELD_WORD, .text = tag_of, .each = each_tag},
    {"outcome", FIELD_WORD, .text = outcome_of},
    {"verdict", FIELD_WORD, .text = verdict_of},
    {"fault", FIELD_WORD, .text = fault_of},
    {"passed", FIELD_WORD, .text = passed_of},
    {"disagrees", FIELD_WORD, .text = disagrees_of},
    {"level", FIELD_NUMBER, .rises = true, .number = level_of},
    {"speedup", FIELD_NUMBER, .number = speedup_of},
    {"best", FIELD_NUMBER, .rises = true, .number = best_of},
    {"turns", FIELD_NUMBER, .number = turns_of},
    {"calls", FIELD_NUMBER, .number = calls_of},
    {"kernels", FIELD_NUMBER, .number = kernels_of},
    {"tokens", FIELD_NUMBER, .number = tokens_of},
    {"wall", FIELD_NUMBER, .number = wall_of},
    {0},
};

const char filter_help[] = FILTER_HELP;

const struct run_field *run_field_named(struct str name, struct error *error)
{
    for (const struct run_field *field = run_fields; field->name; field++)
        if (str_is(name, field->name))
            return field;
    struct buf names = {0};
    for (const struct run_field *field = run_fields; field->name; field++)
        buf_printf(&names, "%s%s", names.len ? ", " : "", field->name);
    error_set(error, "unknown field '%.*s'; use one of %s", STR_ARG(name), names.data);
    buf_release(&names);
    return NULL;
}

enum { BELOW = 1, EQUAL = 2, ABOVE = 4, PART = 8 };

struct filter_value {
    const char *text; /* NULL stands for unknown */
    double number;
    struct period period;
};

struct filter_term {
    const struct run_field *field; /* NULL for free text */
    unsigned accepts;
    bool negated;
    VEC(struct filter_value) values; /* any will do */
};

static bool take_relation(struct filter_term *term, struct str *rest)
{
    static const struct {
        const char *sign;
        unsigned accepts;
    } relations[] = {
        {"<=", BELOW | EQUAL}, {">=", ABOVE | EQUAL}, {"<", BELOW},        {">", ABOVE},
        {"!=", EQUAL},         {"=", EQUAL},          {":", EQUAL | PART},
    };
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        if (str_consume(rest, relations[i].sign)) {
            term->accepts = relations[i].accepts;
            term->negated ^= relations[i].sign[0] == '!';
            return true;
        }
    }
    return false;
}

/* A misspelt word from a fixed list is refused, since it would silently match nothing. */
static bool check_word(const struct run_field *field, const char *word, struct error *error)
{
    const char *const *words = answers;
    size_t count = COUNT_OF(answers);
    if (field->text == fault_of)
        words = fault_names, count = FAULT_COUNT;
    else if (field->text == verdict_of)
        words = verdict_names, count = VERDICT_COUNT;
    else if (field->text != passed_of && field->text != disagrees_of)
        return true;
    struct buf list = {0};
    bool found = false;
    for (size_t i = 1; i < count; i++) {
        found |= strcasecmp(words[i], word) == 0;
        buf_printf(&list, "%s, ", words[i]);
    }
    if (!found)
        error_set(error, "%s is %sor - for none, not '%s'", field->name, list.data, word);
    buf_release(&list);
    return found;
}

static bool add_value(struct filter *filter, struct filter_term *term, struct str text,
                      struct error *error)
{
    struct filter_value value = {str_is(text, "-") ? NULL : arena_copy(&filter->arena, text).data,
                                 .number = NAN};
    if (!text.len)
        return error_set(error, "the filter on %s needs a value", term->field->name);
    if (value.text && term->field->number) {
        char *end;
        value.number = strtod(value.text, &end);
        bool is_ratio = term->field->number == speedup_of && strcmp(end, "x") == 0;
        if (end == value.text || (*end && !is_ratio) || !isfinite(value.number))
            return error_set(error, "%s takes a number, not '%s'", term->field->name, value.text);
    } else if (value.text && term->field->type == FIELD_DATE && !(term->accepts & PART)) {
        value.period = period_of(value.text);
        if (isnan(value.period.start))
            return error_set(
                error, "%s takes a date such as 2026-05-11 or 2026-05-11T14:30+02:00, not '%s'",
                term->field->name, value.text);
    } else if (value.text && term->field->text == tag_of) {
        value.text += strspn(value.text, "#");
    } else if (value.text && !check_word(term->field, value.text, error)) {
        return false;
    }
    ARENA_PUSH(&filter->arena, &term->values, value);
    return true;
}

bool filter_add(struct filter *filter, const char *word, struct error *error)
{
    struct filter_term term = {.negated = word[0] == '!' && word[1]};
    word += term.negated;
    struct str name = {word, strspn(word, "abcdefghijklmnopqrstuvwxyz_")};
    struct str rest = str_of(word + name.len);
    if (!name.len || !take_relation(&term, &rest)) {
        ARENA_PUSH(&filter->arena, &term.values,
                   (struct filter_value){.text = arena_strdup(&filter->arena, word)});
    } else if (!(term.field = run_field_named(name, error))) {
        return false;
    }
    for (size_t comma = 0; term.field && comma != STR_NOT_FOUND; rest = str_from(rest, comma + 1)) {
        comma = str_find(rest, ",");
        if (!add_value(filter, &term, str_slice(rest, 0, comma), error))
            return false;
    }
    ARENA_PUSH(&filter->arena, &filter->terms, term);
    return true;
}

bool filter_add_line(struct filter *filter, const char *line, struct error *error)
{
    struct buf word = {0};
    bool ok = true, quoted = false;
    do {
        if (*line == '"') {
            quoted = !quoted;
        } else if (*line && (quoted || (*line != ' ' && *line != '\t'))) {
            buf_putc(&word, *line);
        } else if (word.len) {
            ok = filter_add(filter, word.data, error);
            buf_clear(&word);
        }
    } while (ok && *line++);
    buf_release(&word);
    return ok;
}

static bool holds(const char *text, const char *part)
{
    return text && strcasestr(text, part);
}

static bool matches_free_text(const struct run_summary *run, const char *text)
{
    VEC_EACH (tag, &run->tags)
        if (strcasecmp(*tag, text + (*text == '#')) == 0)
            return true;
    return holds(run->problem, text) || holds(run->logged_problem, text) ||
           holds(run->model, text) || holds(run->happened, text) || holds(run->sweep, text) ||
           holds(run->variant, text) || holds(run->format, text) ||
           (run->outcome && strncasecmp(run->outcome, text, strlen(text)) == 0) ||
           str_starts_with(str_of(run->id), text) || (!run->problem && holds(run->source, text));
}

static int sign_of(double a, double b)
{
    return (a > b) - (a < b);
}

/* Without regard to case, and with numbers by their value. */
static int compare_names(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    while (*a && *b) {
        size_t a_digits = strspn(a, digits), b_digits = a_digits ? strspn(b, digits) : 0;
        size_t len = MAX(b_digits, 1);
        int order = b_digits && a_digits != b_digits ? sign_of((double)a_digits, (double)b_digits)
                                                     : strncasecmp(a, b, len);
        if (order)
            return order;
        a += len, b += len;
    }
    return (*a != 0) - (*b != 0);
}

static bool is_unknown(const struct run_field *field, const struct run_summary *run)
{
    return field->number ? isnan(field->number(run)) : !field->text(run);
}

static bool accepts_order(const struct filter_term *term, int order)
{
    return term->accepts & (order < 0 ? BELOW : order ? ABOVE : EQUAL);
}

static bool matches_text(const struct filter_term *term, const struct filter_value *value,
                         const char *text)
{
    if (term->field->type != FIELD_WORD && (term->accepts & PART))
        return holds(text, value->text);
    if (term->field->type != FIELD_DATE)
        return accepts_order(term, compare_names(text, value->text));
    double instant = period_of(text).start;
    if (term->accepts == EQUAL)
        return instant >= value->period.start && instant < value->period.end;
    return !isnan(instant) && accepts_order(term, sign_of(instant, value->period.start));
}

static bool matches_value(const struct filter_term *term, const struct filter_value *value,
                          const struct run_summary *run)
{
    const struct run_field *field = term->field;
    if (!field)
        return matches_free_text(run, value->text);
    if (!value->text || is_unknown(field, run))
        return !value->text && is_unknown(field, run);
    if (field->number)
        return accepts_order(term, sign_of(field->number(run), value->number));
    bool matches = matches_text(term, value, field->text(run));
    for (size_t i = 1; !matches && field->each && field->each(run, i); i++)
        matches = matches_text(term, value, field->each(run, i));
    return matches;
}

bool filter_matches(const struct filter *filter, const struct run_summary *run)
{
    VEC_EACH (term, &filter->terms) {
        bool matches = false;
        VEC_EACH (value, &term->values)
            matches = matches || matches_value(term, value, run);
        if (matches == term->negated)
            return false;
    }
    return true;
}

bool filter_matches_note(const struct filter *filter, const struct run_summary *run,
                         const struct note *note)
{
    struct arena arena = {0};
    struct run_summary narrowed = *run;
    struct note only = {.text = note->text};
    const struct note *const tagged[] = {note, notes_on_run(&run->notes)};
    for (size_t i = 0; i < COUNT_OF(tagged) && tagged[i]; i++)
        VEC_EACH (tag, &tagged[i]->tags)
            tags_add(&only.tags, str_of(*tag), &arena);
    narrowed.notes = (struct notes){&only, 1, 1};
    narrowed.tags = only.tags;
    bool matches = filter_matches(filter, &narrowed);
    arena_release(&arena);
    return matches;
}

void filter_select(const struct filter *filter, const struct run_list *list,
                   struct run_selection *out)
{
    VEC_EACH (run, list)
        if (filter_matches(filter, run))
            VEC_PUSH(out, run);
}

void filter_release(struct filter *filter)
{
    arena_release(&filter->arena);
    *filter = (struct filter){0};
}

int run_field_compare(const struct run_field *field, bool reversed, const struct run_summary *a,
                      const struct run_summary *b)
{
    bool a_unknown = is_unknown(field, a), b_unknown = is_unknown(field, b);
    if (a_unknown || b_unknown)
        return a_unknown - b_unknown;
    int order;
    if (field->number)
        order = sign_of(field->number(a), field->number(b)) * (field->rises ? 1 : -1);
    else if (field->type == FIELD_DATE) /* one that is no date counts as the earliest */
        order = sign_of(fmax(period_of(field->text(a)).start, 0),
                        fmax(period_of(field->text(b)).start, 0));
    else
        order = strcmp(field->text(a), field->text(b)) == 0
                    ? 0
                    : compare_names(field->text(a), field->text(b));
    return reversed ? -order : order;
}

struct ordering {
    const struct run_field *field;
    bool reversed;
};

static int compare_runs(const void *left, const void *right, void *context)
{
    const struct ordering *ordering = context;
    const struct run_summary *a = *(const struct run_summary *const *)left;
    const struct run_summary *b = *(const struct run_summary *const *)right;
    int order = run_field_compare(ordering->field, ordering->reversed, a, b);
    return order ? order : (a->key > b->key) - (a->key < b->key);
}

void selection_sort(struct run_selection *selection, const struct run_field *field, bool reversed)
{
    if (selection->len)
        qsort_r(selection->items, selection->len, sizeof *selection->items, compare_runs,
                &(struct ordering){field, reversed});
}
