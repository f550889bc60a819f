/* The host side of a CUDA source. */
#include "gpu/split/unit.h"

struct host {
    const struct unit *unit;
    struct edits edits;
    struct map kernels, host_functions; /* sets of names */
    struct error *error;
    bool refused;
};

static void refuse(struct host *host, const char *reason)
{
    if (!host->refused)
        error_set(host->error, "%s", reason);
    host->refused = true;
}

static bool is_qualifier(struct str word)
{
    static const char *const words[] = {
        "const",  "volatile", "__restrict__", "__restrict", "__grid_constant__",
        "struct", "class",    "enum",         "typename",   NULL};
    return str_is_any(word, words);
}

/* The name in one parameter, which ends before any default value. NO_TOKEN if it has none. */
static size_t parameter_name(const struct tokens *tokens, size_t start, size_t end)
{
    static const char *const types[] = {"int",    "long", "short",    "char",   "float",
                                        "double", "bool", "unsigned", "signed", NULL};
    while (end > start && token_is(tokens, end - 1, "]"))
        end = tokens->items[end - 1].partner;
    size_t pointer = tokens_find(tokens, start, end, "(");
    if (pointer != NO_TOKEN && token_is(tokens, pointer + 1, "*"))
        end = tokens->items[pointer].partner;
    struct str last = token_text(tokens, end - 1);
    if (end <= start || !token_is_word(tokens, end - 1) || is_qualifier(last) ||
        str_is_any(last, types) || token_is(tokens, end - 2, "::"))
        return NO_TOKEN;
    for (size_t at = start; at < end - 1; at++)
        if (!is_qualifier(token_text(tokens, at)))
            return end - 1;
    return NO_TOKEN;
}

static void pass_parameter(struct host *host, const struct tokens *tokens, size_t start, size_t end,
                           struct buf *call)
{
    if (start == end || (end == start + 1 && token_is(tokens, start, "void")))
        return;
    size_t name = parameter_name(tokens, start, end);
    size_t last_of_type = (name == NO_TOKEN ? end : name) - 1;
    while (last_of_type > start && is_qualifier(token_text(tokens, last_of_type)))
        last_of_type--;
    if (token_is(tokens, last_of_type, "&") || token_is(tokens, last_of_type, "&&"))
        refuse(host, "a kernel takes a reference");
    if (name == NO_TOKEN) {
        const char *made_up = arena_printf(&host->edits.arena, " warpback_parameter_%zu", start);
        edit_insert(&host->edits, token_text(tokens, end).data, made_up);
        buf_printf(call, ",%s", made_up);
    } else {
        buf_printf(call, ", %.*s", STR_ARG(token_text(tokens, name)));
    }
    if (token_is(tokens, last_of_type, "..."))
        buf_puts(call, "...");
}

static void pass_parameters(struct host *host, const struct tokens *tokens, size_t open,
                            struct buf *call)
{
    size_t close = tokens->items[open].partner;
    const char *first = token_text(tokens, open).data, *last = token_text(tokens, close).data;
    VEC_EACH (directive, &host->unit->lexed.directives)
        if (directive->tokens.items[0].text.data > first &&
            directive->tokens.items[0].text.data < last)
            refuse(host, "a directive stands among a kernel's parameters");
    for (size_t start = open + 1, at = start, value = NO_TOKEN; at <= close;) {
        size_t after_angles =
            token_is(tokens, at, "<") ? token_skip_angles(tokens, at, close) : NO_TOKEN;
        if (token_is(tokens, at, "=") && value == NO_TOKEN)
            value = at;
        if (at == close || token_is(tokens, at, ",")) {
            pass_parameter(host, tokens, start, MIN(at, value), call);
            start = at + 1, value = NO_TOKEN;
        }
        at = after_angles != NO_TOKEN ? after_angles : token_skip(tokens, at);
    }
}

static void make_stub(struct host *host, const struct tokens *tokens, const struct decl *decl)
{
    size_t close = decl_body_end(tokens, decl);
    struct buf stub = {0};
    buf_puts(&stub, "{ WARPBACK_STUB; ::warpback::launch(warpback_kernel");
    pass_parameters(host, tokens, decl->parameters, &stub);
    buf_puts(&stub, "); ");
    edit_replace(&host->edits, token_text(tokens, decl->body), stub.data);
    unit_drop(host->unit, &host->edits, tokens, decl->body + 1, close);
    buf_release(&stub);
    if (tokens_find(tokens, decl->body, close, "<<<") != NO_TOKEN)
        refuse(host, "a kernel launches a kernel");
}

/* The first token of the expression that ends just before `end`: "ns::kernel<T, 4>", say. */
static size_t callee_start(const struct tokens *tokens, size_t end)
{
    size_t at = end, angles = 0;
    while (at-- > 0 && !token_is(tokens, at, ";")) {
        struct str text = token_text(tokens, at);
        size_t partner = tokens->items[at].partner;
        if (str_is(text, ">") || str_is(text, ">>") || str_is(text, ">>>")) {
            angles += text.len;
        } else if (partner < at && (angles || str_is(text, "]"))) {
            at = partner;
        } else if (angles) {
            angles -= str_is(text, "<");
        } else if (partner < at) {
            bool is_macro = token_is_word(tokens, partner - 1) &&
                            !token_is(tokens, partner - 1, "else") &&
                            !token_is(tokens, partner - 1, "return");
            return partner - is_macro;
        } else if (token_is(tokens, at - 1, "::") && !token_is_word(tokens, at - 2)) {
            return at - 1;
        } else if (token_is(tokens, at - 1, "::") || token_is(tokens, at - 1, "##") ||
                   token_is(tokens, at - 1, ".") || token_is(tokens, at - 1, "->")) {
            at--;
        } else {
            return at;
        }
    }
    return NO_TOKEN;
}

