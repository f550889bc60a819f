/* Who caused a failure, by a table of rules, and the line of the log that shows it. */
#ifndef CORE_MODEL_FAULTS_H
#define CORE_MODEL_FAULTS_H

#include "core/model/model.h"

struct diagnosis {
    enum fault fault;  /* FAULT_UNDECIDED if no rule applies */
    const char *cause; /* a few words, such as "disk full"; NULL if no rule applies */
    struct str line;   /* the decisive line, trimmed and pointing into the log; absent if none */
};

/* For the output of something that failed. `verdict` may be VERDICT_UNKNOWN. */
struct diagnosis diagnose(struct str log, enum verdict verdict);

bool call_is_failure(const struct call *call);

#endif
