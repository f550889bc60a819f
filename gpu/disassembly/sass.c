/*
 * Reads nvdisasm's listing. Labels and the kernel's own name are made independent of what else the
 * file holds, so that equal kernels have equal text.
 */
#include "core/base/map.h"
#include "gpu/disassembly/listing.h"

enum { RETURN_ADDRESS_WITHIN = 32 };

struct placed_instruction {
    struct instruction instruction;
    struct source_place place;
};

struct sass_reader {
    const struct listing_reader *listing;
    struct machine_code *code;
    struct str symbol; /* of the kernel being read; absent between kernels */
    VEC(struct placed_instruction) body;
    struct map labels; /* to their numbers in this kernel */
    int64_t label_count;
    struct source_place place;
    bool place_is_new; /* no instruction has come since it was set */
};

/* ".L_x_12" becomes ".L3", and "$kernel$helper" becomes "helper". */
static void append_label(const struct sass_reader *reader, struct str label, struct buf *out)
{
    int64_t number = map_get(&reader->labels, label);
    if (number >= 0) {
        buf_printf(out, ".L%lld", (long long)number);
        return;
    }
    for (struct str rest; (rest = text_after(label, "$")).data;)
        label = rest;
    buf_add(out, str_equal(label, reader->symbol) ? str_of(".start") : label);
}

static const char *with_plain_labels(const struct sass_reader *reader,
                                     const struct instruction *instruction)
{
    struct str rest = str_of(instruction->text);
    struct buf text = {0};
    if (instruction->address < 0) {
        append_label(reader, rest, &text);
        rest = str_of(":");
    }
    while (str_contains(rest, "`(")) {
        buf_add(&text, text_before(rest, "`("));
        rest = text_after(rest, "`(");
        append_label(reader, text_before(rest, ")"), &text);
        rest = text_after(rest, ")");
    }
    buf_add(&text, rest);
    const char *plain = arena_strdup(reader->listing->arena, buf_cstr(&text));
    buf_release(&text);
    return plain;
}

/* A call's return address is moved into a register beforehand, as a plain number. */
static void name_return_address(struct sass_reader *reader, size_t call)
{
    char *operand = xasprintf(", 0x%llx", (long long)reader->body.items[call].instruction.address +
                                              INSTRUCTION_BYTES);
    for (size_t i = call; i-- > call - MIN(call, (size_t)RETURN_ADDRESS_WITHIN);) {
        struct instruction *move = &reader->body.items[i].instruction;
        if (str_is(opcode_of(move), "MOV") && str_ends_with(str_of(move->text), operand)) {
            move->text = arena_printf(reader->listing->arena, "%.*s, .return",
                                      STR_ARG(text_before(str_of(move->text), ",")));
            break;
        }
    }
    free(operand);
}

/* A kernel ends with a jump to itself and NOPs, none of which runs. */
static void drop_padding(struct sass_reader *reader)
{
    const struct placed_instruction *body = reader->body.items;
    size_t len = reader->body.len;
    while (len && (body[len - 1].instruction.address < 0 ||
                   str_is(str_of(body[len - 1].instruction.text), "NOP")))
        len--;
    if (len >= 2 && body[len - 2].instruction.address < 0) {
        char *self_jump = xasprintf("BRA `(%s)", body[len - 2].instruction.text);
        len -= str_is(str_of(body[len - 1].instruction.text), self_jump) ? 2 : 0;
        free(self_jump);
    }
    reader->body.len = len;
}

static void end_kernel(struct sass_reader *reader)
{
    struct arena *arena = reader->listing->arena;
    drop_padding(reader);
    if (reader->body.len) {
        struct kernel_code kernel = kernel_code_new(reader->symbol, arena);
        for (size_t i = 0; i < reader->body.len; i++)
            if (str_starts_with(opcode_of(&reader->body.items[i].instruction), "CALL"))
                name_return_address(reader, i);
        VEC_EACH (each, &reader->body) {
            each->instruction.text = with_plain_labels(reader, &each->instruction);
            code_blocks_add(&kernel.sass, arena, each->place, each->instruction);
        }
        ARENA_PUSH(arena, &reader->code->kernels, kernel);
    }
    VEC_RELEASE(&reader->body);
    map_release(&reader->labels);
    *reader = (struct sass_reader){reader->listing, reader->code, .place = NO_PLACE};
}

/* `File "k.cu", line 4 inlined at ...`, the innermost first. The first own line counts. */
static void read_place(struct sass_reader *reader, struct str line)
{
    if (!reader->place_is_new || reader->place.line < 0)
        reader->place = listing_place(reader->listing, text_before(line, "\""),
                                      count_at(text_after(line, "\", line ")));
    reader->place_is_new = true;
}

static void add(struct sass_reader *reader, int64_t address, struct str text)
{
    struct instruction instruction = {address, squeezed(text, reader->listing->arena)};
    VEC_PUSH(&reader->body, (struct placed_instruction){instruction, reader->place});
}

static void read_instruction(struct sass_reader *reader, struct str line)
{
    struct str digits = str_slice(text_before(line, "*/"), 0, 8);
    struct str text = text_before(text_before(text_after(line, "*/"), ";"), "(*\"");
    int64_t address = strtoll(arena_copy(reader->listing->arena, digits).data, NULL, 16);
    if (address < 0 || !str_trim(text).len)
        return;
    /* A label belongs to the line of what follows it. */
    for (size_t i = reader->body.len; i-- > 0 && reader->body.items[i].instruction.address < 0;)
        reader->body.items[i].place = reader->place;
    add(reader, address, text);
    reader->place_is_new = false;
}

static void read_label(struct sass_reader *reader, struct str label)
{
    if (str_starts_with(label, ".L"))
        map_put(&reader->labels, label, reader->label_count++);
    else if (str_starts_with(label, "$")) /* a function that was not inlined */
        reader->place = NO_PLACE;
    else
        return;
    add(reader, UNKNOWN, label);
}

void read_sass(const struct listing_reader *listing, struct str text, struct machine_code *code)
{
    struct sass_reader reader = {listing, code, .place = NO_PLACE};
    for (struct str line; str_next_line(&text, &line);) {
        line = str_trim(line);
        if (str_starts_with(line, ".section\t") || str_starts_with(line, ".section "))
            end_kernel(&reader);
        else if (str_contains(line, "STO_CUDA_ENTRY") && str_consume(&line, ".other"))
            reader.symbol = str_trim(text_before(line, ","));
        else if (!reader.symbol.len)
            continue;
        else if (str_consume(&line, "//## File \""))
            read_place(&reader, line);
        else if (str_consume(&line, "/*"))
            read_instruction(&reader, line);
        else if (str_ends_with(line, ":"))
            read_label(&reader, str_slice(line, 0, line.len - 1));
    }
    end_kernel(&reader);
}
