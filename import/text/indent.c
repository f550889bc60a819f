/*
 * The grammar fixes the depth of a line after a colon and of most clauses. Any other line either
 * stays in the open block or leaves it. That is decided by what the rest of the function needs:
 * an `else` to come, an early `return`, a name that only this block binds. Where nothing decides,
 * the likelier reading is taken and the line is named.
 */
#include "import/text/indent.h"

#include "import/text/statements.h"

enum {
    INDENT = 4,
    DEEPEST = 24,
    HORIZON = 250, /* statements looked at on either side, which keeps the time linear */
    MOST_LINES_NAMED = 40,
};

struct scope {
    enum statement_kind kind; /* of its header, or of its current clause */
    size_t first;             /* the header of its first clause */
    size_t header;
    size_t needed_to;   /* statements up to here read a name that only this block binds */
    bool ended;         /* nothing more can follow in this clause */
    bool earlier_ended; /* nor in any earlier clause */
};

struct layout {
    const struct statement *items;
    size_t count;
    bool marks_top_level; /* runs of spaces became one, so column 0 still means something */
    struct scope scopes[DEEPEST];
    size_t depth;
    size_t *depths;
    bool *doubted;
    bool doubt; /* of the statement being placed */
};

static bool is_clause(enum statement_kind kind)
{
    return kind >= STATEMENT_ELIF && kind <= STATEMENT_FINALLY;
}

static bool is_definition(enum statement_kind kind)
{
    return kind == STATEMENT_DEF || kind == STATEMENT_CLASS || kind == STATEMENT_DECORATOR;
}

/* The depth of the body of the innermost open scope of that kind, or 0. */
static size_t innermost(const struct layout *layout, enum statement_kind kind)
{
    size_t depth = layout->depth;
    while (depth && layout->scopes[depth - 1].kind != kind)
        depth--;
    return depth;
}

static bool is_method(const struct layout *layout, size_t at)
{
    static const char *const receivers[] = {"self", "cls", "ctx", NULL};
    for (; at < layout->count && layout->items[at].kind == STATEMENT_DECORATOR; at++)
        if (str_starts_with(layout->items[at].text, "@staticmethod"))
            return true;
    const struct statement *def = at < layout->count ? &layout->items[at] : NULL;
    return def && def->kind == STATEMENT_DEF &&
           ((def->binds.len && str_is_any(def->binds.items[0], receivers)) ||
            (at && str_starts_with(def[-1].text, "@staticmethod")));
}

/* Where the code that can belong to the same function as statement `at` ends. */
static size_t reach(const struct layout *layout, size_t at)
{
    size_t end = at + 1;
    while (end < layout->count && end < at + HORIZON && !is_definition(layout->items[end].kind) &&
           !(layout->marks_top_level && !layout->items[end].indent))
        end++;
    return end;
}

static bool bound_in(const struct layout *layout, size_t from, size_t to, struct str name)
{
    for (size_t i = MAX(from, to - MIN(to, (size_t)HORIZON)); i < to; i++)
        if (names_have(&layout->items[i].binds, name) || str_equal(layout->items[i].name, name))
            return true;
    return false;
}

/* Whether a statement from `at` on can only be in the function that starts at `header`. */
static bool function_goes_on(const struct layout *layout, size_t header, size_t at)
{
    for (size_t i = at, end = at ? reach(layout, at - 1) : 0; i < end; i++) {
        const struct statement *statement = &layout->items[i];
        if (statement->kind == STATEMENT_RETURN || (i == at && is_clause(statement->kind)))
            return true;
        VEC_EACH (name, &statement->reads)
            if (bound_in(layout, header, at, *name) && !bound_in(layout, at, i, *name))
                return true;
    }
    return false;
}

/* A `return` that more of its function follows, so it must be in some block. */
static bool returns_early(const struct layout *layout, size_t at)
{
    size_t function = innermost(layout, STATEMENT_DEF);
    return function && function_goes_on(layout, layout->scopes[function - 1].header, at + 1);
}

/* Whether an `elif` or `else` is to come that no later `if` or `try` would take. */
static bool clause_follows(const struct layout *layout, size_t at)
{
    size_t open = 0;
    for (size_t end = reach(layout, at); at < end; at++) {
        enum statement_kind kind = layout->items[at].kind;
        if (!open && (kind == STATEMENT_ELIF || kind == STATEMENT_ELSE))
            return true;
        open += kind == STATEMENT_IF;
        open -= kind == STATEMENT_ELSE;
    }
    return false;
}

/* Whether the plain statements from `at` lead to one that must be in a branch. */
static bool exit_follows(const struct layout *layout, size_t at)
{
    for (size_t end = reach(layout, at); at < end && !layout->items[at].opens; at++)
        if (layout->items[at].kind >= STATEMENT_RETURN)
            return layout->items[at].kind != STATEMENT_RETURN || returns_early(layout, at);
    return false;
}

