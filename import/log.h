/* Reads one file: finds its format, and passes on the runs and the messages. */
#ifndef IMPORT_LOG_H
#define IMPORT_LOG_H

#include "core/model/model.h"
#include "import/decode/input.h"
#include "import/files/companions.h"

struct metric_rule;
struct parts;

struct log_request {
    const char *name; /* as messages show it */
    const char *path; /* see log_path */
    bool named;       /* by the user, not found in a folder: being no log is then an error */
    bool all_files, has_reference;
    const char *repository;           /* from --repo, or NULL */
    const struct metric_rule *metric; /* from --metric, or NULL */
    struct companions *companions;
    void (*add_run)(void *context, struct run *run);              /* takes a finished run */
    void (*add_parts)(void *context, struct parts *parts);        /* takes them; NULL drops them */
    void (*add_note)(void *context, json_t *record, size_t line); /* NULL drops it */
    void (*report)(void *context, const char *message);
    void *context;
};

enum log_outcome { LOG_READ, LOG_SKIPPED, LOG_REFUSED };

/* Whether a file of this name may have to be read together with others. */
bool log_is_companion(struct str file_name);

/* `input` gives UTF-8 text. */
enum log_outcome log_read(struct input *input, const struct log_request *request);

#endif
