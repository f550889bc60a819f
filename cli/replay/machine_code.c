#include "cli/replay/machine_code.h"

#include "cli/replay/output.h"
#include "cli/replay/resolve.h"
#include "core/explain/code_sheet.h"
#include "core/store/replays.h"

const struct flag build_flags[] = {
    {"arch", 0, "SM", "the target (default: as stored or replayed, the GPU's, or sm_90)"},
    {"builder", 0, "NAME", "auto (the default), nvrtc or stock"},
    {"no-cache", 0, NULL, "build it again, though its code is stored"},
    {"device", 0, "N", "the GPU to build for, and to launch Triton on (default: 0)"},
    {"python", 0, "EXE", "the interpreter (default: $WARPBACK_PYTHON, else one with PyTorch)"},
    {"no-sandbox", 0, NULL, "go on where the kernel offers no sandbox"},
    {0},
};

static const struct machine_code *stored_code(const struct invocation *invocation,
                                              const struct target *target)
{
    if (target->is_file || flag_given(invocation, "no-cache") || flag_given(invocation, "builder"))
        return NULL;
    const struct machine_code *code =
        store_machine_code(invocation->store, target->run, target->kernel, &target->run->arena);
    struct str arch = str_of(code ? code->arch : NULL);
    const char *wanted = flag_value(invocation, "arch");
    return !wanted || str_is(arch, wanted) ? code : NULL;
}

/* Code that cannot be stored is still shown. */
static const struct machine_code *keep(struct store *store, const struct target *target,
                                       const struct machine_code *found)
{
    struct error error;
    struct machine_code *code = arena_alloc(&target->run->arena, sizeof *code);
    codec_copy(&machine_code_codec, found, &target->run->arena, code);
    if (!target->is_file && !store_save_machine_code(store, target->run->summary.key,
                                                     target->source->text.body, code, &error))
        complain("the machine code was not stored: %s", error.message);
    return code;
}

/* That build is likely to be cached, and its code is the one that was timed. */
static void aim_at_replayed_card(struct job *job, struct store *store, const struct target *target)
{
    struct replay_result *replay = store_counted_replay(store, target->run, target->kernel);
    if (replay && replay->gpu && replay->environment &&
        is_architecture(str_of(replay->environment->arch)))
        job->arch = arena_strdup(&job->arena, replay->environment->arch);
    result_free(replay);
}

static const struct machine_code *disassemble(struct code_finder *finder, struct target *target)
{
    struct target again;
    struct job *job =
        replay_job_for(finder->invocation, &finder->settings, target->name, false, &again);
    const struct machine_code *code = NULL;
    if (job) {
        struct replay_watcher watcher = replay_watch_from_terminal();
        job_only_disassemble(job);
        if (!job->arch && !target->is_file && !flag_given(finder->invocation, "device"))
            aim_at_replayed_card(job, finder->invocation->store, target);
        struct replay_result *result = replayer_run(finder->replayer, job, &watcher);
        replay_clear_progress();
        if (found_machine_code(result) && !result->cancelled)
            code = keep(finder->invocation->store, target, result->machine_code);
        else
            complain("%s has no machine code: %s", target->name, why_no_machine_code(result));
        result_free(result);
    }
    job_free(job);
    target_release(&again);
    return code;
}

const struct machine_code *machine_code_for(struct code_finder *finder, struct target *target)
{
    if (!target->kernel) {
        complain("%s is the reference, whose kernels are PyTorch's", target->name);
        return NULL;
    }
    const struct machine_code *code = stored_code(finder->invocation, target);
    if (code)
        return code;
    if (!finder->replayer) {
        finder->replayer = replayer_new(flag_value(finder->invocation, "python"));
        if (!replay_settings_read(&finder->settings, finder->invocation))
            return NULL;
    }
    return disassemble(finder, target);
}

void code_finder_release(struct code_finder *finder)
{
    replayer_free(finder->replayer);
    replay_settings_release(&finder->settings);
}
