#include "import/log.h"

#include <string.h>

#include "import/call_shapes.h"
#include "import/decode/csv.h"
#include "import/decode/records.h"
#include "import/files/nearby.h"
#include "import/format.h"
#include "import/limits.h"
#include "import/tasks/parts.h"
#include "import/text/text.h"

enum {
    HEAD_BYTES = 256 * 1024,
    BINARY_TEST_BYTES = 256,
    MOST_WARNINGS = 20,
    RECORDS_THAT_DECIDE = 16,       /* between formats that start alike */
    MOST_BYTES_HELD = 8 * MEGABYTE, /* of the records before the one that tells the format */
};

static const struct format *const *const tables[] = {benchmark_formats, agent_formats};

struct log {
    const struct log_request *request;
    const struct format *format;
    struct record_reader reader;
    struct csv csv;          /* has columns if the records are its rows */
    VEC(struct record) held; /* read during recognition, and still to be given out */
    size_t held_given;
    struct record record;
    struct buf text;
    size_t records, runs, warnings;
    struct passed_calls passed;
    size_t first_passed_line;
    struct map keys_with_text; /* in place of a number */
    bool is_json, has_parts, refused;
};

static void say(struct log *log, size_t line, const char *format, va_list args)
{
    struct buf message = {0};
    buf_puts(&message, log->request->name);
    if (line)
        buf_printf(&message, ": line %zu", line);
    buf_puts(&message, ": ");
    buf_vprintf(&message, format, args);
    log->request->report(log->request->context, message.data);
    buf_release(&message);
}

static PRINTF_LIKE(3) void say_at(struct log *log, size_t line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(log, line, format, args);
    va_end(args);
}

void log_warn(struct log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (++log->warnings <= MOST_WARNINGS)
        say(log, log->record.line, format, args);
    va_end(args);
}

void log_refuse(struct log *log, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!log->refused)
        say(log, log->record.line, format, args);
    va_end(args);
    log->refused = true;
}

void log_note_no_runs(struct log *log, const char *reason)
{
    if (log->request->named)
        say_at(log, 0, "%s", reason);
}

const char *log_path(const struct log *log)
{
    return log->request->path;
}

bool log_was_named(const struct log *log)
{
    return log->request->named;
}

bool log_has_reference(const struct log *log)
{
    return log->request->has_reference;
}

struct str log_companion(struct log *log, const char *name)
{
    return companion_text(log->request->companions, log->request->path, name);
}

const json_t *log_companion_json(struct log *log, const char *name)
{
    return companion_json(log->request->companions, log->request->path, name);
}

struct strings log_list_nearby(struct log *log, const char *pattern, struct arena *arena)
{
    return nearby_list(log->request->companions, arena, log->request->path, pattern);
}

bool log_is_in_archive(const struct log *log)
{
    return log->request->companions && log->request->companions->in_archive;
}

bool log_claim(struct log *log, const char *key)
{
    return nearby_claim(log->request->companions, key);
}

void log_note_part_of_run(struct log *log)
{
    log->has_parts = true;
}

bool log_all_files(const struct log *log)
{
    return log->request->all_files;
}

const char *log_repository(const struct log *log)
{
    return log->request->repository;
}

const struct metric_rule *log_metric(const struct log *log)
{
    return log->request->metric;
}

bool log_record_is_cut(const struct log *log)
{
    return log->record.status != JSON_WHOLE;
}

static void drop_record(struct log *log)
{
    json_decref(log->record.value);
    log->record = (struct record){0};
}

static bool take_record(struct log *log)
{
    drop_record(log);
    if (log->csv.columns)
        return csv_next(&log->csv, &log->record);
    if (log->held_given == log->held.len)
        return record_next(&log->reader, &log->record);
    log->record = log->held.items[log->held_given++];
    return true;
}

static const char *damage_of(const struct log *log)
{
    enum json_status status = log->record.status;
    if (log->csv.columns)
        return status == JSON_CUT ? "the row is cut off" : "the row has more cells than the header";
    return status == JSON_CUT   ? "the JSON is cut off"
           : status == JSON_BAD ? "the JSON is torn or damaged"
                                : "the JSON is nested deeper than the limit";
}

