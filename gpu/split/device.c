/* The device side of a CUDA source. NVRTC takes no host code, so only what is needed stays. */
#include "gpu/split/unit.h"

enum device_need { NEVER, IF_NAMED, ALWAYS };

struct candidate {
    struct decl decl;
    enum device_need need;
    bool kept;
};

struct device {
    const struct unit *unit;
    VEC(struct candidate) candidates;
    struct map wanted; /* a set: the words that kept code uses */
    struct edits edits;
    bool has_virtual;
};

static void want_word(struct device *device, struct str word, int depth)
{
    if (depth > MAX_SCOPE_DEPTH || !map_add(&device->wanted, word))
        return;
    for (const struct directive *macro = unit_macro(device->unit, word); macro;
         macro = macro->redefinition)
        VEC_EACH (token, &macro->body)
            want_word(device, token->text, depth + 1);
}

static void want_range(struct device *device, const struct tokens *tokens, size_t from, size_t end)
{
    for (; from < end; from++)
        if (token_is_word(tokens, from))
            want_word(device, token_text(tokens, from), 0);
}

static bool is_host_function(const struct device *device, const struct tokens *tokens,
                             const struct decl *decl)
{
    bool is_defaulted = token_is(tokens, decl->head_end + 1, "default") ||
                        token_is(tokens, decl->head_end + 1, "delete");
    return decl->kind == DECL_FUNCTION && !is_defaulted && !decl_has(tokens, decl, "constexpr") &&
           !(unit_spaces(device->unit, tokens, decl) & ~(unsigned)SPACE_HOST);
}

/* Whether device code lacks this namespace: gpu/cxx/device has std and at, but no inner ones. */
static bool names_host_namespace(const struct tokens *tokens, size_t at)
{
    static const char *const outer_only[] = {"std", "at", "c10", "torch", NULL};
    static const char *const host_only[] = {"py", "pybind11", "thrust", NULL};
    struct str name = token_text(tokens, at);
    return str_is_any(name, host_only) ||
           (str_is_any(name, outer_only) && token_is(tokens, at + 1, "::"));
}

static enum device_need need_of(const struct device *device, const struct tokens *code,
                                const struct decl *decl)
{
    static const char *const compile_time[] = {"const",     "constexpr", "typedef", "using",
                                               "namespace", "struct",    "class"};
    if (unit_spaces(device->unit, code, decl) & ~(unsigned)SPACE_HOST)
        return ALWAYS;
    if (token_is(code, decl->head, "using") && token_is(code, decl->head + 1, "namespace"))
        return names_host_namespace(code, decl->head + 2) ? NEVER : ALWAYS;
    if (decl->kind != DECL_OTHER)
        return is_host_function(device, code, decl) ? NEVER : IF_NAMED;
    /* NVRTC would let device code read a host's constant array, which nvcc does not. */
    if (decl_has(code, decl, "[") && !decl_has(code, decl, "typedef"))
        return NEVER;
    for (size_t i = 0; i < COUNT_OF(compile_time); i++)
        if (decl_has(code, decl, compile_time[i]))
            return IF_NAMED;
    return NEVER;
}

static void collect(struct device *device, size_t at, size_t end, int depth)
{
    const struct tokens *code = &device->unit->lexed.code;
    while (at < end) {
        struct decl decl = unit_read_decl(device->unit, code, at, end);
        at = decl.end;
        if (decl.kind == DECL_SCOPE && depth < MAX_SCOPE_DEPTH)
            collect(device, decl.body + 1, decl_body_end(code, &decl), depth + 1);
        else
            VEC_PUSH(&device->candidates,
                     (struct candidate){.decl = decl, .need = need_of(device, code, &decl)});
    }
}

static bool is_wanted(const struct device *device, size_t token)
{
    const struct tokens *code = &device->unit->lexed.code;
    return token_is_word(code, token) && map_has(&device->wanted, token_text(code, token));
}

