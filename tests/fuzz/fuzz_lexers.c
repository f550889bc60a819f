/* Every byte is in exactly one token, in every language. */
#include "core/lex/cpp.h"
#include "core/lex/fingerprint.h"
#include "core/model/faults.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void expect_next(void *context, struct lexeme lexeme)
{
    const char **next = context;
    if (lexeme.text.data != *next || !lexeme.text.len)
        abort();
    *next += lexeme.text.len;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = {(const char *)data, size};
    const char *next = text.data;
    for (struct str rest = text; rest.len;)
        expect_next(&next, (struct lexeme){.text = cpp_next_token(&rest).text});
    for (enum language language = 0; language <= LANGUAGE_BUNDLE; language++) {
        if (next != text.data + size)
            abort();
        next = text.data;
        lex(text, language, expect_next, &next);
        fingerprint_of(text, language);
    }
    free(highlight(text, language_guess(NULL, text)));
    struct str line = diagnose(text, VERDICT_UNKNOWN).line;
    if (next != text.data + size ||
        (line.data && (line.data < text.data || line.data + line.len > next)))
        abort();
    return 0;
}
