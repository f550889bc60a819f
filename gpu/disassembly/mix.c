/* Sorts SASS instructions into kinds, by NVIDIA's instruction set reference. */
#include <string.h>

#include "gpu/disassembly/listing.h"

enum { WIDTHS = 6, NARROWEST = 8, USUAL_WIDTH = 2 };

static const char *const *const opcodes[INSTRUCTION_KIND_COUNT] = {
    [INSTRUCTION_GLOBAL_LOAD] = NAMES("LDG", "LD"),
    [INSTRUCTION_GLOBAL_STORE] = NAMES("STG", "ST"),
    [INSTRUCTION_SHARED_LOAD] = NAMES("LDS", "LDSM"),
    [INSTRUCTION_SHARED_STORE] = NAMES("STS", "STSM"),
    [INSTRUCTION_LOCAL_LOAD] = NAMES("LDL"),
    [INSTRUCTION_LOCAL_STORE] = NAMES("STL"),
    [INSTRUCTION_ASYNC_COPY] =
        NAMES("LDGSTS", "UBLKCP", "UBLKRED", "UTMALDG", "UTMASTG", "UTMAREDG"),
    [INSTRUCTION_ATOMIC] = NAMES("ATOM", "ATOMG", "ATOMS", "RED", "REDG"),
    [INSTRUCTION_BARRIER] = NAMES("BAR", "SYNCS", "UCGABAR_WAIT"),
    [INSTRUCTION_SHUFFLE] = NAMES("SHFL", "REDUX"),
    [INSTRUCTION_SPECIAL] = NAMES("MUFU"),
    [INSTRUCTION_FP64] = NAMES("DADD", "DMUL", "DFMA"),
    [INSTRUCTION_FP32] = NAMES("FADD", "FMUL", "FFMA", "FADD2", "FMUL2", "FFMA2", "FMNMX"),
    [INSTRUCTION_FP16] = NAMES("HADD2", "HMUL2", "HFMA2", "HMNMX2"),
    [INSTRUCTION_BRANCH] = NAMES("BRA", "BRX", "JMP", "CALL"),
};

static enum instruction_kind kind_of(const struct instruction *instruction)
{
    struct str text = str_of(instruction->text), name = text_before(opcode_of(instruction), ".");
    /* The compiler pads with instructions that never run, and loads constants with this one. */
    if (str_starts_with(text, "@!PT ") || (str_is(name, "HFMA2") && str_contains(text, "RZ, RZ")))
        return INSTRUCTION_OTHER;
    if (str_ends_with(name, "MMA"))
        return INSTRUCTION_TENSOR;
    for (int kind = 0; kind < INSTRUCTION_KIND_COUNT; kind++)
        if (opcodes[kind] && str_is_any(name, opcodes[kind]))
            return kind;
    return INSTRUCTION_OTHER;
}

/* The power of two by which it is wider than a byte. */
static int width_of(struct str opcode)
{
    const char *const *const suffixes[WIDTHS] = {NAMES("U8", "S8"), NAMES("U16", "S16"),
                                                 NAMES("32"),       NAMES("64"),
                                                 NAMES("128"),      NAMES("256")};
    /* These move 1, 2 or 4 matrices, which is as many registers. */
    if (str_starts_with(opcode, "LDSM") || str_starts_with(opcode, "STSM"))
        return USUAL_WIDTH + str_ends_with(opcode, ".2") + 2 * str_ends_with(opcode, ".4");
    while ((opcode = text_after(opcode, ".")).data)
        for (int width = 0; width < WIDTHS; width++)
            if (str_is_any(text_before(opcode, "."), suffixes[width]))
                return width;
    return USUAL_WIDTH;
}

void count_instructions(struct kernel_code *kernel, struct arena *arena)
{
    int64_t counts[INSTRUCTION_KIND_COUNT][WIDTHS] = {{0}}, total = 0;
    VEC_EACH (block, &kernel->sass) {
        VEC_EACH (instruction, &block->instructions) {
            enum instruction_kind kind = kind_of(instruction);
            counts[kind][has_width(kind) ? width_of(opcode_of(instruction)) : 0]++;
            total += instruction->address >= 0;
        }
    }
    kernel->instructions = total ? total : UNKNOWN;
    for (int kind = INSTRUCTION_OTHER + 1; kind < INSTRUCTION_KIND_COUNT; kind++)
        for (int width = WIDTHS; width-- > 0;)
            if (counts[kind][width])
                ARENA_PUSH(arena, &kernel->mix,
                           (struct mix_entry){kind, has_width(kind) ? NARROWEST << width : UNKNOWN,
                                              counts[kind][width]});
}
