#include "gpu/build/flags.h"

#include <stdio.h>
#include <string.h>

enum { CUDA_13 = 13000, HOPPER = 90 };

enum action {
    IGNORE,
    TO_NVRTC,
    TO_HOST,
    TO_PTXAS,
    ARCH,
    GENCODE,
    CODE,
    DEFINE,
    UNDEFINE,
    INCLUDE,
    STANDARD,
    LIBRARY
};

struct nvcc_flag {
    const char *names; /* its spellings, between spaces */
    bool takes_value;
    enum action action;
};

static const struct nvcc_flag nvcc_flags[] = {
    {" --use_fast_math -use_fast_math --extra-device-vectorization -extra-device-vectorization "
     "--restrict -restrict ",
     false, TO_NVRTC},
    {" -lineinfo --generate-line-info ", false, TO_NVRTC},
    {" --fmad -fmad --ftz -ftz --prec-div -prec-div --prec-sqrt -prec-sqrt --maxrregcount "
     "-maxrregcount ",
     true, TO_NVRTC},
    {" -O0 -O1 -O2 -O3 -g -w --expt-relaxed-constexpr -expt-relaxed-constexpr "
     "--expt-extended-lambda --extended-lambda -m64 ",
     false, IGNORE},
    {" -Wno-deprecated-gpu-targets -Wno-deprecated-declarations --allow-unsupported-compiler "
     "-allow-unsupported-compiler --resource-usage ",
     false, IGNORE},
    {" --threads -t --diag-suppress -diag-suppress -Xcudafe --optimize ", true, IGNORE},
    {" -Xcompiler --compiler-options ", true, TO_HOST},
    {" -Xptxas --ptxas-options ", true, TO_PTXAS},
    {" -arch --gpu-architecture ", true, ARCH},
    {" -gencode --generate-code ", true, GENCODE},
    {" -code --gpu-code ", true, CODE},
    {" -D --define-macro ", true, DEFINE},
    {" -U --undefine-macro ", true, UNDEFINE},
    {" -I --include-path ", true, INCLUDE},
    {" -std --std ", true, STANDARD},
    {" -l -L ", true, LIBRARY},
};

struct flag_reader {
    struct build_flags *flags;
    struct words targets; /* "sm_80", "compute_80" */
    const char *standard; /* PyTorch's own, with which its headers are precompiled */
    struct error *error;
};

static void add_macro(struct buf *macros, enum action action, const char *value)
{
    size_t name = strcspn(value, "=");
    buf_printf(macros, "#undef %.*s\n", (int)name, value);
    if (action == DEFINE)
        buf_printf(macros, "#define %.*s %s\n", (int)name, value,
                   value[name] ? value + name + 1 : "1");
}

/* Host code that does need a newer one fails, and goes to the stock build then. */
static bool read_standard(const struct flag_reader *reader, const char *standard)
{
    if (str_is(str_of(reader->standard), "c++17") && strcmp(standard, "c++20") == 0)
        return reader->flags->asks_for_cxx20 = true;
    return str_is(str_of(reader->standard), standard) ||
           error_set(reader->error, "-std=%s needs the stock build", standard);
}

/* Flags that cannot change what host code computes, or that the precompiled header can bear. */
static bool read_host_flag(const struct flag_reader *reader, const char *flag,
                           struct words *compiler, struct buf *macros)
{
    static const char *const harmless[] = {"-O0",
                                           "-O1",
                                           "-O2",
                                           "-O3",
                                           "-Ofast",
                                           "-g",
                                           "-w",
                                           "-fPIC",
                                           "-Wall",
                                           "-Wextra",
                                           "-ffast-math",
                                           "-funroll-loops",
                                           "-march=native",
                                           "-mtune=native",
                                           NULL};
    struct str text = str_of(flag);
    if (str_consume(&text, "-std="))
        return read_standard(reader, text.data);
    if (str_starts_with(text, "-D") || str_starts_with(text, "-U"))
        add_macro(macros, flag[1] == 'D' ? DEFINE : UNDEFINE, flag + 2);
    else if (str_starts_with(text, "-I") && flag[2])
        words_add(compiler, flag);
    else if (!str_is_any(text, harmless) && !str_starts_with(text, "-Wno-") &&
             !str_starts_with(text, "-l"))
        return error_set(reader->error, "the compiler flag '%s' needs the stock build", flag);
    return true;
}

