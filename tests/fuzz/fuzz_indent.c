/* Repair may change blanks and nothing else. The indentation is taken away first, both ways. */
#include "import/text/indent.h"
#include "import/text/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf flat = {0}, repaired = {0}, note = {0};
    for (struct str rest = {(const char *)data, size}, line; str_next_line(&rest, &line);) {
        if (size % 2 && str_starts_with(line, " "))
            buf_putc(&flat, ' ');
        buf_add(&flat, str_trim(line));
        buf_putc(&flat, '\n');
    }
    if (indent_repair(buf_str(&flat), &repaired, &note) &&
        !equal_but_for_spaces(buf_str(&flat), buf_str(&repaired)))
        abort();
    buf_release(&flat);
    buf_release(&repaired);
    buf_release(&note);
    return 0;
}
