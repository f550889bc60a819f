#include "gpu/build/builder.h"

#include <string.h>

#include "core/system/embedded.h"
#include "core/system/thread.h"
#include "gpu/build/diagnostics.h"
#include "gpu/build/headers.h"
#include "gpu/build/order.h"

/* Runs a step, and again with the whole set of headers if it asks for that. */
static json_t *make_with_headers(struct builder *builder, json_t *request,
                                 const struct cache_entry *entry)
{
    json_object_set_new(request, "header_folders", json_object());
    json_t *answer = headers_supply(builder, "slim", request);
    for (int attempt = 0; !answer && attempt < 2; attempt++) {
        progress_step(builder->progress, STAGE_BUILDING, "nvrtc", 0, 0);
        answer = order_run_step(builder, json_deep_copy(request), entry);
        if (json_member_is(answer, "needs", "whole")) {
            json_decref(answer);
            answer = headers_supply(builder, "whole", request);
        }
    }
    json_decref(request);
    return answer ? answer : order_trouble("the fast build lacks its headers");
}

static json_t *make_stock(struct builder *builder, json_t *request, const struct cache_entry *entry)
{
    progress_step(builder->progress, STAGE_BUILDING, "stock build with nvcc; this takes a minute",
                  0, 0);
    return order_run_step(builder, request, entry);
}

static json_t *build_record(struct builder *builder, const char *kind, const json_t *extension,
                            json_t *request)
{
    bool is_stock = strcmp(kind, "stock") == 0;
    json_t *same = json_deep_copy(extension);
    json_object_del(same, "failed_to_load");
    json_object_set_new(request, "extension", same);
    return order_fill(builder, (struct order){SHELF_BUILDS, kind, same, is_stock,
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
    json_t *record = missing ? order_trouble(missing) : choose_and_build(builder, extension);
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
    json_t *record = order_fill(
        builder,
        (struct order){.shelf = SHELF_SUPPORT,
                       .kind = "generator",
                       .input = source,
                       .make = order_run_step,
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
