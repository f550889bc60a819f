#include "gpu/build/step.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/system/embedded.h"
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

struct build_result step_result(bool ok, const struct error *why, const struct buf *log,
                                struct arena *arena)
{
    return (struct build_result){ok, ok ? NULL : arena_strdup(arena, why->message),
                                 .log = arena_copy(arena, buf_str(log))};
}

struct words step_compiler(const struct toolchain *toolchain)
{
    struct words argv = {0};

    words_add(&argv, toolchain->cxx);
    /* Unoptimised, as PyTorch's own default is, but without emitting what nothing uses. */
    words_split(
        &argv,
        "-fPIC -w -O0 -ftoplevel-reorder -fno-keep-static-consts -DTORCH_API_INCLUDE_EXTENSION_H");
    /* Collecting garbage would walk the whole precompiled header. */
    words_add(&argv, "--param=ggc-min-heapsize=1500000");
    words_addf(&argv, "-std=%s", toolchain->cxx_standard);
    VEC_EACH (flag, &toolchain->cxx_flags)
        words_add(&argv, *flag);
    VEC_EACH (folder, &toolchain->includes)
        words_addf(&argv, "-isystem%s", *folder);
    return argv;
}

static struct build_result build_generator(const struct build_request *request, struct arena *arena)
{
    struct error why = {"NVRTC rejects it"};
    struct words options = {0};
    struct device_symbols no_symbols = {0};
    struct buf code = {0}, log = {0};
    words_split(&options, "--std=c++17 --fmad=false");
    bool ok = nvrtc_open(request->toolchain->nvrtc, &why) &&
              nvrtc_compile(embedded_text("gpu/runtime/draw.cu").data, "draw.cu", request->arch,
                            &options, &no_symbols, &code, NULL, &log) &&
              file_write("module.so", buf_str(&code), &why);
    struct build_result answer = step_result(ok, &why, &log, arena);
    words_release(&options);
    buf_release(&code);
    buf_release(&log);
    return answer;
}

/* The stock build is PyTorch's own, and runs in gpu/runner/stock.py. */
static step_function *const steps[STEP_COUNT] = {
    [STEP_PRECOMPILE] = step_precompile,
    [STEP_FAST] = step_fast_build,
    [STEP_BLAME] = step_blame,
    [STEP_GENERATOR] = build_generator,
    [STEP_DISASSEMBLE] = step_disassemble,
};

static size_t read_request(void *bytes, size_t size, void *unused)
{
    (void)unused;
    return (size_t)read(CHANNEL_FD, bytes, size);
}

bool build_step_serve(struct error *error)
{
    struct arena arena = {0};
    struct build_request request;
    json_t *message = json_load_callback(read_request, NULL, JSON_DISABLE_EOF_CHECK, NULL);
    codec_read(&build_request_codec, message, &arena, &request);
    json_decref(message);
    bool ok = request.toolchain && steps[request.step];
    if (ok) {
        fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC);
        struct build_result result = steps[request.step](&request, &arena);
        send_message(codec_write(&build_result_codec, &result));
    }
    arena_release(&arena);
    return ok || error_set(error, "build-step is started by warpback itself, with a request");
}
