#include "core/base/error.h"

#include <stdio.h>

void error_vset(struct error *error, const char *format, va_list args)
{
    struct error fresh; /* the arguments may quote the old message */
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    *error = fresh;
}

bool error_set(struct error *error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    error_vset(error, format, args);
    va_end(args);
    return false;
}
