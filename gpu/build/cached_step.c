#include "gpu/build/cached_step.h"

#include <string.h>
#include <sys/stat.h>

#include "core/system/embedded.h"
#include "core/system/files.h"
#include "gpu/sandbox/excuses.h"
#include "gpu/sandbox/session.h"

enum { BUILD_LIMIT_S = 1800, MODULE_LIMIT = 1 << 30 };

/* Raise it when the headers or a stock build would come out otherwise. Fast builds have an id. */
#define BUILD_FORMAT "1 " WARPBACK_VERSION

static struct build_result trouble(struct builder *builder, const char *why)
{
    return (struct build_result){.trouble = arena_strdup(builder->arena, why)};
}

static enum cache_kind cache_kind_of(enum build_step step)
{
    return step == STEP_PRECOMPILE  ? CACHE_HEADERS
           : step == STEP_GENERATOR ? CACHE_SUPPORT
                                    : CACHE_BUILDS;
}

static struct hash key_of(const struct builder *builder, const struct build_request *request)
{
    static const char *const precompiled[] = {"gpu/cxx/types.h", "gpu/cxx/binding.h",
                                              "gpu/cxx/whole.h"};
    bool is_headers = request->step == STEP_PRECOMPILE;
    struct hasher hasher;
    struct buf text = {0};
    hasher_init(&hasher);
    buf_printf(&text, "%s %s %s", BUILD_FORMAT,
               is_headers ? header_set_names[request->headers] : build_step_names[request->step],
               worker_toolchain(builder->worker)->identity);
    for (size_t i = 0; i < COUNT_OF(precompiled); i++)
        hasher_add(&hasher, embedded_text(precompiled[i]));
    if (!is_headers)
        buf_printf(&text, " %s ", builder->arch);
    if (request->extension)
        codec_append(&text, &extension_codec, request->extension);
    if (request->binary)
        codec_append(&text, &binary_codec, request->binary);
    if (request->step == STEP_GENERATOR)
        hasher_add(&hasher, embedded_text("gpu/runtime/draw.cu"));
    if (!is_headers && request->step != STEP_STOCK)
        hasher_add(&hasher, embedded_text("fast-build.id"));
    hasher_add(&hasher, buf_str(&text));
    buf_release(&text);
    return hasher_finish(&hasher);
}

bool step_is_cached(const struct builder *builder, const struct build_request *request)
{
    return cache_has(cache_kind_of(request->step), key_of(builder, request));
}

static void on_event(void *context, struct session *session, const json_t *event)
{
    (void)session;
    const struct builder *builder = context;
    progress_step(builder->progress, STAGE_BUILDING, json_get_string(event, "detail"),
                  (int)json_get_count(event, "done"), (int)json_get_count(event, "total"));
}

static bool keep_module(const struct session *session, const char *draft, struct error *error)
{
    char *from = xasprintf("%s/module.so", session_scratch(session)),
         *to = xasprintf("%s/module.so", draft);
    struct buf module = {0};
    struct stat status;
    /* A link would make us read, on the sandbox's behalf, what it cannot. */
    bool ok = (lstat(from, &status) == 0 && S_ISREG(status.st_mode)) ||
              error_set(error, "the build left no module");
    ok = ok && file_read(from, MODULE_LIMIT, &module, error) &&
         file_write(to, buf_str(&module), error);
    buf_release(&module);
    free(from);
    free(to);
    return ok;
}

/* For a step that has answered without a module. If so, it has judged nothing. */
static bool was_hindered(const struct session *session, const char *into,
                         const struct build_result *result, struct failure *failure)
{
    return excuse_by_output(result->log, failure) ||
           excuse_by_output(str_of(result->why), failure) ||
           (!result->needs && (excuse_by_disk(session_scratch(session), true, failure) ||
                               (into && excuse_by_disk(into, true, failure))));
}