static bool jump_follows(const struct layout *layout, size_t at)
{
    for (size_t end = reach(layout, at); at < end && layout->items[at].kind != STATEMENT_LOOP; at++)
        if (layout->items[at].kind == STATEMENT_JUMP)
            return true;
    return false;
}

static bool gathers_from(const struct layout *layout, const struct scope *loop, size_t at)
{
    for (size_t i = at; i < MIN(at + 2, reach(layout, at)); i++)
        VEC_EACH (name, &layout->items[i].reads)
            if (layout->items[i].accumulates && bound_in(layout, loop->header, at, *name))
                return true;
    return false;
}

/* Two calls of one function, such as `self.register(a)` and `self.register(b)`. */
static bool is_twin(const struct statement *a, const struct statement *b)
{
    size_t len = str_find(a->text, "(");
    return len != STR_NOT_FOUND && !a->binds.len &&
           str_equal(str_slice(a->text, 0, len + 1), str_slice(b->text, 0, len + 1));
}

static size_t body_depth(const struct layout *layout, const struct scope *scope)
{
    return (size_t)(scope - layout->scopes) + 1;
}

static bool guess(struct layout *layout, bool stays)
{
    layout->doubt = true;
    return stays;
}

static bool stays_in_function(struct layout *layout, const struct scope *scope, size_t at)
{
    const struct statement *statement = &layout->items[at];
    if (layout->marks_top_level || function_goes_on(layout, scope->header, at))
        return true;
    /* A function that returns nothing: `size = 16` is a setting, `launch(x)` part of it. */
    return guess(layout, statement->kind != STATEMENT_IMPORT && !statement->binds.len);
}

static bool stays_in_block(struct layout *layout, const struct scope *scope, size_t at)
{
    const struct statement *statement = &layout->items[at];
    bool is_last_return = statement->kind == STATEMENT_RETURN && !returns_early(layout, at);
    bool is_branch = scope->kind == STATEMENT_IF || scope->kind == STATEMENT_ELIF;
    if (scope->kind == STATEMENT_TRY || (is_branch && clause_follows(layout, at)) ||
        (scope->kind == STATEMENT_LOOP && jump_follows(layout, at)))
        return true;
    if (scope->kind == STATEMENT_ELSE && scope->earlier_ended && is_last_return)
        return true; /* the two readings do the same */
    if (is_last_return && scope->kind != STATEMENT_WITH)
        return scope->kind == STATEMENT_LOOP ? false : guess(layout, false);
    if (at <= scope->needed_to && scope->kind != STATEMENT_WITH) {
        VEC_EACH (name, &statement->reads)
            if (names_have(&layout->items[scope->header].binds, *name))
                return true;
        return guess(layout, true);
    }
    if (scope->kind == STATEMENT_LOOP)
        return guess(layout, gathers_from(layout, scope, at));
    if (is_twin(statement, statement - 1) && layout->depths[at - 1] == body_depth(layout, scope))
        return guess(layout, !statement->after_blank);
    if (scope->kind == STATEMENT_WITH)
        return guess(layout, !statement->after_blank && !is_last_return);
    if (scope->kind == STATEMENT_ELSE && scope->earlier_ended)
        return guess(layout, !statement->after_blank);
    return guess(layout, exit_follows(layout, at));
}

static bool stays(struct layout *layout, const struct scope *scope, size_t at)
{
    const struct statement *statement = &layout->items[at];
    if (scope->ended)
        return false;
    if (scope->kind == STATEMENT_DEF)
        return stays_in_function(layout, scope, at);
    if (scope->kind != STATEMENT_CLASS)
        return stays_in_block(layout, scope, at);
    size_t next = reach(layout, at);
    return layout->marks_top_level || is_method(layout, next) ||
           (layout->depths[at - 1] == body_depth(layout, scope) &&
            statement->kind != STATEMENT_IMPORT &&
            guess(layout, !statement->after_blank && str_contains(statement->text, ": ")));
}

static bool takes_clause(enum statement_kind open, enum statement_kind clause)
{
    if (clause == STATEMENT_EXCEPT || clause == STATEMENT_FINALLY)
        return open == STATEMENT_TRY || open == STATEMENT_EXCEPT;
    return open == STATEMENT_IF || open == STATEMENT_ELIF ||
           (clause == STATEMENT_ELSE && open == STATEMENT_EXCEPT);
}

