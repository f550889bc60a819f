#include "gpu/measure/occupancy.h"

/* A multiprocessor's registers lie in four parts, and both resources are given out in units. */
enum { WARP = 32, PARTS = 4, REGISTER_UNIT = 256, SHARED_UNIT = 128 };

static double round_up(double value, double unit)
{
    return ceil(value / unit) * unit;
}

double possible_occupancy(const struct sm_limits *limits, const struct launch *launch)
{
    if (!launch->block || launch->registers <= 0 || launch->shared_bytes < 0 || !limits->threads)
        return NAN;
    double threads = counts_product(launch->block);
    double warps = ceil(threads / WARP), room = (double)limits->threads / WARP;
    double registers = round_up((double)launch->registers * WARP, REGISTER_UNIT);
    double shared = round_up((double)launch->shared_bytes + limits->reserved_bytes, SHARED_UNIT);
    double fitting_warps = fmin(room, PARTS * floor(limits->registers / (PARTS * registers)));
    double blocks = fmin(fmin(limits->blocks, floor(fitting_warps / warps)),
                         floor(limits->shared_bytes / shared));
    return threads >= 1 ? 100 * blocks * warps / room : NAN;
}
