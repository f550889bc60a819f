/* The parts of a PopcornBench page, whether they came as HTML or as copied text. */
#include "import/benchmarks/popcorn.h"

#include "core/base/buf.h"
#include "import/text/text.h"

#define DOT " \xc2\xb7 "

static bool is_missing(struct str value)
{
    return !value.len || str_is(value, "—") || str_is(value, "None");
}

void popcorn_page_read_title(struct popcorn *popcorn, struct str title)
{
    struct run_summary *summary = &popcorn->run->summary;
    struct str number = text_after(title, "problem ");
    if (!str_consume(&title, "L") || count_at(title) == UNKNOWN)
        return;
    summary->level = count_at(title);
    summary->problem_number = count_at(number.data ? number : text_after(title, " P"));
    if (!number.data)
        summary->variant = run_name(popcorn->run, str_trim(text_after(title, DOT)));
}

void popcorn_page_read_subtitle(struct popcorn *popcorn, struct str subtitle)
{
    struct run *run = popcorn->run;
    struct str rest = text_after(subtitle, DOT);
    run->summary.model = run_name(run, str_trim(text_before(subtitle, DOT)));
    run->summary.variant = run_name(run, text_before(rest, DOT));
    run->summary.sweep = run_name(run, str_trim(text_after(rest, DOT)));
}

void popcorn_page_read_header_cell(struct popcorn *popcorn, struct str label, struct str value)
{
    struct run *run = popcorn->run;
    struct run_summary *summary = &run->summary;
    if (is_missing(value))
        return;
    if (str_is(label, "model")) {
        summary->model = run_name(run, value);
    } else if (str_is(label, "variant")) {
        summary->variant = run_name(run, value);
    } else if (str_is(label, "started")) {
        summary->started_at = run_name(run, value);
    } else if (str_is(label, "turns / max")) {
        summary->max_turns = count_at(text_after(value, "/"));
    } else if (str_is(label, "wall clock")) {
        summary->wall_s = figure_at(value).value;
    } else if (str_is(label, "backend")) {
        summary->backend = run_name(run, text_before(value, " "));
        summary->precision = run_name(run, text_after(value, " "));
    } else if (str_is(label, "runtime") || str_is(label, "kernel runtime")) {
        popcorn_read_time(value, &summary->logged.time_us, &summary->logged.rounding_us);
    } else if (str_is(label, "ref runtime")) {
        popcorn_read_time(value, &summary->logged.ref_time_us,
                          isnan(summary->logged.time_us) ? &summary->logged.rounding_us : NULL);
    } else if (str_is(label, "speedup") && figure_at(value).value > 0) {
        summary->logged.speedup = figure_at(value).value;
    }
}

/* "kernel mean / median / std" and "0.01 / — / 0.00 μs". */
static void read_time_statistics(struct popcorn *popcorn, struct str label, struct str values)
{
    static const char *const names[] = {"mean", "median", "std"};
    struct run *run = popcorn->run;
    struct str whose = text_before(label, " ");
    if (str_is(whose, "ref") && isnan(run->summary.logged.ref_time_us))
        popcorn_page_read_header_cell(popcorn, str_of("ref runtime"), values);
    else if (str_is(whose, "kernel") && isnan(run->summary.logged.time_us))
        popcorn_page_read_header_cell(popcorn, str_of("runtime"), values);
    for (size_t i = 0; i < COUNT_OF(names); i++, values = text_after(values, "/")) {
        struct metric metric = {.section = "timing", .value = NAN, .unit = "us"};
        popcorn_read_time(values, &metric.value, NULL);
        metric.name = arena_printf(&run->arena, "%.*s %s", STR_ARG(whose), names[i]);
        if (!isnan(metric.value))
            run_add_metric(run, &run->metrics, metric);
    }
}