json_t *log_next_record(struct log *log)
{
    while (!log->refused && take_record(log)) {
        struct record *record = &log->record;
        bool usable = record->status == JSON_WHOLE ||
                      (log->format->reads_cut_records && !log->csv.columns &&
                       (record->fault_line > record->line || record->status == JSON_CUT) &&
                       log->format->recognises_record(record->value));
        if (record->status != JSON_WHOLE && ++log->warnings <= MOST_WARNINGS)
            say_at(log, record->fault_line, "%s; %s", damage_of(log),
                   usable ? "read up to there" : "record skipped");
        if (usable) {
            log->records++;
            if (!log->passed.count)
                log->first_passed_line = record->line;
            passed_calls_add(&log->passed, record->value);
            return record->value;
        }
    }
    return NULL;
}

struct str log_bytes(struct log *log)
{
    return input_peek_all(log->reader.input);
}

/* Some browsers copy a run of spaces as no-break spaces. */
static struct str plain_text(struct log *log, struct str text)
{
    if (!memchr(text.data, '\r', text.len) && !str_contains(text, "\xc2\xa0"))
        return text;
    buf_clear(&log->text);
    buf_reserve(&log->text, text.len);
    size_t len = 0;
    while (text.len) {
        char c = text.data[0];
        if (c == '\r' && (str_consume(&text, "\r\n") || str_consume(&text, "\r")))
            c = '\n';
        else if (c == '\xc2' && str_consume(&text, "\xc2\xa0"))
            c = ' ';
        else
            text = str_from(text, 1);
        log->text.data[len++] = c;
    }
    buf_set_len(&log->text, len);
    return buf_str(&log->text);
}

struct str log_text(struct log *log)
{
    return plain_text(log, log_bytes(log));
}

void log_add_run(struct log *log, struct run *run)
{
    if (!run->summary.id)
        fatal("the format %s gave a run no id", log->format->name);
    if (!run->summary.source)
        run->summary.source = arena_strdup(&run->arena, log->request->path);
    if (!run->summary.format)
        run->summary.format = log->format->name;
    run_finish(run);
    log->runs++;
    log->request->add_run(log->request->context, run);
}

void log_add_parts(struct log *log, struct parts *parts)
{
    const struct log_request *request = log->request;
    parts->name = arena_strdup(&parts->arena, request->name);
    parts->path = arena_strdup(&parts->arena, request->path);
    parts->named = request->named;
    log->has_parts = true;
    if (request->add_parts)
        request->add_parts(request->context, parts);
    else
        parts_free(parts);
}

void log_add_note(struct log *log, json_t *record)
{
    log->has_parts = true;
    if (log->request->add_note)
        log->request->add_note(log->request->context, record, log->record.line);
}

bool log_is_companion(struct str file_name)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct format *const *row = tables[i]; *row; row++)
            if ((*row)->is_companion && (*row)->is_companion(file_name))
                return true;
    return false;
}

static const struct format *find_table_format(struct log *log)
{
    for (const struct format *const *row = benchmark_formats; *row; row++)
        if ((*row)->csv_columns && csv_open(&log->csv, log->reader.input, (*row)->csv_columns))
            return *row;
    return NULL;
}

/* The first format that knows the record, or else the text. */
static const struct format *find_format(const struct log *log, const struct record *record,
                                        struct str head)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct format *const *row = tables[i]; *row; row++)
            if (record ? (*row)->recognises_record && (log->is_json || !(*row)->is_often_quoted) &&
                             (*row)->recognises_record(record->value)
                       : (*row)->recognises_text && (*row)->recognises_text(log, head))
                return *row;
    return NULL;
}

/* Reads on a little, in case the file is of another format that starts like this one. */
static void tell_from_lookalike(struct log *log, size_t bytes)
{
    const struct format *const *row = agent_formats;
    struct record record;
    while (*row && (*row)->resembles != log->format)
        row++;
    for (int i = 0; *row && *row != log->format && i < RECORDS_THAT_DECIDE &&
                    bytes < MOST_BYTES_HELD && record_next(&log->reader, &record);
         i++) {
        bytes += record.bytes;
        VEC_PUSH(&log->held, record);
        if ((*row)->recognises_record(record.value))
            log->format = *row;
    }
}

static void recognise_records(struct log *log)
{
    size_t bytes = 0, dropped = 0;
    struct record record;
    while (!log->format && record_next(&log->reader, &record)) {
        log->format = find_format(log, &record, (struct str){0});
        if (log->format || bytes < MOST_BYTES_HELD) {
            bytes += record.bytes + sizeof record;
            VEC_PUSH(&log->held, record);
        } else {
            dropped++;
            json_decref(record.value);
        }
    }
    if (log->format && log->held.len)
        tell_from_lookalike(log, bytes);
    if (log->format && dropped)
        log_warn(log, "skipped %zu records of no known format before the log starts", dropped);
}