static struct words split_list(const char *list, const char *separators)
{
    char *spaced = xstrdup(list);
    for (char *at = spaced; (at = strpbrk(at, separators));)
        *at++ = ' ';
    struct words words = {0};
    words_split(&words, spaced);
    free(spaced);
    return words;
}

static void add_targets(struct flag_reader *reader, const char *list)
{
    struct words names = split_list(list, ",[]\\");
    words_append(&reader->targets, &names);
    words_release(&names);
}

static bool apply_list(struct flag_reader *reader, enum action action, const char *list)
{
    struct build_flags *flags = reader->flags;
    struct words parts = split_list(list, ",");
    bool ok = true;
    VEC_EACH (part, &parts) {
        if (action != TO_PTXAS)
            ok = ok && read_host_flag(reader, *part, &flags->cuda_host, &flags->cuda_macros);
        else if (strcmp(*part, "-v") != 0 && strcmp(*part, "--verbose") != 0) /* see nvrtc.c */
            words_addf(&flags->nvrtc, "--ptxas-options=%s", *part);
    }
    words_release(&parts);
    return ok;
}

static bool apply(struct flag_reader *reader, enum action action, const char *name,
                  const char *value)
{
    struct build_flags *flags = reader->flags;
    const char *code = strstr(value, "code=");
    switch (action) {
    case TO_NVRTC:
        words_addf(&flags->nvrtc, "%s%s%s", name, *value ? "=" : "", value);
        break;
    case TO_HOST:
    case TO_PTXAS:
        return apply_list(reader, action, value);
    case ARCH:
        add_targets(reader, value);
        if (str_starts_with(str_of(value), "sm_"))
            words_addf(&reader->targets, "compute_%s", value + 3);
        break;
    case GENCODE:
    case CODE:
        add_targets(reader, code ? code + strlen("code=") : value);
        break;
    case DEFINE:
    case UNDEFINE:
        add_macro(&flags->cuda_macros, action, value);
        break;
    case INCLUDE:
        words_addf(&flags->cuda_host, "-I%s", value);
        words_addf(&flags->nvrtc, "-I%s", value);
        break;
    case STANDARD:
        return read_standard(reader, value);
    case LIBRARY: /* nvcc does not link here, so it ignores these too */
    case IGNORE:
        break;
    }
    return true;
}

static const struct nvcc_flag *find_nvcc_flag(const char *name)
{
    char *spaced = xasprintf(" %s ", name);
    const struct nvcc_flag *found = NULL;
    for (size_t i = 0; i < COUNT_OF(nvcc_flags); i++)
        if (strstr(nvcc_flags[i].names, spaced))
            found = &nvcc_flags[i];
    free(spaced);
    return found;
}

/* Reads the flag at *index, and moves past its value. */
static bool read_nvcc_flag(struct flag_reader *reader, const struct strings *words, size_t *index)
{
    size_t first = *index;
    const char *word = words->items[first];
    bool is_glued = word[0] == '-' && word[1] && strchr("DUIL", word[1]) && word[2];
    is_glued |= str_starts_with(str_of(word), "-l") && strcmp(word, "-lineinfo") != 0;
    size_t len = is_glued ? 2 : strcspn(word, "=");
    char *name = xasprintf("%.*s", (int)len, word);
    const struct nvcc_flag *flag = find_nvcc_flag(name);
    const char *value = word + len + (!is_glued && word[len]);
    if (flag && flag->takes_value && !word[len] && *index + 1 < words->len)
        value = words->items[++*index];
    bool ok = flag && flag->takes_value == (*value != '\0')
                  ? apply(reader, flag->action, name, value)
                  : error_set(reader->error, "the nvcc flag '%s' needs the stock build", word);
    bool names_target = flag && flag->action >= ARCH && flag->action <= CODE;
    for (size_t i = first; !names_target && i <= *index; i++)
        words_add(&reader->flags->nvcc, words->items[i]);
    free(name);
    return ok;
}

