/* Finding a Python that has PyTorch, and the environment that it is started in. */
#ifndef GPU_SANDBOX_PYTHON_H
#define GPU_SANDBOX_PYTHON_H

#include "core/system/process.h"

/*
 * `wanted`, else $WARPBACK_PYTHON, else the first of python3, python and the private environment
 * that has PyTorch. The caller frees it. NULL if there is none. `description`, which is empty, gets
 * a line with the interpreter that it runs, as shims differ by folder, and then its search path.
 */
char *python_find(const char *wanted, struct buf *description, struct error *error);

/* Only the variables that tools need: no secret of the user's reaches a log's code. */
struct words python_environment(void);

/* Makes the private environment, with its progress on stderr. */
bool python_install(struct error *error);

#endif
