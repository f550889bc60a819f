#include "gpu/job.h"

#include <string.h>

#include "core/query/logged_figures.h"
#include "gpu/build/old_kernels.h"
#include "gpu/task_data.h"

enum { JOB_FORMAT = 1, DEFAULT_TIMEOUT_S = 300 };

const char *const job_language_names[JOB_LANGUAGE_COUNT] = {"python", "cuda"};

#define RECORD candidate
static const struct codec candidate_codec =
    RECORD_CODEC(FIELD_AS(language, WORD_IN(job_language_names)), FIELD(source),
                 OPTIONAL_FIELD(file), OPTIONAL_FIELD(spec));
#undef RECORD

#define RECORD rival
static const struct codec rival_codec =
    RECORD_CODEC(FIELD(address), FIELDS_OF(candidate, &candidate_codec));
#undef RECORD

#define RECORD placed_claim
static const struct codec placed_claim_codec =
    RECORD_CODEC(FIELDS_OF(claim, &claim_codec), FIELD(run), FIELD(sha256), FIELD(problem));
#undef RECORD

#define RECORD job
const struct codec job_codec = RECORD_CODEC(
    FIELD(format), FIELD_AS(rules, &rules_codec), FIELD_AS(builder, WORD_IN(builder_names)),
    FIELD(device), FIELD(arch), FIELDS_OF(limits, &limits_codec), FIELD(compile_only),
    FIELD(no_cache), FIELD(no_sandbox), FIELD(strict), FIELD(sanitize), FIELD(precise),
    OPTIONAL_FIELD(counters), FIELD(host_inputs), FIELD(only_case), OPTIONAL_FIELD(check),
    FIELD(includes), OPTIONAL_FIELD(data_folder), FIELD(build_first),
    FIELDS_OF(claim, &claim_codec), FIELDS_OF(candidate, &candidate_codec), FIELD(reference),
    OPTIONAL_FIELD_AS(rival, POINTER_TO(&rival_codec)),
    FIELD_AS(claims, LIST_OF(&placed_claim_codec)));
#undef RECORD

/* BUILDER_NONE for a name that is no choice. */
static enum builder_kind builder_named(const char *name)
{
    for (enum builder_kind kind = BUILDER_AUTO; kind < BUILDER_COUNT; kind++)
        if (!name || strcmp(name, builder_names[kind]) == 0)
            return kind;
    return BUILDER_NONE;
}

static bool is_number(struct str text)
{
    return text.len && strspn(text.data, "0123456789") == text.len;
}

bool is_architecture(struct str text)
{
    if (!str_consume(&text, "sm_"))
        return false;
    size_t digits = strspn(text.data, "0123456789");
    return digits >= 2 && digits <= 3 &&
           (digits == text.len || str_is(str_from(text, digits), "a"));
}

static bool check_options(const struct replay_options *options, struct error *error)
{
    struct str device = str_of(options->device);
    if (!builder_named(options->builder))
        return error_set(error, "--builder takes auto, nvrtc or stock, not '%s'", options->builder);
    str_consume(&device, "cpu:");
    if (options->device && strcmp(options->device, "cpu") != 0 && !is_number(device))
        return error_set(error, "--device takes a GPU's number or cpu, not '%s'", options->device);
    if (options->arch && !is_architecture(str_of(options->arch)))
        return error_set(error, "--arch takes a name such as sm_90, not '%s'", options->arch);
    return true;
}

static void note_fidelity(struct job *job, const char *whose, const struct source *source)
{
    if (source->fidelity != FIDELITY_EXACT)
        ARENA_PUSH(&job->arena, &job->claim.source_notes,
                   arena_printf(&job->arena, "the %s is %s%s%s", whose,
                                fidelity_names[source->fidelity], source->note ? ": " : "",
                                source->note ? source->note : ""));
}

void job_replace_source(struct job *job, struct str source, const char *path)
{
    job->claim = (struct claim){arena_strdup(&job->arena, path), .logged = LOGGED_NOTHING};
    job->candidate.language = source_is_cuda(path, source) ? JOB_CUDA : JOB_PYTHON;
    job->candidate.source = arena_copy(&job->arena, source);
}

static void add_claim(struct job *job, const struct run *run, const struct kernel *kernel)
{
    struct arena *arena = &job->arena;
    struct logged *logged = &job->claim.logged;
    if (run->summary.id)
        job->claim.address =
            arena_printf(arena, "%s:k%lld", run->summary.id, (long long)kernel->number);
    *logged = kernel->logged;
    logged->error = arena_strdup(arena, logged->error);
    logged->timer = arena_strdup(arena, logged->timer);
    logged->gpu = arena_strdup(arena, run->summary.gpu);
    if (job->only_case > 0) /* the log's figures are those of all cases */
        logged->time_us = logged->ref_time_us = logged->speedup = NAN;
    else
        job->claim.logged_figures = logged_figures(run, kernel, arena);
    note_fidelity(job, "kernel", &kernel->source);
}

