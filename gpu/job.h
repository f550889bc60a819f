/* A replay job: the sources, the rules and the options. It needs no database. */
#ifndef GPU_JOB_H
#define GPU_JOB_H

#include "core/lex/source.h"
#include "core/store/store.h"
#include "gpu/conventions.h"
#include "gpu/rules.h"

/* All zero is the default. */
struct replay_options {
    struct str reference; /* in place of the run's own */
    const char *profile;
    const struct overrides *overrides;
    const char *builder; /* auto, nvrtc or stock */
    const char *device;  /* a GPU's number, or "cpu"; "cpu:N" is one of several side by side */
    const char *arch;
    struct limits limits;
    bool compile_only, no_cache, no_sandbox;
    bool strict, sanitize, precise, counters;
    bool host_inputs;        /* draw inputs and weights on the CPU, as the harnesses do */
    int64_t only_case;       /* from 1 */
    const char *check;       /* the user's command, for the `command` convention */
    struct strings includes; /* absolute paths of folders with headers */
    const char *task_path;   /* absolute; where `reference` was read, and its data files lie */
};

enum job_language { JOB_PYTHON, JOB_CUDA, JOB_LANGUAGE_COUNT };

struct candidate {
    enum job_language language;
    struct str source; /* may be a bundle */
    const char *file;  /* the name of a source that is no bundle, where a convention needs it */
    const char *spec;  /* a SOL-ExecBench or FlashInfer solution's, as JSON; or NULL */
};

struct rival {
    const char *address;
    struct candidate candidate;
};

/* A version that a batch's job stands for, and where its result is to be stored. */
struct placed_claim {
    struct claim claim;
    const char *run, *sha256, *problem;
};

struct placed_claims {
    struct placed_claim *items;
    size_t len, capacity;
};

struct job {
    struct arena arena;
    int64_t format;
    struct claim claim;
    struct candidate candidate;
    const struct rival *rival; /* to race against, or NULL */
    struct str reference;
    struct rules rules;
    enum builder_kind builder;
    const char *device, *arch;
    struct limits limits;
    bool compile_only, no_cache, no_sandbox, strict, sanitize, precise, host_inputs;
    bool counters;
    bool disassembles; /* with compile_only; it still runs a kernel that only a launch compiles */
    int64_t only_case;
    const char *check;
    struct strings includes;
    const char *data_folder; /* holds what a task needs beside its texts; or NULL */
    const char *task_path;   /* where the reference was read, or NULL; it stays in this process */
    bool build_first; /* build before taking the device even if it is free, as a batch should */
    struct placed_claims claims;
};

extern const char *const job_language_names[JOB_LANGUAGE_COUNT];
extern const struct codec job_codec;

/* A new job for one version of the run. NULL if an option is wrong or the store fails. */
struct job *job_new(struct store *store, struct run *run, struct kernel *kernel,
                    const struct replay_options *options, struct error *error);
/* A job from a job file's line, or NULL. */
struct job *job_parse(struct str json);
/* Accepts NULL. */
void job_free(struct job *job);

/* Puts other source text, such as an edited copy, in the job. Nothing is logged about it. */
void job_replace_source(struct job *job, struct str source, const char *path);

/* Such as sm_90. */
bool is_architecture(struct str text);

/* Makes it give machine code in place of a verdict. */
void job_only_disassemble(struct job *job);

/* Makes the job a race with the other's kernel. Without a reference it takes the other's task. */
void job_add_rival(struct job *job, const struct job *other);

/* The same for jobs that do the same work, whatever their addresses and whichever GPU they name. */
struct hash_hex job_key(const struct job *job);

/* That of its rules, if its files fit it. */
enum convention job_convention(const struct job *job);
struct convention_clues job_clues(const struct job *job);

bool device_is_cpu(const char *device);
/* Whether it gets the strict checks, which --sanitize implies. */
bool job_is_strict(const struct job *job);
bool job_wants_machine_code(const struct job *job);
struct source_traits candidate_traits(const struct candidate *candidate);

#endif
