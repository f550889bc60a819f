/* What a runner asks to have built, what a build step is told, and what comes of it. */
#ifndef GPU_BUILD_RECORDS_H
#define GPU_BUILD_RECORDS_H

#include "core/model/result.h"
#include "gpu/sandbox/toolchain.h"

struct named_text {
    const char *name;
    struct str text;
};

struct named_texts {
    struct named_text *items;
    size_t len, capacity;
};

/* A candidate's call of load or load_inline. All of it is the log's text. */
struct extension {
    const char *name;
    struct named_texts sources, headers;
    const char *library_digest; /* of the headers that it includes from a large --include folder */
    bool lacks_folder;          /* one of its include folders is not on this machine */
    struct strings refused;     /* the paths of headers that are, but that the sandbox withholds */
    bool with_cuda;
    bool is_program;                                  /* an executable, built without PyTorch */
    const char *arch_list;                            /* its TORCH_CUDA_ARCH_LIST */
    struct strings cflags, cuda_cflags, ldflags;      /* as it gave them */
    struct strings cpp_words, nvcc_words, link_words; /* as a shell splits those */
    const char *failed_to_load; /* the loader's error, if the fast build's module gave one */
};

/* What the fast build gave NVRTC for one source. */
struct device_side {
    const char *name;
    struct str source;
    struct strings expressions; /* the kernels and variables that the host side needs */
};

struct device_sides {
    struct device_side *items;
    size_t len, capacity;
};

/* As Triton compiled it, with line information. All of it comes from a log's code. */
struct triton_kernel {
    struct str cubin; /* in hex */
    struct str ptx;
    int64_t shared_bytes;
};

/* What to disassemble: a build, or else Triton's kernels. */
struct binary {
    const char *module;
    struct device_sides device_sides; /* none in a stock build */
    struct str log;
    VEC(struct triton_kernel) triton_kernels;
    struct named_texts triton_sources; /* by their paths */
};

enum header_set { HEADERS_NONE, HEADERS_SLIM, HEADERS_WHOLE, HEADER_SET_COUNT };

enum build_step {
    STEP_PRECOMPILE,
    STEP_FAST,
    STEP_BLAME,
    STEP_STOCK,
    STEP_GENERATOR,
    STEP_DISASSEMBLE,
    STEP_COUNT
};

struct build_request {
    enum build_step step;
    const struct toolchain *toolchain;
    const char *support, *arch;
    const struct extension *extension;
    enum header_set headers;                /* to precompile */
    const char *into;                       /* the folder for those */
    const char *slim_folder, *whole_folder; /* the sets that are there */
    bool avoid_slim;                        /* this PyTorch's headers cannot be cut */
    const char *rejected;                   /* the source that the fast build failed on */
    struct str log;                         /* of that build */
    const struct binary *binary;
};

struct build_result {
    /* A step's answer, which the cache keeps. */
    bool ok;
    const char *why; /* it is not ok */
    struct str log;
    bool slim;             /* the module needs the slim headers' library */
    enum header_set needs; /* run the step again with this set */
    const char *rejected;  /* the source that failed */
    bool sure;             /* the stock build would reject it too; `log` has the proof */
    const char *trouble;   /* why nothing could be judged; never kept */
    struct device_sides device_sides;

    /* Added by the builder. */
    enum builder_kind builder;
    const char *folder; /* in the cache */
    bool cached;
    double seconds;
    const char *module, *inline_library; /* paths to load */
    const char *error;                   /* the compiler's refusal */
    const char *fallback;                /* why the stock builder ran */
    enum cause trouble_cause;            /* if it is not just CAUSE_MACHINE */
};

extern const char *const header_set_names[HEADER_SET_COUNT];
extern const char *const build_step_names[STEP_COUNT];
extern const struct codec extension_codec, binary_codec, build_request_codec, build_result_codec;

/* NULL if none has that name. */
struct named_text *text_named(const struct named_texts *texts, struct str name);

#endif