void popcorn_page_read_metric(struct popcorn *popcorn, struct str section, struct str label,
                              struct str value)
{
    static const char *const also_in_header[] = {"kernel runtime", "ref runtime", "speedup", NULL};
    struct run *run = popcorn->run;
    if (is_missing(value))
        return;
    if (str_ends_with(label, "mean / median / std")) {
        read_time_statistics(popcorn, label, value);
        return;
    }
    if (str_is_any(label, also_in_header)) {
        popcorn_page_read_header_cell(popcorn, label, value);
        return;
    }
    struct figure figure = figure_at(value);
    struct metric metric = {.section = arena_copy(&run->arena, section).data,
                            .name = arena_copy(&run->arena, label).data,
                            .value = figure.value};
    if (isnan(figure.value)) {
        metric.text = run_name(run, value);
    } else if (str_contains(figure.rest, "μs")) {
        metric.value *= str_ends_with(label, "runtime") ? 1000 : 1;
        metric.unit = "us";
    } else {
        metric.unit = run_name(run, str_trim(figure.rest));
    }
    run_add_metric(run, &run->metrics, metric);
}

void popcorn_page_read_turn_head(struct popcorn *popcorn, struct str head)
{
    struct turn *turn = popcorn->turn;
    for (; head.data; head = text_after(head, DOT)) {
        struct str item = str_trim(text_before(head, DOT));
        struct figure figure = figure_at(item);
        str_consume(&item, "tokens ");
        if (str_starts_with(figure.rest, "s turn"))
            turn->wall_s = figure.value;
        else if (str_starts_with(figure.rest, "s LLM"))
            turn->model_s = figure.value;
        else if (str_starts_with(figure.rest, "s tools"))
            turn->tools_s = figure.value;
        else if (str_consume(&item, "llm latency:"))
            turn->model_s = figure_at(item).value;
        else if (str_consume(&item, "in="))
            turn->tokens_in = count_at(item);
        else if (str_consume(&item, "out="))
            turn->tokens_out = count_at(item);
        else if (str_is(item, "FINAL"))
            turn->is_final = true;
        else if (str_contains(item, " clipped") || str_contains(item, "provider limit"))
            popcorn_add_block(popcorn, BLOCK_NOTE, item);
    }
}

/* A block's text starts with a label and the tool's name, glued together. */
static struct str without_label(struct str body, const char *label, struct str tool)
{
    struct str rest = str_trim(body);
    if (!str_consume(&rest, label))
        return str_trim(body);
    rest = str_trim(rest);
    return str_equal(str_slice(rest, 0, tool.len), tool) ? str_trim(str_from(rest, tool.len))
                                                         : str_trim(body);
}

bool popcorn_page_read_tool_block(struct popcorn *popcorn, struct str summary, struct str body)
{
    if (str_consume(&summary, "call → ")) {
        struct str arguments = without_label(body, "call", summary);
        popcorn_add_call(popcorn, summary, arguments.len ? arguments : (struct str){0});
        return true;
    }
    if (!str_consume(&summary, "result ← "))
        return false;
    bool ok = str_ends_with(summary, "(ok)");
    struct str tool = text_before(summary, " ("),
               text = without_label(body, ok ? "ok" : "fail", tool);
    popcorn_add_result(popcorn, tool, ok, text.len ? text : (struct str){0});
    return true;
}

/* The last submission that was answered, and its place. */
static struct call *last_submission(struct run *run, struct turn **turn, int64_t *index)
{
    for (size_t t = run->turns.len; t--;) {
        *turn = run->turns.items[t];
        for (*index = (int64_t)(*turn)->calls.len - 1; *index >= 0; --*index) {
            struct call *call = (*turn)->calls.items[*index];
            if (str_is(str_of(call->tool), "submit_kernel") && call->status != CALL_UNANSWERED)
                return call;
        }
    }
    return NULL;
}

