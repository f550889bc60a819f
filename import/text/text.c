#include "import/text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "core/model/faults.h"

enum { LONGEST_ERROR = 300 };

struct str path_part(const char *path, int up)
{
    struct str rest = str_of(path);
    for (;;) {
        const char *slash = memrchr(rest.data, '/', rest.len);
        size_t start = slash ? (size_t)(slash - rest.data) + 1 : 0;
        if (!up--)
            return str_from(rest, start);
        if (!slash)
            return (struct str){0};
        rest.len = start - 1;
    }
}

bool equal_but_for_spaces(struct str a, struct str b)
{
    for (size_t i = 0, j = 0;; i++, j++) {
        while (i < a.len && isspace((unsigned char)a.data[i]))
            i++;
        while (j < b.len && isspace((unsigned char)b.data[j]))
            j++;
        if (i == a.len || j == b.len || a.data[i] != b.data[j])
            return i == a.len && j == b.len;
    }
}

/* A compiler's complaint, without the folders before the file's name. */
static struct str compiler_complaint(struct str output)
{
    static const char *const marks[] = {": fatal error: ", ": error: ", "): error #",
                                        " error   : ", " fatal   : "};
    size_t at = STR_NOT_FOUND;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        size_t found = str_find(output, marks[i]);
        at = MIN(at, found);
    }
    if (at == STR_NOT_FOUND)
        return (struct str){0};
    while (at && !strchr("/ \n", output.data[at - 1]))
        at--;
    /* In text whose lines were joined, the build's next step ends it. */
    struct str line = text_before(str_from(output, at), "\n");
    return text_before(text_before(line, " compilation terminated"), " [2/");
}

/* Python's own account: the last line of a traceback. */
static struct str exception_line(struct str output)
{
    struct str line, found = {0};
    for (output = text_after(output, "Traceback (most recent"); str_next_line(&output, &line);) {
        struct str name = text_before(line, ":");
        if (!str_contains(name, " ") &&
            (str_ends_with(name, "Error") || str_ends_with(name, "Exception")))
            found = line;
    }
    return found;
}

static struct str telling_line(struct str output)
{
    struct str line = compiler_complaint(output);
    if (str_starts_with(line, "collect2")) /* which only says that the linker failed */
        line = diagnose(output, VERDICT_COMPILE_ERROR).line;
    if (!line.data)
        line = exception_line(output);
    if (!line.data)
        line = text_after(output, "Error testing CUDA kernel: ");
    return text_before(str_trim(line.data ? line : output), "\n");
}

const char *decisive_line(struct run *run, struct str output)
{
    struct str line = telling_line(output), file = text_before(line, ": ");
    if (str_starts_with(file, "/") && !str_contains(file, " "))
        line = str_from(line,
                        (size_t)((const char *)memrchr(file.data, '/', file.len) - file.data) + 1);
    return run_name(run, str_trim(str_head(line, LONGEST_ERROR)));
}

bool next_listing(struct str *rest, struct str *code)
{
    struct str line;
    const char *start = NULL;
    while (str_next_line(rest, &line)) {
        struct str fence = str_trim(line);
        if (!str_consume(&fence, "```"))
            continue;
        if (start) {
            *code = (struct str){start, (size_t)(line.data - start)};
            return true;
        }
        if (!str_contains(fence, "```"))
            start = rest->data;
    }
    return false;
}

bool is_reference_code(struct str code)
{
    return (str_contains(code, "class Model(") || str_contains(code, "class Model:")) &&
           str_contains(code, "def get_inputs(") && !str_contains(code, "class ModelNew");
}

/* Prose starts with a word in column 0 that neither opens Python nor is assigned to. */
static bool is_prose(struct str line)
{
    static const char *const openers[] = {"import", "from", "class", "def",   "if",   "for",
                                          "assert", "with", "while", "else:", "elif", NULL};
    if (!line.len || !isalpha((unsigned char)line.data[0]))
        return str_starts_with(line, "```");
    struct str word = text_before(line, " "), next = str_from(line, word.len + 1);
    return !str_is_any(word, openers) && !str_contains(word, "(") && !str_contains(word, "=") &&
           !str_contains(line, " = ") && next.len && isalpha((unsigned char)next.data[0]);
}

/* The last stretch of Python between sentences that is a task. */
static struct str unfenced_reference(struct str prompt)
{
    struct str line, found = {0}, code = {0};
    bool in_docstring = false;
    for (bool more = true; more;) {
        more = str_next_line(&prompt, &line);
        if (!more || (!in_docstring && is_prose(line))) {
            found = is_reference_code(code) ? code : found;
            code = (struct str){0};
            continue;
        }
        if (!code.data && (str_starts_with(line, "import ") || str_starts_with(line, "from ")))
            code.data = line.data;
        if (code.data && str_trim(line).len)
            code.len = (size_t)(prompt.data - code.data);
        for (struct str rest = line; (rest = text_after(rest, "\"\"\"")).data;)
            in_docstring = !in_docstring;
    }
    return found;
}

struct str reference_in_prompt(struct str prompt)
{
    struct str code, found = {0}, rest = text_after(prompt, "## Reference implementation");
    if (next_listing(&rest, &code))
        return code;
    for (rest = prompt; next_listing(&rest, &code);)
        if (is_reference_code(code))
            found = code;
    return found.data ? found : unfenced_reference(prompt);
}
