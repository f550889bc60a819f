/* Asks whose error a mismatch is, before it is held against the kernel. */
#ifndef GPU_CHECK_EXCUSE_H
#define GPU_CHECK_EXCUSE_H

#include "gpu/check/runner_client.h"

/*
 * For the main runner, whose trials have just failed. True if the reference or the tolerance is to
 * blame, in that trial and in the rest; the result then says so. The runner keeps its failure,
 * unless it was killed meanwhile.
 */
bool excuse_mismatch(struct runner *runner);

#endif
