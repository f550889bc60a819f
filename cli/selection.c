#include "cli/selection.h"

#include "core/query/address.h"

static enum exit_status choose(struct invocation *invocation, const struct filter *filter,
                               struct chosen_runs *chosen)
{
    if (!invocation_store(invocation) || !store_list_runs(invocation->store, &chosen->all))
        return EXIT_TROUBLE;
    filter_select(filter, &chosen->all, &chosen->runs);
    if (chosen->runs.len)
        return EXIT_OK;
    if (chosen->all.len)
        complain("no run matches the filter");
    else
        complain(NO_RUNS_ADVICE);
    return filter->terms.len ? EXIT_NO : EXIT_OK;
}

bool read_filter(const struct invocation *invocation, size_t first, struct filter *filter)
{
    struct error error;
    for (size_t i = first; i < invocation->args.len; i++)
        if (!filter_add(filter, invocation->args.items[i], &error))
            return !complain("%s", error.message);
    return true;
}

enum exit_status choose_runs(struct invocation *invocation, size_t first,
                             struct chosen_runs *chosen)
{
    struct filter filter = {0};
    *chosen = (struct chosen_runs){0};
    enum exit_status status = read_filter(invocation, first, &filter)
                                  ? choose(invocation, &filter, chosen)
                                  : EXIT_TROUBLE;
    filter_release(&filter);
    return status;
}

void chosen_runs_release(struct chosen_runs *chosen)
{
    VEC_RELEASE(&chosen->runs);
    run_list_release(&chosen->all);
}