static struct kernel *version_of_listing(struct popcorn *popcorn, struct str code)
{
    struct run *run = popcorn->run;
    struct kernel *found = run_kernel(run, run->summary.final_kernel);
    if (found && equal_but_for_spaces(found->source.text.body, code))
        return found;
    found = NULL;
    VEC_EACH (kernel, &run->kernels) {
        if (str_equal((*kernel)->source.text.body, code))
            return *kernel;
        if (equal_but_for_spaces((*kernel)->source.text.body, code))
            found = *kernel;
    }
    return found ? found : popcorn_add_kernel(popcorn, code);
}

void popcorn_page_read_final_listing(struct popcorn *popcorn, struct str code)
{
    struct run *run = popcorn->run;
    if (!str_trim(code).len)
        return;
    popcorn_finish(popcorn);
    int64_t number = version_of_listing(popcorn, code)->number, index;
    struct turn *turn;
    bool was_known = run->summary.final_kernel != UNKNOWN;
    run->summary.final_kernel = number;
    if (was_known || !last_submission(run, &turn, &index))
        return;
    /* The listing fills the gap where the page did not show what was submitted. */
    VEC_EACH (use, &turn->uses) {
        if ((*use)->call == index) {
            **use = (struct use){.call = index, .kernel = number, .previous = UNKNOWN};
            return;
        }
    }
    run_add_use(run, turn, index, number);
}

/* If its log had no times for turns and tools, a page shows the model's time and 0 for them. */
static void forget_invented_times(struct run *run)
{
    VEC_EACH (turn, &run->turns)
        if ((*turn)->tools_s > 0 || (*turn)->wall_s > (*turn)->model_s)
            return;
    VEC_EACH (turn, &run->turns) {
        (*turn)->wall_s = (*turn)->tools_s = NAN;
        if ((*turn)->model_s == 0)
            (*turn)->model_s = NAN;
    }
}

static void take_result_of_submission(struct run *run)
{
    struct logged *logged = &run->summary.logged;
    struct turn *turn;
    int64_t index;
    const struct call *call = last_submission(run, &turn, &index);
    if (call) {
        logged->verdict = call->logged.verdict;
        logged->error = call->logged.error;
    }
    if (call && isnan(logged->time_us) && !isnan(call->logged.time_us)) {
        logged->time_us = call->logged.time_us;
        logged->rounding_us = call->logged.rounding_us;
    }
    if (!isnan(logged->time_us))
        logged->timer = POPCORN_TIMER;
    if (isnan(logged->speedup))
        logged->speedup = logged->ref_time_us / logged->time_us;
    if (!isnan(logged->rounding_us))
        run_add_metric(
            run, &run->metrics,
            (struct metric){"timing", "rounded to", 2 * logged->rounding_us, "us", NULL});
}

static void identify(struct run *run, const char *kind)
{
    struct run_summary *summary = &run->summary;
    struct buf identity = {0};
    const char *const fields[] = {kind,           summary->sweep,   summary->variant,
                                  summary->model, summary->problem, summary->started_at};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buf_printf(&identity, "%s\n", fields[i] ? fields[i] : "");
    buf_printf(&identity, "%lld %lld\n", (long long)summary->level,
               (long long)summary->problem_number);
    /* A copy may have lost most of its header. */
    if ((!summary->started_at || !summary->model) && run->turns.len)
        buf_printf(&identity, "%.1f %lld\n", run->turns.items[0]->model_s,
                   (long long)run->turns.items[0]->tokens_out);
    if (!summary->started_at && run->kernels.len)
        buf_add(&identity, run->kernels.items[0]->source.text.body);
    summary->id = run_id_for(run, buf_str(&identity));
    buf_release(&identity);
}

void popcorn_page_finish(struct popcorn *popcorn, struct log *log, const char *kind)
{
    struct run *run = popcorn->run;
    if (run->summary.final_kernel == UNKNOWN)
        popcorn_finish(popcorn);
    if (run->summary.problem_number == UNKNOWN)
        run->summary.problem_number = count_at(text_before(str_of(run->summary.problem), "_"));
    forget_invented_times(run);
    take_result_of_submission(run);
    identify(run, kind);
    log_add_run(log, run);
}
