#include "core/model/model.h"

#include <string.h>

const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_CORRECT] = "correct",
    [VERDICT_WRONG] = "wrong",
    [VERDICT_COMPILE_ERROR] = "compile_error",
    [VERDICT_RUNTIME_ERROR] = "runtime_error",
    [VERDICT_TIMEOUT] = "timeout",
    [VERDICT_COMPILED] = "compiled",
    [VERDICT_NOT_RUN] = "not_run",
};
const char *const fidelity_names[FIDELITY_COUNT] = {"exact", "repaired", "doubtful"};
const char *const block_kind_names[BLOCK_KIND_COUNT] = {"input", "reasoning", "text", "feedback",
                                                        "note"};
const char *const call_status_names[CALL_STATUS_COUNT] = {"unanswered", "ok", "failed"};
const char *const fault_names[FAULT_COUNT] = {NULL, "model", "machine", "harness", "undecided"};

enum verdict verdict_from_name(const char *name)
{
    for (int verdict = VERDICT_CORRECT; name && verdict < VERDICT_COUNT; verdict++)
        if (strcmp(verdict_names[verdict], name) == 0)
            return (enum verdict)verdict;
    return VERDICT_UNKNOWN;
}

bool verdict_shows_it_built(enum verdict verdict)
{
    return verdict == VERDICT_CORRECT || verdict == VERDICT_COMPILED || verdict == VERDICT_WRONG ||
           verdict == VERDICT_RUNTIME_ERROR;
}

bool verdict_is_failure(enum verdict verdict)
{
    return verdict == VERDICT_WRONG || verdict == VERDICT_COMPILE_ERROR ||
           verdict == VERDICT_RUNTIME_ERROR || verdict == VERDICT_TIMEOUT;
}

const char *run_title(const struct run_summary *run)
{
    if (run->problem || !run->source)
        return run->problem ? run->problem : run->id;
    /* Sweeps often give every log one name, in a folder named after its problem. */
    const char *last = strrchr(run->source, '/');
    const char *before = last ? memrchr(run->source, '/', (size_t)(last - run->source)) : NULL;
    return before ? before + 1 : run->source;
}

bool run_has_kernelbench_number(const struct run_summary *run)
{
    struct str harness = str_of(run->harness);
    return run->level != UNKNOWN && run->problem_number != UNKNOWN &&
           (str_starts_with_any(harness, NAMES("kernelbench", "ai-cuda-engineer", "cuda-l1")) ||
            (str_is(harness, "popcornbench") && str_is(str_of(run->variant), "original")));
}

bool run_is_kept(const struct run_summary *run)
{
    return str_is(str_of(run->format), KEPT_FORMAT);
}

static int by_key(const void *key, const void *run)
{
    int64_t a = *(const int64_t *)key, b = ((const struct run_summary *)run)->key;
    return (a > b) - (a < b);
}

struct run_summary *run_with_key(struct run_summary *runs, size_t count, int64_t key)
{
    return count ? bsearch(&key, runs, count, sizeof *runs, by_key) : NULL;
}

/* A page rounds both times to one step. Other logs keep three digits of each. */
struct label logged_reference_label(const struct logged *logged)
{
    bool is_on_step = fabs(remainder(logged->ref_time_us, 2 * logged->rounding_us)) < 1e-6;
    return format_logged_time(logged->ref_time_us, is_on_step ? logged->rounding_us : 0);
}

double logged_least_speedup(const struct logged *logged)
{
    double rounding = logged->rounding_us;
    return is_coarse(logged->time_us, rounding) &&
                   fabs(logged->speedup * logged->time_us / logged->ref_time_us - 1) < 1e-9
               ? (logged->ref_time_us - rounding) / (logged->time_us + rounding)
               : logged->speedup;
}

struct label logged_speedup_label(const struct logged *logged)
{
    return logged_least_speedup(logged) < logged->speedup ? format_rough_speedup(logged->speedup)
                                                          : format_speedup(logged->speedup);
}

struct run *run_new(void)
{
    struct run *run = xcalloc(1, sizeof *run);
    run->summary = (struct run_summary){
        .level = UNKNOWN,
        .problem_number = UNKNOWN,
        .logged = LOGGED_NOTHING,
        .wall_s = NAN,
        .max_turns = UNKNOWN,
        .tokens_in = UNKNOWN,
        .tokens_out = UNKNOWN,
        .final_kernel = UNKNOWN,
        .model_s = NAN,
        .tools_s = NAN,
        .best_kernel = UNKNOWN,
        .best_us = NAN,
        .best_rounding_us = NAN,
    };
    return run;
}

void run_free(struct run *run)
{
    if (!run)
        return;
    spill_release(&run->spill);
    arena_release(&run->arena);
    free(run);
}

