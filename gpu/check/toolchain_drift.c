#include "gpu/check/toolchain_drift.h"

#include "gpu/build/flags.h"

#define CHECK "toolchain"

/* A kernel that checks no launch gets no error from such code, only an output that is wrong. */
void note_unfit_device_code(struct evaluation *evaluation, const struct extension *extension)
{
    if (!extension->with_cuda)
        return;
    struct build_request request = {.toolchain = worker_toolchain(evaluation->worker),
                                    .arch = evaluation->builder.arch,
                                    .extension = extension};
    struct build_flags flags;
    bool is_known = build_flags_read_architecture(&flags, &request);
    int built = (int)request.toolchain->cuda_number;
    int driver = evaluation->gpu ? gpu_driver_cuda() : built;
    if (is_known && !flags.suits_gpu)
        add_finding(evaluation, CHECK, SEVERITY_NOTE,
                    "its flags build for %s, and for nothing that runs on %s", flags.architecture,
                    request.arch);
    else if (is_known && str_starts_with(str_of(flags.architecture), "compute_") &&
             driver / 10 < built / 10)
        add_finding(evaluation, CHECK, SEVERITY_NOTE,
                    "its flags leave PTX of CUDA %d.%d to a driver that knows CUDA %d.%d",
                    built / 1000, built % 1000 / 10, driver / 1000, driver % 1000 / 10);
    build_flags_release(&flags);
}

/* What it can trace and lower changes with each release. */
void note_torch_compile_failure(struct evaluation *evaluation)
{
    if (evaluation->job->claim.logged.verdict == VERDICT_CORRECT)
        add_finding(evaluation, CHECK, SEVERITY_NOTE,
                    "this PyTorch's torch.compile refuses what the log's took; --python chooses "
                    "another");
}

/* What a compiler or the driver says, and what that means. */
static const struct {
    bool of_build;
    const char *words, *meaning;
} drifts[] = {
    {true, "DeprecatedTypeProperties",
     "it passes tensor.type() to AT_DISPATCH, which only older PyTorch takes; --python chooses "
     "another"},
    {true, "or later compatible compiler is required",
     "it asks for an older C++ standard than this PyTorch takes; --python chooses another"},
    {true, "Unsupported gpu architecture",
     "it asks for a GPU architecture that this CUDA does not know; --python chooses another"},
    {false, "no kernel image is available", "it has no code for this GPU's architecture"},
    {false, "compiled with an unsupported toolchain",
     "the driver is older than the compiler that made its PTX"},
};

void note_toolchain_drift(struct evaluation *evaluation)
{
    struct replay_result *result = evaluation->result;
    bool failed_running = result->verdict == VERDICT_WRONG ||
                          result->verdict == VERDICT_RUNTIME_ERROR ||
                          result->cause == CAUSE_IMPORT_ERROR || result->cause == CAUSE_OTHER_GPU;
    bool is_to_blame = failed_running && result_finding(result, CHECK, SEVERITY_NOTE);
    for (size_t i = 0; i < COUNT_OF(drifts) && !is_to_blame; i++) {
        /* A kernel's own words prove nothing. */
        bool applies = drifts[i].of_build
                           ? result->cause == CAUSE_BUILD_ERROR
                           : failed_running &&
                                 !str_contains(evaluation->job->candidate.source, drifts[i].words);
        is_to_blame = applies && str_contains(str_of(result->reason), drifts[i].words);
        if (is_to_blame)
            add_finding(evaluation, CHECK, SEVERITY_NOTE, "%s", drifts[i].meaning);
    }
    if (is_to_blame)
        result->blame = BLAME_TOOLCHAIN;
}
