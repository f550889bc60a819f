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

/* What rerun.py needs of replay's own runner, so that both apply the rules with the same code. */
static const char *const harness_modules[] = {
    "__init__", "channel", "compare", "failure",   "popcorn", "redirect",
    "stock",    "task",    "timing",  "toolchain", "trials",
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

static void add_file(struct writer *writer, const char *name, struct str bytes, mode_t mode)
{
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
    char *folder = xasprintf("%s/harness", writer->folder);
    writer->ok = writer->ok && folder_make(folder, writer->error);
    VEC_PUSH(&writer->written, folder);
    for (size_t i = 0; i < COUNT_OF(harness_modules); i++) {
        char *from = xasprintf("gpu/runner/%s.py", harness_modules[i]);
        char *to = xasprintf("harness/%s.py", harness_modules[i]);
        add_file(writer, to, embedded_text(from), 0666);
        free(from);
        free(to);
    }
    add_file(writer, "rerun.py", embedded_text("gpu/export/rerun.py"), 0777);
}

static void add_sources(struct writer *writer, const struct job *job)
{
    struct str source = job->candidate.source, reference = job->reference;
    bool is_cuda = job->candidate.language == JOB_CUDA;
    add_file(writer, is_cuda ? "kernel.cu" : "kernel.py", source, 0666);
    if (reference.data)
        add_file(writer, "reference.py", reference, 0666);
    struct buf cuda = {0};
    if (!is_cuda && export_cuda_strings(source, &cuda))
        add_file(writer, "extracted.cu", buf_str(&cuda), 0666);
    buf_release(&cuda);
}

static void add_rules(struct writer *writer, const struct job *job)
{
    json_t *kept = codec_write(&claim_codec, &job->claim), *verdicts = json_object();
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
        json_put_string(verdicts, cause_names[cause], verdict_names[causes[cause].verdict]);
    json_object_update_new(kept, json_pack("{ss ss so so}", "warpback", WARPBACK_VERSION,
                                           "language", job_language_names[job->candidate.language],
                                           "rules", codec_write(&rules_codec, &job->rules),
                                           "verdict_of_cause", verdicts));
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
    if ((!file_exists(folder) && !folder_make(folder, error)) || !check_empty(folder, error))
        return false;
    struct writer writer = {.folder = folder, .error = error, .ok = true};
    add_sources(&writer, job);
    add_rules(&writer, job);
    add_harness(&writer);
    for (size_t i = writer.written.len; i-- > 0;) {
        if (!writer.ok)
            remove(writer.written.items[i]);
        free(writer.written.items[i]);
    }
    VEC_RELEASE(&writer.written);
    return writer.ok;
}
