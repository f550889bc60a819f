#include "gpu/build/step.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/system/files.h"
#include "gpu/build/nvrtc.h"

enum { CHANNEL_FD = 3 };

static void send_message(json_t *message)
{
    struct buf line = {0};
    json_append(&line, message);
    buf_putc(&line, '\n');
    fd_write(CHANNEL_FD, buf_str(&line));
    buf_release(&line);
    json_decref(message);
}

void step_report(const char *detail, size_t done, size_t total)
{
    send_message(json_pack("{ss ss si si}", "event", "progress", "detail", detail, "done",
                           (int)done, "total", (int)total));
}

json_t *step_failure(const char *why, struct str log)
{
    return json_pack("{so so}", "why", json_of_string(why), "log", json_of_str(log));
}

struct words step_compiler(const json_t *toolchain)
{
    struct words argv = {0};
    size_t index;
    json_t *value;
    words_add(&argv, json_get_string(toolchain, "cxx"));
    /* Unoptimised, as PyTorch's own default is, but without emitting what nothing uses. */
    words_split(
        &argv,
        "-fPIC -w -O0 -ftoplevel-reorder -fno-keep-static-consts -DTORCH_API_INCLUDE_EXTENSION_H");
    /* Collecting garbage would walk the whole precompiled header. */
    words_add(&argv, "--param=ggc-min-heapsize=1500000");
    words_addf(&argv, "-std=%s", json_get_string(toolchain, "cxx_standard"));
    json_array_foreach (json_object_get(toolchain, "cxx_flags"), index, value)
        words_add(&argv, json_string_value(value));
    json_array_foreach (json_object_get(toolchain, "includes"), index, value)
        words_addf(&argv, "-isystem%s", json_string_value(value));
    return argv;
}

static json_t *build_generator(const json_t *request)
{
    struct error why = {"NVRTC rejects it"};
    struct words options = {0};
    struct device_symbols no_symbols = {0};
    struct buf code = {0}, log = {0};
    words_split(&options, "--std=c++17 --fmad=false");
    bool ok = nvrtc_open(json_get_string(json_object_get(request, "toolchain"), "nvrtc"), &why) &&
              nvrtc_compile(json_get_string(request, "source"), "draw.cu",
                            json_get_string(request, "arch"), &options, &no_symbols, &code, &log) &&
              file_write("module.so", buf_str(&code), &why);
    json_t *answer = ok ? json_pack("{sb}", "ok", true) : step_failure(why.message, buf_str(&log));
    words_release(&options);
    buf_release(&code);
    buf_release(&log);
    return answer;
}

static const struct {
    const char *name;
    json_t *(*run)(const json_t *request);
} steps[] = {
    {"precompile", step_precompile},
    {"build", step_fast_build},
    {"blame", step_blame},
    {"generator", build_generator},
};

static size_t read_request(void *bytes, size_t size, void *unused)
{
    (void)unused;
    return (size_t)read(CHANNEL_FD, bytes, size);
}

bool build_step_serve(struct error *error)
{
    json_t *request = json_load_callback(read_request, NULL, JSON_DISABLE_EOF_CHECK, NULL);
    if (!request)
        return error_set(error, "build-step is started by warpback itself, with a request");
    fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        if (json_member_is(request, "step", steps[i].name))
            send_message(steps[i].run(request));
    json_decref(request);
    return true;
}
