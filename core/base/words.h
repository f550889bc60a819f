/* A list of strings that owns them, such as the arguments of a program. */
#ifndef CORE_BASE_WORDS_H
#define CORE_BASE_WORDS_H

#include <stdbool.h>

#include "core/base/memory.h"

/* Empty when zeroed. */
struct words {
    char **items;
    size_t len, capacity;
};

void words_add(struct words *words, const char *word);
void words_addf(struct words *words, const char *format, ...) PRINTF_LIKE(2);
/* `list` is separated by single spaces. */
void words_split(struct words *words, const char *list);
void words_append(struct words *words, const struct words *more);
bool words_contain(const struct words *words, const char *word);
void words_release(struct words *words);

#endif
