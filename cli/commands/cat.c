/* warpback cat: a source, byte for byte. */
#include "cli/output/output.h"
#include "core/query/address.h"

static const struct flag flags[] = {
    {"raw", 0, NULL, "as logged, without repairs"},
    {0},
};

static enum exit_status print_source(struct invocation *invocation)
{
    struct output out;
    struct target target;
    struct error error;
    if (!output_init(&out, invocation) || !invocation_store(invocation))
        return EXIT_TROUBLE;
    if (!address_resolve_source(invocation->store, invocation->args.items[0], &target, &error))
        return complain("%s", error.message);

    struct source *source = target.source;
    bool as_logged = flag_given(invocation, "raw") && text_exists(&source->logged);
    output_exact(&out, store_text(invocation->store, target.run,
                                  as_logged ? &source->logged : &source->text));
    if (!as_logged)
        warn_of_fidelity(target.name, source);
    target_release(&target);
    output_release(&out);
    return EXIT_OK;
}

const struct command cat_command = {
    .name = "cat",
    .arguments = "ADDRESS",
    .summary = "print a kernel version or a reference, byte for byte",
    .details = "On a terminal, control characters are shown as text. A source that was repaired\n"
               "or is doubtful gets a warning on stderr.",
    .examples = "warpback cat softmax:k3 > kernel.py\n"
                "warpback cat softmax:ref\n"
                "warpback cat --raw softmax:final",
    .flags = {flags},
    .min_args = 1,
    .max_args = 1,
    .run = print_source,
};
