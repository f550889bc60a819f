/* What a version's GPU kernels compile to. Members are the JSON fields of docs/machine-code.md. */
#ifndef CORE_MODEL_MACHINE_CODE_H
#define CORE_MODEL_MACHINE_CODE_H

#include "core/base/codec.h"

/* A line of the kernel's own source. All is unknown for code that has none. */
struct source_place {
    const char *file; /* NULL in a version of one file, whose line it then is */
    int64_t line;
    const char *source; /* the line's text, trimmed */
};

#define NO_PLACE ((struct source_place){.line = -1})

enum { INSTRUCTION_BYTES = 16 };

struct instruction {
    int64_t address; /* from the kernel's start; unknown for a label, and in PTX */
    const char *text;
};

/* Instructions that follow each other and come from one line. */
struct code_block {
    struct source_place place;
    VEC(struct instruction) instructions;
};

struct code_blocks {
    struct code_block *items;
    size_t len, capacity;
};

/* X(name, word in JSON, one of them). Those with a width come first. */
#define INSTRUCTION_KINDS(X)                                                                       \
    X(GLOBAL_LOAD, "global_load", "load")                                                          \
    X(GLOBAL_STORE, "global_store", "store")                                                       \
    X(SHARED_LOAD, "shared_load", "shared load")                                                   \
    X(SHARED_STORE, "shared_store", "shared store")                                                \
    X(LOCAL_LOAD, "local_load", "local load")                                                      \
    X(LOCAL_STORE, "local_store", "local store")                                                   \
    X(ASYNC_COPY, "async_copy", "async copy instruction")                                          \
    X(ATOMIC, "atomic", "atomic")                                                                  \
    X(TENSOR, "tensor", "tensor-core instruction")                                                 \
    X(BARRIER, "barrier", "barrier")                                                               \
    X(SHUFFLE, "shuffle", "shuffle")                                                               \
    X(SPECIAL, "special", "special function")                                                      \
    X(FP64, "fp64", "fp64 operation")                                                              \
    X(FP32, "fp32", "fp32 operation")                                                              \
    X(FP16, "fp16", "fp16 operation")                                                              \
    X(BRANCH, "branch", "jump")

enum instruction_kind {
    INSTRUCTION_OTHER,
#define X(name, word, noun) INSTRUCTION_##name,
    INSTRUCTION_KINDS(X)
#undef X
        INSTRUCTION_KIND_COUNT
};

/* How many instructions of a kind the code holds, which is not how often they run. */
struct mix_entry {
    enum instruction_kind kind;
    int64_t bits; /* that each thread loads or stores; unknown for other kinds */
    int64_t count;
};

struct kernel_code {
    const char *name;   /* as C++ spells it */
    const char *symbol; /* as the driver and the profiler know it */
    int64_t registers, shared_bytes, local_bytes, spill_bytes, instructions;
    VEC(struct mix_entry) mix; /* by kind, and the widest first */
    struct code_blocks sass, ptx;
};

struct machine_code {
    const char *arch;
    const char *builder;  /* "nvrtc" or "stock"; NULL for Triton alone */
    struct strings notes; /* what is missing, and why */
    VEC(struct kernel_code) kernels;
};

extern const struct codec source_place_codec, machine_code_codec;
extern const char *const instruction_nouns[INSTRUCTION_KIND_COUNT];

static inline bool has_width(enum instruction_kind kind)
{
    return kind >= INSTRUCTION_GLOBAL_LOAD && kind <= INSTRUCTION_LOCAL_STORE;
}

/* "LDG.E.128" from "@P0 LDG.E.128 R4, [R2]". */
struct str opcode_of(const struct instruction *instruction);
bool is_label(const struct instruction *instruction);

bool source_place_equal(const struct source_place *a, const struct source_place *b);
/* "line 12", or "k.cu:12". */
void source_place_append(struct buf *out, const struct source_place *place);

/* Appends the instruction, in a new block if the last one is of another place. */
void code_blocks_add(struct code_blocks *blocks, struct arena *arena, struct source_place place,
                     struct instruction instruction);

/* NULL if there is none. */
struct kernel_code *kernel_with_symbol(const struct machine_code *code, struct str symbol);

/* "k<float>" from "void ns::k<float>(float*)". */
struct str kernel_short_name(struct str name);
/* "k" from the same. */
struct str kernel_bare_name(struct str name);

#endif
