#include "gpu/build/order.h"

#include <string.h>
#include <sys/stat.h>

#include "core/system/embedded.h"
#include "core/system/files.h"
#include "gpu/build/diagnostics.h"
#include "gpu/sandbox/session.h"

enum { BUILD_LIMIT_S = 1800, MODULE_LIMIT = 1 << 30 };

/* Raise it when the headers or a stock build would come out otherwise. Fast builds have an id. */
#define BUILD_FORMAT "1 " WARPBACK_VERSION

json_t *order_trouble(const char *why)
{
    return json_pack("{so}", "trouble", json_of_string(why));
}

struct hash order_key(const struct builder *builder, const char *kind, const json_t *extension)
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

json_t *order_run_step(struct builder *builder, json_t *request, const struct cache_entry *entry)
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
    return answer ? answer : order_trouble(error.message);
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
        answer = order_trouble(error.message);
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
    return record ? record
                  : order_trouble("the build cache is damaged; run 'warpback cache --clear'");
}

/* --no-cache rebuilds an extension once in a job, however many processes ask for it. */
static bool is_held(const struct builder *builder, struct hash key)
{
    VEC_EACH (entry, &builder->held)
        if (str_starts_with(str_of(hash_hex(key).text), strrchr(entry->path, '/') + 1))
            return true;
    return false;
}

json_t *order_fill(struct builder *builder, struct order order)
{
    struct cache_entry entry;
    struct error error;
    json_t *record;
    struct hash key = order_key(builder, order.kind, order.input);
    bool remake = order.shelf == SHELF_BUILDS && builder->no_cache && !is_held(builder, key);
    if (builder->before_build && order.shelf != SHELF_SUPPORT &&
        (remake || !cache_has(order.shelf, key)))
        builder->before_build(builder->context, order.is_slow);
    if (!cache_open(&entry, order.shelf, key, remake, builder->progress->watcher.cancel, &error))
        record = order_trouble(error.message);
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
