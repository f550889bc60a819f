#include "gpu/build/symbols.h"

#include <dlfcn.h>
#include <string.h>

#define SLOT_SUFFIX "E15warpback_kernel"

typedef char *demangler(const char *name, char *out, size_t *len, int *status);

static demangler *find_demangler(void)
{
    void *library = dlopen("libstdc++.so.6", RTLD_NOW);
    return library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
}

const char *demangle(struct arena *arena, const char *name)
{
    demangler *run = str_starts_with(str_of(name), "_Z") ? find_demangler() : NULL;
    char *spelled = run ? run(name, NULL, NULL, NULL) : NULL;
    struct buf clean = {0};
    for (struct str rest = str_of(spelled ? spelled : name); rest.len;) {
        if (!str_consume(&rest, "(anonymous namespace)::")) {
            buf_putc(&clean, rest.data[0]);
            rest = str_from(rest, 1);
        }
    }
    const char *result = arena_strdup(arena, buf_cstr(&clean));
    buf_release(&clean);
    free(spelled);
    return result;
}

/* Splits "void ns::k<float>(float*)" into "ns::k<float>" and "(float*)". */
static void split_signature(struct str signature, struct str *name, struct str *parameters)
{
    size_t open = signature.len, start;
    for (int depth = 0; str_ends_with(signature, ")") && open-- > 0;)
        if (!(depth += (signature.data[open] == ')') - (signature.data[open] == '(')))
            break;
    open = MIN(open, signature.len);
    int angles = 0;
    for (start = open; start > 0 && (angles || signature.data[start - 1] != ' '); start--)
        angles += (signature.data[start - 1] == '>') - (signature.data[start - 1] == '<');
    *name = str_slice(signature, start, open);
    *parameters = str_from(signature, open);
}

static struct str unqualified(struct str name)
{
    name = str_slice(name, 0, str_find(name, "<"));
    for (size_t colons; (colons = str_find(name, "::")) != STR_NOT_FOUND;)
        name = str_from(name, colons + 2);
    return name;
}

struct declared {
    struct map overloads; /* by function: how many definitions follow its first */
    struct map variables; /* a set */
    bool has_variables;
};

static void note_variables(const struct tokens *code, const struct decl *decl,
                           struct declared *declared)
{
    static const char *const after_name[] = {"[", "=", ",", ";", "{", NULL};
    for (size_t at = decl->head; at < decl->end; at = token_skip(code, at))
        if (token_is_word(code, at) && !token_is(code, at - 1, "=") &&
            str_is_any(token_text(code, at + 1), after_name))
            declared->has_variables |= map_add(&declared->variables, token_text(code, at));
}

static void note_declared(const struct unit *unit, size_t at, size_t end, int depth,
                          struct declared *declared)
{
    const struct tokens *code = &unit->lexed.code;
    while (at < end && depth < MAX_SCOPE_DEPTH) {
        struct decl decl = unit_read_decl(unit, code, at, end);
        unsigned spaces = unit_spaces(unit, code, &decl);
        struct str name = token_text(code, decl.name);
        at = decl.end;
        if (decl.kind == DECL_SCOPE) {
            note_declared(unit, decl.body + 1, decl_body_end(code, &decl), depth + 1, declared);
        } else if (decl.kind == DECL_FUNCTION && decl.body != NO_TOKEN &&
                   spaces & ~(unsigned)SPACE_HOST) {
            map_put(&declared->overloads, name, map_get(&declared->overloads, name) + 1);
        } else if (decl.kind != DECL_FUNCTION && spaces == SPACE_DEVICE &&
                   !decl_has(code, &decl, "__shared__") && !decl_has(code, &decl, "constexpr")) {
            note_variables(code, &decl, declared);
        }
    }
}

