/* Facts about runs and results, put the same way by the commands and the browser. */
#ifndef CORE_QUERY_DESCRIBE_H
#define CORE_QUERY_DESCRIBE_H

#include "core/base/buf.h"
#include "core/model/result.h"
#include "core/store/store.h"

/* In and out together; UNKNOWN if both are. */
int64_t run_tokens(const struct run_summary *run);

/* These append words such as "correct, 10.6 us, 6.19x", or nothing. They may quote log text. */
void describe_logged(struct buf *out, const struct logged *logged);
/* "correct", or "wrong (strict)" for a kernel that only the strict checks fail. */
void describe_verdict(struct buf *out, const struct replay_result *result);
/* "logged correct, ~10 us; replayed correct, 10.6 us" */
void describe_results(struct buf *out, struct store *store, const struct run *run,
                      const struct kernel *kernel);

#endif
