/* What jansson accepts must read the same, and records must come in the order of their lines. */
#include <string.h>

#include "import/decode/records.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_with_jansson(struct str text)
{
    struct json_parsed ours = json_parse_prefix(text);
    json_t *theirs = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
    /* jansson passes over a NUL after a number, and has higher limits. */
    bool comparable = theirs && ours.status != JSON_TOO_DEEP && text.len < 400 &&
                      !memchr(text.data, '\0', text.len);
    if (ours.end > text.len || (comparable && !json_equal(ours.value, theirs)))
        abort();
    json_decref(ours.value);
    json_decref(theirs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str bytes = {(const char *)data, size};
    compare_with_jansson(bytes);
    struct input input = input_of_bytes(&bytes);
    struct record_reader reader = {.input = &input};
    size_t line = 0;
    for (struct record record; record_next(&reader, &record); json_decref(record.value)) {
        if (record.line < line || record.line > size)
            abort();
        line = record.line;
    }
    input_release(&input);
    return 0;
}
