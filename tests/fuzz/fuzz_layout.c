/* Laying code out changes only white space, and its output is at most a constant times as long. */
#include <ctype.h>
#include <stdint.h>

#include "core/lex/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct str skip_spaces(struct str text)
{
    while (text.len && isspace((unsigned char)text.data[0]))
        text = str_from(text, 1);
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct str source = {(const char *)data, size};
    struct str shown = lay_out_code(&arena, source, size % 2 ? "k.cu" : NULL);
    if (shown.len > 100 * size)
        abort();
    for (;; source = str_from(source, 1), shown = str_from(shown, 1)) {
        source = skip_spaces(source);
        shown = skip_spaces(shown);
        if (!source.len || !shown.len || source.data[0] != shown.data[0])
            break;
    }
    if (source.len || shown.len)
        abort();
    arena_release(&arena);
    return 0;
}
