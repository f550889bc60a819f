/* One version's counters, beside those of its log and of its reference. */
#ifndef CORE_EXPLAIN_COUNTERS_SHEET_H
#define CORE_EXPLAIN_COUNTERS_SHEET_H

#include "core/explain/figures.h"
#include "core/explain/sheet.h"

/* `with_call` adds the time, the launch count and peak memory, which a replay's rows also give. */
void sheet_add_counters(struct sheet *sheet, const struct version_figures *version, bool with_call);
/* The same to follow a replay's rows. Adds nothing unless it asked for counters. */
void sheet_add_counters_of_replay(struct sheet *sheet, const struct replay_result *result);

/* Under a heading of their own, if it has any. `name` may be NULL. */
void sheet_add_hot_lines(struct sheet *sheet, const char *name, const struct counters *counters,
                         size_t most);
/* Why counters are missing, and what is known without them. */
void sheet_add_counters_note(struct sheet *sheet, const char *name,
                             const struct replay_result *replay);

#endif
