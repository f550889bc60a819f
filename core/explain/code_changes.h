/* What differs between two kernels' resources and instruction mixes, in words. */
#ifndef CORE_EXPLAIN_CODE_CHANGES_H
#define CORE_EXPLAIN_CODE_CHANGES_H

#include "core/model/machine_code.h"

/* Phrases such as "32-bit stores became 128-bit", the most telling first. */
struct strings code_changes(const struct kernel_code *from, const struct kernel_code *to,
                            struct arena *arena);

#endif
