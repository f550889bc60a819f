#include "gpu/build/headers.h"

#include <pthread.h>
#include <string.h>

#include "core/system/machine.h"
#include "core/system/thread.h"
#include "gpu/build/order.h"

enum { PLENTY_OF_CORES = 8 };

#define PLENTY_OF_MEMORY ((int64_t)32 << 30)

static json_t *make_headers(struct builder *builder, json_t *request,
                            const struct cache_entry *entry)
{
    json_put_string(request, "into", entry->draft);
    return order_run_step(builder, request, entry);
}

json_t *headers_record(struct builder *builder, const char *set)
{
    double start = seconds_now();
    json_t *record = order_fill(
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
    bool helped = allowance().cores >= PLENTY_OF_CORES && allowance().bytes >= PLENTY_OF_MEMORY &&
                  !cache_has(SHELF_HEADERS, order_key(builder, "slim", NULL)) &&
                  pthread_create(&thread, NULL, precompile_whole, &helper) == 0;
    json_t *record = headers_record(builder, "slim");
    double start = seconds_now();
    if (helped)
        pthread_join(thread, NULL);
    builder->header_seconds += seconds_now() - start;
    return record;
}

json_t *headers_supply(struct builder *builder, const char *set, json_t *request)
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