static size_t depth_of_clause(struct layout *layout, size_t at)
{
    size_t found = SIZE_MAX, lowest = layout->marks_top_level;
    for (size_t depth = layout->depth; depth-- > lowest;) {
        if (layout->scopes[depth].kind == STATEMENT_DEF)
            break;
        if (!takes_clause(layout->scopes[depth].kind, layout->items[at].kind))
            continue;
        layout->doubt |= found != SIZE_MAX;
        found = found == SIZE_MAX ? depth : found;
    }
    if (found != SIZE_MAX)
        return found;
    layout->doubt = true;
    size_t loop = innermost(layout, STATEMENT_LOOP);
    return loop ? loop - 1 : layout->depth - !!layout->depth;
}

/* Whether the open class has another method to come. */
static bool class_goes_on(const struct layout *layout, size_t at)
{
    for (size_t i = at; i < MIN(layout->count, at + HORIZON); i++) {
        if (layout->items[i].kind == STATEMENT_CLASS)
            return false;
        if (is_method(layout, i))
            return innermost(layout, STATEMENT_CLASS);
    }
    return false;
}

/* A function is inside another if that one has not returned, and goes on after it. */
static bool is_nested(struct layout *layout, size_t function, size_t at)
{
    const struct scope *outer = &layout->scopes[function - 1];
    if (outer->ended)
        return false;
    if (class_goes_on(layout, at))
        return true;
    while (at + 1 < layout->count && layout->items[at].kind == STATEMENT_DECORATOR)
        at++;
    const struct statement *def = &layout->items[at];
    for (size_t i = at + 1, end = reach(layout, at); i < end; i++) {
        if (names_have(&layout->items[i].reads, def->name))
            return true;
        VEC_EACH (name, &layout->items[i].reads)
            if (str_is(*name, "self") && !names_have(&def->binds, *name))
                return true;
    }
    return false;
}

static size_t depth_of_definition(struct layout *layout, size_t at)
{
    size_t class = innermost(layout, STATEMENT_CLASS), function = innermost(layout, STATEMENT_DEF);
    if (function > class + 1 && layout->scopes[function - 1].ended &&
        layout->scopes[function - 2].kind == STATEMENT_DEF)
        function--; /* a sibling of the nested function that has just ended */
    if (layout->items[at - 1].kind == STATEMENT_DECORATOR)
        return layout->depth;
    if (class && is_method(layout, at))
        return class;
    if (function && is_nested(layout, function, at))
        return guess(layout, true) * function;
    size_t depth = innermost(layout, STATEMENT_TRY);
    if (layout->marks_top_level && !depth)
        depth = function && !layout->scopes[function - 1].ended ? function : MAX(class, 1U);
    layout->doubt |= depth > 0;
    return MIN(depth, layout->depth);
}

static size_t choose_depth(struct layout *layout, size_t at)
{
    const struct statement *statement = &layout->items[at];
    if (!at || layout->items[at - 1].opens)
        return layout->depth;
    if (layout->marks_top_level && !statement->indent)
        return 0;
    if (is_clause(statement->kind))
        return depth_of_clause(layout, at);
    if (is_definition(statement->kind))
        return depth_of_definition(layout, at);
    if (str_starts_with(statement->text, "if __name__"))
        return 0;
    size_t depth = layout->depth;
    for (; depth > layout->marks_top_level && !stays(layout, &layout->scopes[depth - 1], at);
         depth--) {
        const struct scope *left = &layout->scopes[depth - 1];
        if (depth > 1 && left->kind == STATEMENT_ELSE && left->ended && left->earlier_ended)
            layout->scopes[depth - 2].ended = true;
    }
    return depth;
}

/* The last statement that reads the value which statement `at` gave to `name`. */
static size_t last_read(const struct layout *layout, size_t at, struct str name)
{
    size_t last = at;
    for (size_t i = at + 1, end = reach(layout, at); i < end; i++) {
        const struct statement *statement = &layout->items[i];
        if (names_have(&statement->reads, name) && statement->kind != STATEMENT_RETURN)
            last = i;
        else if (names_have(&statement->binds, name))
            break;
    }
    return last;
}

/* A later clause goes on until it has bound what the first one did. */
static size_t last_owed_binding(const struct layout *layout, const struct scope *scope)
{
    size_t last = 0, at = scope->header;
    for (size_t i = at + 1, end = reach(layout, at); i < end; i++) {
        const struct statement *statement = &layout->items[i];
        VEC_EACH (name, &statement->binds) {
            bool was_read = false;
            for (size_t j = at + 1; j <= i && !was_read; j++)
                was_read = names_have(&layout->items[j].reads, *name);
            if (!was_read && bound_in(layout, scope->first, at, *name) &&
                !bound_in(layout, at, i, *name))
                last = i;
        }
    }
    return last;
}

