/* Text copied from a page of the AI CUDA Engineer archive: a functional task, then a .cu file. */
#include "import/format.h"

#include <string.h>

#include "import/text/indent.h"
#include "import/text/text.h"

enum { LONGEST_NAME = 38 };

/* From the first line that starts with `prefix`; absent if there is none. */
static struct str from_line(struct str text, const char *prefix)
{
    struct str line;
    for (struct str rest = text; str_next_line(&rest, &line); text = rest)
        if (str_starts_with(line, prefix))
            return text;
    return (struct str){0};
}

static struct str kernel_in(struct str page)
{
    struct str code = from_line(from_line(page, "def get_init_inputs("), "#include");
    struct str before = code.data ? str_slice(page, 0, page.len - code.len) : code, line;
    /* The .cu file may open with comments, which cannot be mistaken for Python. */
    for (struct str rest = from_line(before, "def get_init_inputs("); str_next_line(&rest, &line);)
        if (str_starts_with(line, "//") || str_starts_with(line, "/*"))
            return str_from(page, (size_t)(line.data - page.data));
    return code;
}

static bool recognises(const struct log *log, struct str head)
{
    (void)log;
    return from_line(head, "def module_fn(").data && kernel_in(head).data &&
           !str_contains(head, "class ModelNew");
}

/* The page does not name its task, so the name is taken from its function's docstring. */
static const char *problem_of(struct run *run, struct str reference)
{
    struct str docstring = text_after(from_line(reference, "def module_fn("), "\"\"\"");
    struct str sentence = text_before(text_before(str_trim(docstring), "\n"), "\"\"\"");
    str_consume(&sentence, "Applies ");
    str_consume(&sentence, "Performs ");
    str_consume(&sentence, "Computes ");
    if (sentence.len > LONGEST_NAME) {
        const char *space = memrchr(sentence.data, ' ', LONGEST_NAME);
        sentence.len = space ? (size_t)(space - sentence.data) : 0;
    }
    if (str_ends_with(sentence, "."))
        sentence.len--;
    return run_name(run, str_trim(sentence));
}

static void read_page(struct log *log)
{
    struct str page = log_text(log), kernel = kernel_in(page);
    struct str reference = from_line(page, "import ");
    if (!kernel.data || !reference.data || reference.data > kernel.data) {
        log_refuse(log, "the page has no Python reference before its CUDA file");
        return;
    }
    reference.len -= kernel.len;
    while (str_ends_with(reference, "\n\n"))
        reference.len--;

    struct run *run = run_new();
    struct buf code = {0}; /* how a copy ends is chance */
    buf_add(&code, str_trim(kernel));
    buf_putc(&code, '\n');
    run->summary.id =
        run_id_for(run, str_trim(str_from(page, (size_t)(reference.data - page.data))));
    run->summary.harness = "ai-cuda-engineer";
    run->summary.backend = "cuda";
    run->summary.problem = problem_of(run, reference);
    run->reference = source_of_copy(run, reference);
    run->summary.final_kernel = run_intern_kernel(run, buf_str(&code))->number;
    buf_release(&code);
    if (str_contains(str_of(run->reference.note), "two readings"))
        log_warn(log, "the reference: %s", run->reference.note);
    log_add_run(log, run);
}

const struct format archive_page_format = {
    .name = "ai-cuda-engineer-page",
    .recognises_text = recognises,
    .read = read_page,
};