static bool starts_like_json(struct str head)
{
    head = str_trim(head);
    bool opened = false;
    while (str_consume(&head, "[") || str_consume(&head, "{")) {
        head = str_trim(head);
        opened = true;
    }
    return opened && str_starts_with(head, "\"");
}

static void explain_unknown_text(struct str head, struct error *reason)
{
    error_set(reason, "not a log in any format that warpback knows");
    for (const struct format *const *row = benchmark_formats; *row; row++) {
        const char *column =
            (*row)->csv_columns ? csv_missing_column(head, (*row)->csv_columns) : NULL;
        if (column)
            error_set(reason, "line 1: like a table of %s, but no column is spelled '%s'",
                      (*row)->name, column);
    }
}

/* Sets log->format, or says why there is none. */
static void recognise(struct log *log, struct error *reason)
{
    struct str head = str_slice(input_peek(log->reader.input, HEAD_BYTES), 0, HEAD_BYTES);
    bool is_json = starts_like_json(head);
    struct str name = path_part(log_path(log), 0);
    log->is_json = is_json || str_contains(name, ".json") || str_is(name, "-");
    bool is_empty = !str_trim(head).len && head.len < HEAD_BYTES;
    if (is_empty ||
        (!is_json && memchr(head.data, '\0', MIN(head.len, (size_t)BINARY_TEST_BYTES)))) {
        error_set(reason, "%s", is_empty ? "the file is empty" : "not a log: the file is not text");
        return;
    }
    if (is_json) {
        error_set(reason, "not a log: this is JSON, but of no format that warpback knows");
    } else if (!(log->format = find_table_format(log))) {
        explain_unknown_text(head, reason);
        log->format = find_format(log, NULL, plain_text(log, head));
    }
    recognise_records(log);
}

static void explain_no_format(struct log *log, const char *reason)
{
    const struct record *first = log->held.len ? &log->held.items[0] : NULL;
    if (first && first->status == JSON_TOO_DEEP)
        log_refuse(log, "line %zu: the JSON is nested deeper than the limit of %d",
                   first->fault_line, MAX_NESTING);
    else if (first && first->line == 1 && first->status != JSON_WHOLE)
        log_refuse(log, "line %zu: the JSON is %s before its format shows", first->fault_line,
                   first->status == JSON_CUT ? "cut off" : "damaged");
    else
        log_refuse(log, "%s", reason);
}

/* Once for each key, since a writer that does it once does it in every record. */
static void warn_of_text(void *context, const char *key, struct str text)
{
    enum { LONGEST_QUOTE = 40 };
    struct log *log = context;
    if (map_add(&log->keys_with_text, str_of(key)))
        log_warn(log, "%s is '%.*s', not a number; taken as unknown", key,
                 STR_ARG(str_head(text, LONGEST_QUOTE)));
}

static void read_as_format(struct log *log)
{
    log->passed.read = format_call_shapes(log->format);
    log->reader.unused_members = log->format->unused_members;
    json_watch_numbers(&(struct number_watch){warn_of_text, log});
    log->format->read(log);
    json_watch_numbers(NULL);
    map_release(&log->keys_with_text);
    if (log->passed.count)
        say_at(log, log->first_passed_line, "passed over %zu %s, in a shape that %s does not have",
               log->passed.count,
               log->passed.count > 1 ? "records that look like tool calls"
                                     : "record that looks like a tool call",
               log->format->name);
    map_release(&log->passed.ids);
}

enum log_outcome log_read(struct input *input, const struct log_request *request)
{
    struct log log = {.request = request, .reader.input = input};
    struct error reason = {{0}};
    recognise(&log, &reason);
    if (log.format)
        read_as_format(&log);
    drop_record(&log);
    if (log.warnings > MOST_WARNINGS)
        say_at(&log, 0, "and %zu more warnings", log.warnings - MOST_WARNINGS);
    if (input->failed)
        log_refuse(&log, "%s", input->error.message);
    else if (!log.format && request->named)
        explain_no_format(&log, reason.message);
    else if (log.format && !log.format->recognises_text && !log.records && request->named)
        log_refuse(&log, "it holds no whole record");

    for (size_t i = log.held_given; i < log.held.len; i++)
        json_decref(log.held.items[i].value);
    VEC_RELEASE(&log.held);
    json_decref(log.csv.columns);
    buf_release(&log.text);
    return log.refused ? LOG_REFUSED : log.runs || log.has_parts ? LOG_READ : LOG_SKIPPED;
}