static void note_bindings(struct layout *layout, struct scope *scope, size_t at)
{
    size_t function = innermost(layout, STATEMENT_DEF);
    size_t from = function ? layout->scopes[function - 1].header : 0;
    VEC_EACH (name, &layout->items[at].binds) {
        if (at != scope->header && bound_in(layout, from, at, *name))
            continue;
        size_t last = last_read(layout, at, *name);
        scope->needed_to = MAX(scope->needed_to, last);
    }
}

static void enter(struct layout *layout, size_t at, size_t depth)
{
    const struct statement *statement = &layout->items[at];
    struct scope scope = {
        .kind = statement->kind, .first = at, .header = at, .earlier_ended = true};
    if (is_clause(statement->kind) && depth < layout->depth) {
        const struct scope *before = &layout->scopes[depth];
        scope.first = before->first;
        scope.earlier_ended = before->earlier_ended && before->ended;
        scope.needed_to = last_owed_binding(layout, &scope);
    }
    layout->depth = depth;
    struct scope *outer = depth ? &layout->scopes[depth - 1] : NULL;
    /* `if x: return` has no block, but an `else` may still follow it. */
    bool is_one_line = !statement->opens && statement->kind >= STATEMENT_IF &&
                       statement->kind <= STATEMENT_FINALLY;
    if ((statement->opens || is_one_line) && depth < DEEPEST) {
        scope.ended = is_one_line;
        scope.earlier_ended &= !is_one_line;
        layout->scopes[layout->depth++] = scope;
        if (statement->kind != STATEMENT_DEF)
            note_bindings(layout, &layout->scopes[depth], at);
    } else if (outer) {
        outer->ended = statement->kind >= STATEMENT_RETURN;
        if (outer->kind != STATEMENT_DEF && outer->kind != STATEMENT_CLASS)
            note_bindings(layout, outer, at);
    }
}

/* Python rejects it, and no statement is indented by more than one space. */
static bool lost_indentation(const struct program *program)
{
    bool rejected = false;
    VEC_EACH (statement, &program->statements) {
        if (statement->indent > 1 || (statement->indent && statement->text.data[-1] == '\t'))
            return false;
        if (statement > program->statements.items && statement[-1].opens)
            rejected |= statement->indent <= statement[-1].indent;
    }
    return rejected;
}

static void write_lines(const struct program *program, const struct layout *layout, struct buf *out)
{
    VEC_EACH (line, &program->lines) {
        struct str text = line->text;
        if (!line->in_string && str_trim(text).len) {
            size_t depth = line->statement < layout->count ? layout->depths[line->statement] : 0;
            while (str_consume(&text, " "))
                continue;
            bool closes = text.data[0] == ')' || text.data[0] == ']' || text.data[0] == '}';
            if (line->continues)
                depth += (size_t)MIN(MAX(line->brackets, 1), DEEPEST) - closes;
            buf_printf(out, "%*s", (int)depth * INDENT, "");
        }
        buf_add(out, text);
    }
}

static void write_note(const struct layout *layout, struct buf *note)
{
    size_t named = 0;
    buf_puts(note, "indentation restored");
    for (size_t i = 0; i < layout->count; i++)
        if (layout->doubted[i] && named++ < MOST_LINES_NAMED)
            buf_printf(note, "%s%zu", named > 1 ? ", " : "; two readings are possible at line ",
                       layout->items[i].line);
    if (named > MOST_LINES_NAMED)
        buf_printf(note, " and %zu more", named - MOST_LINES_NAMED);
}

bool indent_repair(struct str code, struct buf *repaired, struct buf *note)
{
    struct arena arena = {0};
    struct program program = program_read(&arena, code);
    bool lost = lost_indentation(&program);
    if (lost) {
        struct layout layout = {.items = program.statements.items, .count = program.statements.len};
        layout.depths = arena_alloc(&arena, layout.count * sizeof *layout.depths);
        layout.doubted = arena_alloc(&arena, layout.count * sizeof *layout.doubted);
        VEC_EACH (statement, &program.statements)
            layout.marks_top_level |= statement->indent > 0;
        for (size_t at = 0; at < layout.count; at++) {
            layout.doubt = false;
            layout.depths[at] = choose_depth(&layout, at);
            layout.doubted[at] = layout.doubt;
            enter(&layout, at, layout.depths[at]);
        }
        write_lines(&program, &layout, repaired);
        write_note(&layout, note);
    }
    arena_release(&arena);
    return lost;
}

struct source source_of_copy(struct run *run, struct str code)
{
    struct buf repaired = {0}, note = {0};
    struct source source = {.text = run_text(run, code)};
    if (indent_repair(code, &repaired, &note))
        source = (struct source){.text = run_text(run, buf_str(&repaired)),
                                 .logged = source.text,
                                 .fidelity = FIDELITY_REPAIRED,
                                 .note = run_name(run, buf_str(&note))};
    buf_release(&repaired);
    buf_release(&note);
    return source;
}
