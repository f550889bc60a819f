/* A result's cases as a table, with a bar for each time. */
#ifndef CORE_QUERY_DESCRIBE_CASES_H
#define CORE_QUERY_DESCRIBE_CASES_H

#include "core/query/describe_replay.h"

void describe_cases(struct description *description, const struct replay_result *result);

#endif
