/* cmocka, with the headers that it needs first, and helpers for any unit test. */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/str.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

void assert_str(struct str actual, const char *expected);
void assert_contains(const char *text, const char *part);

/* A path in a folder that is removed at exit. The caller frees it. */
char *scratch_path(const char *name);

#endif
