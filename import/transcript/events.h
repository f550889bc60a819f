/* For logs of one event a line, which also arrive as one array: from `jq -s`, or `claude
 * --verbose`. */
#ifndef IMPORT_TRANSCRIPT_EVENTS_H
#define IMPORT_TRANSCRIPT_EVENTS_H

#include "import/format.h"

static inline bool any_event(const json_t *record, bool (*test)(const json_t *event))
{
    for (size_t i = 0; i < json_array_size(record); i++)
        if (test(json_array_get(record, i)))
            return true;
    return test(record);
}

struct events {
    struct log *log;
    const json_t *array;
    size_t next;
};

/* Borrowed until the next call. NULL at the end. */
static inline const json_t *next_event(struct events *events)
{
    while (events->next >= json_array_size(events->array)) {
        const json_t *record = log_next_record(events->log);
        events->array = json_is_array(record) ? record : NULL;
        events->next = 0;
        if (!events->array)
            return record;
    }
    return json_array_get(events->array, events->next++);
}

#endif
