/* Whether the machine or the sandbox caused a failure that looks like a kernel's. */
#ifndef GPU_SANDBOX_EXCUSES_H
#define GPU_SANDBOX_EXCUSES_H

#include "core/model/cause.h"

/* Each is true if so, and then sets `failure`. */

/* By the output of a compiler or another tool that has failed. Quoted source does not count. */
bool excuse_by_output(struct str output, struct failure *failure);

/*
 * By the room in the folder where it wrote. With `may_have_freed_room` little is as bad as none:
 * a compiler removes its files as it fails, and may say nothing or just crash.
 */
bool excuse_by_disk(const char *folder, bool may_have_freed_room, struct failure *failure);
/* A hint at most, as a kernel may say anything. */
bool mentions_full_disk(struct str text);

#endif
