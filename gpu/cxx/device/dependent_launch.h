// The device runtime's two calls for programmatic dependent launch, which NVRTC leaves out.
#pragma once

// Macros, in case another version has them.
#define cudaGridDependencySynchronize warpback_wait_for_grid
#define cudaTriggerProgrammaticLaunchCompletion warpback_launch_dependents

static inline __device__ void warpback_wait_for_grid()
{
    asm volatile("griddepcontrol.wait;" ::: "memory");
}

static inline __device__ void warpback_launch_dependents()
{
    asm volatile("griddepcontrol.launch_dependents;");
}
