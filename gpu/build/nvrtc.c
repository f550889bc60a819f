#include "gpu/build/nvrtc.h"

#include <dlfcn.h>
#include <glob.h>
#include <string.h>

typedef void *program;

/* Each gives 0 on success. */
static struct nvrtc {
    int (*CreateProgram)(program *, const char *source, const char *name, int, const char *const *,
                         const char *const *);
    int (*DestroyProgram)(program *);
    int (*AddNameExpression)(program, const char *);
    int (*CompileProgram)(program, int, char *const *);
    int (*GetLoweredName)(program, const char *, const char **);
    int (*GetProgramLogSize)(program, size_t *), (*GetProgramLog)(program, char *);
    int (*GetCUBINSize)(program, size_t *), (*GetCUBIN)(program, char *);
    int (*GetPTXSize)(program, size_t *), (*GetPTX)(program, char *);
} nvrtc;

#define BIND(handle, name) (nvrtc.name = (__typeof__(nvrtc.name))dlsym(handle, "nvrtc" #name))

/* NVRTC opens this by its bare name, which finds nothing where it came in a wheel. */
static void open_builtins_beside(const char *library)
{
    const char *slash = strrchr(library, '/');
    char *pattern =
        xasprintf("%.*s/libnvrtc-builtins.so.*", slash ? (int)(slash - library) : 0, library);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        dlopen(found.gl_pathv[0], RTLD_LAZY);
    globfree(&found);
    free(pattern);
}

bool nvrtc_open(const char *library, struct error *error)
{
    if (!library)
        return error_set(error, "NVRTC (libnvrtc) was not found");
    open_builtins_beside(library);
    void *handle = dlopen(library, RTLD_LAZY);
    return (handle && BIND(handle, CreateProgram) && BIND(handle, DestroyProgram) &&
            BIND(handle, AddNameExpression) && BIND(handle, CompileProgram) &&
            BIND(handle, GetLoweredName) && BIND(handle, GetProgramLogSize) &&
            BIND(handle, GetProgramLog) && BIND(handle, GetCUBINSize) && BIND(handle, GetCUBIN) &&
            BIND(handle, GetPTXSize) && BIND(handle, GetPTX)) ||
           error_set(error, "cannot load NVRTC: %s", dlerror());
}

static void fetch(program compiled, int (*get_size)(program, size_t *), int (*get)(program, char *),
                  bool is_text, struct buf *out)
{
    size_t size = 0;
    get_size(compiled, &size);
    buf_reserve(out, size);
    if (size && get(compiled, out->data + out->len) == 0)
        buf_set_len(out, out->len + (is_text ? strnlen(out->data + out->len, size) : size));
}

static bool compile(const char *source, const char *name, const char *architecture,
                    const struct words *options, struct device_symbols *symbols, struct buf *code,
                    struct buf *ptx, struct buf *log)
{
    program compiled;
    if (nvrtc.CreateProgram(&compiled, source, name, 0, NULL, NULL) != 0)
        return false;
    struct words all = {0};
    words_addf(&all, "--gpu-architecture=%s", architecture);
    words_append(&all, options);
    VEC_EACH (symbol, symbols)
        nvrtc.AddNameExpression(compiled, symbol->expression);
    bool ok = nvrtc.CompileProgram(compiled, (int)all.len, all.items) == 0;
    fetch(compiled, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, true, log);
    VEC_EACH (symbol, symbols) {
        const char *lowered = NULL;
        ok = ok && nvrtc.GetLoweredName(compiled, symbol->expression, &lowered) == 0;
        symbol->lowered = arena_strdup(&symbols->arena, lowered);
    }
    if (ok && str_starts_with(str_of(architecture), "sm_"))
        fetch(compiled, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, false, code);
    else if (ok)
        fetch(compiled, nvrtc.GetPTXSize, nvrtc.GetPTX, true, code);
    if (ok && ptx)
        fetch(compiled, nvrtc.GetPTXSize, nvrtc.GetPTX, true, ptx);
    nvrtc.DestroyProgram(&compiled);
    words_release(&all);
    return ok;
}

bool nvrtc_compile(const char *source, const char *name, const char *architecture,
                   const struct words *options, struct device_symbols *symbols, struct buf *code,
                   struct buf *ptx, struct buf *log)
{
    struct words verbose = {0};
    struct buf said = {0};
    words_append(&verbose, options);
    if (str_starts_with(str_of(architecture), "sm_"))
        words_add(&verbose, "--ptxas-options=-v"); /* registers and spills */
    bool ok = compile(source, name, architecture, &verbose, symbols, code, ptx, &said);
    /* NVRTC logs that report in place of ptxas's errors. */
    if (!ok && str_contains(buf_str(&said), "ptxas info"))
        ok = compile(source, name, architecture, options, symbols, code, ptx, log);
    else
        buf_add(log, buf_str(&said));
    words_release(&verbose);
    buf_release(&said);
    return ok;
}
