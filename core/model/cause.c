#include "core/model/cause.h"

#define NAME(id, name, ...) name,
#define INFO(id, name, verdict, retry, label) {VERDICT_##verdict, RETRY_##retry, label},

const char *const cause_names[CAUSE_COUNT] = {NULL, CAUSES(NAME)};
const struct cause_info causes[CAUSE_COUNT] = {{0}, CAUSES(INFO)};

bool failure_set(struct failure *failure, enum cause cause, const char *format, ...)
{

    va_list args;
    va_start(args, format);
    error_vset(&failure->reason, format, args);
    va_end(args);
    failure->cause = cause;

    return false;
}

bool failure_is_the_kernels(const struct failure *failure)
{
    return verdict_is_failure(causes[failure->cause].verdict);
}