struct build_result step_in_sandbox(struct builder *builder, struct build_request request,
                                    const char *draft)
{
    request.toolchain = worker_toolchain(builder->worker);
    request.support = worker_support(builder->worker);
    request.arch = builder->arch;
    request.into = request.step == STEP_PRECOMPILE ? draft : NULL;
    struct session_spec spec = {
        .also_writable = request.into,
        .includes = request.extension ? builder->includes : (struct strings){0},
        .runs_build_step = request.step != STEP_STOCK,
        .sandbox_optional = builder->sandbox_optional,
        .limit_s = BUILD_LIMIT_S,
        .cancel = builder->progress->watcher.cancel,
        .on_event = on_event,
        .context = builder,
    };
    struct error error;
    struct session *session = session_start(builder->worker, &spec, &error);
    if (!session)
        return trouble(builder, error.message);
    struct build_result result = {0};
    json_t *answer = session_call(session, codec_write(&build_request_codec, &request));
    codec_read(&build_result_codec, answer, builder->arena, &result);
    const char *raised = json_get_string(json_object_get(answer, "error"), "reason");
    struct failure failure;
    if (!answer) {
        result.trouble = arena_printf(builder->arena, "the build %s", session_ending_text(session));
        result.trouble_cause = session_ending(session) == ENDING_KILLED ? CAUSE_KILLED : CAUSE_NONE;
    } else if (raised) {
        result.trouble = arena_printf(builder->arena, "the stock build could not run: %s", raised);
    } else if (!result.ok && was_hindered(session, request.into, &result, &failure)) {
        result = trouble(builder, failure.reason.message);
        result.trouble_cause = failure.cause;
    } else if (result.ok && !request.into && !keep_module(session, draft, &error)) {
        result = trouble(builder, error.message);
    }
    json_decref(answer);
    session_free(session);
    return result;
}

/* An entry's record.json is the step's answer, so a failure is remembered too. Trouble is not. */
static struct build_result publish(struct builder *builder, struct cache_entry *entry,
                                   struct build_result result)
{
    struct error error;
    if (result.trouble)
        return result;
    struct buf text = {0};
    codec_append(&text, &build_result_codec, &result);
    bool ok = file_write(arena_printf(builder->arena, "%s/record.json", entry->draft),
                         buf_str(&text), &error) &&
              cache_publish(entry, &error);
    buf_release(&text);
    return ok ? result : trouble(builder, error.message);
}

static struct build_result read_record(struct builder *builder, const struct cache_entry *entry)
{
    struct build_result result = {.cached = true};
    struct buf text = {0};
    if (!file_read(arena_printf(builder->arena, "%s/record.json", entry->path), SIZE_MAX, &text,
                   &(struct error){0}) ||
        !codec_parse(&build_result_codec, buf_str(&text), builder->arena, &result))
        result = trouble(builder, "the build cache is damaged; run 'warpback cache --clear'");
    buf_release(&text);
    return result;
}

/* --no-cache rebuilds an extension once in a job, however many processes ask for it. */
static bool is_held(const struct builder *builder, struct hash key)
{
    VEC_EACH (entry, &builder->held)
        if (str_starts_with(str_of(hash_hex(key).text), strrchr(entry->path, '/') + 1))
            return true;
    return false;
}

struct build_result cached_step(struct builder *builder, struct build_request request,
                                step_maker *make)
{
    struct cache_entry entry;
    struct error error;
    struct build_result result;
    struct hash key = key_of(builder, &request);
    enum cache_kind kind = cache_kind_of(request.step);
    bool remake = kind == CACHE_BUILDS && builder->no_cache && !is_held(builder, key);
    if (builder->before_build && kind != CACHE_SUPPORT && (remake || !cache_has(kind, key)))
        builder->before_build(builder->context,
                              kind == CACHE_HEADERS || request.step == STEP_STOCK);
    if (!cache_open(&entry, kind, key, remake, builder->progress->watcher.cancel, &error))
        result = trouble(builder, error.message);
    else if (entry.draft)
        result = publish(builder, &entry, make(builder, request, entry.draft));
    else
        result = read_record(builder, &entry);
    result.folder = arena_strdup(builder->arena, entry.path);
    if (entry.draft)
        cache_close(&entry);
    else
        VEC_PUSH(&builder->held, entry);
    return result;
}
