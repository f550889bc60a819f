/* warpback rm: takes runs out of the database. */
#include <stdio.h>
#include <unistd.h>

#include "cli/output/output.h"
#include "core/query/address.h"

static const struct flag flags[] = {
    {"dry-run", 'n', NULL, "only say what would be removed"},
    {"force", 'f', NULL, "do not ask before removing notes"},
    {0},
};

struct removal {
    int64_t key;
    char *name;
};

struct removals {
    struct removal *items;
    size_t len, capacity;
    size_t notes;
};

static char *name_of(const struct run_summary *run)
{
    struct label notes =
        label_of(", and its %zu note%s", run->notes.len, plural((int64_t)run->notes.len));
    return xasprintf("%s%s%s%s", run->id, run->problem ? "  " : "",
                     run->problem ? run->problem : "", run->notes.len ? notes.text : "");
}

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
    if (is_run && !is_listed) {
        VEC_PUSH(runs, (struct removal){run->key, name_of(run)});
        runs->notes += run->notes.len;
    }
    target_release(&target);
    return is_run;
}

static enum exit_status print_runs(const struct removals *runs, const char *verb)
{
    struct output out = {0};
    VEC_EACH (run, runs) {
        output_printf(&out, STYLE_PLAIN, "%s %s", verb, run->name);
        output_newline(&out);
    }
    output_release(&out);
    return EXIT_OK;
}

/* A run comes back with its log, but its notes do not. */
static bool user_agrees(const struct removals *runs)
{
    fprintf(stderr, "warpback: this would also remove %zu note%s; go on? [y/N] ", runs->notes,
            plural((int64_t)runs->notes));
    char answer[16];
    return fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}

static enum exit_status remove_all(const struct invocation *invocation, const struct removals *runs)
{
    struct error error;
    if (flag_given(invocation, "dry-run"))
        return print_runs(runs, "would remove");
    if (runs->notes && !flag_given(invocation, "force") && isatty(STDIN_FILENO) &&
        isatty(STDERR_FILENO) && !user_agrees(runs)) {
        complain("nothing was removed");
        return EXIT_NO;
    }
    store_begin(invocation->store);
    VEC_EACH (run, runs)
        store_remove_run(invocation->store, run->key);
    return store_commit(invocation->store, &error) ? print_runs(runs, "removed")
                                                   : complain("%s", error.message);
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
    enum exit_status status = all_found ? remove_all(invocation, &runs) : EXIT_TROUBLE;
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
    .summary = "remove runs from the database, with their replays and notes",
    .details =
        "Log files are never touched. If any RUN is unknown or ambiguous, nothing is removed.\n"
        "On a terminal it says how many notes would go, and asks.",
    .examples = "warpback rm 3fa2c1\n"
                "warpback ls --ids sweep=trial | xargs warpback rm",
    .flags = {flags},
    .min_args = 1,
    .max_args = ANY_NUMBER,
    .run = remove_runs,
};
