#include "gpu/sandbox/python.h"

#include <unistd.h>

#include "core/system/embedded.h"
#include "core/system/files.h"

static bool has_pytorch(const char *python, struct buf *description)
{
    struct words argv = {0};
    words_add(&argv, python);
    /* The current folder is taken off the path: it may hold anything, a log's files too. */
    words_add(&argv, "-c");
    words_add(&argv, "import sys; sys.path = [p for p in sys.path if p]; import importlib.util as "
                     "u; print(ascii(sys.executable), ascii(sys.path), sep='\\n'); "
                     "sys.exit(not u.find_spec('torch'))");
    struct capture probe = capture_start(&argv);
    bool found = capture_finish(&probe, description);
    if (found)
        buf_puts(description, python);
    else
        buf_release(description);
    return found;
}

char *python_find(const char *wanted, struct buf *description, struct error *error)
{
    if (!wanted)
        wanted = getenv("WARPBACK_PYTHON");
    if (wanted && *wanted) {
        has_pytorch(wanted, description); /* if not, starting it will say why */
        return xstrdup(wanted);
    }
    char *private = data_path("python/bin/python"), *found = NULL;
    const char *const candidates[] = {"python3", "python", private};
    for (size_t i = 0; i < COUNT_OF(candidates) && !found; i++)
        if (has_pytorch(candidates[i], description))
            found = xstrdup(candidates[i]);
    free(private);
    if (!found)
        error_set(
            error,
            "no Python with PyTorch was found; pass --python, or run 'warpback doctor --fix'");
    return found;
}

struct words python_environment(void)
{
    static const char *const kept[] = {
        "PATH",
        "HOME",
        "LD_LIBRARY_PATH",
        "LIBRARY_PATH",
        "PYTHONPATH",
        "PYTHONHOME",
        "PYTHONUSERBASE",
        "PYENV_ROOT",
        "PYENV_VERSION",
        "CONDA_PREFIX",
        "CUDA_HOME",
        "CUDA_PATH",
        "CUDA_DEVICE_ORDER",
        "CC",
        "CXX",
        "OMP_NUM_THREADS",
        "OPENBLAS_CORETYPE",
    };
    struct words env = {0};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (getenv(kept[i]))
            words_addf(&env, "%s=%s", kept[i], getenv(kept[i]));
    /* torch.compile's pool of processes would need shared memory outside the scratch folder. */
    words_split(&env,
                "LC_ALL=C.UTF-8 USER=warpback PYTHONUNBUFFERED=1 TORCHINDUCTOR_COMPILE_THREADS=1");
    return env;
}

bool python_install(struct error *error)
{
    struct words argv = {0};
    words_split(&argv, "sh -c");
    words_add(&argv, embedded_text("scripts/make-python").data);
    pid_t pid =
        process_start(&(struct process_spec){.argv = &argv, .output_fd = STDERR_FILENO}, error);
    words_release(&argv);
    return pid > 0 &&
           (process_wait(pid, NULL) == 0 ||
            error_set(
                error,
                "the private Python environment could not be "
                "made; it needs python3 with venv and pip, and no NVIDIA driver older than 525"));
}
