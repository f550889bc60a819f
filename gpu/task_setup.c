#include "gpu/task_setup.h"

#include "core/base/yaml.h"

/* --compile-only needs no reference, so this stands in for a missing one. */
static const char empty_reference[] = "class Model: pass";

struct bundle task_files(const struct job *job, struct arena *arena)
{
    return bundle_unpack(arena, job->reference.data ? job->reference : str_of(empty_reference),
                         "reference.py");
}

struct bundle candidate_files(const struct candidate *candidate, struct arena *arena)
{
    const char *plain = candidate->language == JOB_CUDA ? "kernel.cu" : "kernel.py";
    bool is_named = candidate->file && bundle_path_is_safe(str_of(candidate->file));
    return bundle_unpack(arena, candidate->source, is_named ? candidate->file : plain);
}

static json_t *json_of_files(const struct bundle *files)
{
    json_t *list = json_array();
    VEC_EACH (file, files)
        json_array_append_new(list, json_pack("{so so}", "path", json_of_string(file->path), "text",
                                              json_of_str(file->text)));
    return list;
}

/* JSON's null for a task that has none, and NULL if they cannot be read. */
static json_t *settings_of(const struct job *job, const struct bundle *files, struct error *error)
{
    if (job_convention(job) != CONVENTION_GPUMODE)
        return json_null();
    struct error why = {"it holds no keys"};
    json_t *settings = yaml_parse(bundle_find(files, "task.yml"), &why);
    if (json_is_object(settings))
        return settings;
    json_decref(settings);
    error_set(error, "its task.yml cannot be read: %s", why.message);
    return NULL;
}

bool task_is_readable(const struct job *job, struct error *error)
{
    struct arena arena = {0};
    struct bundle files = task_files(job, &arena);
    json_t *settings = settings_of(job, &files, error);
    bool ok = settings;
    json_decref(settings);
    arena_release(&arena);
    return ok;
}

json_t *task_setup(const struct job *job, bool compile_only)
{
    struct arena arena = {0};
    struct bundle files = task_files(job, &arena);
    json_t *setup = json_pack(
        "{ss? so so so? so so sb}", "convention", convention_names[job_convention(job)], "rules",
        codec_write(&rules_codec, &job->rules), "files", json_of_files(&files), "settings",
        settings_of(job, &files, &(struct error){0}), "check", json_of_string(job->check),
        "data_folder", json_of_string(job->data_folder), "compile_only", compile_only);
    arena_release(&arena);
    return setup;
}

json_t *candidate_setup(const struct candidate *candidate)
{
    struct arena arena = {0};
    struct bundle files = candidate_files(candidate, &arena);
    json_t *spec = candidate->spec ? json_loads(candidate->spec, 0, NULL) : NULL;
    json_t *setup = json_pack("{ss so so?}", "language", job_language_names[candidate->language],
                              "files", json_of_files(&files), "spec", spec);
    arena_release(&arena);
    return setup;
}
