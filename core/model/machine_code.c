#include "core/model/machine_code.h"

#include "core/base/scan.h"

#define X(name, word, noun) [INSTRUCTION_##name] = (word),
static const char *const kind_names[INSTRUCTION_KIND_COUNT] = {INSTRUCTION_KINDS(X)};
#undef X
#define X(name, word, noun) [INSTRUCTION_##name] = (noun),
const char *const instruction_nouns[INSTRUCTION_KIND_COUNT] = {"other", INSTRUCTION_KINDS(X)};
#undef X

#define RECORD source_place
const struct codec source_place_codec = RECORD_CODEC(FIELD(file), FIELD(line), FIELD(source));
#undef RECORD

#define RECORD instruction
static const struct codec instruction_codec = RECORD_CODEC(OPTIONAL_FIELD(address), FIELD(text));
#undef RECORD

#define RECORD code_block
static const struct codec block_codec = RECORD_CODEC(
    FIELDS_OF(place, &source_place_codec), FIELD_AS(instructions, LIST_OF(&instruction_codec)));
#undef RECORD

#define RECORD mix_entry
static const struct codec mix_codec =
    RECORD_CODEC(FIELD_AS(kind, WORD_IN(kind_names)), OPTIONAL_FIELD(bits), FIELD(count));
#undef RECORD

#define RECORD kernel_code
static const struct codec kernel_codec = RECORD_CODEC(
    FIELD(name), FIELD(symbol), FIELD(registers), FIELD(shared_bytes), FIELD(local_bytes),
    FIELD(spill_bytes), FIELD(instructions), FIELD_AS(mix, LIST_OF(&mix_codec)),
    FIELD_AS(sass, LIST_OF(&block_codec)), FIELD_AS(ptx, LIST_OF(&block_codec)));
#undef RECORD

#define RECORD machine_code
const struct codec machine_code_codec = RECORD_CODEC(FIELD(arch), FIELD(builder), FIELD(notes),
                                                     FIELD_AS(kernels, LIST_OF(&kernel_codec)));
#undef RECORD

struct str opcode_of(const struct instruction *instruction)
{
    struct str text = str_of(instruction->text);
    return text_before(str_starts_with(text, "@") ? text_after(text, " ") : text, " ");
}

bool is_label(const struct instruction *instruction)
{
    return str_ends_with(str_of(instruction->text), ":");
}

bool source_place_equal(const struct source_place *a, const struct source_place *b)
{
    return a->line == b->line && str_equal(str_of(a->file), str_of(b->file));
}

void source_place_append(struct buf *out, const struct source_place *place)
{
    buf_printf(out, "%s%s%lld", place->file ? place->file : "line", place->file ? ":" : " ",
               (long long)place->line);
}

void code_blocks_add(struct code_blocks *blocks, struct arena *arena, struct source_place place,
                     struct instruction instruction)
{
    if (!blocks->len || !source_place_equal(&blocks->items[blocks->len - 1].place, &place))
        ARENA_PUSH(arena, blocks, (struct code_block){.place = place});
    ARENA_PUSH(arena, &blocks->items[blocks->len - 1].instructions, instruction);
}

struct kernel_code *kernel_with_symbol(const struct machine_code *code, struct str symbol)
{
    VEC_EACH (kernel, &code->kernels)
        if (str_equal(str_of(kernel->symbol), symbol))
            return kernel;
    return NULL;
}

struct str kernel_short_name(struct str name)
{
    size_t start = 0, end = 0;
    for (size_t angles = 0; end < name.len; end++) {
        struct str rest = str_from(name, end);
        char c = name.data[end];
        if (!angles && str_consume(&rest, "(anonymous namespace)"))
            end = (size_t)(rest.data - name.data) - 1;
        else if (!angles && c == '(')
            break;
        else if (!angles && (c == ' ' || c == ':'))
            start = end + 1;
        angles += c == '<';
        angles -= angles && c == '>';
    }
    return start < end ? str_slice(name, start, end) : name;
}

struct str kernel_bare_name(struct str name)
{
    return text_before(kernel_short_name(name), "<");
}
