#include "core/query/address.h"

#include <string.h>

#include "core/lex/neighbours.h"
#include "core/query/source_file.h"
#include "core/query/timeline.h"
#include "core/store/kept.h"
#include "core/store/notes.h"
#include "core/store/sql.h"
#include "core/system/files.h"

enum { MATCHES_NAMED = 4, SOURCE_FILE_LIMIT = 256 << 20 };

struct matches {
    int64_t count, key;
    struct buf names;
};

static void collect(struct store *store, const char *sql, const char *name, struct matches *matches)
{
    sqlite3_stmt *row = matches->count ? NULL : sql_prepare(store, sql, "s", name);
    while (sql_step(store, row)) {
        matches->key = sql_count(row, 0);
        if (matches->count++ < MATCHES_NAMED)
            buf_printf(&matches->names, "%s%.*s", matches->names.len ? ", " : "",
                       STR_ARG(sql_bytes(row, 1)));
    }
}

#define SELECT_RUNS                                                                                \
    "SELECT key, id || coalesce(' (' || problem || coalesce(', ' || model, '') || ')', '') FROM "  \
    "runs "

#define SELECT_RENAMED SELECT_RUNS "JOIN overrides ON run = key WHERE field = 'problem' AND "

static void collect_renamed(struct store *store, const char *sql, const char *name,
                            struct matches *matches)
{
    if (store->version >= VERSION_WITH_NOTES)
        collect(store, sql, name, matches);
}

static void collect_kept(struct store *store, const char *path, struct matches *matches)
{
    int64_t key = matches->count || !file_exists(path) ? UNKNOWN : store_kept_run_of(store, path);
    if (key != UNKNOWN)
        *matches = (struct matches){.count = 1, .key = key};
}

static struct run *find_run(struct store *store, const char *name, struct error *error)
{
    struct matches matches = {0};
    if (*name) {
        collect(store, SELECT_RUNS "WHERE id >= ?1 AND id < ?1 || '~'", name, &matches);
        collect_kept(store, name, &matches);
        collect(store, SELECT_RUNS "WHERE lower(problem) IN (lower(?1), lower(?1) || '.py')", name,
                &matches);
        collect_renamed(store, SELECT_RENAMED "lower(logged) = lower(?1)", name, &matches);
        /* Editing a copy must not make the name of its original ambiguous. */
        collect(store,
                SELECT_RUNS "WHERE instr(lower(problem), lower(?1))"
                            " AND (format != '" KEPT_FORMAT "' OR parent_id IS NULL)",
                name, &matches);
        collect(store, SELECT_RUNS "WHERE instr(lower(problem), lower(?1))", name, &matches);
        collect_renamed(store, SELECT_RENAMED "instr(lower(logged), lower(?1))", name, &matches);
    }
    struct run *run = matches.count == 1 ? store_load_run(store, matches.key) : NULL;
    if (!matches.count)
        error_set(error, "no run matches '%s'; %s", name,
                  sql_single(store, sql_prepare(store, "SELECT 1 FROM runs", "")) == UNKNOWN
                      ? NO_RUNS_ADVICE
                      : "'warpback ls' lists them");
    else if (matches.count > 1)
        error_set(error, "'%s' matches %lld runs: %s%s", name, (long long)matches.count,
                  matches.names.data, matches.count > MATCHES_NAMED ? ", ..." : "");
    buf_release(&matches.names);
    store_check(store, error);
    return run;
}

/* The number in a part such as "k3", else UNKNOWN. */
static int64_t numbered_part(const char *part, char letter)
{
    if (part[0] != letter || !part[1] || part[1 + strspn(part + 1, "0123456789")])
        return UNKNOWN;
    return strtoll(part + 1, NULL, 10);
}

struct kernel *run_final_kernel(const struct run *run)
{
    struct kernel *final = run_kernel(run, run->summary.final_kernel);
    return final || run_main_file(run) ? final : run_kernel(run, (int64_t)run->kernels.len);
}

size_t run_gaps_after_final(const struct run *run)
{
    const char *path = run_main_file(run);
    size_t gaps = 0;
    bool follows = false;
    VEC_EACH (turn, &run->turns) {
        VEC_EACH (use, &(*turn)->uses) {
            if (run_kernel(run, (*use)->kernel) && (*use)->kernel == run->summary.final_kernel)
                follows = true, gaps = 0;
            else if ((*use)->kernel == UNKNOWN && follows && path)
                gaps += str_is(str_of((*use)->path), path);
        }
    }
    return gaps;
}

