/* Allocation that never returns NULL, and growable arrays. */
#ifndef CORE_BASE_MEMORY_H
#define CORE_BASE_MEMORY_H

#include <stddef.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Runs before a fatal message is printed, so the browser can restore the terminal. */
void fatal_set_hook(void (*hook)(void));
/* For lack of memory and for our own bugs. Bad input is never fatal. */
_Noreturn void fatal(const char *format, ...) PRINTF_LIKE(1);

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* A growable array, empty when zeroed. A push may move the items. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t len, capacity;                                                                      \
    }

#define VEC_PUSH(vec, ...)                                                                         \
    ((vec)->items = vec_reserve((vec)->items, (vec)->len, &(vec)->capacity, sizeof *(vec)->items), \
     (void)((vec)->items[(vec)->len] = (__VA_ARGS__)), (void)(vec)->len++)

#define VEC_RELEASE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->len = (vec)->capacity = 0)

/* Declares `item` as a pointer to each element in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator */
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->len; \
         item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void *vec_reserve(void *items, size_t len, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
