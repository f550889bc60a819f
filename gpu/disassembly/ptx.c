/* Reads the kernels of a PTX file, without what only line information has put there. */
#include "core/base/map.h"
#include "gpu/disassembly/listing.h"

struct ptx_reader {
    const struct listing_reader *listing;
    struct map file_numbers; /* to indexes of `paths` */
    VEC(struct str) paths;
};

/* `.file 1 "k.cu"`. These come after the code. */
static void read_files(struct ptx_reader *reader, struct str text)
{
    for (struct str line; str_next_line(&text, &line);) {
        line = str_trim(line);
        if (!str_consume(&line, ".file") || !str_contains(line, "\""))
            continue;
        map_put(&reader->file_numbers, str_trim(text_before(line, "\"")),
                (int64_t)reader->paths.len);
        VEC_PUSH(&reader->paths, text_before(text_after(line, "\""), "\""));
    }
}

/* From "FILE LINE COLUMN". */
static struct source_place place_at(const struct ptx_reader *reader, struct str numbers)
{
    numbers = str_trim(numbers);
    int64_t index = map_get(&reader->file_numbers, text_before(numbers, " "));
    if (index < 0 || (size_t)index >= reader->paths.len)
        return NO_PLACE;
    return listing_place(reader->listing, reader->paths.items[index],
                         count_at(text_after(numbers, " ")));
}

/* The callers of a nested inlined function have had their own `.loc` just before it. */
static void move_place(const struct ptx_reader *reader, struct str line, struct source_place *place)
{
    struct source_place own = place_at(reader, line);
    if (own.line < 0)
        own = place_at(reader, text_after(line, "inlined_at"));
    if (own.line >= 0)
        *place = own;
}

/* The kernel's name is in those of its parameters. */
static const char *plain_text(struct str line, const char *prefix, struct arena *arena)
{
    const char *text = squeezed(text_before(line, ";"), arena);
    struct str after = text_after(str_of(text), prefix);
    return after.data ? arena_printf(arena, "%.*sparam_%.*s",
                                     STR_ARG(text_before(str_of(text), prefix)), STR_ARG(after))
                      : text;
}

static struct code_blocks read_body(const struct ptx_reader *reader, struct str symbol,
                                    struct str *rest)
{
    static const char *const left_out[] = {".reg", "$L__tmp", "$L__func_", NULL};
    struct arena *arena = reader->listing->arena;
    const char *prefix = arena_printf(arena, "%.*s_param_", STR_ARG(symbol));
    struct code_blocks blocks = {0};
    struct source_place place = NO_PLACE;
    *rest = text_after(*rest, "\n{");
    int64_t depth = 1;
    for (struct str line; depth > 0 && str_next_line(rest, &line);) {
        line = str_trim(text_before(line, "//"));
        for (size_t i = 0; i < line.len; i++)
            depth += (line.data[i] == '{') - (line.data[i] == '}');
        if (str_consume(&line, ".loc\t") || str_consume(&line, ".loc "))
            move_place(reader, line, &place);
        else if (line.len > 1 && !str_starts_with_any(line, left_out))
            code_blocks_add(&blocks, arena, place,
                            (struct instruction){UNKNOWN, plain_text(line, prefix, arena)});
    }
    return blocks;
}

void read_ptx(const struct listing_reader *listing, struct str text, struct machine_code *code)
{
    struct ptx_reader reader = {.listing = listing};
    read_files(&reader, text);
    while ((text = text_after(text, ".entry ")).data) {
        struct str symbol = str_trim(text_before(text_before(text, "\n"), "("));
        struct code_blocks blocks = read_body(&reader, symbol, &text);
        struct kernel_code *known = kernel_with_symbol(code, symbol);
        struct kernel_code added = kernel_code_new(symbol, listing->arena);
        (known ? known : &added)->ptx = blocks;
        if (!known && blocks.len)
            ARENA_PUSH(listing->arena, &code->kernels, added);
    }
    map_release(&reader.file_numbers);
    VEC_RELEASE(&reader.paths);
}
