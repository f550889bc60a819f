#include "gpu/job.h"

#include <string.h>

#include "gpu/rules.h"

enum { JOB_FORMAT = 1, DEFAULT_TIMEOUT_S = 300 };

static bool is_number(struct str text)
{
    return text.len && strspn(text.data, "0123456789") == text.len;
}

static bool is_architecture(struct str text)
{
    if (!str_consume(&text, "sm_"))
        return false;
    size_t digits = strspn(text.data, "0123456789");
    return digits >= 2 && digits <= 3 &&
           (digits == text.len || str_is(str_from(text, digits), "a"));
}

static bool check_options(const struct replay_options *options, struct error *error)
{
    static const char *const builders[] = {"auto", "nvrtc", "stock", NULL};
    struct str device = str_of(options->device);
    if (options->builder && !str_is_any(str_of(options->builder), builders))
        return error_set(error, "--builder takes auto, nvrtc or stock, not '%s'", options->builder);
    str_consume(&device, "cpu:");
    if (options->device && strcmp(options->device, "cpu") != 0 && !is_number(device))
        return error_set(error, "--device takes a GPU's number or cpu, not '%s'", options->device);
    if (options->arch && !is_architecture(str_of(options->arch)))
        return error_set(error, "--arch takes a name such as sm_90, not '%s'", options->arch);
    return true;
}

/* Python that holds CUDA has includes too, but only inside its strings. */
static const char *language_of(struct str source)
{
    for (struct str rest = source, line; str_next_line(&rest, &line);) {
        if (str_starts_with(line, "import ") || str_starts_with(line, "from ") ||
            str_starts_with(line, "class ModelNew"))
            return "python";
    }
    return str_contains(source, "#include") ? "cuda" : "python";
}

static json_t *logged_claims(const struct run *run, const struct logged *logged)
{
    json_t *claims = json_object();
    json_put_string(claims, "verdict", verdict_names[logged->verdict]);
    json_put_string(claims, "error", logged->error);
    json_put_number(claims, "time_us", logged->time_us);
    json_put_number(claims, "rounding_us", logged->rounding_us);
    json_put_number(claims, "ref_time_us", logged->ref_time_us);
    json_put_number(claims, "speedup", logged->speedup);
    json_put_string(claims, "timer", logged->timer);
    json_put_string(claims, "gpu", run->summary.gpu);
    return claims;
}

static void note_fidelity(json_t *notes, const char *whose, const struct source *source)
{
    if (source->fidelity == FIDELITY_EXACT)
        return;
    char *note = xasprintf("the %s is %s%s%s", whose, fidelity_names[source->fidelity],
                           source->note ? ": " : "", source->note ? source->note : "");
    json_array_append_new(notes, json_of_string(note));
    free(note);
}

void job_replace_source(json_t *job, struct str source, const char *address)
{
    json_put_string(job, "address", address);
    json_put_str(job, "source", source);
    json_put_string(job, "language", language_of(source));
    json_object_set_new(job, "logged", json_object());
    json_object_set_new(job, "source_notes", json_array());
}

json_t *job_new(struct store *store, struct run *run, struct kernel *kernel,
                const struct replay_options *options, struct error *error)
{
    struct str source = store_text(store, run, &kernel->source.text);
    struct str reference =
        options->reference.data ? options->reference : store_text(store, run, &run->reference.text);
    json_t *rules = check_options(options, error) && (!store || store_check(store, error))
                        ? profile_rules(run, options->profile, options->overrides, error)
                        : NULL;
    if (!rules)
        return NULL;
    json_t *job =
        json_pack("{si so ss ss ss? sf sf sb sb sb sb sb sb sb sb}", "format", JOB_FORMAT, "rules",
                  rules, "builder", options->builder ? options->builder : "auto", "device",
                  options->device ? options->device : "0", "arch", options->arch, "timeout_s",
                  options->timeout_s > 0 ? options->timeout_s : DEFAULT_TIMEOUT_S, "memory_gb",
                  options->memory_gb, "compile_only", options->compile_only, "no_cache",
                  options->no_cache, "no_sandbox", options->no_sandbox, "strict", options->strict,
                  "sanitize", options->sanitize, "precise", options->precise, "host_inputs",
                  options->host_inputs, "build_first", options->build_first);
    const char *id = run->summary.id;
    job_replace_source(job, source,
                       id ? arena_printf(&run->arena, "%s:k%lld", id, (long long)kernel->number)
                          : kernel->path);
    json_put_str(job, "reference", reference);
    json_object_set_new(job, "logged", logged_claims(run, &kernel->logged));
    note_fidelity(json_object_get(job, "source_notes"), "kernel", &kernel->source);
    if (!options->reference.data)
        note_fidelity(json_object_get(job, "source_notes"), "reference", &run->reference);
    return job;
}

void job_add_rival(json_t *job, const json_t *rival)
{
    json_t *entry = json_object();
    json_put_string(entry, "address", json_get_string(rival, "address"));
    json_put_string(entry, "language", json_get_string(rival, "language"));
    json_put_str(entry, "source", json_get_str(rival, "source"));
    json_object_set_new(job, "rival", entry);
}

bool job_is_for_cpu(const json_t *job)
{
    return str_starts_with(json_get_str(job, "device"), "cpu");
}

bool job_is_strict(const json_t *job)
{
    return json_get_flag(job, "strict") || json_get_flag(job, "sanitize");
}

struct hash_hex job_key(const json_t *job)
{
    static const char *const fields[] = {"source",  "reference",    "rules",  "builder",
                                         "arch",    "compile_only", "strict", "sanitize",
                                         "precise", "rival"};
    struct buf text = {0};
    buf_puts(&text, job_is_for_cpu(job) ? "cpu" : "gpu");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        buf_putc(&text, ' ');
        json_append(&text, json_object_get(job, fields[i]));
    }
    if (json_get_flag(job, "host_inputs")) /* only then, so that other keys stay as stored */
        buf_puts(&text, " host_inputs");
    struct hash_hex key = hash_hex(hash_of(buf_str(&text)));
    buf_release(&text);
    return key;
}
