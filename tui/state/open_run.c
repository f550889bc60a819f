#include "tui/state/open_run.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/lex/layout.h"
#include "core/model/ending.h"
#include "core/query/address.h"
#include "core/store/notes.h"
#include "core/store/replays.h"
#include "tui/state/background.h"

enum { MANY_VERSIONS = 300 };

struct lineage_work {
    int64_t key;
    bool is_long;
    struct lineage *lineage;
    size_t count;
};

static const char *final_tag(const struct run *run)
{
    if (run_was_submitted(&run->summary))
        return "submitted";
    return run_gaps_after_final(run) ? "last known" : "final";
}

struct open_run *open_run_new(struct store *store, struct run *run)
{
    if (!run)
        return NULL;
    struct open_run *open = xmalloc(sizeof *open);
    *open = (struct open_run){.store = store, .run = run, .final_tag = final_tag(run), .users = 1};
    open->facts = xcalloc(run->kernels.len + 1, sizeof *open->facts);
    timeline_init(&open->timeline, run);
    return open;
}

struct open_run *open_run_share(struct open_run *run)
{
    run->users++;
    return run;
}

static void forget_replays(struct open_run *run)
{
    for (size_t i = 0; i <= run->run->kernels.len; i++) {
        result_free(run->facts[i].replay);
        run->facts[i].replay = NULL;
        run->facts[i].replay_is_read = false;
    }
}

void open_run_drop(struct open_run *run)
{
    if (!run || --run->users)
        return;
    forget_replays(run);
    background_drop(run->tracing);
    buf_release(&run->explanation);
    free(run->facts);
    timeline_release(&run->timeline);
    run_free(run->run);
    free(run);
}

void open_run_refresh(struct open_run *run)
{
    forget_replays(run);
    store_read_notes(run->store, &run->run->arena, &run->run->summary, 1);
}

struct str open_run_text(struct open_run *run, struct text *text)
{
    return store_text(run->store, run->run, text);
}

bool open_run_text_holds(struct open_run *run, struct text text, const struct find_term *term)
{
    struct run *scratch = run_new();
    bool holds = find_term_is_in(term, store_text(run->store, scratch, &text));
    run_free(scratch);
    return holds;
}

struct version version_of(struct open_run *run, int64_t kernel)
{
    bool exists = kernel == REFERENCE ? text_exists(&run->run->reference.text)
                                      : run_kernel(run->run, kernel) != NULL;
    return exists ? (struct version){run, kernel} : (struct version){0};
}

void version_keep(struct version *kept, struct version version)
{
    if (version.run)
        open_run_share(version.run);
    open_run_drop(kept->run);
    *kept = version;
}

bool version_equal(struct version a, struct version b)
{
    return a.run && b.run && a.kernel == b.kernel &&
           a.run->run->summary.key == b.run->run->summary.key;
}

struct kernel *version_kernel(struct version version)
{
    return run_kernel(version.run->run, version.kernel);
}

const struct state *version_state(struct version version)
{
    return version.run->timeline.versions[version.kernel];
}

struct source *version_source(struct version version)
{
    struct kernel *kernel = version_kernel(version);
    return kernel ? &kernel->source : &version.run->run->reference;
}

struct str version_text(struct version version)
{
    struct str text = open_run_text(version.run, &version_source(version)->text);
    return text.data ? text : str_of("");
}

static bool lays_code_out;

bool code_is_laid_out(void)
{
    return lays_code_out;
}

void code_set_laid_out(bool is_laid_out)
{
    lays_code_out = is_laid_out;
}

struct str version_shown_text(struct version version)
{
    struct str *laid_out = &version.run->facts[version.kernel].laid_out;
    if (lays_code_out && !laid_out->data)
        *laid_out =
            lay_out_code(&version.run->run->arena, version_text(version), version_path(version));
    return lays_code_out ? *laid_out : version_text(version);
}

const char *version_path(struct version version)
{
    const struct kernel *kernel = version_kernel(version);
    return kernel ? kernel->path : NULL;
}

static void trace(struct store *store, void *work)
{
    struct lineage_work *tracing = work;
    /* A long run takes a second or more, so only one is traced at once, at low priority. */
    static pthread_mutex_t long_one = PTHREAD_MUTEX_INITIALIZER;
    if (tracing->is_long) {
        setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MAX - 1);
        pthread_mutex_lock(&long_one);
    }
    struct run *run = store_load_run(store, tracing->key);
    if (run) {
        tracing->lineage = run_lineage(store, run);
        tracing->count = run->kernels.len;
    }
    run_free(run);
    if (tracing->is_long)
        pthread_mutex_unlock(&long_one);
}

static void release_tracing(void *work)
{
    free(((struct lineage_work *)work)->lineage);
}

const struct lineage *version_lineage(struct version version)
{
    static const struct background_ops ops = {trace, release_tracing};
    struct open_run *run = version.run;
    if (version.kernel == REFERENCE || run->run->kernels.len < 2)
        return NULL;
    if (!run->tracing) {
        struct lineage_work *work = xmalloc(sizeof *work);
        *work = (struct lineage_work){.key = run->run->summary.key,
                                      .is_long = run->run->kernels.len > MANY_VERSIONS};
        run->tracing = background_start(run->store, &ops, work);
    }
    const struct lineage_work *done = background_result(run->tracing);
    return done && (size_t)version.kernel <= done->count ? &done->lineage[version.kernel - 1]
                                                         : NULL;
}

struct version version_before(struct version version)
{
    const struct lineage *lineage = version_lineage(version);
    if (lineage && run_kernel(version.run->run, lineage->parent))
        return version_of(version.run, lineage->parent);
    struct str path = str_of(version_path(version));
    for (int64_t earlier = version.kernel - 1; earlier >= 1; earlier--)
        if (str_equal(path, str_of(run_kernel(version.run->run, earlier)->path)))
            return version_of(version.run, earlier);
    return version.kernel == REFERENCE ? (struct version){0}
                                       : version_of(version.run, version.kernel - 1);
}

const struct replay_result *version_replay(struct version version)
{
    struct version_facts *facts = &version.run->facts[version.kernel];
    if (!facts->replay_is_read && version.kernel != REFERENCE && version.run->run->summary.key)
        facts->replay =
            store_counted_replay(version.run->store, version.run->run, version_kernel(version));
    facts->replay_is_read = true;
    return facts->replay;
}
