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
/* "A beat B: 9.47 us against 12.9 us", with the GPU and the date, for a race that was run. */
void describe_race(struct buf *out, const struct replay_result *result);
/* For a list of runs: all its tags, how its first note starts, and how many others it has. */
void describe_notes(struct buf *out, const struct run_summary *run);

#endif
