/* Reading NVIDIA's listings, and comparing what was read. */
#include "tests/unit/unit.h"

#include <string.h>

#include "core/explain/code_diff.h"
#include "core/system/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/disassembly/listing.h"
#include "gpu/disassembly/source_lines.h"

static struct arena arena;

static struct str recorded(const char *ending)
{
    struct buf text = {0};
    assert_true(file_read(arena_printf(&arena, "fixtures/recorded/kernels.%s", ending), SIZE_MAX,
                          &text, &(struct error){0}));
    struct str copy = arena_copy(&arena, buf_str(&text));
    buf_release(&text);
    return copy;
}

static struct machine_code read_listing(struct str listing, struct str ptx)
{
    struct listing_reader reader = {.arena = &arena};
    struct machine_code code = {.arch = "sm_90"};
    struct named_text source = {"kernels.cu", recorded("cu")};
    listing_add_files(&reader, &(struct named_texts){&source, 1, 1});
    read_sass(&reader, listing, &code);
    read_resources(listing, &code);
    read_ptx(&reader, ptx, &code);
    VEC_EACH (kernel, &code.kernels)
        count_instructions(kernel, &arena);
    return code;
}

/* Each kernel is "NAME:INSTRUCTION;INSTRUCTION", and "|" parts them. */
static struct machine_code example(const char *kernels)
{
    struct buf listing = {0};
    for (struct str rest = str_of(kernels); rest.data; rest = text_after(rest, "|")) {
        struct str kernel = text_before(rest, "|");
        buf_printf(&listing, ".section\t.text\n.other %.*s,@\"STO_CUDA_ENTRY\"\n",
                   STR_ARG(text_before(kernel, ":")));
        int address = 0;
        for (kernel = text_after(kernel, ":"); kernel.data; kernel = text_after(kernel, ";"))
            buf_printf(&listing, "/*%04x*/ %.*s ;\n", 16 * address++,
                       STR_ARG(text_before(kernel, ";")));
    }
    struct machine_code code = read_listing(buf_str(&listing), str_of(""));
    buf_release(&listing);
    return code;
}

/* The line of the first instruction that starts so. */
static int64_t line_of(const struct code_blocks *blocks, const char *start)
{
    VEC_EACH (block, blocks)
        VEC_EACH (instruction, &block->instructions)
            if (str_starts_with(str_of(instruction->text), start))
                return block->place.line;
    return -2;
}

static int64_t count_of(const struct kernel_code *kernel, enum instruction_kind kind, int64_t bits)
{
    VEC_EACH (entry, &kernel->mix)
        if (entry->kind == kind && entry->bits == bits)
            return entry->count;
    return 0;
}

TEST(instructions_stand_under_their_own_lines)
{
    struct machine_code code = read_listing(recorded("txt"), recorded("ptx"));
    assert_int_equal(code.kernels.len, 2);
    const struct kernel_code *norms = &code.kernels.items[1];
    assert_int_equal(line_of(&norms->sass, "LDG.E.128"), 9);
    assert_int_equal(line_of(&norms->sass, "SHFL"), 4); /* not the header's */
    assert_int_equal(line_of(&norms->sass, "BAR"), 11);
    assert_int_equal(line_of(&norms->sass, "MOV R7, .return"), 12);
    assert_int_equal(line_of(&norms->sass, "RET.REL.NODEC R4 .start"), UNKNOWN);
    assert_int_equal(line_of(&norms->sass, "NOP"), -2);
    assert_string_equal(norms->sass.items[1].place.source, "float4 v = x[threadIdx.x];");
    assert_int_equal(line_of(&norms->ptx, "ld.global.v4.f32"), 9);
    assert_int_equal(line_of(&norms->ptx, "shfl.sync"), 4);
    assert_int_equal(line_of(&code.kernels.items[0].ptx, "atom.global"), 17);
}

