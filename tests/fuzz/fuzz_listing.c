/* Any text as nvdisasm's, cuobjdump's and PTX; what is read can be shown, and is its own equal. */
#include "core/explain/code_diff.h"
#include "gpu/build/diagnostics.h"
#include "gpu/disassembly/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_diff(const struct machine_code *code, enum code_form form)
{
    struct code_diff pairs = code_diff_of(code, code, form);
    struct diff diff;
    struct sheet sheet = {0};
    diff_init(&diff, code_diff_source(&pairs, DIFF_LEFT), code_diff_source(&pairs, DIFF_RIGHT),
              code_diff_options(DIFF_CONTEXT));
    if (code->kernels.len == 1 && diff.hunks.len)
        abort();
    sheet_add_code_changes(&sheet, &pairs, (const char *[]){"a", "b"});
    sheet_add_machine_code(&sheet, code, form, NULL);
    arena_release(&sheet.arena);
    diff_release(&diff);
    arena_release(&pairs.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = {(const char *)data, size};
    struct arena arena = {0};
    struct listing_reader reader = {.arena = &arena};
    struct machine_code code = {.arch = "sm_90"};
    listing_add_files(&reader,
                      &(struct named_texts){&(struct named_text){"kernels.cu", text}, 1, 1});
    read_sass(&reader, text, &code);
    read_ptx(&reader, text, &code);
    read_resources(text, &code);
    code.kernels.len = MIN(code.kernels.len, (size_t)20);
    VEC_EACH (kernel, &code.kernels) {
        take_lines_from_twin(kernel, code.kernels.items, &arena);
        count_instructions(kernel, &arena);
        kernel->spill_bytes = spilled_bytes(text, str_of(kernel->symbol));
    }
    if (code.kernels.len) {
        check_diff(&code, FORM_SASS);
        check_diff(&code, FORM_PTX);
    }
    arena_release(&arena);
    return 0;
}