/* In the job's own source, so that its key and an exported copy have the change too. */
static void build_as_in_its_day(struct job *job, const struct run *run)
{
    if (!verdict_shows_it_built(job->claim.logged.verdict) &&
        !str_is(str_of(run->summary.harness), "ai-cuda-engineer"))
        return;
    struct str restored = with_scalar_types(job->candidate.source, &job->arena);
    if (!restored.data)
        return;
    job->candidate.source = restored;
    ARENA_PUSH(&job->arena, &job->claim.source_notes,
               "tensor.type() in AT_DISPATCH is built as scalar_type(), as the PyTorch of its day "
               "took it");
}

static const char *spec_of(const struct run *run)
{
    VEC_EACH (metric, &run->metrics)
        if (str_is(str_of(metric->section), "solution") && str_is(str_of(metric->name), "spec"))
            return metric->text;
    return NULL;
}

/* A benchmark or a trial that an agent wrote beside its solution was never meant for the task. */
static bool is_scratch_file(const struct run *run, const struct kernel *kernel, struct str source)
{
    const char *main_file = run_main_file(run);
    return spec_of(run) && main_file && !str_is(str_of(kernel->path), main_file) &&
           kernel->number != run->summary.final_kernel && !str_contains(source, "def run(");
}

/* Only a name that says what the file is: a check, or a compiler, goes by its ending. */
static const char *file_name_of(const char *path)
{
    static const char *const endings[] = {".py", ".cu",  ".cpp", ".cc",  ".cxx",
                                          ".c",  ".cuh", ".h",   ".f90", ".F90"};
    const char *slash = path ? strrchr(path, '/') : NULL, *name = slash ? slash + 1 : path;
    for (size_t i = 0; name && i < COUNT_OF(endings); i++)
        if (str_ends_with(str_of(name), endings[i]))
            return name;
    return NULL;
}

/* The rules, and what only the conventions other than KernelBench's need. */
static bool choose_convention(struct job *job, const struct run *run, const struct kernel *kernel,
                              const struct replay_options *options, struct error *error)
{
    struct rules logged;
    rules_for_run(&logged, run, CONVENTION_KERNELBENCH, NULL, NULL, error);
    struct convention_clues clues = job_clues(job);
    clues.is_logged = rules_are_logged_kernelbench(&logged) ||
                      rules_are_logged_kernelbench(&(struct rules){.name = options->profile});
    enum convention convention = MAX(convention_of(&clues), CONVENTION_KERNELBENCH);
    if (convention != CONVENTION_KERNELBENCH) {
        job->candidate.file = arena_strdup(&job->arena, file_name_of(kernel->path));
        job->candidate.spec = arena_strdup(&job->arena, spec_of(run));
        job->data_folder = task_data_folder(job, run, &job->arena);
    }
    return rules_for_run(&job->rules, run, convention, options->profile, options->overrides, error);
}

struct job *job_new(struct store *store, struct run *run, struct kernel *kernel,
                    const struct replay_options *options, struct error *error)
{
    struct str source = store_text(store, run, &kernel->source.text);
    struct str reference =
        options->reference.data ? options->reference : store_text(store, run, &run->reference.text);
    if (!options->reference.data && is_scratch_file(run, kernel, source))
        reference = (struct str){0};
    if (!check_options(options, error) || (store && !store_check(store, error)))
        return NULL;
    struct job *job = xmalloc(sizeof *job);
    *job = (struct job){.format = JOB_FORMAT,
                        .builder = builder_named(options->builder),
                        .limits = options->limits,
                        .compile_only = options->compile_only,
                        .no_cache = options->no_cache,
                        .no_sandbox = options->no_sandbox,
                        .strict = options->strict,
                        .sanitize = options->sanitize,
                        .precise = options->precise,
                        .counters = options->counters,
                        .host_inputs = options->host_inputs,
                        .only_case = options->only_case};
    job->task_path = arena_strdup(&job->arena, task_path_of(run, options->task_path));
    job->check = arena_strdup(&job->arena, options->check);
    VEC_EACH (folder, &options->includes)
        ARENA_PUSH(&job->arena, &job->includes, arena_strdup(&job->arena, *folder));
    if (!job->limits.timeout_s)
        job->limits.timeout_s = DEFAULT_TIMEOUT_S;
    job->device = arena_strdup(&job->arena, options->device ? options->device : "0");
    job->arch = arena_strdup(&job->arena, options->arch);
    job->reference = arena_copy(&job->arena, reference);
    job_replace_source(job, source, kernel->path);
    add_claim(job, run, kernel);
    build_as_in_its_day(job, run);
    if (!options->reference.data)
        note_fidelity(job, "reference", &run->reference);
    if (choose_convention(job, run, kernel, options, error))
        return job;
    job_free(job);
    return NULL;
}