void describe_missing_final(struct buf *out, const struct run *run)
{
    const char *path = run_main_file(run), *slash = path ? strrchr(path, '/') : NULL;
    buf_printf(out, "run %s has no ", run->summary.id);
    if (path)
        buf_printf(out,
                   "final version: %s has only gaps, since the log never shows it whole; "
                   "'import --repo' may supply it",
                   slash ? slash + 1 : path);
    else
        buf_puts(out, "kernel");
}

static bool aim_at_kernel(struct target *target, struct kernel *kernel)
{
    if (!kernel)
        return false;
    target->kind = TARGET_KERNEL;
    target->kernel = kernel;
    target->source = &kernel->source;
    target->name = arena_printf(&target->run->arena, "%s:k%lld", target->run->summary.id,
                                (long long)kernel->number);
    return true;
}

static bool aim_at_final(struct target *target, struct error *error)
{
    struct run *run = target->run;
    if (!aim_at_kernel(target, run_final_kernel(run))) {
        struct buf why = {0};
        describe_missing_final(&why, run);
        error_set(error, "%s", why.data);
        buf_release(&why);
        return false;
    }
    size_t gaps = run_gaps_after_final(run);
    if (gaps)
        target->caveat = arena_printf(&run->arena, "only the last known state: %zu gap%s it", gaps,
                                      gaps == 1 ? " follows" : "s follow");
    return true;
}

static bool aim_at_gap(struct target *target, int64_t number, struct error *error)
{
    struct run *run = target->run;
    struct timeline timeline;
    timeline_init(&timeline, run);
    size_t count = timeline.gaps.len;
    timeline_release(&timeline);
    target->kind = TARGET_GAP;
    target->gap = number;
    target->name = arena_printf(&run->arena, "%s:g%lld", run->summary.id, (long long)number);
    return (number >= 1 && (size_t)number <= count) ||
           error_set(error, "run %s has no g%lld: it has %zu gap%s", run->summary.id,
                     (long long)number, count, count == 1 ? "" : "s");
}

static bool aim_at_best(struct target *target, struct error *error)
{
    struct run *run = target->run;
    struct timeline timeline;
    timeline_init(&timeline, run);
    const struct state *best = timeline_best(&timeline);
    struct state found = best ? *best : (struct state){.kind = STATE_VERSION};
    timeline_release(&timeline);
    if (found.kind == STATE_GAP)
        return aim_at_gap(target, found.number, error);
    return aim_at_kernel(target, run_kernel(run, found.number)) ||
           error_set(error, "run %s has no best version: %s", run->summary.id,
                     best ? "no edit beat the first figure" : "none passed in the log");
}

static bool aim_at_part(struct target *target, const char *part, struct error *error)
{
    struct run *run = target->run;
    const char *id = run->summary.id;
    int64_t kernel = numbered_part(part, 'k'), turn = numbered_part(part, 't');
    target->name = arena_printf(&run->arena, "%s:%s", id, part);
    if (kernel != UNKNOWN)
        return aim_at_kernel(target, run_kernel(run, kernel)) ||
               error_set(error, "run %s has no %s: it has %zu kernel version%s", id, part,
                         run->kernels.len, run->kernels.len == 1 ? "" : "s");
    if (turn != UNKNOWN) {
        target->kind = TARGET_TURN;
        target->turn = run_turn(run, turn);
        return target->turn || error_set(error, "run %s has no turn %s", id, part + 1);
    }
    if (numbered_part(part, 'g') != UNKNOWN)
        return aim_at_gap(target, numbered_part(part, 'g'), error);
    if (strcmp(part, "final") == 0)
        return aim_at_final(target, error);
    if (strcmp(part, "best") == 0)
        return aim_at_best(target, error);
    if (strcmp(part, "ref") == 0) {
        target->kind = TARGET_REFERENCE;
        target->source = &run->reference;
        return text_exists(&run->reference.text) || error_set(error, "run %s has no reference", id);
    }
    return error_set(error, "unknown part ':%s'; use tN, kN, gN, final, best or ref", part);
}

