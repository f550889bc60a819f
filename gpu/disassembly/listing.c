/* What the readers of SASS and PTX share, and what is added to a kernel once it is read. */
#include "gpu/disassembly/listing.h"

#include <string.h>

#include "core/diff/match.h"

enum { LONGEST_SOURCE_LINE = 300, RESERVED_SHARED = 1024, FIRST_TO_RESERVE = 90 };

void listing_add_files(struct listing_reader *reader, const struct named_texts *files)
{
    VEC_EACH (file, files) {
        struct own_file own = {file->name, {0}};
        for (struct str rest = file->text, line; str_next_line(&rest, &line);)
            ARENA_PUSH(reader->arena, &own.lines, line);
        if (own.name)
            ARENA_PUSH(reader->arena, &reader->files, own);
    }
}

static bool names_file(struct str path, const char *name)
{
    size_t len = strlen(name);
    return str_ends_with(path, name) && (path.len == len || path.data[path.len - len - 1] == '/');
}

struct source_place listing_place(const struct listing_reader *reader, struct str path,
                                  int64_t line)
{
    VEC_EACH (file, &reader->files) {
        if (line < 1 || (size_t)line > file->lines.len || !names_file(path, file->name))
            continue;
        struct str text = str_slice(str_trim(file->lines.items[line - 1]), 0, LONGEST_SOURCE_LINE);
        return (struct source_place){file->name, line, arena_copy(reader->arena, text).data};
    }
    return NO_PLACE;
}

const char *squeezed(struct str text, struct arena *arena)
{
    text = str_trim(text);
    char *copy = arena_alloc(arena, text.len + 1), *end = copy;
    for (size_t i = 0; i < text.len; i++) {
        bool is_blank = text.data[i] == ' ' || text.data[i] == '\t';
        if (!is_blank || (end > copy && end[-1] != ' '))
            *end++ = is_blank ? (char)' ' : text.data[i];
    }
    return copy;
}

struct kernel_code kernel_code_new(struct str symbol, struct arena *arena)
{
    const char *name = arena_copy(arena, symbol).data;
    return (struct kernel_code){
        name, name, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .instructions = UNKNOWN};
}

void read_resources(struct str text, struct machine_code *code)
{
    /* From Hopper on, the figure includes what the system takes for itself. */
    bool has_reserve = count_at(text_after(str_of(code->arch), "_")) >= FIRST_TO_RESERVE;
    for (struct str line; str_next_line(&text, &line);) {
        line = str_trim(line);
        if (!str_consume(&line, "Function "))
            continue;
        struct kernel_code *kernel = kernel_with_symbol(code, text_before(line, ":"));
        if (!kernel || !str_next_line(&text, &line))
            continue;
        int64_t shared = count_at(text_after(line, "SHARED:"));
        kernel->registers = count_at(text_after(line, "REG:"));
        kernel->local_bytes = count_at(text_after(line, "STACK:"));
        kernel->shared_bytes =
            has_reserve && shared >= RESERVED_SHARED ? shared - RESERVED_SHARED : shared;
    }
}

struct placed_instructions {
    VEC(struct match_item) opcodes;
    VEC(const struct code_block *) blocks;
};

static struct placed_instructions list_instructions(const struct code_blocks *blocks)
{
    struct placed_instructions list = {0};
    VEC_EACH (block, blocks) {
        VEC_EACH (instruction, &block->instructions) {
            VEC_PUSH(&list.opcodes, (struct match_item){.key = opcode_of(instruction)});
            VEC_PUSH(&list.blocks, block);
        }
    }
    return list;
}

void take_lines_from_twin(struct kernel_code *kernel, const struct kernel_code *twin,
                          struct arena *arena)
{
    struct placed_instructions own = list_instructions(&kernel->sass),
                               lined = list_instructions(&twin->sass);
    match_sequences(own.opcodes.items, own.opcodes.len, lined.opcodes.items, lined.opcodes.len);
    struct code_blocks placed = {0};
    struct source_place place = NO_PLACE;
    size_t at = 0, partner = 0;
    VEC_EACH (block, &kernel->sass) {
        VEC_EACH (instruction, &block->instructions) {
            while (partner < lined.opcodes.len && lined.opcodes.items[partner].changed)
                partner++;
            if (at < own.opcodes.len && !own.opcodes.items[at++].changed &&
                partner < lined.blocks.len)
                place = lined.blocks.items[partner++]->place;
            code_blocks_add(&placed, arena, place, *instruction);
        }
    }
    kernel->sass = placed;
    VEC_RELEASE(&own.opcodes);
    VEC_RELEASE(&own.blocks);
    VEC_RELEASE(&lined.opcodes);
    VEC_RELEASE(&lined.blocks);
}