/* Formatters write "<< <" and ">> >", and nvcc takes that. Gives the tokens that it spans. */
static size_t chevron_length(const struct tokens *tokens, size_t at, const char *three)
{
    if (token_is(tokens, at, three))
        return 1;
    return token_is(tokens, at, three + 1) && token_is(tokens, at + 1, three + 2) ? 2 : 0;
}

static void rewrite_launch(struct host *host, const struct tokens *tokens, size_t open)
{
    size_t first = open + chevron_length(tokens, open, "<<<"), close = first;
    while (close < tokens->len && !chevron_length(tokens, close, ">>>") &&
           !token_is(tokens, close, ";"))
        close = token_skip(tokens, close);
    size_t callee = callee_start(tokens, open);
    if (callee == NO_TOKEN || !chevron_length(tokens, close, ">>>")) {
        refuse(host, "a launch could not be read");
        return;
    }
    struct buf configure = {0};
    buf_puts(&configure, "::warpback::configure(");
    tokens_join(&configure, tokens, first, close);
    buf_puts(&configure, ") ? (void)0 : ");
    edit_insert(&host->edits, token_text(tokens, callee).data, configure.data);
    edit_drop(&host->edits, tokens, open, close + chevron_length(tokens, close, ">>>"));
    buf_release(&configure);
}

static void rewrite_statements(struct host *host, const struct tokens *tokens, size_t from,
                               size_t end)
{
    for (size_t at = from; at < end; at++) {
        struct str text = token_text(tokens, at);
        if (chevron_length(tokens, at, "<<<") && !token_is(tokens, at - 1, "operator"))
            rewrite_launch(host, tokens, at);
        else if (token_is(tokens, at - 1, "]") &&
                 (str_is(text, "__device__") || str_is(text, "__host__")))
            refuse(host, "host code has a device lambda");
        else if (token_is(tokens, at + 1, "(") && token_is(tokens, at - 1, ";") &&
                 map_has(&host->kernels, text) && !map_has(&host->host_functions, text))
            refuse(host, "a kernel is called without <<<...>>>");
    }
}

static void rewrite_scope(struct host *host, const struct tokens *tokens, size_t at, size_t end,
                          int depth)
{
    while (at < end) {
        struct decl decl = unit_read_decl(host->unit, tokens, at, end);
        unsigned spaces = decl.kind == DECL_FUNCTION ? unit_spaces(host->unit, tokens, &decl) : 0;
        at = decl.end;
        if ((decl.kind == DECL_SCOPE || decl.kind == DECL_CLASS) && depth < MAX_SCOPE_DEPTH) {
            rewrite_scope(host, tokens, decl.body + 1, decl_body_end(tokens, &decl), depth + 1);
        } else if (spaces & SPACE_KERNEL) {
            map_add(&host->kernels, token_text(tokens, decl.name));
            if (decl.body != NO_TOKEN)
                make_stub(host, tokens, &decl);
        } else if (spaces == SPACE_DEVICE && !decl_has(tokens, &decl, "constexpr")) {
            unit_drop(host->unit, &host->edits, tokens, decl.start, decl.end);
        } else {
            map_add(&host->host_functions, token_text(tokens, decl.name));
            rewrite_statements(host, tokens, decl.body == NO_TOKEN ? decl.start : decl.body,
                               decl.end);
        }
    }
}

static void rewrite_directive(struct host *host, const struct directive *directive)
{
    static const char *const device_only[] = {"cub/",
                                              "cute/",
                                              "cooperative_groups/",
                                              "cuda/pipeline",
                                              "cuda/barrier",
                                              "cuda/ptx",
                                              "cuda_pipeline",
                                              "cuda_awbarrier",
                                              "curand_kernel.h",
                                              "ATen/cuda/Atomic.cuh",
                                              "THC/THCAtomics.cuh"};
    const struct tokens *tokens = &directive->tokens;
    for (size_t i = 0; i < COUNT_OF(device_only); i++)
        if (str_starts_with(directive_include(directive), device_only[i]))
            edit_drop(&host->edits, tokens, 0, tokens->len);
    /* The source must see nvcc's macro, and the headers must not. */
    VEC_EACH (token, tokens)
        if (str_is(token->text, "__CUDACC__"))
            edit_replace(&host->edits, token->text, "WARPBACK_CUDACC");
    if (unit_macro_declares(host->unit, directive))
        rewrite_scope(host, &directive->body, 0, directive->body.len, 0);
    else
        rewrite_statements(host, &directive->body, 0, directive->body.len);
}

bool split_host(const struct unit *unit, struct buf *out, struct error *error)
{
    struct host host = {.unit = unit, .error = error};
    if (unit_mentions(unit, "__managed__"))
        refuse(&host, "it has a __managed__ variable");
    VEC_EACH (directive, &unit->lexed.directives)
        rewrite_directive(&host, directive);
    rewrite_scope(&host, &unit->lexed.code, 0, unit->lexed.code.len, 0);
    edits_apply(&host.edits, unit->lexed.source, out);
    edits_release(&host.edits);
    map_release(&host.kernels);
    map_release(&host.host_functions);
    return !host.refused;
}
