#include "gpu/build/builder.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "core/embedded.h"
#include "core/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/session.h"
#include "gpu/usage.h"

enum { BUILD_LIMIT_S = 1800, MODULE_LIMIT = 1 << 30, PLENTY_OF_CORES = 8 };

#define PLENTY_OF_MEMORY ((int64_t)32 << 30)

/* Raise it when the headers or a stock build would come out otherwise. Fast builds have an id. */
#define BUILD_FORMAT "1 " WARPBACK_VERSION

static json_t *trouble(const char *why)
{
    return json_pack("{so}", "trouble", json_of_string(why));
}

static struct hash key_of(const struct builder *builder, const char *kind, const json_t *extension)
{
    static const char *const precompiled[] = {"gpu/cxx/types.h", "gpu/cxx/binding.h",
                                              "gpu/cxx/whole.h"};
    struct hasher hasher;
    struct buf text = {0};
    hasher_init(&hasher);
    buf_printf(&text, "%s %s ", BUILD_FORMAT, kind);
    json_append(&text, json_object_get(worker_toolchain(builder->worker), "identity"));
    for (size_t i = 0; i < COUNT_OF(precompiled); i++)
        hasher_add(&hasher, embedded_text(precompiled[i]));
    if (extension) {
        buf_printf(&text, " %s ", builder->arch);
        json_append(&text, extension);
        if (strcmp(kind, "stock") != 0)
            hasher_add(&hasher, embedded_text("fast-build.id"));
    }
    hasher_add(&hasher, buf_str(&text));
    buf_release(&text);
    return hasher_finish(&hasher);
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

/* Runs `request` in a sandbox and takes it over. What it builds ends up in the entry's draft. */
static json_t *run_step(struct builder *builder, json_t *request, const struct cache_entry *entry)
{
    bool is_stock = json_object_get(request, "op"), is_headers = json_object_get(request, "into");
    struct session_spec spec = {
        .also_writable = is_headers ? entry->draft : NULL,
        .runs_build_step = !is_stock,
        .sandbox_optional = builder->sandbox_optional,
        .limit_s = BUILD_LIMIT_S,
        .cancel = builder->progress->watcher.cancel,
        .on_event = on_event,
        .context = builder,
    };
    struct error error;
    struct session *session = session_start(builder->worker, &spec, &error);
    json_object_set_new(request, "toolchain", json_deep_copy(worker_toolchain(builder->worker)));
    json_put_string(request, "support", worker_support(builder->worker));
    json_put_string(request, "arch", builder->arch);
    json_t *answer = session ? session_call(session, json_incref(request)) : NULL;
    if (session && !answer)
        error_set(&error, "the build %s", session_ending_text(session));
    if (answer && !is_headers && json_get_flag(answer, "ok") &&
        !keep_module(session, entry->draft, &error)) {
        json_decref(answer);
        answer = NULL;
    }
    session_free(session);
    json_decref(request);
    return answer ? answer : trouble(error.message);
}

static bool blames_the_machine(const json_t *answer)
{
    static const char *const signs[] = {"No space left on device", "Disk quota exceeded",
                                        "Cannot allocate memory",  "Killed signal terminated",
                                        "unsupported GNU version", "failed to open libnvrtc"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (str_contains(json_get_str(answer, "log"), signs[i]))
            return true;
    return false;
}

/* An entry's record.json is the step's answer, so a failure is remembered too. Trouble is not. */
static json_t *publish(struct cache_entry *entry, json_t *answer)
{
    struct error error;
    if (json_object_get(answer, "trouble"))
        return answer;
    struct buf text = {0};
    char *path = xasprintf("%s/record.json", entry->draft);
    json_append(&text, answer);
    bool ok = !blames_the_machine(answer) ||
              error_set(&error, "this machine failed the build: %.*s",
                        STR_ARG(first_error_line(json_get_str(answer, "log"))));
    if (!ok || !file_write(path, buf_str(&text), &error) || !cache_publish(entry, &error)) {
        json_decref(answer);
        answer = trouble(error.message);
    }
    free(path);
    buf_release(&text);
    return answer;
}

static json_t *read_record(const struct cache_entry *entry)
{
    char *path = xasprintf("%s/record.json", entry->path);
    json_t *record = json_load_file(path, JSON_ALLOW_NUL, NULL);
    free(path);
    if (record)
        json_object_set_new(record, "cached", json_true());
    return record ? record : trouble("the build cache is damaged; run 'warpback cache --clear'");
}

/* --no-cache rebuilds an extension once in a job, however many processes ask for it. */
static bool is_held(const struct builder *builder, struct hash key)
{
    VEC_EACH (entry, &builder->held)
        if (str_starts_with(str_of(hash_hex(key).text), strrchr(entry->path, '/') + 1))
            return true;
    return false;
}

/* Takes over `request`. */
typedef json_t *maker(struct builder *builder, json_t *request, const struct cache_entry *entry);

/* What to find in the cache, and how to make it if it is missing. */
struct order {
    enum cache_shelf shelf;
    const char *kind;
    const json_t *input; /* the rest of its key, or NULL */
    bool is_slow;
    maker *make;
    json_t *request; /* is taken over */
};

/* The entry's record, with its folder as `path`; made first if it is missing. */
static json_t *through_cache(struct builder *builder, struct order order)
{
    struct cache_entry entry;
    struct error error;
    json_t *record;
    struct hash key = key_of(builder, order.kind, order.input);
    bool remake = order.shelf == SHELF_BUILDS && builder->no_cache && !is_held(builder, key);
    if (builder->before_build && order.shelf != SHELF_SUPPORT &&
        (remake || !cache_has(order.shelf, key)))
        builder->before_build(builder->context, order.is_slow);
    if (!cache_open(&entry, order.shelf, key, remake, builder->progress->watcher.cancel, &error))
        record = trouble(error.message);
    else if (entry.draft)
        record = publish(&entry, order.make(builder, json_incref(order.request), &entry));
    else
        record = read_record(&entry);
    json_put_string(record, "path", entry.path);
    if (entry.draft)
        cache_close(&entry);
    else
        VEC_PUSH(&builder->held, entry);
    json_decref(order.request);
    return record;
}

static json_t *make_headers(struct builder *builder, json_t *request,
                            const struct cache_entry *entry)
{
    json_put_string(request, "into", entry->draft);
    return run_step(builder, request, entry);
}

static json_t *headers_record(struct builder *builder, const char *set)
{
    double start = seconds_now();
    json_t *record = through_cache(
        builder,
        (struct order){.shelf = SHELF_HEADERS,
                       .kind = set,
                       .is_slow = true,
                       .make = make_headers,
                       .request = json_pack("{ss ss}", "step", "precompile", "headers", set)});
    builder->header_seconds += seconds_now() - start;
    return record;
}

static void *precompile_whole(void *context)
{
    json_decref(headers_record(context, "whole"));
    builder_release(context);
    return NULL;
}

/* The first kernel that does not compile needs the whole set, and a spare core makes it free. */
static json_t *first_headers_record(struct builder *builder)
{
    struct progress unseen = {.watcher.cancel = builder->progress->watcher.cancel};
    struct builder helper = {.worker = builder->worker,
                             .sandbox_optional = builder->sandbox_optional,
                             .progress = &unseen};
    pthread_t thread;
    bool helped = core_count() >= PLENTY_OF_CORES && usable_memory() >= PLENTY_OF_MEMORY &&
                  !cache_has(SHELF_HEADERS, key_of(builder, "slim", NULL)) &&
                  pthread_create(&thread, NULL, precompile_whole, &helper) == 0;
    json_t *record = headers_record(builder, "slim");
    double start = seconds_now();
    if (helped)
        pthread_join(thread, NULL);
    builder->header_seconds += seconds_now() - start;
    return record;
}

/* Adds the set's folder to the request. Gives the failure, or NULL. */
static json_t *supply_headers(struct builder *builder, const char *set, json_t *request)
{
    bool is_slim = strcmp(set, "slim") == 0;
    json_t *record = is_slim ? first_headers_record(builder) : headers_record(builder, set);
    if (json_get_flag(record, "ok"))
        json_object_set(json_object_get(request, "header_folders"), set,
                        json_object_get(record, "path"));
    else if (is_slim && !json_object_get(record, "trouble"))
        json_object_set_new(request, "avoid_slim", json_true()); /* headers that we cannot cut */
    else
        return record;
    json_decref(record);
    return NULL;
}

/* Runs a step, and again with the whole set of headers if it asks for that. */
static json_t *make_with_headers(struct builder *builder, json_t *request,
                                 const struct cache_entry *entry)
{
    json_object_set_new(request, "header_folders", json_object());
    json_t *answer = supply_headers(builder, "slim", request);
    for (int attempt = 0; !answer && attempt < 2; attempt++) {
        progress_step(builder->progress, STAGE_BUILDING, "nvrtc", 0, 0);
        answer = run_step(builder, json_deep_copy(request), entry);
        if (json_member_is(answer, "needs", "whole")) {
            json_decref(answer);
            answer = supply_headers(builder, "whole", request);
        }
    }
    json_decref(request);
    return answer ? answer : trouble("the fast build lacks its headers");
}

static json_t *make_stock(struct builder *builder, json_t *request, const struct cache_entry *entry)
{
    progress_step(builder->progress, STAGE_BUILDING, "stock build with nvcc; this takes a minute",
                  0, 0);
    return run_step(builder, request, entry);
}

static json_t *build_record(struct builder *builder, const char *kind, const json_t *extension,
                            json_t *request)
{
    bool is_stock = strcmp(kind, "stock") == 0;
    json_t *same = json_deep_copy(extension);
    json_object_del(same, "failed_to_load");
    json_object_set_new(request, "extension", same);
    return through_cache(builder,
                         (struct order){SHELF_BUILDS, kind, same, is_stock,
                                        is_stock ? make_stock : make_with_headers, request});
}

static json_t *fast_record(struct builder *builder, const json_t *extension)
{
    const char *failed_to_load = json_get_string(extension, "failed_to_load");
    if (failed_to_load && (strcmp(builder->choice, "nvrtc") == 0 ||
                           !missing_symbol_is_sure(str_of(failed_to_load), extension)))
        return json_pack("{ss ss sb}", "why", "the fast build does not load", "log", failed_to_load,
                         "cached", true);
    /* If that is sure, the runner gets the same module again, and lets the loader's error stand. */
    json_t *record = build_record(builder, "nvrtc", extension, json_pack("{ss}", "step", "build"));
    if (json_get_flag(record, "ok") && json_get_flag(record, "slim")) {
        json_t *headers = headers_record(builder, "slim");
        json_object_set_new(
            record, "inline_library",
            json_sprintf("%s/libwarpback-inline.so", json_get_string(headers, "path")));
        json_decref(headers);
    }
    return record;
}

/* The record of a compile error, if the source that was refused is surely to blame; else NULL. */
static json_t *sure_error_record(struct builder *builder, const json_t *extension,
                                 const json_t *refused)
{
    if (!json_get_string(refused, "rejected"))
        return NULL;
    json_t *record = build_record(builder, "blame", extension,
                                  json_pack("{ss sO sO*}", "step", "blame", "rejected",
                                            json_object_get(refused, "rejected"), "log",
                                            json_object_get(refused, "log")));
    if (!json_get_flag(record, "sure") || json_object_get(record, "trouble")) {
        json_decref(record);
        return NULL;
    }
    char *error = placed_error(json_get_str(record, "log"), json_get_string(refused, "rejected"));
    json_put_string(record, "error", error);
    json_put_string(record, "builder", "nvrtc");
    free(error);
    return record;
}

/* The source that the fast build rejected is compiled first. */
static json_t *stock_record(struct builder *builder, const json_t *extension, const json_t *refused,
                            const char *refusal)
{
    progress_provisional(builder->progress, refusal ? refusal : "");
    json_t *record = build_record(builder, "stock", extension,
                                  json_pack("{ss ss?}", "op", "stock_build", "suspect",
                                            json_get_string(refused, "rejected")));
    progress_provisional(builder->progress, "");
    if (!json_get_flag(record, "ok") && !json_object_get(record, "trouble"))
        json_put_str(record, "error", first_error_line(json_get_str(record, "log")));
    json_put_string(record, "builder", "stock");
    json_put_string(record, "fallback", refusal);
    return record;
}

static char *refusal_of(const json_t *record)
{
    struct str diagnostic = first_error_line(json_get_str(record, "log"));
    return xasprintf(
        "%.*s%s%.*s",
        STR_ARG(json_get_str(record, json_object_get(record, "trouble") ? "trouble" : "why")),
        diagnostic.len ? ": " : "", STR_ARG(diagnostic));
}

static json_t *choose_and_build(struct builder *builder, const json_t *extension)
{
    if (strcmp(builder->choice, "stock") == 0)
        return stock_record(builder, extension, NULL, NULL);
    json_t *fast = fast_record(builder, extension), *record;
    json_put_string(fast, "builder", "nvrtc");
    if (json_get_flag(fast, "ok"))
        return fast;
    char *refusal = refusal_of(fast);
    if (strcmp(builder->choice, "nvrtc") == 0 || progress_cancelled(builder->progress)) {
        record = json_incref(fast);
        json_object_set_new(record, "trouble",
                            json_sprintf("the fast build refused it: %s", refusal));
    } else if (!(record = sure_error_record(builder, extension, fast))) {
        record = stock_record(builder, extension, fast, refusal);
    }
    free(refusal);
    json_decref(fast);
    return record;
}

json_t *builder_build(struct builder *builder, const json_t *extension)
{
    const json_t *toolchain = worker_toolchain(builder->worker);
    const char *missing = json_get_string(
        toolchain, json_get_flag(extension, "with_cuda") ? "missing_for_cuda" : "missing_for_cpp");
    double start = seconds_now() - builder->header_seconds;
    json_t *record = missing ? trouble(missing) : choose_and_build(builder, extension);
    if (json_get_flag(record, "ok"))
        json_object_set_new(record, "module",
                            json_sprintf("%s/module.so", json_get_string(record, "path")));
    double seconds = seconds_now() - builder->header_seconds - start;
    json_put_number(record, "seconds", seconds);
    builder->uncached_seconds += json_get_flag(record, "cached") ? 0 : seconds;
    return record;
}

char *builder_generator(struct builder *builder)
{
    json_t *source = json_of_str(embedded_text("gpu/runtime/draw.cu"));
    json_t *record = through_cache(
        builder,
        (struct order){.shelf = SHELF_SUPPORT,
                       .kind = "generator",
                       .input = source,
                       .make = run_step,
                       .request = json_pack("{ss sO}", "step", "generator", "source", source)});
    char *path = json_get_flag(record, "ok")
                     ? xasprintf("%s/module.so", json_get_string(record, "path"))
                     : NULL;
    json_decref(record);
    json_decref(source);
    return path;
}

void builder_release(struct builder *builder)
{
    VEC_EACH (entry, &builder->held)
        cache_close(entry);
    VEC_RELEASE(&builder->held);
}