/* The slot "_ZZ" ENCODING "E15warpback_kernel" lies in the function "_Z" ENCODING. */
static struct device_symbol kernel_of_slot(struct arena *arena, const struct declared *declared,
                                           struct str slot)
{
    struct str encoding = str_slice(slot, strlen("_ZZ"), slot.len - strlen(SLOT_SUFFIX)), name,
               parameters;
    const char *host = arena_printf(arena, "_Z%.*s", STR_ARG(encoding));
    split_signature(str_of(demangle(arena, host)), &name, &parameters);
    struct str base = unqualified(name);
    if (!parameters.len) /* extern "C" */
        host = arena_copy(arena, base).data;
    bool is_overloaded = parameters.len && map_get(&declared->overloads, base) > 0;
    const char *expression = is_overloaded ? arena_printf(arena, "static_cast<void (*)%.*s>(%.*s)",
                                                          STR_ARG(parameters), STR_ARG(name))
                                           : arena_copy(arena, name).data;
    return (struct device_symbol){
        .host = host, .slot = arena_copy(arena, slot).data, .expression = expression};
}

/* Reads ".size NAME, 16", or ".comm NAME,16,8" for zeroed data. A function's size is no number. */
static bool read_data_symbol(struct str line, struct str *name, size_t *size)
{
    line = str_trim(line);
    if (!str_consume(&line, ".size") && !str_consume(&line, ".comm"))
        return false;
    size_t comma = str_find(line, ",");
    *name = str_trim(str_slice(line, 0, comma));
    *size = comma == STR_NOT_FOUND ? 0 : strtoul(line.data + comma + 1, NULL, 10);
    return *size > 0;
}

bool symbols_find(const struct unit *unit, struct str assembly, struct device_symbols *symbols,
                  struct error *error)
{
    if (!find_demangler())
        return error_set(error, "libstdc++.so.6 cannot be loaded");
    struct declared declared = {0};
    note_declared(unit, 0, unit->lexed.code.len, 0, &declared);

    struct str line, name;
    size_t size;
    while (str_next_line(&assembly, &line)) {
        if (!read_data_symbol(line, &name, &size))
            continue;
        if (str_starts_with(name, "_ZZ") && str_ends_with(name, SLOT_SUFFIX)) {
            VEC_PUSH(symbols, kernel_of_slot(&symbols->arena, &declared, name));
        } else if (declared.has_variables && !str_starts_with(name, "_ZZ")) {
            const char *host = arena_copy(&symbols->arena, name).data;
            const char *spelled = demangle(&symbols->arena, host);
            if (map_has(&declared.variables, unqualified(str_of(spelled))) &&
                unit_mentions(unit, arena_printf(&symbols->arena, "%.*s",
                                                 (int)strcspn(spelled, ":<"), spelled)))
                VEC_PUSH(symbols, (struct device_symbol){
                                      .host = host,
                                      .expression = arena_printf(&symbols->arena, "&%s", spelled),
                                      .size = size});
        }
    }
    map_release(&declared.overloads);
    map_release(&declared.variables);
    return true;
}

void symbols_append_image(const struct device_symbols *symbols, const char *code_path,
                          struct buf *assembly)
{
    /* In the section where cuobjdump looks for it. */
    buf_printf(assembly,
               "\n.section .nv_fatbin,\"a\"\n.balign 8\n.Lwarpback_code: .incbin \"%s\"\n"
               ".section .rodata\n",
               code_path);
    for (size_t i = 0; i < symbols->len; i++)
        buf_printf(assembly, ".Lwarpback_name%zu: .asciz \"%s\"\n", i, symbols->items[i].lowered);
    buf_puts(assembly, ".section .data.rel.ro,\"aw\"\n.balign 8\n.Lwarpback_symbols:\n");
    for (size_t i = 0; i < symbols->len; i++) {
        const struct device_symbol *symbol = &symbols->items[i];
        buf_printf(assembly, ".quad %s, .Lwarpback_name%zu, %s, %zu\n", symbol->host, i,
                   symbol->slot ? symbol->slot : "0", symbol->size);
    }
    buf_printf(assembly, "warpback_image: .quad .Lwarpback_code, %zu, .Lwarpback_symbols\n",
               symbols->len);
}

void symbols_release(struct device_symbols *symbols)
{
    arena_release(&symbols->arena);
    VEC_RELEASE(symbols);
}
