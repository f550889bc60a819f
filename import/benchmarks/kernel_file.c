/* A kernel's source file by itself. In a folder it counts only if --ref gives it a reference. */
#include "import/benchmarks/rows.h"

#include "import/text/text.h"

static bool is_cuda_file(struct str code)
{
    return str_contains(code, "PYBIND11_MODULE") && !str_contains(code, "class ModelNew");
}

/* A log may quote a kernel too, but is neither named like source code nor starts like it. */
static bool recognises(const struct log *log, struct str head)
{
    static const char *const endings[] = {".py", ".cu", ".cuh", ".cpp"};
    static const char *const openings[] = {"import ", "from ", "#include"};
    bool is_source = false;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_source |= str_ends_with(str_of(log_path(log)), endings[i]);
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        is_source |= str_starts_with(str_trim(head), openings[i]);
    return is_source && (log_was_named(log) || log_has_reference(log)) &&
           (is_kernel_code(head) || is_cuda_file(head));
}

static void read_kernel(struct log *log)
{
    struct str code = log_bytes(log), name = path_part(log_path(log), 0);
    struct run *run = run_new();
    run->summary.id = run_id_for(run, code);
    run->summary.problem = str_is(name, "-") ? NULL : run_name(run, name);
    set_only_kernel(run, code);
    log_add_run(log, run);
}

const struct format kernel_file_format = {
    .name = "kernel-file",
    .recognises_text = recognises,
    .read = read_kernel,
};
