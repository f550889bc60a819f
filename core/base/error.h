/* Why something failed, carried back to whoever can tell the user. Empty when zeroed. */
#ifndef CORE_BASE_ERROR_H
#define CORE_BASE_ERROR_H

#include <stdarg.h>
#include <stdbool.h>

#include "core/base/memory.h"

struct error {
    char message[1024]; /* one line; may quote log text, so print it through core/base/display.h */
};

/* Returns false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
void error_vset(struct error *error, const char *format, va_list args);

#endif
