/* KernelBench's baseline_time_torch.json: each problem's time in plain PyTorch, by level and name.
 */
#ifndef IMPORT_ADDITIONS_BASELINE_H
#define IMPORT_ADDITIONS_BASELINE_H

#include "core/base/json.h"
#include "import/import.h"

struct baseline {
    struct arena arena;
    const char *path; /* absolute */
    json_t *levels;   /* NULL takes the runs' baseline away */
};

/* Fills in zeroed `baseline`. An empty path gives one without levels. Release it either way. */
bool baseline_read(struct baseline *baseline, const char *path, struct error *error);
void baseline_release(struct baseline *baseline);

/*
 * Inside a transaction: gives each run whose log has no reference time that of its problem, and so
 * a speedup. Reports what makes those doubtful. Returns how many runs took one.
 */
size_t baseline_apply(const struct baseline *baseline, struct store *store, const int64_t *keys,
                      size_t count, const struct import_options *options);

#endif
