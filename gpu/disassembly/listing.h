/* Reads what NVIDIA's tools print of a program's kernels. Any text is safe to read. */
#ifndef GPU_DISASSEMBLY_LISTING_H
#define GPU_DISASSEMBLY_LISTING_H

#include "core/base/scan.h"
#include "core/model/machine_code.h"
#include "gpu/build/records.h"

struct own_file {
    const char *name;
    VEC(struct str) lines;
};

/* Zeroed but for the arena, which holds all that is read. */
struct listing_reader {
    struct arena *arena;
    VEC(struct own_file) files; /* code from any other is put under the line that called it */
};

void listing_add_files(struct listing_reader *reader, const struct named_texts *files);
/* Its line is unknown unless the path ends with an own file's name. */
struct source_place listing_place(const struct listing_reader *reader, struct str path,
                                  int64_t line);

/* From `nvdisasm -c -gi`: adds a kernel with its SASS for each entry point. */
void read_sass(const struct listing_reader *listing, struct str text, struct machine_code *code);
/* Gives the kernels their PTX, and adds those that are not there yet. */
void read_ptx(const struct listing_reader *listing, struct str text, struct machine_code *code);
/* From `cuobjdump -res-usage`: registers, shared and local memory. */
void read_resources(struct str text, struct machine_code *code);

/*
 * Puts the SASS under the source lines that a twin, compiled with line information, has for the
 * same instructions. One that the twin lacks stays with the instruction before it.
 */
void take_lines_from_twin(struct kernel_code *kernel, const struct kernel_code *twin,
                          struct arena *arena);
/* Counts the SASS's instructions. */
void count_instructions(struct kernel_code *kernel, struct arena *arena);

/* A copy that is trimmed, with one space for each run of blanks. */
const char *squeezed(struct str text, struct arena *arena);
/* With every field unknown but the symbol, which is its name too. */
struct kernel_code kernel_code_new(struct str symbol, struct arena *arena);

#endif
