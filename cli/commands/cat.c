/* warpback cat: a source, byte for byte. */
#include "cli/output/output.h"
#include "core/query/address.h"

static const struct flag flags[] = {
    {"raw", 0, NULL, "as logged, without repairs"},
    {"file", 0, "PATH", "that file of a version or a task of several"},
    {"bundle", 0, NULL, "all its files as one text, which replay, diff and import take"},
    {0},
};

/* `wanted` is NULL for the entry file. */
static enum exit_status print_file(struct output *out, const struct target *target, struct str text,
                                   const char *wanted)
{
    struct arena *arena = &target->run->arena;
    struct bundle files = source_files(target->run, target->kernel, text);
    struct str path = str_of(wanted ? wanted : files.items[0].path);
    str_consume(&path, "./");
    struct str file = bundle_find(&files, path.data);
    if (!file.data)
        return complain("%s has no file '%s'; it has %s", target->name, wanted,
                        bundle_names(arena, &files, 0));
    output_exact(out, file);
    if (!wanted && files.len > 1)
        complain("this is %s; %s also has %s (see --file and --bundle)", path.data, target->name,
                 bundle_names(arena, &files, 1));
    return EXIT_OK;
}

static enum exit_status print_source(struct invocation *invocation)
{
    struct output out;
    struct target target;
    struct error error;
    if (!flags_exclude(invocation, NAMES("file", "bundle")) || !output_init(&out, invocation) ||
        !invocation_store(invocation))
        return EXIT_TROUBLE;
    if (!address_resolve_source(invocation->store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    struct source *source = target.source;
    bool as_logged = flag_given(invocation, "raw") && text_exists(&source->logged);
    struct str text =
        store_text(invocation->store, target.run, as_logged ? &source->logged : &source->text);
    enum exit_status status = EXIT_OK;
    if (flag_given(invocation, "bundle"))
        output_exact(&out, text);
    else
        status = print_file(&out, &target, text, flag_value(invocation, "file"));
    if (!as_logged && status == EXIT_OK)
        warn_of_fidelity(&target);
    target_release(&target);
    output_release(&out);
    return status;
}

const struct command cat_command = {
    .name = "cat",
    .arguments = "ADDRESS",
    .summary = "print a kernel version or a reference, byte for byte",
    .details = "On a terminal, control characters are shown as text. A source that was repaired\n"
               "or is doubtful gets a warning on stderr. Of several files, the first is printed\n"
               "and the others are named on stderr.",
    .examples = "warpback cat softmax:k3 > kernel.py\n"
                "warpback cat softmax:ref\n"
                "warpback cat --file src/kernel.cu softmax:k3\n"
                "warpback cat --raw softmax:final",
    .flags = {flags},
    .min_args = 1,
    .max_args = 1,
    .run = print_source,
};
