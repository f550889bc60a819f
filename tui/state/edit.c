#include "tui/state/edit.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/lex/bundle.h"
#include "core/lex/source.h"
#include "core/system/files.h"
#include "tui/screen/terminal.h"

enum { LARGEST_COPY = 256 << 20 };

/* The name holds nothing from the log. The caller frees it. */
static char *write_copy(struct version version, struct error *error)
{
    struct str text = version_text(version);
    const char *ending = source_is_cuda(version_path(version), text) ? ".cu" : ".py";
    char *name = xasprintf("edits/k%" PRId64 "-XXXXXX%s", version.kernel, ending);
    char *path = data_path(name);
    free(name);
    bool ok = folder_make_parent(path, error);
    int fd = ok ? mkstemps(path, (int)strlen(ending)) : -1;
    if (ok && (fd < 0 || !fd_write(fd, text)))
        ok = error_set(error, "cannot write '%s': %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    if (ok)
        return path;
    free(path);
    return NULL;
}

static struct version version_of_file(struct version original, const char *path, struct str text)
{
    struct run *run = run_new();
    run->summary.id = "edited";
    run->summary.problem = "copy";
    run_intern_kernel(run, text)->path = arena_strdup(&run->arena, path);
    return version_of(open_run_new(original.run->store, run), 1);
}

struct version edit_copy(struct version version, struct error *error)
{
    struct version edited = {0};
    char *path = write_copy(version, error);
    if (!path)
        return edited;
    int status = terminal_run("eval \"${VISUAL:-${EDITOR:-vi}}\" '\"$1\"'", path);
    struct buf text = {0};
    if (file_read(path, LARGEST_COPY, &text, error)) {
        bool changed = !str_equal(buf_str(&text), version_text(version));
        if (!changed)
            unlink(path);
        if (status != 0)
            error_set(error, "the editor ($VISUAL or $EDITOR) ended with status %d%s%s", status,
                      changed ? "; the copy is " : "", changed ? path : "");
        else if (!changed)
            error_set(error, "the copy was not changed");
        else if (is_bundle(version_text(version)) && !is_bundle(buf_str(&text)))
            error_set(error, "the copy must still start with its \"=== file\" line; it is %s",
                      path);
        else
            edited = version_of_file(version, path, buf_str(&text));
    }
    buf_release(&text);
    free(path);
    return edited;
}
