/* From the lines of a source that was built to those of the version that holds it. */
#ifndef GPU_DISASSEMBLY_SOURCE_LINES_H
#define GPU_DISASSEMBLY_SOURCE_LINES_H

#include "core/model/machine_code.h"

struct line_places {
    struct source_place
        *items; /* without their text; the line is unknown if the version lacks it */
    size_t len, capacity;
};

/* One for each line of `built`, which may be a string in the version's Python. */
struct line_places places_in_version(struct str version, struct str built, struct arena *arena);

#endif
