/* warpback rm: takes runs out of the database. */
#include "cli/output/output.h"
#include "core/query/address.h"

struct removal {
    int64_t key;
    char *name;
};

struct removals {
    struct removal *items;
    size_t len, capacity;
};

static bool add_run(struct store *store, const char *address, struct removals *runs)
{
    struct target target;
    struct error error;
    if (!address_resolve(store, address, &target, &error)) {
        complain("%s", error.message);
        return false;
    }
    const struct run_summary *run = &target.run->summary;
    bool is_run = target.kind == TARGET_RUN, is_listed = false;
    VEC_EACH (other, runs)
        is_listed |= other->key == run->key;
    if (!is_run)
        complain("'%s' is only a part of a run; rm removes whole runs", address);
    else if (!is_listed)
        VEC_PUSH(runs,
                 (struct removal){run->key, xasprintf("%s%s%s", run->id, run->problem ? "  " : "",
                                                      run->problem ? run->problem : "")});
    target_release(&target);
    return is_run;
}

static enum exit_status remove_all(struct store *store, const struct removals *runs)
{
    struct error error;
    store_begin(store);
    VEC_EACH (run, runs)
        store_remove_run(store, run->key);
    if (!store_commit(store, &error))
        return complain("%s", error.message);
    struct output out = {0};
    VEC_EACH (run, runs) {
        output_printf(&out, STYLE_PLAIN, "removed %s", run->name);
        output_newline(&out);
    }
    output_release(&out);
    return EXIT_OK;
}

static enum exit_status remove_runs(struct invocation *invocation)
{
    struct store *store = invocation_store(invocation);
    if (!store)
        return EXIT_TROUBLE;
    /* Every name is resolved first: a removal could make an ambiguous one unique. */
    struct removals runs = {0};
    bool all_found = true;
    VEC_EACH (address, &invocation->args)
        all_found &= add_run(store, *address, &runs);
    enum exit_status status = all_found ? remove_all(store, &runs) : EXIT_TROUBLE;
    if (!all_found && runs.len)
        complain("nothing was removed");
    VEC_EACH (run, &runs)
        free(run->name);
    VEC_RELEASE(&runs);
    return status;
}

const struct command rm_command = {
    .name = "rm",
    .arguments = "RUN...",
    .summary = "remove runs and their replay results from the database",
    .details =
        "Log files are never touched. If any RUN is unknown or ambiguous, nothing is removed.",
    .examples = "warpback rm 3fa2c1\n"
                "warpback ls --ids sweep=trial | xargs warpback rm",
    .min_args = 1,
    .max_args = ANY_NUMBER,
    .run = remove_runs,
};
