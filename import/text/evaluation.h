/* The result object of KernelBench's evaluator, which PopcornBench and others write too. */
#ifndef IMPORT_TEXT_EVALUATION_H
#define IMPORT_TEXT_EVALUATION_H

#include "core/base/json.h"
#include "core/model/model.h"

/* Its verdict, error and times. Unknown throughout if `result` is no such object. */
struct logged evaluation_logged(struct run *run, const json_t *result, const char *timer);
/* Its other figures. This also gives the run its GPU and its numbers of trials. */
void evaluation_add_metrics(struct run *run, struct metrics *metrics, const json_t *result);

/* The harness's own word for it: correct, incorrect or compile_fail; NULL if there is none. */
const char *evaluation_outcome(const json_t *result);
/* A name for a problem that the log knows only by its level and number. */
const char *numbered_problem(struct run *run);

/* Each short string, number and flag in an object, and in the objects inside it. */
void add_object_metrics(struct run *run, struct metrics *metrics, const char *section,
                        const json_t *object);
/* One of the harness's settings, such as "trials". The last value given stands. */
void set_rule(struct run *run, const char *name, int64_t value);

#endif
