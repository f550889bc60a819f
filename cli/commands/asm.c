/* warpback asm: what a version's kernels compile to. */
#include "cli/output/sheet.h"
#include "cli/replay/machine_code.h"
#include "core/explain/code_sheet.h"
#include "core/store/replays.h"

static const struct flag flags[] = {
    {"ptx", 0, NULL, "PTX in place of SASS"},
    {"json", 0, NULL, "print both as one line of JSON"},
    {0},
};

static void print_code(struct invocation *invocation, struct output *out,
                       const struct target *target, const struct machine_code *code)
{
    if (flag_given(invocation, "json")) {
        json_t *object = json_pack("{so}", "address", json_of_string(target->name));
        json_object_update_new(object, codec_write(&machine_code_codec, code));
        print_json_line(object);
        return;
    }
    struct sheet sheet = {0};
    struct replay_result *replay =
        target->is_file
            ? NULL
            : store_most_detailed_replay(invocation->store, target->run, target->kernel);
    sheet_add_machine_code(&sheet, code, flag_given(invocation, "ptx") ? FORM_PTX : FORM_SASS,
                           replay);
    output_sheet(out, &sheet);
    result_free(replay);
}

static enum exit_status run(struct invocation *invocation)
{
    struct output out;
    if (!output_init(&out, invocation) || !invocation_store(invocation))
        return EXIT_TROUBLE;
    struct code_finder finder = {.invocation = invocation};
    struct target target = {0};
    struct error error;
    const struct machine_code *code = NULL;
    if (address_resolve_source(invocation->store, invocation->args.items[0], &target, &error))
        code = machine_code_for(&finder, &target);
    else
        complain("%s", error.message);
    if (code) {
        print_code(invocation, &out, &target, code);
        warn_of_fidelity(&target);
    }
    code_finder_release(&finder);
    target_release(&target);
    output_release(&out);
    return code ? EXIT_OK : EXIT_TROUBLE;
}

const struct command asm_command = {
    .name = "asm",
    .arguments = "ADDRESS",
    .summary = "show a kernel's SASS or PTX under its source lines",
    .details =
        "With each kernel's registers, shared memory, spills and instruction mix. The first\n"
        "time it builds the kernel in the sandbox, which for CUDA needs no GPU. The code is\n"
        "then stored, and can be read on any machine. ADDRESS may be a kernel's file.",
    .examples = "warpback asm distance:k2\n"
                "warpback asm --ptx --arch sm_100 my_kernel.py",
    .flags = {flags, task_flags, build_flags, colour_flags},
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
