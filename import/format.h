/*
 * What a log format is. To add one, write a file that defines a `struct format`, add it to a
 * table (import/benchmarks/formats.c, or import/agents/formats.c) and put an example in fixtures/.
 *
 * A format sees text that is already unpacked and in UTF-8, and knows no file system and no SQL.
 * Several threads read logs at once, so it keeps no state outside its `read` call.
 *
 * A format is either JSON or text:
 * - JSON formats are shown each record of a file in turn until one of them recognises one. That
 *   format then reads the file from its first record. A record is a line of JSON Lines or a whole
 *   document; banners are passed over, and a torn line is reported and left out.
 *   A format that names `csv_columns` also gets the rows of such a table, as objects of strings.
 * - Text formats are shown the start of the file, unless that is JSON.
 */
#ifndef IMPORT_FORMAT_H
#define IMPORT_FORMAT_H

#include "core/base/json.h"
#include "core/base/lists.h"
#include "core/model/model.h"

struct log; /* one file that is being read */
struct metric_rule;
struct parts; /* see import/tasks/parts.h */

struct format {
    const char *name; /* a run's `format`: a promise to users */
    bool (*recognises_record)(const json_t *record);
    /* A format that claims this one's first records too. The next few records then decide. */
    const struct format *resembles;
    bool (*recognises_text)(const struct log *log, struct str head);
    const char *const *csv_columns; /* that a table's header must have; ends with NULL */
    /* Bulky members of its records' members that it never reads, and that need not be built. */
    const char *const *unused_members;
    /* For a format that spreads a run over files: whether this name is one of theirs. */
    bool (*is_companion)(struct str file_name);
    /* For whole documents: one that is cut off is reported, and read as far as it goes. */
    bool reads_cut_records;
    /* Prose quotes its records as examples, so they count only in JSON files and pipes. */
    bool is_often_quoted;
    /* Calls log_add_run for each run. A file that gives none and is not refused is "skipped". */
    void (*read)(struct log *log);
};

/* Both end with NULL, and are tried in this order. */
extern const struct format *const benchmark_formats[];
extern const struct format *const agent_formats[];
/* The shapes of tool calls that it reads (import/call_shapes.h). Import counts any others. */
unsigned format_call_shapes(const struct format *format);

/* The file's absolute path, or "ARCHIVE/MEMBER", or "-". For hints only: never open it. */
const char *log_path(const struct log *log);
/* The user named this file; it was not found in a folder or an archive. */
bool log_was_named(const struct log *log);
/* The user gave a reference with --ref. */
bool log_has_reference(const struct log *log);
/* The user asked for versions of every edited file, not only of kernel files. */
bool log_all_files(const struct log *log);
/* The git repository that the user says the agent worked in, or NULL. */
const char *log_repository(const struct log *log);
/* The user's pattern for a figure in a tool's output, or NULL. */
const struct metric_rule *log_metric(const struct log *log);

/*
 * The next record, an object or an array, or NULL at the end. It is borrowed until the next call;
 * json_incref keeps it. Its strings are valid UTF-8 and may hold NUL. Records are streamed, so a
 * format that keeps none needs only the memory of its runs.
 */
json_t *log_next_record(struct log *log);
/* Whether that record was cut off. Only with reads_cut_records. */
bool log_record_is_cut(const struct log *log);

/* For text formats: the whole file, byte for byte, or with plain line ends and spaces. */
struct str log_bytes(struct log *log);
struct str log_text(struct log *log);

/*
 * Another file in the same folder; absent or NULL if there is none. `name` must be the format's
 * own, or a safe bundle path. Each result is borrowed until the next call of the same function.
 */
struct str log_companion(struct log *log, const char *name);
const json_t *log_companion_json(struct log *log, const char *name);
/* The names of companions that match a glob, which may start with "../". */
struct strings log_list_nearby(struct log *log, const char *pattern, struct arena *arena);

bool log_is_in_archive(const struct log *log);
/* True once for each key: in an archive, or else on each of the threads that read files. */
bool log_claim(struct log *log, const char *key);
/* The file is a part of a run that another file gives, so it does not count as skipped. */
void log_note_part_of_run(struct log *log);

/*
 * Takes the run, whose summary.id must be set (run_id_for), and finishes and frees it. This sets
 * summary.source and summary.format where NULL. Add each run as soon as it is whole.
 */
void log_add_run(struct log *log, struct run *run);
/* Takes records that make runs only with those of other files. Once for a file, at its end. */
void log_add_parts(struct log *log, struct parts *parts);

/* Hands on a record of import/additions/notes.h, which stays borrowed. */
void log_add_note(struct log *log, json_t *record);

/* Both put the file and the current record's line before the message. */
void log_warn(struct log *log, const char *format, ...) PRINTF_LIKE(2);
/* For a known file that holds no run. It is said only if the user named the file. */
void log_note_no_runs(struct log *log, const char *reason);
/* The file counts as refused, and gives no more records. The runs already added stay. */
void log_refuse(struct log *log, const char *format, ...) PRINTF_LIKE(2);

#endif
