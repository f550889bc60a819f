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

struct open_scope {
    enum statement_kind kind; /* of its header, or of its current clause */
    size_t first;             /* the header of its first clause */
    size_t header;
    size_t needed_to;   /* statements up to here read a name that only this block binds */
    bool ended;         /* nothing more can follow in this clause */
    bool earlier_ended; /* nor in any earlier clause */
};

struct indenter {
    const struct statement *items;
    size_t count;
    bool marks_top_level; /* runs of spaces became one, so column 0 still means something */
    struct open_scope scopes[DEEPEST];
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
static size_t innermost(const struct indenter *indenter, enum statement_kind kind)
{
    size_t depth = indenter->depth;
    while (depth && indenter->scopes[depth - 1].kind != kind)
        depth--;
    return depth;
}

static bool is_method(const struct indenter *indenter, size_t at)
{
    static const char *const receivers[] = {"self", "cls", "ctx", NULL};
    for (; at < indenter->count && indenter->items[at].kind == STATEMENT_DECORATOR; at++)
        if (str_starts_with(indenter->items[at].text, "@staticmethod"))
            return true;
    const struct statement *def = at < indenter->count ? &indenter->items[at] : NULL;
    return def && def->kind == STATEMENT_DEF &&
           ((def->binds.len && str_is_any(def->binds.items[0], receivers)) ||
            (at && str_starts_with(def[-1].text, "@staticmethod")));
}

/* Where the code that can belong to the same function as statement `at` ends. */
static size_t reach(const struct indenter *indenter, size_t at)
{
    size_t end = at + 1;
    while (end < indenter->count && end < at + HORIZON &&
           !is_definition(indenter->items[end].kind) &&
           !(indenter->marks_top_level && !indenter->items[end].indent))
        end++;
    return end;
}

static bool bound_in(const struct indenter *indenter, size_t from, size_t to, struct str name)
{
    for (size_t i = MAX(from, to - MIN(to, (size_t)HORIZON)); i < to; i++)
        if (names_have(&indenter->items[i].binds, name) || str_equal(indenter->items[i].name, name))
            return true;
    return false;
}

/* Whether a statement from `at` on can only be in the function that starts at `header`. */
static bool function_goes_on(const struct indenter *indenter, size_t header, size_t at)
{
    for (size_t i = at, end = at ? reach(indenter, at - 1) : 0; i < end; i++) {
        const struct statement *statement = &indenter->items[i];
        if (statement->kind == STATEMENT_RETURN || (i == at && is_clause(statement->kind)))
            return true;
        VEC_EACH (name, &statement->reads)
            if (bound_in(indenter, header, at, *name) && !bound_in(indenter, at, i, *name))
                return true;
    }
    return false;
}

/* A `return` that more of its function follows, so it must be in some block. */
static bool returns_early(const struct indenter *indenter, size_t at)
{
    size_t function = innermost(indenter, STATEMENT_DEF);
    return function && function_goes_on(indenter, indenter->scopes[function - 1].header, at + 1);
}

/* Whether an `elif` or `else` is to come that no later `if` or `try` would take. */
static bool clause_follows(const struct indenter *indenter, size_t at)
{
    size_t open = 0;
    for (size_t end = reach(indenter, at); at < end; at++) {
        enum statement_kind kind = indenter->items[at].kind;
        if (!open && (kind == STATEMENT_ELIF || kind == STATEMENT_ELSE))
            return true;
        open += kind == STATEMENT_IF;
        open -= kind == STATEMENT_ELSE;
    }
    return false;
}

/* Whether the plain statements from `at` lead to one that must be in a branch. */
static bool exit_follows(const struct indenter *indenter, size_t at)
{
    for (size_t end = reach(indenter, at); at < end && !indenter->items[at].opens; at++)
        if (indenter->items[at].kind >= STATEMENT_RETURN)
            return indenter->items[at].kind != STATEMENT_RETURN || returns_early(indenter, at);
    return false;
}

static bool jump_follows(const struct indenter *indenter, size_t at)
{
    for (size_t end = reach(indenter, at); at < end && indenter->items[at].kind != STATEMENT_LOOP;
         at++)
        if (indenter->items[at].kind == STATEMENT_JUMP)
            return true;
    return false;
}

static bool gathers_from(const struct indenter *indenter, const struct open_scope *loop, size_t at)
{
    for (size_t i = at; i < MIN(at + 2, reach(indenter, at)); i++)
        VEC_EACH (name, &indenter->items[i].reads)
            if (indenter->items[i].accumulates && bound_in(indenter, loop->header, at, *name))
                return true;
    return false;
}

/* Two calls of one function, such as `self.register(a)` and `self.register(b)`. */
static bool calls_same_function(const struct statement *a, const struct statement *b)
{
    size_t len = str_find(a->text, "(");
    return len != STR_NOT_FOUND && !a->binds.len &&
           str_equal(str_slice(a->text, 0, len + 1), str_slice(b->text, 0, len + 1));
}

static size_t body_depth(const struct indenter *indenter, const struct open_scope *scope)
{
    return (size_t)(scope - indenter->scopes) + 1;
}

static bool guess(struct indenter *indenter, bool stays)
{
    indenter->doubt = true;
    return stays;
}

static bool stays_in_function(struct indenter *indenter, const struct open_scope *scope, size_t at)
{
    const struct statement *statement = &indenter->items[at];
    if (indenter->marks_top_level || function_goes_on(indenter, scope->header, at))
        return true;
    /* After a function with no return, `size = 16` is likelier outside it, `launch(x)` inside. */
    return guess(indenter, statement->kind != STATEMENT_IMPORT && !statement->binds.len);
}

static bool stays_in_block(struct indenter *indenter, const struct open_scope *scope, size_t at)
{
    const struct statement *statement = &indenter->items[at];
    bool is_last_return = statement->kind == STATEMENT_RETURN && !returns_early(indenter, at);
    bool is_branch = scope->kind == STATEMENT_IF || scope->kind == STATEMENT_ELIF;
    if (scope->kind == STATEMENT_TRY || (is_branch && clause_follows(indenter, at)) ||
        (scope->kind == STATEMENT_LOOP && jump_follows(indenter, at)))
        return true;
    if (scope->kind == STATEMENT_ELSE && scope->earlier_ended && is_last_return)
        return true; /* the two readings do the same */
    if (is_last_return && scope->kind != STATEMENT_WITH)
        return scope->kind == STATEMENT_LOOP ? false : guess(indenter, false);
    if (at <= scope->needed_to && scope->kind != STATEMENT_WITH) {
        VEC_EACH (name, &statement->reads)
            if (names_have(&indenter->items[scope->header].binds, *name))
                return true;
        return guess(indenter, true);
    }
    if (scope->kind == STATEMENT_LOOP)
        return guess(indenter, gathers_from(indenter, scope, at));
    if (calls_same_function(statement, statement - 1) &&
        indenter->depths[at - 1] == body_depth(indenter, scope))
        return guess(indenter, !statement->after_blank);
    if (scope->kind == STATEMENT_WITH)
        return guess(indenter, !statement->after_blank && !is_last_return);
    if (scope->kind == STATEMENT_ELSE && scope->earlier_ended)
        return guess(indenter, !statement->after_blank);
    return guess(indenter, exit_follows(indenter, at));
}

static bool stays(struct indenter *indenter, const struct open_scope *scope, size_t at)
{
    const struct statement *statement = &indenter->items[at];
    if (scope->ended)
        return false;
    if (scope->kind == STATEMENT_DEF)
        return stays_in_function(indenter, scope, at);
    if (scope->kind != STATEMENT_CLASS)
        return stays_in_block(indenter, scope, at);
    size_t next = reach(indenter, at);
    return indenter->marks_top_level || is_method(indenter, next) ||
           (indenter->depths[at - 1] == body_depth(indenter, scope) &&
            statement->kind != STATEMENT_IMPORT &&
            guess(indenter, !statement->after_blank && str_contains(statement->text, ": ")));
}

static bool takes_clause(enum statement_kind open, enum statement_kind clause)
{
    if (clause == STATEMENT_EXCEPT || clause == STATEMENT_FINALLY)
        return open == STATEMENT_TRY || open == STATEMENT_EXCEPT;
    return open == STATEMENT_IF || open == STATEMENT_ELIF ||
           (clause == STATEMENT_ELSE && open == STATEMENT_EXCEPT);
}

static size_t depth_of_clause(struct indenter *indenter, size_t at)
{
    size_t found = SIZE_MAX, lowest = indenter->marks_top_level;
    for (size_t depth = indenter->depth; depth-- > lowest;) {
        if (indenter->scopes[depth].kind == STATEMENT_DEF)
            break;
        if (!takes_clause(indenter->scopes[depth].kind, indenter->items[at].kind))
            continue;
        indenter->doubt |= found != SIZE_MAX;
        found = found == SIZE_MAX ? depth : found;
    }
    if (found != SIZE_MAX)
        return found;
    indenter->doubt = true;
    size_t loop = innermost(indenter, STATEMENT_LOOP);
    return loop ? loop - 1 : indenter->depth - !!indenter->depth;
}

/* Whether the open class has another method to come. */
static bool class_goes_on(const struct indenter *indenter, size_t at)
{
    for (size_t i = at; i < MIN(indenter->count, at + HORIZON); i++) {
        if (indenter->items[i].kind == STATEMENT_CLASS)
            return false;
        if (is_method(indenter, i))
            return innermost(indenter, STATEMENT_CLASS);
    }
    return false;
}

/* A function is inside another if that one has not returned, and goes on after it. */
static bool is_nested(struct indenter *indenter, size_t function, size_t at)
{
    const struct open_scope *outer = &indenter->scopes[function - 1];
    if (outer->ended)
        return false;
    if (class_goes_on(indenter, at))
        return true;
    while (at + 1 < indenter->count && indenter->items[at].kind == STATEMENT_DECORATOR)
        at++;
    const struct statement *def = &indenter->items[at];
    for (size_t i = at + 1, end = reach(indenter, at); i < end; i++) {
        if (names_have(&indenter->items[i].reads, def->name))
            return true;
        VEC_EACH (name, &indenter->items[i].reads)
            if (str_is(*name, "self") && !names_have(&def->binds, *name))
                return true;
    }
    return false;
}

static size_t depth_of_definition(struct indenter *indenter, size_t at)
{
    size_t class = innermost(indenter, STATEMENT_CLASS),
           function = innermost(indenter, STATEMENT_DEF);
    if (function > class + 1 && indenter->scopes[function - 1].ended &&
        indenter->scopes[function - 2].kind == STATEMENT_DEF)
        function--; /* a sibling of the nested function that has just ended */
    if (indenter->items[at - 1].kind == STATEMENT_DECORATOR)
        return indenter->depth;
    if (class && is_method(indenter, at))
        return class;
    if (function && is_nested(indenter, function, at))
        return guess(indenter, true) * function;
    size_t depth = innermost(indenter, STATEMENT_TRY);
    if (indenter->marks_top_level && !depth)
        depth = function && !indenter->scopes[function - 1].ended ? function : MAX(class, 1U);
    indenter->doubt |= depth > 0;
    return MIN(depth, indenter->depth);
}

static size_t choose_depth(struct indenter *indenter, size_t at)
{
    const struct statement *statement = &indenter->items[at];
    if (!at || indenter->items[at - 1].opens)
        return indenter->depth;
    if (indenter->marks_top_level && !statement->indent)
        return 0;
    if (is_clause(statement->kind))
        return depth_of_clause(indenter, at);
    if (is_definition(statement->kind))
        return depth_of_definition(indenter, at);
    if (str_starts_with(statement->text, "if __name__"))
        return 0;
    size_t depth = indenter->depth;
    for (; depth > indenter->marks_top_level && !stays(indenter, &indenter->scopes[depth - 1], at);
         depth--) {
        const struct open_scope *left = &indenter->scopes[depth - 1];
        if (depth > 1 && left->kind == STATEMENT_ELSE && left->ended && left->earlier_ended)
            indenter->scopes[depth - 2].ended = true;
    }
    return depth;
}

/* The last statement that reads the value which statement `at` gave to `name`. */
static size_t last_read(const struct indenter *indenter, size_t at, struct str name)
{
    size_t last = at;
    for (size_t i = at + 1, end = reach(indenter, at); i < end; i++) {
        const struct statement *statement = &indenter->items[i];
        if (names_have(&statement->reads, name) && statement->kind != STATEMENT_RETURN)
            last = i;
        else if (names_have(&statement->binds, name))
            break;
    }
    return last;
}

/* A later clause goes on until it has bound what the first one did. */
static size_t last_owed_binding(const struct indenter *indenter, const struct open_scope *scope)
{
    size_t last = 0, at = scope->header;
    for (size_t i = at + 1, end = reach(indenter, at); i < end; i++) {
        const struct statement *statement = &indenter->items[i];
        VEC_EACH (name, &statement->binds) {
            bool was_read = false;
            for (size_t j = at + 1; j <= i && !was_read; j++)
                was_read = names_have(&indenter->items[j].reads, *name);
            if (!was_read && bound_in(indenter, scope->first, at, *name) &&
                !bound_in(indenter, at, i, *name))
                last = i;
        }
    }
    return last;
}

static void note_bindings(struct indenter *indenter, struct open_scope *scope, size_t at)
{
    size_t function = innermost(indenter, STATEMENT_DEF);
    size_t from = function ? indenter->scopes[function - 1].header : 0;
    VEC_EACH (name, &indenter->items[at].binds) {
        if (at != scope->header && bound_in(indenter, from, at, *name))
            continue;
        size_t last = last_read(indenter, at, *name);
        scope->needed_to = MAX(scope->needed_to, last);
    }
}

static void enter(struct indenter *indenter, size_t at, size_t depth)
{
    const struct statement *statement = &indenter->items[at];
    struct open_scope scope = {
        .kind = statement->kind, .first = at, .header = at, .earlier_ended = true};
    if (is_clause(statement->kind) && depth < indenter->depth) {
        const struct open_scope *before = &indenter->scopes[depth];
        scope.first = before->first;
        scope.earlier_ended = before->earlier_ended && before->ended;
        scope.needed_to = last_owed_binding(indenter, &scope);
    }
    indenter->depth = depth;
    struct open_scope *outer = depth ? &indenter->scopes[depth - 1] : NULL;
    /* `if x: return` has no block, but an `else` may still follow it. */
    bool is_one_line = !statement->opens && statement->kind >= STATEMENT_IF &&
                       statement->kind <= STATEMENT_FINALLY;
    if ((statement->opens || is_one_line) && depth < DEEPEST) {
        scope.ended = is_one_line;
        scope.earlier_ended &= !is_one_line;
        indenter->scopes[indenter->depth++] = scope;
        if (statement->kind != STATEMENT_DEF)
            note_bindings(indenter, &indenter->scopes[depth], at);
    } else if (outer) {
        outer->ended = statement->kind >= STATEMENT_RETURN;
        if (outer->kind != STATEMENT_DEF && outer->kind != STATEMENT_CLASS)
            note_bindings(indenter, outer, at);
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

static void write_lines(const struct program *program, const struct indenter *indenter,
                        struct buf *out)
{
    VEC_EACH (line, &program->lines) {
        struct str text = line->text;
        if (!line->in_string && str_trim(text).len) {
            size_t depth =
                line->statement < indenter->count ? indenter->depths[line->statement] : 0;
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

static void write_note(const struct indenter *indenter, struct buf *note)
{
    size_t named = 0;
    buf_puts(note, "indentation restored");
    for (size_t i = 0; i < indenter->count; i++)
        if (indenter->doubted[i] && named++ < MOST_LINES_NAMED)
            buf_printf(note, "%s%zu", named > 1 ? ", " : "; two readings are possible at line ",
                       indenter->items[i].line);
    if (named > MOST_LINES_NAMED)
        buf_printf(note, " and %zu more", named - MOST_LINES_NAMED);
}

bool indent_repair(struct str code, struct buf *repaired, struct buf *note)
{
    struct arena arena = {0};
    struct program program = program_read(&arena, code);
    bool lost = lost_indentation(&program);
    if (lost) {
        struct indenter indenter = {.items = program.statements.items,
                                    .count = program.statements.len};
        indenter.depths = arena_alloc(&arena, indenter.count * sizeof *indenter.depths);
        indenter.doubted = arena_alloc(&arena, indenter.count * sizeof *indenter.doubted);
        VEC_EACH (statement, &program.statements)
            indenter.marks_top_level |= statement->indent > 0;
        for (size_t at = 0; at < indenter.count; at++) {
            indenter.doubt = false;
            indenter.depths[at] = choose_depth(&indenter, at);
            indenter.doubted[at] = indenter.doubt;
            enter(&indenter, at, indenter.depths[at]);
        }
        write_lines(&program, &indenter, repaired);
        write_note(&indenter, note);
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