struct turn *run_add_turn(struct run *run, int64_t number)
{
    struct turn *turn = arena_alloc(&run->arena, sizeof *turn);
    turn->number = number;
    turn->wall_s = turn->model_s = turn->tools_s = NAN;
    turn->tokens_in = turn->tokens_out = UNKNOWN;
    ARENA_PUSH(&run->arena, &run->turns, turn);
    return turn;
}

struct block *run_add_block(struct run *run, struct turn *turn, enum block_kind kind,
                            struct str body)
{
    struct block *block = arena_alloc(&run->arena, sizeof *block);
    *block = (struct block){.kind = kind, .text = run_text(run, body)};
    ARENA_PUSH(&run->arena, &turn->blocks, block);
    return block;
}

struct call *run_add_call(struct run *run, struct turn *turn, const char *tool)
{
    struct call *call = arena_alloc(&run->arena, sizeof *call);
    call->tool = arena_strdup(&run->arena, tool);
    call->logged = LOGGED_NOTHING;
    ARENA_PUSH(&run->arena, &turn->calls, call);
    return call;
}

struct use *run_add_use(struct run *run, struct turn *turn, int64_t call, int64_t kernel)
{
    struct use *use = arena_alloc(&run->arena, sizeof *use);
    *use = (struct use){.call = call, .kernel = kernel, .previous = UNKNOWN};
    use->restored_turn = use->restored_use = UNKNOWN;
    ARENA_PUSH(&run->arena, &turn->uses, use);
    return use;
}

void run_add_metric(struct run *run, struct metrics *metrics, struct metric metric)
{
    metric.section = arena_strdup(&run->arena, metric.section);
    metric.name = arena_strdup(&run->arena, metric.name);
    metric.unit = arena_strdup(&run->arena, metric.unit);
    metric.text = arena_strdup(&run->arena, metric.text);
    ARENA_PUSH(&run->arena, metrics, metric);
}

struct kernel *run_append_kernel(struct run *run)
{
    struct kernel *kernel = arena_alloc(&run->arena, sizeof *kernel);
    kernel->number = (int64_t)run->kernels.len + 1;
    kernel->logged = LOGGED_NOTHING;
    ARENA_PUSH(&run->arena, &run->kernels, kernel);
    return kernel;
}

struct text run_text(struct run *run, struct str body)
{
    return body.data ? run_hashed_text(run, body, hash_of(body)) : (struct text){0};
}

struct text run_hashed_text(struct run *run, struct str body, struct hash hash)
{
    struct hash *sha256 = arena_alloc(&run->arena, sizeof *sha256);
    *sha256 = hash;
    struct str copy = spill_copy(&run->spill, body);
    return (struct text){.body = copy.data ? copy : arena_copy(&run->arena, body),
                         .sha256 = sha256};
}

const char *run_name(struct run *run, struct str name)
{
    return name.len && name.data[0] ? arena_copy(&run->arena, name).data : NULL;
}

const char *run_id_for(struct run *run, struct str identity)
{
    return arena_printf(&run->arena, "%.*s", RUN_ID_LEN, hash_hex(hash_of(identity)).text);
}

struct kernel *run_intern_kernel(struct run *run, struct str body)
{
    struct hash sha256 = hash_of(body);
    VEC_EACH (known, &run->kernels) {
        const struct text *text = &(*known)->source.text;
        if (text->sha256 ? memcmp(text->sha256, &sha256, sizeof sha256) == 0
                         : str_equal(text->body, body))
            return *known;
    }
    struct kernel *kernel = run_append_kernel(run);
    kernel->source.text = run_text(run, body.data ? body : str_of(""));
    return kernel;
}

struct kernel *run_kernel(const struct run *run, int64_t number)
{
    return number >= 1 && (size_t)number <= run->kernels.len ? run->kernels.items[number - 1]
                                                             : NULL;
}

struct turn *run_turn(const struct run *run, int64_t number)
{
    VEC_EACH (turn, &run->turns)
        if ((*turn)->number == number)
            return *turn;
    return NULL;
}

const struct call *run_next_call(const struct run *run, struct call_cursor *cursor)
{
    for (; cursor->turn < run->turns.len; cursor->turn++, cursor->call = 0) {
        const struct turn *turn = run->turns.items[cursor->turn];
        if (cursor->call < turn->calls.len)
            return turn->calls.items[cursor->call++];
        spill_evict(&run->spill, cursor->turn);
    }
    return NULL;
}

const char *run_main_file(const struct run *run)
{
    VEC_EACH (fact, &run->metrics)
        if (str_is(str_of(fact->section), "agent") && str_is(str_of(fact->name), "main_file"))
            return fact->text;
    return NULL;
}

void run_set_main_file(struct run *run, const char *path)
{
    run_add_metric(run, &run->metrics, (struct metric){"agent", "main_file", NAN, .text = path});
}
