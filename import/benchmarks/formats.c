/* The formats of kernel benchmarks. Those of general agents are in import/agents/formats.c. */
#include "import/format.h"

extern const struct format popcorn_json_format, popcorn_html_format, popcorn_text_format,
    archive_page_format, archive_rows_format, robust_kbench_format, cuda_l1_format,
    gen_results_format, kernelbench_kernel_format, kernelbench_results_format,
    solution_records_format, gpumode_task_format, openevolve_format, kernel_file_format,
    notes_format;

const struct format *const benchmark_formats[] = {
    &kernelbench_kernel_format,  /* a kernel in a KernelBench run folder */
    &kernelbench_results_format, /* that folder's eval_results.json */
    &popcorn_json_format,        /* PopcornBench's trajectory files */
    &popcorn_html_format,        /* its report pages */
    &popcorn_text_format,        /* text copied from such a page */
    &archive_page_format,        /* text copied from an AI CUDA Engineer page */
    &archive_rows_format,        /* rows of that archive */
    &robust_kbench_format,       /* robust-kbench's results.csv */
    &cuda_l1_format,             /* CUDA-L1's published kernels */
    &gen_results_format,         /* gen_results.json */
    &solution_records_format,    /* SOL-ExecBench's and FlashInfer's records */
    &gpumode_task_format,        /* GPU MODE's task.yml */
    &openevolve_format,          /* a program in an OpenEvolve checkpoint */
    &kernel_file_format,         /* a source file by itself */
    &notes_format,               /* what `warpback notes --json` wrote */
    NULL,
};