TEST(resources_and_the_mix_are_counted)
{
    struct machine_code code = read_listing(recorded("txt"), str_of(""));
    const struct kernel_code *count = &code.kernels.items[0], *norms = count + 1;
    assert_int_equal(norms->registers, 11);
    assert_int_equal(norms->shared_bytes, 32 * 4);
    assert_int_equal(norms->instructions, 0x3c);
    assert_int_equal(count_of(norms, INSTRUCTION_GLOBAL_LOAD, 128), 1);
    assert_int_equal(count_of(norms, INSTRUCTION_GLOBAL_STORE, 32), 1);
    assert_int_equal(count_of(norms, INSTRUCTION_BARRIER, UNKNOWN), 1);
    assert_int_equal(count_of(count, INSTRUCTION_GLOBAL_LOAD, 8), 1);
    assert_int_equal(count_of(count, INSTRUCTION_ATOMIC, UNKNOWN), 1);
    /* "HFMA2.MMA" loads a constant. */
    assert_int_equal(count_of(norms, INSTRUCTION_TENSOR, UNKNOWN), 0);
    assert_int_equal(count_of(norms, INSTRUCTION_FP16, UNKNOWN), 0);

    code = example("k:HGMMA.64x8x16.F32 R0;LDSM.16.M88.4 R0;@!PT LDS RZ, [RZ];LDGSTS.E.128 [R1]");
    assert_int_equal(code.kernels.items->mix.len, 3);
    assert_int_equal(count_of(code.kernels.items, INSTRUCTION_SHARED_LOAD, 128), 1);
    assert_int_equal(count_of(code.kernels.items, INSTRUCTION_TENSOR, UNKNOWN), 1);
    assert_int_equal(spilled_bytes(str_of("ptxas info : Function properties for _Z1kv\n"
                                          "8 bytes stack frame, 12 bytes spill stores"),
                                   str_of("k")),
                     12);
}

TEST(a_twin_that_differs_lends_lines_and_no_instructions)
{
    struct machine_code twin = read_listing(recorded("txt"), str_of(""));
    struct machine_code timed = example("k:LDG.E.128 R8;YIELD;SHFL.DOWN PT, R9;MUFU.RSQ R1");
    take_lines_from_twin(timed.kernels.items, &twin.kernels.items[1], &arena);
    const struct code_blocks *sass = &timed.kernels.items->sass;
    assert_int_equal(sass->len, 3);
    assert_int_equal(line_of(sass, "LDG.E.128 R8"), 9);
    assert_int_equal(line_of(sass, "YIELD"), 9);
    assert_int_equal(line_of(sass, "SHFL.DOWN PT, R9"), 4);
}

TEST(a_string_has_the_lines_of_the_version)
{
    struct line_places places =
        places_in_version(str_of("=== file a.py ===\nimport b\n\n=== file b.py ===\ns = '''\n  "
                                 "f();\n  h();\n  g({n});\n  f();\n'''\n"),
                          str_of("#include <torch.h>\nf();\nh();\ng(4);\nf();\n"), &arena);
    const int64_t lines[] = {UNKNOWN, 2, 3, UNKNOWN, 5};
    assert_int_equal(places.len, COUNT_OF(lines));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(places.items[i].line, lines[i]);
    assert_string_equal(places.items[1].file, "b.py");
}

