#include "core/base/words.h"

#include <string.h>

#include "core/base/buf.h"

/* The list stays terminated, as exec needs. */
static void words_take(struct words *words, char *word)
{
    VEC_PUSH(words, word);
    VEC_PUSH(words, NULL);
    words->len--;
}

void words_add(struct words *words, const char *word)
{
    words_take(words, xstrdup(word));
}

void words_addf(struct words *words, const char *format, ...)
{
    struct buf word = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&word, format, args);
    va_end(args);
    words_take(words, buf_detach(&word));
}

void words_split(struct words *words, const char *list)
{
    while (*list) {
        size_t len = strcspn(list, " ");
        if (len)
            words_addf(words, "%.*s", (int)len, list);
        list += len + (list[len] == ' ');
    }
}

void words_append(struct words *words, const struct words *more)
{
    VEC_EACH (word, more)
        words_add(words, *word);
}

bool words_contain(const struct words *words, const char *word)
{
    VEC_EACH (each, words)
        if (strcmp(*each, word) == 0)
            return true;
    return false;
}

void words_release(struct words *words)
{
    VEC_EACH (word, words)
        free(*word);
    VEC_RELEASE(words);
}
