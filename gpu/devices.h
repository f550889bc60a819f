/* The GPUs of this machine, through the driver's libraries, which are opened at run time. */
#ifndef GPU_DEVICES_H
#define GPU_DEVICES_H

#include "core/base/error.h"

/* What one multiprocessor can hold. 0 if the driver does not say. */
struct sm_limits {
    int threads, blocks, registers, shared_bytes;
    int reserved_bytes; /* of shared memory, that the system takes for each block */
};

struct gpu {
    char name[128];
    char uuid[48];
    char arch[24];     /* "sm_90" */
    char selector[96]; /* the CUDA_VISIBLE_DEVICES that shows this one alone */
    char driver[96];   /* its version; empty if unknown */
    struct sm_limits limits;
};

/* Wakes the driver on another thread, as that takes 0.1 s. False if there is none. */
bool gpu_start_waking(void);
/* How many are visible. For 0, the error says why. */
int gpu_count(struct error *error);
/* The newest CUDA that the driver knows, as in 12040; 0 without a driver. */
int gpu_driver_cuda(void);
/* `index` counts the visible ones. */
bool gpu_find(int index, struct gpu *gpu, struct error *error);

struct gpu_state {
    int processes;  /* that hold it now; -1 if unknown */
    bool throttled; /* by heat or power */
};

struct gpu_state gpu_state(const struct gpu *gpu);

#endif