/* Whether it declares a wanted name: its own, an enumerator's, or a later declarator's. */
static bool declares_wanted(const struct device *device, const struct decl *decl)
{
    static const char *const anonymous[] = {"struct", "union", "enum", "class",
                                            "int",    "float", "void", NULL};
    const struct tokens *code = &device->unit->lexed.code;
    if (is_wanted(device, decl->name) && !str_is_any(token_text(code, decl->name), anonymous))
        return true;
    for (size_t at = decl->head; decl->kind != DECL_FUNCTION && at < decl->end;) {
        bool precedes_name =
            token_is(code, at, ",") || token_is(code, at, "{") || token_is(code, at, "}");
        size_t next = decl->kind == DECL_ENUM ? at + 1 : token_skip(code, at);
        if (precedes_name && is_wanted(device, next))
            return true;
        if (token_is(code, at, "(") && token_is(code, at + 1, "*") && is_wanted(device, at + 2))
            return true;
        at = next;
    }
    return false;
}

static void keep(struct device *device, const struct tokens *tokens, const struct decl *decl,
                 int depth);

/* Everything in a class or in a macro's body stays, but for host functions. */
static void keep_all_but_host_functions(struct device *device, const struct tokens *tokens,
                                        size_t at, size_t end, int depth)
{
    while (at < end) {
        struct decl member = unit_read_decl(device->unit, tokens, at, end);
        at = member.end;
        device->has_virtual |= decl_has(tokens, &member, "virtual");
        if (is_host_function(device, tokens, &member))
            unit_drop(device->unit, &device->edits, tokens, member.start, member.end);
        else
            keep(device, tokens, &member, depth + 1);
    }
}

static void keep(struct device *device, const struct tokens *tokens, const struct decl *decl,
                 int depth)
{
    if ((decl->kind == DECL_CLASS || decl->kind == DECL_SCOPE) && depth < MAX_SCOPE_DEPTH) {
        want_range(device, tokens, decl->start, decl->body);
        keep_all_but_host_functions(device, tokens, decl->body + 1, decl_body_end(tokens, decl),
                                    depth);
        return;
    }
    want_range(device, tokens, decl->start, decl->end);
    /* PyTorch passes --expt-relaxed-constexpr, which lets device code call these. */
    size_t relaxed = decl->kind == DECL_FUNCTION ? decl_find(tokens, decl, "constexpr") : NO_TOKEN;
    if (relaxed != NO_TOKEN && !unit_spaces(device->unit, tokens, decl))
        edit_insert(&device->edits, token_text(tokens, relaxed).data, "__host__ __device__ ");
}

static void keep_needed(struct device *device)
{
    const struct tokens *code = &device->unit->lexed.code;
    for (bool grew = true; grew;) {
        grew = false;
        VEC_EACH (candidate, &device->candidates) {
            if (!candidate->kept &&
                (candidate->need == ALWAYS ||
                 (candidate->need == IF_NAMED && declares_wanted(device, &candidate->decl)))) {
                keep(device, code, &candidate->decl, 0);
                candidate->kept = grew = true;
            }
        }
    }
    VEC_EACH (candidate, &device->candidates)
        if (!candidate->kept)
            unit_drop(device->unit, &device->edits, code, candidate->decl.start,
                      candidate->decl.end);
}

bool split_device(const struct unit *unit, struct str also, struct buf *out, struct error *error)
{
    struct device device = {.unit = unit};
    while (also.len)
        want_word(&device, cpp_next_token(&also).text, 0);
    VEC_EACH (directive, &unit->lexed.directives) {
        /* The builder puts the headers that NVRTC can read in front. */
        if (str_is(directive->name, "include"))
            edit_drop(&device.edits, &directive->tokens, 0, directive->tokens.len);
        else if (unit_macro_declares(unit, directive))
            keep_all_but_host_functions(&device, &directive->body, 0, directive->body.len, 0);
    }
    collect(&device, 0, unit->lexed.code.len, 0);
    keep_needed(&device);
    edits_apply(&device.edits, unit->lexed.source, out);
    edits_release(&device.edits);
    VEC_RELEASE(&device.candidates);
    map_release(&device.wanted);
    return !device.has_virtual ||
           error_set(error, "device code uses a class with virtual functions");
}
