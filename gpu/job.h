/* A replay job: JSON that holds the sources, the rules and the options, and needs no database. */
#ifndef GPU_JOB_H
#define GPU_JOB_H

#include "core/base/json.h"
#include "core/store/store.h"

/* All zero is the default. */
struct replay_options {
    struct str reference; /* in place of the run's own */
    const char *profile;
    const char *builder; /* auto, nvrtc or stock */
    const char *device;  /* a GPU's number, or "cpu"; "cpu:N" is one of several side by side */
    const char *arch;
    double timeout_s;
    double memory_gb; /* the most that it may hold */
    bool compile_only, no_cache, no_sandbox;
    bool strict, sanitize, precise;
    bool host_inputs;  /* draw inputs and weights on the CPU, as the harnesses do */
    bool build_first;  /* build before taking the device even if it is free, as a batch should */
    json_t *overrides; /* fields of the profile to replace, or NULL */
};

/* A new job for one version of the run. NULL if an option is wrong or the store fails. */
json_t *job_new(struct store *store, struct run *run, struct kernel *kernel,
                const struct replay_options *options, struct error *error);

/* Puts other source text, such as an edited copy, in the job. Nothing is logged about it. */
void job_replace_source(json_t *job, struct str source, const char *address);

/* Makes the job a race between its own kernel and that of `rival`, another job. */
void job_add_rival(json_t *job, const json_t *rival);

/* The same for jobs that do the same work, whatever their addresses and whichever GPU they name. */
struct hash_hex job_key(const json_t *job);

bool job_is_for_cpu(const json_t *job);
/* Whether it gets the strict checks, which --sanitize implies. */
bool job_is_strict(const json_t *job);

#endif