/* TORCH_CUDA_ARCH_LIST, as in "8.0;9.0a+PTX". */
static void add_listed_targets(struct flag_reader *reader, const char *list)
{
    struct words entries = split_list(list, ";");
    VEC_EACH (entry, &entries) {
        int major = (int)strcspn(*entry, ".");
        const char *minor = *entry + major + ((*entry)[major] != '\0');
        int minor_len = (int)strcspn(minor, "+");
        words_addf(&reader->targets, "sm_%.*s%.*s", major, *entry, minor_len, minor);
        if (minor[minor_len])
            words_addf(&reader->targets, "compute_%.*s%.*s", major, *entry, minor_len, minor);
    }
    words_release(&entries);
}

/*
 * As the driver would choose among them: the newest machine code that runs, else the newest PTX.
 * If none runs it takes the first, whose launches fail as the stock build's would.
 */
static bool choose_architecture(struct flag_reader *reader, const char *gpu, int oldest)
{
    long device = strtol(gpu + strlen("sm_"), NULL, 10), best = 0;
    if (!reader->targets.len || words_contain(&reader->targets, "native"))
        words_add(&reader->targets, gpu);
    VEC_EACH (target, &reader->targets) {
        struct str rest = str_of(*target);
        bool is_machine_code = str_consume(&rest, "sm_");
        if (str_is(rest, "native"))
            continue;
        char *suffix;
        long number =
            strtol(is_machine_code || str_consume(&rest, "compute_") ? rest.data : "", &suffix, 10);
        if (number < oldest)
            return error_set(reader->error, "this CUDA may not build for '%s'", *target);
        bool stays_in_family = is_machine_code || *suffix == 'f';
        bool runs = *suffix == 'a'
                        ? number == device
                        : number <= device && (!stays_in_family || number / 10 == device / 10);
        long rank = runs ? (is_machine_code ? 10000 : 0) + 2 * number + (*suffix != '\0') : 1;
        if (rank > best) {
            best = rank;
            reader->flags->suits_gpu = runs;
            snprintf(reader->flags->architecture, sizeof reader->flags->architecture, "%s",
                     *target);
        }
    }
    return best;
}

static bool read_flags(struct build_flags *flags, const struct build_request *request,
                       bool is_lenient, struct error *error)
{
    const struct extension *extension = request->extension;
    struct flag_reader reader = {
        .flags = flags, .standard = request->toolchain->cxx_standard, .error = error};
    int oldest = request->toolchain->cuda_number >= CUDA_13 ? 75 : 50;
    bool ok = true;
    *flags = (struct build_flags){0};
    VEC_EACH (word, &extension->cpp_words)
        ok = ok && (is_lenient || read_host_flag(&reader, *word, &flags->cpp, &flags->cpp_macros));
    for (size_t i = 0; ok && i < extension->nvcc_words.len; i++)
        ok = read_nvcc_flag(&reader, &extension->nvcc_words, &i) || is_lenient;
    /* A program's build line is unknown, and it may use all that the GPU has. */
    if (extension->is_program && !str_ends_with(str_of(request->arch), "a") &&
        strtol(request->arch + strlen("sm_"), NULL, 10) >= HOPPER)
        words_addf(&reader.targets, "%sa", request->arch);
    if (!reader.targets.len && extension->arch_list)
        add_listed_targets(&reader, extension->arch_list);
    ok = ok && choose_architecture(&reader, request->arch, oldest);
    words_release(&reader.targets);
    return ok;
}

bool build_flags_read(struct build_flags *flags, const struct build_request *request,
                      struct error *error)
{
    return read_flags(flags, request, false, error);
}

bool build_flags_read_architecture(struct build_flags *flags, const struct build_request *request)
{
    return read_flags(flags, request, true, &(struct error){0});
}

struct words build_flags_for_nvrtc(const struct build_flags *flags,
                                   const struct build_request *request)
{
    struct words options = {0};
    words_addf(&options, "--std=%s",
               flags->asks_for_cxx20 ? "c++20" : request->toolchain->cxx_standard);
    words_split(&options, "--device-int128 -w");
    words_addf(&options, "-I%s", request->support);
    VEC_EACH (folder, &request->toolchain->cuda_includes)
        words_addf(&options, "-I%s", *folder);
    words_append(&options, &flags->nvrtc);
    return options;
}

void build_flags_release(struct build_flags *flags)
{
    buf_release(&flags->cpp_macros);
    buf_release(&flags->cuda_macros);
    words_release(&flags->cpp);
    words_release(&flags->cuda_host);
    words_release(&flags->nvrtc);
    words_release(&flags->nvcc);
}
