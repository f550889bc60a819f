#include "cli/replay/output.h"
#include "core/base/units.h"
#include "core/system/embedded.h"
#include "core/system/files.h"
#include "gpu/devices.h"
#include "gpu/job.h"
#include "gpu/sandbox/policy.h"
#include "gpu/sandbox/python.h"
#include "gpu/sandbox/worker.h"

#define FIX "run 'warpback doctor --fix'"

enum { CUDA_WITHOUT_NVCC_WHEEL = 12 };

enum need { OPTIONAL, REQUIRED };

struct doctor {
    const struct invocation *invocation;
    struct output out;
    struct replayer *replayer;
    struct replay_watcher watcher;
    bool healthy;
};

/* `found` is NULL if the piece is missing; `advice` then says what follows and how to mend it. */
static void report(struct doctor *doctor, const char *piece, enum need need, const char *found,
                   const char *advice)
{
    doctor->healthy &= found || need == OPTIONAL;
    replay_clear_progress();
    if (flag_given(doctor->invocation, "json")) {
        print_json_line(json_pack("{ss sb sb so}", "check", piece, "ok", found != NULL, "required",
                                  need == REQUIRED, "detail",
                                  json_of_string(found ? found : advice)));
        return;
    }
    output_printf(&doctor->out,
                  found              ? STYLE_GOOD
                  : need == REQUIRED ? STYLE_BAD
                                     : STYLE_WARNING,
                  "%-8s",
                  found              ? "ok"
                  : need == REQUIRED ? "MISSING"
                                     : "absent");
    output_printf(&doctor->out, STYLE_PLAIN, "%-18s %s", piece, found ? found : advice);
    output_newline(&doctor->out);
}

static bool check_gpus(struct doctor *doctor)
{
    struct error error;
    struct buf found = {0};
    struct gpu gpu;
    int count = gpu_count(&error);
    for (int index = 0; index < count && gpu_find(index, &gpu, &error); index++)
        buf_printf(&found, "%s%d: %s (%s), driver %s", index ? "; " : "", index, gpu.name, gpu.arch,
                   gpu.driver);
    if (!count)
        error_set(&error, "%s; --compile-only and --device cpu work without one", error.message);
    report(doctor, "GPU", REQUIRED, found.data, error.message);
    buf_release(&found);
    return count > 0;
}

static void check_sandbox(struct doctor *doctor)
{
    struct error error;
    struct arena arena = {0};
    struct strings layers = sandbox_layers(&arena);
    const char *found = sandbox_available(&error)
                            ? arena_printf(&arena, "%s, %s", layers.items[0], layers.items[1])
                            : NULL;
    report(doctor, "sandbox", flag_given(doctor->invocation, "no-sandbox") ? OPTIONAL : REQUIRED,
           found, error.message);
    arena_release(&arena);
}

/* A driver runs every CUDA of its own major version. */
static bool suits_driver(const struct toolchain *toolchain)
{
    return !toolchain->cuda || !gpu_driver_cuda() ||
           strtol(toolchain->cuda, NULL, 10) <= gpu_driver_cuda() / 1000;
}

static void check_driver(struct doctor *doctor, const struct toolchain *toolchain)
{
    int driver = gpu_driver_cuda();
    if (!driver || !toolchain->cuda)
        return;
    bool suits = suits_driver(toolchain);
    char *text = xasprintf("the driver has CUDA %d.%d, and PyTorch %s%s", driver / 1000,
                           driver % 1000 / 10, toolchain->cuda, suits ? "" : "; " FIX);
    report(doctor, "CUDA version", REQUIRED, suits ? text : NULL, text);
    free(text);
}

static bool is_complete(const struct worker *worker)
{
    const struct toolchain *toolchain = worker ? worker_toolchain(worker) : NULL;
    return toolchain && toolchain->cuda_include && toolchain->nvcc && toolchain->ninja &&
           suits_driver(toolchain);
}

static struct worker *find_or_install_python(struct doctor *doctor, struct error *error)
{
    struct worker *worker = replayer_worker(doctor->replayer, doctor->watcher.cancel, error);
    if (is_complete(worker) || !flag_given(doctor->invocation, "fix"))
        return worker;
    if (!python_install(error))
        return NULL;
    char *private = data_path("python/bin/python");
    if (worker)
        complain("another Python is found first; to use the new one, set WARPBACK_PYTHON=%s",
                 private);
    replayer_free(doctor->replayer);
    doctor->replayer = replayer_new(private);
    free(private);
    return replayer_worker(doctor->replayer, doctor->watcher.cancel, error);
}

