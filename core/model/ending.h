/* What happened in a run, worked out from its evidence and not from its label. */
#ifndef CORE_MODEL_ENDING_H
#define CORE_MODEL_ENDING_H

#include "core/base/buf.h"
#include "core/model/model.h"

enum standing { STANDING_UNJUDGED, STANDING_PASSED, STANDING_FAILED };

/* Whether the log counts the run's answer as correct. Ending without an answer is failing. */
enum standing run_standing(const struct run_summary *run);

/* Why a run did not pass, in a few words that runs share. NULL unless it failed. */
const char *run_cause(const struct run_summary *run);

/* Appends a few sentences on one line, for a preview. Reads no text, so any loaded run will do. */
void run_explain(struct buf *out, const struct run *run);

/* For run_finish: sets the summary's `happened`, `disagrees` and `fault`. */
void run_work_out_ending(struct run *run);

/* Whether a kernel was handed in to be judged. Most coding agents only leave a file behind. */
bool run_was_submitted(const struct run_summary *run);

#endif
