#include "gpu/split/slim.h"

#include <string.h>

#include "gpu/split/decl.h"

/* Neighbours tend to need the same templates, so they go to the same part. */
enum { FUNCTIONS_IN_A_ROW = 64 };

struct slimmer {
    struct lexed lexed;
    const char *root;
    size_t next_marker;
    bool under_root;
    size_t part, parts, functions_seen;
    struct edits edits;
};

static bool is_line_marker(const struct directive *directive)
{
    return directive->tokens.len > 2 && directive->tokens.items[1].kind == CPP_NUMBER;
}

/* Tokens must be asked about in order, since the line markers are read only once. */
static bool is_under_root(struct slimmer *slimmer, size_t token)
{
    const char *at = token_text(&slimmer->lexed.code, token).data;
    for (; slimmer->next_marker < slimmer->lexed.directives.len; slimmer->next_marker++) {
        const struct directive *directive = &slimmer->lexed.directives.items[slimmer->next_marker];
        if (directive->tokens.items[0].text.data > at)
            break;
        if (is_line_marker(directive))
            slimmer->under_root =
                str_starts_with(str_from(token_text(&directive->tokens, 2), 1), slimmer->root);
    }
    return slimmer->under_root;
}

/* A body must stay where the compiler needs it to know a type or a value, or to inline it. */
static bool can_cut(const struct tokens *code, const struct decl *decl)
{
    if (decl->kind != DECL_FUNCTION || decl->body == NO_TOKEN || decl->is_template ||
        decl->name == NO_TOKEN)
        return false;
    /* Outside its class, a definition may add default arguments. */
    if (token_is(code, decl->name - 1, "::") &&
        tokens_find(code, decl->parameters, decl->head_end, "=") != NO_TOKEN)
        return false;
    static const char *const keepers[] = {"constexpr", "auto",          "friend",
                                          "extern",    "always_inline", "__always_inline__"};
    for (size_t i = 0; i < COUNT_OF(keepers); i++)
        if (tokens_find(code, decl->head, decl->parameters, keepers[i]) != NO_TOKEN)
            return false;
    return true;
}

static size_t after_standard_attributes(const struct tokens *code, size_t at)
{
    while (token_is(code, at, "["))
        at = token_skip(code, at);
    return at;
}

static void cut_function(struct slimmer *slimmer, const struct decl *decl, bool is_member)
{
    const struct tokens *code = &slimmer->lexed.code;
    const char *specifiers = token_text(code, after_standard_attributes(code, decl->head)).data;
    size_t name = decl->name - token_is(code, decl->name - 1, "~");
    size_t file_local = is_member ? NO_TOKEN : decl_find(code, decl, "static");
    const char *now_inline = decl_has(code, decl, "inline") ? "" : "inline ";
    bool stays = slimmer->parts &&
                 slimmer->functions_seen++ / FUNCTIONS_IN_A_ROW % slimmer->parts == slimmer->part;

    if (!stays && !is_member && token_is(code, name - 1, "::")) {
        edit_drop(&slimmer->edits, code, decl->start, decl->end); /* its class declares it */
        return;
    }
    if (file_local != NO_TOKEN)
        edit_drop(&slimmer->edits, code, file_local, file_local + 1);
    /* Still inline, so that no virtual function becomes the one that owns the vtable. */
    edit_insert(&slimmer->edits, specifiers, now_inline);
    if (stays) {
        edit_insert(&slimmer->edits, specifiers, "__attribute__((used)) ");
        return;
    }
    edit_replace(&slimmer->edits, token_text(code, decl->head_end), ";");
    edit_drop(&slimmer->edits, code, decl->head_end + 1, decl->end);
}

static void slim_scope(struct slimmer *slimmer, size_t at, size_t end, bool is_class, int depth)
{
    const struct tokens *code = &slimmer->lexed.code;
    while (at < end && depth < MAX_SCOPE_DEPTH) {
        struct decl decl = decl_read(code, at, end);
        at = decl.end;
        bool has_linkage = decl.name != NO_TOKEN && !token_is(code, decl.name, "struct") &&
                           !token_is(code, decl.name, "union");
        if ((decl.kind == DECL_SCOPE || decl.kind == DECL_CLASS) && has_linkage &&
            !decl.is_template)
            slim_scope(slimmer, decl.body + 1, decl_body_end(code, &decl), decl.kind == DECL_CLASS,
                       depth + 1);
        else if (can_cut(code, &decl) && is_under_root(slimmer, decl.start))
            cut_function(slimmer, &decl, is_class);
    }
}

/* pybind11 hides its namespace, but its functions now have to be found in the library. */
static void unhide(struct slimmer *slimmer, const struct tokens *tokens)
{
    for (size_t i = 0; i < tokens->len; i++)
        if (token_is(tokens, i, "visibility") && token_is(tokens, i + 2, "\"hidden\""))
            edit_replace(&slimmer->edits, token_text(tokens, i + 2), "\"default\"");
}

void slim_headers(struct str preprocessed, const char *root, size_t part, size_t parts,
                  struct buf *out)
{
    struct slimmer slimmer = {.root = root, .part = part, .parts = parts};
    lexed_init(&slimmer.lexed, preprocessed);
    slim_scope(&slimmer, 0, slimmer.lexed.code.len, false, 0);
    unhide(&slimmer, &slimmer.lexed.code);
    VEC_EACH (directive, &slimmer.lexed.directives)
        if (is_line_marker(directive))
            edit_drop(&slimmer.edits, &directive->tokens, 0, directive->tokens.len);
    edits_apply(&slimmer.edits, preprocessed, out);
    edits_release(&slimmer.edits);
    lexed_release(&slimmer.lexed);
}