static bool check_toolchain(struct doctor *doctor)
{
    struct error error;
    struct worker *worker = find_or_install_python(doctor, &error);
    const struct toolchain *tools = worker ? worker_toolchain(worker) : NULL;
    char *python = worker ? xasprintf("%s in %s (Python %s)", tools->torch, tools->python,
                                      tools->python_version)
                          : NULL;
    report(doctor, "PyTorch", REQUIRED, python, error.message);
    free(python);
    if (!worker)
        return false;
    check_driver(doctor, tools);
    report(doctor, "C++ compiler", REQUIRED, tools->cxx_version, "install g++");
    report(doctor, "Python headers", REQUIRED, tools->python_include, "install python3-dev");
    report(doctor, "CUDA headers", REQUIRED, tools->cuda_include,
           tools->cuda ? "set CUDA_HOME to a toolkit of PyTorch's CUDA version, or " FIX
                       : "this PyTorch has no CUDA; " FIX);
    report(doctor, "NVRTC", OPTIONAL, file_exists(tools->nvrtc) ? tools->nvrtc : NULL,
           "not beside PyTorch or the toolkit; unless the system has it, every build is a stock "
           "build");
    report(doctor, "nvcc", OPTIONAL, tools->nvcc,
           tools->cuda_number / 1000 == CUDA_WITHOUT_NVCC_WHEEL
               ? "the stock build needs it; set CUDA_HOME to a toolkit of CUDA 12"
               : "the stock build needs it; set CUDA_HOME, or " FIX);
    report(doctor, "ninja", OPTIONAL, tools->ninja, "the stock build needs it: pip install ninja");
    report(doctor, "compute-sanitizer", OPTIONAL, tools->sanitizer,
           "--sanitize needs it; it comes with the CUDA Toolkit");
    report(doctor, "nvdisasm", OPTIONAL, tools->cuobjdump ? tools->nvdisasm : NULL,
           "asm needs it and cuobjdump; they come with the CUDA Toolkit and with Triton");
    report(doctor, "ncu", OPTIONAL, tools->ncu,
           "--counters needs it; it comes with the CUDA Toolkit, as Nsight Compute");
    return !tools->missing_for_cuda && suits_driver(tools);
}

static void check_kernel(struct doctor *doctor, bool has_gpu)
{
    struct replay_options options = {.reference = embedded_text("gpu/selftest/reference.py"),
                                     .builder = "nvrtc",
                                     .compile_only = !has_gpu,
                                     .no_cache = true,
                                     .no_sandbox = flag_given(doctor->invocation, "no-sandbox")};
    struct error error;
    struct run *run = run_new();
    struct job *job =
        job_new(NULL, run, run_intern_kernel(run, embedded_text("gpu/selftest/kernel.cu")),
                &options, &error);
    struct replay_result *result = replayer_run(doctor->replayer, job, &doctor->watcher);
    char *found = replay_exit_status(result) == EXIT_OK
                      ? xasprintf("built in %s, %s", format_duration(result->build_s).text,
                                  has_gpu ? "launched, and correct" : "not launched")
                      : NULL;
    report(doctor, "a real kernel", REQUIRED, found, result->reason);
    free(found);
    result_free(result);
    job_free(job);
    run_free(run);
}

static enum exit_status run(struct invocation *invocation)
{
    struct doctor doctor = {.invocation = invocation, .healthy = true};
    if (!output_init(&doctor.out, invocation))
        return EXIT_TROUBLE;
    doctor.replayer = replayer_new(flag_value(invocation, "python"));
    doctor.watcher = replay_watch_from_terminal();
    bool has_gpu = check_gpus(&doctor);
    check_sandbox(&doctor);
    if (check_toolchain(&doctor))
        check_kernel(&doctor, has_gpu);
    replayer_free(doctor.replayer);
    output_release(&doctor.out);
    return doctor.healthy ? EXIT_OK : EXIT_NO;
}

static const struct flag flags[] = {
    {"fix", 0, NULL, "if pieces are missing, install a private PyTorch with CUDA's compilers"},
    {"python", 0, "EXE", "the interpreter to check"},
    {"no-sandbox", 0, NULL, "go on where the kernel offers no sandbox"},
    {"json", 0, NULL, "print one line of JSON for each check"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .arguments = "",
    .summary = "check what replay needs, and say how to mend it",
    .details =
        "It ends by building and launching a kernel, which also precompiles PyTorch's headers.",
    .examples = "warpback doctor\nwarpback doctor --fix",
    .flags = {flags, colour_flags},
    .run = run,
};
