#include "gpu/split/unit.h"

#include <string.h>

enum { MACRO_NESTING = 8 };

static const struct {
    const char *word;
    unsigned spaces;
} qualifiers[] = {
    {"__host__", SPACE_HOST},       {"__device__", SPACE_DEVICE},
    {"__constant__", SPACE_DEVICE}, {"__shared__", SPACE_DEVICE},
    {"__global__", SPACE_KERNEL},   {"C10_HOST", SPACE_HOST},
    {"C10_DEVICE", SPACE_DEVICE},   {"C10_HOST_DEVICE", SPACE_HOST | SPACE_DEVICE},
};

static unsigned spaces_of(const struct unit *unit, struct str word)
{
    int64_t spaces = map_get(&unit->spaces, word);
    return spaces < 0 ? 0 : (unsigned)spaces;
}

static unsigned spaces_in(const struct unit *unit, const struct tokens *tokens)
{
    unsigned spaces = 0;
    VEC_EACH (token, tokens)
        spaces |= spaces_of(unit, token->text);
    return spaces;
}

static void note_words(struct unit *unit, const struct tokens *tokens)
{
    VEC_EACH (token, tokens)
        if (token->kind == CPP_WORD)
            map_add(&unit->words, token->text);
}

static void note_macros(struct unit *unit)
{
    for (size_t i = unit->lexed.directives.len; i-- > 0;) {
        struct directive *directive = &unit->lexed.directives.items[i];
        struct str name = token_text(&directive->tokens, 2);
        if (!str_is(directive->name, "define"))
            continue;
        note_words(unit, &directive->body);
        directive->redefinition = unit_macro(unit, name);
        map_put(&unit->macros, name, (int64_t)i);
    }
    for (int round = 0; round < MACRO_NESTING; round++) {
        VEC_EACH (directive, &unit->lexed.directives) {
            struct str name = token_text(&directive->tokens, 2);
            unsigned spaces = spaces_in(unit, &directive->body);
            if (spaces)
                map_put(&unit->spaces, name, spaces | spaces_of(unit, name));
        }
    }
}

bool unit_init(struct unit *unit, struct str source, struct error *error)
{
    *unit = (struct unit){0};
    lexed_init(&unit->lexed, source);
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++)
        map_put(&unit->spaces, str_of(qualifiers[i].word), qualifiers[i].spaces);
    note_words(unit, &unit->lexed.code);
    note_macros(unit);
    return unit->lexed.code.balanced || error_set(error, "its brackets do not pair up");
}

void unit_release(struct unit *unit)
{
    lexed_release(&unit->lexed);
    map_release(&unit->words);
    map_release(&unit->macros);
    map_release(&unit->spaces);
}

bool unit_mentions(const struct unit *unit, const char *word)
{
    return map_has(&unit->words, str_of(word));
}

bool unit_mentions_any(const struct unit *unit, const char *words)
{
    while (*words) {
        size_t len = strcspn(words, " ");
        if (map_has(&unit->words, (struct str){words, len}))
            return true;
        words += len + (words[len] == ' ');
    }
    return false;
}

bool unit_includes(const struct unit *unit, const char *header)
{
    VEC_EACH (directive, &unit->lexed.directives)
        if (str_is(directive_include(directive), header))
            return true;
    return false;
}

const struct directive *unit_macro(const struct unit *unit, struct str name)
{
    int64_t index = map_get(&unit->macros, name);
    return index < 0 ? NULL : &unit->lexed.directives.items[index];
}

static bool expands_to_declarations(const struct unit *unit, struct str word, int depth)
{
    const struct directive *macro = unit_macro(unit, word);
    if (!macro || depth > MACRO_NESTING)
        return false;
    const struct tokens *body = &macro->body;
    return token_is(body, body->len - 1, "}") || token_is(body, body->len - 1, ";") ||
           expands_to_declarations(unit, token_text(body, 0), depth + 1);
}

struct decl unit_read_decl(const struct unit *unit, const struct tokens *tokens, size_t start,
                           size_t end)
{
    if (!expands_to_declarations(unit, token_text(tokens, start), 0))
        return decl_read(tokens, start, end);
    size_t after =
        MIN(token_is(tokens, start + 1, "(") ? token_skip(tokens, start + 1) : start + 1, end);
    return (struct decl){.start = start,
                         .head = start,
                         .head_end = after,
                         .end = after,
                         .name = NO_TOKEN,
                         .parameters = NO_TOKEN,
                         .body = NO_TOKEN};
}

unsigned unit_spaces(const struct unit *unit, const struct tokens *tokens, const struct decl *decl)
{
    unsigned spaces = 0;
    for (size_t at = decl->head; at < decl->head_end; at = token_skip(tokens, at))
        spaces |= spaces_of(unit, token_text(tokens, at));
    return spaces;
}

bool unit_macro_declares(const struct unit *unit, const struct directive *directive)
{
    const struct tokens *body = &directive->body;
    for (size_t at = 0; body->balanced && at < body->len;) {
        struct decl decl = unit_read_decl(unit, body, at, body->len);
        if (decl.body != NO_TOKEN &&
            (decl.kind == DECL_FUNCTION ? unit_spaces(unit, body, &decl) : spaces_in(unit, body)))
            return true;
        at = decl.end;
    }
    return false;
}

void unit_drop(const struct unit *unit, struct edits *edits, const struct tokens *tokens,
               size_t from, size_t end)
{
    if (from >= end)
        return;
    edit_drop(edits, tokens, from, end);
    const char *first =
        token_text(tokens, from - (from > 0 && token_is(tokens, from - 1, "{"))).data;
    VEC_EACH (directive, &unit->lexed.directives) {
        const char *at = directive->tokens.items[0].text.data;
        if (at > first && at < token_text(tokens, end - 1).data &&
            str_is(directive->name, "pragma"))
            edit_drop(edits, &directive->tokens, 0, directive->tokens.len);
    }
}
