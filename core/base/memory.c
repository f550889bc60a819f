#include "core/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void (*fatal_hook)(void);

void fatal_set_hook(void (*hook)(void))
{
    fatal_hook = hook;
}

void fatal(const char *format, ...)
{
    if (fatal_hook)
        fatal_hook();
    va_list args;
    va_start(args, format);
    fputs("warpback: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    _Exit(2);
}

static void *checked(void *pointer)
{
    if (!pointer)
        fatal("out of memory");
    return pointer;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    return checked(len < 0 ? NULL : text);
}

void *vec_reserve(void *items, size_t len, size_t *capacity, size_t item_size)
{
    if (items && len < *capacity)
        return items;
    *capacity = len ? 2 * len : 8;
    return xreallocarray(items, *capacity, item_size);
}
