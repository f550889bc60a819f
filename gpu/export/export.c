#include "gpu/export/export.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/system/embedded.h"
#include "core/system/files.h"
#include "gpu/export/cuda_strings.h"
#include "gpu/task_setup.h"

/* What rerun.py needs of replay's own runner, so that both apply the rules with the same code. */
static const char *const harness_modules[] = {
    "__init__",
    "channel",
    "compare",
    "failure",
    "folders",
    "program",
    "redirect",
    "sources",
    "stock",
    "task",
    "timing",
    "toolchain",
    "trials",
    "wheels",
    "conventions/__init__",
    "conventions/command",
    "conventions/definition",
    "conventions/flashinfer",
    "conventions/gpumode",
    "conventions/kernelbench",
    "conventions/namespace",
    "conventions/popcorn",
    "conventions/program",
    "conventions/script",
    "conventions/sol_execbench",
};

/* The first failure sticks, and later steps do nothing. */
struct writer {
    const char *folder;
    VEC(char *) written;
    struct error *error;
    bool ok;
};

static bool check_empty(const char *folder, struct error *error)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_set(error, "cannot export into '%s': %s", folder, strerror(errno));
    const struct dirent *entry = readdir(listing);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        entry = readdir(listing);
    bool is_empty = !entry;
    closedir(listing);
    return is_empty || error_set(error, "'%s' is not empty: name a new folder", folder);
}

static void add_folders_of(struct writer *writer, const char *name)
{
    for (const char *end = name; writer->ok && (end = strchr(end, '/')); end++) {
        char *folder = xasprintf("%s/%.*s", writer->folder, (int)(end - name), name);
        writer->ok = folder_make(folder, writer->error);
        VEC_PUSH(&writer->written, folder);
    }
}

static void add_file(struct writer *writer, const char *name, struct str bytes, mode_t mode)
{
    add_folders_of(writer, name);
    if (!writer->ok)
        return;
    char *path = xasprintf("%s/%s", writer->folder, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool wrote = fd >= 0 && fd_write(fd, bytes);
    if ((fd >= 0 && close(fd) != 0) || !wrote)
        writer->ok = error_set(writer->error, "cannot write '%s': %s", path, strerror(errno));
    if (fd >= 0)
        VEC_PUSH(&writer->written, path);
    else
        free(path);
}

static void add_harness(struct writer *writer)
{
    for (size_t i = 0; i < COUNT_OF(harness_modules); i++) {
        char *from = xasprintf("gpu/runner/%s.py", harness_modules[i]);
        char *to = xasprintf("harness/%s.py", harness_modules[i]);
        add_file(writer, to, embedded_text(from), 0666);
        free(from);
        free(to);
    }
    add_file(writer, "rerun.py", embedded_text("gpu/export/rerun.py"), 0777);
}

/*
 * Writes the setup's files, and leaves in it where each lies in place of its text. A file alone is
 * written as `alone`, and several go into `folder`.
 */
static void add_files_of(struct writer *writer, json_t *setup, const struct bundle *files,
                         const char *alone, const char *folder)
{
    json_t *listed = json_object_get(setup, "files");
    for (size_t i = 0; i < files->len; i++) {
        char *name = alone ? xstrdup(alone) : xasprintf("%s/%s", folder, files->items[i].path);
        add_file(writer, name, files->items[i].text, 0666);
        json_object_del(json_array_get(listed, i), "text");
        json_put_string(json_array_get(listed, i), "saved_as", name);
        free(name);
    }
}

static json_t *add_kernel(struct writer *writer, const struct job *job, struct arena *arena)
{
    json_t *setup = candidate_setup(&job->candidate);
    struct bundle files = candidate_files(&job->candidate, arena);
    bool is_cuda = job->candidate.language == JOB_CUDA,
         is_alone = !is_bundle(job->candidate.source);
    add_files_of(writer, setup, &files,
                 !is_alone ? NULL
                 : is_cuda ? "kernel.cu"
                           : "kernel.py",
                 "kernel");
    struct buf cuda = {0};
    if (!is_cuda && export_cuda_strings(files.items[0].text, &cuda))
        add_file(writer, "extracted.cu", buf_str(&cuda), 0666);
    buf_release(&cuda);
    return setup;
}

static json_t *add_task(struct writer *writer, const struct job *job, struct arena *arena)
{
    json_t *setup = task_setup(job, false);
    struct bundle files = task_files(job, arena);
    json_object_del(setup, "rules");
    if (job->reference.data)
        add_files_of(writer, setup, &files, is_bundle(job->reference) ? NULL : "reference.py",
                     "task");
    else if (job_convention(job) == CONVENTION_KERNELBENCH) /* the user can add it */
        json_object_set_new(
            setup, "files",
            json_pack("[{ss ss}]", "path", "reference.py", "saved_as", "reference.py"));
    else
        json_array_clear(json_object_get(setup, "files"));
    return setup;
}

/* And rules.json, which says what they are. */
static void add_sources(struct writer *writer, const struct job *job)
{
    struct arena arena = {0};
    json_t *kept = codec_write(&claim_codec, &job->claim), *verdicts = json_object();
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        json_put_string(verdicts, cause_names[cause], verdict_names[causes[cause].verdict]);
    json_object_update_new(kept, json_pack("{ss ss so so}", "warpback", WARPBACK_VERSION,
                                           "language", job_language_names[job->candidate.language],
                                           "rules", codec_write(&rules_codec, &job->rules),
                                           "verdict_of_cause", verdicts));
    json_object_set_new(kept, "kernel", add_kernel(writer, job, &arena));
    json_object_set_new(kept, "task", add_task(writer, job, &arena));
    json_put_count(kept, "case", job->only_case > 0 ? job->only_case : -1);
    json_object_set_new(kept, "includes", codec_write(&strings_codec, &job->includes));
    arena_release(&arena);
    char *dumped = json_dumps(kept, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    if (!dumped)
        fatal("out of memory");
    char *text = xasprintf("%s\n", dumped);
    add_file(writer, "rules.json", str_of(text), 0666);
    free(text);
    free(dumped);
    json_decref(kept);
}

bool export_job(const struct job *job, const char *folder, struct error *error)
{
    struct convention_clues clues = job_clues(job);
    if (job_convention(job) == CONVENTION_UNKNOWN)
        return error_set(error, "the kernel and its task follow no known convention: %s",
                         convention_advice(&clues));
    if (!task_is_readable(job, error) || (!file_exists(folder) && !folder_make(folder, error)) ||
        !check_empty(folder, error))
        return false;
    struct writer writer = {.folder = folder, .error = error, .ok = true};
    add_sources(&writer, job);
    add_harness(&writer);
    for (size_t i = writer.written.len; i-- > 0;) {
        if (!writer.ok)
            remove(writer.written.items[i]);
        free(writer.written.items[i]);
    }
    VEC_RELEASE(&writer.written);
    return writer.ok;
}
