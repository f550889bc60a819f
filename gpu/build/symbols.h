/* Joins a unit's two sides: finds kernels in the host compiler's assembly, and appends their code.
 */
#ifndef GPU_BUILD_SYMBOLS_H
#define GPU_BUILD_SYMBOLS_H

#include "core/base/error.h"
#include "gpu/split/unit.h"

struct device_symbol {
    const char *host;       /* its symbol in the assembly */
    const char *slot;       /* a kernel's `warpback_kernel`; NULL for a variable */
    const char *expression; /* how NVRTC is asked for it */
    const char *lowered;    /* its name in the device code, which NVRTC gives */
    size_t size;            /* of a variable */
};

struct device_symbols {
    struct arena arena;
    struct device_symbol *items;
    size_t len, capacity;
};

/* As C++ source would spell it. A name that is not mangled stays as it is. */
const char *demangle(struct arena *arena, const char *name);

/* Every stub in `assembly`, template instances too, and the unit's device variables. */
bool symbols_find(const struct unit *unit, struct str assembly, struct device_symbols *symbols,
                  struct error *error);
/* Defines `warpback_image` of gpu/cxx/host.h, with the device code in the file `code_path`. */
void symbols_append_image(const struct device_symbols *symbols, const char *code_path,
                          struct buf *assembly);
void symbols_release(struct device_symbols *symbols);

#endif