TEST(names_lose_their_types_and_namespaces)
{
    const char *const names[][3] = {
        {"k", "k", "k"},
        {"void ns::k<float, 4>(float*)", "k<float, 4>", "k"},
        {"void at::(anonymous namespace)::k<a::b(int)>(int)", "k<a::b(int)>", "k"},
        {"std::enable_if<!(false), void>::type gemvx::kernel<int>(p)", "kernel<int>", "kernel"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_str(kernel_short_name(str_of(names[i][0])), names[i][1]);
        assert_str(kernel_bare_name(str_of(names[i][0])), names[i][2]);
    }
}

/* The summary, and how many lines the diff adds. */
static const char *compared(const char *left, const char *right)
{
    struct machine_code sides[] = {example(left), example(right)};
    struct code_diff pairs = code_diff_of(&sides[0], &sides[1], FORM_SASS);
    struct sheet sheet = {0};
    struct diff diff;
    const char *text = "";
    sheet_add_code_changes(&sheet, &pairs, (const char *[]){"k1", "k2"});
    VEC_EACH (line, &sheet.lines) {
        VEC_EACH (span, &line->spans)
            text = arena_printf(&arena, "%s%s", text, span->text);
        text = arena_printf(&arena, "%s. ", text);
    }
    diff_init(&diff, code_diff_source(&pairs, 0), code_diff_source(&pairs, 1),
              code_diff_options(3));
    text = arena_printf(&arena, "%s+%zu", text, diff.added);
    diff_release(&diff);
    arena_release(&sheet.arena);
    arena_release(&pairs.arena);
    return text;
}

TEST(numbers_of_registers_and_addresses_are_no_changes)
{
    assert_contains(compared("a:FADD R1, R2, R3", "b:FADD R1, R2, R3"), "compile to the same code");
    assert_string_equal(compared("k:@P0 FADD R1, R2.reuse, R3", "k:@P1 FADD R11, R4, R3"),
                        "k: only register numbers differ. +0");
    assert_contains(compared("k:FADD R1, R2, R3", "k:FADD R1, R2, UR3"), "other operands. +1");
    assert_contains(compared("k:IADD3 R1, R2, 0x4", "k:IADD3 R1, R2, 0x8"), "other operands. +1");
    assert_string_equal(compared("k:STG.E [R2], R0;EXIT", "k:MUFU.EX2 R4;STG.E.128 [R2], R4;EXIT"),
                        "k: 32-bit stores became 128-bit; 1 special function came; "
                        "2 instructions became 3. +2");
}

TEST(kernels_pair_by_name_and_then_by_likeness)
{
    assert_string_equal(
        compared("sum:FADD R1;FADD R2;EXIT|fill:STG.E [R2];EXIT|gone:DMUL R2;DADD R4;DFMA R6",
                 "total:FADD R1;FADD R2;EXIT|fill:STG.E [R2];EXIT|new:BAR;SHFL;YIELD"),
        "sum → total: the same code. fill: the same code. new: only in k2. gone: only in k1. +3");
    assert_contains(compared("a:FADD R1|b:FMUL R1", "a:FMUL R1|b:FADD R1"), "a: the same mix");
}

TEST(a_damaged_listing_is_read_as_far_as_it_goes)
{
    struct str whole = recorded("txt"), ptx = recorded("ptx");
    for (unsigned seed = 1, round = 0; round < 200; round++) {
        seed = seed * 1103515245u + 12345u;
        size_t cut = (seed >> 8) % whole.len;
        struct machine_code code =
            read_listing(str_of(arena_printf(&arena, "%.*s%s", (int)cut, whole.data,
                                             str_from(whole, cut + seed % 300).data)),
                         str_slice(ptx, 0, seed % ptx.len));
        assert_in_range(code.kernels.len, 1, 3);
        VEC_EACH (kernel, &code.kernels)
            assert_true(kernel->instructions <= 0x3c + 0x18);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_stand_under_their_own_lines),
        cmocka_unit_test(resources_and_the_mix_are_counted),
        cmocka_unit_test(a_twin_that_differs_lends_lines_and_no_instructions),
        cmocka_unit_test(a_string_has_the_lines_of_the_version),
        cmocka_unit_test(names_lose_their_types_and_namespaces),
        cmocka_unit_test(numbers_of_registers_and_addresses_are_no_changes),
        cmocka_unit_test(kernels_pair_by_name_and_then_by_likeness),
        cmocka_unit_test(a_damaged_listing_is_read_as_far_as_it_goes),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_release(&arena);
    return failures;
}
