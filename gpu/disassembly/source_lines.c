#include "gpu/disassembly/source_lines.h"

#include "core/diff/match.h"
#include "core/lex/bundle.h"

struct line_places places_in_version(struct str version, struct str built, struct arena *arena)
{
    VEC(struct match_item) own = {0}, others = {0};
    struct line_places places = {0}, found = {0};
    const char *file = NULL;
    for (struct line_reader reader = line_reader_of(version); line_reader_next(&reader);) {
        if (!str_equal(str_of(file), reader.file))
            file = arena_copy(arena, reader.file).data;
        if (!reader.number)
            continue;
        VEC_PUSH(&own, (struct match_item){.key = str_trim(reader.line)});
        VEC_PUSH(&places, (struct source_place){file, (int64_t)reader.number, NULL});
    }
    for (struct str line; str_next_line(&built, &line);)
        VEC_PUSH(&others, (struct match_item){.key = str_trim(line)});
    match_sequences(own.items, own.len, others.items, others.len);
    size_t partner = 0;
    VEC_EACH (line, &others) {
        while (partner < own.len && own.items[partner].changed)
            partner++;
        bool is_found = !line->changed && partner < places.len;
        ARENA_PUSH(arena, &found, is_found ? places.items[partner++] : NO_PLACE);
    }
    VEC_RELEASE(&own);
    VEC_RELEASE(&others);
    VEC_RELEASE(&places);
    return found;
}
