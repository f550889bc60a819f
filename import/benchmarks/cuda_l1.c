/* CUDA-L1's published kernels: a row a line, or one object that lists the rows of each level. */
#include "import/benchmarks/rows.h"

#include "import/text/evaluation.h"
#include "import/text/text.h"

static const char *const columns[] = {"task_id", "ref_code", "custom_code", NULL};

static bool recognises(const json_t *record)
{
    const json_t *first = json_object_iter_value(json_object_iter((json_t *)record));
    return is_row_with(record, columns) || (json_is_array(first) && is_row_with(first, columns));
}

static void read_row_of_level(struct log *log, const json_t *row, int64_t level)
{
    static const char *const scores[] = {"score_torch_compile_default",
                                         "score_torch_compile_reduce_overhead", "score_cuda_graph",
                                         "score_cudnn"};
    struct str reference = row_text(row, "ref_code"), code = row_text(row, "custom_code");
    if (!reference.len)
        log_warn(log, "the row has no ref_code%s", code.len ? "" : "; skipped");
    if (!reference.len && !code.len)
        return;
    struct run *run = run_new();
    struct run_summary *summary = &run->summary;
    summary->harness = "cuda-l1";
    summary->level = level;
    summary->problem_number = row_count(row, "task_id");
    summary->problem = numbered_problem(run);
    summary->logged.speedup =
        row_positive(row, json_object_get(row, "score") ? "score" : "score_default");
    if (reference.len)
        run->reference.text = run_text(run, reference);
    set_only_kernel(run, code);
    /* Only a kernel that passed is published with a score. */
    if (run->kernels.len && !isnan(summary->logged.speedup))
        summary->logged.verdict = VERDICT_CORRECT;
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        add_figure(run, scores[i], row_positive(row, scores[i]), "x");
    /* There is a file for each GPU, and only the score tells a kernel's rows in them apart. */
    identify_sample(run,
                    str_of(arena_printf(&run->arena, "cuda-l1 %.6g", summary->logged.speedup)));
    log_add_run(log, run);
}

static void read_row(struct log *log, const json_t *row)
{
    const char *level;
    json_t *rows;
    if (json_object_get(row, "task_id") || !recognises(row)) {
        read_row_of_level(log, row, row_count(row, "level_id"));
        return;
    }
    json_object_foreach ((json_t *)row, level, rows) {
        struct str digits = str_of(level);
        while (digits.len && count_at(digits) == UNKNOWN)
            digits = str_from(digits, 1);
        for (size_t i = 0; i < json_array_size(rows); i++)
            read_row_of_level(log, json_array_get(rows, i), count_at(digits));
    }
}

static void read_table(struct log *log)
{
    read_rows(log, read_row);
}

const struct format cuda_l1_format = {
    .name = "cuda-l1",
    .recognises_record = recognises,
    .csv_columns = columns,
    .read = read_table,
};