struct job *job_parse(struct str json)
{
    struct job *job = xcalloc(1, sizeof *job);
    codec_parse(&job_codec, json, &job->arena, job);
    if (job->claims.len && job->device && job->builder && job->rules.name &&
        job->candidate.source.data)
        return job;
    job_free(job);
    return NULL;
}

void job_free(struct job *job)
{
    if (job)
        arena_release(&job->arena);
    free(job);
}

void job_only_disassemble(struct job *job)
{
    job->disassembles = job->compile_only = true;
    job->strict = job->sanitize = job->precise = job->counters = false;
}

void job_add_rival(struct job *job, const struct job *other)
{
    struct rival *rival = arena_alloc(&job->arena, sizeof *rival);
    codec_copy(&rival_codec, &(struct rival){other->claim.address, other->candidate}, &job->arena,
               rival);
    job->rival = rival;
    if (!job->reference.data && other->reference.data) {
        job->data_folder = arena_strdup(&job->arena, other->data_folder);
        job->reference = arena_copy(&job->arena, other->reference);
        codec_copy(&rules_codec, &other->rules, &job->arena, &job->rules);
    }
}

struct convention_clues job_clues(const struct job *job)
{
    return (struct convention_clues){job->reference, job->candidate.source,
                                     .kernel_is_cuda = job->candidate.language == JOB_CUDA,
                                     .has_command = job->check,
                                     .is_logged = rules_are_logged_kernelbench(&job->rules)};
}

enum convention job_convention(const struct job *job)
{
    struct convention_clues clues = job_clues(job);
    enum convention of_rules = convention_of_rules(&job->rules);
    return of_rules != CONVENTION_KERNELBENCH || convention_of(&clues) ? of_rules
                                                                       : CONVENTION_UNKNOWN;
}

bool device_is_cpu(const char *device)
{
    return str_starts_with(str_of(device), "cpu");
}

bool job_is_strict(const struct job *job)
{
    return job->strict || job->sanitize;
}

bool job_wants_machine_code(const struct job *job)
{
    return job->counters || job->disassembles;
}

struct source_traits candidate_traits(const struct candidate *candidate)
{
    return source_traits(candidate->source, candidate->language == JOB_CUDA);
}

/* Stored results are found by it, so a new option may add to the text only when it is set. */
struct hash_hex job_key(const struct job *job)
{
    /* These follow from the profile's name, and the keys of stored results are without them. */
    struct rules rules = job->rules;
    rules.same_globals = rules.passes_untimed = false;
    rules.timed_with_grad = NULL;
    const struct {
        const struct codec *codec;
        const void *value;
    } parts[] = {
        {&text_codec, &job->candidate.source},
        {&text_codec, &job->reference},
        {&rules_codec, &rules},
        {&string_codec, &builder_names[job->builder]},
        {&string_codec, &job->arch},
        {&flag_codec, &job->compile_only},
        {&flag_codec, &job->strict},
        {&flag_codec, &job->sanitize},
        {&flag_codec, &job->precise},
        {&rival_codec, job->rival},
    };
    struct buf text = {0};
    buf_puts(&text, device_is_cpu(job->device) ? "cpu" : "gpu");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        buf_putc(&text, ' ');
        if (parts[i].value)
            codec_append(&text, parts[i].codec, parts[i].value);
    }
    if (job->counters)
        buf_puts(&text, " counters");
    if (job->host_inputs)
        buf_puts(&text, " host_inputs");
    if (job->only_case > 0)
        buf_printf(&text, " case %lld", (long long)job->only_case);
    if (job->check)
        buf_printf(&text, " check %s of %.*s", job->check, STR_ARG(str_of(job->candidate.file)));
    if (job->candidate.spec)
        buf_printf(&text, " spec %s", job->candidate.spec);
    VEC_EACH (folder, &job->includes)
        buf_printf(&text, " include %s", *folder);
    struct hash_hex key = hash_hex(hash_of(buf_str(&text)));
    buf_release(&text);
    return key;
}