bool address_resolve(struct store *store, const char *address, struct target *target,
                     struct error *error)
{
    const char *colon = strrchr(address, ':');
    char *name = colon ? xasprintf("%.*s", (int)(colon - address), address) : xstrdup(address);
    *target = (struct target){.run = find_run(store, name, error)};
    free(name);
    if (!target->run)
        return false;
    target->name = target->run->summary.id;
    if (!colon || aim_at_part(target, colon + 1, error))
        return true;
    target_release(target);
    return false;
}

static bool aim_at_turns_kernel(struct target *target, struct error *error)
{
    const struct turn *turn = target->turn;
    for (size_t i = turn->uses.len; i-- > 0;)
        if (aim_at_kernel(target, run_kernel(target->run, turn->uses.items[i]->kernel)))
            return true;
    return error_set(error, "%s has no kernel%s", target->name,
                     turn->uses.len ? ": the log lost its text" : "");
}

/* The reference of NAME.py or NAME.cu is NAME.ref.py, if that is there. */
static void read_reference_beside(struct run *run, const char *path)
{
    const char *dot = strrchr(path, '.');
    const char *beside =
        arena_printf(&run->arena, "%.*s.ref.py", (int)(dot ? dot - path : 0), path);
    struct buf text = {0};
    struct error absent;
    if (dot && file_read(beside, SOURCE_FILE_LIMIT, &text, &absent))
        run->reference.text = run_text(run, buf_str(&text));
    buf_release(&text);
}

static bool aim_at_file(struct target *target, const char *path, struct error *error)
{
    struct buf text = {0};
    struct arena scratch = {0};
    bool ok = file_read(path, SOURCE_FILE_LIMIT, &text, error);
    struct str whole = buf_str(&text);
    ok = ok && source_file_bundle(&scratch, path, &whole, NULL, error);
    if (ok) {
        struct run *run = run_new();
        struct kernel *kernel = run_intern_kernel(run, whole);
        kernel->path = arena_strdup(&run->arena, path);
        read_reference_beside(run, path);
        *target = (struct target){.kind = TARGET_KERNEL,
                                  .run = run,
                                  .kernel = kernel,
                                  .source = &kernel->source,
                                  .name = kernel->path,
                                  .is_file = true};
    }
    arena_release(&scratch);
    buf_release(&text);
    return ok;
}

bool address_resolve_source(struct store *store, const char *address, struct target *target,
                            struct error *error)
{
    *target = (struct target){0};
    if (file_exists(address))
        return aim_at_file(target, address, error);
    if (!address_resolve(store, address, target, error))
        return strpbrk(address, "/.") && !strchr(address, ':') &&
                       strstr(error->message, "no run matches")
                   ? error_set(error, "'%s' is neither a file nor a run", address)
                   : false;
    bool ok = true;
    if (target->kind == TARGET_RUN)
        ok = aim_at_final(target, error);
    else if (target->kind == TARGET_TURN)
        ok = aim_at_turns_kernel(target, error);
    else if (target->kind == TARGET_GAP)
        ok =
            error_set(error, "%s is a gap, whose text is not known; 'warpback show' gives its edit",
                      target->name);
    if (ok)
        store_text(store, target->run, &target->source->text);
    if (ok && store_check(store, error))
        return true;
    target_release(target);
    return false;
}

bool address_resolve_note(struct store *store, const char *address, struct arena *arena,
                          struct note *note, struct error *error)
{
    struct target target;
    if (!address_resolve(store, address, &target, error))
        return false;
    struct note place = note_on_run(arena_strdup(arena, target.run->summary.id));
    if (target.turn)
        place.turn = target.turn->number;
    if (target.kernel) {
        place.kernel = target.kernel->number;
        place.sha256 = store_version_hash(store, arena, target.run->summary.key, place.kernel);
    }
    *note = store_find_note(store, arena, place);
    bool ok = (target.kind != TARGET_GAP && target.kind != TARGET_REFERENCE) ||
              error_set(error, "%s takes no note; a run, a turn (RUN:tN) and a version (RUN:kN) do",
                        target.name);
    target_release(&target);
    return ok;
}

struct bundle source_files(struct run *run, const struct kernel *kernel, struct str text)
{
    const char *path = !kernel ? "reference.py" : kernel->path ? kernel->path : "kernel";
    text = text.data ? text : str_of("");
    return bundle_unpack(&run->arena, text,
                         is_bundle(text) ? path : entry_name(&run->arena, path, text));
}

void target_release(struct target *target)
{
    run_free(target->run);
    *target = (struct target){0};
}
