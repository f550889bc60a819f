#include "import/benchmarks/rows.h"

#include <string.h>

#include "import/text/text.h"

enum { LONGEST_NUMBER = 63, MOST_COUNTERS = 200 };

bool is_row_with(const json_t *record, const char *const *columns)
{
    const json_t *row = json_is_array(record) ? json_array_get(record, 0) : record;
    for (; *columns; columns++)
        if (!json_object_get(row, *columns))
            return false;
    return true;
}

void read_rows(struct log *log, void (*read_row)(struct log *log, const json_t *row))
{
    for (const json_t *record; (record = log_next_record(log));) {
        size_t whole = json_array_size(record);
        whole -= whole && log_record_is_cut(log);
        for (size_t i = 0; i < whole; i++)
            read_row(log, json_array_get(record, i));
        if (json_is_object(record) && !log_record_is_cut(log))
            read_row(log, record);
    }
}

struct str row_text(const json_t *row, const char *column)
{
    struct str text = json_get_str(row, column);
    return text_means_nothing(text) ? (struct str){0} : text;
}

static double row_number(const json_t *row, const char *column)
{
    struct str text = str_trim(row_text(row, column));
    char number[LONGEST_NUMBER + 1], *end;
    if (!text.len || text.len > LONGEST_NUMBER)
        return json_as_number(json_object_get(row, column));
    memcpy(number, text.data, text.len);
    number[text.len] = '\0';
    char *comma = strchr(number, ','); /* a spreadsheet's decimal comma: Python groups no digits */
    if (comma)
        *comma = '.';
    double value = strtod(number, &end);
    return *end || !isfinite(value) ? NAN : value;
}

int64_t row_count(const json_t *row, const char *column)
{
    double value = row_number(row, column);
    return value >= 0 && value < 0x1p53 ? (int64_t)value : UNKNOWN;
}

double row_positive(const json_t *row, const char *column)
{
    double value = row_number(row, column);
    return value > 0 ? value : NAN;
}

double row_time(struct log *log, const json_t *row, const char *column)
{
    struct str text = str_slice(row_text(row, column), 0, LONGEST_NUMBER);
    if (text.len && isnan(row_number(row, column)))
        log_warn(log, "%s is '%.*s', not a number; taken as unknown", column, STR_ARG(text));
    return 1000 * row_positive(row, column);
}

void set_only_kernel(struct run *run, struct str code)
{
    if (str_trim(code).len)
        run->summary.final_kernel = run_intern_kernel(run, code)->number;
}

void identify_sample(struct run *run, struct str name)
{
    struct run_summary *summary = &run->summary;
    const char *const words[] = {summary->sweep, summary->variant, summary->model,
                                 summary->problem};
    struct buf identity = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buf_printf(&identity, "%s\n", words[i] ? words[i] : "");
    buf_printf(&identity, "%lld %lld %.*s\n", (long long)summary->level,
               (long long)summary->problem_number, STR_ARG(name));
    if (run->kernels.len)
        buf_add(&identity, run->kernels.items[0]->source.text.body);
    summary->id = run_id_for(run, buf_str(&identity));
    buf_release(&identity);
}

void add_fact(struct run *run, const char *name, struct str text)
{
    if (text.len)
        run_add_metric(run, &run->metrics, (struct metric){"log", name, NAN, NULL, text.data});
}

void add_figure(struct run *run, const char *name, double value, const char *unit)
{
    if (!isnan(value))
        run_add_metric(run, &run->metrics, (struct metric){"log", name, value, unit, NULL});
}

void read_sakana_verdict(struct run *run, const json_t *row, const char *difference_column)
{
    static const char *const yes[] = {"True", "true", "TRUE", "1", "yes", NULL};
    static const char *const no[] = {"False", "false", "FALSE", "0", "no", NULL};
    struct logged *logged = &run->summary.logged;
    const json_t *flag = json_object_get(row, "Correct");
    struct str word = str_trim(json_as_str(flag)), error = row_text(row, "Error");
    add_figure(run, "max difference", row_number(row, difference_column), NULL);
    if (json_is_true(flag) || str_is_any(word, yes) || json_as_number(flag) == 1) {
        logged->verdict = VERDICT_CORRECT;
        run->summary.outcome = "correct";
    } else if (json_is_false(flag) || str_is_any(word, no) || json_is_number(flag)) {
        bool in_build = str_contains(error, "Error building extension") ||
                        str_contains(error, "ninja: build stopped") ||
                        str_contains(error, "): error") || str_contains(error, ": error: ");
        logged->verdict = !error.len ? VERDICT_WRONG
                          : in_build ? VERDICT_COMPILE_ERROR
                                     : VERDICT_RUNTIME_ERROR;
        logged->error = decisive_line(run, error);
        run->summary.outcome = "incorrect";
    }
}

/* {'metrics': {'SM Busy': {'unit': '%', 'avg_value': 42.7, ...}, ...}, ...} */
void read_ncu_profile(struct run *run, struct str profile)
{
    static const char mark[] = "': {'unit': '";
    for (size_t at, count = 0;
         count < MOST_COUNTERS && (at = str_find(profile, mark)) != STR_NOT_FOUND; count++) {
        const char *quote = memrchr(profile.data, '\'', at);
        struct str name = str_slice(profile, quote ? (size_t)(quote - profile.data) + 1 : at, at);
        profile = str_from(profile, at + strlen(mark));
        struct str entry = text_before(profile, "}");
        struct metric metric = {"profile", run_name(run, name),
                                figure_at(text_after(entry, "'avg_value':")).value,
                                run_name(run, text_before(entry, "'")), NULL};
        if (metric.name && !isnan(metric.value))
            run_add_metric(run, &run->metrics, metric);
    }
}
